/* Something that the reading thread wants written in the same transaction as a batch. */
#pragma once

struct store;

struct errand {
    /* On the writer's thread, after the batch's changes have been applied. */
    void (*run)(struct errand *errand, struct store *store);
    /* Optional. Called when the batch is freed, committed or not. */
    void (*release)(struct errand *errand);
};
