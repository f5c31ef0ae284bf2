#include "server/trend.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/json_write.h"
#include "query/progress.h"

#include <pthread.h>

enum {
    SAMPLE_EVERY_MS = 2000,
    SAMPLES = 450,
};

struct sample {
    int64_t at_ms;
    int64_t messages, per_second;
    int64_t lag, lag_ms;
    uint64_t folders; /* a hash: totals of different stores give no rate */
};

struct trend {
    pthread_mutex_t lock;
    struct sample samples[SAMPLES];
    size_t taken;
    struct sample last;
    int64_t last_ms;
};

struct trend *trend_new(void)
{
    struct trend *trend = memory_new(1, sizeof *trend);
    pthread_mutex_init(&trend->lock, NULL);
    return trend;
}

void trend_free(struct trend *trend)
{
    free(trend);
}

static bool add_store(const struct reader *reader, void *context, struct buffer *out,
                      struct error *error)
{
    (void)out;
    struct sample *sample = context;
    struct store *store = reader->store;
    store_begin_read(store);
    struct progress progress = progress_read(store);
    int64_t messages = counts_get(&store->db, COUNT_MESSAGES, 0);
    if (!db_commit(&store->db, error))
        return false;
    sample->messages += messages;
    sample->lag += progress.lag;
    sample->lag_ms = progress.lag_ms > sample->lag_ms ? progress.lag_ms : sample->lag_ms;
    sample->folders += hash_bytes(slice_of(store->db.path));
    return true;
}

static struct sample measure(const struct stores *stores, struct readers *readers)
{
    struct sample sample = {.at_ms = clock_wall_ms()};
    struct arena arena = {0};
    struct folders folders = {0};
    stores->list(stores->context, &folders, &arena);
    LIST_EACH (folder, folders.all)
        readers_read(readers, *folder, (struct reading){LANE_HEALTH, add_store, &sample},
                     &(struct buffer){0}, &(struct error){0});
    free(folders.all.items);
    arena_free(&arena);
    return sample;
}

void trend_sample(struct trend *trend, const struct stores *stores, struct readers *readers)
{
    int64_t now_ms = clock_steady_ms();
    int64_t elapsed_ms = now_ms - trend->last_ms;
    if (elapsed_ms < SAMPLE_EVERY_MS)
        return;
    struct sample sample = measure(stores, readers);
    sample.per_second = (sample.messages - trend->last.messages) * 1000 / elapsed_ms;
    pthread_mutex_lock(&trend->lock);
    if (sample.folders && sample.folders == trend->last.folders && sample.per_second >= 0)
        trend->samples[trend->taken++ % SAMPLES] = sample;
    pthread_mutex_unlock(&trend->lock);
    trend->last = sample;
    trend->last_ms = now_ms;
}

void trend_write_json(struct trend *trend, struct buffer *out)
{
    buffer_add_text(out, "{\"samples\":[");
    pthread_mutex_lock(&trend->lock);
    for (size_t index = trend->taken > SAMPLES ? trend->taken - SAMPLES : 0; index < trend->taken;
         index++) {
        const struct sample *sample = &trend->samples[index % SAMPLES];
        json_write_comma(out);
        buffer_add_byte(out, '{');
        json_write_integer_member(out, "at_ms", sample->at_ms);
        json_write_integer_member(out, "messages_per_second", sample->per_second);
        json_write_integer_member(out, "lag", sample->lag);
        json_write_integer_member(out, "lag_ms", sample->lag_ms);
        buffer_add_byte(out, '}');
    }
    pthread_mutex_unlock(&trend->lock);
    buffer_add_text(out, "]}");
}
