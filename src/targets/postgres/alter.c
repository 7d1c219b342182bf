/* Changes a table's columns with the server's own ALTER TABLE. Their order there does not matter.
 */

#include "targets/postgres/conversion.h"
#include "targets/postgres/custom_types.h"
#include "targets/postgres/dependents.h"
#include "targets/postgres/refusal.h"
#include "targets/postgres/types.h"

struct alteration {
    struct schema *schema;
    const struct schema_change *change;
    struct arena arena;
    const char *table; /* with its schema, and quoted */
    const char *key;   /* the quoted name of the key's constraint, while that is dropped */
    bool is_clustered; /* on it */
};

static bool run(struct alteration *self, const char *action, struct lade_error *err)
{
    return schema_run_verbatim(self->schema, sql_alter_table(self->table, action, &self->arena),
                               NONE, NULL, err);
}

/* A new type would bring its own collation in place of one that somebody chose. */
static bool find_collation(struct alteration *self, const struct column_change *step,
                           const char **out, struct lade_error *err)
{
    static const char find[] =
        "SELECT ' COLLATE ' || attcollation::regcollation FROM pg_attribute JOIN pg_type t ON "
        "t.oid = atttypid"
        " WHERE attrelid = $1::regclass AND attname = $2 AND attcollation != typcollation";

    *out = NULL;
    return !type_is_string(step->after->type) || step->after->declared ||
           schema_string(self->schema, find, PASS(self->table, step->name), &self->arena, out, err);
}

/* A deleted key is kept as the texts of its columns. One that the new type cannot hold cannot come
 * back. */
static bool convert_deleted_keys(struct alteration *self, const struct column_change *step,
                                 struct lade_error *err)
{
    struct arena *arena = &self->arena;
    const char *part =
        arena_printf(arena, "key[%td]", step->before - self->change->before->columns.items + 1);
    const char *converted = conversion_sql(
        step, arena_printf(arena, "%s::%s", part, declaration_of(step->before->type, arena)),
        arena);
    const char *forget = arena_printf(arena,
                                      "DELETE FROM @lade_tombstones WHERE CASE WHEN table_name = "
                                      "$1 THEN %s IS NOT NULL AND %s IS NULL END",
                                      part, converted);
    const char *convert =
        arena_printf(arena, "UPDATE @lade_tombstones SET %s = %s WHERE table_name = $1", part,
                     key_text_sql(step->after->type, converted, arena));

    return schema_query(self->schema, forget, PASS(self->change->before->name), NULL, err) &&
           schema_query(self->schema, convert, PASS(self->change->before->name), NULL, err);
}

/* ALTER ... TYPE also forgets how somebody chose to have long values stored. *out restores that. */
static bool find_storage(struct alteration *self, const struct column_change *step,
                         const char **out, struct lade_error *err)
{
    static const char find[] =
        "SELECT format('ALTER %I SET STORAGE %s', attname, CASE attstorage"
        " WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' ELSE 'EXTENDED' END)"
        " FROM pg_attribute JOIN pg_type t ON t.oid = atttypid"
        " WHERE attrelid = $1::regclass AND attname = $2 AND attstorage != typstorage";

    *out = NULL;
    return type_layout(step->after->type) != LAYOUT_TEXT || step->after->declared ||
           schema_string(self->schema, find, PASS(self->table, step->name), &self->arena, out, err);
}

static bool change_type(struct alteration *self, const struct column_change *step,
                        struct lade_error *err)
{
    struct arena *arena = &self->arena;
    const char *name = quoted_name(arena, step->name), *collation, *storage, *converted;

    if (!find_collation(self, step, &collation, err) || !find_storage(self, step, &storage, err))
        return false;
    if (conversion_is_lades(step) && !conversion_begin(self->schema, self->change, step, err))
        return false;
    if (!conversion_of_column(self->schema, step, arena, &converted, err))
        return false;
    const char *action = arena_printf(arena, "ALTER %s TYPE %s%s USING %s", name,
                                      declaration_of_column(step->after, arena),
                                      collation ? collation : "", converted);

    if (!run(self, action, err)) {
        bool is_key = step->before->is_key && self->change->before->model != MODEL_DUPLICATE;

        if (is_key && strcmp(self->schema->link.state, NOT_UNIQUE) == 0)
            error_keys_collide(err, self->change, arena_string(arena, err->hint));
        return false;
    }
    if (storage && !run(self, storage, err))
        return false;
    /* Only a copy has types of the server's own, and it has no deleted keys to remember. */
    if (step->before->is_key && self->change->before->model == MODEL_UNIQUE &&
        !step->before->declared && !step->after->declared && !convert_deleted_keys(self, step, err))
        return false;
    return !conversion_is_lades(step) || conversion_end(self->schema, err);
}

static bool retype_column(struct alteration *self, const struct column_change *step,
                          struct lade_error *err)
{
    if (retype_redeclares(step, &self->arena) && !change_type(self, step, err))
        return false;
    return step->before->not_null == step->after->not_null ||
           run(self,
               arena_printf(&self->arena, "ALTER %s DROP NOT NULL",
                            quoted_name(&self->arena, step->name)),
               err);
}

/* The server keeps a default for the rows that were there, even once it is dropped. */
static bool add_column(struct alteration *self, const struct column_change *step,
                       struct lade_error *err)
{
    struct arena *arena = &self->arena;
    const char *name = quoted_name(arena, step->name), *fill;
    const char *add =
        sql_column_action(&postgres_dialect, step, column_definition(step->after, arena), arena);

    if (!step->fill.valid)
        return run(self, add, err);
    if (!literal_of(self->schema, step->after, &step->fill, arena, &fill, err))
        return false;
    return run(self, arena_printf(arena, "%s DEFAULT %s", add, fill), err) &&
           run(self, arena_printf(arena, "ALTER %s DROP DEFAULT", name), err);
}

static bool run_step(struct alteration *self, const struct column_change *step,
                     struct lade_error *err)
{
    if (step->after && !custom_type_provide(self->schema, step->after, err))
        return false;
    if (step->action == COLUMN_RETYPE)
        return retype_column(self, step, err);
    if (step->action == COLUMN_ADD)
        return add_column(self, step, err);
    return run(self, sql_column_action(&postgres_dialect, step, NULL, &self->arena), err);
}

static bool drop_range_checks(struct alteration *self, struct lade_error *err)
{
    static const char find[] =
        "SELECT string_agg(format('DROP CONSTRAINT %I', conname), ', ') FROM pg_constraint"
        " WHERE conrelid = $1::regclass AND starts_with(conname, 'lade: ')";
    const char *drops;

    return schema_string(self->schema, find, PASS(self->table), &self->arena, &drops, err) &&
           (!drops || run(self, drops, err));
}

static bool drop_key(struct alteration *self, struct lade_error *err)
{
    static const char clusters[] =
        "SELECT 1 FROM pg_constraint JOIN pg_index ON indexrelid = conindid"
        " WHERE conrelid = $1::regclass AND conname = $2 AND indisclustered";
    struct arena *arena = &self->arena;
    const char *key, *is_clustered;

    if (!find_key_constraint(self->schema, self->change->before, arena, &key, err))
        return false;
    if (!key)
        return true;
    if (!schema_string(self->schema, clusters, PASS(self->table, key), arena, &is_clustered, err))
        return false;
    self->key = quoted_name(arena, key);
    self->is_clustered = is_clustered != NULL;
    return run(self, arena_printf(arena, "DROP CONSTRAINT %s", self->key), err);
}

/* Under its old name, by which others may know it. */
static bool add_key(struct alteration *self, struct lade_error *err)
{
    static const char identified[] =
        "SELECT 1 WHERE pg_get_replica_identity_index($1::regclass) IS NOT NULL";
    struct arena *arena = &self->arena;
    const char *named = self->key ? arena_printf(arena, "CONSTRAINT %s ", self->key) : "",
               *has_identity;

    if (!run(self,
             arena_printf(arena, "ADD %s%s", named, key_constraint_of(self->change->after, arena)),
             err))
        return false;
    if (self->is_clustered && !run(self, arena_printf(arena, "CLUSTER ON %s", self->key), err))
        return false;
    if (!schema_string(self->schema, identified, PASS(self->table), arena, &has_identity, err))
        return false;
    return has_identity || replica_identity_give(self->schema, self->change->after, err);
}

static bool alter_columns(struct alteration *self, struct lade_error *err)
{
    const struct schema_change *change = self->change;
    struct arena *arena = &self->arena;
    const bool redefines_key = schema_change_redefines_key(change);
    const char *checks = range_checks_of(change->after, "ADD ", arena);

    if (!postgres_check_alter(self->schema->txn.target, change, err))
        return false;
    /* The check has found nothing that would notice, and the rows come back in this transaction. */
    if (change->empties &&
        !postgres_truncate_table(&self->schema->txn, change->before, REMOVE_FOR_TRUNCATE, err))
        return false;
    if (redefines_key && !drop_key(self, err))
        return false;
    if (!drop_range_checks(self, err))
        return false;

    for (size_t i = 0; i < change->steps.count; i++)
        if (!run_step(self, &change->steps.items[i], err))
            return false;

    if (*checks && !run(self, checks, err))
        return false;
    return !redefines_key || add_key(self, err);
}

static const struct value *fill_of(const struct schema_change *change,
                                   const struct column_def *column)
{
    for (size_t i = 0; i < change->steps.count; i++)
        if (change->steps.items[i].after == column)
            return &change->steps.items[i].fill;
    return NULL;
}

/* A deleted key has its parts in the order of the key's columns, and a new one as the rows have it.
 */
static bool rearrange_deleted_keys(struct alteration *self, struct lade_error *err)
{
    const struct schema_change *change = self->change;
    struct arena *arena = &self->arena;
    struct names parts = { 0 };

    for (size_t i = 0; i < change->after->keys.count; i++) {
        const struct column_def *column = &change->after->columns.items[i];
        const char *part = "NULL";

        if (change->sources[i] != NOT_FOUND) {
            part = arena_printf(arena, "key[%zu]", change->sources[i] + 1);
        } else if (fill_of(change, column)->valid) {
            if (!literal_of(self->schema, column, fill_of(change, column), arena, &part, err))
                return false;
            part = key_text_sql(
                column->type,
                arena_printf(arena, "%s::%s", part, declaration_of(column->type, arena)), arena);
        }
        *LIST_PUSH(arena, &parts) = part;
    }
    const char *update =
        arena_printf(arena, "UPDATE %s.lade_tombstones SET key = ARRAY[%s] WHERE table_name = $1",
                     self->schema->quoted, sql_join(&parts, ", ", arena));

    return schema_run_verbatim(self->schema, update, PASS(change->before->name), NULL, err);
}

bool postgres_alter_table(struct txn *txn, const struct schema_change *change,
                          struct lade_error *err)
{
    struct alteration self = { schema_of(txn), .change = change };

    self.table = schema_qualify(self.schema, change->before->name, &self.arena);
    bool ok = indexes_drop(self.schema, &change->dropped_indexes, err) &&
              (!change->steps.count || alter_columns(&self, err)) &&
              indexes_create(self.schema, change->before->name, &change->added_indexes, err) &&
              (!schema_change_moves_key(change) || rearrange_deleted_keys(&self, err)) &&
              postgres_store_definition(self.schema, change->before->name, change->definition, err);

    arena_free(&self.arena);
    return ok;
}
