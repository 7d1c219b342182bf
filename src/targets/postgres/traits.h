/* What the real table has that bears on how its rows are written, whoever made it. */
#ifndef LADE_POSTGRES_TRAITS_H
#define LADE_POSTGRES_TRAITS_H
#include "targets/postgres/schema.h"

struct table_traits {
    bool is_view;
    bool has_constraints; /* a CHECK, or an index beside the key's that can refuse a row */
    /* It is no ordinary table, or has triggers, foreign keys, rules, policies or children. */
    bool is_special;
    /* The rest hold only for a special one. */
    bool is_remote;                 /* a foreign table, or a view of one */
    bool has_children;              /* by inheritance, under which a key need not be unique */
    bool has_row_security;          /* that applies to this role */
    bool may_hide_rows;             /* by its policies */
    bool hides_all_rows;            /* no policy lets it see any */
    bool can_stage;                 /* this role may create temporary tables */
    bool is_readable;               /* by this role */
    bool has_triggers;              /* other than those of constraints */
    bool refers_to_itself;          /* by a foreign key that is not deferred */
    const char *rule, *insert_rule; /* the name of one, or NULL */
};

bool traits_find(struct schema *schema, const struct table_def *table, struct arena *arena,
                 struct table_traits *out, struct lade_error *err);
/* Only `may_hide_rows`, on any link. `name` is SQL. */
bool traits_may_hide_rows(struct link *link, const char *name, bool *out, struct lade_error *err);
#endif
