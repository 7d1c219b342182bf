/* Rows in the forms that COPY reads. */
#ifndef LADE_POSTGRES_ENCODE_H
#define LADE_POSTGRES_ENCODE_H
#include "targets/postgres/types.h"

/* Binary, unless a column has a type that only the server can make from text. */
struct row_form {
    const struct pg_column *const *columns;
    size_t count;
    size_t extra_count; /* fields that the caller adds to each row */
    bool is_binary;
};

/* Row i ends at ends[i]. In text, its line is not ended yet if there are extra fields. */
struct encoded_rows {
    char *bytes;
    size_t *ends;
    bool is_binary; /* not so, whatever the form, if the batch has a verbatim value but JSON */
};

bool can_encode_in_binary(const struct pg_column *column, const struct type *type);
struct encoded_rows encode_rows(const struct row_form *form, struct batch *batch);
/* The extra fields: bigints, and last of all a bytea. */
void encode_number(const struct row_form *form, uint64_t number, struct buffer *out);
void encode_last_bytes(const struct row_form *form, struct text bytes, struct buffer *out);

/* A date or a time as the server reads it: lade's year 0000 is 1 BC there. */
void print_time(struct buffer *out, const struct type *type, const struct value *value);

/* What stands before and after the rows. */
struct text copy_header(const struct row_form *form);
struct text copy_trailer(const struct row_form *form);
#endif
