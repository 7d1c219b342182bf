/* A row of a log's cells as one run of bytes: for each a length of four bytes, and its own. */
#ifndef LADE_CELLS_H
#define LADE_CELLS_H
#include "targets/change_log.h"

#define NULL_LENGTH UINT32_MAX
#define ABSENT_LENGTH (UINT32_MAX - 1)

static inline size_t cell_size(struct text cell)
{
    return sizeof(uint32_t) + (cell.bytes ? cell.length : 0);
}

static inline size_t cells_size(const struct text *cells, size_t count)
{
    size_t size = 0;

    for (size_t i = 0; i < count; i++)
        size += cell_size(cells[i]);
    return size;
}

/* Returns the end of what it has written. No server has a value of 4 GiB. */
static inline char *cell_pack(char *out, struct text cell)
{
    const uint32_t length = cell.bytes             ? (uint32_t)cell.length
                            : cell_is_absent(cell) ? ABSENT_LENGTH
                                                   : NULL_LENGTH;

    out = mempcpy(out, &length, sizeof length);
    return cell.bytes ? mempcpy(out, cell.bytes, cell.length) : out;
}

/* It advances *packed, and borrows from it. */
static inline struct text cell_unpack(const char **packed)
{
    uint32_t length;

    memcpy(&length, *packed, sizeof length);
    *packed += sizeof length;
    if (length >= ABSENT_LENGTH)
        return (struct text){ NULL, length == ABSENT_LENGTH ? ABSENT_CELL : 0 };
    *packed += length;
    return (struct text){ *packed - length, length };
}

static inline bool cell_equal(struct text a, struct text b)
{
    return a.bytes && b.bytes ? text_equal(a, b) : a.bytes == b.bytes && a.length == b.length;
}

static inline bool any_cell_is_absent(const struct text *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (cell_is_absent(cells[i]))
            return true;
    return false;
}
#endif
