#include "targets/delta/definition.h"

#include <assert.h>
#include <inttypes.h>

#include "base/clock.h"
#include "formats/arrow/parquet_file.h"
#include "targets/delta/members.h"
#include "targets/delta/metadata.h"
#include "targets/delta/retention.h"

#define KEYS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define OWN_PROPERTIES KEYS(DEFINITION_KEY, COLUMNS_KEY, DROPPED_KEY)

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
                            struct arena *arena)
{
    struct json_members members = members_of(object, arena);

    for (const struct json_member *member = members.items; members.count--; member++) {
        const char *key = arena_text(arena, member->key).bytes, *const *other = keys;

        while (*other && strcmp(*other, key) != 0)
            other++;
        if (!*other) {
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

static void add_definition(struct buffer *out, const struct arrow_field *row,
                           const char *definition, struct arena *arena)
{
    add_string_member(out, DEFINITION_KEY, definition);
    add_string_member(out, COLUMNS_KEY, digest_name(schema_print(row, NULL, arena), arena));
}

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
    add_definition(&json, &row, definition, arena);
    bool ok = add_table_properties(&json, &table->properties, err);

    buffer_add_string(&json, "}}");
    *out = buffer_finish(&json, arena);
    return ok;
}

static struct json_members fields_of(struct text schema, struct arena *arena)
{
    return members_of(member_of(schema, "fields"), arena);
}

static struct text print_type_of(const struct column_def *column, struct arena *arena)
{
    struct arrow_field field = arrow_field_of_type("", column->type, arena);

    return schema_print(&field, NULL, arena);
}

/* `fresh` is the field as lade would write it. A nested type has metadata of its own. */
static void add_kept_field(struct buffer *out, struct text old, struct text fresh,
                           const struct column_def *before, const struct column_def *after,
                           struct arena *arena)
{
    bool keeps_type = text_equal(print_type_of(before, arena), print_type_of(after, arena));
    bool has_new_comment =
        after->comment && (!before->comment || strcmp(before->comment, after->comment) != 0);

    buffer_add_char(out, '{');
    add_members_but(out, fresh, KEYS("type", "metadata"), arena);
    add_key(out, "type");
    buffer_add(out, member_of(keeps_type ? old : fresh, "type"));
    buffer_add_string(out, ",\"metadata\":{");
    add_members_but(out, member_of(old, "metadata"), KEYS(has_new_comment ? "comment" : NULL),
                    arena);
    if (has_new_comment)
        add_string_member(out, "comment", after->comment);
    buffer_add_string(out, "}}");
}

static const char *alter_schema(struct text old, const struct schema_change *change,
                                const struct arrow_field *row, struct arena *arena)
{
    struct json_members kept = fields_of(member_json(old, "schemaString", arena), arena);
    struct json_members fresh = fields_of(schema_print(row, change->after, arena), arena);
    struct buffer json = { 0 };

    /* A table whose columns someone else has changed has no definition to alter. */
    assert(kept.count == change->before->columns.count);
    buffer_add_string(&json, "{\"type\":\"struct\",\"fields\":[");
    for (size_t i = 0; i < fresh.count; i++) {
        size_t source = change->sources[i];

        add_comma(&json);
        if (source == NOT_FOUND)
            buffer_add(&json, fresh.items[i].json);
        else
            add_kept_field(&json, kept.items[source].json, fresh.items[i].json,
                           &change->before->columns.items[source], &change->after->columns.items[i],
                           arena);
    }
    buffer_add_string(&json, "]}");
    return buffer_finish(&json, arena).bytes;
}

/* Not the definition's: another program may have laid the files out otherwise. */
static struct names alter_partition_columns(struct text old, const struct schema_change *change,
                                            struct arena *arena)
{
    const struct column_defs *columns = &change->after->columns;
    struct names before = member_strings(old, "partitionColumns", arena), after = { 0 };

    for (size_t p = 0; p < before.count; p++) {
        size_t source = table_find_column(change->before, before.items[p]);

        for (size_t i = 0; source != NOT_FOUND && i < columns->count; i++)
            if (change->sources[i] == source)
                *LIST_PUSH(arena, &after) = columns->items[i].name;
    }
    /* A file needs a column. */
    return after.count < columns->count ? after : (struct names){ 0 };
}

struct text metadata_alter(struct text old, const struct schema_change *change, struct arena *arena)
{
    struct arrow_field row = schema_of_table(change->after, arena);
    struct names partitions = alter_partition_columns(old, change, arena);
    struct buffer json = { 0 };

    buffer_add_char(&json, '{');
    add_members_but(&json, old, KEYS("schemaString", "partitionColumns", "configuration"), arena);
    add_string_member(&json, "schemaString", alter_schema(old, change, &row, arena));
    add_strings_member(&json, "partitionColumns", &partitions);
    buffer_add_string(&json, ",\"configuration\":{");
    add_members_but(&json, member_of(old, "configuration"), OWN_PROPERTIES, arena);
    add_definition(&json, &row, change->definition, arena);
    buffer_add_string(&json, "}}");
    return buffer_finish(&json, arena);
}

struct text metadata_drop(struct text old, struct arena *arena)
{
    struct buffer json = { 0 };

    buffer_add_char(&json, '{');
    add_members_but(&json, old, KEYS("configuration"), arena);
    buffer_add_string(&json, ",\"configuration\":{");
    add_members_but(&json, member_of(old, "configuration"), OWN_PROPERTIES, arena);
    add_string_member(&json, DROPPED_KEY, "true");
    buffer_add_string(&json, "}}");
    return buffer_finish(&json, arena);
}
