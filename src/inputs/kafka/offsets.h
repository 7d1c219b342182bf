/*
 * A Routine Load job's offsets and figures are positions of its table, and commit with its rows.
 * A batch commits only from the offsets that it started at, so of two runners one fails.
 */
#ifndef LADE_OFFSETS_H
#define LADE_OFFSETS_H
#include "brokers/kafka/kafka.h"
#include "home/routines.h"
#include "inputs/kafka/fingerprint.h"
#include "inputs/kafka/messages.h"

struct offset_move {
    int64_t from;
    /* Of what came before the batch, or else of its first message. The log must still have that. */
    struct fingerprint anchor;
    struct fingerprint to;
};

struct message_batch {
    const struct routine *routine;
    const char *topic;
    struct messages *messages;
    int64_t count, bytes;
    struct {
        struct offset_move *items;
        size_t count;
    } moves;
};

/*
 * Says where partitions start, and with `forgets_others` that all others start at 0. It is also
 * what makes the target know the job.
 */
bool offsets_place(struct target *target, const struct routine *routine, const char *topic,
                   const struct fingerprints *starts, bool forgets_others,
                   const struct cancel *cancel, struct lade_error *err);
/* Fails with ERROR_NOT_FOUND if the table was dropped since that. */
bool offsets_check_known(struct target *target, const struct routine *routine,
                         struct lade_error *err);
/* Gives each place its offset, which is 0 in a partition that is new, and the job its figures. */
bool offsets_read(struct target *target, struct routine *routine, const char *topic,
                  struct kafka_places *places, struct lade_error *err);
/* Those of the places that offsets_read() gave. One that was never stored has no stamps. */
bool offsets_read_fingerprints(struct target *target, const struct routine *routine,
                               const char *topic, const struct kafka_places *places,
                               struct arena *arena, struct fingerprints *out,
                               struct lade_error *err);

/* For a batch without messages. */
bool offsets_commit(struct target *target, const struct message_batch *batch,
                    const struct cancel *cancel, struct lade_error *err);
/* For a load's transaction: before its rows, and after. */
bool offsets_move(const struct message_batch *batch, struct txn *txn, struct lade_error *err);
bool offsets_count(const struct message_batch *batch, struct txn *txn,
                   const struct row_counts *counts, int64_t elapsed, struct lade_error *err);
#endif
