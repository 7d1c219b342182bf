/*
 * Streams rows into a table with COPY. It holds on to those since its last savepoint, so that when
 * the server refuses one, it can find which, and send the others again.
 */
#ifndef LADE_POSTGRES_COPIER_H
#define LADE_POSTGRES_COPIER_H
#include "targets/postgres/effects.h"
#include "targets/postgres/encode.h"

/* It starts zeroed but for the first five, and must not move. */
struct copier {
    struct schema *schema;
    const struct write_request *request;
    const struct row_form *form;
    const char *sql;
    struct names key_constraints;
    struct buffer bytes, raws, rows; /* the last holds a struct held_row for each */
    size_t sent;
    struct link_bisection bisection;
};

/* The row's bytes are those added to copier->bytes since the last one. */
void copier_note_row(struct copier *copier, size_t end, size_t input, struct origin origin);
/* Sends the rows that were noted. */
bool copier_send(struct copier *copier, struct lade_error *err);
/* Ends the COPY, so that all its rows are in the table, or rejected. */
bool copier_flush(struct copier *copier, struct lade_error *err);
void copier_close(struct copier *copier);
#endif
