#include "plan/file_set.h"

#include <strings.h>

#include "grammar/print.h"
#include "home/registry.h"

const char *file_pattern_split(struct arena *arena, const char *pattern, const char **members)
{
    const char *mark = strstr(pattern, "!/");

    *members = mark ? mark + 2 : NULL;
    return mark ? arena_text(arena, (struct text){ pattern, (size_t)(mark - pattern) }).bytes
                : pattern;
}

bool file_set_choose_storage(const struct planner *planner, const struct ast_storage *storage,
                             struct file_set *files, struct lade_error *err)
{
    struct properties stored = { 0 };

    files->folder = planner->folder;
    if (storage->kind == STORAGE_RESOURCE) {
        files->resource = storage->name;
        if (!home_find_resource(catalog_home(planner->catalog), storage->name, planner->arena,
                                &stored, err))
            return error_locate(err, storage->at);
    }
    for (size_t i = 0; i < stored.count; i++)
        if (strcasecmp(stored.items[i].key, "type") != 0)
            *LIST_PUSH(planner->arena, &files->storage) = stored.items[i];
    properties_append(&files->storage, &storage->properties, planner->arena);
    return true;
}

/* A broker checks its properties on opening, without touching the network. */
static bool check_brokers(struct arena *arena, const struct file_set *files, struct lade_error *err)
{
    struct broker_settings settings = { .properties = files->storage, .folder = files->folder };

    for (size_t i = 0; i < files->patterns.count; i++) {
        struct broker *broker;
        const char *members;

        if (!broker_open(file_pattern_split(arena, files->patterns.items[i], &members), &settings,
                         &broker, err))
            return false;
        broker_close(broker);
    }
    return true;
}

static bool choose_format(struct file_set *files, const char *name, struct lade_error *err)
{
    struct text stem;

    files->format_named = name != NULL;
    if (name)
        return format_find(name, &files->format, err);
    codec_for_path(text_of(files->patterns.items[0]), &stem);
    return format_for_path(stem, &files->format, err);
}

static bool check_properties(const struct file_set *files, const char *const *others,
                             struct lade_error *err)
{
    static const char *const own[] = { "compress_type", NULL };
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
            choose_format(files, format, err) && check_properties(files, other_properties, err) &&
            files->format->configure(&files->request, planner->arena, &files->options, err) &&
            check_brokers(planner->arena, files, err)) ||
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
    buffer_add_char(out, '\n');
    arena_free(&arena);
}
