/* The rows of S3(), HDFS() and LOCAL(), read by workers as a load's are. */
#ifndef LADE_PIPELINE_FILE_TABLE_H
#define LADE_PIPELINE_FILE_TABLE_H
#include "plan/file_table.h"

/* A query has no place for rejects, so a malformed record fails it. */
bool file_table_open(const struct file_table *table, const struct cancel *cancel,
                     struct source **out, struct lade_error *err);
#endif
