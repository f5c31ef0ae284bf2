#include "source/odbc.h"

#include "base/bounds.h"
#include "base/json.h"
#include "base/log.h"
#include "base/number.h"

#include <ctype.h>
#include <sql.h>
#include <sqlext.h>
#include <stdio.h>

enum {
    READ_BYTES = 8 * KIB
};

struct odbc {
    const char *connection_string;
    SQLHENV environment;
    SQLHDBC connection; /* NULL if not open */
    uintptr_t timeout_s;
    char quote[8];
    SQLUSMALLINT name_case;
    enum dialect dialect;
    struct buffer bytes;
    struct arena arena; /* lasts for one query */
    char problem[600];
};

struct odbc *odbc_new(const char *connection_string)
{
    struct odbc *odbc = memory_new(1, sizeof *odbc);
    odbc->connection_string = connection_string;
    return odbc;
}

void odbc_disconnect(struct odbc *odbc)
{
    if (odbc->connection) {
        SQLDisconnect(odbc->connection);
        SQLFreeHandle(SQL_HANDLE_DBC, odbc->connection);
    }
    odbc->connection = NULL;
}

void odbc_free(struct odbc *odbc)
{
    odbc_disconnect(odbc);
    if (odbc->environment)
        SQLFreeHandle(SQL_HANDLE_ENV, odbc->environment);
    buffer_free(&odbc->bytes);
    arena_free(&odbc->arena);
    free(odbc);
}

/* ODBC passes small numbers where it declares pointers. */
static SQLPOINTER as_attribute(uintptr_t number)
{
    SQLPOINTER attribute;
    memcpy(&attribute, &number, sizeof attribute);
    return attribute;
}

/* The first line only: drivers go on to quote the statement and its values. */
static const char *diagnose(struct odbc *odbc, SQLSMALLINT type, SQLHANDLE handle)
{
    SQLCHAR state[6] = "";
    SQLCHAR text[512] = "the driver gave no reason";
    SQLINTEGER native;
    SQLSMALLINT size;
    SQLGetDiagRec(type, handle, 1, state, &native, text, sizeof text, &size);
    char *line = (char *)text;
    line[strcspn(line, "\n")] = '\0';
    if (type == SQL_HANDLE_STMT && strncmp((char *)state, "42", 2) != 0) /* those quote names */
        log_hide_quoted(line);
    log_make_printable(line);
    snprintf(odbc->problem, sizeof odbc->problem, "%s (%s)", line, state);
    return odbc->problem;
}

static enum dialect dialect_of(const char *product)
{
    return strcasestr(product, "PostgreSQL")                                ? DIALECT_POSTGRESQL
           : strcasestr(product, "MySQL") || strcasestr(product, "MariaDB") ? DIALECT_MYSQL
           : strcasestr(product, "SQLite")                                  ? DIALECT_SQLITE
           : strcasestr(product, "Oracle")                                  ? DIALECT_ORACLE
                                                                            : DIALECT_STANDARD;
}

/* These drivers give a zoned timestamp in the session's zone, without saying which that is. */
static const char *work_in_utc(struct odbc *odbc)
{
    const char *sql = odbc->dialect == DIALECT_POSTGRESQL ? "SET TIME ZONE 'UTC'"
                      : odbc->dialect == DIALECT_MYSQL    ? "SET time_zone = '+00:00'"
                                                          : NULL;
    const char *problem = sql ? odbc_query(odbc, sql, NULL, 0, NULL) : NULL;
    if (problem)
        odbc_disconnect(odbc);
    return problem;
}

const char *odbc_connect(struct odbc *odbc, int64_t timeout_ms)
{
    odbc->timeout_s = (uintptr_t)(timeout_ms + 999) / 1000;
    if (odbc->connection)
        return NULL;
    if (!odbc->environment &&
        SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_ENV, NULL, &odbc->environment)))
        SQLSetEnvAttr(odbc->environment, SQL_ATTR_ODBC_VERSION, as_attribute(SQL_OV_ODBC3), 0);
    if (!SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_DBC, odbc->environment, &odbc->connection)))
        return "cannot start ODBC";
    SQLHDBC connection = odbc->connection;
    SQLSetConnectAttr(connection, SQL_ATTR_LOGIN_TIMEOUT, as_attribute(odbc->timeout_s), 0);
    if (!SQL_SUCCEEDED(SQLDriverConnect(connection, NULL, (SQLCHAR *)odbc->connection_string,
                                        SQL_NTS, NULL, 0, NULL, SQL_DRIVER_NOPROMPT))) {
        const char *problem = diagnose(odbc, SQL_HANDLE_DBC, connection);
        odbc_disconnect(odbc);
        return problem;
    }
    char product[64] = "";
    SQLGetInfo(connection, SQL_DBMS_NAME, product, sizeof product, NULL);
    SQLGetInfo(connection, SQL_IDENTIFIER_QUOTE_CHAR, odbc->quote, sizeof odbc->quote, NULL);
    SQLGetInfo(connection, SQL_IDENTIFIER_CASE, &odbc->name_case, sizeof odbc->name_case, NULL);
    odbc->dialect = dialect_of(product);
    return work_in_utc(odbc);
}

void odbc_quote_name(const struct odbc *odbc, struct buffer *sql, struct slice name, bool folded)
{
    unsigned quote = odbc->quote[0] > ' ' ? (unsigned)odbc->quote[0] : '"';
    buffer_add_byte(sql, quote);
    while (name.size) {
        unsigned byte = take_byte(&name);
        if (folded)
            byte = (unsigned)(odbc->name_case == SQL_IC_UPPER ? toupper((int)byte)
                                                              : tolower((int)byte));
        if (byte == quote)
            buffer_add_byte(sql, quote);
        buffer_add_byte(sql, byte);
    }
    buffer_add_byte(sql, quote);
}

enum dialect odbc_dialect(const struct odbc *odbc)
{
    return odbc->dialect;
}

/* As text, which a database converts to the type of whatever it is compared with. */
static bool bind_parameter(struct odbc *odbc, SQLHSTMT statement, size_t index,
                           const struct value *value)
{
    bool is_blob = value->kind == VALUE_BLOB;
    odbc->bytes.size = 0;
    if (is_blob)
        buffer_add(&odbc->bytes, value_bytes(value));
    else if (!value_is_null(value))
        value_write_text(&odbc->bytes, value);
    struct slice bytes = arena_copy(&odbc->arena, buffer_slice(&odbc->bytes));
    SQLLEN *size = arena_new(&odbc->arena, sizeof *size);
    *size = value_is_null(value) ? SQL_NULL_DATA : (SQLLEN)bytes.size;
    return SQL_SUCCEEDED(SQLBindParameter(statement, (SQLUSMALLINT)(index + 1), SQL_PARAM_INPUT,
                                          is_blob ? SQL_C_BINARY : SQL_C_CHAR,
                                          is_blob ? SQL_VARBINARY : SQL_VARCHAR, bytes.size + 1, 0,
                                          (SQLPOINTER)bytes.data, (SQLLEN)bytes.size, size));
}

enum column_kind {
    COLUMN_TEXT,
    COLUMN_NUMBER,
    COLUMN_BOOLEAN,
    COLUMN_BINARY,
    COLUMN_TIME,
    COLUMN_TIMESTAMP,
    COLUMN_INSTANT, /* a timestamp with a zone */
    COLUMN_UUID,
};

static enum column_kind describe_column(const struct odbc *odbc, SQLHSTMT statement,
                                        SQLUSMALLINT column, struct result *names)
{
    SQLCHAR name[MAX_NAME_BYTES] = "";
    char type_name[64] = "";
    SQLSMALLINT type = SQL_CHAR;
    SQLDescribeCol(statement, column, name, sizeof name, NULL, &type, NULL, NULL, NULL);
    SQLColAttribute(statement, column, SQL_DESC_TYPE_NAME, type_name, sizeof type_name, NULL, NULL);
    if (names)
        result_add_name(names, json_is_utf8(slice_of((char *)name)) ? (char *)name : "?");
    if (type == SQL_BIT || strncasecmp(type_name, "bool", strlen("bool")) == 0)
        return COLUMN_BOOLEAN;
    if ((type >= SQL_NUMERIC && type <= SQL_DOUBLE) || type == SQL_BIGINT || type == SQL_TINYINT)
        return COLUMN_NUMBER;
    if (type == SQL_BINARY || type == SQL_VARBINARY || type == SQL_LONGVARBINARY)
        return COLUMN_BINARY;
    if (type == SQL_TYPE_TIMESTAMP)
        return strcasecmp(type_name,
                          odbc->dialect == DIALECT_MYSQL ? "timestamp" : "timestamptz") != 0
                   ? COLUMN_TIMESTAMP
                   : COLUMN_INSTANT;
    return type == SQL_TYPE_TIME ? COLUMN_TIME : type == SQL_GUID ? COLUMN_UUID : COLUMN_TEXT;
}

static void drop_trailing_zeros(struct buffer *time)
{
    size_t point = time->size;
    while (point && isdigit((unsigned char)time->data[point - 1]))
        point--;
    if (!point || time->data[point - 1] != '.')
        return;
    while (time->data[time->size - 1] == '0')
        time->size--;
    time->size -= time->size == point;
}

/* Gives the forms that a message with a schema gives. */
static struct value convert(struct odbc *odbc, enum column_kind kind)
{
    struct buffer *bytes = &odbc->bytes;
    if (kind == COLUMN_BINARY || !json_is_utf8(buffer_slice(bytes)))
        return value_of_bytes(VALUE_BLOB, buffer_slice(bytes));
    if (kind == COLUMN_BOOLEAN && bytes->size)
        return (struct value){.kind = VALUE_BOOLEAN, .integer = !strchr("0fF", bytes->data[0])};
    if (kind == COLUMN_TIME)
        drop_trailing_zeros(bytes);
    if ((kind == COLUMN_TIMESTAMP || kind == COLUMN_INSTANT) && bytes->size > 10 &&
        bytes->data[10] == ' ') {
        bytes->data[10] = 'T';
        drop_trailing_zeros(bytes);
        buffer_add_text(bytes, kind == COLUMN_INSTANT ? "Z" : "");
    }
    for (size_t index = 0; kind == COLUMN_UUID && index < bytes->size; index++)
        bytes->data[index] = (char)tolower((unsigned char)bytes->data[index]);
    struct value value = value_of_bytes(VALUE_TEXT, buffer_slice(bytes));
    if (kind == COLUMN_NUMBER)
        number_parse(buffer_slice(bytes), &odbc->arena, &value);
    return value;
}

static bool read_value(struct odbc *odbc, SQLHSTMT statement, SQLUSMALLINT column,
                       enum column_kind kind, struct result *rows)
{
    bool is_binary = kind == COLUMN_BINARY;
    SQLLEN most = READ_BYTES - !is_binary; /* text comes with a NUL */
    SQLLEN left = SQL_NO_TOTAL;
    for (odbc->bytes.size = 0; left == SQL_NO_TOTAL || left > most;) {
        SQLRETURN code = SQLGetData(statement, column, is_binary ? SQL_C_BINARY : SQL_C_CHAR,
                                    buffer_room(&odbc->bytes, READ_BYTES), READ_BYTES, &left);
        if (code == SQL_NO_DATA)
            break;
        if (!SQL_SUCCEEDED(code))
            return false;
        if (left != SQL_NULL_DATA)
            odbc->bytes.size += (size_t)(left == SQL_NO_TOTAL || left > most ? most : left);
    }
    result_add_value(rows, left == SQL_NULL_DATA ? (struct value){.kind = VALUE_NULL}
                                                 : convert(odbc, kind));
    return true;
}

static const char *read_rows(struct odbc *odbc, SQLHSTMT statement, struct page *page,
                             struct result *rows)
{
    SQLSMALLINT count = 0;
    SQLNumResultCols(statement, &count);
    bool is_first = rows->names.count == 0;
    if (count <= 0 || (!is_first && rows->names.count != (size_t)count))
        return count <= 0 ? "the statement gives no rows"
                          : "the table changed while it was being read";
    enum column_kind *kinds = arena_new(&odbc->arena, (size_t)count * sizeof *kinds);
    for (SQLUSMALLINT column = 0; column < count; column++) {
        kinds[column] = describe_column(odbc, statement, column + 1, is_first ? rows : NULL);
        if (page && column + page->raw_columns >= (size_t)count && kinds[column] != COLUMN_BINARY)
            kinds[column] = COLUMN_TEXT;
    }
    SQLRETURN code;
    while (SQL_SUCCEEDED(code = SQLFetch(statement))) {
        for (SQLUSMALLINT column = 0; column < count; column++)
            if (!read_value(odbc, statement, column + 1, kinds[column], rows))
                return diagnose(odbc, SQL_HANDLE_STMT, statement);
        size_t bytes = rows->arena.used + rows->values.count * sizeof(struct value);
        if (bytes > MAX_RESULT_BYTES)
            return "the result is over the size limit";
        if (page && (page->was_cut = bytes > page->most_bytes))
            return NULL;
    }
    return code == SQL_NO_DATA ? NULL : diagnose(odbc, SQL_HANDLE_STMT, statement);
}

static bool begin_statement(struct odbc *odbc, SQLHSTMT *statement)
{
    arena_reset(&odbc->arena);
    if (!SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_STMT, odbc->connection, statement)))
        return false;
    SQLSetStmtAttr(*statement, SQL_ATTR_QUERY_TIMEOUT, as_attribute(odbc->timeout_s), 0);
    return true;
}

static const char *end_statement(struct odbc *odbc, SQLHSTMT statement, SQLRETURN code,
                                 struct page *page, struct result *rows)
{
    const char *problem = NULL;
    if (!SQL_SUCCEEDED(code) && code != SQL_NO_DATA)
        problem = diagnose(odbc, SQL_HANDLE_STMT, statement);
    else if (rows)
        problem = read_rows(odbc, statement, page, rows);
    SQLFreeHandle(SQL_HANDLE_STMT, statement);
    return problem;
}

const char *odbc_query_page(struct odbc *odbc, const char *sql, const struct value *parameters,
                            size_t count, struct page *page, struct result *rows)
{
    SQLHSTMT statement;
    if (!begin_statement(odbc, &statement))
        return diagnose(odbc, SQL_HANDLE_DBC, odbc->connection);
    bool fine = true;
    for (size_t index = 0; fine && index < count; index++)
        fine = bind_parameter(odbc, statement, index, &parameters[index]);
    SQLRETURN code = SQL_ERROR;
    if (fine)
        code = SQLExecDirect(statement, (SQLCHAR *)sql, SQL_NTS);
    return end_statement(odbc, statement, code, page, rows);
}

const char *odbc_query(struct odbc *odbc, const char *sql, const struct value *parameters,
                       size_t count, struct result *rows)
{
    return odbc_query_page(odbc, sql, parameters, count, NULL, rows);
}

const char *odbc_list(struct odbc *odbc, enum odbc_list list, const char *schema, const char *table,
                      struct result *rows)
{
    SQLHSTMT statement;
    if (!begin_statement(odbc, &statement))
        return diagnose(odbc, SQL_HANDLE_DBC, odbc->connection);
    /* What others call a schema is a catalog to MySQL's drivers. */
    SQLCHAR *catalog = odbc->dialect == DIALECT_MYSQL ? (SQLCHAR *)schema : NULL;
    SQLCHAR *owner = catalog ? NULL : (SQLCHAR *)schema;
    SQLCHAR *name = (SQLCHAR *)table;
    SQLRETURN code;
    if (list == LIST_TABLES)
        code = SQLTables(statement, catalog, SQL_NTS, owner, SQL_NTS, name, SQL_NTS,
                         (SQLCHAR *)"TABLE", SQL_NTS);
    else if (list == LIST_COLUMNS)
        code = SQLColumns(statement, catalog, SQL_NTS, owner, SQL_NTS, name, SQL_NTS, NULL, 0);
    else if (list == LIST_PRIMARY_KEY)
        code = SQLPrimaryKeys(statement, catalog, SQL_NTS, owner, SQL_NTS, name, SQL_NTS);
    else
        code = SQLForeignKeys(statement, NULL, 0, NULL, 0, NULL, 0, catalog, SQL_NTS, owner,
                              SQL_NTS, name, SQL_NTS);
    return end_statement(odbc, statement, code, NULL, rows);
}
