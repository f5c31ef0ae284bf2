/* The commands that show the rules and their definitions. */
#include "base/json_write.h"
#include "base/log.h"
#include "cli/rules.h"
#include "cli/terminal.h"
#include "rules/timeline.h"

/* ---- Operations ---- */

static void print_properties(const char *label, uint32_t properties, const char *joint)
{
    if (!properties)
        return;
    printf("  %-11s", label);
    const char *between = "";
    for (int property = 0; property < PROPERTIES; property++) {
        if (properties & PROPERTY_BIT(property)) {
            printf("%s%s", between, property_names[property]);
            between = joint;
        }
    }
    putchar('\n');
}

static void print_operations(const struct settings *settings, struct error *error)
{
    (void)settings;
    (void)error;
    const struct form *shared = &entry_forms[ENTRY_RULE];
    uint32_t particular = 0;
    for (int operation = 0; operation < OPERATIONS; operation++)
        particular |= form_allowed(&operation_forms[operation]);
    for (int operation = 0; operation < OPERATIONS; operation++) {
        const struct form *form = &operation_forms[operation];
        printf("%s%s: %s\n", operation ? "\n" : "", operation_names[operation], form->purpose);
        print_properties("mandatory", shared->mandatory | form->mandatory, " ");
        print_properties("one of", form->one_of, " or ");
        print_properties("optional", shared->optional | form->optional, " ");
        print_properties("unused", particular & ~form_allowed(form), " ");
    }
}

/* ---- Rules ---- */

/* With no site, as it is wherever no event says otherwise. */
static const char *state_of(const struct entry *rule, const char *site)
{
    if (timeline_event(rule, site, ENTRY_RETIRED))
        return "retired";
    bool is_active = rule->is_active;
    bool has_location = rule->is_located;
    for (const struct entry *event = rule->next_event; event; event = event->next_event)
        if (event->kind != ENTRY_STARTED && timeline_concerns(event, site))
            *(event->values[PROPERTY_SITE] ? &has_location : &is_active) =
                event->kind == ENTRY_ON || event->values[PROPERTY_SITE];
    if (site && !has_location)
        return "no location";
    return !is_active                           ? "inactive"
           : !site                              ? "active"
           : timeline_ends_in_force(rule, site) ? "on"
                                                : "off";
}

static void add_properties(struct buffer *out, const struct entry *entry, bool as_json)
{
    for (int property = PROPERTY_GROUP; property < PROPERTIES; property++) {
        const char *value = entry->values[property];
        if (value && as_json)
            json_write_text_member(out, property_names[property], value);
        else if (value)
            buffer_format(out, *value && !strchr(value, ' ') ? " %s=%s" : " %s=\"%s\"",
                          property_names[property], value);
    }
}

static void print_rule(const struct book *book, const struct entry *rule)
{
    struct buffer line = {0};
    buffer_format(&line, "%s (%s)", rule->values[PROPERTY_NAME], state_of(rule, NULL));
    terminal_print_line(&line);
    buffer_add_text(&line, " ");
    add_properties(&line, rule, false);
    terminal_print_line(&line);
    LIST_EACH (site, book->entries)
        if ((*site)->kind == ENTRY_SITE)
            printf("  at %s: %s\n", entry_subject(*site), state_of(rule, entry_subject(*site)));
    for (const struct entry *event = rule->next_event; event; event = event->next_event) {
        buffer_format(&line, "  %s", entry_names[event->kind]);
        add_properties(&line, event, false);
        terminal_print_line(&line);
    }
    buffer_free(&line);
}

static void write_rule(struct buffer *out, const struct book *book, const struct entry *rule)
{
    json_write_comma(out);
    buffer_add_byte(out, '{');
    json_write_text_member(out, "name", rule->values[PROPERTY_NAME]);
    json_write_text_member(out, "state", state_of(rule, NULL));
    add_properties(out, rule, true);
    buffer_add_text(out, ",\"sites\":{");
    LIST_EACH (site, book->entries)
        if ((*site)->kind == ENTRY_SITE)
            json_write_text_member(out, entry_subject(*site), state_of(rule, entry_subject(*site)));
    buffer_add_text(out, "},\"events\":[");
    for (const struct entry *event = rule->next_event; event; event = event->next_event) {
        json_write_comma(out);
        buffer_add_byte(out, '{');
        json_write_text_member(out, "event", entry_names[event->kind]);
        add_properties(out, event, true);
        buffer_add_byte(out, '}');
    }
    buffer_add_text(out, "]}");
}

static void print_chosen(const struct book *book, const struct chosen_rules *chosen, bool as_json)
{
    struct buffer out = {0};
    buffer_add_byte(&out, '[');
    LIST_EACH (rule, chosen->all)
        if (as_json)
            write_rule(&out, book, *rule);
        else
            print_rule(book, *rule);
    buffer_add_byte(&out, ']');
    if (as_json)
        terminal_print_json(buffer_slice(&out));
    else if (!chosen->all.count)
        log_write(LEVEL_NOTE, "there are no rules");
    buffer_free(&out);
}

static void list(const struct settings *settings, struct error *error)
{
    struct book book = {0};
    struct chosen_rules chosen = {0};
    if (rules_read(settings, &book, error))
        LIST_EACH (name, settings->operands)
            rules_choose(&book, *name, &chosen, error);
    LIST_EACH (entry, book.entries)
        if (!settings->operands.count && (*entry)->kind == ENTRY_RULE)
            LIST_ADD(chosen.all, *entry);
    if (!error->status)
        print_chosen(&book, &chosen, settings->json);
    free(chosen.all.items);
    book_free(&book);
}

static void dump(const struct settings *settings, struct error *error)
{
    struct book book = {0};
    struct buffer text = {0};
    if (rules_read(settings, &book, error))
        book_write(&book, &text);
    fputs(buffer_text(&text), stdout);
    buffer_free(&text);
    book_free(&book);
}

const struct command rules_operations_command = {
    .name = "operations",
    .usage = "",
    .summary = "List each operation's mandatory, optional and unused properties",
    .details = "",
    .options = (const struct option_set *const[]){NULL},
    .run = print_operations,
};

const struct command rules_list_command = {
    .name = "list",
    .usage = "[RULE | GROUP]...",
    .summary = "Show rules, their state at each site, and their history",
    .details = "With only --store, it shows that site's copy.\n",
    .options = OPTIONS(RULES_OPTIONS, &json_options),
    .most_operands = SIZE_MAX,
    .run = list,
};

const struct command rules_dump_command = {
    .name = "dump",
    .usage = "",
    .summary = "Print everything as a rules file",
    .details = "With only --store, it prints that site's copy.\n\n"
               "Example:\n"
               "  iidfinder rules dump --config hub.ini >rules.xml\n"
               "  iidfinder replay --config iidfinder.ini --rules rules.xml captures/\n",
    .options = OPTIONS(RULES_OPTIONS),
    .run = dump,
};
