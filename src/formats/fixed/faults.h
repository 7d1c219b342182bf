/* What is wrong with a line of fixed widths, and what most likely mends it. */
#ifndef LADE_FIXED_FAULTS_H
#define LADE_FIXED_FAULTS_H
#include "formats/csv/faults.h"
#include "formats/fixed/options.h"

enum fixed_fault { FIXED_FITS, FIXED_SHORT, FIXED_LONG, FIXED_NOT_UTF8, FIXED_UNDIVIDED };

void fixed_reject(const struct fixed_options *options, enum fixed_fault fault,
                  const struct csv_record *record, uint64_t line, struct batch *batch);
/* Fails if the start of a file shows that its records cannot be told apart. */
bool fixed_check_head(const struct fixed_options *options, struct text head, bool is_whole,
                      struct lade_error *err);
#endif
