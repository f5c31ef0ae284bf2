/* The groups of rules, and the ways of looking at the document that they share. */
#pragma once

#include "lint/finding.h"
#include "staging/xml.h"

bool rules_check_sql(struct findings *findings);     /* rules_work.c; whether it compiles */
void rules_check_work(struct findings *findings);    /* only if the SQL compiles */
void rules_check_workers(struct findings *findings); /* the same */
void rules_check_tree(struct findings *findings);    /* rules_tree.c */
void rules_check_sources(struct findings *findings); /* rules_sources.c */
void rules_check_kafka(struct findings *findings);   /* rules_kafka.c */
void rules_apply_waivers(struct findings *findings); /* waivers.c, after all others */

/* rules_tree.c: reports a table that could be first level, if the columns that messages have
 * brought show it and those in staging.xml do not. */
void rules_check_sampled_level(struct findings *findings, const struct table *table,
                               const char *const *columns, size_t count);

/* Trimmed, or NULL if absent. */
const char *rules_attribute(struct findings *findings, const xmlNode *element, const char *name);
/* The node after this one in the document; NULL at its end. */
const xmlNode *rules_next_node(const xmlNode *node);

#define RULES_EACH_NODE(node, staging)                                                             \
    for (const xmlNode *(node) = ((const xmlDoc *)(staging)->document)->children; (node);          \
         (node) = rules_next_node(node))
