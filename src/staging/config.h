/* The settings of the config file that functions can read with config('NAME'). Only those on a
 * fixed list are ever taken, so that a setting which is added later is secret until it is listed.
 */
#pragma once

#include "base/arena.h"
#include "base/spelling.h"

enum {
    MAX_CONFIG_VALUES = 24
};

/* Starts zeroed, with nothing set. Its text is borrowed. */
struct config {
    const char *values[MAX_CONFIG_VALUES];
    bool withheld[MAX_CONFIG_VALUES]; /* set, but to what may be a secret */
};

/* The setting's index; or -1, with the nearest name, if functions cannot read it. */
int config_find(struct spelling *name);
/* Takes in one line of the file, with its value as written. */
void config_note(struct config *config, const char *section, const char *name, const char *value);

struct staging;

/* Also writes the values into the staging's text, so that its store remembers them. */
void config_attach(struct staging *staging, const struct config *config);
/* Reads back what config_attach wrote into a staging's text. */
void config_restore(struct staging *staging);
