#include "topic.h"

#include <stdlib.h>
#include <string.h>

static void check_order(json_t *seen, const char *key, const json_t *entry)
{
    char *dot;
    const char *version = json_string_value(json_array_get(json_object_get(entry, "headers"), 1));
    long epoch = strtol(version, &dot, 10);
    const char *sortable = format("%020ld.%020ld", epoch, strtol(dot + 1, NULL, 10));
    const char *before = json_string_value(json_object_get(seen, key));
    if (before && strcmp(before, sortable) > 0)
        fail_with("%s has version %s after %s", key, sortable, before);
    json_object_set_new(seen, key, json_string(sortable));

    const char *iid =
        json_string_value(json_object_get(parse_json(string_member(entry, "key")), "iid"));
    json_t *partition = json_object_get(entry, "partition");
    if (iid && json_object_get(seen, iid) && !json_equal(json_object_get(seen, iid), partition))
        fail_with("IID %s is in two partitions", iid);
    if (iid)
        json_object_set(seen, iid, partition);
}

compacted read_feed(const char *brokers, const char *topic)
{
    outcome capture =
        process_finish(START_IIDFINDER("capture", "--brokers", brokers, "--topics", topic));
    lines records = split(capture.output, "\n");
    compacted feed = {keep_json(json_object()), (long)records.count};
    json_t *seen = keep_json(json_object());
    for (size_t index = 0; index < records.count; index++) {
        const json_t *entry = parse_json(records.items[index]);
        const char *key =
            format("%ld %s", integer_member(entry, "partition"), string_member(entry, "key"));
        json_t *value = json_object_get(entry, "payload");
        check_order(seen, key, entry);
        if (json_is_null(value))
            json_object_del(feed.last, key);
        else
            json_object_set(feed.last, key, value);
    }
    return feed;
}

lines feed_rows(compacted feed)
{
    lines rows = {0};
    for (void *entry = json_object_iter(feed.last); entry;
         entry = json_object_iter_next(feed.last, entry)) {
        const char *text = json_string_value(json_object_iter_value(entry));
        const json_t *local = json_object_get(parse_json(text), "rows");
        if (!local && !strstr(text, "{\"reference\""))
            lines_add(&rows, text);
        for (size_t index = 0; index < json_array_size(local); index++)
            lines_add(&rows, format("%.*s\"row\":%s}", (int)(strstr(text, "\"rows\"") - text), text,
                                    json_text(json_array_get(local, index))));
    }
    return rows;
}
