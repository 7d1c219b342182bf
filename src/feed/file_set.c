#include "feed/file_set.h"

#include <strings.h>

#include "base/limits.h"
#include "brokers/url.h"
#include "catalog/resource.h"
#include "codecs/archive.h"
#include "feed/path_columns.h"
#include "formats/column_properties.h"
#include "grammar/print.h"

/* After any other name, such as Yahoo!/, the mark belongs to a folder. */
static const char *find_member_mark(struct text path)
{
    const char *end = path.bytes + path.length;

    for (const char *at = path.bytes; (at = memmem(at, (size_t)(end - at), "!/", 2)); at++) {
        struct text before = text_slice(path, 0, (size_t)(at - path.bytes));

        if (path_is_archive(before) || (before.length && strchr("*?]}", at[-1])))
            return at;
    }
    return NULL;
}

const char *file_pattern_split(struct arena *arena, const char *pattern, const char **members)
{
    struct text path = url_split(pattern).path;
    const char *mark = find_member_mark(path), *query = path.bytes + path.length;

    *members = NULL;
    if (!mark)
        return pattern;
    *members = arena_text(arena, (struct text){ mark + 2, (size_t)(query - mark - 2) }).bytes;
    return arena_printf(arena, "%.*s%s", (int)(mark - pattern), pattern, query);
}

bool error_nested_archive(struct lade_error *err)
{
    error_set(err, ERROR_UNSUPPORTED, "an archive inside an archive is not opened");
    return error_hint(err, "Unpack the outer one first, or narrow the pattern after !/.");
}

bool error_too_many_files(struct lade_error *err)
{
    error_set(err, ERROR_LIMIT, "a load may read at most %d files", MAX_FILES);
    return error_hint(err, "Divide them among several loads.");
}

bool file_set_choose_storage(const struct planner *planner, const struct ast_storage *storage,
                             struct file_set *files, struct lade_error *err)
{
    struct properties stored = { 0 };

    files->folder = planner->folder;
    if (storage->kind == STORAGE_RESOURCE)
        files->resource = storage->name;
    if ((files->resource && !resource_find(planner, files->resource, &stored, err)) ||
        (!files->body &&
         !resource_check_reach(planner, &stored, &storage->properties, &files->patterns, err)))
        return error_locate(err, storage->at);
    for (size_t i = 0; i < stored.count; i++)
        if (strcasecmp(stored.items[i].key, "type") != 0)
            *LIST_PUSH(planner->arena, &files->storage) = stored.items[i];
    properties_append(&files->storage, &storage->properties, planner->arena);
    return true;
}

static bool check_members(const char *members, struct lade_error *err)
{
    if (!members[0] || text_ends_with(text_of(members), TEXT("/"))) {
        error_set(err, ERROR_REFUSED, "\"!/%s\" names a folder of the archive, and no member",
                  members);
        return error_hint(err, "To load the files in it, write \"!/%s*\".", members);
    }
    return !find_member_mark(text_of(members)) || error_nested_archive(err);
}

/* A broker checks its properties on opening, without touching the network. */
static bool check_patterns(struct arena *arena, const struct file_set *files,
                           struct lade_error *err)
{
    struct broker_settings settings = { .properties = files->storage, .folder = files->folder };

    for (size_t i = 0; i < files->patterns.count; i++) {
        struct broker *broker;
        const char *members;

        if (!broker_open(file_pattern_split(arena, files->patterns.items[i], &members), &settings,
                         &broker, err))
            return false;
        broker_close(broker);
        if (members && !check_members(members, err))
            return false;
    }
    return true;
}

static bool choose_format(struct arena *arena, struct file_set *files, const char *name,
                          struct lade_error *err)
{
    struct text stem;

    files->format_named = name != NULL;
    if (name)
        return format_find(name, &files->format, err);
    codec_for_path(text_of(broker_shown_url(arena, files->patterns.items[0])), &stem);
    files->format = format_for_path(stem);
    return true;
}

static bool check_properties(const struct file_set *files, const char *const *others,
                             struct lade_error *err)
{
    static const char *const own[] = { "compress_type", PATH_PROPERTIES, NULL };
    const char *const *known[] = { files->format->property_names, own, others, NULL };

    if (properties_check_known(&files->request.properties, known, err))
        return true;
    if (!err->hint[0])
        error_hint(err,
                   "The format is %s; FORMAT AS names another. Properties of the whole load, such "
                   "as \"max_filter_ratio\", go after the last data clause's parenthesis.",
                   files->format->name);
    return false;
}

bool file_set_complete(const struct planner *planner, struct file_set *files, const char *format,
                       const char *compression, const char *const *other_properties,
                       struct lade_error *err)
{
    if (!compression)
        compression = property_string(&files->request.properties, "compress_type");
    files->codec_named = compression != NULL;
    return ((!compression || codec_find(compression, &files->codec, err)) &&
            choose_format(planner->arena, files, format, err) &&
            check_properties(files, other_properties, err) &&
            files->format->configure(&files->request, planner->arena, &files->options, err) &&
            spelling_of_properties(&files->request.properties, files->format->goes_by_name,
                                   planner->arena, &files->spelling, err) &&
            property_bool(&files->request.properties, "unquote_excel_text",
                          &files->unquotes_excel_text, err) &&
            path_columns_settle(files, planner->arena, err) &&
            (files->body || check_patterns(planner->arena, files, err))) ||
           error_locate(err, files->request.at);
}

void file_set_describe(const struct file_set *files, struct buffer *out)
{
    struct arena arena = { 0 };

    for (size_t i = 0; i < files->patterns.count; i++) {
        buffer_add_string(out, "files ");
        print_string(out, text_of(broker_shown_url(&arena, files->patterns.items[i])));
        buffer_add_char(out, '\n');
    }
    if (files->resource) {
        buffer_printf(out, "resource %s\n", files->resource);
    } else if (files->storage.count) {
        buffer_add_string(out, "storage ");
        print_properties(out, &files->storage);
        buffer_add_char(out, '\n');
    }
    if (files->codec)
        buffer_printf(out, "decompress %s\n", codec_name(files->codec));
    buffer_printf(out, "read %s: ", files->format->name);
    files->format->describe(files->options, out);
    if (files->spelling)
        spelling_describe(files->spelling, out);
    if (files->unquotes_excel_text)
        buffer_add_string(out, ", unquote_excel_text");
    path_columns_describe(files, out);
    column_properties_describe(&files->request.properties, out);
    buffer_add_char(out, '\n');
    arena_free(&arena);
}
