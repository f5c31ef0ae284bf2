/* What each operation does to a message's rows. Starts zeroed. */
#pragma once

#include "batch/record.h"
#include "decode/event.h"
#include "decode/image.h"
#include "rules/ruleset.h"

struct draft_row {
    struct json *after;  /* or NULL */
    struct json *before; /* or a key; or NULL */
};

struct editor {
    struct converter converter; /* all that is made lasts until its arena is reset */
    struct sandbox *sandbox;
    const struct record *record;
    struct event *event;
    size_t spare; /* how many columns rules may yet add */

    LIST(struct draft_row) rows;
    struct row_types *types; /* or NULL */
    bool touched;            /* until the caller clears it */
    struct result returned;
};

void editor_free(struct editor *editor);
/* Starts on new rows, which have those types. */
void editor_begin(struct editor *editor, const struct row_types *types);
/* A copy of an object, or of none, that rules can change. */
struct json *editor_copy(struct editor *editor, const struct json *object);

/* These return NULL, or why they could not. */

/* An add, a remove or a modify, on all the rows. */
const char *edit_columns(struct editor *editor, const struct rule *rule);
/* Replaces the rows with those of the rule's function. */
const char *edit_by_call(struct editor *editor, const struct rule *rule);

/* ---- For those two ---- */

/* Stands for a value that is to stay as it is. */
extern const struct json edit_marker;

/* Ignores case. NULL if the object is none, or lacks it. */
struct json *edit_find(struct json *object, struct slice name);
bool edit_is_unavailable(const struct editor *editor, const struct json *member);
/* The value as SQL is to see it. */
const char *edit_read(struct editor *editor, const struct rule *rule, const struct json *member,
                      struct value *value);
/* Sets a column to what SQL gave. */
const char *edit_write(struct editor *editor, const struct rule *rule, struct json *object,
                       struct slice name, const struct value *value);
void edit_put(struct json *object, struct slice name, const struct json *value);
void edit_enter_sandbox(struct editor *editor);
