/*
 * The rows that a clause has loaded, in the columns that its assertions read. They wait on disk,
 * since the target may refuse a row until its write has finished, and no aggregate can take one
 * back.
 */
#ifndef LADE_LOADED_ROWS_H
#define LADE_LOADED_ROWS_H
#include "plan/load_plan.h"

struct loaded_rows;

/* Thread-safe. The batch has the columns that the clause writes, and its arena takes the result. */
struct text loaded_rows_pack(const struct clause_plan *clause, struct batch *batch);

/* The rest belongs to the writer's thread. */
struct loaded_rows *loaded_rows_new(const struct clause_plan *clause);
const struct clause_plan *loaded_rows_clause(const struct loaded_rows *rows);
bool loaded_rows_add(struct loaded_rows *rows, const struct batch *batch, struct text packed,
                     struct lade_error *err);
/* If this fails, loaded_rows_open() does. */
void loaded_rows_take_back(struct loaded_rows *rows, size_t input, const struct origin *origin);
/* Gives those that are left, once, in the order of their files and lines. */
bool loaded_rows_open(struct loaded_rows *rows, const struct cancel *cancel, struct source **out,
                      struct lade_error *err);
void loaded_rows_free(struct loaded_rows *rows);
#endif
