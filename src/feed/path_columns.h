/* Fields that come from the names of folders, as in day=2026-01-31. */
#ifndef LADE_PATH_COLUMNS_H
#define LADE_PATH_COLUMNS_H
#include "feed/file_set.h"

/* For lists of property names. */
#define PATH_PROPERTIES "decode_path_values", "path_key.*"

/* Reads those properties. */
bool path_columns_settle(struct file_set *files, struct arena *arena, struct lade_error *err);
/* Appends what they say, each after a comma, for EXPLAIN. */
void path_columns_describe(const struct file_set *files, struct buffer *out);
/* Fills a value for each path column. `member` is empty outside an archive. */
bool path_columns_read(const struct file_set *files, const char *url, const char *member,
                       struct arena *arena, struct text *values, struct lade_error *err);

/* The value of the innermost folder that is named like "key=value". */
bool path_find_value(const char *path, const char *key, struct text *value);
/* Undoes % escapes, as Hive writes them: a + stays. False, with no change, if that gives no text.
 */
bool path_decode_value(struct text *value, struct arena *arena);
#endif
