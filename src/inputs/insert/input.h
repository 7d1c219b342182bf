/* A query or a VALUES list as the input of a load: INSERT and CREATE TABLE AS SELECT. */
#ifndef LADE_INSERT_INPUT_H
#define LADE_INSERT_INPUT_H
#include "load/running.h"

extern const struct input_methods insert_input;

/* For other inputs that read a query. The first gives one clause's rows, the second all feeds. */
bool insert_open_query(struct load *load, const struct query_plan *query, struct source **out,
                       struct lade_error *err);
bool insert_open(struct load *load, struct lade_error *err);

bool plan_insert(const struct planner *planner, const struct statement *statement,
                 struct load_plan **out, struct lade_error *err);
/* CREATE TABLE AS SELECT, which completes the statement's table. */
bool plan_create_as_select(const struct planner *planner, const struct statement *statement,
                           struct load_plan **out, struct lade_error *err);
#endif
