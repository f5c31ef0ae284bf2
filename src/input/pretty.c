#include "input/pretty.h"

#include "base/bounds.h"
#include "input/lines.h"

bool pretty_may_start(struct slice line)
{
    if (line.size == 0 || line.data[line.size - 1] == '}')
        return false;
    return slice_starts_with(line_trimmed(line), slice_of("{"));
}

bool pretty_is_interrupted(const struct pretty *pretty, struct slice line)
{
    return pretty->is_open && slice_starts_with(line, slice_of("{"));
}

void pretty_add(struct pretty *pretty, struct slice line)
{
    if (pretty->is_open) {
        buffer_add_byte(&pretty->text, '\n');
    } else {
        pretty->text.size = 0;
        pretty->nesting = (struct nesting){0};
    }
    buffer_add(&pretty->text, line);
    struct nesting nesting = pretty->nesting;
    for (size_t index = 0; index < line.size; index++)
        nesting_step(&nesting, line.data[index]);
    pretty->nesting = nesting;
    /* No JSON string runs over the end of a line. */
    pretty->is_open = nesting.depth > 0 && !nesting.in_string && pretty->text.size < MAX_LINE_BYTES;
}

struct slice pretty_take(struct pretty *pretty)
{
    pretty->is_open = false;
    return buffer_slice(&pretty->text);
}
