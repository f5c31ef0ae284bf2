/* Preloaded into the program under test. Reports each sync to disk on standard error, and kills
 * the program just before the one that KILL_AT_SYNC counts to. */
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int probe(long call, int descriptor)
{
    static atomic_long count;
    const char *fatal = getenv("KILL_AT_SYNC");
    if (fatal && ++count == strtol(fatal, NULL, 10))
        raise(SIGKILL);
    fputs("sync_probe: synced\n", stderr);
    return (int)syscall(call, descriptor);
}

int fsync(int fd)
{
    return probe(SYS_fsync, fd);
}

int fdatasync(int fildes)
{
    return probe(SYS_fdatasync, fildes);
}
