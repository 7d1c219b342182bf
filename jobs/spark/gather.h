/* Enters what the tasks report in the load's account, as if one process had read it all. */
#ifndef LADE_SPARK_GATHER_H
#define LADE_SPARK_GATHER_H
#include "jobs/spark/tasks.h"

/* It starts zeroed but for the first two. */
struct gathering {
    struct load *load;
    struct txn *txn;
    uint64_t lines_before; /* the next share of the file at hand */
    uint64_t rejects;
};

/* The tasks must come in order. */
bool gather_result(struct gathering *gathering, const struct spark_task *task,
                   const struct spark_result *result, struct lade_error *err);
bool gather_finish(struct gathering *gathering, struct lade_error *err);
#endif
