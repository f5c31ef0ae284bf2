/* The commands under `rules`. */
#pragma once

#include "cli/command.h"
#include "cli/rules_settings.h"

extern const struct command rules_add_command, rules_copy_command, rules_import_command,
    rules_register_command, rules_on_command, rules_off_command, rules_retire_command,
    rules_export_command, rules_apply_command, rules_list_command, rules_dump_command,
    rules_operations_command, rules_usage_command, rules_view_command;

#define RULES_OPTIONS &rules_options, &kafka_options, &store_options

struct rule_operands {
    LIST(const char *) names;
};

/* Sorts the operands into PROPERTY=VALUE, which go into `draft`, and names. Any property that is
 * not in `allowed` is refused. */
bool rules_read_operands(const struct settings *settings, uint32_t allowed, struct entry *draft,
                         struct rule_operands *operands, struct arena *arena, struct error *error);
/* The rules that the operands name, or whose group they do. */
bool rules_choose_operands(const struct settings *settings, struct book *book, uint32_t allowed,
                           struct entry *draft, struct chosen_rules *chosen, struct error *error);
/* Turns "end" and "position" into offsets, and leaves any other text as it is. NULL on failure.
 * Unless `may_be_new`, it is a failure that there is no such topic. */
const char *rules_resolve(const struct settings *settings, const struct entry *rule,
                          const char *where, bool may_be_new, struct arena *arena,
                          struct error *error);
bool rules_has_brokers(const struct settings *settings);
