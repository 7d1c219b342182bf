/* What the targets share in running SQL of their own. */
#ifndef LADE_TARGETS_NATIVE_H
#define LADE_TARGETS_NATIVE_H
#include "base/error.h"

static inline bool error_query_changed(struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "the columns of the query changed while the statement waited");
    return error_hint(err, "Run the statement again.");
}

static inline bool error_no_query(struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "a query must give rows, and may change nothing");
    return error_hint(err, "CALL EXECUTE_STMT runs other statements.");
}

static inline bool error_not_one_statement(struct lade_error *err)
{
    return error_set(err, ERROR_REFUSED, "the SQL must be exactly one statement");
}

static inline bool error_transaction_begun(struct lade_error *err)
{
    return error_set(err, ERROR_REFUSED,
                     "a statement commits by itself, and cannot begin a transaction");
}

static inline bool error_transaction_ended(struct lade_error *err)
{
    return error_set(err, ERROR_REFUSED,
                     "a step commits by itself, and cannot end its transaction");
}
#endif
