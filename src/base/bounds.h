/* The limits on what users bring. docs/limits.md lists them, with those of single features. */
#pragma once

enum {
    KIB = 1024,
    MIB = 1024 * 1024,

    MAX_STAGING_BYTES = 8 * MIB,
    MAX_LEVELS = 64,
    MAX_KEY_COLUMNS = 32,
    MAX_NAME_BYTES = 1024,
    MAX_COLUMNS = 10000,
    MAX_SQL_COLUMNS = 1900, /* SQLite allows 2,000; later ones share an overflow field */
    MAX_JSON_DEPTH = 256,
    MAX_JSON_VALUES = 10000000, /* 16 MiB of "0,0,0" has fewer; each takes 40 bytes when parsed */
    MAX_AVRO_VALUES = 4 * MIB,
    MAX_DECIMAL_BYTES = 4096,
    MAX_DECIMAL_SCALE = 16383,
    MAX_LINE_BYTES = 256 * MIB,
    MAX_RESULT_BYTES = 256 * MIB,   /* of a function, or of a query on a source database */
    MAX_ROW_TEXT_BYTES = 256 * MIB, /* as JSON; SQLite takes no row of 1 GB */
    MAX_HTTP_HEAD_BYTES = 32 * KIB,
    MAX_HTTP_BODY_BYTES = 4 * KIB, /* no request needs one, but some clients send one with a POST */
};
