/* Keeps the batches of a write in a temporary file until the target may have them. */
#ifndef LADE_SPOOL_H
#define LADE_SPOOL_H
#include "targets/target.h"

struct spool;

/* The batches have the request's columns, and origins. */
bool spool_open(const struct write_request *request, const struct cancel *cancel,
                struct spool **out, struct lade_error *err);
/* Copies the rows, so the caller may free the batch on return. */
bool spool_append(struct spool *spool, const struct batch *batch, struct lade_error *err);
/* Writes them all in order, and finishes the sink. */
bool spool_drain(struct spool *spool, struct sink *sink, struct lade_error *err);
void spool_close(struct spool *spool);
#endif
