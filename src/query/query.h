/* Runs a SELECT. */
#ifndef LADE_QUERY_H
#define LADE_QUERY_H
#include "base/warnings.h"
#include "query/plan/select.h"

/* Where its rows go. */
enum query_use {
    QUERY_IS_SHOWN,
    QUERY_IS_LOADED,
    QUERY_OVERWRITES,
    QUERY_DECIDES,     /* it is a subquery of a statement that writes */
    QUERY_IS_ASSERTED, /* it is a subquery of the statement ASSERT */
};

/* Whether the lack of files could make the statement drop rows, or pass a check. */
static inline bool query_needs_files(enum query_use use)
{
    return use == QUERY_OVERWRITES || use == QUERY_DECIDES || use == QUERY_IS_ASSERTED;
}

/* Whether the statement acts on an answer whose rows nobody gets to see. */
static inline bool query_is_unseen(enum query_use use)
{
    return use == QUERY_DECIDES || use == QUERY_IS_ASSERTED;
}

/* Gives the rows of one of a query's scans, in place of its table. */
struct scan_stand_in {
    const struct scan_request *request;
    bool (*open)(void *context, struct source **out, struct lade_error *err);
    void *context;
};

struct query_settings {
    struct catalog *catalog;
    const struct cancel *cancel;
    struct warnings *warnings; /* complete once the source is closed; status tables need none */
    enum query_use use;
    const struct scan_stand_in *stand_in; /* optional */
    /* Optional. In a dry run it gets a table or database that is read without the changes to it. */
    const char **outdated;
};

/*
 * The plan, the catalog and the warnings outlive the source. Rows are first read in its next(), on
 * whatever thread that is. A column keeps the faults of the expression that made it, so that a load
 * can count them; a fatal fault fails the query.
 */
bool query_open(const struct query_plan *plan, const struct query_settings *settings,
                struct source **out, struct lade_error *err);
#endif
