#include "lint/markup.h"

#include <libxml/encoding.h>

#define SPACES " \t\r\n"

/* Markup is ASCII, so it can be found in a copy that has one byte for each code unit. */
struct markup {
    struct buffer *file;
    size_t width, low; /* of a code unit in bytes, and which of them holds ASCII */
    char *text;
};

static struct markup narrow(struct buffer *file)
{
    xmlCharEncoding encoding =
        xmlDetectCharEncoding((const unsigned char *)file->data, (int)file->size);
    bool is_big = encoding == XML_CHAR_ENCODING_UTF16BE;
    struct markup markup = {file, is_big || encoding == XML_CHAR_ENCODING_UTF16LE ? 2 : 1, is_big,
                            memory_new(file->size + 1, 1)};
    for (size_t unit = 0; unit < file->size / markup.width; unit++) {
        const char *bytes = file->data + unit * markup.width;
        markup.text[unit] = bytes[markup.low];
        if (markup.width == 2 && bytes[1 - markup.low])
            markup.text[unit] = '?';
    }
    return markup;
}

static void replace(const struct markup *markup, const char *from, const char *to, const char *text)
{
    struct slice old = buffer_slice(markup->file);
    struct buffer changed = {0};
    buffer_add(&changed, (struct slice){old.data, (size_t)(from - markup->text) * markup->width});
    for (; *text; text++)
        for (size_t byte = 0; byte < markup->width; byte++)
            buffer_add_byte(&changed, byte == markup->low ? (unsigned char)*text : 0);
    buffer_add(&changed, slice_from(old, (size_t)(to - markup->text) * markup->width));
    buffer_free(markup->file);
    *markup->file = changed;
}

/* No attribute holds a "<", so outside these every one starts a tag. NULL if there are fewer. */
static const char *find_start_tag(const char *text, size_t number)
{
    static const char *const skipped[][2] = {
        {"<!--", "-->"}, {"<![CDATA[", "]]>"}, {"<?", "?>"}, {"</", ">"}};
    for (const char *at = text; at && (at = strchr(at, '<'));) {
        size_t kind = 0;
        while (kind < COUNT_OF(skipped) &&
               strncmp(at, skipped[kind][0], strlen(skipped[kind][0])) != 0)
            kind++;
        if (kind < COUNT_OF(skipped))
            at = strstr(at + strlen(skipped[kind][0]), skipped[kind][1]);
        else if (number-- == 0)
            return at;
        else
            at++;
    }
    return NULL;
}

struct attribute {
    const char *start; /* of the space before it */
    struct slice name;
    const char *value, *end; /* just after each quote */
};

static bool take_attribute(const char *at, struct attribute *attribute)
{
    const char *name = at + strspn(at, SPACES);
    const char *open = *name == '/' || *name == '>' ? NULL : strpbrk(name, "\"'");
    const char *close = open ? strchr(open + 1, *open) : NULL;
    if (close)
        *attribute = (struct attribute){at, {name, strcspn(name, "=" SPACES)}, open + 1, close + 1};
    return close != NULL;
}

/* A new attribute goes last, in the quotes of the one before. It gets a line of its own if that
 * one has. */
static void edit_tag(const struct markup *markup, const char *tag,
                     const struct attribute_edit *edit)
{
    const char *at = tag + strcspn(tag, "/>" SPACES);
    struct attribute attribute = {0};
    for (; take_attribute(at, &attribute); at = attribute.end) {
        if (!slice_is(attribute.name, edit->name))
            continue;
        if (edit->value)
            replace(markup, attribute.value, attribute.end - 1, edit->value);
        else
            replace(markup, attribute.start, attribute.end, "");
        return;
    }
    if (!edit->value)
        return;
    struct slice gap = slice_of(" ");
    if (attribute.start && strcspn(attribute.start, "\r\n") < strspn(attribute.start, SPACES))
        gap = (struct slice){attribute.start, strspn(attribute.start, SPACES)};
    int quote = attribute.end ? attribute.end[-1] : '"';
    struct buffer text = {0};
    buffer_format(&text, "%.*s%s=%c%s%c", SLICE_ARGS(gap), edit->name, quote, edit->value, quote);
    replace(markup, at, at, buffer_text(&text));
    buffer_free(&text);
}

void markup_edit(struct buffer *file, size_t element, const struct attribute_edit *edit)
{
    struct markup markup = narrow(file);
    const char *tag = find_start_tag(markup.text, element);
    if (tag)
        edit_tag(&markup, tag, edit);
    free(markup.text);
}
