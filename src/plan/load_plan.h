/*
 * What a load will do, whichever statement asked for it. A plan is immutable data in the planner's
 * arena: its clock and zone are fixed, and it holds no open file or connection. Only the answers of
 * its subqueries are filled in while it runs.
 *
 * A clause works on numbered slots, each a column of the batch at hand. The first slots are its
 * input's fields, and each step fills the next slot from earlier ones.
 */
#ifndef LADE_LOAD_PLAN_H
#define LADE_LOAD_PLAN_H
#include "catalog/table/census.h"
#include "feed/file_set.h"
#include "plan/assertions.h"
#include "plan/deletion.h"
#include "plan/options.h"
#include "plan/spark.h"
#include "query/plan/subqueries.h"

struct alter_plan;
struct input_methods;

/* Has one of `files`, `query` and `values`, unless it is that of a clause of changes. */
struct input_plan {
    struct fields fields;
    const struct file_set *files;
    const struct query_plan *query;
    const struct values_plan *values;
    size_t value_rows;
};

/* How one column of the table gets its value. */
struct column_plan {
    const struct column_def *def;
    size_t slot;      /* NOT_FOUND if the load leaves the column out */
    size_t raw_slot;  /* the value before its cast, for messages */
    bool fed;         /* by the input, rather than by a default */
    bool is_known;    /* its slot has what the row gets, rather than the target or a stored row */
    bool direct;      /* by the field of its own name, so strict mode applies */
    bool from_source; /* the digits that its cast drops are the input's, so they count as altered */
    const char *how;  /* for EXPLAIN */
    const struct expr *instant; /* optional: what its wall time was computed from, by the slots */
    const char *field;          /* optional: the one field of a file whose text it is cast from */
    const struct spelling *spelling; /* optional: by which that cast reads text */
};

/* A row for which the condition is false is filtered. */
struct check_plan {
    struct ast_assertion written;
    const struct expr *condition;
    struct operands operands;
    const struct column_plan *column; /* optional: that of its first operand */
    /* Among the clause's. */
    size_t first_subquery, end_subquery;
};

/* What a load that reconciles knows of a clause. */
struct reconciling {
    bool keys_differ; /* no two rows of the input have one key in the table */
    bool is_shared;   /* the table has values that the input does not give, or others refer to it */
    /* A changed row is deleted and inserted again, so that two can swap a unique value. */
    bool replaces_rows;
};

/* The share of a table's rows that such a load may delete. */
struct delete_limit {
    struct number ratio;
    bool is_net; /* each row that it inserts makes up for one */
};

/*
 * A clause of changes gives rows that have come to its table, or gone from it, and no key twice.
 * Such clauses stand last, and those of one table together: one that overwrites, the deletes, the
 * rest.
 */
enum clause_change { CHANGE_NONE, CHANGE_DELETES, CHANGE_WRITES };

/* One input on its way to one table. */
struct clause_plan {
    struct input_plan input;
    struct table_ref table;
    size_t number; /* among the statement's clauses, from 0 */
    bool creates_table;
    /* Optional: what makes the table so. Clauses on one table share it. */
    const struct alter_plan *alter;
    bool drops_nan, drops_infinity;       /* as the target cannot store them */
    native_text_reader *read_native_text; /* the target's, or NULL */
    const bool *fields_used;              /* by anything after the preceding filter */
    const struct expr *preceding_filter;
    struct {
        const struct expr **items;
        size_t count;
    } steps;
    struct column_plan *columns; /* one for each of the table's */
    const struct expr *where;
    struct {
        struct check_plan *items;
        size_t count;
    } checks;
    const struct expr *delete_on;
    struct assertions assertions;
    struct subqueries *subqueries; /* optional; its input's too. Clauses may share them */
    const struct partition_set *partitions;
    const struct deletion *overwritten; /* the rows that go before any clause writes, or NULL */
    const struct partition_map *overwritten_where_loaded; /* for PARTITION (*), else NULL */
    struct write_request write;                           /* its callbacks are left unset */
    struct reconciling reconciling;
    enum clause_change change;
    struct names described; /* lines on the filters, for EXPLAIN */
};

/* What a replay asks before its commit, which uses it up. */
struct replay_check {
    uint64_t rejects;
    bool needs_rows, needs_same_count; /* or else it fails */
    uint64_t read_rows, loaded_rows;   /* the load sets these */
};

struct load_plan {
    const struct input_methods *input; /* its kind of input; see load/input.h */
    const void *input_data;            /* for those methods */
    const char *database, *label, *user, *comment;
    const char *statement; /* without secrets */
    const char *digest;    /* equal for statements that read the same input the same way */
    struct environment environment;
    struct load_options options;
    int64_t planning_micros; /* which count against the timeout */
    struct {
        struct clause_plan *items;
        size_t count;
    } clauses;
    bool spares_added_columns; /* its overwrite keeps the values that another program's columns hold
                                */
    /* Each clause but those of changes leaves a table of its own with its rows, and no others. */
    bool reconciles;
    struct delete_limit delete_limit;
    /* It fails rather than let a row replace another of its own, or set off an ON DELETE action. */
    bool keeps_every_row;
    /* It is one of very many that a position accounts for, and gets no history and no report. */
    bool is_unlisted;
    struct replay_check *replay;    /* NULL unless it is one */
    struct names uncarried;         /* what the input's source has, and the tables do not get */
    const struct spark_plan *spark; /* if it runs there */
    struct names warnings;
};

static inline size_t load_plan_first_change(const struct load_plan *plan)
{
    size_t first = 0;

    while (first < plan->clauses.count && !plan->clauses.items[first].change)
        first++;
    return first;
}

/* Appends a line for each step. */
void load_plan_describe(const struct load_plan *plan, struct buffer *out);
#endif
