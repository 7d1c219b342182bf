/* What is wrong with a record, and the change to the statement that most likely mends it. */
#ifndef LADE_CSV_FAULTS_H
#define LADE_CSV_FAULTS_H
#include "formats/csv/record.h"

#define UNDIVIDED_CAUSE "the file has line breaks, but never the line delimiter"

/*
 * Whether the record is a whole file whose lines end in something other than the delimiter. As a
 * header, or a single field, it would pass every other check.
 */
bool csv_is_undivided_file(const struct csv_record *record, uint64_t line);

/* "UTF-16LE" or "UTF-16BE" if the record has a zero byte to each letter, else NULL. */
const char *csv_guess_utf16(const struct csv_dialect *dialect, struct text raw);

/* Each adds a reject to the batch, except for a blank row of csv_by_name. */
void csv_reject_malformed(const struct csv_dialect *dialect, const struct csv_record *record,
                          uint64_t line, struct batch *batch);
void csv_reject_encoding(struct origin origin, const char *column, struct text value,
                         struct batch *batch);

/* Fails unless the start of a file is UTF-8 text. */
bool csv_check_text(const struct csv_dialect *dialect, struct text text, struct lade_error *err);
/* Fails for a record that spoils its file. With CSV_ENDED, it is UTF-16 or undivided. */
bool csv_fail(const struct csv_dialect *dialect, enum csv_ending ending,
              const struct csv_record *record, uint64_t line, struct lade_error *err);
#endif
