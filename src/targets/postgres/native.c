/* SQL that a user wrote for the server itself. Each call takes one statement. */
#include "targets/native.h"
#include "targets/postgres/copy_out.h"
#include "targets/postgres/decode.h"

#define SYNTAX_ERROR "42601"
#define NOT_SUPPORTED "0A000"

struct query {
    struct source base;
    struct arena arena;
    const char *sql, *path; /* the latter is the schema, in quotes */
    const struct cancel *cancel;
    struct decoder decoder;
    struct link link;
    struct copy_out copy;
};

/* With no other schema on the path, a name cannot mean somebody else's table. */
static bool set_path(struct link *link, const char *path, bool is_local, struct lade_error *err)
{
    return link_run(link, "SELECT pg_catalog.set_config('search_path', $1, $2::boolean)",
                    PASS(path, is_local ? "true" : "false"), err);
}

/*
 * Begins the transaction, and has the server describe the rows without making any. A cursor takes
 * nothing but one query, so the SQL is then known to be safe between parentheses.
 */
static bool describe(struct query *self, PGresult **out, struct lade_error *err)
{
    struct link *link = &self->link;
    const char *declare =
        arena_printf(&self->arena, "DECLARE lade_query NO SCROLL CURSOR FOR %s", self->sql);

    if (!link_begin(link, LINK_READS, self->cancel, err) || !set_path(link, self->path, true, err))
        return false;
    if (link_run(link, declare, ALONE, err))
        return link_query(link, "FETCH 0 FROM lade_query", NONE, out, err);
    if (strcmp(link->state, SYNTAX_ERROR) == 0 || strcmp(link->state, NOT_SUPPORTED) == 0)
        error_hint(err, "A query is one SELECT that changes nothing. CALL EXECUTE_STMT runs other "
                        "statements.");
    return false;
}

/* The server describes a domain by the type beneath it. */
static bool find_columns(struct query *self, const PGresult *description,
                         struct decoded_column **out, struct lade_error *err)
{
    static const char elements_sql[] =
        "SELECT CASE typinput WHEN 'pg_catalog.array_in'::regproc THEN typelem ELSE 0 END"
        " FROM unnest($1::oid[]) WITH ORDINALITY AS result (type, place)"
        " LEFT JOIN pg_catalog.pg_type ON oid = type ORDER BY place";
    struct arena *arena = &self->arena;
    struct buffer types = { 0 };
    PGresult *elements;

    for (int i = 0; i < PQnfields(description); i++)
        array_add(&types, arena_digits(arena, PQftype(description, i)));
    if (!link_query(&self->link, elements_sql, PASS(array_finish(&types, arena)), &elements, err))
        return false;
    *out = ARENA_ARRAY(arena, struct decoded_column, (size_t)PQnfields(description));
    for (int i = 0; i < PQnfields(description); i++) {
        const Oid element = (Oid)cell_number(elements, i, 0);
        const struct pg_column column = { .base = element ? element : PQftype(description, i),
                                          .element = element,
                                          .modifier = PQfmod(description, i) };

        (*out)[i] = (struct decoded_column){
            { arena_string(arena, PQfname(description, i)), type_of_column(&column, arena) },
            .delimiter = array_delimiter(&column),
        };
    }
    PQclear(elements);
    return true;
}

/* A pooler would drop a session that is left in the middle of a transaction. */
static void release_link(struct query *self)
{
    link_end(&self->link);
    link_close(&self->link);
}

/* It keeps no lock until the rows are read, since one could be in the way of their load. */
static bool prepare(struct query *self, struct lade_error *err)
{
    PGresult *description = NULL;
    bool ok = describe(self, &description, err) &&
              (PQnfields(description) || error_no_query(err)) &&
              find_columns(self, description, &self->decoder.columns, err);

    self->decoder.count = ok ? (size_t)PQnfields(description) : 0;
    for (size_t i = 0; i < self->decoder.count; i++)
        *LIST_PUSH(&self->arena, &self->base.columns) = self->decoder.columns[i].field;
    PQclear(description);
    link_end(&self->link);
    return ok;
}

/* The names of the query's columns may repeat, so they get others. */
static bool start_copy(struct query *self, const PGresult *description, struct lade_error *err)
{
    struct arena *arena = &self->arena;
    struct names names = { 0 }, outputs = { 0 };
    struct decoded_column *now;

    if ((size_t)PQnfields(description) != self->decoder.count)
        return error_query_changed(err);
    if (!find_columns(self, description, &now, err))
        return false;
    for (size_t i = 0; i < self->decoder.count; i++) {
        struct decoded_column *column = &self->decoder.columns[i];
        const char *name = arena_printf(arena, "c%zu", i);

        if (strcmp(now[i].field.name, column->field.name) != 0 ||
            !type_equal(now[i].field.type, column->field.type))
            return error_query_changed(err);
        *LIST_PUSH(arena, &names) = name;
        *LIST_PUSH(arena, &outputs) =
            decoder_choose_form(column, PQftype(description, (int)i), name, arena);
    }
    const char *select =
        arena_printf(arena, "SELECT %s FROM (%s\n) AS lade_query (%s)",
                     sql_join(&outputs, ", ", arena), self->sql, sql_join(&names, ", ", arena));

    return copy_out_start(&self->copy, &self->link, select, self->decoder.count, err);
}

static bool start(struct query *self, struct lade_error *err)
{
    PGresult *description = NULL;
    bool ok = describe(self, &description, err) && start_copy(self, description, err);

    PQclear(description);
    return ok;
}

static bool next_raw(struct source *source, struct batch **out, struct lade_error *err)
{
    struct query *self = (struct query *)source;

    *out = NULL;
    if (self->copy.has_ended)
        return true;
    if (!self->copy.link && !start(self, err))
        return false;
    if (!copy_out_next(&self->copy, out, err))
        return false;
    if (self->copy.has_ended)
        release_link(self);
    return true;
}

/* The batch may outlive the query, so it gets its own copies of the types. */
static bool convert(const struct source *source, struct batch *batch, struct lade_error *err)
{
    struct decoder decoder = ((const struct query *)source)->decoder;

    decoder.columns =
        arena_copy(&batch->arena, decoder.columns, decoder.count * sizeof *decoder.columns);
    for (size_t i = 0; i < decoder.count; i++)
        decoder.columns[i].field.type = type_copy(decoder.columns[i].field.type, &batch->arena);
    return decode_rows(&decoder, batch, err);
}

static void close_query(struct source *source)
{
    struct query *self = (struct query *)source;

    release_link(self);
    arena_free(&self->arena);
    free(self);
}

bool postgres_query(struct target *target, const char *sql, const struct cancel *cancel,
                    struct source **out, struct lade_error *err)
{
    static const struct source_methods methods = { source_next_converted, close_query, next_raw,
                                                   .convert = convert };
    const struct schema *schema = (const struct schema *)target;
    struct query *self = memory_new(sizeof *self);
    struct text text = text_trim(text_of(sql));

    while (text_ends_with(text, TEXT(";")))
        text = text_trim(text_slice(text, 0, text.length - 1));
    self->base.methods = &methods;
    self->sql = arena_text(&self->arena, text).bytes;
    self->path = arena_string(&self->arena, schema->quoted);
    self->cancel = cancel;
    self->decoder = (struct decoder){ .origin = "the query", .takes_verbatim = true };
    self->link.url = arena_string(&self->arena, schema->link.url);
    if (!prepare(self, err)) {
        close_query(&self->base);
        return false;
    }
    *out = &self->base;
    return true;
}

static bool run_alone(struct link *link, const char *sql, struct lade_error *err)
{
    PGresult *result;

    if (!link_query(link, sql, ALONE, &result, err))
        return false;
    const ExecStatusType status = PQresultStatus(result);

    PQclear(result);
    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT)
        return error_set(err, ERROR_UNSUPPORTED, "a COPY has no client here to take or give rows");
    return status != PGRES_EMPTY_QUERY || error_not_one_statement(err);
}

/*
 * A session of its own can leave the transaction first, as VACUUM needs. In a pooled one, only the
 * transaction keeps the path.
 */
static bool execute(struct link *link, const char *path, const char *sql,
                    const struct cancel *cancel, struct lade_error *err)
{
    if (!link_begin(link, LINK_WRITES, cancel, err) || !set_path(link, path, link->is_pooled, err))
        return false;
    if (link->is_pooled)
        return run_alone(link, sql, err) && link_run(link, "COMMIT", NONE, err);
    if (!link_run(link, "COMMIT", NONE, err) || !run_alone(link, sql, err))
        return false;
    return PQtransactionStatus(link->server) == PQTRANS_IDLE || error_transaction_begun(err);
}

bool postgres_execute(struct target *target, const char *sql, const struct cancel *cancel,
                      struct lade_error *err)
{
    const struct schema *schema = (const struct schema *)target;
    struct link link = { .url = schema->link.url };
    bool ok = execute(&link, schema->quoted, sql, cancel, err);

    link_end(&link);
    link_close(&link);
    return ok;
}

bool postgres_execute_within(struct txn *txn, const char *sql, bool *must_run_alone,
                             struct lade_error *err)
{
    struct schema *schema = schema_of(txn);
    struct link *link = &schema->link;

    if (!set_path(link, schema->quoted, true, err))
        return false;
    if (run_alone(link, sql, err))
        return PQtransactionStatus(link->server) == PQTRANS_INTRANS || error_transaction_ended(err);
    /* As for VACUUM, and for a procedure that commits. */
    *must_run_alone = strcmp(link->state, "25001") == 0 || strcmp(link->state, "2D000") == 0;
    return false;
}
