#include "store/wal_buffer.h"

#include "base/memory.h"

#include <sqlite3.h>
#include <stdbool.h>

enum {
    BUFFER_BYTES = 124 * 1024 /* the unix VFS writes less than 128 KiB at a time */
};

struct wal_file {
    sqlite3_file base;
    char *bytes; /* not yet written; they belong at `start` */
    sqlite3_int64 start;
    int size;
    sqlite3_file real[];
};

static sqlite3_vfs *real_vfs;

static struct wal_file *wal_of(sqlite3_file *file)
{
    return (struct wal_file *)file;
}

/* SQLite takes these bytes for written, and may go on to commit after a read has failed. So they
 * stay until they are. */
static int flush(struct wal_file *wal)
{
    int code = wal->size ? wal->real->pMethods->xWrite(wal->real, wal->bytes, wal->size, wal->start)
                         : SQLITE_OK;
    if (code == SQLITE_OK)
        wal->size = 0;
    return code;
}

static int wal_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    struct wal_file *wal = wal_of(file);
    if (offset != wal->start + wal->size || wal->size + size > BUFFER_BYTES) {
        int code = flush(wal);
        if (code != SQLITE_OK)
            return code;
        wal->start = offset;
    }
    if (size > BUFFER_BYTES)
        return wal->real->pMethods->xWrite(wal->real, bytes, size, offset);
    memcpy(wal->bytes + wal->size, bytes, (size_t)size);
    wal->size += size;
    return SQLITE_OK;
}

static int wal_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    struct wal_file *wal = wal_of(file);
    bool overlaps = offset < wal->start + wal->size && offset + size > wal->start;
    int code = overlaps ? flush(wal) : SQLITE_OK;
    return code != SQLITE_OK ? code : wal->real->pMethods->xRead(wal->real, bytes, size, offset);
}

static int wal_sync(sqlite3_file *file, int flags)
{
    struct wal_file *wal = wal_of(file);
    int code = flush(wal);
    return code != SQLITE_OK ? code : wal->real->pMethods->xSync(wal->real, flags);
}

static int wal_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    struct wal_file *wal = wal_of(file);
    int code = flush(wal);
    return code != SQLITE_OK ? code : wal->real->pMethods->xTruncate(wal->real, size);
}

static int wal_size(sqlite3_file *file, sqlite3_int64 *size)
{
    struct wal_file *wal = wal_of(file);
    int code = flush(wal);
    return code != SQLITE_OK ? code : wal->real->pMethods->xFileSize(wal->real, size);
}

/* Whatever is still in the buffer was never committed. */
static int wal_close(sqlite3_file *file)
{
    struct wal_file *wal = wal_of(file);
    free(wal->bytes);
    return wal->real->pMethods->xClose(wal->real);
}

static int wal_control(sqlite3_file *file, int operation, void *argument)
{
    return wal_of(file)->real->pMethods->xFileControl(wal_of(file)->real, operation, argument);
}

static int wal_sector_size(sqlite3_file *file)
{
    return wal_of(file)->real->pMethods->xSectorSize(wal_of(file)->real);
}

static int wal_characteristics(sqlite3_file *file)
{
    return wal_of(file)->real->pMethods->xDeviceCharacteristics(wal_of(file)->real);
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                     int *out_flags)
{
    /* SQLite never locks a log, only its database. */
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = wal_close,
        .xRead = wal_read,
        .xWrite = wal_write,
        .xTruncate = wal_truncate,
        .xSync = wal_sync,
        .xFileSize = wal_size,
        .xFileControl = wal_control,
        .xSectorSize = wal_sector_size,
        .xDeviceCharacteristics = wal_characteristics,
    };
    (void)vfs;
    if (!(flags & SQLITE_OPEN_WAL))
        return real_vfs->xOpen(real_vfs, name, file, flags, out_flags);
    struct wal_file *wal = memset(file, 0, sizeof *wal);
    int code = real_vfs->xOpen(real_vfs, name, wal->real, flags, out_flags);
    if (wal->real->pMethods) {
        wal->base.pMethods = &methods;
        wal->bytes = memory_resize(NULL, BUFFER_BYTES);
    }
    return code;
}

const char *wal_buffer_register(void)
{
    static sqlite3_vfs vfs;
    real_vfs = sqlite3_vfs_find(NULL);
    vfs = *real_vfs;
    vfs.zName = "iidfinder";
    vfs.szOsFile += (int)sizeof(struct wal_file);
    vfs.xOpen = open_file;
    sqlite3_vfs_register(&vfs, 0);
    return vfs.zName;
}
