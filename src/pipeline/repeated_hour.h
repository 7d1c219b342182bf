/*
 * When clocks are set back, two instants have one reading, and a DATETIME column keeps only that.
 * A load that stores such an instant is warned, and fails if two of its keys would become one.
 * One that makes an instant of such a reading is only warned.
 */
#ifndef LADE_REPEATED_HOUR_H
#define LADE_REPEATED_HOUR_H
#include "base/sorter.h"
#include "feed/feed.h"
#include "plan/load_plan.h"

/* A row whose key has such an instant. */
struct ambiguous_key {
    struct text key;     /* as the table would store it */
    struct text offsets; /* from UTC, which tell its instants from those of the other hour */
    const struct column_def *column;
    uint64_t line;
};

/* What a batch has of the hour that repeats. It lives in the batch's arena. */
struct ambiguities {
    struct names warnings;
    struct {
        struct ambiguous_key *items;
        size_t count;
    } keys;
};

/* Looks at the rows that are `alive`, once the clause's slots are filled. Thread-safe. */
struct ambiguities ambiguities_find(const struct clause_plan *clause, const struct zone *zone,
                                    const struct column *slots, const bool *alive,
                                    struct batch *batch);

/* *keys holds those of a whole load in little memory. It starts as NULL; end it with sorter_free().
 */
bool ambiguous_keys_add(struct sorter **keys, const struct ambiguities *found,
                        const struct input *input, struct lade_error *err);
/* Fails if two of them are one key, but of different instants. More can be added afterwards. */
bool ambiguous_keys_check(struct sorter **keys, const struct cancel *cancel,
                          struct lade_error *err);
#endif
