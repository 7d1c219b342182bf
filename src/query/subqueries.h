/* Runs the subqueries of a statement, and keeps their answers while it needs them. */
#ifndef LADE_SUBQUERIES_H
#define LADE_SUBQUERIES_H
#include "query/plan/subqueries.h"
#include "query/query.h"

/* What the rows of all of a statement's IN subqueries may keep in memory. */
#define SUBQUERY_MEMORY_BYTES (16 * MiB)

/* Each of these takes NULL for a list without any. */

/*
 * Does nothing if they have been run, and not released. The caller must hold no transaction, for
 * which a query could wait. Unless the use is QUERY_IS_SHOWN, a file that is missing is an error.
 */
bool subqueries_run(struct subqueries *subqueries, const void *owner,
                    const struct query_settings *settings, size_t most_bytes,
                    struct lade_error *err);
/* Frees the answers if that owner has run them, whether or not that succeeded. */
void subqueries_release(struct subqueries *subqueries, const void *owner);
/* Fails if an expression could not read an answer, in which case its results are worthless. */
bool subqueries_check(const struct subqueries *subqueries, struct lade_error *err);
/* Checks and releases them, with a warning if a dry run has misled one. */
bool subqueries_finish(struct subqueries *subqueries, const void *owner, struct warnings *warnings,
                       struct lade_error *err);
/* In a dry run: what one of those from `first` up to `end` has read in a stale state, or NULL. */
const char *subqueries_find_outdated(const struct subqueries *subqueries, size_t first, size_t end);
/* Says so, unless `outdated` is NULL. */
void subqueries_warn_of_outdated(const char *outdated, struct warnings *warnings);

/* Appends a value as a message shows it: cut short, and in quotes unless it is a number or NULL. */
void describe_value(struct buffer *out, const struct column *column, size_t row,
                    const struct zone *zone);
#endif
