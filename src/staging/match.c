#include "staging/match.h"

#include <ctype.h>

/* `*` stands for any characters within one part. */
static bool matches(const char *pattern, const char *name)
{
    const char *after_star = NULL;
    const char *star_end = NULL;
    while (*name) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = name;
        } else if (tolower((unsigned char)*pattern) == tolower((unsigned char)*name)) {
            pattern++;
            name++;
        } else if (after_star && *star_end != '.') {
            pattern = after_star;
            name = ++star_end;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

/* The match must start a word, or "orders" would take in "backorders". */
static bool matches_an_end(const char *pattern, const char *name, const char *separators)
{
    while (!matches(pattern, name)) {
        name = strpbrk(name, separators);
        if (!name)
            return false;
        name++;
    }
    return true;
}

bool match_table(const struct source *source, const char *qualified_name)
{
    return matches_an_end(source->pattern, qualified_name, ".");
}

bool match_topic_name(const struct source *source, const char *topic)
{
    const char *pattern = source->pattern;
    const char *last_dot = strrchr(pattern, '.');
    if (!last_dot)
        return matches_an_end(pattern, topic, ".");
    const char *dot_before = memrchr(pattern, '.', (size_t)(last_dot - pattern));
    return matches_an_end(dot_before ? dot_before + 1 : pattern, topic, ".-_");
}

bool match_topic(const struct source *source, const char *topic)
{
    return source->topic ? strcmp(source->topic, topic) == 0 : match_topic_name(source, topic);
}

bool match_allows_topic(const struct source *source, const char *topic)
{
    return !source->topic || !topic || strcmp(source->topic, topic) == 0;
}

bool match_source_name(const struct source *source, const char *name)
{
    LIST_EACH (table, source->tables)
        if (strcasecmp((*table)->name, name) == 0)
            return true;
    LIST_EACH (reference, source->references)
        if (strcasecmp((*reference)->name, name) == 0)
            return true;
    return false;
}

bool match_last_part(const struct source *source, const char *table)
{
    const char *dot = strrchr(source->pattern, '.');
    return match_table(&(struct source){.pattern = dot ? dot + 1 : source->pattern}, table);
}
