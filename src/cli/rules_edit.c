/* The commands that add to a rules file or to the hub's topic. */
#include "base/log.h"
#include "cli/rules.h"
#include "rules/timeline.h"

typedef void shelf_edit(const struct settings *settings, struct shelf *shelf, struct error *error);

/* With no staging.xml, a function or global that SQL names may be one that the sites have. */
static void check_new_rules(const struct settings *settings, const struct shelf *shelf,
                            struct error *error)
{
    static const struct staging none = {.path = ""};
    struct staging *staging = settings->staging ? settings_load_staging(settings, error) : NULL;
    struct ruleset *ruleset =
        error->status ? NULL
                      : ruleset_new(&shelf->book, NULL, staging ? staging : &none, "", error);
    for (size_t index = shelf->shelved; ruleset && index < shelf->book.entries.count; index++)
        LIST_EACH (rule, ruleset->rules)
            if (rule->entry == shelf->book.entries.items[index] && rule->problem &&
                (staging ||
                 !(rule->operation == OPERATION_CALL || strstr(rule->problem, "no such function") ||
                   strstr(rule->problem, "no <global>"))))
                (void)ENTRY_REFUSE(error, rule->entry, "%s", rule->problem);
    ruleset_free(ruleset);
    staging_free(staging);
}

static void edit_shelf(const struct settings *settings, shelf_edit *edit, struct error *error)
{
    struct shelf shelf = rules_shelf(settings);
    shelf.may_create = true;
    if (!shelf_name(&shelf))
        error_set(error, STATUS_USAGE, "give --rules FILE, or --rules-topic and --brokers");
    else if (shelf_read(&shelf, error))
        edit(settings, &shelf, error);
    size_t first = shelf.shelved;
    if (!error->status)
        check_new_rules(settings, &shelf, error);
    if (!error->status && shelf_save(&shelf, error))
        for (size_t index = first; index < shelf.book.entries.count; index++)
            puts(shelf.book.entries.items[index]->text);
    book_free(&shelf.book);
}

#define EDITING(name, edit)                                                                        \
    static void name(const struct settings *settings, struct error *error)                         \
    {                                                                                              \
        edit_shelf(settings, edit, error);                                                         \
    }

/* ---- New rules ---- */

/* At the hub, a rule starts where its topics now end, so that every site reads them alike. */
static void add_rule(const struct settings *settings, struct shelf *shelf, struct entry *draft,
                     struct error *error)
{
    const char *start = draft->values[PROPERTY_START];
    struct book trial = {0};
    draft->values[PROPERTY_START] = start ? MARKS_EARLIEST : NULL;
    if (book_add(&trial, draft, ADMIT_STRICTLY, error)) {
        const struct entry *rule = trial.entries.items[0];
        if (!start && shelf->topic && rule->is_active)
            start = "end";
        draft->values[PROPERTY_START] =
            start ? rules_resolve(settings, rule, start, true, &trial.arena, error) : NULL;
    }
    if (!error->status)
        book_add(&shelf->book, draft, ADMIT_STRICTLY, error);
    book_free(&trial);
}

enum {
    RULE_PROPERTIES = ~(PROPERTY_BIT(PROPERTY_NAME) | PROPERTY_BIT(PROPERTY_DATE))
};

static void add(const struct settings *settings, struct shelf *shelf, struct error *error)
{
    struct entry draft = {.kind = ENTRY_RULE};
    struct rule_operands operands = {0};
    if (rules_read_operands(settings, RULE_PROPERTIES, &draft, &operands, &shelf->book.arena,
                            error) &&
        (operands.names.count == 1 ||
         FAIL_USAGE(error, "\"%s\": write a property as NAME=VALUE", operands.names.items[1]))) {
        draft.values[PROPERTY_NAME] = operands.names.items[0];
        add_rule(settings, shelf, &draft, error);
    }
    free(operands.names.items);
}

static void copy_rule(const struct settings *settings, struct shelf *shelf,
                      const struct entry *original, const struct entry *changes,
                      struct error *error)
{
    struct entry draft = {.kind = ENTRY_RULE};
    for (int property = 0; property < PROPERTIES; property++) {
        const char *change = changes->values[property];
        draft.values[property] = change                       ? change
                                 : property == PROPERTY_START ? NULL
                                                              : original->values[property];
        if (change && !*change)
            draft.values[property] = NULL;
    }
    add_rule(settings, shelf, &draft, error);
}

static void copy(const struct settings *settings, struct shelf *shelf, struct error *error)
{
    struct book *book = &shelf->book;
    struct entry changes = {0};
    struct rule_operands operands = {0};
    struct chosen_rules chosen = {0};
    if (rules_read_operands(settings, RULE_PROPERTIES, &changes, &operands, &book->arena, error) &&
        (operands.names.count == 2 || FAIL_USAGE(error, "give two names: the old and the new")))
        rules_choose(book, operands.names.items[0], &chosen, error);
    LIST_EACH (rule, chosen.all) {
        const char *name = changes.values[PROPERTY_NAME] = operands.names.items[1];
        if (!book_find(book, ENTRY_RULE, operands.names.items[0])) {
            changes.values[PROPERTY_GROUP] = name;
            changes.values[PROPERTY_NAME] =
                arena_format(&book->arena, "%s.%s", name, (*rule)->values[PROPERTY_NAME]);
        }
        copy_rule(settings, shelf, *rule, &changes, error);
    }
    free(chosen.all.items);
    free(operands.names.items);
}

static void import(const struct settings *settings, struct shelf *shelf, struct error *error)
{
    struct shelf file = {.path = settings->operands.items[0]};
    if (shelf_read(&file, error))
        LIST_EACH (entry, file.book.entries)
            if (!book_has(&shelf->book, *entry))
                book_add(&shelf->book, *entry,
                         (*entry)->kind == ENTRY_SITE ? ADMIT_AS_HISTORY : ADMIT_STRICTLY, error);
    book_free(&file.book);
}

static void register_site(const struct settings *settings, struct shelf *shelf, struct error *error)
{
    const struct rules_settings *own = settings_of(settings, &rules_options);
    const struct entry site = {.kind = ENTRY_SITE,
                               .values = {[PROPERTY_NAME] = settings->operands.count
                                                                ? settings->operands.items[0]
                                                                : own->site,
                                          [PROPERTY_DATE] = entry_date_now(&shelf->book.arena)}};
    if (site.values[PROPERTY_NAME] || FAIL_USAGE(error, "give the site's name, or --site"))
        book_add(&shelf->book, &site, ADMIT_AS_HISTORY, error);
}

/* ---- Events ---- */

static void add_events(const struct settings *settings, struct shelf *shelf, enum entry_kind kind,
                       struct error *error)
{
    struct book *book = &shelf->book;
    struct entry draft = {.kind = kind};
    struct chosen_rules chosen = {0};
    uint32_t allowed =
        PROPERTY_BIT(PROPERTY_SITE) | PROPERTY_BIT(PROPERTY_AT) | PROPERTY_BIT(PROPERTY_COMMENT);
    rules_choose_operands(settings, book, allowed, &draft, &chosen, error);
    const char *site = draft.values[PROPERTY_SITE];
    const char *where = draft.values[PROPERTY_AT]     ? draft.values[PROPERTY_AT]
                        : rules_has_brokers(settings) ? "end"
                                                      : "position";
    if (site)
        book_require(book, ENTRY_SITE, site, error);
    LIST_EACH (rule, chosen.all) {
        if (error->status || (kind == ENTRY_RETIRED && timeline_event(*rule, site, ENTRY_RETIRED)))
            continue;
        draft.values[PROPERTY_RULE] = (*rule)->values[PROPERTY_NAME];
        draft.values[PROPERTY_AT] =
            rules_resolve(settings, *rule, where, kind == ENTRY_ON, &book->arena, error);
        if (!error->status && book_add(book, &draft, ADMIT_STRICTLY, error) && kind == ENTRY_ON &&
            site && !timeline_ends_in_force(*rule, site))
            log_write(LEVEL_NOTE, "rule %s is not active; turn it on with no site to activate it",
                      draft.values[PROPERTY_RULE]);
    }
    free(chosen.all.items);
}

static void turn_on(const struct settings *settings, struct shelf *shelf, struct error *error)
{
    add_events(settings, shelf, ENTRY_ON, error);
}

static void turn_off(const struct settings *settings, struct shelf *shelf, struct error *error)
{
    add_events(settings, shelf, ENTRY_OFF, error);
}

static void retire(const struct settings *settings, struct shelf *shelf, struct error *error)
{
    add_events(settings, shelf, ENTRY_RETIRED, error);
}

EDITING(run_add, add)
EDITING(run_copy, copy)
EDITING(run_import, import)
EDITING(run_register, register_site)
EDITING(run_on, turn_on)
EDITING(run_off, turn_off)
EDITING(run_retire, retire)

#define EVENT_COMMAND                                                                              \
    .usage = "(RULE | GROUP)... [site=SITE] [at=WHERE] [comment=TEXT]",                            \
    .options = OPTIONS(RULES_OPTIONS), .least_operands = 1, .most_operands = SIZE_MAX
#define ABOUT_WHERE                                                                                \
    "WHERE is end (of the topics; the default with --brokers), position (of the --store),\n"       \
    "earliest, or offsets such as 'shop.public.orders[0]@120'.\n"

const struct command rules_add_command = {
    .name = "add",
    .usage = "NAME table=TABLE operation=OPERATION [PROPERTY=VALUE]...",
    .summary = "Create a rule",
    .details =
        "`iidfinder rules operations` lists the properties. With --staging, its SQL is also\n"
        "tried against that project's functions.\n\n"
        "Example:\n"
        "  iidfinder rules add client --rules rules.xml group=patch-42 table=public.orders \\\n"
        "      operation=modify column=client_id to=customer_id\n",
    .options = OPTIONS(RULES_OPTIONS, &staging_options),
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run_add,
};

const struct command rules_copy_command = {
    .name = "copy",
    .usage = "(RULE | GROUP) NEW_NAME [PROPERTY=VALUE]...",
    .summary = "Duplicate a rule or a group",
    .details = "The copy starts afresh. PROPERTY= with no value leaves that property out.\n"
               "The rules of a new group are named NEW_NAME.RULE.\n",
    .options = OPTIONS(RULES_OPTIONS, &staging_options),
    .least_operands = 2,
    .most_operands = SIZE_MAX,
    .run = run_copy,
};

const struct command rules_import_command = {
    .name = "import",
    .usage = "FILE",
    .summary = "Add the entries of a rules file",
    .details = "Those that are already there are passed over.\n",
    .options = OPTIONS(RULES_OPTIONS, &staging_options),
    .least_operands = 1,
    .most_operands = 1,
    .run = run_import,
};

const struct command rules_register_command = {
    .name = "register",
    .usage = "[SITE]",
    .summary = "Register a site with the hub",
    .details = "It gets a location for each rule that has not locations=manual.\n",
    .options = OPTIONS(RULES_OPTIONS),
    .most_operands = 1,
    .run = run_register,
};

const struct command rules_on_command = {
    .name = "on",
    .summary = "Activate rules, or give them a location at one site",
    .details = ABOUT_WHERE,
    .run = run_on,
    EVENT_COMMAND,
};

const struct command rules_off_command = {
    .name = "off",
    .summary = "Turn rules off, everywhere or at one site",
    .details = ABOUT_WHERE,
    .run = run_off,
    EVENT_COMMAND,
};

const struct command rules_retire_command = {
    .name = "retire",
    .summary = "End rules for good, once their sender has been patched",
    .details = "A backlog is still read with them, except a skip, which is back-filled. For a\n"
               "receiver that has been patched, see `iidfinder rules export`.\n" ABOUT_WHERE,
    .run = run_retire,
    EVENT_COMMAND,
};
