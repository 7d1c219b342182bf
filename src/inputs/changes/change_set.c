#include "inputs/changes/change_set.h"

#include <assert.h>

#include "base/scratch.h"
#include "inputs/changes/cells.h"

#define CHUNK_BYTES (256 * KiB)
#define MOST_FILLING_BYTES (4 * MiB)

struct part_source {
    struct source base;
    const struct change_set *set;
    const struct part *part;
    const struct log_reader *reader;
    size_t chunks_read;
};

static size_t width_of(const struct change_set *set, size_t table)
{
    return set->request->tables[table].scan.column_count;
}

struct change_set *change_set_new(const struct log_request *request)
{
    struct change_set *self = memory_new(sizeof *self);

    self->request = request;
    self->tables = ARENA_ARRAY(&self->arena, struct changed_table, request->table_count);
    return self;
}

static bool fits(const struct part *part, enum part_kind kind, const struct text *row, size_t width)
{
    if (part->kind != kind)
        return false;
    for (size_t i = 0; i < width; i++)
        if (part->has[i] == cell_is_absent(row[i]))
            return false;
    return true;
}

static struct part *find_part(struct change_set *self, size_t table, enum part_kind kind,
                              const struct text *row)
{
    const size_t width = width_of(self, table);
    struct part **link = &self->tables[table].parts;

    for (; *link && (*link)->kind <= kind; link = &(*link)->next_of_table)
        if (fits(*link, kind, row, width))
            return *link;
    struct part *part = ARENA_NEW(&self->arena, struct part);
    bool *has = ARENA_ARRAY(&self->arena, bool, width);

    for (size_t i = 0; i < width; i++)
        has[i] = !cell_is_absent(row[i]);
    *part = (struct part){ table, kind, has, .next_of_table = *link };
    return *link = part;
}

static bool write_chunk(struct change_set *self, struct part *part, struct lade_error *err)
{
    if (!part->filled_rows)
        return true;
    if (!self->file && !scratch_open(&self->file, err))
        return false;
    *LIST_PUSH(&self->arena, &part->chunks) =
        (struct chunk){ scratch_size(self->file), part->filling.length, part->filled_rows };
    if (!scratch_append(self->file, buffer_text(&part->filling), err))
        return false;
    self->filling_bytes -= part->filling.length;
    part->filled_rows = 0;
    buffer_free(&part->filling);
    return true;
}

bool change_set_finish(struct change_set *self, struct lade_error *err)
{
    for (size_t i = 0; i < self->request->table_count; i++)
        for (struct part *part = self->tables[i].parts; part; part = part->next_of_table)
            if (!write_chunk(self, part, err))
                return false;
    assert(!self->filling_bytes);
    return true;
}

bool change_set_add(struct change_set *self, size_t table, enum part_kind kind,
                    const struct text *row, bool is_delete, struct lade_error *err)
{
    const size_t width = width_of(self, table);
    struct part *part = find_part(self, table, kind, row);
    char *start = buffer_reserve(&part->filling, 1 + cells_size(row, width)), *end = start;

    *end++ = is_delete;
    for (size_t i = 0; i < width; i++)
        if (part->has[i])
            end = cell_pack(end, row[i]);
    part->filling.length += (size_t)(end - start);
    self->filling_bytes += (size_t)(end - start);
    part->filled_rows++;

    if (part->filling.length >= CHUNK_BYTES || part->filled_rows >= batch_capacity(width))
        return write_chunk(self, part, err);
    return self->filling_bytes < MOST_FILLING_BYTES || change_set_finish(self, err);
}

static bool read_chunk(struct source *source, struct batch **out, struct lade_error *err)
{
    struct part_source *self = (struct part_source *)source;

    *out = NULL;
    if (!self->part || self->chunks_read == self->part->chunks.count)
        return true;
    const struct chunk *chunk = &self->part->chunks.items[self->chunks_read++];
    struct batch *batch = batch_new(source->columns.count);

    batch->rows = chunk->rows;
    batch->block = block_new(chunk->size);
    if (!scratch_read(self->set->file, chunk->offset, batch->block->bytes, chunk->size, err)) {
        batch_free(batch);
        return false;
    }
    *out = batch;
    return true;
}

static bool decode_chunk(const struct source *source, struct batch *batch, struct lade_error *err)
{
    const struct part_source *self = (const struct part_source *)source;
    const struct part *part = self->part;
    const size_t rows = batch->rows, width = width_of(self->set, part->table);
    struct column signs = column_new(&batch->arena, type_of(TYPE_TINYINT), rows);
    struct text *cells = arena_alloc(&batch->arena, width * rows * sizeof *cells);
    const char *packed = batch->block->bytes;
    size_t made = 0;

    for (size_t row = 0; row < rows; row++) {
        column_set(&signs, row, &(struct value){ .integer = *packed++, .valid = true });
        for (size_t i = 0; i < width; i++)
            if (part->has[i])
                cells[i * rows + row] = cell_unpack(&packed);
    }
    for (size_t i = 0; i < width; i++)
        if (part->has[i] &&
            !self->reader->methods->decode(self->reader, part->table, i, cells + i * rows, rows,
                                           &batch->arena, &batch->columns[made++], err))
            return false;
    if (made < batch->column_count)
        batch->columns[made++] = signs;
    assert(made == batch->column_count);
    return true;
}

static void close_source(struct source *source)
{
    free(source);
}

struct source *change_set_read(const struct change_set *set, const struct part *part,
                               const struct log_reader *reader, const struct fields *columns)
{
    static const struct source_methods methods = { source_next_converted, close_source, read_chunk,
                                                   .convert = decode_chunk };
    struct part_source *self = memory_new(sizeof *self);

    *self = (struct part_source){ { &methods, *columns }, set, part, .reader = reader };
    return &self->base;
}

void change_set_free(struct change_set *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->request->table_count; i++)
        for (struct part *part = self->tables[i].parts; part; part = part->next_of_table)
            buffer_free(&part->filling);
    scratch_close(self->file);
    arena_free(&self->arena);
    free(self);
}
