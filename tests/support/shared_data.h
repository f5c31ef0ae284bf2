/* Other projects' captures, read in place from the folder that IIDFINDER_SHARED names. */
#ifndef TESTS_SHARED_DATA_H
#define TESTS_SHARED_DATA_H

#include "scenario.h"

/* Fails the test if the file is not there. */
const char *fixture_path(const char *name);

/* Writes the TPC-C capture's tree as this test's staging.xml. */
void write_tpcc_staging(void);
void expect_tpcc_result(void);

#endif
