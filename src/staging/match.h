/* Which tables and topics feed a source. */
#pragma once

#include "staging/staging.h"

/* Whether the pattern matches the trailing parts of "db.schema.table", ignoring case. */
bool match_table(const struct source *source, const char *qualified_name);
/* The same by the pattern's last part alone, for a name that lacks its schema. */
bool match_last_part(const struct source *source, const char *table);
/* Whether the topic's name ends with the pattern's last two parts. */
bool match_topic_name(const struct source *source, const char *topic);
/* Whether the topic is the source's own, or by its name the default one. */
bool match_topic(const struct source *source, const char *topic);
/* Whether the topic may feed the source. A topic that is not known (NULL) may. */
bool match_allows_topic(const struct source *source, const char *topic);
/* Whether some table or reference of the source has that name. */
bool match_source_name(const struct source *source, const char *name);
