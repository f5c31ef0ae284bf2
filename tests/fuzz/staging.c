/* A staging.xml through `check`, or a rules file; then either is put to use on a few messages. */
#include "lint/lint.h"
#include "lint/report.h"
#include "rules/site.h"
#include "trial.h"

static void feed_each_source(struct sink *sink)
{
    struct buffer value = {0};
    int64_t offset = 0;
    LIST_EACH (source, sink->staging->sources) {
        for (const char *op = "cud"; *op; op++) {
            value.size = 0;
            buffer_format(&value,
                          "{\"op\":\"%c\",\"%s\":{\"id\":%d,\"customer_id\":1,\"client_id\":1,"
                          "\"order_id\":1,\"total\":\"2.50\",\"status\":\"open\"}}",
                          *op, *op == 'd' ? "before" : "after", *op == 'c' ? 1 : 2);
            struct record record = {.topic = (*source)->topic ?: (*source)->pattern,
                                    .offset = offset++,
                                    .value = buffer_slice(&value)};
            record.partition = offsets_partition(sink->offsets, slice_of(record.topic), 0);
            sink_take(sink, &record);
            record_mark_applied(&record);
        }
    }
    buffer_free(&value);
}

static void report(struct findings *findings)
{
    struct buffer out = {0};
    report_write_sarif(findings, &out);
    trial_require_json(buffer_slice(&out));
    report_write_json(findings, &out);
    report_write_text(findings, false, &out);
    if (findings->staging) {
        report_write_tree(findings->staging, &out);
        report_write_graphviz(findings->staging, &out);
    }
    buffer_free(&out);
}

/* These have the product open other files, which a made-up path must not choose. */
static bool names_files(struct slice text)
{
    return memmem(text.data, text.size, "extension", strlen("extension")) ||
           memmem(text.data, text.size, "file", strlen("file"));
}

static void try_staging(struct slice text)
{
    struct findings findings = {0};
    struct staging *staging = lint_begin(&findings, "staging.xml", text, &(struct config){0});
    lint_end(&findings);
    report(&findings);
    bool is_valid = findings_count(&findings, SEVERITY_ERROR) == 0;
    trial_require(staging || !is_valid, "a refusal has a reason", "");
    if (is_valid && (trial_wants_store(text) || text.size % 4 == 0)) {
        struct sink sink;
        sink_open(&sink, staging, true);
        feed_each_source(&sink);
        sink_close(&sink);
    }
    findings_free(&findings);
    staging_free(staging);
}

static void check_round_trip(const struct book *book)
{
    struct buffer first = {0};
    struct buffer second = {0};
    struct book again = {0};
    struct error error = {0};
    book_write(book, &first);
    trial_require(book_restore(&again, buffer_text(&first), &error), "stored rules read back",
                  error.message);
    book_write(&again, &second);
    trial_require(slice_equal(buffer_slice(&first), buffer_slice(&second)),
                  "stored rules read back the same", buffer_text(&second));
    book_free(&again);
    buffer_free(&first);
    buffer_free(&second);
}

static void try_rules(const struct staging *staging, struct slice text)
{
    struct book book = {0};
    struct error error = {0};
    if (book_parse(&book, "rules.xml", text, ADMIT_STRICTLY, &error)) {
        check_round_trip(&book);
        struct sink sink;
        sink_open(&sink, staging, true);
        site_adopt(sink.engine->site, &book, sink.engine->batch, &error);
        feed_each_source(&sink);
        sink_close(&sink);
    }
    book_free(&book);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct staging *staging = trial_begin();
    struct slice text = {(const char *)data, size};
    if (slice_starts_with(text, slice_of("<rules")))
        try_rules(staging, text);
    else if (!names_files(text))
        try_staging(text);
    return 0;
}
