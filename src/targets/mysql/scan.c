/* Reads a table or a query, on a connection of its own or in the snapshot. */
#include <assert.h>

#include "targets/mysql/stream.h"
#include "types/calendar.h"

struct scan {
    struct source base;
    struct arena arena;
    const char *sql;
    const struct cancel *cancel;
    struct my_database *database;
    struct my_link own;
    struct my_stream stream;
    struct my_shape shape;
    bool has_started, is_in_transaction;
};

static const struct my_column *real_column(const struct column_def *column)
{
    return column->native ? column->native->details : NULL;
}

static bool is_unicode(const char *charset)
{
    return !charset || strncmp(charset, "utf", 3) == 0 || strcmp(charset, "ucs2") == 0;
}

/*
 * The server turns bytes that mean nothing in their character set into question marks. Such a value
 * is selected as its bytes after one that no UTF-8 has, so that a load rejects it. Each byte of
 * latin1 has a meaning.
 */
static const char *output_of(const struct column_def *column, struct arena *arena)
{
    const struct my_column *real = real_column(column);
    const char *name = my_name(arena, column->name);

    if (!real || !my_is_text(&real->type) || is_unicode(real->type.charset) ||
        strcmp(real->type.charset, "latin1") == 0)
        return name;
    const char *text = arena_printf(arena, "CONVERT(%s USING utf8mb4)", name);

    return arena_printf(arena,
                        "IF(CHAR_LENGTH(REPLACE(%s, '?', '')) = CHAR_LENGTH(REPLACE(%s, '?', '')),"
                        " CAST(%s AS BINARY), CONCAT(x'FF', CAST(%s AS BINARY)))",
                        text, name, text, name);
}

/* A TIMESTAMP is compared by other rules with a time that it could not hold. */
static bool suits_timestamp(int64_t instant)
{
    return instant >= MICROS_PER_DAY && instant < INT32_MAX * MICROS_PER_SECOND;
}

/* Whether the server lets through every row that lade would. It need not stop all the others. */
static bool server_may_test(const struct scan_condition *condition, const struct type *type,
                            const struct my_type *own)
{
    const struct value *constant = &condition->constant;

    switch (own->family) {
    case MY_INTEGER:
    case MY_DECIMAL:
        return type_is_integer(type) || type->kind == TYPE_DECIMAL;
    case MY_DATE:
        return civil_of_date(constant->integer).year > 0;
    case MY_DATETIME:
        return civil_of_datetime(constant->integer).year > 0;
    case MY_TIMESTAMP:
        return suits_timestamp(constant->integer);
    case MY_CHAR:
    case MY_VARCHAR:
    case MY_TEXT: /* collations differ on order, and none tells equal strings apart */
        return type_is_string(type) && condition->comparison == COMPARE_EQ &&
               (!own->charset || strcmp(own->charset, "utf8mb4") == 0) &&
               value_is_utf8(type, constant);
    default:
        return false;
    }
}

/* A number has no quotes, since the server would compare a string as a DOUBLE. */
static const char *constant_of(const struct type *type, const struct value *value,
                               struct arena *arena)
{
    struct buffer sql = { 0 };

    if (type_is_string(type)) {
        my_add_string(&sql, value->text);
        return buffer_finish(&sql, arena).bytes;
    }
    value_print(&sql, type_is_instant(type) ? type_datetime(type->scale) : type, value);
    const char *printed = buffer_finish(&sql, arena).bytes;

    return type_is_temporal(type) ? my_string(arena, printed) : printed;
}

struct names my_scan_tests(const struct scan_request *request, struct arena *arena)
{
    const struct table_def *table = request->table;
    struct names tests = { 0 };

    for (size_t i = 0; i < request->condition_count; i++) {
        const struct scan_condition *condition = &request->conditions[i];
        const struct column_def *column = &table->columns.items[condition->column];
        const struct my_type own = my_parse_type(
            column->declared ? column->declared : my_declare_type(column->type, arena), arena);

        if (!server_may_test(condition, column->type, &own))
            continue;
        const char *test =
            sql_comparison(condition, my_name(arena, column->name),
                           constant_of(column->type, &condition->constant, arena), arena);

        *LIST_PUSH(arena, &tests) = test;
    }
    return tests;
}

/* `extra` is optional: one more output. */
static const char *select_of(const struct scan_request *request, const char *from,
                             const char *extra, struct arena *arena)
{
    const struct names tests = my_scan_tests(request, arena);
    struct names outputs = { 0 };

    for (size_t i = 0; i < request->column_count; i++) {
        const char *output = output_of(&request->table->columns.items[request->columns[i]], arena);

        *LIST_PUSH(arena, &outputs) = output;
    }
    if (extra)
        *LIST_PUSH(arena, &outputs) = extra;
    return sql_scan(&my_dialect, request, from, &outputs, &tests, arena);
}

/* The server's limit on a statement would count the time for which lade keeps it waiting. */
static bool begin_reading_tables(struct my_link *link, const struct cancel *cancel,
                                 struct lade_error *err)
{
    return my_begin(link, MY_READS, cancel, err) &&
           my_run(link,
                  link->server.is_mariadb ? "SET max_statement_time = 0"
                                          : "SET max_execution_time = 0",
                  err);
}

static bool prepare(struct scan *self, struct lade_error *err)
{
    struct my_snapshot *snapshot = &self->database->snapshot;

    if (self->is_in_transaction)
        return my_stream_prepare(&self->stream, &self->database->link, self->sql, err);
    if (names_find(&snapshot->tables, self->shape.request->table->name) == NOT_FOUND)
        return begin_reading_tables(&self->own, self->cancel, err) &&
               my_stream_prepare(&self->stream, &self->own, self->sql, err);
    /* No other scan has it. */
    assert(snapshot->link.cancel == snapshot->cancel);
    snapshot->link.cancel = self->cancel;
    return my_stream_prepare(&self->stream, &snapshot->link, self->sql, err);
}

/* Its lock on the table would be in the way of a change to that. */
static void release_link(struct scan *self)
{
    if (self->stream.link == &self->database->snapshot.link) {
        struct my_snapshot *snapshot = &self->database->snapshot;

        my_stream_stop(&self->stream);
        my_stream_close(&self->stream);
        snapshot->link.cancel = snapshot->cancel;
    }
    my_stream_close(&self->stream);
    my_end(&self->own);
    my_close(&self->own);
}

static bool next_raw(struct source *source, struct batch **out, struct lade_error *err)
{
    struct scan *self = (struct scan *)source;

    *out = NULL;
    if (!self->has_started) {
        self->has_started = true;
        if (!self->stream.statement && !prepare(self, err))
            return false;
        if (!my_stream_execute(&self->stream, &self->arena, &self->shape, err))
            return false;
    }
    if (self->stream.is_flowing && !my_stream_next(&self->stream, &self->shape, out, err))
        return false;
    if (!self->stream.is_flowing)
        release_link(self);
    return true;
}

static bool convert(const struct source *source, struct batch *batch, struct lade_error *err)
{
    return my_decode_rows(&((const struct scan *)source)->shape, batch, err);
}

static void close_scan(struct source *source)
{
    struct scan *self = (struct scan *)source;

    release_link(self);
    arena_free(&self->arena);
    free(self);
}

static struct scan *scan_new(struct target *target, const struct cancel *cancel)
{
    static const struct source_methods methods = { source_next_converted, close_scan,
                                                   .next_raw = next_raw, .convert = convert };
    struct scan *self = memory_new(sizeof *self);

    self->base.methods = &methods;
    self->database = (struct my_database *)target;
    self->own.address = arena_string(&self->arena, self->database->link.address);
    self->cancel = cancel;
    self->shape.columns = &self->base.columns;
    return self;
}

static struct scan *scan_of_table(struct target *target, const struct scan_request *request,
                                  const struct cancel *cancel)
{
    struct scan *self = scan_new(target, cancel);

    for (size_t i = 0; i < request->column_count; i++) {
        const struct column_def *column = &request->table->columns.items[request->columns[i]];

        *LIST_PUSH(&self->arena, &self->base.columns) =
            (struct field){ column->name, column->type };
    }
    self->shape.request = request;
    return self;
}

bool my_scan(struct target *target, const struct scan_request *request, const struct cancel *cancel,
             struct source **out, struct lade_error *err)
{
    struct scan *self = scan_of_table(target, request, cancel);

    (void)err;
    self->sql = select_of(request, my_name(&self->arena, request->table->name), NULL, &self->arena);
    *out = &self->base;
    return true;
}

struct source *my_scan_for_update(struct my_database *database, const struct scan_request *request,
                                  const char *extra, bool in_stored_order)
{
    struct scan *self = scan_of_table(&database->base.base, request, database->link.cancel);
    struct arena *arena = &self->arena;
    const char *from = arena_printf(arena, "%s%s", my_name(arena, request->table->name),
                                    in_stored_order ? " USE INDEX ()" : "");

    *LIST_PUSH(arena, &self->base.columns) = (struct field){ "", type_of(TYPE_VARBINARY) };
    self->sql = arena_printf(arena, "%s FOR UPDATE", select_of(request, from, extra, arena));
    self->is_in_transaction = true;
    return &self->base;
}

/* A read-only session still lets a statement write a file or change a setting. Neither gives rows.
 */
static bool describe_query(struct scan *self, struct lade_error *err)
{
    MYSQL_STMT *statement = self->stream.statement;
    const MYSQL_FIELD *fields = mariadb_stmt_fetch_fields(statement);

    if (!mysql_stmt_field_count(statement)) {
        error_set(err, ERROR_REFUSED, "the query gives no rows");
        return error_hint(err, "Run other statements with CALL EXECUTE_STMT.");
    }
    if (mysql_stmt_param_count(statement))
        return error_set(err, ERROR_REFUSED, "the query has a \"?\", for which there is no value");
    for (size_t i = 0; i < mysql_stmt_field_count(statement); i++) {
        const struct field column = { arena_string(&self->arena, fields[i].name),
                                      my_field_of(&fields[i], &self->arena).type };

        *LIST_PUSH(&self->arena, &self->base.columns) = column;
    }
    return true;
}

bool my_pass_query(struct target *target, const char *sql, const struct cancel *cancel,
                   struct source **out, struct lade_error *err)
{
    struct scan *self = scan_new(target, cancel);

    if (!my_begin(&self->own, MY_READS, cancel, err) ||
        !my_stream_prepare(&self->stream, &self->own, sql, err) || !describe_query(self, err)) {
        close_scan(&self->base);
        return false;
    }
    *out = &self->base;
    return true;
}

/* The statement has a session of its own, so that nothing it sets or locks outlasts it. */
bool my_pass_statement(struct target *target, const char *sql, const struct cancel *cancel,
                       struct lade_error *err)
{
    struct my_link link = { ((struct my_database *)target)->link.address, .standing = cancel };
    const bool ok = my_begin(&link, MY_WRITES, cancel, err) && my_run(&link, "COMMIT", err) &&
                    my_run(&link, sql, err) && my_run(&link, "COMMIT", err);

    my_close(&link);
    return ok;
}

bool my_start_snapshot(struct my_database *database, const struct cancel *cancel,
                       struct lade_error *err)
{
    struct my_snapshot *snapshot = &database->snapshot;

    assert(!snapshot->link.in_transaction);
    snapshot->link.address = database->link.address;
    snapshot->cancel = cancel;
    return begin_reading_tables(&snapshot->link, cancel, err);
}

/* The star fails if the user may read only some columns, since the others are then not listed. */
bool my_touch_table(struct my_link *link, const char *table, struct arena *arena,
                    struct lade_error *err)
{
    return my_run(link, arena_printf(arena, "SELECT * FROM %s LIMIT 0", my_name(arena, table)),
                  err);
}

/* Having read from a table, the transaction keeps others from redefining or truncating it. */
bool my_hold_in_snapshot(struct my_database *database, const struct names *tables,
                         struct lade_error *err)
{
    struct my_snapshot *snapshot = &database->snapshot;
    struct arena *arena = &snapshot->arena;
    bool ok = true;

    for (size_t i = 0; ok && i < tables->count; i++) {
        const char *name = arena_string(arena, tables->items[i]);

        *LIST_PUSH(arena, &snapshot->tables) = name;
        ok = my_touch_table(&snapshot->link, name, arena, err);
    }
    if (!ok && my_is_denied(&snapshot->link))
        error_hint(
            err,
            "Grant SELECT on all of that table, or name it in the property \"exclude_tables\".");
    return ok;
}

bool my_begin_snapshot(struct target *target, const struct names *tables,
                       const struct cancel *cancel, struct lade_error *err)
{
    struct my_database *database = (struct my_database *)target;

    if (my_start_snapshot(database, cancel, err) && my_hold_in_snapshot(database, tables, err))
        return true;
    my_end_snapshot(target);
    return false;
}

void my_end_snapshot(struct target *target)
{
    struct my_snapshot *snapshot = &((struct my_database *)target)->snapshot;

    my_end(&snapshot->link);
    my_close(&snapshot->link);
    arena_free(&snapshot->arena);
    *snapshot = (struct my_snapshot){ 0 };
}
