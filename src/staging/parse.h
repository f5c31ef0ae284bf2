/* The parts of the parser, each of which reads some elements and refuses what cannot be meant. */
#pragma once

#include "staging/xml.h"

/* What an LU sets for its tables. */
struct inherited {
    const char *topic;
    struct method method;
};

/* parse_tables.c */
bool parse_table(const struct parse *parse, const xmlNode *node, struct lu *lu,
                 struct table *parent, const struct inherited *inherited);
bool parse_reference(const struct parse *parse, const xmlNode *node);

/* parse_functions.c */
bool parse_functions(const struct parse *parse, const xmlNode *parent, const struct lu *lu);
bool parse_globals(const struct parse *parse, const xmlNode *root);
bool parse_extensions_and_switches(const struct parse *parse, const xmlNode *root);
/* A function of the SQL inside `node`. NULL if there is none. */
struct function *parse_inline_function(const struct parse *parse, const xmlNode *node,
                                       const struct lu *lu, const char *name);
/* NULL, with the error set, unless there is one of that name and type. */
const struct function *parse_use_function(const struct parse *parse, const xmlNode *node,
                                          const struct lu *lu, const char *name,
                                          enum function_type type);

/* parse_work.c */
/* `method` comes in as that of the element around `node`. */
bool parse_method(const struct parse *parse, const xmlNode *node, const struct lu *lu,
                  struct method *method);
bool parse_table_work(const struct parse *parse, const xmlNode *node, struct table *table,
                      const struct inherited *inherited);
/* Local tables, events and jobs. */
bool parse_lu_work(const struct parse *parse, const xmlNode *node, struct lu *lu,
                   const struct inherited *inherited);
