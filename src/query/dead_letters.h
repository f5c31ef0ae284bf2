/* Dead letters as JSON. Each call is a read of its own, of bounded cost however many there are. */
#pragma once

#include "store/letters.h"
#include "store/store.h"

enum {
    MAX_LETTERS_LISTED = 1000
};

/* Appends up to `limit` letters, oldest first:
 *
 *   {"total": 2, "next": 7, "letters": [{"id": 7, "origin": "shop.public.orders[0]@41",
 *     "reason": "...", "topic": "shop.public.orders", "partition": 0, "offset": 41,
 *     "at": "2026-01-02T03:04:05.678Z"}]}
 *
 * `total` ignores the filter. `next` is the filter's `after` for the next page, or null at the end;
 * a page can be short or empty before that. `topic`, `partition` and `offset` may be null. */
bool dead_letters_list(struct store *store, const struct letter_filter *filter, int64_t limit,
                       struct buffer *out, struct error *error);

/* Appends one letter as above, with "headers", "key" and "value". Each is null, or
 * {"size": 9, "text": "..."}, with "base64" for "text" if it is not UTF-8, and with "cut": true if
 * only the first `most_bytes` are there. False, with STATUS_NO_INSTANCE, if there is no such id. */
bool dead_letters_show(struct store *store, int64_t id, size_t most_bytes, struct buffer *out,
                       struct error *error);

/* Appends the letter's own members to an open object. */
void dead_letters_write_members(struct buffer *out, const struct kept_letter *kept);
/* Appends {"reason": "...", "letters": 2}. */
void dead_letters_write_reason(struct buffer *out, const struct tally *reason);
