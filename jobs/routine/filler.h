/* Fills a job's next batch on a thread of its own, while the one before it commits. */
#ifndef LADE_FILLER_H
#define LADE_FILLER_H
#include "inputs/kafka/offsets.h"
#include "inputs/kafka/routine.h"

/* All that it points to outlives the filler. */
struct filler_settings {
    struct kafka *kafka;
    const char *topic, *folder;
    struct routine_limits limits;
    struct fingerprints starts; /* a partition that is assigned later starts at 0 */
};

struct filled_batch {
    struct arena arena;
    struct message_batch batch;
    struct lade_error failure; /* if it has a code, nothing comes after this batch */
    bool is_out_of_range;      /* the failure is that Kafka does not have the offset at `wanted` */
    struct kafka_place wanted;
};

struct filler;

bool filler_start(const struct filler_settings *settings, struct filler **out,
                  struct lade_error *err);
/* It waits only briefly, and then gives NULL. */
struct filled_batch *filler_take(struct filler *filler);
/* Makes the batch that is being filled the last, with that failure. Only the first call counts. */
void filler_fail(struct filler *filler, const struct lade_error *failure);
void filled_batch_free(struct filled_batch *filled);
void filler_stop(struct filler *filler);
#endif
