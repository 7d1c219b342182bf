#include "plan/file_table.h"

#include <strings.h>

#include "grammar/parser.h"
#include "plan/options.h"

static const char *const own_keys[] = { "uri",
                                        "file_path",
                                        "format",
                                        "resource",
                                        "column_separator",
                                        "compress_type",
                                        "csv_schema",
                                        "path_partition_keys",
                                        "backend_id",
                                        "shared_storage",
                                        NULL };

static bool is_among(const char *const *keys, const char *key)
{
    while (*keys && strcasecmp(*keys, key) != 0)
        keys++;
    return *keys != NULL;
}

/* One list holds what LOAD has in three. A key that is neither ours nor the format's is storage. */
static void sort_arguments(struct arena *arena, const struct properties *arguments,
                           const struct format *format, struct read_request *request,
                           struct ast_storage *storage)
{
    const char *separator = property_string(arguments, "column_separator");

    for (size_t i = 0; i < arguments->count; i++) {
        const char *key = arguments->items[i].key;
        bool is_storage = !is_among(own_keys, key) && !is_among(format->property_names, key);
        struct properties *list = is_storage ? &storage->properties : &request->properties;

        *LIST_PUSH(arena, list) = arguments->items[i];
    }
    if (separator)
        request->column_separator = text_of(separator);
    storage->name = property_string(arguments, "resource");
    storage->kind = storage->name ? STORAGE_RESOURCE : STORAGE_NONE;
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
        const struct ast_expr *cast;

        if (parts.count != 2 ||
            !parse_expression(arena,
                              text_of(arena_printf(arena, "CAST(NULL AS %s)", parts.items[1])),
                              &cast, err) ||
            cast->kind != AST_CAST)
            return error_at(err, schema->at, "\"%s\" in \"csv_schema\" is not a name:type",
                            text_preview(text_of(entries.items[i])).string);
        *LIST_PUSH(arena, out) = (struct field){ parts.items[0], cast->type };
    }
    return out->count || property_refuse(schema, "a list such as \"id:int;name:string\"", err);
}

static bool find_columns(const struct planner *planner, const struct properties *arguments,
                         struct file_table *table, struct lade_error *err)
{
    const struct property *schema = property_find(arguments, "csv_schema");
    struct file_set *files = &table->files;
    struct arena *arena = planner->arena;
    struct names names = { 0 };

    if (schema ? !read_schema(arena, schema, &table->columns, err)
               : !planner->inspect_files(files, planner->cancel, arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        *LIST_PUSH(arena, &table->columns) = (struct field){ names.items[i], type_of(TYPE_STRING) };
    for (size_t i = 0; i < table->columns.count; i++)
        *LIST_PUSH(arena, &files->request.fields) =
            (struct field){ table->columns.items[i].name, type_of(TYPE_STRING) };
    if (!table->columns.count)
        return true;
    for (size_t i = 0; i < files->path_columns.count; i++)
        *LIST_PUSH(arena, &table->columns) =
            (struct field){ files->path_columns.items[i], type_of(TYPE_STRING) };
    files->request.defaults = ARENA_ARRAY(arena, struct value, files->request.fields.count);
    return files->format->configure(&files->request, arena, &files->options, err);
}

static bool require(const struct properties *arguments, const char *key, const char *function,
                    struct location at, const char **out, struct lade_error *err)
{
    *out = property_string(arguments, key);
    return *out || error_at(err, at, "%s() needs the property \"%s\"", function, key);
}

bool plan_file_table(const struct planner *planner, const char *function,
                     const struct properties *arguments, struct location at,
                     const struct file_table **out, struct lade_error *err)
{
    struct file_table *table = ARENA_NEW(planner->arena, struct file_table);
    const char *path_keys = property_string(arguments, "path_partition_keys");
    bool is_local = strcasecmp(function, "local") == 0;
    struct file_set *files = &table->files;
    struct ast_storage storage = { .at = at };
    struct load_options options;
    const char *format;

    if (!is_local && strcasecmp(function, "s3") != 0 && strcasecmp(function, "hdfs") != 0) {
        error_at(err, at, "there is no table function %s()", function);
        return error_hint(err, "Files are read with S3(), HDFS() or LOCAL().");
    }
    if (!require(arguments, is_local ? "file_path" : "uri", function, at,
                 LIST_PUSH(planner->arena, &files->patterns), err) ||
        !require(arguments, "format", function, at, &format, err) ||
        !format_find(format, &files->format, err) ||
        !load_options_of_variables(&planner->variables, planner->environment.zone, &options, err))
        return false;
    files->may_be_empty = true;
    files->path_columns = split(planner->arena, text_of(path_keys ? path_keys : ""), ',');
    files->request = (struct read_request){ .at = at,
                                            .max_record_bytes = options.max_record_bytes,
                                            .ragged = true };
    sort_arguments(planner->arena, arguments, files->format, &files->request, &storage);
    table->zone = planner->environment.zone;
    table->threads = planner->threads;
    *out = table;
    return file_set_choose_storage(planner, &storage, files, err) &&
           file_set_complete(planner, files, format, NULL, own_keys, err) &&
           find_columns(planner, arguments, table, err);
}

const struct fields *file_table_columns(const struct file_table *table)
{
    return &table->columns;
}
