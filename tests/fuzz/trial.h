/* What the fuzz targets share. A target aborts if the product breaks a promise. */
#pragma once

#include "engine/engine.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Set when seeds are replayed: every input then goes on into a store. */
extern bool trial_is_thorough;

/* Moves into a temporary folder, once. Gives staging.xml, from beside this file. */
const struct staging *trial_begin(void);
void trial_require(bool holds, const char *promise, const char *detail);
void trial_require_json(struct slice text);
void trial_write_file(const char *path, struct slice bytes);
/* Takes the front of `rest` up to a separator, and that separator. */
struct slice trial_take_until(struct slice *rest, const char *separator);

/* A store costs as much as a hundred decodings, so only some inputs get one. */
bool trial_wants_store(struct slice input);

/* Where records go: into a new store, or only through a decoder. */
struct sink {
    const struct staging *staging;
    struct offsets *offsets;
    struct registry *registry;
    struct engine *engine; /* NULL without a store */

    struct offsets own_offsets;
    struct catalog catalog;
    struct switcher *switcher;
    struct decoder *decoder;
    struct batch *batch;
};

void sink_open(struct sink *sink, const struct staging *staging, bool has_store);
void sink_take(struct sink *sink, const struct record *record);
/* No message may fail a commit, or leave a store that `verify` faults or `dump` cannot show. */
void sink_close(struct sink *sink);
