/* Finds the header as the first line that names the wanted columns. */
#ifndef LADE_CSV_MATCH_H
#define LADE_CSV_MATCH_H
#include "formats/csv/head.h"

/*
 * Needs a head that is not blank. picks[i] becomes the cell that names field i, or NOT_FOUND for an
 * optional one that is absent.
 */
bool csv_match_header(const struct csv_head *head, const struct csv_dialect *dialect,
                      struct arena *arena, struct csv_header *out, size_t *picks,
                      struct lade_error *err);
/* Fails for one that is too wide, or not text. */
bool csv_check_header(const struct csv_header *header, struct lade_error *err);
/* Appends the first few cells that no field picks, and returns how many there are. */
size_t csv_list_unpicked(const struct csv_header *header, const size_t *picks, struct buffer *out);
#endif
