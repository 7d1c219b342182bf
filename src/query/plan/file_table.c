#include "query/plan/file_table.h"

#include "base/limits.h"
#include "brokers/options.h"
#include "feed/feed.h"
#include "feed/field_rules.h"
#include "feed/path_columns.h"
#include "feed/storage.h"
#include "formats/json/options.h"
#include "grammar/parser.h"

static const char *const own_keys[] = {
    "uri",        "file_path",           "format",     "resource",       "compress_type",
    "csv_schema", "path_partition_keys", "backend_id", "shared_storage", PATH_PROPERTIES,
    NULL,
};

static bool is_local(const struct ast_from *call)
{
    return strcmp(call->function, "local") == 0;
}

static bool is_pushed(const struct ast_from *call)
{
    return strcmp(call->function, "http_stream") == 0;
}

static bool take_body(const struct planner *planner, const struct ast_from *call,
                      struct file_set *files, struct lade_error *err)
{
    *LIST_PUSH(planner->arena, &files->patterns) = BODY_NAME;
    files->body = planner->body;
    return files->body ||
           error_at(err, call->at, "http_stream() reads the body of a PUT to /api/_http_stream");
}

static bool require(const struct ast_from *call, const char *key, const char *example,
                    const char **out, struct lade_error *err)
{
    *out = property_string(&call->arguments, key);
    if (*out)
        return true;
    error_at(err, call->at, "%s() needs the property \"%s\"", call->function, key);
    return error_hint(err, "For example: \"%s\" = \"%s\".", key, example);
}

static bool read_location(const struct ast_from *call, const char **out, struct lade_error *err)
{
    const struct property *foreign =
        property_find(&call->arguments, is_local(call) ? "uri" : "file_path");
    bool every_disk_is_shared = true;

    if (foreign) {
        error_at(err, foreign->at, "%s() has no property \"%s\"", call->function, foreign->key);
        return error_hint(err, "LOCAL() takes \"file_path\"; S3() and HDFS() take \"uri\".");
    }
    return property_bool(&call->arguments, "shared_storage", &every_disk_is_shared, err) &&
           (is_local(call) ? require(call, "file_path", "data/*.csv", out, err)
                           : require(call, "uri", "scheme://host/data/*.csv", out, err));
}

/* Each function keeps to its own kind of place, whatever the URL's scheme could reach. */
static bool check_location(struct arena *arena, const struct ast_from *call,
                           const struct file_set *files, struct lade_error *err)
{
    const char *pattern = files->patterns.items[0];

    if (broker_is_local(pattern, &files->storage) != is_local(call)) {
        error_at(err, call->at, "%s() cannot read \"%s\"", call->function,
                 broker_shown_url(arena, pattern));
        return error_hint(err, "LOCAL() takes a path on this machine; S3() and HDFS() take a URL.");
    }
    if (is_local(call) && strstr(arena_printf(arena, "/%s/", pattern), "/../")) {
        error_at(err, call->at, "the \"file_path\" of local() cannot contain \"..\"");
        return error_hint(err, "Write the absolute path.");
    }
    return true;
}

/* The trimmed parts that are not empty. */
static struct names split(struct arena *arena, struct text text, char separator)
{
    struct names parts = { 0 };

    for (size_t from = 0, to = 0; from < text.length; from = ++to) {
        while (to < text.length && text.bytes[to] != separator)
            to++;
        struct text part = arena_text(arena, text_trim(text_slice(text, from, to)));

        if (part.length)
            *LIST_PUSH(arena, &parts) = part.bytes;
    }
    return parts;
}

static bool read_schema(struct arena *arena, const struct property *schema, struct fields *out,
                        struct lade_error *err)
{
    struct names entries = split(arena, text_of(schema->value), ';');

    for (size_t i = 0; i < entries.count; i++) {
        struct names parts = split(arena, text_of(entries.items[i]), ':');
        const struct type *type;

        if (parts.count != 2 || !parse_type(arena, text_of(parts.items[1]), &type, err) ||
            type_is_nested(type)) {
            error_at(err, schema->at, "\"%s\" in \"csv_schema\" is not a name and a scalar type",
                     text_preview(text_of(entries.items[i])).string);
            return error_hint(err, "For example: \"id:int;price:decimal(10,2);name:string\".");
        }
        *LIST_PUSH(arena, out) = (struct field){ parts.items[0], type };
    }
    return out->count || property_refuse(schema, "a list such as \"id:int;name:string\"", err);
}

static bool states_spelling(const struct properties *properties)
{
    static const char *const keys[] = {
        "date_format",   "decimal_separator",      "thousands_separator",
        "date_format.*", COLUMN_NUMBER_PROPERTIES, NULL
    };

    for (size_t i = 0; i < properties->count; i++)
        if (keys_hold(keys, properties->items[i].key))
            return true;
    return false;
}

/* A type that the schema gives it stays. */
static void add_index_column(struct file_table *table, bool has_schema, struct arena *arena)
{
    struct read_request *request = &table->files.request;

    json_request_index(request, arena);
    for (size_t i = 0; !has_schema && i < table->columns.count; i++)
        table->columns.items[i].type = request->fields.items[i].type;
    if (request->fields.count > table->columns.count) {
        table->hidden_column = INDEX_FIELD;
        *LIST_PUSH(arena, &table->columns) = request->fields.items[request->fields.count - 1];
    }
}

static bool find_columns(const struct planner *planner, const struct properties *arguments,
                         struct file_table *table, struct lade_error *err)
{
    const struct property *schema = property_find(arguments, "csv_schema");
    struct file_set *files = &table->files;
    struct arena *arena = planner->arena;
    struct names names = { 0 };

    if (!schema && states_spelling(&files->request.properties)) {
        error_at(err, files->request.at, "the spelling of numbers and dates has no effect on text");
        return error_hint(err, "Give the columns their types with \"csv_schema\".");
    }
    if (schema && files->format->is_typed) {
        error_at(err, schema->at, "the format %s has a schema of its own", files->format->name);
        return error_hint(err, "Leave \"csv_schema\" out, and CAST what needs another type.");
    }
    if (files->format->is_typed ? !inspect_first_typed_file(files, planner->cancel, planner->arena,
                                                            &table->columns, err)
        : schema                ? !read_schema(arena, schema, &table->columns, err)
                                : !inspect_files(files, planner->cancel, arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        *LIST_PUSH(arena, &table->columns) = (struct field){ names.items[i], type_of(TYPE_STRING) };
    for (size_t i = 0; i < table->columns.count; i++)
        *LIST_PUSH(arena, &files->request.fields) =
            files->format->is_typed
                ? table->columns.items[i]
                : (struct field){ table->columns.items[i].name, type_of(TYPE_STRING) };
    if (!table->columns.count)
        return true;
    add_index_column(table, schema != NULL, arena);
    for (size_t i = 0; i < files->path_columns.count; i++)
        *LIST_PUSH(arena, &table->columns) =
            (struct field){ files->path_columns.items[i], type_of(TYPE_STRING) };
    files->request.defaults = ARENA_ARRAY(arena, struct value, files->request.fields.count);
    return files->format->configure(&files->request, arena, &files->options, err) &&
           field_rules_settle(files, arena, err);
}

static bool check_columns(struct arena *arena, const struct fields *columns, struct lade_error *err)
{
    struct names seen = { 0 };

    if (columns->count > MAX_COLUMNS)
        return error_set(err, ERROR_LIMIT, "the files have more than the limit of %d columns",
                         MAX_COLUMNS);
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = columns->items[i].name;

        if (names_find(&seen, name) != NOT_FOUND) {
            error_set(err, ERROR_REFUSED, "two columns of the files are named \"%s\"",
                      text_preview(text_of(name)).string);
            return error_hint(err, "Give each a name of its own with \"csv_schema\".");
        }
        *LIST_PUSH(arena, &seen) = name;
    }
    return true;
}

bool plan_file_table(const struct planner *planner, const struct ast_from *call,
                     const struct file_table **out, struct lade_error *err)
{
    struct arena *arena = planner->arena;
    struct file_table *table = ARENA_NEW(arena, struct file_table);
    const char *path_keys = property_string(&call->arguments, "path_partition_keys"), *format;
    struct file_set *files = &table->files;
    int64_t max_record_bytes = DEFAULT_MAX_RECORD_BYTES;

    if (!(is_pushed(call) ? take_body(planner, call, files, err)
                          : read_location(call, LIST_PUSH(arena, &files->patterns), err)) ||
        !require(call, "format", "csv", &format, err) ||
        !format_find(format, &files->format, err) ||
        !property_integer(&planner->variables, "max_record_bytes", 1, INT64_MAX, &max_record_bytes,
                          err))
        return false;
    files->may_be_empty = true;
    files->choice = planner->file_choice;
    files->path_columns = split(arena, text_of(path_keys ? path_keys : ""), ',');
    files->request = (struct read_request){ .at = call->at,
                                            .max_record_bytes = (size_t)max_record_bytes,
                                            .ragged = true };
    table->zone = planner->environment.zone;
    table->threads = planner->threads;
    *out = table;

    const char *const *const known[] = { own_keys, files->format->property_names, NULL };

    return storage_set_apart(planner, &call->arguments, known, files, &files->request.properties,
                             err) &&
           (files->body || check_location(arena, call, files, err)) &&
           file_set_complete(planner, files, format, NULL, own_keys, err) &&
           find_columns(planner, &call->arguments, table, err) &&
           check_columns(arena, &table->columns, err);
}

const char *file_table_describe_missing(const struct file_table *table, struct arena *arena)
{
    return arena_printf(arena, "no file with rows matches \"%s\"",
                        broker_shown_url(arena, table->files.patterns.items[0]));
}
