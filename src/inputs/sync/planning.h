/* How a SYNC that has been studied becomes the clauses of a load, for the files of this folder. */
#ifndef LADE_SYNC_PLANNING_H
#define LADE_SYNC_PLANNING_H
#include "inputs/sync/sync.h"

#define MARK_FIELD "__MARK__"

/* planning.c: a plan without clauses. `own_properties` are known beside those of every SYNC. */
bool sync_start_plan(const struct planner *planner, const struct statement *statement,
                     const char *const *own_properties, struct sync_job *job,
                     struct load_plan **out, struct lade_error *err);
/* Notes that the load writes to this destination, and passes on the warnings. */
struct sync_record *sync_add_record(const struct sync *sync, struct sync_job *job,
                                    struct load_plan *load);
bool sync_add_clause(const struct sync *sync, const struct ast_select *query,
                     struct load_plan *load, struct lade_error *err);
void sync_add_result(const struct sync *sync, struct ast_select *query, const char *name,
                     const struct ast_expr *value);
const struct ast_expr *sync_constant(const struct sync *sync, enum ast_kind kind, struct text text);
/* True where the condition is false or NULL. */
const struct ast_expr *sync_fails(const struct sync *sync, const struct ast_expr *condition);
bool sync_is_keyed(const struct sync *sync);
/* Of a column that the destination has. */
const struct type *sync_destination_type(const struct sync *sync, const char *name);
/* Whether no two rows of the source can have one key in the destination. */
bool sync_keys_differ(const struct sync *sync);

/* removals.c: a clause that deletes the destination's keys that the rows have, or that they lack.
 */
enum removed_keys { KEYS_AMONG_ROWS, KEYS_NOT_AMONG_ROWS };
bool sync_add_removals(const struct sync *sync, const struct ast_select *rows,
                       enum removed_keys which, struct load_plan *load, struct lade_error *err);

/* replacing.c: afterwards the destination has the source's rows, and no others. */
bool sync_plan_whole(const struct sync *sync, struct load_plan *load, struct lade_error *err);
/* increment.c */
bool sync_plan_increment(const struct sync *sync, struct sync_record *record,
                         struct load_plan *load, struct lade_error *err);

/* database.c: sync_start_plan() with the properties and the defaults of SYNC DATABASE. */
bool sync_start_database_plan(const struct planner *planner, const struct statement *statement,
                              struct sync_job *job, struct load_plan **out, struct lade_error *err);
/* Adds to the plan what a new copy will lack. */
bool sync_note_uncarried(const struct sync *sync, struct target *source, struct load_plan *load,
                         struct lade_error *err);
/* Gives the error that table as its place, and says how to do without it. Returns false. */
bool sync_blame_table(const char *name, struct lade_error *err);

/* table.c and database.c */
bool plan_sync_table(const struct planner *planner, const struct statement *statement,
                     struct load_plan **out, struct lade_error *err);
bool plan_sync_database(const struct planner *planner, const struct statement *statement,
                        struct load_plan **out, struct lade_error *err);
#endif
