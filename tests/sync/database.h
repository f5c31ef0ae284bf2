/* A real source database, new for each test. A test program links one implementation. */
#ifndef TESTS_SYNC_DATABASE_H
#define TESTS_SYNC_DATABASE_H

#include "project.h"

/* Makes an empty database, and gives its ODBC string. */
const char *database_create(void);
/* An ODBC string that no attempt to connect with succeeds. */
const char *database_unreachable(void);
/* A client that runs the SQL that it is fed, and stops at an error. */
process *database_client(void);
/* SQL that blocks readers of the table `customer` until the client ends. */
extern const char database_lock_sql[];

#endif
