/* Finds the header by the shape of the lines, for those who do not know the columns yet. */
#ifndef LADE_CSV_GUESS_H
#define LADE_CSV_GUESS_H
#include "formats/csv/head.h"

/* Needs a head that is not blank. Where two lines may be the header, it fails and says so. */
bool csv_guess_header(const struct csv_head *head, const struct csv_dialect *dialect,
                      struct arena *arena, struct csv_header *out, struct lade_error *err);
#endif
