#include "tests/unit/targets_fixture.h"

#include <inttypes.h>
#include <sqlite3.h>
#include <unistd.h>

#include "types/cast.h"

void fixture_open(struct fixture *fixture)
{
    char folder[] = "/tmp/lade-targets-XXXXXX";
    struct lade_error *err = &fixture->err;

    *fixture = (struct fixture){ 0 };
    fixture->folder = arena_string(&fixture->arena, mkdtemp(folder));
    fixture->path = arena_printf(&fixture->arena, "%s/a.db", folder);
    CHECK(target_resolve_url(&(struct target_binding){ "sqlite:a.db", .folder = folder },
                             &fixture->arena, &fixture->url, err) &&
          target_open(fixture->url, TARGET_CREATE, NULL, &fixture->target, err) &&
          fixture->target->methods->begin(fixture->target, NULL, &fixture->txn, err));
}

void fixture_commit(struct fixture *fixture)
{
    CHECK(fixture->txn->methods->commit(fixture->txn, &fixture->err));
    txn_close(fixture->txn);
    CHECK(fixture->target->methods->begin(fixture->target, NULL, &fixture->txn, &fixture->err));
}

void fixture_close(struct fixture *fixture)
{
    txn_close(fixture->txn);
    target_close(fixture->target);
    CHECK(target_destroy(fixture->url, NULL, &fixture->err));
    CHECK_CASE("no file is left behind", rmdir(fixture->folder) == 0);
    buffer_free(&fixture->rejected);
    arena_free(&fixture->arena);
}

struct table_def *fixture_define(struct fixture *fixture, const char *name, enum table_model model,
                                 const struct type *const *types)
{
    struct arena *arena = &fixture->arena;
    struct table_def *table = ARENA_NEW(arena, struct table_def);

    *table = (struct table_def){ .name = name, .model = model };
    *LIST_PUSH(arena, &table->keys) = "c0";
    for (size_t i = 0; types[i]; i++)
        *LIST_PUSH(arena, &table->columns) = (struct column_def){
            .name = arena_printf(arena, "c%zu", i), .type = types[i], .is_key = i == 0
        };
    return table;
}

bool fixture_create(struct fixture *fixture, const struct table_def *table)
{
    return fixture->txn->methods->create_table(fixture->txn, table, table->name, &fixture->err);
}

static void note_reject(void *context, size_t input, const struct reject *reject)
{
    (void)input;
    buffer_printf(context, "%" PRIu64 " ", reject->origin.line);
}

struct write_request fixture_request(struct fixture *fixture, const struct table_def *table,
                                     enum merge_rule rule)
{
    size_t count = table->columns.count;
    struct write_column *columns = ARENA_ARRAY(&fixture->arena, struct write_column, count);

    for (size_t i = 0; i < count; i++)
        columns[i] = (struct write_column){ i, table->columns.items[i].is_key ? MERGE_KEEP : rule };
    return (struct write_request){
        .table = table,
        .columns = columns,
        .column_count = count,
        .sequence = NOT_FOUND,
        .deletes = table->model == MODEL_UNIQUE,
        .reject = note_reject,
        .context = &fixture->rejected,
        .conflicts = &fixture->conflicts,
    };
}

static const char *parse_row(struct batch *batch, size_t row, const char *at)
{
    struct cast_context context = { &batch->arena, zone_local() };

    batch->origins[row].line = row + 1;
    if (*at == '!') {
        batch->deletes[row] = true;
        at++;
    }
    for (size_t i = 0; i < batch->column_count; i++) {
        struct text text = { at, strcspn(at, i + 1 < batch->column_count ? "," : ";") };
        struct value value = { 0 };

        if (!text_equal(text, TEXT("\\N")))
            CHECK_CASE(at, !value_parse(&context, text, batch->columns[i].type, &value));
        column_set(&batch->columns[i], row, &value);
        at += text.length + (at[text.length] != '\0');
    }
    return at;
}

static struct batch *parse_rows(const struct write_request *request, const char *rows,
                                struct arena *arena)
{
    struct fields fields = { 0 };
    size_t count = 0, capacity = strlen(rows);

    for (size_t i = 0; i < request->column_count; i++)
        LIST_PUSH(arena, &fields)->type =
            request->table->columns.items[request->columns[i].index].type;

    struct batch *batch = batch_new_typed(&fields, capacity);

    batch->origins = ARENA_ARRAY(&batch->arena, struct origin, capacity);
    batch->deletes = strchr(rows, '!') ? ARENA_ARRAY(&batch->arena, bool, capacity) : NULL;
    while (*rows)
        rows = parse_row(batch, count++, rows);
    batch_set_rows(batch, count);
    return batch;
}

bool fixture_write(struct fixture *fixture, const struct write_request *request, const char *rows)
{
    struct batch *batch = parse_rows(request, rows, &fixture->arena);
    struct sink *sink = NULL;
    bool ok = fixture->txn->methods->write(fixture->txn, request, &sink, &fixture->err);

    if (ok && sink->methods->encode)
        sink->methods->encode(sink, batch);
    ok = ok && sink->methods->write(sink, batch, &fixture->err);
    ok = ok && sink_finish(sink, &fixture->err);
    sink_close(sink);
    batch_free(batch);
    return ok;
}

static void print_rows(struct buffer *out, const struct batch *batch)
{
    for (size_t row = 0; row < batch->rows; row++) {
        for (size_t i = 0; i < batch->column_count; i++) {
            struct value value = column_get(&batch->columns[i], row);

            buffer_add_string(out, i ? "," : out->length ? ";" : "");
            if (value.valid)
                value_print(out, batch->columns[i].type, &value);
            else
                buffer_add_string(out, "\\N");
        }
    }
}

struct text fixture_scan(struct fixture *fixture, const struct table_def *table)
{
    size_t *columns = ARENA_ARRAY(&fixture->arena, size_t, table->columns.count);
    struct scan_request request = { table, columns, table->columns.count, .conditions = NULL };
    struct buffer printed = { 0 };
    struct source *source = NULL;
    struct batch *batch;

    for (size_t i = 0; i < table->columns.count; i++)
        columns[i] = i;

    bool ok =
        fixture->target->methods->scan(fixture->target, &request, NULL, &source, &fixture->err);

    while (ok && (ok = source->methods->next(source, &batch, &fixture->err)) && batch) {
        print_rows(&printed, batch);
        batch_free(batch);
    }
    source_close(source);

    struct text text = buffer_finish(&printed, &fixture->arena);

    return ok ? text : text_of(fixture->err.cause);
}

static int print_sql_row(void *context, int count, char **values, char **names)
{
    struct buffer *out = context;

    (void)names;
    for (int i = 0; i < count; i++)
        buffer_printf(out, "%s%s", i ? "," : out->length ? ";" : "", values[i] ? values[i] : "\\N");
    return 0;
}

struct text fixture_sql(struct fixture *fixture, const char *sql)
{
    struct buffer printed = { 0 };
    sqlite3 *db;

    CHECK(fixture->txn->methods->commit(fixture->txn, &fixture->err));
    txn_close(fixture->txn);
    if (sqlite3_open(fixture->path, &db) || sqlite3_exec(db, sql, print_sql_row, &printed, NULL))
        buffer_add_string(&printed, sqlite3_errmsg(db));
    sqlite3_close(db);
    CHECK(fixture->target->methods->begin(fixture->target, NULL, &fixture->txn, &fixture->err));
    return buffer_finish(&printed, &fixture->arena);
}
