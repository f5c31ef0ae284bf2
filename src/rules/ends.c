#include "rules/ends.h"

#include "input/kafka_topics.h"
#include "rules/ruleset.h"

enum {
    METADATA_TIMEOUT_MS = 15000
};

static rd_kafka_resp_err_t list_topics(rd_kafka_t *client, const struct entry *rule,
                                       struct buffer *names)
{
    const rd_kafka_metadata_t *cluster;
    rd_kafka_resp_err_t code = rd_kafka_metadata(client, true, NULL, &cluster, METADATA_TIMEOUT_MS);
    if (code)
        return code;
    for (int index = 0; index < cluster->topic_cnt; index++)
        if (rule_may_use_topic(rule, NULL, cluster->topics[index].topic))
            buffer_format(names, " %s", cluster->topics[index].topic);
    rd_kafka_metadata_destroy(cluster);
    return code;
}

const char *ends_find(const struct kafka_settings *settings, const struct entry *rule, bool *found,
                      struct arena *arena, struct error *error)
{
    rd_kafka_t *client = kafka_client_new(settings, error);
    if (!client)
        return NULL;
    struct buffer names = {0};
    struct offsets offsets = {0};
    struct extents extents = {0};
    buffer_add_text(&names, settings->topics);
    rd_kafka_resp_err_t code = list_topics(client, rule, &names);
    struct topic_search search = {
        .client = client, .topics = buffer_text(&names), .offsets = &offsets, .reported = true};
    if (code || (code = kafka_topics_find(&search, &extents)))
        error_set(error, STATUS_FAILED, "cannot find where the topics end: %s",
                  rd_kafka_err2str(code));
    struct buffer line = {0};
    LIST_EACH (extent, extents.all)
        marks_add(&line,
                  (struct mark){extent->partition->topic, extent->partition->number, extent->high});
    const char *ends = marks_finish(&line, arena);
    *found = extents.all.count;
    free(extents.all.items);
    offsets_free(&offsets);
    buffer_free(&names);
    rd_kafka_destroy_flags(client, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    return code ? NULL : ends;
}
