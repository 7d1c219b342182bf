/* Keeps the batches of a write in a file until the target may have them. */
#ifndef LADE_SPOOL_H
#define LADE_SPOOL_H
#include "targets/target.h"

struct spool;

/*
 * The batches have the request's columns, and origins. With a path, finishing its sink makes it
 * durable. Without one it is a scratch file in the folder, or for NULL in the system's.
 */
bool spool_create(const struct write_request *request, const char *folder, const char *path,
                  struct spool **out, struct lade_error *err);
/* Closing it closes the spool. Its write() needs no encode(). */
struct sink *spool_sink(struct spool *spool);
/* In place of the sink's write(), for the listed rows of a batch. */
bool spool_add_rows(struct spool *spool, const struct batch *batch, const uint32_t *rows,
                    size_t count, struct lade_error *err);
/* Gives the request back, without callbacks. Fails if the table no longer has its columns. */
bool spool_reopen(const char *path, const struct table_def *table, struct write_request *request,
                  struct spool **out, struct lade_error *err);
/* Writes all the batches of a finished spool in order, and finishes the sink. */
bool spool_drain(struct spool *spool, struct sink *sink, const struct cancel *cancel,
                 struct lade_error *err);
/* Of the last drain. */
uint64_t spool_count_rows(const struct spool *spool);
void spool_close(struct spool *spool);
#endif
