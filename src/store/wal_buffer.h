/* A SQLite VFS that gathers writes to the write-ahead log. SQLite makes two small, unaligned
 * system calls for each page, which cost more than building the page did.
 *
 * It is only for a connection with synchronous=FULL: other processes learn of a commit after its
 * sync, and the sync writes out the buffer first. */
#pragma once

/* Registers the VFS, on top of the default one, and returns its name. Call it once. */
const char *wal_buffer_register(void);
