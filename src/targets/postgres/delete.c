/* Deletes the rows that the caller picks from a scan. */
#include <stdio.h>

#include "base/scratch.h"
#include "targets/postgres/decode.h"
#include "targets/postgres/traits.h"

/* Of picked rows, before they go to the server. */
#define MOST_HELD_BYTES (4 * MiB)

/*
 * A row of a table is known by its partition and its place there, which hold while nobody else can
 * write. A view has neither, so its rows are known by the values that they were picked by.
 */
struct deleter {
    struct schema *schema;
    const struct delete_request *request;
    struct arena arena;
    struct table_traits traits;
    const char *table;
    const char *identity; /* two expressions */
    const char *arrays;   /* the rows that $1 and $2 hold */
    struct buffer parts, places;
    struct scratch *earlier; /* the two buffers each time that they were full, during the scan */
    bool has_spilled;        /* rows wait in the table lade_doomed */
    uint64_t picked, deleted;
};

static const char *view_identity(struct deleter *self)
{
    const struct scan_request *scan = &self->request->scan;
    struct buffer sql = { 0 };

    buffer_add_string(&sql, "0::oid, ROW(");
    for (size_t i = 0; i < scan->column_count; i++)
        buffer_printf(&sql, "%s%s", i ? ", " : "",
                      quoted_name(&self->arena, scan->table->columns.items[scan->columns[i]].name));
    buffer_add_string(&sql, ")::text");
    return buffer_finish(&sql, &self->arena).bytes;
}

/* Runs the statement with the held rows as its parameters. */
static bool send_held(struct deleter *self, const char *sql, PGresult **out, struct lade_error *err)
{
    struct arena arena = { 0 };
    const char *parts = array_finish(&self->parts, &arena);
    const char *places = array_finish(&self->places, &arena);
    bool ok = link_query(&self->schema->link, sql, PASS(parts, places), out, err);

    arena_free(&arena);
    return ok;
}

static bool delete_held(struct deleter *self, struct lade_error *err)
{
    struct arena arena = { 0 };
    const char *sql =
        arena_printf(&arena, "DELETE FROM %s WHERE %s(%s) IN (%s%s)", self->table,
                     self->traits.is_view || self->has_spilled ? "" : "ctid = ANY ($2::tid[]) AND ",
                     self->identity, self->arrays,
                     self->has_spilled ? " UNION ALL TABLE pg_temp.lade_doomed" : "");
    PGresult *result = NULL;
    bool ok = send_held(self, sql, &result, err);

    if (ok)
        self->deleted += rows_affected(result);
    else
        hint_grants(self->schema, self->request->scan.table->name, err);
    PQclear(result);
    arena_free(&arena);
    return ok;
}

/* Foreign keys and triggers must see one statement. They could also move rows that are yet to go.
 */
static bool make_room(struct deleter *self, struct lade_error *err)
{
    struct arena arena = { 0 };

    if (!self->traits.is_special)
        return delete_held(self, err);
    const char *sql = arena_printf(&arena,
                                   self->has_spilled ? "INSERT INTO pg_temp.lade_doomed %s"
                                                     : "CREATE TEMPORARY TABLE lade_doomed AS %s",
                                   self->arrays);
    bool ok = send_held(self, sql, NULL, err);

    self->has_spilled = true;
    arena_free(&arena);
    return ok;
}

/* The link is busy until the scan ends. */
static bool set_aside(struct deleter *self, struct buffer *array, struct lade_error *err)
{
    const struct text length = { (const char *)&array->length, sizeof array->length };

    if (!self->earlier && !scratch_open(&self->earlier, err))
        return false;
    if (!scratch_append(self->earlier, length, err) ||
        !scratch_append(self->earlier, buffer_text(array), err))
        return false;
    array->length = 0;
    return true;
}

static bool take_back(struct deleter *self, uint64_t *offset, struct buffer *array,
                      struct lade_error *err)
{
    size_t length;

    if (!scratch_read(self->earlier, *offset, &length, sizeof length, err))
        return false;
    if (!scratch_read(self->earlier, *offset + sizeof length, buffer_reserve(array, length), length,
                      err))
        return false;
    array->length = length;
    *offset += sizeof length + length;
    return true;
}

/* `extras` is an oid, and then a view's text or a tid: the number of a block, and of a row in it.
 */
static bool hold_row(struct deleter *self, struct text extras, struct arena *arena,
                     struct lade_error *err)
{
    struct text part, place;
    char text[32];

    if (!take_field(&extras, &part) || !take_field(&extras, &place) || part.length != 4 ||
        (!self->traits.is_view && place.length != 6))
        return error_set(err, ERROR_IO, "PostgreSQL has not told where a row of %s is",
                         self->table);
    snprintf(text, sizeof text, "%u", (uint32_t)read_integer(part.bytes, 4));
    array_add(&self->parts, text);
    if (!self->traits.is_view)
        snprintf(text, sizeof text, "(%u,%u)", (uint32_t)read_integer(place.bytes, 4),
                 (uint16_t)read_integer(place.bytes + 4, 2));
    array_add(&self->places, self->traits.is_view ? arena_text(arena, place).bytes : text);
    self->picked++;
    return true;
}

static bool pick_from(struct deleter *self, struct batch *batch, struct lade_error *err)
{
    bool *doomed = ARENA_ARRAY(&batch->arena, bool, batch->rows);
    const struct text *extras = batch->encoded;

    if (batch->rows && !self->request->pick(self->request->context, batch, doomed, err))
        return false;
    for (size_t row = 0; row < batch->rows; row++)
        if (doomed[row] && !hold_row(self, extras[row], &batch->arena, err))
            return false;
    if (self->parts.length + self->places.length < MOST_HELD_BYTES)
        return true;
    return set_aside(self, &self->parts, err) && set_aside(self, &self->places, err);
}

static bool pick_all(struct deleter *self, struct lade_error *err)
{
    struct source *source = NULL;
    struct batch *batch;
    bool ok = scan_in_transaction(self->schema, &self->request->scan, self->identity, &source, err);

    while (ok && (ok = source->methods->next(source, &batch, err)) && batch) {
        ok = pick_from(self, batch, err);
        batch_free(batch);
    }
    source_close(source);
    return ok;
}

static bool send_earlier(struct deleter *self, struct lade_error *err)
{
    if (self->parts.length && !make_room(self, err))
        return false;
    for (uint64_t offset = 0; offset < scratch_size(self->earlier);) {
        if (!take_back(self, &offset, &self->parts, err) ||
            !take_back(self, &offset, &self->places, err))
            return false;
        if (!make_room(self, err))
            return false;
    }
    return true;
}

static bool check_deletable(const struct table_def *table, const struct table_traits *traits,
                            struct lade_error *err)
{
    /* Neither can it be locked, nor is a place unique if the other server has partitions. */
    if (traits->is_remote) {
        error_set(err, ERROR_UNSUPPORTED,
                  "cannot delete chosen rows from \"%s\", whose rows are on a foreign server",
                  table->name);
        return error_hint(err, "Bind a database to that server, and delete them there.");
    }
    /* An undo or a replacement would take it that the rows have gone already. */
    if (traits->hides_all_rows) {
        error_set(err, ERROR_REFUSED, "no policy of table \"%s\" lets this role see rows to delete",
                  table->name);
        return error_hint(err, "Ask its owner for policies FOR SELECT and FOR DELETE.");
    }
    return true;
}

bool postgres_check_delete(struct target *target, const struct table_def *table,
                           struct lade_error *err)
{
    struct arena arena = { 0 };
    struct table_traits traits;
    bool ok = traits_find((struct schema *)target, table, &arena, &traits, err) &&
              check_deletable(table, &traits, err);

    arena_free(&arena);
    return ok;
}

static bool run(struct deleter *self, struct lade_error *err)
{
    const struct table_def *table = self->request->scan.table;
    struct link *link = &self->schema->link;

    if (!traits_find(self->schema, table, &self->arena, &self->traits, err))
        return false;
    if (!check_deletable(table, &self->traits, err))
        return false;
    self->table = schema_qualify(self->schema, table->name, &self->arena);
    self->identity = self->traits.is_view ? view_identity(self) : "tableoid, ctid";
    self->arrays =
        arena_printf(&self->arena, "SELECT * FROM unnest($1::oid[], $2::%s[]) r (part, place)",
                     self->traits.is_view ? "text" : "tid");
    if (!postgres_hold_table(&self->schema->txn, table, true, err))
        return false;
    if (!replica_identity_ensure(self->schema, table, err) || !pick_all(self, err))
        return false;
    if (self->earlier && !send_earlier(self, err))
        return false;
    if (self->has_spilled && !link_run(link, "ANALYZE pg_temp.lade_doomed", NONE, err))
        return false;
    if ((self->has_spilled || self->parts.length) && !delete_held(self, err))
        return false;
    if (self->has_spilled && !link_run(link, "DROP TABLE pg_temp.lade_doomed", NONE, err))
        return false;
    return self->deleted >= self->picked ||
           error_rows_not_deleted(err, table->name, self->picked - self->deleted, self->picked);
}

bool postgres_delete_rows(struct txn *txn, const struct delete_request *request, uint64_t *deleted,
                          struct lade_error *err)
{
    struct deleter self = { schema_of(txn), .request = request };
    bool ok = run(&self, err);

    *deleted += self.deleted;
    scratch_close(self.earlier);
    buffer_free(&self.parts);
    buffer_free(&self.places);
    arena_free(&self.arena);
    return ok;
}
