#include "rules/follower.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WAIT_MS = 20,
    TELL_AGAIN_MS = 30000,
};

struct follower {
    struct site *site;
    int64_t revision; /* of the site's book, when it was last passed on */
    pthread_t thread;
    atomic_bool stop;
    /* Each is a copy that one thread leaves and the other takes. */
    _Atomic(struct book *) incoming, outgoing;
    atomic_bool has_failed;
    struct error failure;

    /* The thread's own. */
    struct shelf shelf;
    struct kafka_settings kafka;
    struct stat seen; /* of the file */
    struct book *untold;
    int64_t tell_ms;
};

static void discard(struct book *book)
{
    if (book)
        book_free(book);
    free(book);
}

static void leave_copy(_Atomic(struct book *) *slot, const struct book *book)
{
    struct book *copy = memory_new(1, sizeof *copy);
    book_copy(copy, book);
    discard(atomic_exchange(slot, copy));
}

/* The store has it, so nothing is lost while this fails. */
static void tell(struct follower *follower)
{
    struct book *newer = atomic_exchange(&follower->outgoing, NULL);
    if (newer) {
        discard(follower->untold);
        follower->untold = newer;
    } else if (!follower->untold || clock_steady_ms() < follower->tell_ms) {
        return;
    }
    struct error error = {0};
    if (shelf_tell(&follower->shelf, follower->untold, &error)) {
        discard(follower->untold);
        follower->untold = NULL;
        return;
    }
    if (!follower->tell_ms)
        log_write(LEVEL_WARNING, "for now, only the store has where rules started and retired: %s",
                  error.message);
    follower->tell_ms = clock_steady_ms() + TELL_AGAIN_MS;
}

static bool file_has_changed(struct follower *follower)
{
    struct stat was = follower->seen;
    const struct stat *now = &follower->seen;
    return stat(follower->shelf.path, &follower->seen) == 0 &&
           (now->st_ino != was.st_ino || now->st_size != was.st_size ||
            memcmp(&now->st_mtim, &was.st_mtim, sizeof was.st_mtim) != 0);
}

static void warn_of_bad_file(const struct error *error)
{
    log_write(LEVEL_WARNING, "the rules stay as they were: %s", error->message);
}

static void watch_file(struct follower *follower)
{
    for (; !follower->stop; usleep(WAIT_MS * 1000)) {
        struct error error = {0};
        if (file_has_changed(follower) && shelf_read(&follower->shelf, &error))
            leave_copy(&follower->incoming, &follower->shelf.book);
        if (error.status)
            warn_of_bad_file(&error);
        tell(follower);
    }
}

static void watch_topic(struct follower *follower)
{
    struct offsets offsets = {0};
    struct shelf *shelf = &follower->shelf;
    struct error *error = &follower->failure;
    struct input *input = kafka_open(&follower->kafka, NULL, &offsets, error);
    size_t passed_on = shelf->shelved;
    while (!follower->stop && error->status == STATUS_OK) {
        struct record record;
        int wait_ms = shelf->shelved == passed_on ? WAIT_MS : 0;
        if (input->next(input, wait_ms, &record, error) == INPUT_RECORD) {
            shelf_take(shelf, &record, error);
            input->accept(input, &record);
            continue;
        }
        if (shelf->shelved != passed_on)
            leave_copy(&follower->incoming, &shelf->book);
        passed_on = shelf->shelved;
        tell(follower);
    }
    follower->has_failed = error->status != STATUS_OK;
    if (input)
        input->close(input);
    offsets_free(&offsets);
}

static void *follower_main(void *argument)
{
    struct follower *follower = argument;
    tell(follower);
    (follower->shelf.path ? watch_file : watch_topic)(follower);
    tell(follower);
    return NULL;
}

static void pass_on_news(struct follower *follower)
{
    if (follower->revision != follower->site->revision)
        leave_copy(&follower->outgoing, &follower->site->book);
    follower->revision = follower->site->revision;
}

struct follower *follower_open(struct shelf shelf, struct site *site, struct batch *batch,
                               struct error *error)
{
    struct follower *follower = memory_new(1, sizeof *follower);
    follower->site = site;
    follower->shelf = shelf;
    if (shelf.path) {
        file_has_changed(follower);
    } else {
        follower->kafka = *shelf.kafka;
        follower->kafka.topics = shelf.topic;
        follower->kafka.until_end = follower->kafka.accept_gap = false;
    }
    const struct book *book = &follower->shelf.book;
    if (!shelf_read(&follower->shelf, error) ||
        (!shelf.path && !book_require(book, ENTRY_SITE, site->name, error)) ||
        !site_adopt(site, book, batch, error)) {
        book_free(&follower->shelf.book);
        free(follower);
        return NULL;
    }
    pass_on_news(follower);
    thread_start(&follower->thread, follower_main, follower);
    return follower;
}

void follower_close(struct follower *follower)
{
    if (!follower)
        return;
    pass_on_news(follower);
    follower->stop = true;
    pthread_join(follower->thread, NULL);
    discard(follower->incoming);
    discard(follower->outgoing);
    discard(follower->untold);
    book_free(&follower->shelf.book);
    free(follower);
}

/* Whoever saved a bad file is there to see a warning. Nobody at the hub is, so that stops the site
 * rather than let it read messages with the wrong rules. */
static void take_incoming(struct follower *follower, struct batch *batch, struct error *error)
{
    struct book *book = atomic_exchange(&follower->incoming, NULL);
    struct error warning = {0};
    site_adopt(follower->site, book, batch, follower->shelf.path ? &warning : error);
    if (warning.status)
        warn_of_bad_file(&warning);
    discard(book);
}

bool follower_exchange(struct follower *follower, struct batch *batch, struct error *error)
{
    if (follower->has_failed)
        return FAIL(error, "%s", follower->failure.message);
    if (follower->incoming)
        take_incoming(follower, batch, error);
    pass_on_news(follower);
    return error->status == STATUS_OK;
}
