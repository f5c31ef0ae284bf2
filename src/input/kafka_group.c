#include "input/kafka_group.h"

#include "base/clock.h"
#include "base/log.h"

enum {
    SEND_EVERY_MS = 1000,
    CLOSE_TIMEOUT_MS = 5000,
    RETRY_MS = 100,
};

struct kafka_group {
    rd_kafka_t *client;
    rd_kafka_queue_t *answers;
    struct offsets offsets; /* `end` holds the offset to send */
    bool unsent, in_flight, warned;
    int64_t sent_ms;
    rd_kafka_resp_err_t last_answer;
};

struct kafka_group *kafka_group_new(rd_kafka_t *client)
{
    struct kafka_group *group = memory_new(1, sizeof *group);
    group->client = client;
    group->answers = rd_kafka_queue_new(client);
    return group;
}

static void warn(struct kafka_group *group, rd_kafka_resp_err_t code)
{
    if (!group->warned)
        log_write(LEVEL_WARNING,
                  "cannot commit offsets to the consumer group: %s; the store's are safe, but lag "
                  "tools will be out of date",
                  rd_kafka_err2str(code));
    group->warned = true;
}

static void send_offsets(struct kafka_group *group)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(0);
    LIST_EACH (partition, group->offsets.partitions)
        rd_kafka_topic_partition_list_add(list, (*partition)->topic, (*partition)->number)->offset =
            (*partition)->end;
    group->in_flight = !rd_kafka_commit_queue(group->client, list, group->answers, NULL, NULL);
    group->unsent = !group->in_flight;
    group->sent_ms = clock_steady_ms();
    rd_kafka_topic_partition_list_destroy(list);
}

static void await_answer(struct kafka_group *group, int wait_ms)
{
    rd_kafka_event_t *answer = rd_kafka_queue_poll(group->answers, wait_ms);
    if (!answer)
        return;
    rd_kafka_resp_err_t code = rd_kafka_event_error(answer);
    rd_kafka_event_destroy(answer);
    /* A first failure is usual while a new cluster sets up its coordinator. */
    if (code && code == group->last_answer)
        warn(group, code);
    group->last_answer = code;
    group->unsent |= code != RD_KAFKA_RESP_ERR_NO_ERROR;
    group->in_flight = false;
}

void kafka_group_update(struct kafka_group *group, const struct offsets *offsets)
{
    for (size_t index = 0; offsets && index < offsets->partitions.count; index++) {
        const struct partition *partition = offsets->partitions.items[index];
        if (partition_next(partition) == NO_OFFSET)
            continue;
        offsets_partition(&group->offsets, slice_of(partition->topic), partition->number)->end =
            partition_next(partition);
        group->unsent = true;
    }
    if (group->in_flight)
        await_answer(group, 0);
    if (group->unsent && !group->in_flight && clock_steady_ms() - group->sent_ms >= SEND_EVERY_MS)
        send_offsets(group);
}

void kafka_group_close(struct kafka_group *group)
{
    int64_t deadline_ms = clock_steady_ms() + CLOSE_TIMEOUT_MS;
    while ((group->unsent || group->in_flight) && clock_steady_ms() < deadline_ms) {
        bool waits_to_retry = group->last_answer && clock_steady_ms() - group->sent_ms < RETRY_MS;
        if (!group->in_flight && group->warned)
            break;
        if (!group->in_flight && !waits_to_retry)
            send_offsets(group);
        await_answer(group, RETRY_MS);
    }
    if (group->unsent || group->in_flight)
        warn(group, group->last_answer ? group->last_answer : RD_KAFKA_RESP_ERR__TIMED_OUT);
    rd_kafka_queue_destroy(group->answers);
    offsets_free(&group->offsets);
    free(group);
}
