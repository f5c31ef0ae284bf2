#include "sync/switch.h"

#include "sql/compile.h"

enum {
    TIMEOUT_MS = 1000
};

struct sql_switcher {
    struct switcher base;
    struct sandbox *sandbox; /* NULL if there is no switch */
    struct converter converter;
    const struct event *event;
    const struct row_types *types;
};

static struct value value_in_image(void *context, bool is_new, const char *column)
{
    struct sql_switcher *self = context;
    const struct json *image = is_new ? self->event->after : self->event->before;
    struct value value = {.kind = VALUE_NULL};
    if (image)
        JSON_EACH (member, image)
            if (slice_equal_folded(member->name, slice_of(column)) &&
                convert_value(&self->converter, member,
                              row_types_find(self->types, member->name, 0), &value))
                value.kind = VALUE_NULL;
    return value;
}

static struct value text_or_null(struct slice text)
{
    return value_of_bytes(text.size ? VALUE_TEXT : VALUE_NULL, text);
}

static const char *choose(struct switcher *switcher, const struct topic_switch *topic_switch,
                          const struct record *record, const struct event *event,
                          const struct row_types *types, const char **name)
{
    static const char *const operations[] = {"insert", "update", "delete"};
    struct sql_switcher *self = (struct sql_switcher *)switcher;
    struct sandbox *sandbox = self->sandbox;
    const struct argument arguments[] = {
        {"topic", text_or_null(slice_of(record->topic))},
        {"table", text_or_null(event->table)},
        {"operation", text_or_null(slice_of(operations[event->kind % COUNT_OF(operations)]))},
        {"key", text_or_null(record->key)},
        {"message", text_or_null(record->value)},
        {0},
    };
    self->event = event;
    self->types = types;
    arena_reset(&self->converter.arena);
    sandbox_enter(sandbox, slice_of(""), slice_of(""), TIMEOUT_MS);
    sandbox->scope.image_value = value_in_image;
    sandbox->scope.image = self;
    struct value chosen;
    if (!sandbox_evaluate(sandbox, &sandbox->routines[topic_switch->function->id], arguments,
                          &chosen))
        return sandbox->problem;
    *name = chosen.data;
    return chosen.kind == VALUE_TEXT
               ? NULL
               : arena_format(
                     &sandbox->scope.arena,
                     "%s gave no table's name; have it give '' for a record that belongs in none",
                     topic_switch->function->name);
}

struct switcher *switch_open(const struct staging *staging, const char *environment,
                             struct error *error)
{
    struct sandbox *sandbox = NULL;
    if (staging->switches.count &&
        !(sandbox = sandbox_open(staging, NULL, NULL, environment, error)))
        return NULL;
    LIST_EACH (topic_switch, staging->switches)
        compile_function(sandbox, topic_switch->function);
    struct sql_switcher *self = memory_new(1, sizeof *self);
    self->base.choose = choose;
    self->sandbox = sandbox;
    return &self->base;
}

void switch_close(struct switcher *switcher)
{
    struct sql_switcher *self = (struct sql_switcher *)switcher;
    if (!self)
        return;
    sandbox_close(self->sandbox);
    converter_free(&self->converter);
    free(self);
}
