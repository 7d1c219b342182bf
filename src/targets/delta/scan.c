/* Reads a table's files one after another, and skips those that cannot hold a wanted row. */
#include <strings.h>

#include "formats/arrow/reader.h"
#include "targets/delta/database.h"
#include "targets/delta/members.h"
#include "types/cast.h"

struct file_rows {
    struct source base;
    struct arena arena;
    const struct scan_request *request;
    const char *url;
    struct value *constants; /* for each column, if it is a partition's */
    bool *is_constant;
    struct fields stored;
    struct stream *stream;
    struct source *rows;
};

struct table_scan {
    struct source base;
    struct arena arena;
    const struct scan_request *request;
    struct store store;
    struct metadata metadata;
    const char *folder;
    struct {
        struct data_file *items;
        size_t count;
    } files;
    size_t files_opened;
    struct source *rows;
};

static bool is_partition(const struct metadata *metadata, const char *name)
{
    for (size_t i = 0; i < metadata->partitions.count; i++)
        if (strcasecmp(metadata->row.children.items[metadata->partitions.items[i]].name, name) == 0)
            return true;
    return false;
}

/* The member of an object that is named like the column, as a value of it. Empty text is NULL. */
static enum fault value_in(struct text object, const struct column_def *column, struct arena *arena,
                           struct value *out)
{
    struct json_members members = members_of(object, arena);

    *out = (struct value){ 0 };
    for (const struct json_member *member = members.items; members.count--; member++) {
        struct text text = json_unquote(arena, member->json);

        if (text_is(member->key, column->name) && json_kind_of(member->json) != JSON_NULL &&
            text.length)
            return value_parse(&(struct cast_context){ .arena = arena }, text, column->type, out);
    }
    return FAULT_NONE;
}

static bool next_of_file(struct source *source, struct batch **out, struct lade_error *err)
{
    struct file_rows *self = (struct file_rows *)source;
    const struct scan_request *request = self->request;

    if (!self->rows->methods->next(self->rows, out, err))
        return error_add_place(err, "file \"%s\"", self->url);
    if (!*out)
        return true;
    struct batch *batch = *out;
    const struct column *stored = batch->columns;

    batch->origins = NULL;
    batch->column_count = request->column_count;
    batch->columns = ARENA_ARRAY(&batch->arena, struct column, request->column_count);
    for (size_t i = 0; i < request->column_count; i++) {
        const struct type *type = request->table->columns.items[request->columns[i]].type;
        struct value constant = value_copy(type, &self->constants[i], &batch->arena);

        batch->columns[i] = self->is_constant[i]
                                ? column_repeat(&batch->arena, type, &constant, batch->rows)
                                : *stored++;
    }
    return true;
}

static void close_file(struct source *source)
{
    struct file_rows *self = (struct file_rows *)source;

    source_close(self->rows);
    stream_close(self->stream);
    arena_free(&self->arena);
    free(self);
}

static bool part_columns(struct file_rows *self, const struct metadata *metadata,
                         const struct data_file *file, struct lade_error *err)
{
    const struct scan_request *request = self->request;

    self->constants = ARENA_ARRAY(&self->arena, struct value, request->column_count);
    self->is_constant = ARENA_ARRAY(&self->arena, bool, request->column_count);
    for (size_t i = 0; i < request->column_count; i++) {
        const struct column_def *column = &request->table->columns.items[request->columns[i]];

        self->is_constant[i] = is_partition(metadata, column->name);
        if (!self->is_constant[i])
            *LIST_PUSH(&self->arena, &self->stored) = (struct field){ column->name, column->type };
        else if (value_in(member_of(file->action, "partitionValues"), column, &self->arena,
                          &self->constants[i]))
            return error_set(
                err, ERROR_DATA,
                "the Delta log has a value for the partition column \"%s\" that is no %s",
                column->name, type_name(&self->arena, column->type));
    }
    return true;
}

static bool error_missing(struct lade_error *err)
{
    error_set(err, ERROR_DATA, "a file that the Delta log names is missing");
    return error_hint(err, "If the table was vacuumed meanwhile, run the statement again.");
}

bool data_file_read(struct store *store, const char *folder, const struct metadata *metadata,
                    const struct data_file *file, const struct scan_request *request,
                    struct source **out, struct lade_error *err)
{
    static const struct source_methods methods = { .next = next_of_file, .close = close_file };
    struct file_rows *self = memory_new(sizeof *self);
    const char *path = arena_printf(&self->arena, "%s%s", folder, file->path);
    struct file_entry entry;

    self->base.methods = &methods;
    self->request = request;
    self->url = arena_printf(&self->arena, "%s%s", store->root, path);
    if (data_file_check_path(file, err) && part_columns(self, metadata, file, err) &&
        store_find(store, path, &self->arena, &entry, err) && (entry.url || error_missing(err)) &&
        broker_read(store->broker, &entry, &self->stream, err) &&
        parquet_open_rows(
            &self->stored,
            &(struct stored_file){ self->stream, entry.size, .cancel = store->settings.cancel },
            &self->rows, err)) {
        *out = &self->base;
        return true;
    }
    error_add_place(err, "file \"%s\"", self->url);
    close_file(&self->base);
    return false;
}

/* Other writers cut strings and times, and pass decimals through doubles. */
static bool may_pass(const struct table_scan *scan, struct text action,
                     const struct scan_condition *condition, struct arena *arena)
{
    const struct column_def *column = &scan->request->table->columns.items[condition->column];
    bool is_constant = is_partition(&scan->metadata, column->name);
    struct text values = member_of(action, "partitionValues"),
                statistics = member_json(action, "stats", arena);
    struct value least, greatest;

    if (!(is_constant || type_is_integer(column->type) || column->type->kind == TYPE_DATE) ||
        value_in(is_constant ? values : member_of(statistics, "minValues"), column, arena,
                 &least) ||
        value_in(is_constant ? values : member_of(statistics, "maxValues"), column, arena,
                 &greatest))
        return true;
    if (!least.valid || !greatest.valid)
        return !is_constant;
    int below = value_compare(column->type, &least, &condition->constant);
    int above = value_compare(column->type, &greatest, &condition->constant);

    switch (condition->comparison) {
    case COMPARE_EQ:
        return below <= 0 && above >= 0;
    case COMPARE_LT:
    case COMPARE_LE:
        return below < (condition->comparison == COMPARE_LE);
    default:
        return above > -(condition->comparison == COMPARE_GE);
    }
}

static void list_files(struct table_scan *scan, const struct snapshot *table)
{
    for (size_t i = 0; i < table->files.count; i++) {
        const struct data_file *file = table->files.items[i];
        struct arena scratch = { 0 };
        bool is_wanted = file->is_live;

        for (size_t c = 0; is_wanted && c < scan->request->condition_count; c++)
            is_wanted = may_pass(scan, file->action, &scan->request->conditions[c], &scratch);
        if (is_wanted) {
            struct data_file copy =
                data_file_of(arena_text(&scan->arena, file->action), true, &scan->arena);

            *LIST_PUSH(&scan->arena, &scan->files) = copy;
        }
        arena_free(&scratch);
    }
}

static bool next_of_table(struct source *source, struct batch **out, struct lade_error *err)
{
    struct table_scan *self = (struct table_scan *)source;

    for (*out = NULL; !self->rows || self->rows->methods->next(self->rows, out, err);) {
        if (*out || self->files_opened == self->files.count)
            return true;
        source_close(self->rows);
        self->rows = NULL;
        if (!data_file_read(&self->store, self->folder, &self->metadata,
                            &self->files.items[self->files_opened++], self->request, &self->rows,
                            err))
            break;
    }
    return false;
}

static void close_scan(struct source *source)
{
    struct table_scan *self = (struct table_scan *)source;

    source_close(self->rows);
    store_close(&self->store);
    arena_free(&self->arena);
    free(self);
}

/* It has a store of its own, as any thread may drain it. */
bool delta_scan(struct target *target, const struct scan_request *request,
                const struct cancel *cancel, struct source **out, struct lade_error *err)
{
    static const struct source_methods methods = { .next = next_of_table, .close = close_scan };
    struct table_scan *self = memory_new(sizeof *self);
    struct snapshot *table;

    self->base.methods = &methods;
    self->request = request;
    for (size_t i = 0; i < request->column_count; i++) {
        const struct column_def *column = &request->table->columns.items[request->columns[i]];

        *LIST_PUSH(&self->arena, &self->base.columns) =
            (struct field){ column->name, column->type };
    }
    if (!store_open(&self->store, delta_of(target)->store.address, cancel, err) ||
        !delta_table(delta_of(target), request->table->name, &table, err) ||
        (table->version >= 0 &&
         !(protocol_check(table->protocol, table->metadata, USE_READING, err) &&
           metadata_read(table->metadata, &self->arena, &self->metadata, err)))) {
        close_scan(&self->base);
        return false;
    }
    self->folder = arena_string(&self->arena, table->folder);
    list_files(self, table);
    *out = &self->base;
    return true;
}
