/* Where one file of csv_by_name has each field. Its pieces share it, on any threads. */
#ifndef LADE_CSV_LAYOUT_H
#define LADE_CSV_LAYOUT_H
#include "formats/csv/head.h"

struct csv_layout {
    atomic_size_t holders;
    struct arena arena;
    const struct csv_dialect *asked;
    struct csv_dialect dialect; /* of the lines below the header, with a field for each cell */
    uint64_t lines_above;       /* the header's too */
    struct text header;
    size_t *picks;
    size_t named_cells; /* those after them only come of a separator that ends the header */
};

/* Moves the head past the header, and gives the reader its head and any warning. */
bool csv_layout_open(const struct csv_dialect *asked, struct csv_head *head, struct reader *reader,
                     struct csv_layout **out, struct lade_error *err);
/* Turns a batch of the file's cells into one of the fields that were asked for. */
void csv_layout_apply(const struct csv_layout *layout, struct batch *batch);
/* Both accept NULL. */
struct csv_layout *csv_layout_hold(struct csv_layout *layout);
void csv_layout_release(struct csv_layout *layout);
#endif
