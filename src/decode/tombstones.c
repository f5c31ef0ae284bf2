/* Null values: deletes by message key, unless they only follow the delete that they belong to. */
#include "base/hash.h"
#include "decode/decoding.h"
#include "decode/formats.h"

void tombstones_read(struct decoder *decoder, const struct record *record)
{
    decoder->event = (struct event){.kind = EVENT_DELETE, .arena = &decoder->converter.arena};
    if (record->partition || record->key.data) {
        maxwell_read_key(record->key, decoder->maxwell_parser, &decoder->event);
        return;
    }
    decoder->event.kind = EVENT_OTHER;
    decoder->event.what = decoder->deletes_by_tombstone
                              ? "empty values among flattened rows; if they are deletes, they "
                                "need a capture with keys"
                              : "tombstones saved without their keys";
}

/* A tombstone only repeats the delete just before it. Judged by its message key if that had one,
 * and else by the key of the row. */
static void compare_with_last_delete(struct decoder *decoder, const struct record *record,
                                     uint64_t hash)
{
    if (!decoder->is_tombstone)
        decoder->delete_hash = decoder->delete_hash ? decoder->delete_hash : hash;
    else if (*record_last_delete(record) == hash)
        decoder->repeats_delete = true;
}

void tombstones_pair(struct decoder *decoder, const struct record *record)
{
    if (!record_last_delete(record))
        return;
    if (record->key.size || !decoder->pending.count)
        compare_with_last_delete(decoder, record, keys_hash(decoder, record));
    if (decoder->pending.count) {
        struct slice key = {decoder->output.data, decoder->pending.items[0].key_size};
        compare_with_last_delete(decoder, record, hash_bytes(key) | 1);
    }
}
