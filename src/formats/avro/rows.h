/* From the content of an Avro block to Arrow's arrays. */
#ifndef LADE_AVRO_ROWS_H
#define LADE_AVRO_ROWS_H
#include "base/cancel.h"
#include "formats/avro/builder.h"
#include "formats/avro/schema.h"

/* What is read of each row of a file. It never changes, so threads share it. */
struct avro_projection {
    const struct avro_type *row;
    struct shape *shapes; /* for each field; without a type if the field is passed over */
    size_t max_record_bytes;
    const struct cancel *cancel;
};

struct avro_rows;

/* Borrows the projection. */
struct avro_rows *avro_rows_open(const struct avro_projection *projection);
/* Whether so many bytes of content can be so many rows. */
bool avro_rows_check_count(const struct avro_rows *rows, uint64_t count, size_t size,
                           struct lade_error *err);
/* Takes a row off the content. `number` is for messages. After a failure it can only be closed. */
bool avro_rows_add(struct avro_rows *rows, struct text *content, uint64_t number,
                   struct lade_error *err);
/* Whether the rows so far are as much as a batch should hold. */
bool avro_rows_are_heavy(const struct avro_rows *rows);
/* The struct of the fields that are read, with the rows so far. See builder_finish(). */
struct arrow_array avro_rows_take(struct avro_rows *rows, struct arena *scratch,
                                  struct arena *lasting);
void avro_rows_close(struct avro_rows *rows);
#endif
