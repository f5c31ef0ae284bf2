/* staging/staging.xsd says what the parser does. */
#include <libxml/xmlschemas.h>
#include <libxml/xpath.h>

#include "findings.h"
#include "staging/grammar.h"

#define SCHEMA SOURCE_FOLDER "/staging/staging.xsd"
#define XS(name) "*[local-name() = '" name "']"

static void free_document(void *document)
{
    xmlFreeDoc(document);
}

/* The text of each node of the schema that an XPath selects. */
static lines select_text(const char *path)
{
    xmlDoc *document = at_test_end(xmlReadFile(SCHEMA, NULL, XML_PARSE_NONET), free_document);
    xmlXPathContext *context = xmlXPathNewContext(document);
    xmlXPathObject *found = xmlXPathEval((const xmlChar *)path, context);
    lines texts = {0};
    for (int i = 0; found->nodesetval && i < found->nodesetval->nodeNr; i++) {
        xmlChar *text = xmlNodeGetContent(found->nodesetval->nodeTab[i]);
        lines_add(&texts, format("%s", (const char *)text));
        xmlFree(text);
    }
    xmlXPathFreeObject(found);
    xmlXPathFreeContext(context);
    return texts;
}

static const char *type_of(const char *element)
{
    return format("/*/" XS("complexType") "[@name = '%s']", element);
}

static const char *attributes_of(const char *element)
{
    return format("(%s | /*/" XS("attributeGroup") "[@name = %s/*/@ref])/" XS("attribute"),
                  type_of(element), type_of(element));
}

TEST(it_has_the_grammar_s_elements_and_attributes)
{
    lines elements = {0};
    for (const struct grammar_rule *rule = grammar_rules; rule->element; rule++) {
        const char *name = rule->element;
        lines required = lines_of(rule->attributes);
        required.count = rule->required;
        lines_add(&elements, name);
        expect_same_lines(name, select_text(format("%s/@name", attributes_of(name))),
                          lines_of(rule->attributes));
        expect_same_lines(name,
                          select_text(format("%s[@use = 'required']/@name", attributes_of(name))),
                          required);
        expect_same_lines(name, select_text(format("%s/*/*[@name = @type]/@name", type_of(name))),
                          lines_of(rule->children));
        expect_number(name, (long)select_text(format("%s[@mixed = 'true']", type_of(name))).count,
                      rule->holds_sql);
    }
    expect_same_lines("elements", select_text("/*/" XS("complexType") "/@name"), elements);
}

TEST(every_element_and_attribute_is_documented)
{
    expect_same_lines("with no documentation",
                      select_text("(//" XS("complexType") " | //" XS(
                          "attribute") ")"
                                       "[not(normalize-space(" XS("annotation") "))]/@name"),
                      (lines){0});
}

/* Each has a place for the value of one attribute that takes one of some words. */
static const char *const choices[][3] = {
    {"linkOnDelete", ROOT "<table name='o' key='id'><link column='c' parent='id' onDelete='",
     "'/></table></table>"},
    {"columnType", ROOT "<column name='c' type='", "'/></table>"},
    {"columnEncoding", ROOT "<column name='c' type='decimal' scale='1' encoding='", "'/></table>"},
    {"columnUnit", ROOT "<column name='c' type='time' unit='", "'/></table>"},
    {"methodSync", "<table name='t' key='id' sync='", "'/>"},
    {"functionType", ROOT "</table><function name='f' type='", "'>SELECT 1</function>"},
    {"eventOn", ROOT "</table><function name='f' type='event'>SELECT 1</function><event on='",
     "' function='f'/>"},
    {"flag", "<table name='t' key='id' stored='", "'/>"},
};

static bool parser_takes(const char *const *choice, const char *word)
{
    write_lu("", format("%s%s%s", choice[1], word, choice[2]));
    return !strstr(process_finish(START_IIDFINDER("check", "--staging", "staging.xml")).errors,
                   "is not valid");
}

TEST(the_words_that_it_offers_are_the_parser_s)
{
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        lines words = select_text(format("/*/*[@name = '%s']/*/*/@value", choices[i][0]));
        assert_true(words.count > 1);
        for (size_t word = 0; word < words.count; word++)
            expect_number(words.items[word], parser_takes(choices[i], words.items[word]), true);
        expect_number(choices[i][0], parser_takes(choices[i], "other"), false);
    }
}

static bool schema_accepts(const char *path)
{
    xmlSchemaParserCtxt *parser = xmlSchemaNewParserCtxt(SCHEMA);
    xmlSchema *schema = xmlSchemaParse(parser);
    assert_non_null(schema);
    xmlSchemaValidCtxt *validator = xmlSchemaNewValidCtxt(schema);
    int problems = xmlSchemaValidateFile(validator, path, 0);
    xmlSchemaFreeValidCtxt(validator);
    xmlSchemaFree(schema);
    xmlSchemaFreeParserCtxt(parser);
    return problems == 0;
}

TEST(it_accepts_every_example_and_not_a_mistake)
{
    lines examples = paths_like(SOURCE_FOLDER "/staging/*/staging.xml");
    assert_true(examples.count > 0);
    for (size_t i = 0; i < examples.count; i++)
        expect_number(examples.items[i], schema_accepts(examples.items[i]), true);
    write_lu("", "<table name='customer' key='id' interval='soon'/>");
    assert_false(schema_accepts("staging.xml"));
}

TEST(a_file_may_name_it)
{
    write_file("staging.xml", "<staging xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' "
                              "xsi:noNamespaceSchemaLocation='staging.xsd'>" CLEAN_LU ROOT
                              "</table></lu></staging>");
    assert_true(schema_accepts("staging.xml"));
    FINDS_NOTHING();
}
