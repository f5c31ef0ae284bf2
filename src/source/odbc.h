/* Queries on a source database, through unixODBC. A connection belongs to one thread. */
#pragma once

#include "base/result.h"

struct odbc *odbc_new(const char *connection_string);
void odbc_free(struct odbc *odbc);

/* These return NULL, or what went wrong, which lasts until the next call. */

/* Does nothing if the connection is already open. */
const char *odbc_connect(struct odbc *odbc, int64_t timeout_ms);
/* Appends the rows to `rows`, which must be empty or have the same columns. Each `?` takes one of
 * the `parameters`, which must be canonical. */
const char *odbc_query(struct odbc *odbc, const char *sql, const struct value *parameters,
                       size_t count, struct result *rows);
/* Makes the next query start on a new connection. */
void odbc_disconnect(struct odbc *odbc);

/* Appends a name in the database's quotes; if `folded`, in the case that it gives unquoted ones. */
void odbc_quote_name(const struct odbc *odbc, struct buffer *sql, struct slice name, bool folded);
bool odbc_has_schemas(const struct odbc *odbc);
