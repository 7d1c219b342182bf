/*
 * The library would convert each row on the thread that reads it. So the packets of the rows are
 * taken past it, and it is told afterwards that they are gone.
 */
#include "targets/mysql/stream.h"

#include <assert.h>

#define BATCH_BYTES (256 * KiB)
#define END_OF_ROWS 0xFE

bool my_stream_prepare(struct my_stream *stream, struct my_link *link, const char *sql,
                       struct lade_error *err)
{
    stream->link = link;
    if (!my_enter(link, err))
        return false;
    stream->statement = mysql_stmt_init(link->session);
    return mysql_stmt_prepare(stream->statement, sql, strlen(sql)) == 0 ||
           my_fail(link, stream->statement, err);
}

bool my_stream_execute(struct my_stream *stream, struct arena *arena, struct my_shape *shape,
                       struct lade_error *err)
{
    if (!my_enter(stream->link, err))
        return false;
    if (mysql_stmt_execute(stream->statement))
        return my_fail(stream->link, stream->statement, err);
    shape->field_count = mysql_stmt_field_count(stream->statement);
    stream->is_flowing = shape->field_count > 0;
    if (!stream->is_flowing || shape->field_count < shape->columns->count)
        return error_set(err, ERROR_IO, "MySQL has given fewer columns than it said it would");
    const MYSQL_FIELD *fields = mariadb_stmt_fetch_fields(stream->statement);

    shape->fields = ARENA_ARRAY(arena, struct my_field, shape->field_count);
    for (size_t i = 0; i < shape->field_count; i++)
        shape->fields[i] = my_field_of(&fields[i], arena);
    return true;
}

/* *out lasts until the next call, and is empty at the end. */
static bool read_packet(struct my_stream *stream, struct text *out, struct lade_error *err)
{
    MYSQL *session = stream->link->session;
    const unsigned long length = mysql_net_read_packet(session);

    *out = (struct text){ 0 };
    if (length != packet_error && session->net.read_pos[0] != END_OF_ROWS) {
        *out = (struct text){ (const char *)session->net.read_pos, length };
        return true;
    }
    stream->is_flowing = false;
    session->status = MYSQL_STATUS_READY;
    stream->statement->state = MYSQL_STMT_FETCH_DONE;
    return length != packet_error || my_fail(stream->link, NULL, err);
}

static bool fill(struct my_stream *stream, struct batch *batch, struct lade_error *err)
{
    const size_t most_rows = batch_capacity(batch->column_count);
    size_t used = 0;

    while (used < BATCH_BYTES && batch->rows < most_rows) {
        struct text packet;

        if (!read_packet(stream, &packet, err))
            return false;
        if (!packet.length)
            break;
        const size_t end = used + sizeof packet.length + packet.length;

        if (end > batch->block->size)
            batch->block = block_resize(batch->block, end);
        memcpy(batch->block->bytes + used, &packet.length, sizeof packet.length);
        memcpy(batch->block->bytes + used + sizeof packet.length, packet.bytes, packet.length);
        used = end;
        batch->rows++;
    }
    batch->block = block_resize(batch->block, used);
    return true;
}

bool my_stream_next(struct my_stream *stream, const struct my_shape *shape, struct batch **out,
                    struct lade_error *err)
{
    assert(stream->is_flowing);
    if (!cancel_check(stream->link->cancel, err))
        return false;
    struct batch *batch = batch_new(shape->columns->count);

    batch->block = block_new(BATCH_BYTES);
    my_resume(stream->link);
    if (!fill(stream, batch, err)) {
        batch_free(batch);
        return false;
    }
    *out = batch;
    return true;
}

void my_stream_stop(struct my_stream *stream)
{
    struct my_link *link = stream->link;
    struct lade_error expected;
    struct text packet;

    if (!stream->is_flowing || !link->session || !cancel_check(link->cancel, &expected))
        return;
    my_kill_query(link->address, &link->server, mysql_thread_id(link->session));
    my_resume(link);
    while (stream->is_flowing && cancel_check(link->cancel, &expected))
        read_packet(stream, &packet, &expected);
    /* If the rows had all been sent, it is this statement that the request stops. */
    if (!stream->is_flowing)
        my_run(link, "DO 0", &expected);
}

void my_stream_close(struct my_stream *stream)
{
    if (stream->is_flowing)
        my_abandon(stream->link);
    if (stream->statement) {
        my_resume(stream->link);
        mysql_stmt_close(stream->statement);
    }
    *stream = (struct my_stream){ 0 };
}
