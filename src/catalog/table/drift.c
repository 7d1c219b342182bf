/*
 * What lade makes of a table that has drifted:
 *
 *   a column was added      The definition holds. Writes leave that column to the table.
 *   a type was changed      The definition holds, with that column's real type.
 *   it is another table     It is taken as it is found, like any table that lade did not create.
 *   the key or a column     Loads are refused, since rows would stop merging, or lose a value,
 *   of a keyed one is gone  without a word.
 */
#include "catalog/table/drift.h"

#include <strings.h>

#include "catalog/table/define.h"

#define FORGET_HINT                                                                                \
    "To have lade take the table as it finds it, delete its row from the table lade_tables."

const struct column_def *drift_real_column(const struct table_def *real, const char *name)
{
    for (size_t i = 0; i < real->columns.count; i++)
        if (strcmp(real->columns.items[i].name, name) == 0)
            return &real->columns.items[i];
    return NULL;
}

bool drift_type_matches(const struct target *target, const struct column_def *real,
                        const struct type *type)
{
    struct arena arena = { 0 };
    bool matches = strcasecmp(real->declared, target->methods->declare_type(type, &arena)) == 0;

    arena_free(&arena);
    return matches;
}

const char *column_declaration(const struct target *target, const struct column_def *column,
                               struct arena *arena)
{
    if (column->declared || !target->methods->declare_type)
        return column->declared;
    return target->methods->declare_type(column->type, arena);
}

bool drift_column_was_added(const struct table_ref *table, const char *name)
{
    return table->real && table_find_column(table->real, name) != NOT_FOUND &&
           table_find_column(table->def, name) == NOT_FOUND;
}

const char *drift_find_added(const struct table_ref *table)
{
    for (size_t i = 0; table->real && i < table->real->columns.count; i++) {
        const struct column_def *column = &table->real->columns.items[i];

        if (!column->generated && drift_column_was_added(table, column->name))
            return column->name;
    }
    return NULL;
}

bool drift_column_was_removed(const struct table_ref *table, const char *name)
{
    return table->defined && table_find_column(table->defined, name) != NOT_FOUND &&
           table_find_column(table->def, name) == NOT_FOUND;
}

bool drift_refuse_removed(const struct table_ref *table, const char *name, struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "another program has removed or renamed column \"%s\" of \"%s\"",
              name, table->defined->name);
    return error_hint(err, "Tell lade of that with the same ALTER TABLE ... DROP COLUMN or RENAME "
                           "COLUMN. " FORGET_HINT);
}

/* The first column of the definition that the real table lacks, or NULL. */
static const char *find_removed(const struct table_ref *table)
{
    for (size_t i = 0; i < table->defined->columns.count; i++)
        if (!drift_real_column(table->real, table->defined->columns.items[i].name))
            return table->defined->columns.items[i].name;
    return NULL;
}

/* The first that it has with another type, or NULL. */
static const char *find_retyped(const struct target *target, const struct table_ref *table)
{
    for (size_t i = 0; i < table->defined->columns.count; i++) {
        const struct column_def *column = &table->defined->columns.items[i];
        const struct column_def *real = drift_real_column(table->real, column->name);

        if (real && !drift_type_matches(target, real, column->type))
            return column->name;
    }
    return NULL;
}

static bool has_its_key(const struct stored_table *stored, const struct table_def *defined)
{
    const struct names *primary = &stored->real->keys;

    if (defined->model == MODEL_DUPLICATE || stored->has_own_unique_key)
        return true;
    for (size_t i = 0; i < primary->count; i++) {
        bool is_renamed = table_find_column(defined, primary->items[i]) == NOT_FOUND;

        if (!is_renamed && names_find(&defined->keys, primary->items[i]) == NOT_FOUND)
            return false;
        if (is_renamed && i < defined->keys.count &&
            drift_real_column(stored->real, defined->keys.items[i]))
            return false;
    }
    return primary->count == defined->keys.count;
}

/* Fails if the definition makes no sense with those types, as with a SUM of text. */
static bool adopt_real_types(const struct planner *planner, const struct target *target,
                             struct table_ref *table, struct lade_error *err)
{
    struct table_def *def;

    if (!table_from_sql(planner, table->definition, &def, err))
        return false;
    for (size_t i = 0; i < def->columns.count; i++) {
        struct column_def *column = &def->columns.items[i];
        const struct column_def *real = drift_real_column(table->real, column->name);

        if (drift_type_matches(target, real, column->type))
            continue;
        if (column->hidden)
            return error_set(err, ERROR_REFUSED, "it is lade's own");
        column_take_type(column, real);
    }
    if (!table_complete(planner, def, err))
        return false;
    table->def = def;
    return true;
}

/* The table can still be read, as it is. */
static void refuse_loads(struct table_ref *table, const struct lade_error *reason,
                         struct arena *arena)
{
    table->def = table->real;
    table->refusal = arena_copy(arena, reason, sizeof *reason);
}

bool drift_reconcile(const struct planner *planner, const struct target *target,
                     const struct stored_table *stored, struct table_ref *out,
                     struct lade_error *err)
{
    struct table_def *defined = NULL;
    struct lade_error reason, conflict;

    if (stored->definition && !table_from_sql(planner, stored->definition, &defined, err))
        return false;
    *out = (struct table_ref){ .database = out->database,
                               .def = defined ? defined : stored->real,
                               .defined = defined,
                               .real = stored->real,
                               .definition = stored->definition,
                               .refusal = stored->refusal,
                               .warning = stored->warning };
    if (!defined || !stored->real)
        return true;

    const char *removed = find_removed(out), *retyped = find_retyped(target, out);
    const bool keeps_key = has_its_key(stored, defined);

    if ((removed && defined->model == MODEL_DUPLICATE) || ((removed || retyped) && !keeps_key)) {
        out->def = stored->real;
        out->warning =
            arena_printf(planner->arena,
                         "another program has changed table \"%s\" (column \"%s\" %s), so lade "
                         "goes by the table as it is, and no longer by its CREATE TABLE",
                         defined->name, removed ? removed : retyped,
                         removed ? "is gone" : "has another type, and the key is gone");
    } else if (removed) {
        drift_refuse_removed(out, removed, &reason);
        refuse_loads(out, &reason, planner->arena);
    } else if (!keeps_key) {
        error_set(&reason, ERROR_REFUSED, "another program has removed the unique key of \"%s\"",
                  defined->name);
        error_hint(&reason, "Give it a primary key on the same columns again. " FORGET_HINT);
        refuse_loads(out, &reason, planner->arena);
    } else if (retyped && !adopt_real_types(planner, target, out, &conflict)) {
        error_set(&reason, ERROR_REFUSED,
                  "another program has changed the type of column \"%s\" of \"%s\": %s", retyped,
                  defined->name, conflict.cause);
        error_hint(&reason, "Give the column its type back. " FORGET_HINT);
        refuse_loads(out, &reason, planner->arena);
    }
    return true;
}
