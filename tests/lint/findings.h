/* Runs `check` on ./staging.xml, and compares what it finds. */
#ifndef TESTS_LINT_FINDINGS_H
#define TESTS_LINT_FINDINGS_H

#include <string.h>

#include "scenario.h"

#define GATE "fnIIDFCheckExtractFromSourceInd"
#define CLEAN_LU "<lu name='Customer' sourceAvailable='false' decision='" GATE "'>"
#define ROOT "<table name='customer' key='id'>"
#define LINK "<link column='customer_id' parent='id'/>"
#define ORDERS "<table name='orders' key='id' stored='true'>" LINK
#define CHECK(status, ...) IIDFINDER(status, "check", "--staging", "staging.xml", __VA_ARGS__)

/* An LU with no findings of its own. `shared` is on line 2, and `inside` starts on line 3. */
void write_lu(const char *shared, const char *inside);

/* Each finding reads "LINE SEVERITY RULE", with " waived" after one that is. Also checks that each
 * says why and how to fix it, and the exit status. Returns the findings as text. */
const char *expect_findings(const char *const *flags, const char *const *expected);
#define FINDS(...) expect_findings(WORDS(NULL), WORDS(__VA_ARGS__))
#define FINDS_NOTHING() FINDS(NULL)

void expect_lacks(const char *text, const char *part);
lines paths_like(const char *pattern);

#endif
