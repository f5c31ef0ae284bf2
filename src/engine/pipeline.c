#include "engine/pipeline.h"

#include "base/clock.h"
#include "base/log.h"

#include <pthread.h>

enum {
    /* While behind, how long a writer with nothing to do lets the batch grow. It starts short, so
     * that the first commit comes soon, and doubles. */
    FIRST_PATIENCE_MS = 25,
    MAX_PATIENCE_MS = 1600,
    IDLE_WAIT_MS = 100,
    PROGRESS_EVERY_MS = 200,
    RECORDS_BETWEEN_CLOCKS = 256,
    LOGGED_DEAD_LETTERS = 10,
};

struct run {
    struct pipeline *pipeline;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct batch *ready;
    bool reader_done;
    atomic_bool writer_waiting, writer_failed;

    /* The reader's. */
    struct error reader_error;
    int64_t messages;
    int64_t batch_started_ms, patience_ms, progress_ms;
};

/* ---- The reading thread ---- */

static bool has_news(const struct pipeline *pipeline)
{
    return pipeline->engine->batch->messages || pipeline->input->moved;
}

/* Waits for the writer to finish its batch, so that there are never more than two. */
static void hand_over(struct run *run)
{
    struct input *input = run->pipeline->input;
    input->measure(input);
    input->moved = false;
    struct batch *batch = engine_seal(run->pipeline->engine);
    pthread_mutex_lock(&run->lock);
    while (!run->writer_waiting && !run->writer_failed)
        pthread_cond_wait(&run->changed, &run->lock);
    if (run->writer_failed)
        batch_free(batch);
    else
        run->ready = batch;
    run->writer_waiting = false;
    pthread_cond_broadcast(&run->changed);
    pthread_mutex_unlock(&run->lock);
    run->batch_started_ms = clock_steady_ms();
}

static void mind_the_time(struct run *run, bool idle)
{
    struct pipeline *pipeline = run->pipeline;
    int64_t now_ms = clock_steady_ms();
    if (idle)
        run->patience_ms = FIRST_PATIENCE_MS;
    if (!has_news(pipeline)) {
        run->batch_started_ms = now_ms;
    } else if (run->writer_waiting &&
               (idle || now_ms - run->batch_started_ms >= run->patience_ms)) {
        if (!idle && run->patience_ms < MAX_PATIENCE_MS)
            run->patience_ms *= 2;
        hand_over(run);
    }
    if (pipeline->on_progress && now_ms - run->progress_ms >= PROGRESS_EVERY_MS) {
        run->progress_ms = now_ms;
        pipeline->input->measure(pipeline->input);
        pipeline->on_progress(pipeline->context, pipeline->input, run->messages);
    }
}

static void read_records(struct run *run)
{
    struct pipeline *pipeline = run->pipeline;
    struct input *input = pipeline->input;
    int wait_ms = 0;
    while (!*pipeline->stop && !run->writer_failed) {
        struct record record;
        enum input_status status = input->next(input, wait_ms, &record, &run->reader_error);
        pipeline->reached_end = status == INPUT_END;
        if (status == INPUT_END || status == INPUT_FAILED)
            return;
        if (status == INPUT_RECORD) {
            if (!engine_take(pipeline->engine, &record, &run->reader_error))
                return;
            input->accept(input, &record);
            if (engine_batch_is_full(pipeline->engine))
                hand_over(run);
        }
        if (status != INPUT_RECORD || ++run->messages % RECORDS_BETWEEN_CLOCKS == 0)
            mind_the_time(run, status == INPUT_IDLE);
        wait_ms = status != INPUT_IDLE ? 0 : has_news(pipeline) ? 1 : IDLE_WAIT_MS;
    }
}

static void *reader_main(void *argument)
{
    struct run *run = argument;
    read_records(run);
    if (has_news(run->pipeline))
        hand_over(run);
    pthread_mutex_lock(&run->lock);
    run->reader_done = true;
    pthread_cond_broadcast(&run->changed);
    pthread_mutex_unlock(&run->lock);
    return NULL;
}

/* ---- The writing thread ---- */

/* False at the end. `batch` is NULL if none came for a second. */
static bool await_batch(struct run *run, struct batch **batch)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    pthread_mutex_lock(&run->lock);
    run->writer_waiting = !run->ready;
    pthread_cond_broadcast(&run->changed);
    while (!run->ready && !run->reader_done &&
           pthread_cond_timedwait(&run->changed, &run->lock, &deadline) == 0)
        continue;
    *batch = run->ready;
    run->ready = NULL;
    bool goes_on = *batch || !run->reader_done;
    pthread_mutex_unlock(&run->lock);
    return goes_on;
}

static void log_dead_letters(const struct batch *batch, int64_t *seen)
{
    LIST_EACH (letter, batch->dead_letters) {
        if (++*seen <= LOGGED_DEAD_LETTERS)
            log_write(LEVEL_WARNING, "%s: kept as a dead letter: %s", letter->origin,
                      letter->reason);
        else if ((*seen & (*seen - 1)) == 0)
            log_write(LEVEL_WARNING, "%lld dead letters so far; the latest, %s: %s",
                      (long long)*seen, letter->origin, letter->reason);
    }
}

static void write_batches(struct run *run, struct error *error)
{
    struct input *input = run->pipeline->input;
    int64_t dead_letters = 0;
    for (struct batch *batch; await_batch(run, &batch); batch_free(batch)) {
        if (batch && !engine_commit(run->pipeline->engine, batch, error)) {
            batch_free(batch);
            pthread_mutex_lock(&run->lock);
            run->writer_failed = true;
            pthread_cond_broadcast(&run->changed);
            pthread_mutex_unlock(&run->lock);
            return;
        }
        if (batch)
            log_dead_letters(batch, &dead_letters);
        if (input->committed)
            input->committed(input, batch ? &batch->offsets : NULL);
    }
}

bool pipeline_run(struct pipeline *pipeline, struct error *error)
{
    struct run run = {
        .pipeline = pipeline,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .batch_started_ms = clock_steady_ms(),
        .patience_ms = FIRST_PATIENCE_MS,
    };
    pthread_t reader;
    int code = pthread_create(&reader, NULL, reader_main, &run);
    if (code != 0)
        return FAIL(error, "cannot start a thread: %s", strerror(code));
    write_batches(&run, error);
    pthread_join(reader, NULL);
    if (run.reader_error.status != STATUS_OK)
        error_set(error, run.reader_error.status, "%s", run.reader_error.message);
    return error->status == STATUS_OK;
}
