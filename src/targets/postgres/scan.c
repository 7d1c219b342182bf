/* Reads rows through a cursor, as text: for a query, or to choose those to delete. */
#include <stdio.h>

#include "targets/postgres/text_forms.h"

/* A fetch grows from the first size until its text has the second. */
#define FIRST_FETCH_ROWS 16
#define FETCH_BYTES MiB

struct cursor {
    struct source base;
    struct arena arena;
    const struct scan_request *request;
    struct link own, *link;
    const struct cancel *cancel;
    const char *declaration; /* until it has been sent */
    char *delimiters;        /* of arrays, for each column */
    size_t fetch_rows;
    PGresult *fetched;
    bool is_done;
};

/* In a form that value_parse() takes at once. */
static const char *output_of(const struct pg_column *column, struct arena *arena)
{
    const char *name = quoted_name(arena, column->name);

    if (column->base == PG_BOOL && !column->element)
        return arena_printf(arena, "%s::boolean::integer", name);
    if (column->base == PG_TIMESTAMPTZ && !column->element)
        return arena_printf(arena, "%s AT TIME ZONE 'UTC'", name);
    return name;
}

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

/* `more` are further columns to select. */
static bool prepare(struct cursor *self, struct schema *schema, const char *more,
                    struct lade_error *err)
{
    const struct scan_request *request = self->request;
    const struct table_def *table = request->table;
    struct arena *arena = &self->arena;
    const struct pg_column *column;
    struct pg_columns columns;
    struct names outputs = { 0 }, tests = { 0 };

    if (!list_columns(schema, table->name, arena, &columns, err))
        return false;
    self->delimiters = arena_alloc(arena, request->column_count);
    for (size_t i = 0; i < request->column_count; i++) {
        if (!find_column(&columns, table, request->columns[i], &column, err))
            return false;
        *LIST_PUSH(arena, &self->base.columns) =
            (struct field){ column->name, table->columns.items[request->columns[i]].type };
        self->delimiters[i] = array_delimiter(column);
        *LIST_PUSH(arena, &outputs) = output_of(column, arena);
    }
    *LIST_PUSH(arena, &outputs) = more;
    for (size_t i = 0; i < request->condition_count; i++) {
        const struct scan_condition *condition = &request->conditions[i];
        const char *constant =
            constant_of(table->columns.items[condition->column].type, &condition->constant, arena);

        if (!find_column(&columns, table, condition->column, &column, err))
            return false;
        if (constant)
            *LIST_PUSH(arena, &tests) =
                sql_comparison(condition, quoted_name(arena, column->name), constant, arena);
    }
    const char *name = schema_qualify(schema, table->name, arena);

    self->declaration =
        arena_printf(arena, "DECLARE lade_cursor NO SCROLL CURSOR FOR %s",
                     sql_scan(&postgres_dialect, request, name, &outputs, &tests, arena));
    self->fetch_rows = FIRST_FETCH_ROWS;
    return true;
}

/* An instant was selected on the clock of UTC, which its text has to say before it is passed on. */
static struct text as_verbatim(struct text text, const struct type *type, struct arena *arena)
{
    size_t end = text.length - (text_ends_with(text, TEXT(" BC")) ? strlen(" BC") : 0);

    if (!type_is_instant(type) || !is_digit(text.bytes[0]))
        return arena_text(arena, text);
    return text_of(arena_printf(arena, "%.*s+00%.*s", TEXT_ARG(text_slice(text, 0, end)),
                                TEXT_ARG(text_slice(text, end, text.length))));
}

static bool refuse_value(const struct cursor *self, size_t index, struct text text,
                         struct arena *arena, struct lade_error *err)
{
    const struct field *field = &self->base.columns.items[index];

    error_set(err, ERROR_DATA, "column \"%s\" of \"%s\" holds \"%s\", which lade cannot hold as %s",
              field->name, self->request->table->name, text_preview(text).string,
              type_name(arena, field->type));
    return error_hint(err, "Read it through a view that casts the column to text.");
}

static bool read_cell(const struct cursor *self, struct batch *batch, size_t index, size_t row,
                      struct lade_error *err)
{
    const struct cast_context context = { .arena = &batch->arena };
    struct column *column = &batch->columns[index];
    struct text text = { PQgetvalue(self->fetched, (int)row, (int)index),
                         (size_t)PQgetlength(self->fetched, (int)row, (int)index) };

    if (type_layout(column->type) >= LAYOUT_TEXT)
        text = arena_text(&batch->arena, text);

    struct native_value read =
        read_server_text(NULL, column->type, self->delimiters[index], &context, text);

    column_set(column, row, &read.value);
    if (!read.fault)
        return true;
    if (!self->request->takes_verbatim)
        return refuse_value(self, index, text, &batch->arena, err);
    column_mark(&batch->arena, column, row,
                read.fault == FAULT_ROUNDED ? FAULT_ROUNDED : FAULT_RANGE);
    column_set_verbatim(&batch->arena, column, row, as_verbatim(text, column->type, &batch->arena));
    return true;
}

static bool read_column(const struct cursor *self, struct batch *batch, size_t index,
                        struct lade_error *err)
{
    for (size_t row = 0; row < batch->rows; row++) {
        if (PQgetisnull(self->fetched, (int)row, (int)index))
            column_set(&batch->columns[index], row, &(struct value){ 0 });
        else if (!read_cell(self, batch, index, row, err))
            return false;
    }
    return true;
}

static bool fetch(struct cursor *self, struct lade_error *err)
{
    char sql[64];

    PQclear(self->fetched);
    self->fetched = NULL;
    if (self->declaration &&
        !((self->link != &self->own || link_begin(self->link, LINK_READS, self->cancel, err)) &&
          link_run(self->link, self->declaration, NONE, err)))
        return false;
    self->declaration = NULL;
    snprintf(sql, sizeof sql, "FETCH %zu FROM lade_cursor", self->fetch_rows);
    if (!link_query(self->link, sql, NONE, &self->fetched, err))
        return false;
    self->is_done = (size_t)PQntuples(self->fetched) < self->fetch_rows;
    if (PQresultMemorySize(self->fetched) < FETCH_BYTES)
        self->fetch_rows = MIN(2 * self->fetch_rows, batch_capacity(self->base.columns.count));
    else
        self->fetch_rows = self->fetch_rows / 2 + 1;
    return true;
}

/* A pooler would drop a session that is left in the middle of a transaction. */
static void release_own_link(struct cursor *self)
{
    link_end(&self->own);
    link_close(&self->own);
}

static bool next_batch(struct source *source, struct batch **out, struct lade_error *err)
{
    struct cursor *self = (struct cursor *)source;

    *out = NULL;
    if (self->is_done) {
        /* Its lock on the table would be in the way of a change to that. */
        release_own_link(self);
        return true;
    }
    if (!fetch(self, err))
        return false;
    struct batch *batch = batch_new_typed(&source->columns, (size_t)PQntuples(self->fetched));

    batch_set_rows(batch, (size_t)PQntuples(self->fetched));
    for (size_t i = 0; i < batch->column_count; i++) {
        if (!read_column(self, batch, i, err)) {
            batch_free(batch);
            return false;
        }
    }
    *out = batch;
    return true;
}

static void close_cursor(struct source *source)
{
    struct cursor *self = (struct cursor *)source;

    PQclear(self->fetched);
    release_own_link(self);
    arena_free(&self->arena);
    free(self);
}

static struct cursor *cursor_new(const struct scan_request *request)
{
    static const struct source_methods methods = { .next = next_batch, .close = close_cursor };
    struct cursor *self = memory_new(sizeof *self);

    self->base.methods = &methods;
    self->request = request;
    return self;
}

bool postgres_scan(struct target *target, const struct scan_request *request,
                   const struct cancel *cancel, struct source **out, struct lade_error *err)
{
    struct schema *schema = (struct schema *)target;
    struct cursor *self = cursor_new(request);

    self->own.url = arena_string(&self->arena, schema->link.url);
    self->link = &self->own;
    self->cancel = cancel;
    if (!prepare(self, schema, "NULL", err)) {
        close_cursor(&self->base);
        return false;
    }
    *out = &self->base;
    return true;
}

bool scan_in_transaction(struct schema *schema, const struct scan_request *request,
                         const char *extras, struct source **out, struct lade_error *err)
{
    struct cursor *self = cursor_new(request);

    self->link = &schema->link;
    if (!prepare(self, schema, extras, err)) {
        close_cursor(&self->base);
        return false;
    }
    *out = &self->base;
    return true;
}

const char *scan_extra(const struct source *source, size_t row, size_t extra)
{
    const struct cursor *self = (const struct cursor *)source;

    return cell_string(self->fetched, (int)row, (int)(source->columns.count + extra));
}
