#include "base/log.h"

#include "base/json.h"
#include "base/json_write.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static struct log_settings settings;

void log_configure(const struct log_settings *wanted)
{
    settings = *wanted;
}

bool log_is_for_a_person(void)
{
    return settings.format == LOG_AS_TEXT && isatty(STDERR_FILENO);
}

/* Leaves a `*` for what was there. */
static void hide(char *start, const char *end)
{
    if (start < end) {
        *start = '*';
        memmove(start + 1, end, strlen(end) + 1);
    }
}

const char *log_value(const char *value)
{
    return settings.shows_values ? value : "*";
}

/* From the first quote to the last, as the value may have quotes of its own. */
void log_hide_quoted(char *text)
{
    char *first = strpbrk(text, "'\"");
    if (!first || settings.shows_values)
        return;
    const char *last = strrchr(first, *first);
    hide(first + 1, last > first ? last : strchr(first, '\0'));
}

static void hide_passwords(char *text)
{
    static const char *const labels[] = {"pwd=", "password="};
    for (size_t index = 0; index < COUNT_OF(labels); index++) {
        char *label = strcasestr(text, labels[index]);
        if (label) /* there is no telling where it ends */
            hide(label + strlen(labels[index]), strchr(label, '\0'));
    }
    for (char *user = text; (user = strstr(user, "://"));) {
        user += strlen("://");
        const char *host = memrchr(user, '@', strcspn(user, " "));
        if (host)
            hide(user, host);
    }
}

void log_make_printable(char *text)
{
    bool is_utf8 = json_is_utf8(slice_of(text));
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (is_utf8 && at[0] == 0xc2 && at[1] < 0xa0) /* the controls past ASCII */
            at[0] = at[1] = '?';
        else if (iscntrl(*at) || (!is_utf8 && *at >= 0x80))
            *at = '?';
    }
}

static void write_json(enum log_level level, const char *message)
{
    static const char *const names[] = {"info", "warning", "error"};
    struct timespec now;
    struct tm parts;
    char time[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(time, sizeof time, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    struct buffer line = {0};
    buffer_format(&line, "{\"time\":\"%s.%03ldZ\"", time, now.tv_nsec / 1000000);
    json_write_text_member(&line, "level", names[level]);
    json_write_text_member(&line, "message", message + strspn(message, " "));
    fprintf(stderr, "%s}\n", buffer_text(&line));
    buffer_free(&line);
}

void log_write(enum log_level level, const char *format, ...)
{
    static const char *const labels[] = {"", "warning: ", "error: "};
    if (level == LEVEL_NOTE && settings.quiet)
        return;
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    hide_passwords(line);
    log_make_printable(line);
    const char *erase_progress_bar = log_is_for_a_person() ? "\r\033[K" : "";
    if (settings.format == LOG_AS_JSON)
        write_json(level, line);
    else
        fprintf(stderr, "%s%s%s\n", erase_progress_bar, labels[level], line);
}
