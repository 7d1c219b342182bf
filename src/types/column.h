/* The values of one type for the rows of a batch. Its arrays live in an arena and may be shared. */
#ifndef LADE_COLUMN_H
#define LADE_COLUMN_H
#include "types/value.h"

struct column {
    const struct type *type;
    size_t rows;
    /* The member of the type's layout. A NULL row holds zero or empty text, never garbage. */
    union {
        void *values;
        int64_t *integers;
        int128 *wides;
        struct number *numbers;
        double *reals;
        struct text *texts;
        struct list *lists;
    };
    bool *valid;
    uint8_t *faults; /* enum fault for each row; NULL while no row has one */
    bool padded;     /* BLOCK_PADDING bytes may be read from the start of each text, NULL or not */
};

/* What a NULL may hold in a padded column. */
extern const char zero_padding[];
#define PADDED_EMPTY_TEXT ((struct text){ zero_padding, 0 })

/* Values and validity are left for the caller to fill. */
struct column column_new(struct arena *arena, const struct type *type, size_t rows);
/* The same value in each row. */
struct column column_repeat(struct arena *arena, const struct type *type, const struct value *value,
                            size_t rows);
/* The listed rows, faults too. */
struct column column_gather(struct arena *arena, const struct column *column, const uint32_t *rows,
                            size_t count);
/* Likewise of any array with `width` bytes for each row. NULL stays NULL. */
void *array_gather(struct arena *arena, const void *items, size_t width, const uint32_t *rows,
                   size_t count);

struct value column_get(const struct column *column, size_t row);
void column_set(struct column *column, size_t row, const struct value *value);

/* Keeps the graver of `fault` and the row's own; `column->faults` must not be shared. */
void column_mark(struct arena *arena, struct column *column, size_t row, enum fault fault);
/* Marks each row with its fault in `from`. */
void column_inherit_faults(struct arena *arena, struct column *column, const struct column *from);

static inline enum fault column_fault(const struct column *column, size_t row)
{
    return column->faults ? (enum fault)column->faults[row] : FAULT_NONE;
}
#endif
