/* What a sample's changes say about keys and links. Values are kept only as hashes, and only so
 * many, so a capture of any size takes bounded memory and no finding can show a row. */
#pragma once

#include "batch/change.h"
#include "batch/record.h"
#include "lint/finding.h"

enum {
    SAMPLE_MOST_VALUES = 200 * 1000 /* of one key, or of one side of a link */
};

/* As the key of a map. */
static inline struct slice sample_hash_key(const uint64_t *hash)
{
    return (struct slice){(const char *)hash, sizeof *hash};
}

struct sample_keys *sample_keys_new(const struct staging *staging);
/* `is_new_row` is false where the format does not tell an insert from an update. */
void sample_keys_take(struct sample_keys *keys, const struct source *source,
                      const struct change *change, bool is_new_row, const struct record *record);
void sample_keys_truncate(struct sample_keys *keys, const struct source *source);
void sample_keys_report(struct sample_keys *keys, struct findings *findings);
void sample_keys_free(struct sample_keys *keys);

struct sample_links *sample_links_new(const struct staging *staging);
void sample_links_take(struct sample_links *links, const struct source *source,
                       const struct change *change);
void sample_links_report(struct sample_links *links, struct findings *findings);
void sample_links_free(struct sample_links *links);
