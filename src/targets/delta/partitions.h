/*
 * Sorts rows into their partitions, on disk once they are many. Each partition then gets files of
 * a good size, one file at a time, however the rows were mixed.
 */
#ifndef LADE_DELTA_PARTITIONS_H
#define LADE_DELTA_PARTITIONS_H
#include "targets/delta/files.h"

struct partition_sorter;
struct packed_rows;

/* The types of the stored columns, as batches have them. All must outlive the sorter. */
struct partition_sorter *sorter_open(struct delta_txn *txn, const struct metadata *metadata,
                                     const struct fields *stored);
/* From all of the table's columns. Thread-safe. */
const struct packed_rows *sorter_pack(const struct partition_sorter *sorter,
                                      const struct column *columns, size_t rows,
                                      struct arena *arena);
bool sorter_add(struct partition_sorter *sorter, const struct packed_rows *rows,
                struct lade_error *err);
/* Writes the files. */
bool sorter_finish(struct partition_sorter *sorter, struct lade_error *err);
void sorter_close(struct partition_sorter *sorter);
#endif
