/* Takes a load's rows: straight into a file, or through the partitioner where there is one. */
#include "base/utf8.h"
#include "formats/arrow/encode.h"
#include "targets/delta/partitions.h"

struct delta_sink {
    struct sink base;
    struct arena arena;
    const struct write_request *request;
    struct metadata metadata;
    size_t *sources; /* for each of the table's columns, its place in a batch, or NOT_FOUND */
    struct fields stored;
    struct file_writer writer;
    struct partitioner *partitioner; /* or NULL */
};

struct prepared {
    const void *rows;
    struct reject *items;
    size_t count;
};

/* Why the table cannot hold the value, or NULL. */
static const char *object_to(const struct shape *shape, bool is_partition,
                             const struct column *column, size_t row)
{
    struct value value = column_get(column, row);

    if (!value_is_utf8(column->type, &value))
        return "is not UTF-8, which a Delta string must be";
    if (type_is_nested(column->type))
        return arrow_objection(shape, &value);
    return is_partition && value.valid && !value.text.length
               ? "is empty, which in a Delta partition would read back as NULL"
               : NULL;
}

static void filter_column(const struct delta_sink *self, size_t index, bool is_partition,
                          struct batch *batch, bool *keep, struct prepared *prepared)
{
    for (size_t row = 0; row < batch->rows; row++) {
        const char *name = self->metadata.row.children.items[index].name;
        const char *objection = object_to(&self->metadata.shape.members[index], is_partition,
                                          &batch->columns[self->sources[index]], row);

        if (objection && keep[row]) {
            const struct reject reject = {
                batch->origins[row], name,
                .reason = arena_printf(&batch->arena, "the value of \"%s\" %s", name, objection)
            };

            *LIST_PUSH(&batch->arena, prepared) = reject;
            keep[row] = false;
        }
    }
}

/* A reader has checked its own strings. Others, such as SQLite's or a file's name, are any bytes.
 */
static bool may_be_refused(const struct column *column)
{
    if (!type_is_string(column->type) || column->padded)
        return type_is_nested(column->type);
    for (size_t row = 0; row < column->rows; row++)
        if (!utf8_is_valid(column->texts[row]))
            return true;
    return false;
}

/* The batch itself stays as it is, since its rows have been counted. */
static struct batch filter_rows(const struct delta_sink *self, struct batch *batch,
                                struct prepared *prepared)
{
    const struct metadata *metadata = &self->metadata;
    bool *keep = memset(arena_alloc(&batch->arena, batch->rows), true, batch->rows);

    for (size_t i = 0; i < metadata->partitions.count; i++) {
        size_t index = metadata->partitions.items[i], source = self->sources[index];

        if (source != NOT_FOUND && type_is_string(batch->columns[source].type))
            filter_column(self, index, true, batch, keep, prepared);
    }
    for (size_t i = 0; i < metadata->row.children.count; i++)
        if (self->sources[i] != NOT_FOUND && may_be_refused(&batch->columns[self->sources[i]]))
            filter_column(self, i, false, batch, keep, prepared);

    struct batch kept = { .rows = batch->rows, .column_count = metadata->row.children.count };

    kept.columns = ARENA_ARRAY(&kept.arena, struct column, kept.column_count);
    for (size_t i = 0; i < kept.column_count; i++)
        kept.columns[i] = self->sources[i] != NOT_FOUND
                              ? batch->columns[self->sources[i]]
                              : column_repeat(&kept.arena, metadata->shape.members[i].type,
                                              &(struct value){ 0 }, kept.rows);
    batch_keep(&kept, keep);
    return kept;
}

static void encode(const struct sink *sink, struct batch *batch)
{
    const struct delta_sink *self = (const struct delta_sink *)sink;
    struct prepared *prepared = batch->encoded = ARENA_NEW(&batch->arena, struct prepared);
    struct batch kept = filter_rows(self, batch, prepared);

    if (self->partitioner) {
        prepared->rows =
            partitioner_pack(self->partitioner, kept.columns, kept.rows, &batch->arena);
    } else {
        /* The files lack any void columns. */
        for (size_t i = 0; i < self->stored.count; i++)
            kept.columns[i] = kept.columns[self->metadata.stored[i]];
        prepared->rows = file_rows_encode(&self->metadata, kept.columns, kept.rows, &batch->arena);
    }
    arena_free(&kept.arena);
}

static bool write_rows(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    struct delta_sink *self = (struct delta_sink *)sink;
    const struct prepared *prepared = batch->encoded;

    for (size_t i = 0; i < prepared->count; i++)
        self->request->reject(self->request->context, batch->input, &prepared->items[i]);
    return self->partitioner ? partitioner_add(self->partitioner, prepared->rows, err)
                             : file_writer_add(&self->writer, prepared->rows, err);
}

static bool finish(struct sink *sink, struct lade_error *err)
{
    struct delta_sink *self = (struct delta_sink *)sink;

    return self->partitioner ? partitioner_finish(self->partitioner, err)
                             : file_writer_finish(&self->writer, err);
}

static void close_sink(struct sink *sink)
{
    struct delta_sink *self = (struct delta_sink *)sink;

    partitioner_close(self->partitioner);
    file_writer_close(&self->writer);
    arena_free(&self->arena);
    free(self);
}

static bool error_changed(const struct write_request *request, struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "table \"%s\" was changed while the statement waited",
              request->table->name);
    return error_hint(err, "Run the statement again.");
}

/* The schema of a foreign table can have changed since the plan, which has no definition to show
 * it. */
static bool match_columns(struct delta_sink *self, struct lade_error *err)
{
    const struct write_request *request = self->request;
    const struct metadata *metadata = &self->metadata;
    const struct arrow_fields *columns = &metadata->row.children;
    const struct type **types = ARENA_ARRAY(&self->arena, const struct type *, columns->count);

    self->sources = memset(ARENA_ARRAY(&self->arena, size_t, columns->count), 0xFF,
                           columns->count * sizeof(size_t));
    for (size_t i = 0; i < request->column_count; i++) {
        const struct column_def *def = &request->table->columns.items[request->columns[i].index];
        size_t index = arrow_find_child(&metadata->row, def->name);

        if (index == NOT_FOUND || (request->table->foreign &&
                                   !type_equal(def->type, metadata->shape.members[index].type)))
            return error_changed(request, err);
        self->sources[index] = i;
        types[index] = def->type;
    }
    for (size_t i = 0; i < columns->count; i++) {
        if (!types[i] && !columns->items[i].is_nullable)
            return error_changed(request, err);
        types[i] = types[i] ? types[i] : metadata->shape.members[i].type;
    }
    for (size_t i = 0; i < metadata->stored_row.children.count; i++)
        *LIST_PUSH(&self->arena, &self->stored) = (struct field){ "", types[metadata->stored[i]] };
    return true;
}

bool delta_write(struct txn *txn, const struct write_request *request, struct sink **out,
                 struct lade_error *err)
{
    static const struct sink_methods methods = { encode, write_rows, finish, close_sink };
    struct delta_txn *transaction = (struct delta_txn *)txn;
    struct delta_sink *self = memory_new(sizeof *self);
    struct change *change;

    self->base.methods = &methods;
    self->request = request;
    self->writer =
        (struct file_writer){ transaction, &self->metadata, .partition_values = TEXT("{}") };
    if (!change_open(transaction, request->table->name, USE_APPENDING, &change, err) ||
        !metadata_read(change_metadata(change), &self->arena, &self->metadata, err) ||
        !files_check_writable(&self->metadata, err) || !match_columns(self, err)) {
        close_sink(&self->base);
        return false;
    }
    if (self->metadata.partitions.count)
        self->partitioner = partitioner_open(transaction, &self->metadata, &self->stored);
    *out = &self->base;
    return true;
}
