#include "load/loader.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/thread.h"
#include "batch/change.h"

/* One piece is on its way at a time, so that a mark is never ahead of rows that failed. */
struct delivery {
    struct loader *loader;
    struct buffer request;
    struct error error;
    pthread_t thread;
    bool under_way;
};

static void *deliver(void *argument)
{
    struct delivery *delivery = argument;
    delivery->loader->ask(delivery->loader, buffer_slice(&delivery->request), NULL,
                          &delivery->error);
    return NULL;
}

static bool await_delivery(struct delivery *delivery, struct error *error)
{
    if (delivery->under_way)
        pthread_join(delivery->thread, NULL);
    delivery->under_way = false;
    if (delivery->error.status != STATUS_OK)
        error_set(error, delivery->error.status, "%s", delivery->error.message);
    return delivery->error.status == STATUS_OK;
}

static struct load_request request_for(const struct loader *loader, const struct table_load *load,
                                       enum load_step step)
{
    return (struct load_request){.step = step,
                                 .source = load->source,
                                 .origin = (int64_t)hash_chain(load->origin, loader->overwrites),
                                 .is_export = load->is_export,
                                 .as_of_ms = load->as_of_ms};
}

static bool ask_step(struct loader *loader, const struct table_load *load, enum load_step step,
                     struct buffer *answer, struct error *error)
{
    struct load_request request = request_for(loader, load, step);
    struct buffer packed = {0};
    load_request_pack(&packed, loader->staging, &request, NULL);
    bool done = loader->ask(loader, buffer_slice(&packed), answer, error);
    buffer_free(&packed);
    return done;
}

bool loader_greet(struct loader *loader, struct error *error)
{
    struct table_load any = {.source = loader->staging->sources.items[0]};
    return ask_step(loader, &any, LOAD_BEGIN, NULL, error);
}

static void send_pieces(struct loader *loader, struct table_load *load, struct row_reader *reader,
                        const struct load_start *start, struct error *error)
{
    struct load_request request = request_for(loader, load, LOAD_PIECE);
    request.read_after = loader->overwrites ? start->commit : READ_AT_ANY_TIME;
    request.truncates = start->truncates;
    struct delivery delivery = {.loader = loader};
    struct buffer place = {0};
    struct result rows = {0};
    buffer_add(&place, start->mark.place);
    for (bool done = start->mark.done; !done;) {
        if (!load->is_export)
            request.as_of_ms = clock_wall_ms();
        result_clear(&rows);
        if (!reader->next(reader, &place, &rows, error) || !await_delivery(&delivery, error))
            break;
        if (loader->on_progress)
            loader->on_progress(load->source, load->rows);
        load->rows += (int64_t)result_row_count(&rows);
        done = rows.values.count == 0;
        request.mark = (struct load_mark){buffer_slice(&place), load->rows, start->commit, done};
        delivery.request.size = 0;
        load_request_pack(&delivery.request, loader->staging, &request, done ? NULL : &rows);
        thread_start(&delivery.thread, deliver, &delivery);
        delivery.under_way = true;
    }
    await_delivery(&delivery, error);
    buffer_free(&delivery.request);
    buffer_free(&place);
    result_free(&rows);
}

bool loader_send(struct loader *loader, struct table_load *load, struct row_reader *reader,
                 struct error *error)
{
    struct buffer answer = {0};
    if (ask_step(loader, load, LOAD_BEGIN, &answer, error)) {
        struct load_start start = load_start_unpack(buffer_slice(&answer));
        /* Equal rows of a table with no key can only be counted in one reading. */
        if (loader->from_start || load->source->keyless)
            start.mark = (struct load_mark){0};
        load->rows = load->rows_before = start.mark.rows;
        load->was_truncated = start.truncates && !loader->overwrites;
        if (!load->was_truncated)
            send_pieces(loader, load, reader, &start, error);
    }
    buffer_free(&answer);
    return error->status == STATUS_OK;
}

bool loader_end(struct loader *loader, const struct table_load *load, struct error *error)
{
    return ask_step(loader, load, LOAD_END, NULL, error);
}
