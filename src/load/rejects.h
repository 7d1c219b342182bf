/*
 * A load's filtered rows, whole, in a file of the home. After the line "lade rejects 1", it is a
 * run of fields, each "LENGTH:BYTES," or "-," for none. The field "F" starts the description of an
 * input, and "R" that of a row of the latest input.
 */
#ifndef LADE_REJECTS_H
#define LADE_REJECTS_H
#include <stdio.h>

#include "pipeline/account.h"

/* It starts zeroed but for the first two. No file is made until a row comes. */
struct reject_log {
    const char *path;
    size_t most_bytes;
    const struct clause_plan *clause; /* that is running */
    FILE *file;
    const struct input *input; /* the latest described */
    struct buffer record, before, after;
    size_t bytes;
    uint64_t kept;
    bool is_full;
    int failure; /* the errno of the first write that failed */
};

/* For account.on_reject. */
void reject_log_add(void *log, const struct input_account *input, const struct reject *reject);
/* Makes the rows durable. Fails if one could not be kept. */
bool reject_log_sync(struct reject_log *log, struct lade_error *err);
/* Leaves it zeroed. */
void reject_log_close(struct reject_log *log);

struct kept_input {
    const char *name, *table;
    size_t clause;
    const char *format; /* NULL if its rows cannot be written back */
    struct text head;
    struct original origin;
    size_t path_value_count;
    const char *kinship; /* equal for inputs whose corrected rows can load as one file */
};

struct kept_reject {
    const struct kept_input *input;
    struct reject reject;
    struct text before, after; /* its record, in a file of its format */
};

/* A reject lasts only for the call, and its input as long as the arena. A missing file has none. */
bool rejects_read(const char *path, struct arena *arena,
                  bool (*visit)(void *context, const struct kept_reject *reject,
                                struct lade_error *err),
                  void *context, struct lade_error *err);
#endif
