/* What SYNC TABLE carries, for the files of this folder. */
#ifndef LADE_SYNC_H
#define LADE_SYNC_H
#include "ddl/alter_plan.h"
#include "inputs/sync/input.h"
#include "inputs/sync/state.h"

/* What a mirror knows or wants, and no statement can say. */
struct sync_wishes {
    struct names omitted_columns;
    bool omits_new_columns;       /* those that a destination which exists lacks */
    struct properties column_ids; /* of the source's columns, by name; a rename keeps them */
};

struct sync {
    const struct planner *planner;
    const struct statement *statement;
    struct sync_wishes wishes;
    struct table_ref source; /* its `def` is this SYNC's own, and says how it is read */
    const char *source_kind;
    bool is_same_kind; /* as the destination's target */
    bool is_surveyed;  /* the source's types are those that its values have needed */
    const char *database;
    struct target *target;
    struct table_ref destination; /* its `def` is NULL if there is none yet */
    bool creates_destination;
    const struct names *keys;       /* optional: those that a new destination gets */
    const struct alter_plan *alter; /* of the destination, or NULL */
    struct ast_select query;        /* with a named result for each column that is carried */
    struct fields carried;
    struct sync_state state; /* of the destination, as the plan found it */
    const char *source_url;
    const char *columns, *earlier_columns; /* a line for each; NULL before the first sync */
    struct properties former_names;        /* in `earlier_columns`, by the names of today */
    struct names notes;                    /* which sync_plan_schema() adds to `columns` */
    struct names warnings;                 /* of what becomes of the destination's columns */
};

#define AFRESH_HINT                                                                                \
    "Sync into a new table. TRUNCATE TABLE starts afresh too, but rows that only the destination " \
    "still has will go."

extern const char *const sync_property_names[];

/*
 * What a copy of the whole database takes, and what it leaves: views, materialized views and
 * foreign tables. A partitioned table is one table.
 */
bool sync_list_tables(struct target *target, struct arena *arena, struct names *tables,
                      struct names *views, struct lade_error *err);
bool sync_study(const struct planner *planner, const struct statement *statement, struct sync *out,
                struct lade_error *err);
bool sync_study_with(const struct planner *planner, const struct statement *statement,
                     struct sync_wishes wishes, struct sync *out, struct lade_error *err);
/* The content of the destination's position of that name; NULL if it has none. */
const char *sync_recall(const struct sync *sync, const char *name);
/* Whether the last SYNC from this source wrote that position. */
bool sync_is_current(const struct sync *sync, const char *name);
/* Fills in what the record says of the mark, all but its bound. */
bool sync_recall_mark(const struct sync *sync, const struct column_def *by,
                      struct sync_record *record, struct names *warnings, struct lade_error *err);
/* The type that the column had at the last sync, or NULL. */
const char *sync_earlier_type(const struct sync *sync, const char *column);
/* A further line of `columns`: a sign, a name, and what is to be said of that. */
void sync_add_note(struct sync *sync, const char *sign, const char *name, const char *note);
/* What the last sync said so, or NULL. */
const char *sync_find_note(const struct sync *sync, const char *sign, const char *name);
/* The source's column that the carried one copies as it is, or NULL. */
const struct column_def *sync_origin(const struct sync *sync, size_t index);

/* Nodes of a query, at the statement's place. */
const struct ast_expr *sync_column(const struct sync *sync, const char *table, const char *name);
const struct ast_expr *sync_call(const struct sync *sync, const char *name,
                                 const struct ast_expr *a, const struct ast_expr *b);
/* Either may be NULL. */
const struct ast_expr *sync_both(const struct sync *sync, const struct ast_expr *a,
                                 const struct ast_expr *b);
#endif
