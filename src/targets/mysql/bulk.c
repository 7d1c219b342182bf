/*
 * The packet is COM_STMT_BULK_EXECUTE: the statement's number, flags, a type for each column, and
 * then the rows. It is built here, since the library would want the rows as arrays by column.
 */
#include "targets/mysql/bulk.h"

#include <assert.h>
#include <endian.h>

#include "targets/mysql/stream.h"
#include "targets/sql/dialect.h"
#include "types/calendar.h"
#include "types/write.h"

/* A row without long columns has 65,535 bytes at most. */
#define LEAST_PACKET_BYTES MiB
#define SHORT_LENGTH_LIMIT 251
#define TWO_BYTE_LENGTH 252

static const struct column_def *column_of(const struct my_form *form, size_t i)
{
    return &form->request->table->columns.items[form->request->columns[i].index];
}

/* MYSQL_TYPE_NULL for a column that does not go in bulk. */
static enum enum_field_types wire_type(const struct my_form *form, size_t i)
{
    const struct type *type = column_of(form, i)->type;
    const enum my_family family = form->columns[i]->type.family;

    if (family == MY_INTEGER && type->kind >= TYPE_BOOLEAN && type->kind <= TYPE_BIGINT)
        return MYSQL_TYPE_LONGLONG;
    if (family == MY_DECIMAL && type->kind == TYPE_DECIMAL)
        return MYSQL_TYPE_NEWDECIMAL;
    if (family == MY_DOUBLE && type->kind == TYPE_DOUBLE)
        return MYSQL_TYPE_DOUBLE;
    if (family == MY_DATE && type->kind == TYPE_DATE)
        return MYSQL_TYPE_DATE;
    if (family == MY_DATETIME && type_has_time(type))
        return MYSQL_TYPE_DATETIME;
    if (family == MY_VARCHAR && (type->kind == TYPE_CHAR || type->kind == TYPE_VARCHAR))
        return MYSQL_TYPE_STRING;
    return MYSQL_TYPE_NULL;
}

bool my_suits_bulk(const struct my_form *form, const struct my_link *link)
{
    unsigned long capabilities = 0;

    for (size_t i = 0; i < form->request->column_count; i++) {
        const struct column_def *column = column_of(form, i);

        if (column->native || column->as_stored || form->columns[i]->stands_for ||
            wire_type(form, i) == MYSQL_TYPE_NULL)
            return false;
    }
    mariadb_get_infov(link->session, MARIADB_CONNECTION_EXTENDED_SERVER_CAPABILITIES,
                      &capabilities);
    return link->server.is_mariadb && capabilities & MARIADB_CLIENT_STMT_BULK_OPERATIONS >> 32 &&
           link->server.longest_packet >= LEAST_PACKET_BYTES && form->request->column_count > 0;
}

static char *put_integer(char *out, uint64_t integer, size_t size)
{
    integer = htole64(integer);
    return mempcpy(out, &integer, size);
}

static char *put_time(char *out, struct civil at, bool has_time)
{
    *out++ = has_time ? 11 : 4;
    out = put_integer(out, (uint64_t)at.year, 2);
    *out++ = (char)at.month;
    *out++ = (char)at.day;
    if (!has_time)
        return out;
    *out++ = (char)at.hour;
    *out++ = (char)at.minute;
    *out++ = (char)at.second;
    return put_integer(out, (uint64_t)at.micro, 4);
}

static char *put_text(char *out, struct text text)
{
    assert(text.length <= UINT16_MAX);
    if (text.length >= SHORT_LENGTH_LIMIT)
        *out++ = (char)TWO_BYTE_LENGTH;
    out = put_integer(out, text.length, text.length >= SHORT_LENGTH_LIMIT ? 2 : 1);
    return text.length ? mempcpy(out, text.bytes, text.length) : out;
}

static char *put_value(char *out, enum enum_field_types wire, const struct column *column,
                       size_t row)
{
    char digits[WRITE_ROOM];
    uint64_t bits;

    switch (wire) {
    case MYSQL_TYPE_LONGLONG:
        return put_integer(out, (uint64_t)column->integers[row], 8);
    case MYSQL_TYPE_DOUBLE:
        memcpy(&bits, &column->reals[row], sizeof bits);
        return put_integer(out, bits, 8);
    case MYSQL_TYPE_DATE:
        return put_time(out, civil_of_date(column->integers[row]), false);
    case MYSQL_TYPE_DATETIME:
        return put_time(out, civil_of_datetime(column->integers[row]), true);
    case MYSQL_TYPE_NEWDECIMAL: {
        const char *end = write_decimal(digits, column->wides[row], column->type->scale);

        return put_text(out, (struct text){ digits, (size_t)(end - digits) });
    }
    default:
        return put_text(out, column->texts[row]);
    }
}

struct my_rows my_bulk_encode_rows(const struct my_form *form, struct batch *batch)
{
    const size_t count = form->request->column_count;
    size_t *ends = arena_alloc(&batch->arena, batch->rows * sizeof *ends);
    enum enum_field_types *wires = ARENA_ARRAY(&batch->arena, enum enum_field_types, count);
    struct buffer out = { 0 };

    for (size_t i = 0; i < count; i++)
        wires[i] = wire_type(form, i);
    for (size_t row = 0; row < batch->rows; ends[row++] = out.length) {
        for (size_t i = 0; i < count; i++) {
            const struct column *column = &batch->columns[i];
            const size_t text = wires[i] == MYSQL_TYPE_STRING ? column->texts[row].length : 0;
            char *at = buffer_reserve(&out, 2 * WRITE_ROOM + text);

            *at++ = column->valid[row] ? STMT_INDICATOR_NONE : STMT_INDICATOR_NULL;
            if (column->valid[row])
                at = put_value(at, wires[i], column, row);
            out.length = (size_t)(at - out.bytes);
        }
    }
    return (struct my_rows){ buffer_finish(&out, &batch->arena).bytes, ends };
}

const char *my_bulk_statement(const char *table, const struct names *names, struct arena *arena)
{
    struct names marks = { 0 };

    for (size_t i = 0; i < names->count; i++)
        *LIST_PUSH(arena, &marks) = "?";
    return arena_printf(arena, "INSERT INTO %s (%s) VALUES (%s)", table,
                        sql_join(names, ", ", arena), sql_join(&marks, ", ", arena));
}

static bool execute(struct my_stream *prepared, const struct my_form *form, struct text rows,
                    struct my_result *out, struct lade_error *err)
{
    const size_t count = form->request->column_count;
    MYSQL *session = prepared->link->session;
    char *packet = memory_new(4 + 2 + 2 * count + rows.length), *at = packet;

    at = put_integer(at, prepared->statement->stmt_id, 4);
    at = put_integer(at, STMT_BULK_FLAG_CLIENT_SEND_TYPES, 2);
    for (size_t i = 0; i < count; i++)
        at = put_integer(at, wire_type(form, i), 2);
    at = mempcpy(at, rows.bytes, rows.length);
    const bool ok = !session->methods->db_command(session, COM_STMT_BULK_EXECUTE, packet,
                                                  (size_t)(at - packet), true, NULL) &&
                    !mysql_read_query_result(session);

    free(packet);
    if (!ok)
        return my_fail(prepared->link, NULL, err);
    out->affected = mysql_affected_rows(session);
    out->warnings = mysql_warning_count(session);
    return true;
}

bool my_bulk_insert(struct my_link *link, const struct my_form *form, const char *statement,
                    struct text rows, struct my_result *out, struct lade_error *err)
{
    struct my_stream prepared = { 0 };
    const bool ok = my_stream_prepare(&prepared, link, statement, err) &&
                    execute(&prepared, form, rows, out, err);

    my_stream_close(&prepared);
    return ok;
}
