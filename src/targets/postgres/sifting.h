/* Finds the rows that the server refuses, by trying ever smaller runs of them. */
#ifndef LADE_POSTGRES_SIFTING_H
#define LADE_POSTGRES_SIFTING_H
#include "targets/postgres/link.h"

#define SIFTING_SAVEPOINT "SAVEPOINT lade_run"

struct sifting {
    struct link *link;
    /* Applies the rows from `first` up to `end`. */
    bool (*apply)(void *context, uint64_t first, uint64_t end, struct lade_error *err);
    /* The error is the server's. Failing ends the sifting. */
    bool (*refuse)(void *context, uint64_t row, const struct link *fault, struct lade_error *err);
    void *context;
};

/* Ends the savepoint: keeps its work if `ok`, and otherwise drops it, if a row is to blame. */
bool settle_savepoint(struct link *link, bool ok, struct lade_error *err);
/* Applies all of them that can be, in order. */
bool sift(const struct sifting *sifting, uint64_t count, struct lade_error *err);
#endif
