/* Each row is one action, and passes through JSON so that there is one way to read and write it. */
#include "targets/delta/checkpoint.h"

#include <inttypes.h>

#include "formats/arrow/encode.h"
#include "formats/arrow/parquet_file.h"
#include "formats/arrow/reader.h"
#include "targets/delta/members.h"
#include "targets/delta/metadata.h"
#include "targets/delta/statistics.h"
#include "types/cast.h"

#define ROWS_PER_BATCH 1024

#define LEAF(name) (&(const struct type){ .kind = TYPE_##name })
#define NESTED(name, ...)                                                                          \
    (&(const struct type){ TYPE_##name, .members = { (struct field[]){ __VA_ARGS__ },              \
                                                     COUNT(((struct field[]){ __VA_ARGS__ })) } })

static const struct type string = { .kind = TYPE_STRING };
static const struct type strings = { TYPE_ARRAY,
                                     .members = { (struct field[]){ { "", &string } }, 1 } };
static const struct type dictionary = {
    TYPE_MAP, .members = { (struct field[]){ { "", &string }, { "", &string } }, 2 }
};

enum action { ACTION_PROTOCOL, ACTION_METADATA, ACTION_TXN, ACTION_ADD, ACTION_REMOVE };

static struct field actions[] = {
    { "protocol",
      NESTED(STRUCT, { "minReaderVersion", LEAF(INT) }, { "minWriterVersion", LEAF(INT) },
             { "readerFeatures", &strings }, { "writerFeatures", &strings }) },
    { "metaData",
      NESTED(STRUCT, { "id", &string }, { "name", &string }, { "description", &string },
             { "format", NESTED(STRUCT, { "provider", &string }, { "options", &dictionary }) },
             { "schemaString", &string }, { "partitionColumns", &strings },
             { "createdTime", LEAF(BIGINT) }, { "configuration", &dictionary }) },
    { "txn", NESTED(STRUCT, { "appId", &string }, { "version", LEAF(BIGINT) },
                    { "lastUpdated", LEAF(BIGINT) }) },
    { "add",
      NESTED(STRUCT, { "path", &string }, { "partitionValues", &dictionary },
             { "size", LEAF(BIGINT) }, { "modificationTime", LEAF(BIGINT) },
             { "dataChange", LEAF(BOOLEAN) }, { "stats", &string }, { "tags", &dictionary }) },
    { "remove", NESTED(STRUCT, { "path", &string }, { "deletionTimestamp", LEAF(BIGINT) },
                       { "dataChange", LEAF(BOOLEAN) }) },
};
static const struct type row_type = { TYPE_STRUCT, .members = { actions, COUNT(actions) } };

static bool apply_rows(const struct batch *batch, struct snapshot *snapshot, struct lade_error *err)
{
    struct buffer json = { 0 };
    bool ok = true;

    for (size_t row = 0; ok && row < batch->rows; row++) {
        for (size_t i = 0; ok && i < COUNT(actions); i++) {
            struct value action = column_get(&batch->columns[i], row);

            json.length = 0;
            value_print_json(&json, actions[i].type, &action);
            ok = !action.valid || snapshot_apply(snapshot, snapshot->version,
                                                 text_of(actions[i].name), buffer_text(&json), err);
        }
    }
    buffer_free(&json);
    return ok;
}

bool checkpoint_read(struct store *store, const struct file_entry *part, struct snapshot *snapshot,
                     struct lade_error *err)
{
    struct stored_file file = { .size = part->size, .cancel = store->settings.cancel };
    struct source *rows = NULL;
    struct batch *batch;
    bool ok = broker_read(store->broker, part, &file.stream, err) &&
              parquet_open_rows(&row_type.members, &file, &rows, err);

    while (ok && (ok = rows->methods->next(rows, &batch, err)) && batch) {
        ok = apply_rows(batch, snapshot, err);
        batch_free(batch);
    }
    source_close(rows);
    stream_close(file.stream);
    return ok;
}

static struct value value_of(const struct type *type, struct text json, struct arena *arena)
{
    struct value value = { 0 };

    if (!json.bytes)
        return value;
    if (!type_is_nested(type)) {
        enum fault fault = value_cast(&(struct cast_context){ .arena = arena }, type_of(TYPE_JSON),
                                      &(struct value){ .text = json, .valid = true }, type, &value);

        /* A bound that was rounded might no longer hold. */
        return fault == FAULT_NONE ? value : (struct value){ 0 };
    }
    struct json_members members = members_of(json, arena);
    size_t width = type->members.count,
           count = type->kind == TYPE_STRUCT ? width : width * members.count;
    struct value *items = ARENA_ARRAY(arena, struct value, count);

    for (size_t i = 0; i < count; i++) {
        if (type->kind == TYPE_STRUCT)
            items[i] = value_of(type_of_item(type, i), member_of(json, type->members.items[i].name),
                                arena);
        else if (type->kind == TYPE_MAP && i % 2 == 0)
            items[i] = (struct value){ .text = members.items[i / 2].key, .valid = true };
        else
            items[i] = value_of(type_of_item(type, i), members.items[i / width].json, arena);
    }
    return (struct value){ .list = { items, count }, .valid = true };
}

static void add_field(struct type *type, const char *name, const struct type *member,
                      struct arena *arena)
{
    /* Parquet has no empty structs. */
    if (member->kind != TYPE_STRUCT || member->members.count)
        *LIST_PUSH(arena, &type->members) = (struct field){ name, member };
}

static struct type *struct_new(struct arena *arena)
{
    return arena_copy(arena, &(struct type){ .kind = TYPE_STRUCT }, sizeof(struct type));
}

static const struct type *type_of_statistics(const struct metadata *metadata, struct arena *arena)
{
    struct type *all = struct_new(arena), *bounds = struct_new(arena), *nulls = struct_new(arena);

    for (size_t i = 0; i < MIN(metadata->stored_row.children.count, COLUMNS_WITH_STATISTICS); i++) {
        const char *name = metadata->stored_row.children.items[i].name;
        const struct type *type = metadata->stored_shape.members[i].type;

        if (!type_is_nested(type) && !type_is_binary(type) && type->kind != TYPE_BOOLEAN)
            add_field(bounds, name, type, arena);
        if (type->kind != TYPE_STRUCT)
            add_field(nulls, name, type_of(TYPE_BIGINT), arena);
    }
    add_field(all, "numRecords", type_of(TYPE_BIGINT), arena);
    add_field(all, "minValues", bounds, arena);
    add_field(all, "maxValues", bounds, arena);
    add_field(all, "nullCount", nulls, arena);
    return all;
}

/* The row of a table that wants its statistics and partition values in their own types too. */
static const struct type *row_with_parsed(const struct metadata *metadata, struct arena *arena)
{
    struct type *row = struct_new(arena), *add = struct_new(arena), *values = struct_new(arena);
    const struct fields *plain = &actions[ACTION_ADD].type->members;

    for (size_t i = 0; i < metadata->partitions.count; i++) {
        size_t column = metadata->partitions.items[i];

        add_field(values, metadata->row.children.items[column].name,
                  metadata->shape.members[column].type, arena);
    }
    for (size_t i = 0; i < plain->count; i++)
        add_field(add, plain->items[i].name, plain->items[i].type, arena);
    add_field(add, "stats_parsed", type_of_statistics(metadata, arena), arena);
    add_field(add, "partitionValues_parsed", values, arena);
    for (size_t i = 0; i < COUNT(actions); i++)
        add_field(row, actions[i].name, i == ACTION_ADD ? add : actions[i].type, arena);
    return row;
}

static bool choose_row_type(struct text json, struct arena *arena, const struct type **out,
                            struct lade_error *err)
{
    const char *wanted = metadata_property(json, "delta.checkpoint.writeStatsAsStruct", arena);
    struct metadata metadata;

    *out = &row_type;
    if (!wanted || !text_is(text_of(wanted), "true"))
        return true;
    if (!metadata_read(json, arena, &metadata, err))
        return false;
    *out = row_with_parsed(&metadata, arena);
    return true;
}

/* An `add` with the members that row_with_parsed() has. An empty partition value is NULL. */
static struct text with_parsed(struct text add, struct arena *arena)
{
    struct text statistics = member_json(add, "stats", arena);
    struct json_members values = members_of(member_of(add, "partitionValues"), arena);
    struct buffer json = { 0 };

    buffer_add(&json, text_slice(add, 0, add.length - 1));
    add_key(&json, "stats_parsed");
    buffer_add(&json, statistics.bytes ? statistics : TEXT("null"));
    buffer_add_string(&json, ",\"partitionValues_parsed\":{");
    for (const struct json_member *value = values.items; values.count--; value++) {
        add_key(&json, arena_text(arena, value->key).bytes);
        buffer_add(&json, text_equal(value->json, TEXT("\"\"")) ? TEXT("null") : value->json);
    }
    buffer_add_string(&json, "}}");
    return buffer_finish(&json, arena);
}

struct writing {
    const struct type *row_type;
    struct shape shape;
    struct parquet_file file;
    struct batch *batch; /* NULL while no row waits */
    uint64_t rows;
};

static bool flush(struct writing *writing, struct lade_error *err)
{
    struct batch *batch = writing->batch;

    if (!batch)
        return true;
    batch_set_rows(batch, batch->rows);
    bool ok = parquet_file_add(
        &writing->file,
        arrow_encode_rows(&writing->shape, batch->columns, batch->rows, &batch->arena), err);

    batch_free(batch);
    writing->batch = NULL;
    return ok;
}

static bool add_row(struct writing *writing, enum action action, struct text json,
                    struct lade_error *err)
{
    if (!writing->batch)
        writing->batch = batch_new_typed(&writing->row_type->members, ROWS_PER_BATCH);
    struct batch *batch = writing->batch;
    const struct type *type = writing->row_type->members.items[action].type;
    struct text kept = type == actions[action].type ? arena_text(&batch->arena, json)
                                                    : with_parsed(json, &batch->arena);
    struct value value = value_of(type, kept, &batch->arena);

    for (size_t i = 0; i < COUNT(actions); i++)
        column_set(&batch->columns[i], batch->rows, i == action ? &value : &(struct value){ 0 });
    writing->rows++;
    return ++batch->rows < ROWS_PER_BATCH || flush(writing, err);
}

static bool add_actions(struct writing *writing, const struct snapshot *snapshot,
                        int64_t kept_since, struct lade_error *err)
{
    struct buffer json = { 0 };
    bool ok = add_row(writing, ACTION_PROTOCOL, snapshot->protocol, err) &&
              add_row(writing, ACTION_METADATA, snapshot->metadata, err);

    for (size_t i = 0; ok && i < snapshot->records.count; i++) {
        json.length = 0;
        record_print(&json, snapshot->records.items[i]);
        ok = add_row(writing, ACTION_TXN, buffer_text(&json), err);
    }
    for (size_t i = 0; ok && i < snapshot->files.count; i++) {
        const struct data_file *file = snapshot->files.items[i];

        if (file->is_live || member_integer(file->action, "deletionTimestamp", 0) >= kept_since)
            ok = add_row(writing, file->is_live ? ACTION_ADD : ACTION_REMOVE, file->action, err);
    }
    buffer_free(&json);
    return ok && flush(writing, err);
}

bool checkpoint_write(struct store *store, const struct snapshot *snapshot, int64_t kept_since,
                      struct lade_error *err)
{
    struct arena arena = { 0 };
    const char *path = log_path(snapshot, snapshot->version, ".checkpoint.parquet", &arena);
    struct writing writing = { 0 };
    struct output *output = NULL;
    bool ok = choose_row_type(snapshot->metadata, &arena, &writing.row_type, err);
    struct arrow_field row = arrow_field_of_type("", writing.row_type, &arena);

    ok = ok && shape_of_field(&row, NULL, &arena, &writing.shape, err) &&
         store_create(store, path, true, &output, err) &&
         parquet_file_start(&writing.file, &row, "snappy", output, store->settings.cancel, err) &&
         add_actions(&writing, snapshot, kept_since, err) &&
         parquet_file_finish(&writing.file, err) && output->methods->commit(output, err);

    ok = ok &&
         store_put(store, log_pointer_path(snapshot, &arena),
                   text_of(arena_printf(&arena, "{\"version\":%" PRId64 ",\"size\":%" PRIu64 "}\n",
                                        snapshot->version, writing.rows)),
                   false, err);
    parquet_file_close(&writing.file);
    output_close(output);
    arena_free(&arena);
    return ok;
}
