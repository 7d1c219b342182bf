/*
 * SQLite's own ALTER TABLE drops, renames and adds. A rebuild before that changes types, and one
 * after it does what else is left: it fills columns that no constant default can, and reorders.
 */
#include "targets/sqlite/alter.h"

#include <assert.h>
#include <strings.h>

#include "base/memory.h"
#include "targets/sqlite/cell.h"
#include "targets/sqlite/dependents.h"
#include "targets/sqlite/foreign.h"
#include "targets/sqlite/indexes.h"
#include "targets/sqlite/rebuild.h"
#include "targets/sqlite/schema.h"
#include "targets/sqlite/tombstones.h"

/* SQLite's instructions between two looks at the cancel. */

struct alteration {
    struct connection *connection;
    const struct schema_change *change;
    struct arena arena;
    const char *table;
    bool keeps_rowid_key; /* the key is the rowid, before and after */
    bool needs_key_index;
    bool *fills_later; /* for each step */
};

/* lade_value(step, stored value) is what that step puts in its column. */
static void give_value(sqlite3_context *call, int argument_count, sqlite3_value **arguments)
{
    const struct schema_change *change = sqlite3_user_data(call);
    const struct column_change *step = &change->steps.items[sqlite3_value_int(arguments[0])];
    const struct type *type = step->after->type;
    struct value stored, value = step->fill;
    struct arena arena = { 0 };

    (void)argument_count;
    if (step->action == COLUMN_RETYPE &&
        (!value_of_stored(&arena, arguments[1], step->before->type, &stored) ||
         retype_value(change, step, &stored, &arena, &value) > FAULT_ROUNDED)) {
        sqlite3_result_error(
            call, arena_printf(&arena, "a value of \"%s\" does not convert", step->name), -1);
    } else {
        struct cell cell = cell_of_value(&arena, storage_of_column(step->after), type, &value);

        if (cell.kind == CELL_INTEGER)
            sqlite3_result_int64(call, cell.integer);
        else if (cell.kind == CELL_REAL)
            sqlite3_result_double(call, cell.real);
        else if (cell.kind == CELL_TEXT)
            sqlite3_result_text(call, cell.bytes, cell.length, SQLITE_TRANSIENT);
        else if (cell.kind == CELL_BLOB)
            sqlite3_result_blob(call, cell.bytes, cell.length, SQLITE_TRANSIENT);
    }
    arena_free(&arena);
}

static const char *value_sql(struct alteration *self, const struct column_change *step)
{
    return arena_printf(&self->arena, "lade_value(%td, %s)", step - self->change->steps.items,
                        step->action == COLUMN_ADD ? "NULL" : sql_name(&self->arena, step->name));
}

/* The first of the strings that the query gives about the table and a column, or NULL. */
static bool find_first(struct alteration *self, const char *sql, const char *column,
                       const char **out, struct lade_error *err)
{
    struct names found = { 0 };

    if (!sql_strings(self->connection, sql, WITH(self->table, column), &self->arena, &found, err))
        return false;
    *out = found.count ? found.items[0] : NULL;
    return true;
}

static bool empty_table(struct alteration *self, struct lade_error *err)
{
    static const char watchers_sql[] =
        "SELECT format('trigger \"%s\"', name) FROM sqlite_schema "
        "  WHERE type = 'trigger' AND tbl_name = ?1 COLLATE NOCASE "
        "UNION ALL SELECT format('a foreign key of \"%s\"', child.name) "
        "  FROM sqlite_schema AS child, pragma_foreign_key_list(child.name) "
        "  WHERE child.type = 'table' AND \"table\" = ?1 COLLATE NOCASE";
    const char *watcher;

    if (!find_first(self, watchers_sql, NULL, &watcher, err))
        return false;
    if (watcher)
        return error_rows_in_use(err, self->change, watcher);
    return sql_run(
        self->connection,
        arena_printf(&self->arena, "DELETE FROM %s", sql_name(&self->arena, self->table)), NULL,
        err);
}

/* Whether the stored form of a value differs between the two types. */
static bool changes_cells(const struct column_change *step)
{
    const struct type *from = step->before->type, *to = step->after->type;

    if (retype_converts(step) || storage_of_column(step->before) != storage_of_column(step->after))
        return true;
    return storage_of_column(step->after) == STORE_PRINTED && !type_equal(from, to);
}

static bool check_no_foreign_key(struct alteration *self, const struct column_change *step,
                                 struct lade_error *err)
{
    static const char sql[] =
        "SELECT format('a foreign key of \"%s\"', child.name) "
        "FROM sqlite_schema AS child, pragma_foreign_key_list(child.name) WHERE child.type = "
        "'table' "
        "AND (child.name = ?1 COLLATE NOCASE AND \"from\" = ?2 COLLATE NOCASE "
        "  OR \"table\" = ?1 COLLATE NOCASE AND ?2 COLLATE NOCASE = "
        "     ifnull(\"to\", (SELECT name FROM pragma_table_info(?1) WHERE pk = seq + 1)))";
    const char *user;

    if (!find_first(self, sql, step->name, &user, err))
        return false;
    return !user || error_column_in_use(err, self->change, step, user);
}

static bool check_keys_stay_apart(struct alteration *self, struct lade_error *err)
{
    const struct schema_change *change = self->change;
    struct buffer keys = { 0 }, shown = { 0 };
    struct names repeated = { 0 };

    for (size_t i = 0; i < change->before->keys.count; i++) {
        const struct column_def *column = table_key_column(change->before, i);
        const char *value = sql_name(&self->arena, column->name);

        for (size_t s = 0; s < change->steps.count; s++)
            if (change->steps.items[s].action == COLUMN_RETYPE &&
                change->steps.items[s].before == column)
                value = value_sql(self, &change->steps.items[s]);
        buffer_printf(&keys, "%s%s", i ? ", " : "", value);
        buffer_printf(&shown, "%squote(%s)", i ? " || ', ' || " : "", value);
    }
    const char *sql =
        arena_printf(&self->arena, "SELECT %s FROM %s GROUP BY %s HAVING count(*) > 1 LIMIT 1",
                     buffer_finish(&shown, &self->arena).bytes, sql_name(&self->arena, self->table),
                     buffer_finish(&keys, &self->arena).bytes);

    if (!sql_strings(self->connection, sql, NULL, &self->arena, &repeated, err))
        return false;
    return !repeated.count || error_keys_collide(err, change, repeated.items[0]);
}

/* Without a key, any column does. */
static const struct column_def *first_of_key(const struct schema_change *change)
{
    return change->before->keys.count ? table_key_column(change->before, 0)
                                      : change->before->columns.items;
}

/* A foreign key needs the unique key that it refers to. */
static bool check_key_unreferenced(struct alteration *self, struct lade_error *err)
{
    const struct column_def *first = first_of_key(self->change);
    const struct column_change as_step = { COLUMN_RETYPE, first->name, .before = first };

    return check_no_foreign_key(self, &as_step, err);
}

static bool drop_key_index(struct alteration *self, struct lade_error *err)
{
    const char *index;

    if (!find_first(self, KEY_INDEX_SQL, NULL, &index, err))
        return false;
    self->needs_key_index |= index != NULL;
    return !index ||
           sql_run(self->connection, arena_printf(&self->arena, "DROP INDEX %s", index), NULL, err);
}

/* Whether two keys may become one. */
static bool converts_key(const struct schema_change *change)
{
    for (size_t i = 0; table_merges_rows(change->before) && i < change->steps.count; i++) {
        const struct column_change *step = &change->steps.items[i];

        if (retype_converts(step) && step->before->is_key)
            return true;
    }
    return false;
}

static bool prepare_key(struct alteration *self, const struct table_text *text,
                        struct lade_error *err)
{
    const struct schema_change *change = self->change;
    const struct column_def *first = first_of_key(change);
    const struct column_text *real = table_text_find(text, first->name);
    const bool redefines = schema_change_redefines_key(change), converts = converts_key(change);
    const bool is_rowid = key_is_rowid(change->before) && real &&
                          strcmp(real->rest, sql_column(first, true, &self->arena)) == 0;

    self->keeps_rowid_key = is_rowid && !redefines && key_is_rowid(change->after);
    self->needs_key_index = redefines || (is_rowid && !self->keeps_rowid_key);
    if (redefines && !check_key_unreferenced(self, err))
        return false;
    if (converts && !check_keys_stay_apart(self, err))
        return false;
    return !(redefines || converts) || drop_key_index(self, err);
}

/* Another program may have made the table anew, with constraints of its own on the column. */
static bool redeclare(struct alteration *self, const struct column_change *step,
                      struct column_text *column, bool *differs, struct lade_error *err)
{
    const bool is_rowid = step->before->is_key && self->keeps_rowid_key;
    const char *before = sql_column(step->before, is_rowid, &self->arena);
    const char *after = sql_column(step->after, is_rowid, &self->arena);

    if (strcmp(before, after) == 0)
        return true;
    if (strcmp(column->rest, before) != 0)
        return error_column_in_use(
            err, self->change, step,
            arena_printf(&self->arena, "another program's declaration \"%s\"", column->rest));
    column->rest = after;
    *differs = true;
    return true;
}

static bool change_types(struct alteration *self, struct table_text *text, struct lade_error *err)
{
    const struct schema_change *change = self->change;
    const char **values = ARENA_ARRAY(&self->arena, const char *, text->columns.count);
    const struct column_def *first = first_of_key(change);
    struct column_text *key = table_text_find(text, first->name);
    bool differs = false;

    if (key && !self->keeps_rowid_key && self->needs_key_index &&
        strcmp(key->rest, sql_column(first, true, &self->arena)) == 0) {
        key->rest = sql_column(first, false, &self->arena);
        differs = true;
    }
    for (size_t i = 0; i < change->steps.count && change->steps.items[i].action == COLUMN_RETYPE;
         i++) {
        const struct column_change *step = &change->steps.items[i];
        struct column_text *column = table_text_find(text, step->name);

        assert(column);
        if (!redeclare(self, step, column, &differs, err))
            return false;
        if (!changes_cells(step))
            continue;
        if (!check_no_foreign_key(self, step, err))
            return false;
        values[column - text->columns.items] = value_sql(self, step);
        differs = true;
    }
    return !differs ||
           table_rebuild(self->connection, self->table, text, values, &self->arena, err);
}

/* SQLite gives the stored rows the column's default, which must be a constant that it reads
 * exactly. */
static bool default_is_fill(struct alteration *self, const struct column_change *step, bool *out,
                            struct lade_error *err)
{
    const char *literal = sql_default(step->after, &self->arena);
    int64_t is_same = false;
    bool ok = sql_integer(self->connection,
                          arena_printf(&self->arena, "SELECT %s IS %s", literal ? literal : "NULL",
                                       value_sql(self, step)),
                          NULL, &is_same, err);

    *out = is_same;
    return ok;
}

static bool run_step(struct alteration *self, const struct column_change *step,
                     struct lade_error *err)
{
    struct arena *arena = &self->arena;
    const char *definition = NULL;
    bool is_filled = true;

    if (step->action == COLUMN_ADD) {
        if (!default_is_fill(self, step, &is_filled, err))
            return false;
        definition = is_filled ? sql_column(step->after, false, arena) : "";
    }
    self->fills_later[step - self->change->steps.items] = !is_filled;
    const char *action = sql_column_action(&sqlite_dialect, step, definition, arena);

    if (sql_run(self->connection, sql_alter_table(sql_name(arena, self->table), action, arena),
                NULL, err))
        return true;
    if (sqlite3_errcode(self->connection->db) != SQLITE_ERROR)
        return false;
    error_set(err, ERROR_REFUSED, "SQLite cannot %s of \"%s\": %s", action, self->table,
              sqlite3_errmsg(self->connection->db));
    return error_hint(
        err,
        "The table is as it was. Change or drop what is named first, with SQLite's own tools.");
}

/* A view or trigger may go by the places of the columns, so with one they move only for lade. */
static bool reorder(struct alteration *self, struct table_text *text, bool *differs,
                    struct lade_error *err)
{
    static const char users_sql[] =
        "SELECT name FROM sqlite_schema WHERE type IN ('view', 'trigger') "
        "AND instr(lower(sql), lower(?1))";
    const struct column_defs *columns = &self->change->after->columns;
    struct table_text ordered = { .tail = text->tail };
    const char *user;

    if (!find_first(self, users_sql, NULL, &user, err))
        return false;
    if (user)
        return true;
    for (size_t i = 0; i < columns->count; i++)
        *LIST_PUSH(&self->arena, &ordered.columns) = *table_text_find(text, columns->items[i].name);
    for (size_t i = 0; i < text->columns.count; i++)
        if (table_find_column(self->change->after, text->columns.items[i].name) == NOT_FOUND)
            *LIST_PUSH(&self->arena, &ordered.columns) = text->columns.items[i];
    assert(ordered.columns.count == text->columns.count);
    *text = ordered;
    *differs = true;
    return true;
}

static bool fill_and_reorder(struct alteration *self, struct lade_error *err)
{
    const struct schema_change *change = self->change;
    struct table_text text;
    bool differs = false;

    if (!table_text_read(self->connection, self->table, &self->arena, &text, err))
        return false;
    if (change->reorders && !reorder(self, &text, &differs, err))
        return false;
    const char **values = ARENA_ARRAY(&self->arena, const char *, text.columns.count);

    for (size_t i = 0; i < change->steps.count; i++) {
        const struct column_change *step = &change->steps.items[i];

        if (!self->fills_later[i])
            continue;
        struct column_text *column = table_text_find(&text, step->after->name);

        column->rest = sql_column(step->after, false, &self->arena);
        values[column - text.columns.items] = value_sql(self, step);
        differs = true;
    }
    return !differs ||
           table_rebuild(self->connection, self->table, &text, values, &self->arena, err);
}

static bool alter_columns(struct alteration *self, struct lade_error *err)
{
    const struct schema_change *change = self->change;
    struct table_text text;

    if (!table_text_read(self->connection, self->table, &self->arena, &text, err))
        return false;
    if (change->empties && !empty_table(self, err))
        return false;
    if (!prepare_key(self, &text, err))
        return false;
    if (!change_types(self, &text, err))
        return false;
    for (size_t i = 0; i < change->steps.count; i++)
        if (change->steps.items[i].action != COLUMN_RETYPE &&
            !run_step(self, &change->steps.items[i], err))
            return false;
    if (!fill_and_reorder(self, err))
        return false;
    return !self->needs_key_index ||
           create_key_index(self->connection, change->after, &self->arena, err);
}

static bool alter(struct alteration *self, struct lade_error *err)
{
    struct dependents dependents;
    const char *broken;

    if (!dependents_begin(self->connection, &self->arena, &dependents, err))
        return false;
    if (!alter_columns(self, err))
        return false;
    if (!dependents_end(self->connection, &dependents, &self->arena, &broken, err))
        return false;
    if (!broken)
        return true;
    error_set(err, ERROR_REFUSED, "this change to the columns of \"%s\" would break %s",
              self->table, broken);
    return error_hint(
        err, "The table is as it was. Change or drop that first, with SQLite's own tools.");
}

static bool alter_on(struct connection *connection, const struct schema_change *change,
                     struct lade_error *err)
{
    struct alteration self = { connection, change, .table = change->before->name };

    self.fills_later = ARENA_ARRAY(&self.arena, bool, change->steps.count);
    sqlite3_create_function(
        connection->db, "lade_value", 2, SQLITE_UTF8 | SQLITE_DIRECTONLY | SQLITE_DETERMINISTIC,
        arena_copy(&self.arena, change, sizeof *change), give_value, NULL, NULL);
    bool ok = alter(&self, err);

    sqlite3_create_function(connection->db, "lade_value", 2, SQLITE_UTF8, NULL, NULL, NULL, NULL);
    arena_free(&self.arena);
    return cancel_check(connection->cancel, err) && ok;
}

bool sqlite_alter_table(struct txn *txn, const struct schema_change *change, struct lade_error *err)
{
    struct connection *connection = connection_of(txn);

    if (!sqlite_drop_indexes(connection, &change->dropped_indexes, err))
        return false;
    if ((change->steps.count || change->reorders) && !alter_on(connection, change, err))
        return false;
    if (!sqlite_create_indexes(connection, change->before->name, &change->added_indexes, err))
        return false;
    if (!tombstones_convert(connection, change, err))
        return false;
    return sqlite_store_definition(connection, change->before->name, change->definition, err);
}

/* Tries the change on a copy of the schema without rows. */
bool sqlite_check_alter(struct target *target, const struct schema_change *change,
                        struct lade_error *err)
{
    static const char schema_sql[] = "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL "
                                     "ORDER BY type = 'trigger', type = 'index', rowid";
    struct connection copy = { 0 };
    struct arena arena = { 0 };
    struct names schema = { 0 };
    bool ok = sql_strings(connection_of_target(target), schema_sql, NULL, &arena, &schema, err) &&
              connection_open(&copy, ":memory:", true, err);

    /* What fails is SQLite's own, or a shadow table that its virtual table has made already. */
    for (size_t i = 0; ok && i < schema.count; i++)
        sql_run(&copy, schema.items[i], NULL, &(struct lade_error){ 0 });
    ok = ok && (!change->steps.count || alter_on(&copy, change, err));
    connection_close(&copy);
    arena_free(&arena);
    return ok;
}
