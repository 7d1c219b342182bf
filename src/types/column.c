#include "types/column.h"

#include "base/memory.h"

const char zero_padding[BLOCK_PADDING] = { 0 };

static size_t value_width(const struct type *type)
{
    static const size_t widths[] = {
        [LAYOUT_INTEGER] = sizeof(int64_t),      [LAYOUT_WIDE] = sizeof(int128),
        [LAYOUT_NUMBER] = sizeof(struct number), [LAYOUT_REAL] = sizeof(double),
        [LAYOUT_TEXT] = sizeof(struct text),     [LAYOUT_LIST] = sizeof(struct list),
    };

    return widths[type_layout(type)];
}

struct column column_new(struct arena *arena, const struct type *type, size_t rows)
{
    return (struct column){
        .type = type,
        .rows = rows,
        .values = arena_alloc(arena, rows * value_width(type)),
        .valid = arena_alloc(arena, rows * sizeof(bool)),
    };
}

struct column column_repeat(struct arena *arena, const struct type *type, const struct value *value,
                            size_t rows)
{
    struct column column = column_new(arena, type, rows);
    size_t width = value_width(type), size = rows * width;

    if (rows)
        column_set(&column, 0, value);
    for (size_t filled = width; filled < size; filled *= 2)
        memcpy((char *)column.values + filled, column.values, MIN(filled, size - filled));
    memset(column.valid, value->valid, rows);
    return column;
}

/* Inlined where the width is a constant, each copy is a move or two. */
static inline void gather(char *restrict to, const char *restrict from, size_t width,
                          const uint32_t *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * width, from + rows[i] * width, width);
}

void *array_gather(struct arena *arena, const void *items, size_t width, const uint32_t *rows,
                   size_t count)
{
    if (!items)
        return NULL;
    void *gathered = arena_alloc(arena, count * width);

    if (width == 1)
        gather(gathered, items, 1, rows, count);
    else if (width == 8)
        gather(gathered, items, 8, rows, count);
    else if (width == 16)
        gather(gathered, items, 16, rows, count);
    else if (width == 24)
        gather(gathered, items, 24, rows, count);
    else
        gather(gathered, items, width, rows, count);
    return gathered;
}

struct column column_slice(const struct column *column, size_t first, size_t count)
{
    struct column part = *column;

    part.rows = count;
    if (!first)
        return part;
    part.values = (char *)column->values + first * value_width(column->type);
    part.valid += first;
    part.faults = column->faults ? column->faults + first : NULL;
    part.verbatim = column->verbatim ? column->verbatim + first : NULL;
    return part;
}

size_t column_values_size(const struct column *column)
{
    enum layout layout = type_layout(column->type);
    size_t size = 0;

    for (size_t row = 0; layout == LAYOUT_TEXT && row < column->rows; row++)
        size += column->texts[row].length;
    for (size_t row = 0; layout == LAYOUT_LIST && row < column->rows; row++) {
        struct value value = column_get(column, row);

        size += value_size(column->type, &value);
    }
    return size;
}

struct column column_gather(struct arena *arena, const struct column *column, const uint32_t *rows,
                            size_t count)
{
    return (struct column){
        .type = column->type,
        .rows = count,
        .values = array_gather(arena, column->values, value_width(column->type), rows, count),
        .valid = array_gather(arena, column->valid, sizeof *column->valid, rows, count),
        .verbatim = array_gather(arena, column->verbatim, sizeof(struct text), rows, count),
        .faults = array_gather(arena, column->faults, sizeof *column->faults, rows, count),
        .padded = column->padded,
    };
}

void column_mark(struct arena *arena, struct column *column, size_t row, enum fault fault)
{
    if (!fault)
        return;
    if (!column->faults)
        column->faults = arena_zeroed(arena, column->rows);
    column->faults[row] = MAX(column->faults[row], (uint8_t)fault);
}

void column_set_verbatim(struct arena *arena, struct column *column, size_t row, struct text text)
{
    if (!column->verbatim)
        column->verbatim = ARENA_ARRAY(arena, struct text, column->rows);
    column->verbatim[row] = text;
}

void column_inherit_faults(struct arena *arena, struct column *column, const struct column *from)
{
    if (!from->faults)
        return;
    /* A fresh array, so that it does no harm if the old one is shared. */
    uint8_t *faults = arena_copy(arena, from->faults, column->rows);

    for (size_t i = 0; column->faults && i < column->rows; i++)
        faults[i] = MAX(faults[i], column->faults[i]);
    column->faults = faults;
}
