#include "targets/sqlite/native.h"

#include "targets/native.h"
#include "targets/sqlite/foreign.h"
#include "targets/sqlite/lock.h"

/* SQLite gives an expression no type, so that comes from its first values. */
#define SAMPLE_ROWS 1000
/* A sample or a batch ends with the row that takes its text past this. */
#define TEXT_BYTES MiB

struct query {
    struct source base;
    struct arena arena;
    struct connection connection;
    sqlite3_stmt *select;
    /* Row after row. It is kept if it is the whole result, which spares running that again. */
    struct {
        sqlite3_value **items;
        size_t count;
    } sample;
    size_t sample_used;
    bool has_ended;
};

static bool prepare_one(struct connection *connection, const char *sql, sqlite3_stmt **out,
                        struct lade_error *err)
{
    sqlite3_stmt *second = NULL;
    const char *rest;

    if (sqlite3_prepare_v2(connection->db, sql, -1, out, &rest) != SQLITE_OK)
        return connection_fail(connection, err);
    const int status = sqlite3_prepare_v2(connection->db, rest, -1, &second, NULL);

    sqlite3_finalize(second);
    if (!*out || second || status != SQLITE_OK)
        return error_not_one_statement(err);
    return true;
}

/* A pragma takes effect as it is prepared, and some do so for the whole process. */
static int deny_settings(void *context, int action, const char *name, const char *value,
                         const char *database, const char *trigger)
{
    (void)context, (void)name, (void)database, (void)trigger;
    return action == SQLITE_PRAGMA && value ? SQLITE_DENY : SQLITE_OK;
}

static bool prepare_query(struct query *self, const char *sql, struct lade_error *err)
{
    sqlite3_set_authorizer(self->connection.db, deny_settings, NULL);
    const bool ok = prepare_one(&self->connection, sql, &self->select, err);

    sqlite3_set_authorizer(self->connection.db, NULL, NULL);
    if (!ok && sqlite3_errcode(self->connection.db) == SQLITE_AUTH)
        return error_hint(err, "A query reads a pragma as a table, as in pragma_table_info('t').");
    if (!ok)
        return false;
    return (sqlite3_stmt_readonly(self->select) && sqlite3_column_count(self->select)) ||
           error_no_query(err);
}

static void drop_sample(struct query *self)
{
    while (self->sample.count)
        sqlite3_value_free(self->sample.items[--self->sample.count]);
}

static bool take_sample(struct query *self, int width, struct lade_error *err)
{
    size_t bytes = 0;

    for (int row = 0; row < SAMPLE_ROWS && bytes < TEXT_BYTES; row++) {
        bool found;

        if (!sql_step(&self->connection, self->select, &found, err))
            return false;
        self->has_ended = !found;
        if (!found)
            break;
        for (int i = 0; i < width; i++) {
            sqlite3_value *value = sqlite3_column_value(self->select, i);

            *LIST_PUSH(&self->arena, &self->sample) = sqlite3_value_dup(value);
            bytes += sizeof(struct cell) + (size_t)sqlite3_value_bytes(value);
        }
    }
    /* Its read lock could be in the way of the load that wants its rows. */
    sqlite3_reset(self->select);
    return true;
}

static bool is_exact_as_real(sqlite3_value *value)
{
    const int64_t most = INT64_C(1) << 53;

    return sqlite3_value_type(value) != SQLITE_INTEGER ||
           (sqlite3_value_int64(value) >= -most && sqlite3_value_int64(value) <= most);
}

/* Text holds any value. */
static const struct type *type_of_sample(const struct query *self, size_t column, size_t width)
{
    bool is_seen[SQLITE_NULL + 1] = { 0 }, fits_real = true;

    for (size_t i = column; i < self->sample.count; i += width) {
        is_seen[sqlite3_value_type(self->sample.items[i])] = true;
        fits_real &= is_exact_as_real(self->sample.items[i]);
    }
    if (is_seen[SQLITE_BLOB])
        return type_varbinary(TEXT_FORM_FOREIGN);
    if (is_seen[SQLITE_TEXT] || (is_seen[SQLITE_FLOAT] && !fits_real))
        return type_of(TYPE_STRING);
    return type_of(is_seen[SQLITE_FLOAT]     ? TYPE_DOUBLE
                   : is_seen[SQLITE_INTEGER] ? TYPE_BIGINT
                                             : TYPE_STRING);
}

static bool find_columns(struct query *self, struct lade_error *err)
{
    const int width = sqlite3_column_count(self->select);
    bool has_expression = false;

    for (int i = 0; i < width; i++)
        has_expression |= !sqlite3_column_decltype(self->select, i);
    if (has_expression && !take_sample(self, width, err))
        return false;
    for (int i = 0; i < width; i++) {
        const char *declared = sqlite3_column_decltype(self->select, i);

        *LIST_PUSH(&self->arena, &self->base.columns) = (struct field){
            arena_string(&self->arena, sqlite3_column_name(self->select, i)),
            declared ? foreign_type(declared, &self->arena)
                     : type_of_sample(self, (size_t)i, (size_t)width),
        };
    }
    if (!self->has_ended)
        drop_sample(self);
    return true;
}

static bool read_value(const struct field *field, sqlite3_value *stored, struct arena *arena,
                       struct value *out, struct lade_error *err)
{
    if ((field->type->kind != TYPE_DOUBLE || is_exact_as_real(stored)) &&
        value_of_stored(arena, stored, field->type, out))
        return true;
    const char *bytes = (const char *)sqlite3_value_text(stored);
    const struct text text = { bytes, (size_t)sqlite3_value_bytes(stored) };

    error_set(err, ERROR_DATA, "column \"%s\" of the query holds \"%s\", which is not a valid %s",
              field->name, text_preview(text).string, type_name(arena, field->type));
    return error_hint(err, "CAST the column in the query, so that its values have one type.");
}

/* Adds the next row, if there is one. */
static bool read_row(struct query *self, struct batch *batch, size_t row, bool *found,
                     struct lade_error *err)
{
    const bool is_sampled = self->sample_used < self->sample.count;

    *found = is_sampled;
    if (!self->has_ended && !sql_step(&self->connection, self->select, found, err))
        return false;
    self->has_ended |= !*found;
    for (size_t i = 0; *found && i < batch->column_count; i++) {
        sqlite3_value *stored = is_sampled ? self->sample.items[self->sample_used++]
                                           : sqlite3_column_value(self->select, (int)i);
        struct value value;

        if (!read_value(&self->base.columns.items[i], stored, &batch->arena, &value, err))
            return false;
        column_set(&batch->columns[i], row, &value);
    }
    return true;
}

static bool next_batch(struct source *source, struct batch **out, struct lade_error *err)
{
    const size_t capacity = batch_capacity(source->columns.count);
    struct batch *batch = batch_new_typed(&source->columns, capacity);
    const size_t most_bytes = batch->arena.size + TEXT_BYTES;
    bool ok = true, found = true;
    size_t rows = 0;

    /* The batch may outlive the query, which holds the types. */
    for (size_t i = 0; i < batch->column_count; i++)
        batch->columns[i].type = type_copy(batch->columns[i].type, &batch->arena);
    for (; ok && found && rows < capacity && batch->arena.size <= most_bytes; rows += found)
        ok = read_row((struct query *)source, batch, rows, &found, err);
    batch_set_rows(batch, rows);
    *out = ok && rows ? batch : NULL;
    if (!*out)
        batch_free(batch);
    return ok;
}

static void close_query(struct source *source)
{
    struct query *self = (struct query *)source;

    drop_sample(self);
    sqlite3_finalize(self->select);
    connection_close(&self->connection);
    arena_free(&self->arena);
    free(self);
}

bool sqlite_query(struct target *target, const char *sql, const struct cancel *cancel,
                  struct source **out, struct lade_error *err)
{
    static const struct source_methods methods = { .next = next_batch, .close = close_query };
    struct query *self = memory_new(sizeof *self);

    self->base.methods = &methods;
    self->connection = (struct connection){ .is_read_only = true, .cancel = cancel };
    if (!connection_open(&self->connection, connection_path(connection_of_target(target)), false,
                         err) ||
        !prepare_query(self, sql, err) || !find_columns(self, err)) {
        close_query(&self->base);
        return false;
    }
    *out = &self->base;
    return true;
}

static bool run_to_end(struct connection *connection, const char *sql, struct lade_error *err)
{
    sqlite3_stmt *statement = NULL;
    bool found = true, ok = prepare_one(connection, sql, &statement, err);

    while (ok && found)
        ok = sql_step(connection, statement, &found, err);
    sqlite3_finalize(statement);
    return ok && (sqlite3_get_autocommit(connection->db) || error_transaction_begun(err));
}

/* On a connection of its own, so that nothing that it sets or attaches reaches a later load. */
bool sqlite_execute(struct target *target, const char *sql, const struct cancel *cancel,
                    struct lade_error *err)
{
    const char *path = connection_path(connection_of_target(target));
    struct connection connection = { .patience = WAIT_UNTIL_CANCELLED, .cancel = cancel };
    struct write_lock *lock = NULL;
    bool ok = write_lock_take(path, cancel, &lock, err) &&
              connection_open(&connection, path, false, err) &&
              sql_run(&connection, "PRAGMA foreign_keys = ON", NULL, err) &&
              sql_run(&connection, "PRAGMA synchronous = FULL", NULL, err) &&
              run_to_end(&connection, sql, err);

    connection_close(&connection);
    write_lock_release(lock);
    return ok;
}

/* Within a transaction these would end it, fail, or silently do nothing. */
static int deny_all_but_work(void *context, int action, const char *name, const char *value,
                             const char *database, const char *trigger)
{
    (void)context, (void)name, (void)value, (void)database, (void)trigger;
    const bool is_denied = action == SQLITE_PRAGMA || action == SQLITE_TRANSACTION ||
                           action == SQLITE_SAVEPOINT || action == SQLITE_ATTACH;

    return is_denied ? SQLITE_DENY : SQLITE_OK;
}

bool sqlite_execute_within(struct txn *txn, const char *sql, bool *must_run_alone,
                           struct lade_error *err)
{
    struct connection *connection = connection_of(txn);
    sqlite3_stmt *statement = NULL;
    bool found = true;

    sqlite3_set_authorizer(connection->db, deny_all_but_work, NULL);
    bool ok = prepare_one(connection, sql, &statement, err);

    *must_run_alone = !ok && sqlite3_errcode(connection->db) == SQLITE_AUTH;
    sqlite3_set_authorizer(connection->db, NULL, NULL);
    while (ok && found)
        ok = sql_step(connection, statement, &found, err);
    /* VACUUM has no code of its own for this. */
    *must_run_alone |= !ok && strstr(sqlite3_errmsg(connection->db), "within a transaction");
    sqlite3_finalize(statement);
    return ok;
}
