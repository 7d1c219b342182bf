/* Reads a table's rows: for a query, or to choose those to delete. */
#include "targets/postgres/decode.h"
#include "targets/postgres/traits.h"

/*
 * The one statement lasts as long as its rows take to be used, which is no concern of the server's
 * time limits. They come in the table's order.
 */
static const char start_sql[] =
    "SAVEPOINT lade_scan; SET LOCAL statement_timeout = 0; SET LOCAL synchronize_seqscans = off;"
    " SET LOCAL max_parallel_workers_per_gather = 0;"
    " SELECT set_config('transaction_timeout', '0', true)"
    " WHERE current_setting('transaction_timeout', true) != '0';";
static const char end_sql[] = "ROLLBACK TO lade_scan; RELEASE lade_scan";

struct scan {
    struct source base;
    struct arena arena;
    struct schema *schema;
    const struct scan_request *request;
    const struct cancel *cancel;
    const char *table, *from, *extras; /* SQL */
    struct names names, tests;         /* SQL */
    struct decoder decoder;
    struct link own, *link; /* the latter from the first next() to the end */
    struct copy_out copy;
    const char *remark; /* for the first batch */
};

/* The SQL of a constant. NULL unless the server is sure to compare it as lade does. */
static const char *constant_of(const struct type *type, const struct value *value,
                               struct arena *arena)
{
    bool is_exact =
        type_is_integer(type) || type->kind == TYPE_DECIMAL || type->kind == TYPE_NUMBER;
    struct buffer printed = { 0 };

    value_print(&printed, type, value);
    const struct text text = buffer_finish(&printed, arena);

    if (type_is_binary(type))
        return arena_printf(arena, "decode('%s', 'hex')", text.bytes + strlen("\\x"));
    if (is_exact || (type_is_temporal(type) && !text_starts_with(text, TEXT("0000"))))
        return arena_printf(arena, "'%s'", text.bytes);
    return NULL;
}

/* A partitioned table has no rows of its own. */
static bool choose_rows(struct scan *self, struct lade_error *err)
{
    static const char is_parent_sql[] =
        "SELECT 1 FROM pg_class WHERE oid = $1::regclass AND relkind = 'r' AND relhassubclass";
    const char *is_parent = NULL;

    if (self->request->table->without_heirs &&
        !schema_string(self->schema, is_parent_sql, PASS(self->table), &self->arena, &is_parent,
                       err))
        return false;
    self->from = is_parent ? arena_printf(&self->arena, "ONLY %s", self->table) : self->table;
    return true;
}

static bool prepare(struct scan *self, struct lade_error *err)
{
    const struct scan_request *request = self->request;
    const struct table_def *table = request->table;
    struct arena *arena = &self->arena;
    const struct pg_column *column;
    struct pg_columns columns;

    if (!list_columns(self->schema, table->name, arena, &columns, err))
        return false;
    self->table = schema_qualify(self->schema, table->name, arena);
    if (!choose_rows(self, err))
        return false;
    if (!decoder_for_scan(request, &columns, arena, &self->decoder, err))
        return false;
    for (size_t i = 0; i < self->decoder.count; i++) {
        const struct field field = self->decoder.columns[i].field;

        *LIST_PUSH(arena, &self->base.columns) = field;
        *LIST_PUSH(arena, &self->names) = quoted_name(arena, field.name);
    }
    for (size_t i = 0; i < request->condition_count; i++) {
        const struct scan_condition *condition = &request->conditions[i];
        const char *constant =
            constant_of(table->columns.items[condition->column].type, &condition->constant, arena);

        if (!find_column(&columns, table, condition->column, &column, err))
            return false;
        if (constant)
            *LIST_PUSH(arena, &self->tests) =
                sql_comparison(condition, quoted_name(arena, column->name), constant, arena);
    }
    return true;
}

/* A cancel request could hit a later statement, so the rows of an unfinished scan are read away. */
static bool drain_unread(struct snapshot *snapshot, struct lade_error *err)
{
    if (!snapshot->unread.link)
        return true;
    while (!snapshot->unread.has_ended) {
        struct batch *batch;

        if (!copy_out_next(&snapshot->unread, &batch, err))
            return false;
        batch_free(batch);
    }
    snapshot->unread.link = NULL;
    return link_run(&snapshot->link, end_sql, NONE, err);
}

static bool take_link(struct scan *self, struct lade_error *err)
{
    struct snapshot *snapshot = &self->schema->snapshot;

    if (self->extras) {
        self->link = &self->schema->link;
        return true;
    }
    if (names_find(&snapshot->tables, self->request->table->name) == NOT_FOUND) {
        self->link = &self->own;
        return link_begin(self->link, LINK_READS, self->cancel, err);
    }
    if (snapshot->reader)
        return error_set(err, ERROR_UNSUPPORTED, "two scans cannot read one snapshot at once");
    snapshot->reader = &self->base;
    self->link = &snapshot->link;
    self->link->cancel = self->cancel;
    return drain_unread(snapshot, err);
}

static void release_link(struct scan *self)
{
    if (self->link == &self->own) {
        /* A pooler would drop a session that is left in the middle of a transaction. */
        link_end(&self->own);
        link_close(&self->own);
    } else if (self->link && self->schema->snapshot.reader == &self->base) {
        self->schema->snapshot.reader = NULL;
        self->link->cancel = NULL;
        if (self->copy.link && !self->copy.has_ended)
            self->schema->snapshot.unread = self->copy;
    }
    self->link = NULL;
}

/* The forms go by the types that the columns have once the table is locked, which this does. */
static bool choose_outputs(struct scan *self, struct names *out, struct lade_error *err)
{
    struct arena *arena = &self->arena;
    const char *sql = arena_printf(arena, "%s SELECT %s FROM %s LIMIT 0", start_sql,
                                   sql_join(&self->names, ", ", arena), self->table);
    PGresult *description;

    if (!link_query(self->link, sql, NONE, &description, err))
        return false;
    for (size_t i = 0; i < self->names.count; i++)
        *LIST_PUSH(arena, out) = decoder_choose_form(
            &self->decoder.columns[i], PQftype(description, (int)i), self->names.items[i], arena);
    PQclear(description);
    if (self->extras)
        *LIST_PUSH(arena, out) = self->extras;
    return true;
}

/*
 * So that the text of an interval or a range of instants is the same from every server. But the
 * zone is a part of what a view means, and a view's rows are deleted by their text.
 */
static bool choose_styles(struct scan *self, struct lade_error *err)
{
    const bool is_view = self->request->table->is_view;
    bool has_text = false;

    for (size_t i = 0; i < self->decoder.count; i++)
        has_text |= self->decoder.columns[i].form == PG_OTHER;
    if (!has_text || (is_view && self->extras))
        return true;
    return link_run(self->link,
                    is_view ? INTERVAL_STYLE("SET LOCAL")
                            : INTERVAL_STYLE("SET LOCAL") INSTANT_STYLE("SET LOCAL"),
                    NONE, err);
}

static bool start(struct scan *self, struct lade_error *err)
{
    struct names outputs = { 0 };
    bool may_hide_rows = false;

    if (!take_link(self, err) || !choose_outputs(self, &outputs, err) || !choose_styles(self, err))
        return false;
    if (self->link == &self->own &&
        !traits_may_hide_rows(self->link, self->table, &may_hide_rows, err))
        return false;
    if (may_hide_rows)
        self->remark =
            arena_printf(&self->arena, "row security may hide rows of table %s from this role",
                         self->decoder.origin);
    const char *select = sql_scan(&postgres_dialect, self->request, self->from, &outputs,
                                  &self->tests, &self->arena);

    return copy_out_start(&self->copy, self->link, select, self->decoder.count, err);
}

/* At once, since its lock on the table would be in the way of a change to that. */
static bool finish(struct scan *self, struct lade_error *err)
{
    bool ok = self->link == &self->own || link_run(self->link, end_sql, NONE, err);

    release_link(self);
    return ok;
}

static bool next_raw(struct source *source, struct batch **out, struct lade_error *err)
{
    struct scan *self = (struct scan *)source;
    struct batch *batch;

    *out = NULL;
    if (self->copy.has_ended)
        return true;
    if (!self->link && !start(self, err))
        return false;
    if (!copy_out_next(&self->copy, &batch, err))
        return false;
    if (self->copy.has_ended && !finish(self, err)) {
        batch_free(batch);
        return false;
    }
    if (self->remark)
        LIST_PUSH(&batch->arena, &batch->remarks)->text = arena_string(&batch->arena, self->remark);
    self->remark = NULL;
    *out = batch;
    return true;
}

static bool convert(const struct source *source, struct batch *batch, struct lade_error *err)
{
    return decode_rows(&((const struct scan *)source)->decoder, batch, err);
}

static void close_scan(struct source *source)
{
    struct scan *self = (struct scan *)source;

    release_link(self);
    arena_free(&self->arena);
    free(self);
}

static bool open_scan(struct schema *schema, const struct scan_request *request, const char *extras,
                      const struct cancel *cancel, struct source **out, struct lade_error *err)
{
    static const struct source_methods methods = { source_next_converted, close_scan, next_raw,
                                                   .convert = convert };
    struct scan *self = memory_new(sizeof *self);

    *self = (struct scan){ .base.methods = &methods,
                           .schema = schema,
                           .request = request,
                           .cancel = cancel,
                           .extras = extras,
                           .own.url = schema->link.url };
    if (!prepare(self, err)) {
        close_scan(&self->base);
        return false;
    }
    *out = &self->base;
    return true;
}

bool postgres_scan(struct target *target, const struct scan_request *request,
                   const struct cancel *cancel, struct source **out, struct lade_error *err)
{
    return open_scan((struct schema *)target, request, NULL, cancel, out, err);
}

bool scan_in_transaction(struct schema *schema, const struct scan_request *request,
                         const char *extras, struct source **out, struct lade_error *err)
{
    return open_scan(schema, request, extras, NULL, out, err);
}
