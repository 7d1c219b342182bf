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
    /*
     * Optional: the text of each value that the type cannot hold but a target may, such as
     * PostgreSQL's date "infinity". That row is NULL or rounded, or has lost only its spelling.
     * In other rows `bytes` is NULL.
     */
    struct text *verbatim;
    /*
     * The texts are a reader's own. BLOCK_PADDING bytes may be read from the start of each, NULL or
     * not, and strings have been checked to be UTF-8.
     */
    bool padded;
};

/* What a NULL may hold in a padded column. */
extern const char zero_padding[];
#define PADDED_EMPTY_TEXT ((struct text){ zero_padding, 0 })

/* Values and validity are left for the caller to fill. */
struct column column_new(struct arena *arena, const struct type *type, size_t rows);
/* The same value in each row. */
struct column column_repeat(struct arena *arena, const struct type *type, const struct value *value,
                            size_t rows);
/* It shares the arrays. */
struct column column_slice(const struct column *column, size_t first, size_t count);
/* The sum of value_size() over its rows. */
size_t column_values_size(const struct column *column);
/* The listed rows, faults too. */
struct column column_gather(struct arena *arena, const struct column *column, const uint32_t *rows,
                            size_t count);
/* Likewise of any array with `width` bytes for each row. NULL stays NULL. */
void *array_gather(struct arena *arena, const void *items, size_t width, const uint32_t *rows,
                   size_t count);

/*
 * Sets the validity and the one member, which in a loop spares the copy that column_get() makes.
 * Here and in column_set() the usual layouts come first: a jump table costs more than the move.
 */
static inline void column_read(const struct column *column, size_t row, struct value *out)
{
    enum layout layout = type_layout(column->type);

    out->valid = column->valid[row];
    if (__builtin_expect(layout == LAYOUT_TEXT, true))
        out->text = column->texts[row];
    else if (layout == LAYOUT_INTEGER)
        out->integer = column->integers[row];
    else if (layout == LAYOUT_NUMBER)
        out->number = column->numbers[row];
    else if (layout == LAYOUT_WIDE)
        out->wide = column->wides[row];
    else if (layout == LAYOUT_REAL)
        out->real = column->reals[row];
    else
        out->list = column->lists[row];
}

static inline struct value column_get(const struct column *column, size_t row)
{
    struct value value = { .number = { 0 } };

    column_read(column, row, &value);
    return value;
}

static inline void column_set(struct column *column, size_t row, const struct value *value)
{
    enum layout layout = type_layout(column->type);
    bool valid = value->valid;

    column->valid[row] = valid;
    if (__builtin_expect(layout == LAYOUT_TEXT, true))
        column->texts[row] = valid ? value->text : PADDED_EMPTY_TEXT;
    else if (layout == LAYOUT_INTEGER)
        column->integers[row] = valid ? value->integer : 0;
    else if (layout == LAYOUT_NUMBER)
        column->numbers[row] = valid ? value->number : (struct number){ 0 };
    else if (layout == LAYOUT_WIDE)
        column->wides[row] = valid ? value->wide : 0;
    else if (layout == LAYOUT_REAL)
        column->reals[row] = valid ? value->real : 0;
    else
        column->lists[row] = valid ? value->list : (struct list){ 0 };
}

/* Keeps the graver of `fault` and the row's own; `column->faults` must not be shared. */
void column_mark(struct arena *arena, struct column *column, size_t row, enum fault fault);
/* Marks each row with its fault in `from`. */
void column_inherit_faults(struct arena *arena, struct column *column, const struct column *from);

/* `column->verbatim` must not be shared. */
void column_set_verbatim(struct arena *arena, struct column *column, size_t row, struct text text);

static inline struct text column_verbatim(const struct column *column, size_t row)
{
    return column->verbatim ? column->verbatim[row] : (struct text){ 0 };
}

static inline enum fault column_fault(const struct column *column, size_t row)
{
    return column->faults ? (enum fault)column->faults[row] : FAULT_NONE;
}
#endif
