#include "targets/postgres/log/pgoutput.h"

#include <assert.h>
#include <endian.h>

#define XLOG_DATA 'w'
/* Two places in the log and the server's clock, for none of which lade has a use. */
#define XLOG_DATA_HEAD_BYTES 24
#define OID_BYTES 4
#define COLUMN_IS_KEY 1

enum { TUPLE_KEY = 'K', TUPLE_OLD = 'O', TUPLE_NEW = 'N' };
enum { CELL_NULL = 'n', CELL_UNCHANGED = 'u', CELL_TEXT = 't' };

/* Once it has run out, it gives zeros. So that is tested only at the end, and in loops. */
struct cursor {
    struct text rest;
    bool has_run_out;
};

static inline const char *take_bytes(struct cursor *cursor, size_t count)
{
    const char *bytes = cursor->rest.bytes;

    if (count > cursor->rest.length) {
        cursor->rest.length = 0;
        cursor->has_run_out = true;
        return NULL;
    }
    cursor->rest = text_slice(cursor->rest, count, cursor->rest.length);
    return bytes;
}

static inline uint64_t take_unsigned(struct cursor *cursor, size_t size)
{
    const char *bytes = take_bytes(cursor, size);
    uint64_t bits = 0;

    if (bytes)
        memcpy(&bits, bytes, size);
    return be64toh(bits) >> (64 - 8 * size);
}

static const char *take_string(struct cursor *cursor)
{
    return take_bytes(cursor, strnlen(cursor->rest.bytes, cursor->rest.length) + 1);
}

static bool take_tuple(struct cursor *cursor, struct pgoutput_tuple *out)
{
    out->is_sent = true;
    out->count = take_unsigned(cursor, 2);
    if (out->count > PGOUTPUT_MOST_COLUMNS)
        return false;
    for (struct text *cell = out->cells; cell < out->cells + out->count; cell++) {
        const uint64_t tag = take_unsigned(cursor, 1);

        if (tag == CELL_TEXT) {
            cell->length = take_unsigned(cursor, 4);
            cell->bytes = take_bytes(cursor, cell->length);
        } else if (tag == CELL_NULL || tag == CELL_UNCHANGED) {
            *cell = (struct text){ .length = tag == CELL_NULL ? 0 : ABSENT_CELL };
        } else {
            return false;
        }
    }
    return true;
}

static bool take_change(struct cursor *cursor, struct pgoutput_message *out)
{
    out->relation = (uint32_t)take_unsigned(cursor, OID_BYTES);
    out->old_row.is_sent = out->new_row.is_sent = false;
    uint64_t tag = take_unsigned(cursor, 1);

    if (out->kind != PGOUTPUT_INSERT && (tag == TUPLE_KEY || tag == TUPLE_OLD)) {
        if (!take_tuple(cursor, &out->old_row))
            return false;
        if (out->kind == PGOUTPUT_DELETE)
            return true;
        tag = take_unsigned(cursor, 1);
    }
    return out->kind != PGOUTPUT_DELETE && tag == TUPLE_NEW && take_tuple(cursor, &out->new_row);
}

static bool take_relation(struct cursor *cursor, struct pgoutput_message *out)
{
    out->relation = (uint32_t)take_unsigned(cursor, OID_BYTES);
    take_string(cursor); /* its schema */
    take_string(cursor); /* its name */
    out->identity = (enum replica_identity)take_unsigned(cursor, 1);
    out->count = take_unsigned(cursor, 2);
    if (out->count > PGOUTPUT_MOST_COLUMNS)
        return false;
    for (size_t i = 0; i < out->count && !cursor->has_run_out; i++) {
        struct pgoutput_column *column = &out->columns[i];

        column->is_key = take_unsigned(cursor, 1) & COLUMN_IS_KEY;
        column->name = take_string(cursor);
        column->type = (uint32_t)take_unsigned(cursor, OID_BYTES);
        column->modifier = (int32_t)take_unsigned(cursor, 4);
    }
    return true;
}

static bool take_logical_message(struct cursor *cursor, struct pgoutput_message *out)
{
    out->kind = (enum pgoutput_kind)take_unsigned(cursor, 1);
    switch (out->kind) {
    case PGOUTPUT_BEGIN:
        out->lsn = take_unsigned(cursor, 8);
        take_bytes(cursor, 8 + 4); /* the time of the commit, and the transaction's id */
        return true;
    case PGOUTPUT_COMMIT:
        take_bytes(cursor, 1 + 8); /* flags, and where the record starts */
        out->lsn = take_unsigned(cursor, 8);
        out->committed_at = (int64_t)take_unsigned(cursor, 8);
        return true;
    case PGOUTPUT_ORIGIN:
        take_bytes(cursor, 8); /* the commit's place on the server of origin */
        take_string(cursor);
        return true;
    case PGOUTPUT_TYPE:
        take_bytes(cursor, OID_BYTES);
        take_string(cursor); /* its schema */
        take_string(cursor); /* its name */
        return true;
    case PGOUTPUT_RELATION:
        return take_relation(cursor, out);
    case PGOUTPUT_INSERT:
    case PGOUTPUT_UPDATE:
    case PGOUTPUT_DELETE:
        return take_change(cursor, out);
    case PGOUTPUT_TRUNCATE:
        out->count = take_unsigned(cursor, 4);
        take_bytes(cursor, 1); /* CASCADE and RESTART IDENTITY */
        out->truncated = take_bytes(cursor, out->count * OID_BYTES);
        return true;
    default:
        return false;
    }
}

bool pgoutput_parse(struct text bytes, struct pgoutput_message *out)
{
    struct cursor cursor = { .rest = bytes };
    const uint64_t frame = take_unsigned(&cursor, 1);

    if (frame == PGOUTPUT_KEEPALIVE) {
        out->kind = PGOUTPUT_KEEPALIVE;
        out->lsn = take_unsigned(&cursor, 8);
        take_bytes(&cursor, 8); /* the server's clock */
        out->wants_reply = take_unsigned(&cursor, 1);
    } else {
        take_bytes(&cursor, XLOG_DATA_HEAD_BYTES);
        if (frame != XLOG_DATA || !take_logical_message(&cursor, out))
            return false;
    }
    return !cursor.has_run_out && !cursor.rest.length;
}

uint32_t pgoutput_truncated(const struct pgoutput_message *message, size_t index)
{
    assert(message->kind == PGOUTPUT_TRUNCATE && index < message->count);
    struct cursor cursor = { .rest = { message->truncated + index * OID_BYTES, OID_BYTES } };

    return (uint32_t)take_unsigned(&cursor, OID_BYTES);
}
