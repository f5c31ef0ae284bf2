/* Records on a topic whose switch function chooses their table. */
#include "decode/decoding.h"
#include "staging/match.h"

/* Deletes the message's row from a source that a switch has not chosen. */
static const char *read_eviction(struct decoder *decoder, const struct target *target,
                                 const struct record *record, struct batch *batch)
{
    struct event event = decoder->event;
    decoder->event.kind = EVENT_DELETE;
    if (event.kind == EVENT_INSERT || !event.before)
        decoder->event.before = event.after;
    const char *problem = changes_read(decoder, target, record, batch);
    decoder->event = event;
    return problem;
}

const char *switched_read(struct decoder *decoder, const struct record *record, struct batch *batch)
{
    const struct address *address = decoder->address;
    const char *name;
    const char *problem = decoder->switcher->choose(decoder->switcher, address->topic_switch,
                                                    record, &decoder->event, decoder->types, &name);
    if (problem)
        return problem;
    bool known = !*name;
    for (size_t index = 0; index < address->count; index++)
        known |= match_source_name(address->targets[index].source, name);
    if (!known)
        return arena_format(&decoder->converter.arena, "%s did not name a table with topic=\"%s\"",
                            address->topic_switch->function->name, record->topic);
    if (!*name)
        decoder->passed_over = "records that a switch sent nowhere";
    for (size_t index = 0; !problem && index < address->count; index++) {
        const struct target *target = &address->targets[index];
        if (match_source_name(target->source, name))
            problem = changes_read(decoder, target, record, batch);
        else if (address->topic_switch->shares_keys)
            problem = read_eviction(decoder, target, record, batch);
    }
    return problem;
}
