/* The times of a key column, kept to see whether two texts mean the same one. */
#ifndef LADE_INFER_KEY_TIMES_H
#define LADE_INFER_KEY_TIMES_H
#include "base/cancel.h"
#include "base/sorter.h"
#include "infer/evidence.h"

/* It starts zeroed. */
struct key_times {
    struct sorter *sorter;
};

bool key_times_add(struct key_times *times, const struct read_times *more, struct lade_error *err);
/* *twin is a text with the time of another, or has no bytes. Nothing can be added after this. */
bool key_times_find_twin(struct key_times *times, const struct cancel *cancel, struct arena *arena,
                         struct text *twin, struct lade_error *err);
void key_times_free(struct key_times *times);
#endif
