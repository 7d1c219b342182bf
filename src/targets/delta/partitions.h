/*
 * Sorts rows into their partitions, on disk once they are many. Each partition then gets files of
 * a good size, one file at a time, however the rows were mixed.
 */
#ifndef LADE_DELTA_PARTITIONS_H
#define LADE_DELTA_PARTITIONS_H
#include "targets/delta/files.h"

struct partitioner;
struct packed_rows;

/* The types of the stored columns, as batches have them. All must outlive the partitioner. */
struct partitioner *partitioner_open(struct delta_txn *txn, const struct metadata *metadata,
                                     const struct fields *stored);
/* From all of the table's columns. Thread-safe. */
const struct packed_rows *partitioner_pack(const struct partitioner *partitioner,
                                           const struct column *columns, size_t rows,
                                           struct arena *arena);
bool partitioner_add(struct partitioner *partitioner, const struct packed_rows *rows,
                     struct lade_error *err);
/* Writes the files. */
bool partitioner_finish(struct partitioner *partitioner, struct lade_error *err);
void partitioner_close(struct partitioner *partitioner);
#endif
