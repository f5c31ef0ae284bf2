/* Every limit that a user can meet. docs/reliability.md lists them. */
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
    MAX_DECIMAL_BYTES = 4096,
    MAX_DECIMAL_SCALE = 16383,
    MAX_LINE_BYTES = 256 * MIB,
    MAX_RESULT_BYTES = 256 * MIB, /* of a function, or of a query on a source database */
};
