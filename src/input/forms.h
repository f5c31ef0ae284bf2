/* One saved message to a record, whichever tool saved it. */
#pragma once

#include "input/kcat.h"
#include "input/peek.h"
#include "input/printed.h"

struct forms {
    struct offsets *offsets;
    struct json_parser *parser;
    size_t max_parsed_bytes; /* a longer text goes on unread, to become a dead letter */

    struct kcat_reader kcat;
    struct printed printed;
    struct peek peek;
    struct buffer widened;
    bool is_readable; /* the last message was JSON, or null */
};

enum form_result {
    FORM_RECORD,
    FORM_NOTHING, /* to apply or to count */
    FORM_LATER,   /* it takes a schema that has not come; see registry_ok */
};

void forms_start(struct forms *forms, struct offsets *offsets, struct registry *registry,
                 size_t max_parsed_bytes);
/* Adds to a record that has its file, line and default topic. */
enum form_result forms_read(struct forms *forms, struct slice text, struct record *record);
void forms_free(struct forms *forms);
