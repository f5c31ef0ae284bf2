#include "cli/terminal.h"

#include "base/clock.h"
#include "base/json_write.h"
#include "base/log.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 20,
    SMOOTHING_MS = 3000,
};

struct number_text terminal_number(int64_t number)
{
    char digits[sizeof(struct number_text)];
    int count = snprintf(digits, sizeof digits, "%lld", (long long)number);
    struct number_text result = {0};
    char *at = result.text;
    for (int index = 0; index < count; index++) {
        if (index > (number < 0) && (count - index) % 3 == 0)
            *at++ = ',';
        *at++ = digits[index];
    }
    return result;
}

const char *terminal_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

void terminal_print_line(struct buffer *line)
{
    log_make_printable((char *)buffer_text(line));
    puts(line->data);
    line->size = 0;
}

void terminal_print_json(struct slice json)
{
    struct buffer laid_out = {0};
    if (isatty(STDOUT_FILENO)) {
        json_write_laid_out(&laid_out, json, true);
        json = buffer_slice(&laid_out);
    }
    fwrite(json.data, 1, json.size, stdout);
    putchar('\n');
    buffer_free(&laid_out);
}

bool terminal_shows_progress(bool quiet)
{
    return !quiet && log_is_for_a_person();
}

static void smooth(double *rate, int64_t amount, int64_t elapsed_ms)
{
    double weight = *rate == 0 ? 1 : (double)elapsed_ms / (double)(elapsed_ms + SMOOTHING_MS);
    *rate += weight * ((double)amount / (double)elapsed_ms - *rate);
}

void terminal_draw_progress(void *context, const struct input *input, int64_t messages)
{
    struct progress_bar *bar = context;
    int64_t now_ms = clock_steady_ms();
    bool is_first = bar->last_ms == 0;
    if (!is_first && now_ms > bar->last_ms) {
        smooth(&bar->done_per_ms, input->done - bar->last_done, now_ms - bar->last_ms);
        smooth(&bar->messages_per_ms, messages - bar->last_messages, now_ms - bar->last_ms);
    }
    bar->last_ms = now_ms;
    bar->last_done = input->done;
    bar->last_messages = messages;
    if (is_first)
        return;

    struct buffer line = {0};
    if (input->total > 0) {
        double share = input->done < input->total ? (double)input->done / (double)input->total : 1;
        int filled = (int)(share * BAR_WIDTH);
        buffer_format(&line, "[%.*s%*s] %3d%%  ", filled, "####################",
                      BAR_WIDTH - filled, "", (int)(share * 100));
    }
    buffer_format(&line, "%s messages  %s/s", terminal_number(messages).text,
                  terminal_number((int64_t)(bar->messages_per_ms * 1000)).text);
    if (input->done < input->total && bar->done_per_ms > 0.001) {
        long long seconds =
            (long long)((double)(input->total - input->done) / bar->done_per_ms / 1000) + 1;
        buffer_format(&line, "  ETA %lld:%02lld", seconds / 60, seconds % 60);
    }
    fprintf(stderr, "\r%s\033[K", buffer_text(&line));
    buffer_free(&line);
}

void terminal_erase_progress(void)
{
    fputs("\r\033[K", stderr);
}

static atomic_bool stop_wanted;

static void note_stop(int signal_number)
{
    (void)signal_number;
    stop_wanted = true;
}

const atomic_bool *terminal_catch_stop(void)
{
    struct sigaction action = {.sa_handler = note_stop,
                               .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    return &stop_wanted;
}
