#include "input/kafka.h"

#include "base/clock.h"
#include "base/log.h"
#include "input/kafka_group.h"
#include "input/kafka_topics.h"
#include "input/refeed.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    START_TIMEOUT_MS = 15000,
    SEARCH_EVERY_MS = 5000,
    SEARCH_RETRY_MS = 100,
    REDIRECT_TIMEOUT_MS = 2000,
    AWAY_MS = 3000,
    WARN_EVERY_MS = 10000,
    NUDGE_EVERY_MS = 5,
    NUDGE_EVERY_BYTES = 2 * MIB,
    MESSAGE_OVERHEAD_BYTES = 100,
    /* With fewer than this to come, it is better to commit than to wait for them. */
    BEHIND_BY_MESSAGES = 2000,
};

struct reading {
    struct partition *partition;
    int64_t first;   /* the next offset when reading began */
    int64_t stop_at; /* the end then */
    bool unverified; /* the store's last record is yet to be read again */
    bool caught_up;
    bool finished; /* has reached `stop_at`, for every source */
};

struct kafka {
    struct input input;
    const struct kafka_settings *settings;
    rd_kafka_t *client;
    struct topic_search search;
    struct kafka_group *group;
    struct arena arena;
    LIST(struct reading *) readings;
    size_t unfinished;
    bool started;
    bool is_suspended; /* no partition is assigned */
    struct kafka_trouble trouble;
    bool is_first_run; /* the store had read no partition */
    struct refeed refeed;
    size_t bytes_since_nudge;
    int64_t opened_ms, search_due_ms, warned_ms, nudged_ms, polled_ms;
    unsigned polls;

    rd_kafka_message_t *message;
    bool was_empty; /* the queue, last time */
    /* Only a partition's last record needs its hash, so the latest waits to see if it is that. */
    rd_kafka_message_t *unhashed;
    struct partition *unhashed_in;
    LIST(struct header) headers;
    const rd_kafka_topic_t *last_topic;
    struct reading *last_reading;
};

/* ---- Gaps ---- */

static bool may_cross_gap(const struct kafka *kafka, const struct partition *partition,
                          const char *what, struct error *error)
{
    if (kafka->settings->accept_gap)
        offsets_add_gap(kafka->search.offsets, partition, EVERY_SOURCE, what);
    if (kafka->settings->accept_gap)
        log_write(
            LEVEL_WARNING,
            "%s[%" PRId32
            "]: %s; going on from the earliest offset. The history is incomplete; " HISTORY_REMEDY,
            partition->topic, partition->number, what);
    else
        error_set(error, STATUS_FAILED,
                  "%s[%" PRId32 "]: %s. To go on, replay a capture of what is missing; or run once "
                  "with --accept-gap, which leaves the history incomplete until a "
                  "re-snapshot and `iidfinder sweep` (see its --help)",
                  partition->topic, partition->number, what);
    return kafka->settings->accept_gap;
}

static void note_lost_start(struct kafka *kafka, const struct partition *partition, size_t source,
                            struct range lost)
{
    const char *what =
        arena_format(&kafka->arena, "retention had removed offsets %" PRId64 " to %" PRId64,
                     lost.first, lost.next - 1);
    offsets_add_gap(kafka->search.offsets, partition, source, what);
    log_write(LEVEL_WARNING,
              "%s[%" PRId32 "]: %s, so a table's history is incomplete; " HISTORY_REMEDY,
              partition->topic, partition->number, what);
}

static void skip_lost_backfills(struct kafka *kafka, struct partition *partition, int64_t low)
{
    LIST_EACH (backfill, partition->backfills) {
        if (backfill->next >= low)
            continue;
        note_lost_start(kafka, partition, backfill->source, (struct range){backfill->next, low});
        partition_advance_backfill(partition, backfill, low);
    }
    partition_end_backfills(partition);
}

/* After a suspension, the one that the partition had. */
static struct reading *reading_for(struct kafka *kafka, const struct extent *extent)
{
    if (kafka->is_suspended)
        LIST_EACH (earlier, kafka->readings)
            if ((*earlier)->partition == extent->partition)
                return *earlier;
    struct reading *reading = arena_new(&kafka->arena, sizeof *reading);
    *reading = (struct reading){.partition = extent->partition,
                                .first = partition_wanted(extent->partition),
                                .stop_at = extent->high};
    LIST_ADD(kafka->readings, reading);
    return reading;
}

/* Decides the offset at which to start. */
static bool begin_reading(struct kafka *kafka, const struct extent *extent, int64_t *start,
                          struct error *error)
{
    struct partition *partition = extent->partition;
    int64_t next = partition_next(partition);
    if (next > extent->high) {
        const char *what = arena_format(&kafka->arena,
                                        "the topic was re-created: it ends at offset %" PRId64
                                        ", and the store has read up to %" PRId64,
                                        extent->high, next);
        if (!may_cross_gap(kafka, partition, what, error))
            return false;
        partition_restart(partition);
    } else if (next != NO_OFFSET && next < extent->low) {
        const char *what = arena_format(&kafka->arena,
                                        "a gap: retention has removed offsets %" PRId64
                                        " to %" PRId64 ", which the store has not read",
                                        next, extent->low - 1);
        if (!may_cross_gap(kafka, partition, what, error))
            return false;
    } else if (next == NO_OFFSET && extent->low > 0 && !kafka->is_first_run) {
        note_lost_start(kafka, partition, EVERY_SOURCE, (struct range){0, extent->low});
    }
    skip_lost_backfills(kafka, partition, extent->low);
    next = partition_next(partition) > extent->low ? partition_next(partition) : extent->low;
    partition_advance(partition, (struct range){next, next});
    partition->end = extent->high;

    struct reading *reading = partition->reading = reading_for(kafka, extent);
    if (reading->stop_at > extent->high)
        reading->stop_at = extent->high;
    reading->unverified = partition->last_hash && partition->last_offset >= extent->low;
    reading->finished = !reading->unverified && partition_wanted(partition) >= reading->stop_at;
    partition->is_redirected = reading->unverified && partition->backfills.count;
    kafka->unfinished += !reading->finished;
    *start = reading->unverified ? partition->last_offset : partition_wanted(partition);
    return true;
}

static bool succeeded(rd_kafka_error_t *failure, const char *action, struct error *error)
{
    if (!failure)
        return true;
    error_set(error, STATUS_FAILED, "cannot %s: %s", action, rd_kafka_error_string(failure));
    rd_kafka_error_destroy(failure);
    return false;
}

/* librdkafka drops what it has fetched from elsewhere in the partition. */
static bool seek(struct kafka *kafka, const struct partition *partition, int64_t offset,
                 struct error *error)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, partition->topic, partition->number)->offset = offset;
    /* It asks no broker, and librdkafka 2.0 would take a timeout for microseconds. */
    rd_kafka_error_t *failure = rd_kafka_seek_partitions(kafka->client, list, -1);
    rd_kafka_resp_err_t code = list->elems[0].err;
    rd_kafka_topic_partition_list_destroy(list);
    return succeeded(failure, "seek", error) &&
           (!code || FAIL(error, "cannot seek: %s", rd_kafka_err2str(code)));
}

static bool read_from_start(struct kafka *kafka, struct reading *reading, struct error *error)
{
    partition_restart(reading->partition);
    reading->partition->is_redirected = false;
    reading->first = 0;
    return seek(kafka, reading->partition, RD_KAFKA_OFFSET_BEGINNING, error);
}

/* ---- Back-fills and resets ---- */

static void note_progress(struct kafka *kafka, struct reading *reading)
{
    bool finished = partition_wanted(reading->partition) >= reading->stop_at &&
                    !reading->partition->backfills.count;
    kafka->unfinished += (size_t)reading->finished - (size_t)finished;
    reading->finished = finished;
}

/* False if it has to be tried again. Until then, the partition's records are dropped. */
static bool redirect(struct kafka *kafka, struct reading *reading)
{
    struct partition *partition = reading->partition;
    struct error passing = {0};
    int64_t low = RD_KAFKA_OFFSET_BEGINNING;
    if (kafka_client_find_end(kafka->client, partition->topic, partition->number,
                              REDIRECT_TIMEOUT_MS, &low))
        return false;
    skip_lost_backfills(kafka, partition, low);
    kafka->input.moved = true;
    if (!seek(kafka, partition, partition_wanted(partition), &passing))
        return false;
    if (partition_wanted(partition) < reading->first)
        reading->first = partition_wanted(partition);
    partition->is_redirected = reading->caught_up = false;
    note_progress(kafka, reading);
    return true;
}

/* A topic must first be known for the one that the store has read. */
static void redirect_all(struct kafka *kafka)
{
    struct offsets *offsets = kafka->search.offsets;
    offsets->is_redirected = false;
    LIST_EACH (each, kafka->readings) {
        struct reading *reading = *each;
        reading->unverified &= reading->partition->last_offset != NO_OFFSET; /* after a skip */
        if (reading->partition->is_redirected && !reading->unverified)
            offsets->is_redirected |= !redirect(kafka, reading);
    }
    if (offsets->is_redirected)
        usleep(SEARCH_RETRY_MS * 1000);
}

static void finish_verifying(struct kafka *kafka, struct reading *reading)
{
    reading->unverified = false;
    kafka->search.offsets->is_redirected |= reading->partition->is_redirected;
}

/* The partition has nothing more before its next offset, as after compaction. */
static void end_backfills(struct kafka *kafka, struct partition *partition)
{
    kafka->input.moved |= partition->backfills.count > 0;
    LIST_EACH (backfill, partition->backfills)
        partition_advance_backfill(partition, backfill, partition_next(partition));
    partition_end_backfills(partition);
}

/* ---- Finding partitions ---- */

static bool assign(struct kafka *kafka, const struct extents *found, struct error *error)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(0);
    bool fine = true;
    LIST_EACH (extent, found->all) {
        rd_kafka_topic_partition_t *entry = rd_kafka_topic_partition_list_add(
            list, extent->partition->topic, extent->partition->number);
        fine = fine && begin_reading(kafka, extent, &entry->offset, error);
    }
    if (fine && list->cnt) {
        fine =
            succeeded(rd_kafka_incremental_assign(kafka->client, list), "assign partitions", error);
        kafka->input.moved = true;
    }
    rd_kafka_topic_partition_list_destroy(list);
    return fine;
}

static void drop_unhashed(struct kafka *kafka, bool is_last)
{
    rd_kafka_message_t *message = kafka->unhashed;
    if (!message)
        return;
    if (is_last)
        kafka->unhashed_in->last_hash = record_hash(&(struct record){
            .key = {message->key, message->key_len}, .value = {message->payload, message->len}});
    rd_kafka_message_destroy(message);
    kafka->unhashed = NULL;
}

/* A topic may have been re-created while we were away, and have grown past our offset. No fetch
 * would tell. So the partitions are given up, and the next search checks them as at a start. */
static bool suspend(struct kafka *kafka, struct error *error)
{
    kafka->trouble.lost_all_brokers = false;
    if (kafka->is_suspended || !kafka->started)
        return true;
    drop_unhashed(kafka, true);
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(0);
    LIST_EACH (each, kafka->readings) {
        struct reading *reading = *each;
        struct partition *partition = reading->partition;
        if (partition->reading)
            rd_kafka_topic_partition_list_add(list, partition->topic, partition->number);
        partition->reading = NULL;
        reading->unverified = true;
    }
    rd_kafka_error_t *failure = rd_kafka_incremental_unassign(kafka->client, list);
    rd_kafka_topic_partition_list_destroy(list);
    kafka->is_suspended = true;
    kafka->last_reading = NULL;
    kafka->unfinished = kafka->search_due_ms = 0;
    return succeeded(failure, "give up partitions", error);
}

static bool is_assigned(const struct kafka *kafka)
{
    return kafka->started && !kafka->is_suspended;
}

static bool search_if_due(struct kafka *kafka, struct error *error)
{
    int64_t now_ms = clock_steady_ms();
    if (now_ms < kafka->search_due_ms || (is_assigned(kafka) && kafka->settings->until_end))
        return true;
    bool was_assigned = is_assigned(kafka);
    struct extents found = {0};
    rd_kafka_resp_err_t code = kafka_topics_find(&kafka->search, &found);
    bool fine = code || assign(kafka, &found, error);
    free(found.all.items);
    kafka->started |= !code;
    kafka->is_suspended &= code != 0;
    if (!code && !was_assigned) /* what came before does not count as time away */
        kafka->polled_ms = clock_steady_ms();
    if (code == RD_KAFKA_RESP_ERR__TIMED_OUT || code == RD_KAFKA_RESP_ERR__TRANSPORT)
        fine = suspend(kafka, error);
    kafka->search_due_ms =
        clock_steady_ms() + (is_assigned(kafka) ? SEARCH_EVERY_MS : SEARCH_RETRY_MS);
    if (!kafka->started && now_ms - kafka->opened_ms > START_TIMEOUT_MS)
        return *kafka->trouble.cause
                   ? FAIL(error, "cannot read from Kafka: %s", kafka->trouble.cause)
                   : FAIL(error,
                          "cannot read from Kafka: %s; check the brokers and the [kafka] settings, "
                          "such as security.protocol",
                          rd_kafka_err2str(code));
    return fine;
}

/* ---- Reading ---- */

static struct reading *reading_of(struct kafka *kafka, const rd_kafka_message_t *message)
{
    if (!message->rkt)
        return NULL;
    if (message->rkt != kafka->last_topic || !kafka->last_reading ||
        message->partition != kafka->last_reading->partition->number) {
        kafka->last_topic = message->rkt;
        kafka->last_reading =
            offsets_partition(kafka->search.offsets, slice_of(rd_kafka_topic_name(message->rkt)),
                              message->partition)
                ->reading;
    }
    return kafka->last_reading;
}

/* Offsets that no record has, such as those of transaction markers, count as read. */
static void reach_end(struct kafka *kafka, struct reading *reading, int64_t end)
{
    finish_verifying(kafka, reading);
    if (reading->partition->is_redirected)
        return;
    end_backfills(kafka, reading->partition);
    int64_t next = partition_next(reading->partition);
    if (end > next) {
        partition_advance(reading->partition, (struct range){next == NO_OFFSET ? end : next, end});
        kafka->input.moved = true;
    }
    reading->caught_up = true;
    note_progress(kafka, reading);
}

/* After some errors, such as a bad checksum, librdkafka goes on past the records. So only those
 * that are about the connection, or about no topic, are waited out. */
static bool is_passing(const rd_kafka_message_t *event)
{
    return event->rkt ? event->err == RD_KAFKA_RESP_ERR__TRANSPORT ||
                            event->err == RD_KAFKA_RESP_ERR__TIMED_OUT
                      : event->err != RD_KAFKA_RESP_ERR__FATAL;
}

static enum input_status handle_event(struct kafka *kafka, struct reading *reading,
                                      struct error *error)
{
    const rd_kafka_message_t *event = kafka->message;
    const char *topic = event->rkt ? rd_kafka_topic_name(event->rkt) : "kafka";
    if (event->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        if (reading)
            reach_end(kafka, reading, event->offset);
    } else if (event->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET ||
               event->err == RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE) {
        error_set(error, STATUS_FAILED,
                  "%s[%" PRId32 "]: a gap: retention has passed the next offset, or the topic was "
                  "re-created. Run again to learn which; --accept-gap goes on without those "
                  "changes, and " HISTORY_REMEDY,
                  topic, event->partition);
    } else if (!is_passing(event)) {
        error_set(error, STATUS_FAILED,
                  "%s[%" PRId32 "]: %s; nothing is lost, and the same command carries on", topic,
                  event->partition, rd_kafka_message_errstr(event));
    } else if (clock_steady_ms() - kafka->warned_ms > WARN_EVERY_MS) {
        log_write(LEVEL_WARNING, "%s: %s", topic, rd_kafka_message_errstr(event));
        kafka->warned_ms = clock_steady_ms();
    }
    return error->status == STATUS_OK ? INPUT_BEHIND : INPUT_FAILED;
}

static void fill_record(struct kafka *kafka, struct partition *partition, struct record *record)
{
    static const char *const time_types[] = {"unknown", "create", "logappend"};
    const rd_kafka_message_t *message = kafka->message;
    rd_kafka_timestamp_type_t time_type;
    rd_kafka_headers_t *headers;
    kafka->headers.count = 0;
    if (!rd_kafka_message_headers(message, &headers)) {
        const char *name;
        const void *value;
        size_t size;
        while (!rd_kafka_header_get_all(headers, kafka->headers.count, &name, &value, &size))
            LIST_ADD(kafka->headers, (struct header){slice_of(name), {value, size}});
    }
    *record = (struct record){
        .topic = partition->topic,
        .partition = partition,
        .offset = message->offset,
        .key = {message->key, message->key_len},
        .value = {message->payload, message->len},
        .headers = kafka->headers.items,
        .header_count = kafka->headers.count,
        .time_ms = rd_kafka_message_timestamp(message, &time_type),
        .broker = rd_kafka_message_broker_id(message),
    };
    record->time_type = time_types[time_type];
}

static enum input_status handle_record(struct kafka *kafka, struct reading *reading,
                                       struct record *record, struct error *error)
{
    struct partition *partition = reading->partition;
    fill_record(kafka, partition, record);
    reading->caught_up = false;
    kafka->bytes_since_nudge += kafka->message->len + MESSAGE_OVERHEAD_BYTES;
    if (record->offset >= partition_next(partition)) {
        finish_verifying(kafka, reading);
        if (partition->is_redirected)
            return INPUT_BEHIND;
        end_backfills(kafka, partition);
        return INPUT_RECORD;
    }
    if (!reading->unverified)
        return !partition->is_redirected && refeed_offer(&kafka->refeed, record) ? INPUT_RECORD
                                                                                 : INPUT_BEHIND;
    if (record->offset >= partition->last_offset &&
        (record->offset > partition->last_offset || record_hash(record) != partition->last_hash)) {
        const char *what = arena_format(&kafka->arena,
                                        "the topic was re-created: offset %" PRId64
                                        " does not hold the message that the store read there",
                                        record->offset);
        reading->unverified = false;
        bool goes_on =
            may_cross_gap(kafka, partition, what, error) && read_from_start(kafka, reading, error);
        return goes_on ? INPUT_BEHIND : INPUT_FAILED;
    }
    /* Any record between the last one and the next offset would also be a stranger. */
    if (partition->last_offset + 1 == partition_next(partition)) {
        finish_verifying(kafka, reading);
        note_progress(kafka, reading);
    }
    return INPUT_BEHIND;
}

static void kafka_measure(struct input *input)
{
    struct kafka *kafka = (struct kafka *)input;
    drop_unhashed(kafka, true);
    int64_t done = 0;
    int64_t total = 0;
    LIST_EACH (each, kafka->readings) {
        struct reading *reading = *each;
        struct partition *partition = reading->partition;
        int64_t next = partition_next(partition);
        int64_t low;
        int64_t high = NO_OFFSET;
        rd_kafka_get_watermark_offsets(kafka->client, partition->topic, partition->number, &low,
                                       &high);
        high = high > partition->end ? high : partition->end;
        high = high > next ? high : next;
        partition->moved |= high != partition->end;
        partition->end = high;
        int64_t wanted = partition_wanted(partition);
        done += wanted > reading->first ? wanted - reading->first : 0;
        total += high - reading->first;
    }
    input->done = done;
    input->total = total;
}

static int64_t lag_of(const struct reading *reading)
{
    return reading->caught_up ? 0 : reading->partition->end - partition_wanted(reading->partition);
}

/* Once its queue has been full, librdkafka 2.0 sleeps for up to a second, however soon there is
 * room. Any request to a broker wakes it, so this sends a cheap one and does not wait. */
static void nudge(struct kafka *kafka)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(0);
    LIST_EACH (reading, kafka->readings)
        if (lag_of(*reading) > 0)
            rd_kafka_topic_partition_list_add(list, (*reading)->partition->topic,
                                              (*reading)->partition->number)
                ->offset = RD_KAFKA_OFFSET_END;
    if (list->cnt)
        rd_kafka_offsets_for_times(kafka->client, list, 0);
    rd_kafka_topic_partition_list_destroy(list);
    kafka->nudged_ms = clock_steady_ms();
    kafka->bytes_since_nudge = 0;
}

static enum input_status handle_empty_queue(struct kafka *kafka)
{
    kafka_measure(&kafka->input);
    int64_t lag = 0;
    LIST_EACH (reading, kafka->readings)
        lag += lag_of(*reading);
    if (lag && kafka->bytes_since_nudge && clock_steady_ms() - kafka->nudged_ms >= NUDGE_EVERY_MS)
        nudge(kafka);
    return lag >= BEHIND_BY_MESSAGES ? INPUT_BEHIND : INPUT_IDLE;
}

/* Asked after a poll, as the process may have been stopped inside it. */
static bool has_been_away(struct kafka *kafka)
{
    int64_t before_ms = kafka->polled_ms;
    kafka->polled_ms = clock_read_ms(CLOCK_MONOTONIC_COARSE);
    return kafka->trouble.lost_all_brokers || kafka->polled_ms - before_ms > AWAY_MS;
}

static enum input_status kafka_next(struct input *input, int wait_ms, struct record *record,
                                    struct error *error)
{
    struct kafka *kafka = (struct kafka *)input;
    bool was_empty = kafka->was_empty;
    if (kafka->message)
        rd_kafka_message_destroy(kafka->message);
    kafka->message = NULL;
    if ((was_empty || ++kafka->polls % 4096 == 0) && !search_if_due(kafka, error))
        return INPUT_FAILED;
    input->moved |= offsets_take_requests(kafka->search.offsets);
    if (kafka->search.offsets->is_redirected && !kafka->is_suspended)
        redirect_all(kafka);
    if (is_assigned(kafka) && kafka->settings->until_end && kafka->unfinished == 0 &&
        !kafka->search.offsets->is_redirected)
        return INPUT_END;
    if (kafka->bytes_since_nudge >= NUDGE_EVERY_BYTES) {
        kafka_measure(input);
        nudge(kafka);
    }
    kafka->message = rd_kafka_consumer_poll(kafka->client, was_empty && !wait_ms ? 1 : wait_ms);
    if (has_been_away(kafka) || kafka->is_suspended) {
        kafka->was_empty = true;
        return suspend(kafka, error) ? INPUT_BEHIND : INPUT_FAILED;
    }
    if ((kafka->was_empty = !kafka->message))
        return handle_empty_queue(kafka);
    struct reading *reading = reading_of(kafka, kafka->message);
    if (kafka->message->err || !reading)
        return handle_event(kafka, reading, error);
    return handle_record(kafka, reading, record, error);
}

static void kafka_accept(struct input *input, const struct record *record)
{
    struct kafka *kafka = (struct kafka *)input;
    if (record->is_backfill) {
        refeed_accept(&kafka->refeed, record);
        note_progress(kafka, kafka->refeed.partition->reading);
        return;
    }
    struct partition *partition = record->partition;
    int64_t next = partition_next(partition);
    if (record->offset < next) /* a reset has passed it while it was waiting to be decoded */
        return;
    partition_advance(
        partition, (struct range){next == NO_OFFSET ? record->offset : next, record->offset + 1});
    partition->last_offset = record->offset;
    note_progress(kafka, partition->reading);
    drop_unhashed(kafka, kafka->unhashed_in != partition);
    kafka->unhashed = kafka->message;
    kafka->unhashed_in = partition;
    kafka->message = NULL;
}

static void kafka_committed(struct input *input, const struct offsets *offsets)
{
    kafka_group_update(((struct kafka *)input)->group, offsets);
}

static void kafka_close(struct input *input)
{
    struct kafka *kafka = (struct kafka *)input;
    if (kafka->message)
        rd_kafka_message_destroy(kafka->message);
    drop_unhashed(kafka, false);
    kafka_group_close(kafka->group);
    rd_kafka_destroy_flags(kafka->client, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    free(kafka->readings.items);
    free(kafka->headers.items);
    arena_free(&kafka->arena);
    free(kafka);
}

struct input *kafka_open(const struct kafka_settings *settings, const struct staging *staging,
                         struct offsets *offsets, struct error *error)
{
    struct kafka *kafka = memory_new(1, sizeof *kafka);
    rd_kafka_t *client = kafka_client_new_watched(settings, &kafka->trouble, error);
    if (!client) {
        free(kafka);
        return NULL;
    }
    kafka->input.next = kafka_next;
    kafka->input.accept = kafka_accept;
    kafka->input.measure = kafka_measure;
    kafka->input.committed = kafka_committed;
    kafka->input.close = kafka_close;
    kafka->settings = settings;
    kafka->was_empty = kafka->is_first_run = true;
    LIST_EACH (partition, offsets->partitions)
        kafka->is_first_run &= partition_next(*partition) == NO_OFFSET;
    kafka->client = client;
    kafka->search = (struct topic_search){client, staging, settings->topics, offsets, false};
    kafka->group = kafka_group_new(client);
    kafka->opened_ms = clock_steady_ms();
    return &kafka->input;
}
