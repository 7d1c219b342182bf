/* Turns the rows of the binary protocol into columns. Its FLOATs, unlike those of text, are exact.
 */
#ifndef LADE_MYSQL_ROWS_H
#define LADE_MYSQL_ROWS_H
#include "targets/mysql/types.h"

/* How the server sends a column. */
struct my_field {
    enum enum_field_types wire;
    struct my_type own;
    const struct type *type; /* that its values have before any cast */
};

/* What is the same for all rows of a result. */
struct my_shape {
    const struct fields *columns; /* what the first fields become */
    struct my_field *fields;
    size_t field_count;
    const struct scan_request *request; /* NULL for a query */
};

struct my_field my_field_of(const MYSQL_FIELD *field, struct arena *arena);
/*
 * Makes the columns of a batch whose block has a packet for each row, each after its length in a
 * size_t. Their texts point into the block.
 */
bool my_decode_rows(const struct my_shape *shape, struct batch *batch, struct lade_error *err);
/*
 * One of those columns, from its values as the protocol has them, without their lengths. Numbers
 * and times are followed by BLOCK_PADDING bytes. The result may borrow from `cells`.
 */
bool my_decode_column(const struct my_shape *shape, size_t index, struct column cells,
                      struct arena *arena, struct column *out, struct lade_error *err);
#endif
