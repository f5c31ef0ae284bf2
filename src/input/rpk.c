#include "input/rpk.h"

#include "base/number.h"
#include "decode/object.h"

/* A tombstone has no "value", so only its other members tell it from a row about offsets. */
static bool has_only_known_members(const struct json *object)
{
    static const struct slice names[] = {NAME("topic"),      NAME("key"),     NAME("value"),
                                         NAME("value_size"), NAME("headers"), NAME("timestamp"),
                                         NAME("partition"),  NAME("offset")};
    JSON_EACH (member, object)
        if (!name_is_among(member->name, names, COUNT_OF(names)))
            return false;
    return true;
}

bool rpk_read(struct kcat_reader *reader, const struct json *object, struct offsets *offsets,
              struct record *record)
{
    if (!json_get(object, "timestamp") || !has_only_known_members(object) ||
        !kcat_read_place(object, offsets, record))
        return false;
    number_parse_integer(json_get_text(object, "timestamp"), &record->time_ms);
    record->key = kcat_text(json_get(object, "key"));
    const struct json *value = json_get(object, "value");
    if (!value && json_get(object, "value_size"))
        record->damage = "rpk left out the value; capture it again without --meta-only";
    else
        record->value = kcat_text(value);
    reader->headers.count = 0;
    const struct json *headers = json_get(object, "headers");
    if (headers)
        JSON_EACH (header, headers)
            LIST_ADD(reader->headers,
                     (struct header){json_get_text(header, "key"), json_get_text(header, "value")});
    record->headers = reader->headers.items;
    record->header_count = reader->headers.count;
    return true;
}
