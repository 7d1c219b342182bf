#include "targets/mysql/binlog/event.h"

#include <isa-l/crc.h>

#include "targets/mysql/binlog/cursor.h"

#define CHECKSUM_BYTES 4
#define TABLE_ID_BYTES 6

size_t event_size(struct text bytes)
{
    return bytes.length < EVENT_HEADER_BYTES ? 0 : little_endian_of(text_slice(bytes, 9, 13));
}

bool event_is_gtid(uint8_t type)
{
    return type == EVENT_DOMAIN_GTID || type == EVENT_GTID || type == EVENT_ANONYMOUS_GTID ||
           type == EVENT_TAGGED_GTID;
}

static uint8_t type_of_event(struct text bytes)
{
    return (uint8_t)bytes.bytes[4];
}

bool event_shows_progress(struct text bytes)
{
    return type_of_event(bytes) == EVENT_HEARTBEAT || event_is_gtid(type_of_event(bytes));
}

static bool checksum_matches(struct text bytes)
{
    const size_t covered = bytes.length - CHECKSUM_BYTES;

    return crc32_gzip_refl(0, (const unsigned char *)bytes.bytes, covered) ==
           little_endian_of(text_slice(bytes, covered, bytes.length));
}

bool event_parse(struct text bytes, bool *has_checksum, struct event *out)
{
    enum { ALGORITHM_NONE, ALGORITHM_CRC32 };

    if (bytes.length < EVENT_HEADER_BYTES || event_size(bytes) != bytes.length)
        return false;
    out->seconds = (uint32_t)little_endian_of(text_slice(bytes, 0, 4));
    out->type = type_of_event(bytes);
    out->server_id = (uint32_t)little_endian_of(text_slice(bytes, 5, 9));
    out->end = (uint32_t)little_endian_of(text_slice(bytes, 13, 17));
    out->flags = (uint16_t)little_endian_of(text_slice(bytes, 17, 19));
    out->body = text_slice(bytes, EVENT_HEADER_BYTES, bytes.length);
    if (out->type == EVENT_FORMAT_DESCRIPTION) {
        /* It has room for a checksum even if there is none. */
        const uint8_t algorithm = (uint8_t)bytes.bytes[bytes.length - CHECKSUM_BYTES - 1];

        if (out->body.length <= CHECKSUM_BYTES || algorithm > ALGORITHM_CRC32)
            return false;
        *has_checksum = algorithm != ALGORITHM_NONE;
    }
    if (!*has_checksum)
        return true;
    if (out->body.length < CHECKSUM_BYTES)
        return false;
    out->body.length -= CHECKSUM_BYTES;
    return checksum_matches(bytes);
}

bool event_parse_rotate(const struct event *event, struct rotate_event *out)
{
    struct cursor in = { .rest = event->body };

    out->offset = cursor_integer(&in, 8);
    out->file = in.rest;
    return out->file.length > 0;
}

/* Of MySQL's serialization library: the low bits of the first byte count the bytes that follow. */
static uint64_t take_varint(struct cursor *in)
{
    const uint64_t first = cursor_integer(in, 1);
    const size_t more = (size_t)__builtin_ctzll(~first);
    const uint64_t rest = cursor_integer(in, more);

    return more == 8 ? rest : (rest << 8 | first) >> (more + 1);
}

/* Numbered fields follow a version, a size, and the number of the last that a reader must know. */
static bool parse_tagged_gtid(struct cursor *in, struct gtid_range *out)
{
    enum { FLAGS, UUID, NUMBER, TAG };

    for (size_t i = 0; i < 3; i++)
        take_varint(in);
    if (take_varint(in) != FLAGS)
        return false;
    take_varint(in);
    if (take_varint(in) != UUID)
        return false;
    for (size_t i = 0; i < UUID_BYTES; i++)
        out->source.uuid[i] = (uint8_t)take_varint(in);
    if (take_varint(in) != NUMBER)
        return false;
    /* Its lowest bit is the sign. */
    out->first = take_varint(in) >> 1;
    return take_varint(in) == TAG &&
           gtid_source_set_tag(&out->source, cursor_take(in, take_varint(in)));
}

static bool parse_plain_gtid(struct cursor *in, struct gtid_range *out)
{
    cursor_take(in, 1);
    const struct text uuid = cursor_take(in, UUID_BYTES);

    memcpy(out->source.uuid, uuid.bytes, uuid.length);
    out->first = cursor_integer(in, 8);
    return !in->has_failed;
}

static bool parse_domain_gtid(struct cursor *in, uint32_t server_id, struct gtid_event *out)
{
    enum { STANDALONE = 0x01, PREPARED_XA = 0x40 };

    out->kind = GTID_OF_MARIADB;
    out->in_domain.server_id = server_id;
    out->in_domain.sequence = cursor_integer(in, 8);
    out->in_domain.domain = (uint32_t)cursor_integer(in, 4);
    const uint64_t flags = cursor_integer(in, 1);

    out->is_begin = !(flags & STANDALONE);
    out->is_xa = flags & PREPARED_XA;
    return !in->has_failed;
}

bool event_parse_gtid(const struct event *event, struct gtid_event *out)
{
    struct cursor in = { .rest = event->body };

    *out = (struct gtid_event){ .kind = GTID_ANONYMOUS };
    if (event->type == EVENT_ANONYMOUS_GTID)
        return true;
    if (event->type == EVENT_DOMAIN_GTID)
        return parse_domain_gtid(&in, event->server_id, out);
    const bool ok = event->type == EVENT_TAGGED_GTID ? parse_tagged_gtid(&in, &out->range)
                                                     : parse_plain_gtid(&in, &out->range);

    out->kind = GTID_OF_MYSQL;
    out->range.last = out->range.first;
    return ok && !in.has_failed && out->range.first > 0 && out->range.first < INT64_MAX;
}

static struct text take_changed_databases(struct cursor *in)
{
    enum { TOO_MANY = 254 };
    const uint64_t count = cursor_integer(in, 1);
    const struct text start = in->rest;

    for (uint64_t i = 0; count != TOO_MANY && i < count; i++)
        cursor_string(in);
    return text_slice(start, 0, start.length - in->rest.length);
}

/* No variable says how long it is. Those that matter come before any that is not known here. */
static bool parse_status_variables(struct text variables, struct query_event *out)
{
    enum { SQL_MODE = 1, CHARSETS = 4, TIME_ZONE = 5, CATALOG = 6, INVOKER = 11, DATABASES = 12 };
    static const uint8_t fixed_sizes[DATABASES] = {
        [0] = 4, [3] = 4, [7] = 2, [8] = 2, [9] = 8, [10] = 4
    };
    struct cursor in = { .rest = variables };

    while (in.rest.length) {
        const uint64_t code = cursor_integer(&in, 1);

        if (code == SQL_MODE) {
            out->sql_mode = cursor_integer(&in, 8);
        } else if (code == CHARSETS) {
            out->collation = (uint16_t)cursor_integer(&in, 6);
        } else if (code == TIME_ZONE || code == CATALOG) {
            cursor_counted(&in, 1);
        } else if (code == INVOKER) {
            cursor_counted(&in, 1);
            cursor_counted(&in, 1);
        } else if (code == DATABASES) {
            out->changed_databases = take_changed_databases(&in);
        } else if (code < DATABASES && fixed_sizes[code]) {
            cursor_take(&in, fixed_sizes[code]);
        } else {
            break;
        }
    }
    return !in.has_failed;
}

bool event_parse_query(const struct event *event, struct query_event *out)
{
    enum { THREAD_AND_DURATION = 8, ERROR_CODE = 2, LOADED_FILE = 13 };
    struct cursor in = { .rest = event->body };

    *out = (struct query_event){ .is_compressed = event->type == EVENT_QUERY_COMPRESSED };
    cursor_take(&in, THREAD_AND_DURATION);
    const uint64_t database_length = cursor_integer(&in, 1);

    cursor_take(&in, ERROR_CODE);
    const uint64_t variables_length = cursor_integer(&in, 2);

    if (event->type == EVENT_EXECUTE_LOAD_QUERY)
        cursor_take(&in, LOADED_FILE);
    const struct text variables = cursor_take(&in, variables_length);

    out->database = cursor_take(&in, database_length);
    cursor_take(&in, 1);
    out->sql = in.rest;
    return !in.has_failed && parse_status_variables(variables, out);
}

uint64_t event_table_id(const struct event *event)
{
    return cursor_integer(&(struct cursor){ .rest = event->body }, TABLE_ID_BYTES);
}

/* Each form has three types in a row: for rows that are written, updated and deleted. */
static uint8_t first_type_of_form(uint8_t type)
{
    static const uint8_t firsts[] = { EVENT_WRITE_ROWS_V1, EVENT_WRITE_ROWS,
                                      EVENT_WRITE_ROWS_COMPRESSED_V1, EVENT_WRITE_ROWS_COMPRESSED };

    for (size_t i = 0; i < sizeof firsts; i++)
        if (type >= firsts[i] && type <= firsts[i] + ROWS_DELETED)
            return firsts[i];
    return 0;
}

bool event_has_rows(const struct event *event)
{
    return event->type == EVENT_PARTIAL_UPDATE_ROWS || first_type_of_form(event->type);
}

bool event_parse_rows(const struct event *event, struct rows_event *out)
{
    const bool is_partial = event->type == EVENT_PARTIAL_UPDATE_ROWS;
    const uint8_t type = is_partial ? EVENT_UPDATE_ROWS : event->type;
    const uint8_t form = first_type_of_form(type);
    struct cursor in = { .rest = event->body };

    out->kind = (unsigned)(type - form);
    out->is_compressed = form >= EVENT_WRITE_ROWS_COMPRESSED_V1;
    out->has_partial_json = is_partial;
    cursor_take(&in, TABLE_ID_BYTES);
    cursor_integer(&in, 2); /* its flags */
    /* The length of the extra data counts its own two bytes. */
    if (form == EVENT_WRITE_ROWS || form == EVENT_WRITE_ROWS_COMPRESSED)
        cursor_take(&in, cursor_integer(&in, 2) - 2);
    out->column_count = cursor_packed(&in);
    if (out->column_count > UINT16_MAX)
        return false;
    out->old_columns = cursor_take(&in, (out->column_count + 7) / 8);
    out->new_columns = out->old_columns;
    if (out->kind == ROWS_UPDATED)
        out->new_columns = cursor_take(&in, out->old_columns.length);
    out->images = in.rest;
    return !in.has_failed;
}

bool event_parse_payload(const struct event *event, struct payload_event *out)
{
    enum { END_OF_FIELDS = 0, COMPRESSION = 2 };
    enum { ZSTD = 0, NONE = 255 };
    struct cursor in = { .rest = event->body };
    uint64_t compression = NONE;

    for (uint64_t field; (field = cursor_packed(&in)) != END_OF_FIELDS;) {
        struct cursor value = { .rest = cursor_packed_text(&in) };

        if (field == COMPRESSION)
            compression = cursor_packed(&value);
    }
    out->is_compressed = compression == ZSTD;
    out->events = in.rest;
    return !in.has_failed && (compression == ZSTD || compression == NONE);
}
