/* Makes a batch's columns from rows in the binary form of COPY, or from the server's text. */
#ifndef LADE_POSTGRES_DECODE_H
#define LADE_POSTGRES_DECODE_H
#include <endian.h>

#include "targets/postgres/types.h"

struct decoded_column {
    struct field field;
    char delimiter;      /* between the elements of an array */
    bool keeps_spelling; /* so a value whose spelling lade's type loses comes with its text */
    /* The type whose binary form it comes in, or PG_OTHER for the text that the server prints. */
    enum pg_type form;
};

/* It does not change once rows are read, so any threads may use it at once. */
struct decoder {
    const char *origin; /* for messages: a table's name in quotes, or "the query" */
    struct decoded_column *columns;
    size_t count;
    bool takes_verbatim; /* as in a scan_request */
};

/* For a table with these columns. Each starts with the form PG_OTHER. */
bool decoder_for_scan(const struct scan_request *request, const struct pg_columns *columns,
                      struct arena *arena, struct decoder *out, struct lade_error *err);
/*
 * Chooses the form of a column to which the server's description of a result gives the type `real`.
 * Returns what to select for it. `name` is SQL.
 */
const char *decoder_choose_form(struct decoded_column *column, Oid real, const char *name,
                                struct arena *arena);
/*
 * batch->encoded is a struct text for each row: its fields, each a length and the bytes. Values
 * borrow from those. Fields past the decoder's columns are left there, for take_field().
 */
bool decode_rows(const struct decoder *decoder, struct batch *batch, struct lade_error *err);
/* Makes the same values of one column from what the server prints. They may borrow from that. */
bool decode_printed(const struct decoder *decoder, size_t index, const struct text *texts,
                    size_t count, struct arena *arena, struct column *out, struct lade_error *err);
/* Removes a row's first field. `bytes` is NULL for a NULL. False if the row is too short. */
bool take_field(struct text *row, struct text *out);

/* Of 1 to 8 bytes, the most significant first, with a sign. */
static inline int64_t read_integer(const char *bytes, size_t size)
{
    uint64_t bits = 0;

    memcpy(&bits, bytes, size);
    return (int64_t)be64toh(bits) >> (64 - 8 * size);
}
#endif
