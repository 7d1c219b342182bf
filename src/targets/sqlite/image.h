/*
 * Rows as the pages of an SQLite file that holds one table, as sqlite.org/fileformat2.html has it.
 * Only what is simple is built: a root above its leaves, and no row that needs an overflow page.
 */
#ifndef LADE_SQLITE_IMAGE_H
#define LADE_SQLITE_IMAGE_H
#include "targets/sqlite/cell.h"

#define IMAGE_PAGE_SIZE 32768
/* As many leaves as a root surely has room for, the root, and the schema. */
#define IMAGE_MAX_PAGES 3000
#define IMAGE_ROOT_PAGE 2

/* The table's pages, from its root on. */
struct image {
    uint8_t **items;
    size_t count;
    size_t rows;
};

/* Page 1, for a table that `sql` creates. NULL if that is too long. */
const uint8_t *image_of_schema(struct arena *arena, const char *name, const char *sql);
/* No pages if the rows are too long, too many, or too few to be worth it. */
struct image image_of_rows(struct arena *arena, const enum storage *storages,
                           const struct column *columns, size_t width, size_t rows);
#endif
