/* Checks that a topic still goes on from what a job has read of it, and says what to do if not. */
#ifndef LADE_CONTINUITY_H
#define LADE_CONTINUITY_H
#include "inputs/kafka/offsets.h"

/* Whether a failure of these checks says that it does not, rather than that Kafka did not answer.
 */
bool continuity_is_broken(const struct lade_error *err);

/* Like kafka_list_partitions(), for a topic that was there before. */
bool continuity_list_partitions(struct kafka *kafka, struct arena *arena, struct kafka_places *out,
                                struct lade_error *err);
/* That the partition is among all that the topic has. */
bool continuity_check_partition(int32_t partition, const struct kafka_places *all,
                                struct lade_error *err);
/* That the partition can be read from there. */
bool continuity_check_range(struct kafka *kafka, struct kafka_place next, struct lade_error *err);
/* That no log has other messages where these were, or ends before them. */
bool continuity_check(struct kafka *kafka, const struct fingerprints *fingerprints,
                      struct lade_error *err);
/* That the batch has only messages of the logs that were read before it, even if those are gone. */
bool continuity_check_batch(struct kafka *kafka, const struct message_batch *batch,
                            struct lade_error *err);
#endif
