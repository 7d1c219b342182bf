/* LOAD ... WITH RESOURCE, where the resource is a Spark cluster. */
#ifndef LADE_PLAN_SPARK_H
#define LADE_PLAN_SPARK_H
#include "catalog/planner.h"

struct load_plan;

struct spark_plan {
    const char *resource;
    struct properties settings; /* Spark's own; they may hold secrets */
    const char *submit;         /* the path of spark-submit, or NULL */
    const char *program;        /* that of lade on the workers, or NULL */
    int64_t task_bytes;         /* 0 if it is left to lade */
    /* What a task needs to plan the same. The statement has its secrets. */
    struct text statement;
    const char *database, *folder;
};

bool resource_is_spark(const struct properties *resource);
bool spark_check_resource(const struct properties *resource, struct lade_error *err);

/*
 * If the WITH clause names a Spark resource, this sets *out, and leaves the clause with what says
 * how to reach the files.
 */
bool plan_spark(const struct planner *planner, const struct statement *statement,
                struct ast_storage *storage, const struct spark_plan **out, struct lade_error *err);
/* Refuses, by name, what the tasks of one job cannot do. */
bool spark_check_load(const struct load_plan *load, const struct target *target,
                      struct lade_error *err);
#endif
