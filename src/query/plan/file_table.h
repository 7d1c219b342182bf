/* S3(), HDFS() and LOCAL(): files that stand where a table can. */
#ifndef LADE_PLAN_FILE_TABLE_H
#define LADE_PLAN_FILE_TABLE_H
#include "feed/file_set.h"

struct file_table {
    struct file_set files;
    /* The files' own, then the path columns. None if no file matches and no schema is given. */
    struct fields columns;
    const char *hidden_column; /* optional: one of them that * leaves out */
    const struct zone *zone;
    unsigned threads;
};

/* Reads the head of the first file, unless "csv_schema" names the columns. */
bool plan_file_table(const struct planner *planner, const struct ast_from *call,
                     const struct file_table **out, struct lade_error *err);
/* Says that its path matches no file, or only empty ones. */
const char *file_table_describe_missing(const struct file_table *table, struct arena *arena);
#endif
