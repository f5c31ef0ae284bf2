/* Marks for everything in a store, a slice at a time. */
#include "base/key.h"
#include "feed/rendering.h"
#include "store/layout.h"

struct listing {
    struct renderer *renderer;
    struct value signal;
    struct buffer *marks;
    size_t bytes;
    struct buffer mark;
};

static void add_mark(struct listing *listing, struct slice key, struct slice iid)
{
    listing->mark.size = 0;
    key_add(&listing->mark, &listing->signal);
    buffer_add(&listing->mark, key);
    buffer_add(&listing->mark, iid);
    buffer_add_sized(listing->marks, buffer_slice(&listing->mark));
}

/* The rows of one link value go together, for each instance that has it. */
static void add_linked(struct listing *listing, const struct subject *subject, struct slice entry)
{
    const struct columns *columns = &subject->table->source->key;
    struct buffer *key = &listing->renderer->scratch;
    struct slice link = key_prefix(entry, subject->table->link.count);
    for (const struct row *row = linked_first(subject->linked, link); row;
         row = linked_next(subject->linked)) {
        key->size = 0;
        key_add_columns(key, row->values, columns->at, columns->count);
        add_mark(listing, buffer_slice(key), slice_from(entry, link.size));
    }
}

/* Goes from the entry in `from`, and leaves there the one at which it stopped. */
static bool list_subject(struct listing *listing, const struct subject *subject,
                         struct buffer *from)
{
    const struct table *table = subject->table;
    bool by_row = subject->source && table && listing->renderer->form == FEED_ROWS;
    struct tree_shape shape =
        table ? layout_route(table->route)
              : layout_rows(subject->reference->source, subject->reference->source->key.count);
    struct tree *tree = tree_open(&listing->renderer->store->db, &shape);
    bool more = tree_seek_from(tree, buffer_slice(from), from->size ? shape.key_count : 0, 0);
    for (; more && listing->marks->size < listing->bytes; more = tree_next(tree)) {
        struct slice entry = tree_key(tree);
        if (by_row)
            add_linked(listing, subject, entry);
        else if (table)
            add_mark(listing, (struct slice){0},
                     slice_from(entry, key_prefix(entry, table->link.count).size));
        else
            add_mark(listing, entry, (struct slice){0});
    }
    from->size = 0;
    if (more)
        buffer_add(from, tree_key(tree));
    tree_close(tree);
    return more;
}

bool renderer_list(struct renderer *renderer, struct listing_place *place, size_t bytes,
                   struct buffer *marks)
{
    struct listing listing = {.renderer = renderer, .marks = marks, .bytes = bytes};
    for (; place->signal < MAX_BITS; place->signal++) {
        const struct subject *subject = &renderer->subjects[place->signal];
        listing.signal = value_of_integer((int64_t)place->signal);
        if ((subject->table || subject->reference) &&
            list_subject(&listing, subject, &place->entry))
            break;
    }
    buffer_free(&listing.mark);
    return place->signal < MAX_BITS;
}
