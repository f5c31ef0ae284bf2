/* The project's tables in a source database, which ./source.ini names. */
#ifndef TESTS_SYNC_SOURCE_SHOP_H
#define TESTS_SYNC_SOURCE_SHOP_H

#include "database.h"

#define WITH_SOURCE "--config", "source.ini"

/* Customer 1 has orders 10 and 11, and 2 has 20; each has a line, and each customer an invoice.
 * Gives the ODBC string. */
const char *open_source_shop(void);
void configure_source(const char *connection);
/* Gives what the client prints. */
const char *source_execute(const char *sql);
/* Reads of the source hang until the result is finished. */
process *lock_source(void);

#endif
