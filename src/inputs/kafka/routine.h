/* What a Routine Load job's definition and properties mean. */
#ifndef LADE_PLAN_ROUTINE_H
#define LADE_PLAN_ROUTINE_H
#include "brokers/kafka/kafka.h"
#include "home/routines.h"
#include "plan/load_plan.h"

struct routine_limits {
    int64_t interval_seconds, rows, bytes; /* of a batch */
    int64_t errors;                        /* in a window */
    struct number ratio;
};

/* Where a partition starts. */
struct kafka_start {
    enum { START_AT_OFFSET, START_AT_BEGINNING, START_AT_END, START_AT_INSTANT } kind;
    int64_t value;
};

struct kafka_source {
    struct properties client; /* with those of its resource */
    bool names_group;         /* or else the group's name is lade's own */
    const char *topic;
    struct kafka_places partitions; /* none stands for all */
    struct kafka_start *starts;     /* one for each of those */
    struct kafka_start usual_start;
};

bool routine_read_limits(const struct properties *properties, struct routine_limits *out,
                         struct lade_error *err);
/* Fails unless the planner's user may reach those brokers so. */
bool routine_read_source(const struct planner *planner, const struct routine *routine,
                         struct kafka_source *out, struct lade_error *err);
/* Its statement, with all its properties. */
bool routine_recall(const struct routine *routine, struct arena *arena, struct ast_load *out,
                    struct lade_error *err);
/* The load of one batch, which no number of filtered rows fails. */
bool plan_routine_batch(const struct planner *planner, const struct routine *routine,
                        struct load_plan **out, struct lade_error *err);

/* That of such a plan, whose input_data must be set to a struct message_batch. */
extern const struct input_methods kafka_input;
#endif
