/* Streams rows into a table with COPY. It holds on to those since its last savepoint. */
#ifndef LADE_POSTGRES_COPIER_H
#define LADE_POSTGRES_COPIER_H
#include "targets/postgres/effects.h"
#include "targets/postgres/encode.h"
#include "targets/sql/held_rows.h"

/* It starts zeroed but for the first five, and must not move. */
struct copier {
    struct schema *schema;
    const struct write_request *request;
    const struct row_form *form;
    const char *sql;
    struct names key_constraints;
    struct held_rows held;
    size_t sent;
    struct link_bisection bisection;
};

/* Sends the rows that were added to `held`. */
bool copier_send(struct copier *copier, struct lade_error *err);
/* Ends the COPY, so that all its rows are in the table, or rejected. */
bool copier_flush(struct copier *copier, struct lade_error *err);
void copier_close(struct copier *copier);
#endif
