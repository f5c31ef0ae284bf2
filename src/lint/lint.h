/* Holds a staging to the rules in docs/check.md. */
#pragma once

#include "lint/finding.h"

/* Fails if a staging has a finding that is an error, naming the first. */
bool lint_refuse_errors(const struct staging *staging, struct error *error);
/* The same, for a project that is to run on workers. */
bool lint_refuse_for_workers(const struct staging *staging, struct error *error);

/* Parses `text` and applies the rules that need no sample. The staging, which is NULL if it does
 * not parse, is the caller's to free after the findings. */
struct staging *lint_begin(struct findings *findings, const char *path, struct slice text,
                           const struct config *config);
/* Adds the rule for a project that is to run on workers. */
void lint_for_workers(struct findings *findings);
/* Applies the waivers, and makes the findings ready to report. */
void lint_end(struct findings *findings);
/* Fails if there is a finding of that severity or worse, naming the first of the worst. */
bool lint_expect_none(struct findings *findings, enum severity least, struct error *error);
