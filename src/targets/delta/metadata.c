#include "targets/delta/metadata.h"

#include <inttypes.h>
#include <openssl/sha.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/limits.h"
#include "formats/arrow/parquet_file.h"
#include "targets/delta/members.h"
#include "targets/delta/retention.h"

#define NAME_BYTES 16
#define DEFINITION_KEY "lade.definition"
#define COLUMNS_KEY "lade.columns" /* a digest of those that the definition stands for */
#define DROPPED_KEY "lade.dropped"
#define CODEC_KEY "delta.parquet.compression.codec"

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

/* A Delta partition is one value of a column, so most ranges have no counterpart. */
static struct names partition_columns_of(const struct table_def *table, struct arena *arena)
{
    const struct partitioning *partitioning = &table->partitioning;
    bool by_day = partitioning->truncated_to && text_is(text_of(partitioning->truncated_to), "day");
    struct names names = { 0 };

    for (size_t i = 0; i < partitioning->columns.count; i++) {
        const struct column_def *column =
            &table->columns.items[table_find_column(table, partitioning->columns.items[i])];

        /* Readers disagree on how the log spells bytes. */
        if (type_is_binary(column->type))
            continue;
        if (partitioning->kind == PARTITION_LIST || (by_day && column->type->kind == TYPE_DATE))
            *LIST_PUSH(arena, &names) = column->name;
    }
    return names.count < table->columns.count ? names : (struct names){ 0 };
}

static bool add_table_properties(struct buffer *out, const struct properties *properties,
                                 struct lade_error *err)
{
    static const char *const known[] = { CODEC_KEY, "delta.checkpointInterval", "delta.appendOnly",
                                         RETENTION_KEY, NULL };
    const struct property *codec = property_find(properties, CODEC_KEY);
    const struct property *retention = property_find(properties, RETENTION_KEY);
    int64_t interval;
    bool only_appends = false;

    for (size_t i = 0; i < properties->count; i++) {
        const struct properties one = { &properties->items[i], 1 };

        if (text_starts_with(text_of(one.items->key), TEXT("delta.")) &&
            !properties_check_known(&one, (const char *const *[]){ known, NULL }, err))
            return false;
    }
    for (const char *const *key = known; *key; key++)
        if (property_find(properties, *key))
            add_string_member(out, *key, property_string(properties, *key));
    if (retention && !retention_parse(retention->value, &interval))
        return property_refuse(retention, "an interval, such as \"interval 30 days\"", err);
    return (!codec || parquet_find_codec(codec->value) ||
            property_refuse(codec, "snappy, zstd, gzip, lz4 or none", err)) &&
           property_integer(properties, known[1], 1, INT32_MAX, &interval, err) &&
           property_bool(properties, known[2], &only_appends, err);
}

/* Copies the members of an object but those with the keys, which end with NULL. */
static void add_members_but(struct buffer *out, struct text object, const char *const *keys,
                            const struct properties *more_keys, struct arena *arena)
{
    struct json_members members = members_of(object, arena);

    for (const struct json_member *member = members.items; members.count--; member++) {
        const char *key = arena_text(arena, member->key).bytes, *const *other = keys;

        while (*other && strcmp(*other, key) != 0)
            other++;
        if (!*other && !property_find(more_keys, key)) {
            add_key(out, key);
            buffer_add(out, member->json);
        }
    }
}

static void add_identity(struct buffer *out, struct text old, struct arena *arena)
{
    const char *id = member_string(old, "id", arena), *bits = random_name(arena);

    add_string_member(out, "id",
                      id ? id
                         : arena_printf(arena, "%.8s-%.4s-4%.3s-8%.3s-%.12s", bits, bits + 8,
                                        bits + 13, bits + 17, bits + 20));
    buffer_printf(out,
                  ",\"format\":{\"provider\":\"parquet\",\"options\":{}},\"createdTime\":%" PRId64,
                  member_integer(old, "createdTime", clock_now() / MICROS_PER_MILLI));
}

static const char *const own_keys[] = { DEFINITION_KEY, COLUMNS_KEY, DROPPED_KEY, NULL };

bool metadata_define(struct text old, const struct table_def *table, const char *definition,
                     struct arena *arena, struct text *out, struct lade_error *err)
{
    struct arrow_field row = schema_of_table(table, arena);
    struct names partitions = partition_columns_of(table, arena);
    struct buffer json = { 0 };

    buffer_add_char(&json, '{');
    add_identity(&json, old, arena);
    if (table->comment)
        add_string_member(&json, "description", table->comment);
    add_string_member(&json, "schemaString", schema_print(&row, table, arena).bytes);
    add_strings_member(&json, "partitionColumns", &partitions);
    buffer_add_string(&json, ",\"configuration\":{");
    if (!metadata_says_dropped(old))
        add_members_but(&json, member_of(old, "configuration"), own_keys, &table->properties,
                        arena);
    add_string_member(&json, DEFINITION_KEY, definition);
    add_string_member(&json, COLUMNS_KEY, digest_name(schema_print(&row, NULL, arena), arena));
    bool ok = add_table_properties(&json, &table->properties, err);

    buffer_add_string(&json, "}}");
    *out = buffer_finish(&json, arena);
    return ok;
}

struct text metadata_drop(struct text old, struct arena *arena)
{
    const struct properties none = { 0 };
    struct buffer json = { 0 };

    buffer_add_char(&json, '{');
    add_members_but(&json, old, (const char *[]){ "configuration", NULL }, &none, arena);
    buffer_add_string(&json, ",\"configuration\":{");
    add_members_but(&json, member_of(old, "configuration"), own_keys, &none, arena);
    add_string_member(&json, DROPPED_KEY, "true");
    buffer_add_string(&json, "}}");
    return buffer_finish(&json, arena);
}
