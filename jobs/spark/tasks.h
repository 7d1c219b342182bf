/* Divides a load's files among tasks: small ones together, and large ones in shares. */
#ifndef LADE_SPARK_TASKS_H
#define LADE_SPARK_TASKS_H
#include "jobs/spark/messages.h"
#include "load/running.h"

struct spark_task {
    struct spark_order order;
    const struct listed_file *files; /* the feed's, one for each of the order's */
};

struct spark_tasks {
    struct spark_task *items;
    size_t count;
};

/* In the order in which one process would read them. */
bool spark_tasks_plan(const struct load *load, struct arena *arena, struct spark_tasks *out,
                      struct lade_error *err);
#endif
