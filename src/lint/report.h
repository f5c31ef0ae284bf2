/* Findings and trees, as `check` prints them. */
#pragma once

#include "base/buffer.h"
#include "lint/finding.h"

/* Leaves out those that are waived, and with `quiet` the heads-ups. */
void report_write_text(struct findings *findings, bool quiet, struct buffer *out);
void report_write_json(struct findings *findings, struct buffer *out);
/* SARIF 2.1.0 */
void report_write_sarif(struct findings *findings, struct buffer *out);

/* graph.c */
void report_write_tree(const struct staging *staging, struct buffer *out);
void report_write_graphviz(const struct staging *staging, struct buffer *out);
