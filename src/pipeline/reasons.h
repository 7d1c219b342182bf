/* Words for what is wrong with a value. They are made only when needed, off the hot path. */
#ifndef LADE_REASONS_H
#define LADE_REASONS_H
#include "feed/file_set.h"

struct check_plan;

/* One row of a table's column, before and after its cast. */
struct cell {
    const struct column_def *def;
    const struct column *raw, *cast;
    size_t row;
    const struct file_set *files; /* NULL if it came from no file */
    const char *field;            /* both as in its column_plan */
    const struct spelling *spelling;
};

/* Of a cell with a fault: whether it is a NaN or infinite, which only the target has made NULL. */
bool cell_is_lost_nan(struct arena *arena, struct cell cell);

/* How much of a reason is the same for all rows that fail one CHECK; 0 for any other reason. */
size_t reason_check_length(const char *reason);

/* Each fills all of a reject but its origin. */
struct reject reason_of_fault(struct arena *arena, struct cell cell);
struct reject reason_of_spelling(struct arena *arena, struct cell cell);
struct reject reason_of_null(struct arena *arena, struct cell cell);
struct reject reason_of_length(struct arena *arena, struct cell cell, size_t max_string_bytes);
struct reject reason_of_partition(struct arena *arena, struct cell cell);
/* `operands` has a column for each of the check's. */
struct reject reason_of_check(struct arena *arena, const struct check_plan *check,
                              const struct column *operands, size_t row, const struct zone *zone);
struct reject reason_in_condition(struct arena *arena, const char *keyword, enum fault fault);
#endif
