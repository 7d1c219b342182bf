/* Receives the rows of a SELECT in one stream, in the form that decode_rows() takes. */
#ifndef LADE_POSTGRES_COPY_OUT_H
#define LADE_POSTGRES_COPY_OUT_H
#include "targets/postgres/link.h"
#include "types/batch.h"

/* The link can do nothing else from the start to the end, and must be closed to stop early. */
struct copy_out {
    struct link *link;
    size_t most_rows; /* of a batch */
    uint64_t rows;
    bool has_header, has_ended;
};

bool copy_out_start(struct copy_out *copy, struct link *link, const char *select, size_t width,
                    struct lade_error *err);
/* A raw batch, which may have no rows. Only once the server has confirmed them all has it ended. */
bool copy_out_next(struct copy_out *copy, struct batch **out, struct lade_error *err);
#endif
