/* Decides how a request is written, and prepares the statements for it. */
#include "targets/sqlite/foreign.h"
#include "targets/sqlite/schema.h"
#include "targets/sqlite/writer.h"

static bool find_storages(struct writer *writer, struct lade_error *err)
{
    const struct write_request *request = writer->request;

    writer->storages = ARENA_ARRAY(&writer->arena, enum storage, request->column_count);
    for (size_t i = 0; i < request->column_count; i++) {
        const struct column_def *column = written_column(writer, i);

        writer->storages[i] = storage_of_type(column->type);
        if (column->declared &&
            !foreign_storage(writer->connection, request->table, column, &writer->storages[i], err))
            return false;
    }
    return true;
}

static void find_keys(struct writer *writer)
{
    const struct write_request *request = writer->request;
    const struct table_def *table = request->table;

    for (size_t key = 0; table_merges_rows(table) && key < table->keys.count; key++) {
        size_t index = table_find_column(table, table->keys.items[key]);

        for (size_t i = 0; i < request->column_count; i++) {
            if (request->columns[i].index == index)
                *LIST_PUSH(&writer->arena, &writer->keys) = i;
        }
    }
    /* The target fills in the rest, so that each row is new or breaks a constraint. */
    if (writer->keys.count < table->keys.count)
        writer->keys.count = 0;
}

static void sort_columns(struct writer *writer)
{
    const struct write_request *request = writer->request;

    find_keys(writer);
    for (size_t i = 0; i < request->column_count; i++) {
        enum merge_rule rule = request->columns[i].merge;

        if (rule != MERGE_KEEP)
            *LIST_PUSH(&writer->arena, &writer->updated) = i;
        if (rule != MERGE_KEEP && rule != MERGE_REPLACE)
            *LIST_PUSH(&writer->arena, &writer->compared) = i;
    }
    writer->sequence = request->sequence == NOT_FOUND ? request->unfed_sequence
                                                      : written_column(writer, request->sequence);
}

/* What the real table has, whoever made it. */
struct table_traits {
    bool has_triggers;
    bool has_other_keys;  /* a unique index that is not lade's */
    bool has_constraints; /* anything else that lade does not make, and that may refuse a row */
    bool mentions_replace, mentions_ignore; /* in a conflict clause */
};

/* No pragma lists CHECKs or conflict clauses. A word that only looks like one costs some speed. */
static const char traits_sql[] =
    "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'trigger' "
    "               AND tbl_name = ?1 COLLATE NOCASE), "
    "  EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE \"unique\" AND name NOT GLOB "
    "'lade_key_*'), "
    "  upper(sql) GLOB '*[^A-Z0-9_`]CHECK[^A-Z0-9_`]*' "
    "    OR (SELECT count(*) != ?2 + 0 OR sum(\"notnull\") != ?3 + 0 OR max(hidden) "
    "        FROM pragma_table_xinfo(?1)) "
    "    OR EXISTS (SELECT 1 FROM pragma_index_list(?1) AS list, pragma_index_xinfo(list.name) "
    "               WHERE (partial OR cid = -2) AND list.name NOT GLOB 'lade_key_*') "
    "    OR EXISTS (SELECT 1 FROM sqlite_schema AS child, pragma_foreign_key_list(child.name) AS "
    "link "
    "               WHERE child.type = 'table' AND child.sql LIKE '%REFERENCES%' "
    "               AND ?1 COLLATE NOCASE IN (child.name, link.\"table\")), "
    "  sql LIKE '%CONFLICT%REPLACE%', sql LIKE '%CONFLICT%IGNORE%' "
    "FROM sqlite_schema WHERE type IN ('table', 'view') AND name = ?1 COLLATE NOCASE";

static bool find_traits(struct writer *writer, struct table_traits *out, struct lade_error *err)
{
    const struct table_def *table = writer->request->table;
    const char *width = arena_digits(&writer->arena, (int64_t)table->columns.count);
    sqlite3_stmt *row = NULL;
    int64_t not_nulls = 0;
    bool found = false;

    for (size_t i = 0; i < table->columns.count; i++)
        not_nulls += table->columns.items[i].not_null;
    const char *not_null_count = arena_digits(&writer->arena, not_nulls);
    bool ok = sql_prepare(writer->connection, traits_sql, WITH(table->name, width, not_null_count),
                          &row, err) &&
              sql_step(writer->connection, row, &found, err);

    if (found)
        *out = (struct table_traits){ .has_triggers = sqlite3_column_int(row, 0),
                                      .has_other_keys = sqlite3_column_int(row, 1),
                                      .has_constraints = sqlite3_column_int(row, 2),
                                      .mentions_replace = sqlite3_column_int(row, 3),
                                      .mentions_ignore = sqlite3_column_int(row, 4) };
    sqlite3_finalize(row);
    return ok;
}

/*
 * OR FAIL keeps the rows before a broken constraint, so SQLite needs no journal to undo them, and
 * it overrules the table's conflict clauses. It would also overrule those of the statements inside
 * a trigger, so a table that has one goes without.
 */
static bool choose_manner(struct writer *writer, struct lade_error *err)
{
    const struct write_request *request = writer->request;
    struct table_traits traits = { 0 };

    if (!find_traits(writer, &traits, err))
        return false;
    writer->on_failure = traits.has_triggers ? "" : "OR FAIL ";
    writer->may_replace = traits.has_triggers && traits.mentions_replace;
    writer->may_ignore = traits.has_triggers && traits.mentions_ignore;
    writer->guarded = request->table->foreign || traits.has_triggers || traits.has_constraints;
    writer->row_by_row = traits.has_triggers || request->new_key_reason;

    bool takes_every_row =
        writer->keys.count && !writer->guarded && !writer->row_by_row && !traits.has_other_keys;

    writer->may_reorder =
        takes_every_row && (request->on_conflict != CONFLICT_REJECT || request->keys_are_new);
    writer->collapses = takes_every_row && request->on_conflict == CONFLICT_MERGE &&
                        !writer->sequence && !writer->compared.count &&
                        writer->keys.count + writer->updated.count == request->column_count;
    return true;
}

static void add_key_tests(struct buffer *sql, const struct writer *writer)
{
    for (size_t i = 0; i < writer->keys.count; i++) {
        size_t place = writer->keys.items[i];

        buffer_add_string(sql, i ? " AND " : " WHERE ");
        sql_add_key_test(sql, writer->request->table, written_column(writer, place), place + 1);
    }
}

/* Uses up the buffer. */
static bool prepare(struct writer *writer, struct buffer *sql, sqlite3_stmt **out,
                    struct lade_error *err)
{
    bool ok = sql_prepare(writer->connection, buffer_string(sql), NULL, out, err);

    buffer_free(sql);
    return ok;
}

static bool prepare_insert(struct writer *writer, const char *table, struct lade_error *err)
{
    struct buffer sql = { 0 };

    buffer_printf(&sql, "INSERT %sINTO %s (", writer->on_failure, table);
    for (size_t i = 0; i < writer->request->column_count; i++) {
        buffer_add_string(&sql, i ? ", " : "");
        sql_add_name(&sql, written_column(writer, i)->name);
    }
    buffer_printf(&sql, ") SELECT * FROM %s", writer->source.name);
    return prepare(writer, &sql, &writer->insert, err);
}

/* It yields the sequence value or NULL, then the compared columns. */
static bool prepare_lookup(struct writer *writer, const char *table, struct lade_error *err)
{
    struct buffer sql = { 0 };

    buffer_printf(&sql, "SELECT %s",
                  writer->sequence ? sql_name(&writer->arena, writer->sequence->name) : "NULL");
    for (size_t i = 0; i < writer->compared.count; i++) {
        buffer_add_string(&sql, ", ");
        sql_add_name(&sql, written_column(writer, writer->compared.items[i])->name);
    }
    buffer_printf(&sql, " FROM %s", table);
    add_key_tests(&sql, writer);
    return prepare(writer, &sql, &writer->lookup, err);
}

bool writer_prepare_update(struct writer *writer, const struct places *columns, sqlite3_stmt **out,
                           struct lade_error *err)
{
    struct buffer sql = { 0 };

    buffer_printf(&sql, "UPDATE %s", writer->on_failure);
    sql_add_name(&sql, writer->request->table->name);
    for (size_t i = 0; i < columns->count; i++) {
        size_t place = columns->items[i];

        buffer_add_string(&sql, i ? ", " : " SET ");
        sql_add_name(&sql, written_column(writer, place)->name);
        buffer_printf(&sql, " = ?%zu", place + 1);
    }
    add_key_tests(&sql, writer);
    return prepare(writer, &sql, out, err);
}

static bool prepare_delete(struct writer *writer, const char *table, struct lade_error *err)
{
    struct buffer sql = { 0 };

    buffer_printf(&sql, "DELETE FROM %s", table);
    add_key_tests(&sql, writer);
    return prepare(writer, &sql, &writer->delete, err);
}

/* Only a time or bytes can be stored in several forms that read as one value. */
static bool check_key_forms(struct writer *writer, struct lade_error *err)
{
    const struct write_request *request = writer->request;

    for (size_t i = 0;
         (request->on_conflict != CONFLICT_REJECT || request->deletes) && i < writer->keys.count;
         i++) {
        const size_t place = writer->keys.items[i];
        const struct column_def *column = written_column(writer, place);

        if (column->declared && !column->as_stored &&
            (type_is_temporal(column->type) || type_is_binary(column->type)) &&
            !foreign_check_key_form(writer->connection, request->table, column,
                                    writer->storages[place], err))
            return false;
    }
    return true;
}

static bool prepare_by_key(struct writer *writer, const char *table, struct lade_error *err)
{
    const struct write_request *request = writer->request;

    if (!writer->keys.count && (request->deletes || request->new_key_reason))
        return error_set(
            err, ERROR_REFUSED,
            "rows of table \"%s\" cannot be deleted or updated without their whole key",
            request->table->name);
    if (!writer->keys.count)
        return true;
    return check_key_forms(writer, err) && prepare_lookup(writer, table, err) &&
           (!writer->updated.count ||
            writer_prepare_update(writer, &writer->updated, &writer->update, err)) &&
           (!request->deletes || prepare_delete(writer, table, err)) &&
           (!writer->sequence ||
            tombstones_open(&writer->tombstones, writer->connection, request->table->name, err));
}

static bool prepare_guard(struct writer *writer, struct lade_error *err)
{
    struct connection *connection = writer->connection;

    return sql_prepare(connection, "SAVEPOINT lade_rows", NULL, &writer->savepoint, err) &&
           sql_prepare(connection, "RELEASE lade_rows", NULL, &writer->release, err) &&
           sql_prepare(connection, "ROLLBACK TO lade_rows", NULL, &writer->rollback, err);
}

bool writer_prepare(struct writer *writer, struct lade_error *err)
{
    const struct write_request *request = writer->request;
    const char *table = sql_name(&writer->arena, request->table->name);

    if (!request->column_count)
        return error_set(err, ERROR_REFUSED, "no column of table \"%s\" is given a value",
                         request->table->name);
    sort_columns(writer);
    return find_storages(writer, err) && choose_manner(writer, err) &&
           row_table_open(&writer->source, writer->connection, request->column_count, err) &&
           prepare_insert(writer, table, err) &&
           transfer_open(writer->connection, request, &writer->transfer, err) &&
           prepare_by_key(writer, table, err) && (!writer->guarded || prepare_guard(writer, err));
}
