/*
 * The file is a run of frames: a length of 8 bytes, a CRC-32 of 4, both little-endian, and packed
 * values. The first frame describes the write, each later one is a batch, and an empty one ends it.
 */
#include "pipeline/spool.h"

#include <endian.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "base/files.h"
#include "types/packing.h"

#define SPOOL_FORMAT 1

struct __attribute__((packed)) frame_head {
    uint64_t length;
    uint32_t checksum;
};

struct spool {
    struct sink sink;
    struct arena arena;
    struct fields columns;
    int file;
    const char *path;
    off_t first_batch;
    uint64_t drained_rows;
};

static void pack_string(struct buffer *out, const char *string)
{
    pack_value(out, type_of(TYPE_STRING),
               &(struct value){ .text = text_of(string ? string : ""), .valid = string },
               FAULT_NONE);
}

static const char *unpack_string(const char **packed, struct arena *arena)
{
    struct value value;

    unpack_value(packed, type_of(TYPE_STRING), arena, &value);
    return value.valid ? arena_text(arena, value.text).bytes : NULL;
}

static void pack_origin(struct buffer *out, const struct origin *origin)
{
    pack_integer(out, origin->line);
    pack_value(out, type_of(TYPE_STRING),
               &(struct value){ .text = origin->raw, .valid = origin->raw.bytes != NULL },
               FAULT_NONE);
}

static struct origin unpack_origin(const char **packed, struct arena *arena)
{
    uint64_t line = (uint64_t)unpack_integer(packed);
    struct value raw;

    unpack_value(packed, type_of(TYPE_STRING), arena, &raw);
    return (struct origin){ line, raw.text };
}

static struct buffer start_frame(void)
{
    struct buffer frame = { 0 };

    buffer_reserve(&frame, sizeof(struct frame_head));
    frame.length = sizeof(struct frame_head);
    return frame;
}

static uint32_t checksum_of(const char *bytes, size_t length)
{
    return (uint32_t)crc32_z(1, (const Bytef *)bytes, length);
}

static struct text finish_frame(struct buffer *frame, struct arena *arena)
{
    size_t length = frame->length - sizeof(struct frame_head);
    struct frame_head head = { htole64(length),
                               htole32(checksum_of(frame->bytes + sizeof head, length)) };

    memcpy(frame->bytes, &head, sizeof head);
    return buffer_finish(frame, arena);
}

static bool write_frame(struct spool *spool, struct text frame, struct lade_error *err)
{
    return write_fully(spool->file, frame) || error_errno(err, "cannot put rows aside on disk");
}

/* Leaves the payload in the buffer, and *offset at the next frame. */
static bool read_frame(const struct spool *spool, off_t *offset, struct buffer *payload,
                       struct lade_error *err)
{
    struct frame_head head = { 0 };
    off_t start = *offset + (off_t)sizeof head, end = lseek(spool->file, 0, SEEK_END);
    bool ok = pread(spool->file, &head, sizeof head, *offset) == sizeof head &&
              le64toh(head.length) <= (uint64_t)(end - start);
    size_t length = ok ? le64toh(head.length) : 0;

    payload->length = 0;
    ok =
        ok &&
        pread(spool->file, buffer_reserve(payload, length + 1), length, start) == (ssize_t)length &&
        checksum_of(payload->bytes, length) == le32toh(head.checksum);
    payload->length = length;
    *offset = start + (off_t)length;
    return ok || error_set(err, ERROR_IO,
                           "the rows that were put aside on disk are damaged or unreadable");
}

/* Rows come here without faults, so one can mark a value that its verbatim text follows. */
static void pack_cell(struct buffer *out, const struct column *column, size_t row)
{
    struct value value = column_get(column, row);
    struct text verbatim = column_verbatim(column, row);

    pack_value(out, column->type, &value, verbatim.bytes ? FAULT_RANGE : FAULT_NONE);
    if (verbatim.bytes)
        pack_value(out, type_of(TYPE_STRING), &(struct value){ .text = verbatim, .valid = true },
                   FAULT_NONE);
}

static void unpack_cell(const char **packed, struct arena *arena, struct column *column, size_t row)
{
    struct value value;
    bool is_verbatim = unpack_value(packed, column->type, arena, &value) != FAULT_NONE;

    column_set(column, row, &value);
    if (!is_verbatim)
        return;
    unpack_value(packed, type_of(TYPE_STRING), arena, &value);
    column_set_verbatim(arena, column, row, value.text);
}

/* `rows` lists those to pack; NULL stands for the first `count`. */
static struct text pack_rows(const struct batch *batch, const uint32_t *rows, size_t count,
                             struct arena *arena)
{
    struct buffer packed = start_frame();

    pack_integer(&packed, count);
    pack_integer(&packed, batch->input);
    pack_integer(&packed, batch->deletes != NULL);
    for (size_t at = 0; at < count; at++) {
        const size_t row = rows ? rows[at] : at;

        pack_origin(&packed, &batch->origins[row]);
        if (batch->deletes)
            pack_integer(&packed, batch->deletes[row]);
        for (size_t i = 0; i < batch->column_count; i++)
            pack_cell(&packed, &batch->columns[i], row);
    }
    return finish_frame(&packed, arena);
}

static struct batch *unpack_batch(const struct fields *columns, const char *packed)
{
    size_t rows = (size_t)unpack_integer(&packed);
    struct batch *batch = batch_new_typed(columns, rows);

    batch_set_rows(batch, rows);
    batch->input = (size_t)unpack_integer(&packed);
    batch->origins = ARENA_ARRAY(&batch->arena, struct origin, rows);
    if (unpack_integer(&packed))
        batch->deletes = ARENA_ARRAY(&batch->arena, bool, rows);
    for (size_t row = 0; row < rows; row++) {
        batch->origins[row] = unpack_origin(&packed, &batch->arena);
        if (batch->deletes)
            batch->deletes[row] = unpack_integer(&packed);
        for (size_t i = 0; i < columns->count; i++)
            unpack_cell(&packed, &batch->arena, &batch->columns[i], row);
    }
    return batch;
}

static void encode_batch(const struct sink *sink, struct batch *batch)
{
    struct text frame = pack_rows(batch, NULL, batch->rows, &batch->arena);

    (void)sink;
    batch->encoded = arena_copy(&batch->arena, &frame, sizeof frame);
}

bool spool_add_rows(struct spool *spool, const struct batch *batch, const uint32_t *rows,
                    size_t count, struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = write_frame(spool, pack_rows(batch, rows, count, &arena), err);

    arena_free(&arena);
    return ok;
}

static bool write_batch(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    struct spool *spool = (struct spool *)sink;
    const struct text *encoded = batch->encoded;

    if (encoded)
        return write_frame(spool, *encoded, err);
    return spool_add_rows(spool, batch, NULL, batch->rows, err);
}

static bool finish_file(struct sink *sink, struct lade_error *err)
{
    struct spool *spool = (struct spool *)sink;
    struct buffer end = start_frame();

    return write_frame(spool, finish_frame(&end, &spool->arena), err) &&
           (!spool->path || sync_new_file(spool->file, spool->path) ||
            error_errno(err, "cannot write \"%s\"", spool->path));
}

static void close_sink(struct sink *sink)
{
    spool_close((struct spool *)sink);
}

struct sink *spool_sink(struct spool *spool)
{
    static const struct sink_methods methods = { encode_batch, write_batch, finish_file,
                                                 close_sink };

    spool->sink.methods = &methods;
    return &spool->sink;
}

bool spool_drain(struct spool *spool, struct sink *sink, const struct cancel *cancel,
                 struct lade_error *err)
{
    struct buffer frame = { 0 };
    off_t offset = spool->first_batch;
    bool ok = true;

    spool->drained_rows = 0;
    while (ok && (ok = cancel_check(cancel, err) && read_frame(spool, &offset, &frame, err)) &&
           frame.length) {
        struct batch *batch = unpack_batch(&spool->columns, frame.bytes);

        spool->drained_rows += batch->rows;
        sink_encode(sink, batch);
        ok = sink->methods->write(sink, batch, err);
        batch_free(batch);
    }
    buffer_free(&frame);
    return ok && sink_finish(sink, err);
}

uint64_t spool_count_rows(const struct spool *spool)
{
    return spool->drained_rows;
}

static struct text pack_request(struct spool *spool, const struct write_request *request)
{
    struct buffer out = start_frame();

    pack_integer(&out, SPOOL_FORMAT);
    pack_integer(&out, request->on_conflict);
    pack_integer(&out, (int64_t)request->sequence);
    pack_integer(&out, request->deletes);
    pack_string(&out, request->unfed_sequence ? request->unfed_sequence->name : NULL);
    pack_string(&out, request->new_key_reason);
    pack_integer(&out, request->column_count);
    for (size_t i = 0; i < request->column_count; i++) {
        const struct column_def *column = &request->table->columns.items[request->columns[i].index];

        *LIST_PUSH(&spool->arena, &spool->columns) = (struct field){ column->name, column->type };
        pack_string(&out, column->name);
        pack_string(&out, type_name(&spool->arena, column->type));
        pack_integer(&out, request->columns[i].merge);
    }
    return finish_frame(&out, &spool->arena);
}

static bool unpack_request(struct spool *spool, const char *packed, const struct table_def *table,
                           struct write_request *out, struct lade_error *err)
{
    struct arena *arena = &spool->arena;

    if (unpack_integer(&packed) != SPOOL_FORMAT)
        return error_set(err, ERROR_UNSUPPORTED, "the rows were put aside by a newer lade");
    *out = (struct write_request){ .table = table,
                                   .on_conflict = (enum on_conflict)unpack_integer(&packed) };
    out->sequence = (size_t)unpack_integer(&packed);
    out->deletes = unpack_integer(&packed);
    const char *unfed = unpack_string(&packed, arena);

    if (unfed && table_find_column(table, unfed) != NOT_FOUND)
        out->unfed_sequence = &table->columns.items[table_find_column(table, unfed)];
    out->new_key_reason = unpack_string(&packed, arena);
    out->column_count = (size_t)unpack_integer(&packed);
    struct write_column *columns = ARENA_ARRAY(arena, struct write_column, out->column_count);

    out->columns = columns;
    for (size_t i = 0; i < out->column_count; i++) {
        const char *name = unpack_string(&packed, arena), *type = unpack_string(&packed, arena);
        size_t index = table_find_column(table, name);

        if (index == NOT_FOUND ||
            strcmp(type, type_name(arena, table->columns.items[index].type)) != 0)
            return error_set(err, ERROR_REFUSED, "table \"%s\" no longer has the column \"%s\" %s",
                             table->name, name, type);
        columns[i] = (struct write_column){ index, (enum merge_rule)unpack_integer(&packed) };
        *LIST_PUSH(arena, &spool->columns) =
            (struct field){ name, table->columns.items[index].type };
    }
    return true;
}

static bool open_path(struct spool *spool, int flags, struct lade_error *err)
{
    spool->file = open(spool->path, flags | O_CLOEXEC, 0600);
    return spool->file >= 0 || error_errno(err, "cannot open \"%s\"", spool->path);
}

static struct spool *spool_new(const char *path)
{
    struct spool *spool = memory_new(sizeof *spool);

    spool->path = arena_string(&spool->arena, path);
    return spool;
}

static bool hand_out(struct spool *spool, bool ok, struct spool **out)
{
    if (ok)
        *out = spool;
    else
        spool_close(spool);
    return ok;
}

bool spool_create(const struct write_request *request, const char *folder, const char *path,
                  struct spool **out, struct lade_error *err)
{
    struct spool *spool = spool_new(path);
    struct text head = pack_request(spool, request);

    spool->first_batch = (off_t)head.length;
    return hand_out(spool,
                    (path ? open_path(spool, O_RDWR | O_CREAT | O_TRUNC, err)
                          : open_scratch_file(folder, &spool->file, err)) &&
                        write_frame(spool, head, err),
                    out);
}

bool spool_reopen(const char *path, const struct table_def *table, struct write_request *request,
                  struct spool **out, struct lade_error *err)
{
    struct spool *spool = spool_new(path);
    struct buffer head = { 0 };
    bool ok = open_path(spool, O_RDONLY, err) &&
              read_frame(spool, &spool->first_batch, &head, err) &&
              unpack_request(spool, head.bytes, table, request, err);

    buffer_free(&head);
    return hand_out(spool, ok, out);
}

void spool_close(struct spool *spool)
{
    if (!spool)
        return;
    if (spool->file >= 0)
        close(spool->file);
    arena_free(&spool->arena);
    free(spool);
}
