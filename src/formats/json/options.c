#include "formats/json/options.h"

#include <ctype.h>
#include <strings.h>

#include "base/limits.h"
#include "formats/column_properties.h"
#include "formats/encoding.h"

const char *const json_property_names[] = {
    "jsonpaths",         "json_root",     "strip_outer_array",    "absent_key",
    "read_json_by_line", "num_as_string", "fuzzy_parse",          "line_delimiter",
    "encoding",          "date_format",   "extra_columns",        "boolean_as_string",
    "explode",           "flatten",       COLUMN_TEXT_PROPERTIES, NULL,
};

static int compare_ignoring_case(const void *left, const void *right)
{
    const struct text *a = left, *b = right;

    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    for (size_t i = 0; i < a->length; i++) {
        int difference = tolower((unsigned char)a->bytes[i]) - tolower((unsigned char)b->bytes[i]);

        if (difference)
            return difference;
    }
    return 0;
}

/* Refines the order above, so one sorted list serves both. */
static int compare_exactly(const void *left, const void *right)
{
    int order = compare_ignoring_case(left, right);

    return order ? order : text_compare(*(const struct text *)left, *(const struct text *)right);
}

enum key_match json_key_find(const struct json_options *options, struct text key, size_t *index)
{
    const struct text *keys = options->keys.items;
    size_t count = options->keys.count;
    const struct text *exact = bsearch(&key, keys, count, sizeof key, compare_exactly);
    const struct text *found = exact;

    if (!found && !options->paths_text)
        found = bsearch(&key, keys, count, sizeof key, compare_ignoring_case);
    if (!found)
        return MATCH_NONE;
    *index = (size_t)(found - keys);
    return exact ? MATCH_EXACT : MATCH_IGNORING_CASE;
}

static bool starts_with_key(const struct json_path *path)
{
    return path->count && path->items[0].kind == JSON_STEP_KEY;
}

static size_t count_steps(const struct json_path *path, enum json_step_kind kind)
{
    size_t count = 0;

    for (size_t i = 0; i < path->count; i++)
        count += path->items[i].kind == kind;
    return count;
}

/* Takes the first key off each field's path, so that one pass over a row's members finds all. */
static void index_keys(struct json_options *options, struct arena *arena)
{
    size_t field_count = options->request->fields.count, count = 0;
    struct text *keys = ARENA_ARRAY(arena, struct text, field_count);

    for (size_t i = 0; i < field_count; i++)
        if (starts_with_key(&options->fields[i].path))
            keys[count++] = options->fields[i].path.items[0].key;
    qsort(keys, count, sizeof *keys, compare_exactly);

    options->keys.items = keys;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || !text_equal(keys[i], keys[i - 1]))
            keys[options->keys.count++] = keys[i];

    options->rows_are_objects = true;
    for (size_t i = 0; i < field_count; i++) {
        struct json_field *field = &options->fields[i];

        field->key = NOT_FOUND;
        if (starts_with_key(&field->path)) {
            json_key_find(options, field->path.items[0].key, &field->key);
            field->path = json_path_rest(&field->path);
        } else if (!field->is_absent) {
            options->rows_are_objects = false;
        }
    }
}

/* Tools that generate statements write "" for a path that is not wanted. */
static const struct property *find_filled(const struct properties *properties, const char *key)
{
    const struct property *property = property_find(properties, key);

    return property && text_trim(text_of(property->value)).length ? property : NULL;
}

bool json_explodes(const struct properties *properties)
{
    return find_filled(properties, "explode");
}

/* How many paths "jsonpaths" lists. What is wrong with it is reported later. */
static size_t count_paths(const struct properties *properties)
{
    const struct property *paths = find_filled(properties, "jsonpaths");
    struct arena scratch = { 0 };
    struct text list;
    size_t count = 0;

    if (paths && json_compact(&scratch, text_of(paths->value), &list))
        count = json_split(&scratch, list).count;
    arena_free(&scratch);
    return count;
}

/* A field that a path fills is the user's own, whatever its name. */
bool json_is_index_field(const struct read_request *request, size_t field)
{
    return field < request->fields.count &&
           strcasecmp(request->fields.items[field].name, INDEX_FIELD) == 0 &&
           json_explodes(&request->properties) &&
           (request->fields.items[field].type->kind == TYPE_BIGINT ||
            field >= count_paths(&request->properties));
}

void json_request_index(struct read_request *request, struct arena *arena)
{
    struct fields *fields = &request->fields;

    if (!json_explodes(&request->properties))
        return;
    for (size_t i = 0; i < fields->count; i++) {
        if (json_is_index_field(request, i))
            fields->items[i].type = type_of(TYPE_BIGINT);
        if (strcasecmp(fields->items[i].name, INDEX_FIELD) == 0)
            return;
    }
    *LIST_PUSH(arena, fields) = (struct field){ INDEX_FIELD, type_of(TYPE_BIGINT) };
}

static bool parse_path(const struct property *property, struct text text, struct arena *arena,
                       struct json_path *out, struct lade_error *err)
{
    const struct json_path *path;

    if (!json_path_parse(arena, text, &path, err)) {
        error_locate(err, property->at);
        return error_add_place(err, "property \"%s\"", property->key);
    }
    *out = *path;
    return true;
}

static bool refuse_path_list(const struct property *property, struct lade_error *err)
{
    property_refuse(property, "a JSON array of paths", err);
    return error_hint(err, "Write it like '[\"$.id\", \"$.place.city\"]'.");
}

static bool take_paths(struct json_options *options, const struct property *property,
                       struct arena *arena, struct lade_error *err)
{
    struct text list;

    if (!json_compact(arena, text_of(property->value), &list) || json_kind_of(list) != JSON_ARRAY)
        return refuse_path_list(property, err);

    struct json_members paths = json_split(arena, list);
    if (!paths.count)
        return refuse_path_list(property, err);
    if (paths.count > MAX_COLUMNS)
        return error_at(err, property->at, "\"jsonpaths\" has more paths than the limit of %d",
                        MAX_COLUMNS);
    for (size_t i = 0; i < paths.count; i++) {
        if (json_kind_of(paths.items[i].json) != JSON_STRING)
            return refuse_path_list(property, err);
        if (!parse_path(property, json_unquote(arena, paths.items[i].json), arena,
                        LIST_PUSH(arena, &options->paths), err))
            return false;
    }
    options->paths_text = arena_text(arena, list).bytes;
    return true;
}

static bool take_fields(struct json_options *options, struct arena *arena, struct lade_error *err)
{
    const struct fields *fields = &options->request->fields;
    const struct property *paths = find_filled(&options->request->properties, "jsonpaths");

    options->fields = ARENA_ARRAY(arena, struct json_field, fields->count);
    if (paths && !take_paths(options, paths, arena, err))
        return false;
    for (size_t i = 0; i < fields->count; i++) {
        struct json_field *field = &options->fields[i];

        if (json_is_index_field(options->request, i))
            options->index_field = i;
        if (i == options->index_field || (paths && i >= options->paths.count))
            field->is_absent = true;
        else if (paths)
            field->path = options->paths.items[i];
        else
            LIST_PUSH(arena, &field->path)->key = text_of(fields->items[i].name);
    }
    index_keys(options, arena);
    return true;
}

static bool take_root(struct json_options *options, struct arena *arena, struct lade_error *err)
{
    const struct property *property = find_filled(&options->request->properties, "json_root");
    struct json_path *root = &options->root;

    if (!property)
        return true;
    if (!parse_path(property, text_of(property->value), arena, root, err))
        return false;
    if (count_steps(root, JSON_STEP_EVERY)) {
        error_at(err, property->at, "[*] is not supported in \"json_root\"");
        return error_hint(err, "End the path at the array. " STRIP_HINT);
    }
    options->root_text = property->value;
    options->root_has_index = count_steps(root, JSON_STEP_INDEX) > 0;
    options->objects_hold_rows = options->strips_array && root->count && !options->root_has_index;
    return true;
}

static bool take_explode(struct json_options *options, struct arena *arena, struct lade_error *err)
{
    const struct property *property = find_filled(&options->request->properties, "explode");
    struct json_path *path = &options->explode;

    if (!property)
        return true;
    if (!parse_path(property, text_of(property->value), arena, path, err))
        return false;
    if (count_steps(path, JSON_STEP_EVERY)) {
        error_at(err, property->at, "[*] is not supported in \"explode\"");
        return error_hint(err, "End the path at the key of one array, as in $.items.");
    }
    if (!path->count || path->items[path->count - 1].kind != JSON_STEP_KEY) {
        error_at(err, property->at, "the path of \"explode\" does not end in a key");
        return error_hint(err, "Write it like $.items. Or is the document the array? " STRIP_HINT);
    }
    options->explode_text = property->value;
    options->rows_are_objects = starts_with_key(path);
    return true;
}

static bool check_line_delimiter(struct text delimiter, struct location at, struct lade_error *err)
{
    static const char *const line_breaks[] = {
        "\n", "\\n", "\\x0a", "\r\n", "\\r\\n", "\\x0d\\x0a", "\\x0d0a",
    };

    if (!delimiter.bytes)
        return true;
    for (size_t i = 0; i < COUNT(line_breaks); i++)
        if (text_is(delimiter, line_breaks[i]))
            return true;
    error_set(err, ERROR_UNSUPPORTED, "the line delimiter \"%s\" is not supported with JSON",
              text_preview(delimiter).string);
    error_hint(err, "Leave it out. Documents may be parted by line breaks, blanks or nothing.");
    return error_locate(err, at);
}

static bool take_extra_rule(struct json_options *options, struct lade_error *err)
{
    if (!extra_columns_of_request(options->request, EXTRA_IGNORE, &options->extra, err))
        return false;
    if (options->extra == EXTRA_ADD && options->paths_text) {
        error_at(err, options->request->at,
                 "\"extra_columns\"=\"add\" cannot be used with \"jsonpaths\"");
        return error_hint(err, "No path would lead to a new column. Use warn or fail instead.");
    }
    for (size_t i = 0; i < options->request->fields.count; i++) {
        const struct json_field *field = &options->fields[i];

        if (field->key == NOT_FOUND && !field->is_absent && !field->path.count)
            options->extra = EXTRA_IGNORE;
    }
    return true;
}

/* Every layout is recognised, numbers keep their digits, and key order is always predicted. */
static bool check_options_always_on(const struct read_request *request, struct lade_error *err)
{
    const struct property *delimiter = property_find(&request->properties, "line_delimiter");
    bool unused = false;

    return property_bool(&request->properties, "read_json_by_line", &unused, err) &&
           property_bool(&request->properties, "num_as_string", &unused, err) &&
           property_bool(&request->properties, "fuzzy_parse", &unused, err) &&
           check_line_delimiter(request->line_delimiter, request->at, err) &&
           (!delimiter || check_line_delimiter(text_of(delimiter->value), delimiter->at, err));
}

bool json_configure(const struct read_request *request, struct arena *arena, const void **out,
                    struct lade_error *err)
{
    static const char *const absent_key_choices[] = { "null", "default", NULL };
    struct json_options *options = ARENA_NEW(arena, struct json_options);
    int absent_key = 0;

    options->request = request;
    options->index_field = NOT_FOUND;
    if (!check_options_always_on(request, err) ||
        !encoding_of_properties(&request->properties, &options->encoding, err) ||
        !property_bool(&request->properties, "strip_outer_array", &options->strips_array, err) ||
        !property_bool(&request->properties, "boolean_as_string", &options->keeps_boolean_words,
                       err) ||
        !property_bool(&request->properties, "flatten", &options->flattens, err) ||
        !property_choice(&request->properties, "absent_key", absent_key_choices, &absent_key, err))
        return false;
    options->defaults_absent_keys = absent_key == 1;
    if (!take_root(options, arena, err) || !take_fields(options, arena, err))
        return false;
    if (!take_explode(options, arena, err) || !take_extra_rule(options, err))
        return false;
    options->documents_are_objects =
        options->root.count ? starts_with_key(&options->root) : options->rows_are_objects;
    *out = options;
    return true;
}

void json_describe(const void *configured, struct buffer *out)
{
    const struct json_options *options = configured;
    const size_t with_paths = MIN(options->request->fields.count, options->index_field);

    buffer_printf(out, "strip_outer_array=%s, absent_key=%s",
                  options->strips_array ? "true" : "false",
                  options->defaults_absent_keys ? "default" : "null");
    if (options->extra != EXTRA_IGNORE)
        buffer_printf(out, ", extra_columns=%s", extra_columns_name(options->extra));
    if (options->keeps_boolean_words)
        buffer_add_string(out, ", boolean_as_string=true");
    if (options->encoding)
        buffer_printf(out, ", encoding=%s", options->encoding);
    if (options->root_text)
        buffer_printf(out, ", json_root=%s", options->root_text);
    if (options->explode_text)
        buffer_printf(out, ", explode=%s", options->explode_text);
    if (options->flattens)
        buffer_add_string(out, ", flatten=true");
    if (options->paths_text)
        buffer_printf(out, ", jsonpaths=%s", options->paths_text);
    if (options->paths.count > with_paths)
        buffer_printf(out, " (only the first %zu fill a field)", with_paths);
}
