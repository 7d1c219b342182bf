/* The reader only cuts the file into runs of blocks. Their pieces decompress and decode them. */
#include "formats/avro/avro_format.h"

#include "base/limits.h"
#include "formats/arrow/typed_format.h"
#include "formats/avro/columns.h"
#include "formats/avro/container.h"
#include "formats/avro/rows.h"
#include "formats/json/json_format.h"

#define PIECE_BYTES (256 * KiB)
/* The codecs count in 32 bits. */
#define MOST_BLOCK_BYTES (1024 * MiB)

/* What a reader and its pieces know of their file. All of it lives as long as the layout. */
struct file_plan {
    struct file_layout *layout;
    const struct read_request *request;
    const struct avro_projection *projection;
    const struct avro_codec *codec;
};

struct avro_reader {
    struct reader base;
    struct avro_container file;
    struct file_plan plan;
    uint64_t rows; /* in the pieces so far */
};

struct blocks_piece {
    struct source base;
    struct file_plan plan;
    struct {
        struct avro_block *items;
        size_t count;
    } blocks;
    struct buffer stored; /* their bytes, back to back */
    size_t blocks_begun, bytes_begun;
    uint64_t rows_before; /* in the file, before the next row */
    struct avro_rows *rows;

    /* What is left of the block at hand. */
    struct buffer decompressed;
    struct text content;
    uint64_t rows_left;
};

/* A low "max_record_bytes" is meant for rows, and a block has many. */
static size_t most_block_bytes(const struct read_request *request)
{
    return MIN(MAX(request->max_record_bytes, DEFAULT_MAX_RECORD_BYTES), MOST_BLOCK_BYTES);
}

static bool begin_block(struct blocks_piece *self, struct lade_error *err)
{
    const struct avro_block *block = &self->blocks.items[self->blocks_begun++];
    const struct cancel *cancel = self->plan.projection->cancel;

    self->content = (struct text){ self->stored.bytes + self->bytes_begun, block->size };
    self->bytes_begun += block->size;
    self->rows_left = block->rows;
    return avro_decompress(self->plan.codec, most_block_bytes(self->plan.request), cancel,
                           &self->decompressed, &self->content, err) &&
           avro_rows_check_count(self->rows, block->rows, self->content.length, err);
}

/* Gives the number of rows that it has added, which is 0 only at the end. */
static bool read_rows(struct blocks_piece *self, size_t *count, struct lade_error *err)
{
    const size_t capacity = batch_capacity(self->base.columns.count);

    for (*count = 0;;) {
        if (!self->rows_left && self->content.length)
            return error_damaged_avro("a block has more bytes than its rows take", err);
        if (*count == capacity || avro_rows_are_heavy(self->rows))
            return true;
        if (self->rows_left) {
            self->rows_left--;
            ++*count;
            if (!avro_rows_add(self->rows, &self->content, self->rows_before + *count, err))
                return false;
        } else if (self->blocks_begun == self->blocks.count) {
            return true;
        } else if (!begin_block(self, err)) {
            return false;
        }
    }
}

static bool next_batch(struct source *source, struct batch **out, struct lade_error *err)
{
    struct blocks_piece *self = (struct blocks_piece *)source;
    struct arena scratch = { 0 };
    size_t count;

    *out = NULL;
    if (!cancel_check(self->plan.projection->cancel, err))
        return false;
    if (!self->rows)
        self->rows = avro_rows_open(self->plan.projection);
    if (!read_rows(self, &count, err))
        return error_add_block(err, &self->blocks.items[self->blocks_begun - 1]);
    if (!count)
        return true;
    struct batch *batch = batch_new(source->columns.count);
    const struct arrow_array all = avro_rows_take(self->rows, &scratch, &batch->arena);

    if (file_layout_decode(self->plan.layout, &all, self->rows_before, batch, err))
        *out = batch;
    else
        batch_free(batch);
    self->rows_before += count;
    arena_free(&scratch);
    return *out != NULL;
}

static void close_piece(struct source *source)
{
    struct blocks_piece *self = (struct blocks_piece *)source;

    avro_rows_close(self->rows);
    file_layout_release(self->plan.layout);
    buffer_free(&self->stored);
    buffer_free(&self->decompressed);
    free(self->blocks.items);
    free(self);
}

/* Until they are enough for a batch, since many writers make small blocks. */
static bool gather_blocks(struct avro_reader *self, struct blocks_piece *piece,
                          struct lade_error *err)
{
    const size_t capacity = batch_capacity(piece->base.columns.count);
    const uint64_t start = self->file.offset;

    buffer_reserve(&piece->stored, 0);
    while (self->rows - piece->rows_before < capacity && self->file.offset - start < PIECE_BYTES) {
        struct avro_block block;

        if (!avro_container_next(&self->file, &block, &piece->stored, err))
            return false;
        if (!block.number)
            break;
        *HEAP_LIST_PUSH(&piece->blocks) = block;
        self->rows += block.rows;
    }
    return true;
}

static bool next_piece(struct reader *reader, struct source **out, struct lade_error *err)
{
    static const struct source_methods methods = { .next = next_batch, .close = close_piece };
    struct avro_reader *self = (struct avro_reader *)reader;
    struct blocks_piece *piece = memory_new(sizeof *piece);

    piece->base = (struct source){ &methods, self->plan.request->fields };
    piece->plan = self->plan;
    piece->rows_before = self->rows;
    file_layout_hold(piece->plan.layout);
    bool ok = gather_blocks(self, piece, err);

    *out = ok && piece->blocks.count ? &piece->base : NULL;
    if (!*out)
        close_piece(&piece->base);
    return ok;
}

static void close_reader(struct reader *reader)
{
    struct avro_reader *self = (struct avro_reader *)reader;

    avro_container_close(&self->file);
    file_layout_release(self->plan.layout);
    free(self);
}

/* The layout takes over the arena, which holds the schema. */
static bool plan_file(struct avro_reader *self, const struct typed_options *options,
                      struct arena *arena, struct lade_error *err)
{
    const struct avro_type *row = avro_row_type(self->file.schema, arena);
    const struct arrow_field columns = avro_columns(row, arena);
    const size_t count = columns.children.count;
    struct avro_projection *projection = ARENA_NEW(arena, struct avro_projection);
    struct shape *shapes = ARENA_ARRAY(arena, struct shape, count);
    bool *wanted = ARENA_ARRAY(arena, bool, count);

    *projection = (struct avro_projection){ row, shapes, options->request->max_record_bytes,
                                            self->file.cancel };
    self->plan = (struct file_plan){ NULL, options->request, projection, self->file.codec };
    if (!typed_lay_out(options, &columns, arena, wanted, &self->base.warning, &self->plan.layout,
                       err))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct arrow_field *column = &columns.children.items[i];

        if (wanted[i] && !file_layout_shape_whole(self->plan.layout, column, &shapes[i], err))
            return false;
    }
    return true;
}

static bool open_typed(const void *context, const struct stored_file *stored, struct reader **out,
                       struct lade_error *err)
{
    static const struct reader_methods methods = { next_piece, close_reader };
    const struct typed_options *options = context;
    struct avro_reader *self = memory_new(sizeof *self);
    struct arena arena = { 0 };

    self->base.methods = &methods;
    self->file = (struct avro_container){ stored->stream, stored->cancel,
                                          .most_block_bytes = most_block_bytes(options->request) };
    bool ok =
        avro_container_open(&self->file, &arena, err) && plan_file(self, options, &arena, err);

    arena_free(&arena);
    if (ok)
        *out = &self->base;
    else
        reader_close(&self->base);
    return ok;
}

static bool list_fields(const void *options, const struct stored_file *stored, struct arena *arena,
                        struct fields *out, struct lade_error *err)
{
    struct avro_container file = { stored->stream, .cancel = stored->cancel };
    bool ok = avro_container_open(&file, arena, err);

    if (ok) {
        const struct arrow_field columns = avro_columns(avro_row_type(file.schema, arena), arena);

        typed_list_fields(options, &columns, arena, out);
    }
    avro_container_close(&file);
    return ok;
}

static bool configure(const struct read_request *request, struct arena *arena, const void **out,
                      struct lade_error *err)
{
    return typed_configure(avro_format.name, request, arena, out, err);
}

const struct format avro_format = {
    .name = "avro",
    .suffixes = (const char *const[]){ ".avro", NULL },
    .property_names = (const char *const[]){ "extra_columns", NULL },
    .is_typed = true,
    .rejects_format = &json_format,
    .magic = AVRO_MAGIC,
    .configure = configure,
    .describe = typed_describe,
    .frame_file = typed_frame_file,
    .frame_record = typed_frame_record,
    .open_typed = open_typed,
    .list_fields = list_fields,
};
