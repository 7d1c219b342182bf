/* Rows as the lines that LOAD DATA reads, or as the rows of an INSERT. */
#ifndef LADE_MYSQL_ENCODE_H
#define LADE_MYSQL_ENCODE_H
#include "targets/mysql/types.h"

struct my_form {
    const struct write_request *request;
    const struct my_column *const *columns; /* the request's, as the server has them */
    bool is_upload;                         /* for LOAD DATA */
    bool is_bulk;                           /* for bulk.h instead */
    bool has_extras; /* each row is left open, for my_encode_extras() to end */
};

/* Row i ends at ends[i]. A row of an INSERT ends with a comma. */
struct my_rows {
    const char *bytes;
    const size_t *ends;
};

struct my_rows my_encode_rows(const struct my_form *form, struct batch *batch);
void my_encode_extras(const struct my_form *form, const uint64_t *numbers, size_t count,
                      struct buffer *out);
/*
 * The LOAD DATA for such rows, or the INSERT up to them. `names` are those of the table's columns,
 * as SQL, with the extras last.
 */
const char *my_form_statement(const struct my_form *form, const char *table,
                              const struct names *names, struct arena *arena);
/* One value, as SQL for a column that lade has made. */
const char *my_literal(const struct type *type, const struct value *value, struct arena *arena);
#endif
