/* What the files that alter a table have in common. */
#ifndef LADE_MYSQL_ALTER_H
#define LADE_MYSQL_ALTER_H
#include "targets/mysql/table_text.h"
#include "targets/mysql/types.h"

/* What becomes of a column of the new definition. */
struct my_fate {
    const struct my_column *old;        /* NULL if it is added */
    const struct column_change *retype; /* or NULL */
    const struct column_change *add;    /* or NULL */
    const char *helper; /* the column that takes its converted values, as SQL; or NULL */
};

struct my_alteration {
    struct my_database *database;
    const struct schema_change *change;
    const char *table; /* as SQL */
    /* As the table is. */
    struct my_columns columns;
    struct my_indexes indexes;
    struct my_parts parts;
    /* For each column of the new definition. */
    struct my_columns laid;
    struct my_fate *fates;
    /* Those of the one ALTER TABLE that makes the change, and of one that tidies up after it. */
    struct names actions, afterwards;
};

/* alter_plan.c. It changes nothing, and refuses what is known to fail. */
bool my_plan_alteration(struct my_alteration *alteration, struct arena *arena,
                        struct lade_error *err);
/* Whether each value needs lade's cast, and so the column a helper. */
bool my_step_converts(const struct column_change *step);
bool my_is_own_key(const struct my_alteration *alteration, const struct my_index *index);
bool my_drops_index(const struct my_alteration *alteration, const struct my_index *index);

/* dependents.c */
bool my_check_dependents(const struct my_alteration *alteration, struct arena *arena,
                         struct lade_error *err);

/* Rows that pass through lade, a page at a time, and go back by an INSERT. */
struct my_rewriting {
    const char *select; /* its WHERE ends with the name of its first column, a key of bytes */
    const char *insert; /* up to and with VALUES */
    /* Sets *out to the values of the new row as SQL, or leaves the row out. */
    bool (*rewrite)(const void *context, const struct text *cells, struct arena *arena,
                    const char **out, struct lade_error *err);
    const void *context;
};

/* conversion.c */
bool my_rewrite_rows(struct my_link *link, const struct my_rewriting *rewriting,
                     struct lade_error *err);
/* Fills the helper of the column at this index. */
bool my_convert_column(const struct my_alteration *alteration, size_t index, struct arena *arena,
                       struct lade_error *err);

/* deleted_keys.c: stores them as pending, if the table has some and they change. */
bool my_convert_deleted_keys(const struct my_alteration *alteration, struct arena *arena,
                             bool *converted, struct lade_error *err);
#endif
