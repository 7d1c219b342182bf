/*
 * How far an incremental SYNC has read. The mark is the highest ordinary value. Outliers, which are
 * times in the future, words among times and numbers far above the rest, are listed apart from it,
 * since a mark that followed them would hide every later row.
 */
#ifndef LADE_MARK_H
#define LADE_MARK_H
#include "base/names.h"
#include "types/value.h"
#include "types/zone.h"

#define MOST_OUTLIERS 256

#define UNKNOWN_ROWS UINT64_MAX

/* The rows that have one value. Without keys, it tells them from rows that come later with the
 * same. */
struct tally {
    uint64_t rows, checksum;
};

/* It borrows the text of its values. */
struct mark {
    const struct type *type;
    bool is_keyed;      /* the destination can take a row again */
    int64_t now;        /* in the type's own units, on the clocks of the sync's zone */
    int64_t now_latest; /* the same in the zone whose clocks are furthest ahead */
    struct value value;
    struct value outliers[MOST_OUTLIERS + 1]; /* ascending, and all above `value` */
    size_t outlier_count;
    struct tally tallies[MOST_OUTLIERS + 2]; /* of `value`, and then of each outlier */
    const bool *is_summed; /* for each field of a row: whether it goes into the checksum */
    bool has_overflowed;   /* there were more future times than the list holds */
};

/* A mark below every value. */
struct mark *mark_new(const struct type *type, bool is_keyed, const struct zone *zone,
                      struct arena *arena);
/* Offer each value that was taken, in any order, and then settle the mark. */
void mark_offer(struct mark *mark, const struct value *value);
void mark_settle(struct mark *mark);
/* Both copy the text that it borrows to the arena. The second frees what that held before. */
void mark_copy_text(struct mark *mark, struct arena *arena);
void mark_keep_text(struct mark *mark, struct arena *arena);

/* The place of the value's tally, or NOT_FOUND if it is neither the mark nor an outlier. */
size_t mark_find(const struct mark *mark, const struct value *value);
/* The value at such a place. */
const struct value *mark_value_at(const struct mark *mark, size_t place);
/* Whether it is text that is no time; and whether the column's highest values are all such. */
bool mark_is_plain_text(const struct mark *mark, const struct value *value);
bool mark_goes_by_plain_text(const struct mark *mark);
bool mark_is_in_future(const struct mark *mark, const struct value *value);
/* Whether it is too far in the future to be the present in any zone. */
bool mark_is_in_far_future(const struct mark *mark, const struct value *value);

/* The outliers and the tallies, as the ledger stores them. */
const char *mark_print_outliers(const struct mark *mark, struct arena *arena);
/* Reads what the ledger stores. `outliers` may be NULL. Fails if they do not fit the type. */
bool mark_parse(struct mark *mark, const char *value, const char *outliers, struct arena *arena);
#endif
