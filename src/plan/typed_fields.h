/*
 * The fields of typed files, such as Parquet. One that only feeds a column is cast from whatever
 * type each file gives it, so a folder may hold several versions of a schema. One that an
 * expression reads needs a type beforehand, and takes that of the first file.
 */
#ifndef LADE_TYPED_FIELDS_H
#define LADE_TYPED_FIELDS_H
#include "plan/load_plan.h"

/* Whether the slot is a field that some file may fill with values other than text. */
bool clause_may_type_field(const struct clause_plan *clause, size_t slot);

/* Before the mapping: gives the fields their types, if the clause has expressions. */
bool typed_fields_learn(const struct planner *planner, const struct ast_data *data,
                        struct file_set *files, struct lade_error *err);
/* After it: tells the readers what each field is for. */
bool typed_fields_settle(struct arena *arena, const struct clause_plan *clause,
                         struct read_request *request, struct lade_error *err);
#endif
