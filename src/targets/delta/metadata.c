#include "targets/delta/metadata.h"

#include <openssl/sha.h>
#include <sys/random.h>

#include "base/limits.h"
#include "formats/arrow/parquet_file.h"
#include "targets/delta/members.h"

#define NAME_BYTES 16

static const char *in_hex(const unsigned char *bytes, struct arena *arena)
{
    struct buffer hex = { 0 };

    buffer_add_hex(&hex, bytes, NAME_BYTES);
    return buffer_finish(&hex, arena).bytes;
}

const char *random_name(struct arena *arena)
{
    unsigned char bytes[NAME_BYTES];

    /* So few bytes always come whole. */
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        abort();
    return in_hex(bytes, arena);
}

const char *digest_name(struct text text, struct arena *arena)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];

    return in_hex(SHA256((const unsigned char *)text.bytes, text.length, digest), arena);
}

const char *metadata_property(struct text json, const char *key, struct arena *arena)
{
    return member_string(member_of(json, "configuration"), key, arena);
}

bool metadata_says_dropped(struct text json)
{
    return member_of(member_of(json, "configuration"), DROPPED_KEY).bytes;
}

static bool read_partitions(struct text json, struct arena *arena, struct metadata *out,
                            struct lade_error *err)
{
    struct names names = member_strings(json, "partitionColumns", arena);
    const struct arrow_fields *columns = &out->row.children;
    struct arrow_fields stored = { 0 };

    for (size_t i = 0; i < names.count; i++) {
        size_t column = arrow_find_child(&out->row, names.items[i]);

        if (column == NOT_FOUND || strchr("+z", columns->items[column].format[0]))
            return error_set(err, ERROR_UNSUPPORTED,
                             "the partition column \"%s\" is missing, binary or nested",
                             text_preview(text_of(names.items[i])).string);
        *LIST_PUSH(arena, &out->partitions) = column;
    }
    out->stored = ARENA_ARRAY(arena, size_t, columns->count);
    for (size_t i = 0; i < columns->count; i++) {
        if (names_find(&names, columns->items[i].name) == NOT_FOUND &&
            strcmp(columns->items[i].format, VOID_FORMAT) != 0) {
            out->stored[stored.count] = i;
            *LIST_PUSH(arena, &stored) = columns->items[i];
        }
    }
    out->stored_row = arrow_struct_of(stored);
    return shape_of_field(&out->stored_row, NULL, arena, &out->stored_shape, err);
}

bool metadata_read(struct text json, struct arena *arena, struct metadata *out,
                   struct lade_error *err)
{
    const char *codec = metadata_property(json, CODEC_KEY, arena);
    const char *columns = metadata_property(json, COLUMNS_KEY, arena);

    *out = (struct metadata){ .codec = codec ? parquet_find_codec(codec) : NULL };
    out->codec = out->codec ? out->codec : "snappy";
    if (!schema_read(member_json(json, "schemaString", arena), arena, &out->row, err))
        return false;
    if (out->row.children.count > MAX_COLUMNS)
        return error_set(err, ERROR_LIMIT, "the table has more than the limit of %d columns",
                         MAX_COLUMNS);
    if (columns && !strcmp(columns, digest_name(schema_print(&out->row, NULL, arena), arena)))
        out->definition = metadata_property(json, DEFINITION_KEY, arena);
    return shape_of_field(&out->row, NULL, arena, &out->shape, err) &&
           read_partitions(json, arena, out, err);
}

static bool fits_void(const struct type *type, const struct value *value)
{
    (void)type;
    return !value->valid;
}

struct table_def *metadata_foreign_table(const struct metadata *metadata, const char *name,
                                         struct arena *arena)
{
    struct table_def *table = ARENA_NEW(arena, struct table_def);

    *table = (struct table_def){ arena_string(arena, name), .foreign = true };
    for (size_t i = 0; i < metadata->row.children.count; i++) {
        const struct arrow_field *column = &metadata->row.children.items[i];

        *LIST_PUSH(arena, &table->columns) = (struct column_def){
            column->name, metadata->shape.members[i].type, .not_null = !column->is_nullable,
            .storable = strcmp(column->format, VOID_FORMAT) == 0 ? fits_void : NULL
        };
    }
    return table;
}
