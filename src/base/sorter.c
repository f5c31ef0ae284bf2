#include "base/sorter.h"

enum {
    DIGEST_BYTES = 8,
    FEW_ENTRIES = 32,
    MAX_RADIX_DEPTH = 256, /* in key bytes; bounds the recursion */
};

static uint64_t digest_of(struct slice key, size_t depth)
{
    uint64_t digest = 0;
    for (size_t index = 0; index < DIGEST_BYTES && depth + index < key.size; index++)
        digest |= (uint64_t)(unsigned char)key.data[depth + index] << (56 - 8 * index);
    return digest;
}

static size_t field_size(struct slice bytes)
{
    return bytes.size + 1 + (size_t)(63 - __builtin_clzll(bytes.size | 1)) / 7;
}

static char *write_field(char *at, struct slice bytes)
{
    at = varint_write(at, bytes.size);
    return bytes.size ? mempcpy(at, bytes.data, bytes.size) : at;
}

void sorter_add(struct sorter *sorter, struct slice key, struct slice payload)
{
    char *record = arena_bytes(&sorter->arena, field_size(key) + field_size(payload));
    write_field(write_field(record, key), payload);
    LIST_ADD(sorter->entries, (struct sorter_entry){digest_of(key, 0), record});
}

static bool comes_after(const struct sorter_entry *left, const struct sorter_entry *right)
{
    if (left->digest != right->digest)
        return left->digest > right->digest;
    return slice_compare(sorter_field(left->record), sorter_field(right->record)) > 0;
}

static void merge_sort(struct sorter_entry *entries, struct sorter_entry *spare, size_t count)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    merge_sort(entries, spare, half);
    merge_sort(entries + half, spare, count - half);
    memcpy(spare, entries, half * sizeof *entries);
    for (size_t left = 0, right = half; left < half;) {
        struct sorter_entry *next = &entries[left + right - half];
        bool take_right = right < count && comes_after(&spare[left], &entries[right]);
        *next = take_right ? entries[right++] : spare[left++];
    }
}

/* Least significant byte first, passing over the bytes in which all digests agree. */
static void sort_digests(struct sorter_entry *entries, struct sorter_entry *spare, size_t count)
{
    uint64_t differing = 0;
    bool in_order = true;
    for (size_t index = 1; index < count; index++) {
        differing |= entries[index].digest ^ entries[0].digest;
        in_order &= entries[index - 1].digest <= entries[index].digest;
    }
    struct sorter_entry *from = entries;
    struct sorter_entry *to = spare;
    for (unsigned shift = 0; shift < 64 && !in_order; shift += 8) {
        if ((differing >> shift & 0xff) == 0)
            continue;
        size_t starts[257] = {0};
        for (size_t index = 0; index < count; index++)
            starts[(from[index].digest >> shift & 0xff) + 1]++;
        for (size_t byte = 1; byte < 256; byte++)
            starts[byte] += starts[byte - 1];
        for (size_t index = 0; index < count; index++)
            to[starts[from[index].digest >> shift & 0xff]++] = from[index];
        struct sorter_entry *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != entries)
        memcpy(entries, from, count * sizeof *entries);
}

/* The keys agree in their first `depth` bytes, and the digests hold the bytes after those. */
static void sort_from(struct sorter_entry *entries, struct sorter_entry *spare, size_t count,
                      size_t depth)
{
    if (count <= FEW_ENTRIES || depth > MAX_RADIX_DEPTH) {
        merge_sort(entries, spare, count);
        return;
    }
    sort_digests(entries, spare, count);
    depth += DIGEST_BYTES;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && entries[end].digest == entries[first].digest)
            end++;
        if (end - first == 1 || sorter_field(entries[first].record).size <= depth)
            continue;
        for (size_t index = first; index < end; index++)
            entries[index].digest = digest_of(sorter_field(entries[index].record), depth);
        sort_from(entries + first, spare, end - first, depth);
    }
}

void sorter_sort(struct sorter *sorter, size_t first)
{
    size_t count = sorter->entries.count - first;
    if (count < 2)
        return;
    struct sorter_entry *spare = memory_resize(NULL, count * sizeof *spare);
    sort_from(sorter->entries.items + first, spare, count, 0);
    free(spare);
}

void sorter_free(struct sorter *sorter)
{
    arena_free(&sorter->arena);
    free(sorter->entries.items);
    *sorter = (struct sorter){0};
}
