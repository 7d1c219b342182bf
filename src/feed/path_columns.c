#include "feed/path_columns.h"

#include <strings.h>

#include "base/utf8.h"
#include "brokers/url.h"

#define KEY_PREFIX "path_key."

bool path_columns_settle(struct file_set *files, struct arena *arena, struct lade_error *err)
{
    const struct properties *properties = &files->request.properties;
    const struct names *columns = &files->path_columns;
    const char **keys = arena_copy(arena, columns->items, columns->count * sizeof *keys);

    files->path_keys = keys;
    for (size_t i = 0; i < properties->count; i++) {
        const struct property *property = &properties->items[i];

        if (strncasecmp(property->key, KEY_PREFIX, strlen(KEY_PREFIX)) != 0)
            continue;
        const char *column = property->key + strlen(KEY_PREFIX);

        if (names_find(columns, column) == NOT_FOUND) {
            error_at(err, property->at, "property \"%s\" names no path column",
                     text_preview(text_of(property->key)).string);
            return error_suggest_among(err, column, columns);
        }
        keys[names_find(columns, column)] = property->value;
    }
    return property_bool(properties, "decode_path_values", &files->decodes_path_values, err);
}

void path_columns_describe(const struct file_set *files, struct buffer *out)
{
    for (size_t i = 0; i < files->path_columns.count; i++)
        if (strcmp(files->path_keys[i], files->path_columns.items[i]) != 0)
            buffer_printf(out, ", " KEY_PREFIX "%s \"%s\"", files->path_columns.items[i],
                          files->path_keys[i]);
    if (files->decodes_path_values)
        buffer_add_string(out, ", decode_path_values");
}

bool path_find_value(const char *path, const char *key, struct text *value)
{
    const size_t length = strlen(key);
    bool found = false;

    for (const char *end; (end = strchr(path, '/')); path = end + 1) {
        struct text folder = { path, (size_t)(end - path) };

        if (folder.length > length && folder.bytes[length] == '=' &&
            text_is(text_slice(folder, 0, length), key)) {
            *value = text_slice(folder, length + 1, folder.length);
            found = true;
        }
    }
    return found;
}

bool path_decode_value(struct text *value, struct arena *arena)
{
    if (!value->length || !memchr(value->bytes, '%', value->length))
        return true;
    const struct text decoded = text_of(url_decode(arena, *value, '+'));

    /* A NUL would end the value early. */
    if (memmem(value->bytes, value->length, "%00", strlen("%00")) || !utf8_is_valid(decoded))
        return false;
    *value = decoded;
    return true;
}

bool path_columns_read(const struct file_set *files, const char *url, const char *member,
                       struct arena *arena, struct text *values, struct lade_error *err)
{
    for (size_t i = 0; i < files->path_columns.count; i++) {
        const char *key = files->path_keys[i];

        if (!path_find_value(member, key, &values[i]) && !path_find_value(url, key, &values[i])) {
            error_set(err, ERROR_DATA, "the path has no folder named \"%s=...\"", key);
            return error_hint(
                err, "Narrow the pattern, or correct the list of columns taken from the path.");
        }
        if (!utf8_is_valid(values[i]))
            return error_set(err, ERROR_DATA, "the path's value for \"%s\" is not UTF-8", key);
        if (files->decodes_path_values && !path_decode_value(&values[i], arena)) {
            error_set(err, ERROR_DATA,
                      "the %% escapes in the path's value for \"%s\" give no UTF-8 text", key);
            return error_hint(err, "To keep them as they are, set the data property "
                                   "\"decode_path_values\"=\"false\".");
        }
    }
    return true;
}
