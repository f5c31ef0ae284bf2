#include "base/log.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static enum log_level threshold = LEVEL_NOTE;

void log_set_threshold(enum log_level least)
{
    threshold = least;
}

void log_make_printable(char *text)
{
    for (; *text; text++)
        if (iscntrl((unsigned char)*text))
            *text = '?';
}

void log_write(enum log_level level, const char *format, ...)
{
    static const char *const labels[] = {"", "warning: ", "error: "};
    if (level < threshold)
        return;
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    log_make_printable(line);
    const char *erase_progress_bar = isatty(STDERR_FILENO) ? "\r\033[K" : "";
    fprintf(stderr, "%s%s%s\n", erase_progress_bar, labels[level], line);
}
