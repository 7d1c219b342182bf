/* The rows of S3(), HDFS() and LOCAL(), read by workers as a load's are. */
#ifndef LADE_PIPELINE_FILE_TABLE_H
#define LADE_PIPELINE_FILE_TABLE_H
#include "query/plan/file_table.h"
#include "query/query.h"

/*
 * A query has no place for rejects, so a malformed record fails it. If no file matches, or only
 * empty ones, that is a warning, or an error if the use needs files.
 */
bool file_table_open(const struct file_table *table, enum query_use use,
                     const struct cancel *cancel, struct warnings *warnings, struct source **out,
                     struct lade_error *err);
/* That error. Returns false. */
bool error_missing_files(enum query_use use, const char *missing, struct lade_error *err);
#endif
