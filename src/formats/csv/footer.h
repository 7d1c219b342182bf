/* The lines after the last row. Blank lines that end the input do not count among them. */
#ifndef LADE_CSV_FOOTER_H
#define LADE_CSV_FOOTER_H
#include "formats/csv/dialect.h"

#define TOTALS_CAUSE "the last line looks like one of totals"

bool is_word_for_totals(struct text cell);
/* Returns false. */
bool error_totals(struct lade_error *err, struct text line);

/*
 * The borrowed stream without its footer, or NULL if it has none. Where the dialect leaves that
 * unstated, the stream fails at its end if the last line is one of totals.
 */
struct stream *csv_footer_open(const struct csv_dialect *dialect, struct stream *stream,
                               const struct cancel *cancel);
#endif
