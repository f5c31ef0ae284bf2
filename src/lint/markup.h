/* Changes one attribute in the bytes of an XML file, and leaves every other byte as it is, which
 * writing out a parsed document would not. */
#pragma once

#include "base/buffer.h"
#include "lint/finding.h"

/* `file` must be well-formed, and the edit plain ASCII that needs no escapes. `element` counts
 * start tags from 0. Does nothing in an encoding that is neither ASCII-based nor UTF-16. */
void markup_edit(struct buffer *file, size_t element, const struct attribute_edit *edit);
