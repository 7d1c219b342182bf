#include "formats/column_properties.h"

#include <ctype.h>
#include <strings.h>

#include "base/memory.h"
#include "formats/heading.h"
#include "types/json/json.h"

static const char *const column_keys[] = { COLUMN_TEXT_PROPERTIES, COLUMN_NUMBER_PROPERTIES };

/* NULL unless it is the key of a property for one column. */
static const char *field_of_key(const char *key)
{
    for (size_t i = 0; i < COUNT(column_keys); i++) {
        const size_t length = strlen(column_keys[i]) - 1;

        if (strncasecmp(key, column_keys[i], length) == 0)
            return key + length;
    }
    return NULL;
}

static bool is_plain(char c)
{
    return c > ' ' && c <= '~' && c != '=';
}

/* A command line splits KEY=VALUE at its first equals sign, so an underscore stands for that. */
static const char *without_equals(struct arena *arena, const char *name)
{
    char *copy = arena_copy(arena, name, strlen(name) + 1);

    for (char *at = copy; (at = strchr(at, '='));)
        *at = '_';
    return copy;
}

static bool is_same_field(const char *a, const char *b)
{
    struct arena scratch = { 0 };

    /* Wide files compare many pairs, and most of those differ in a plain letter or digit. */
    for (size_t i = 0; is_plain(a[i]) && is_plain(b[i]); i++)
        if (tolower(a[i]) != tolower(b[i]))
            return false;
    bool is_same = !strcmp(heading_key(&scratch, text_of(without_equals(&scratch, a))),
                           heading_key(&scratch, text_of(without_equals(&scratch, b))));

    arena_free(&scratch);
    return is_same;
}

const struct property *column_property_find(const struct properties *properties, const char *key,
                                            const char *field)
{
    const size_t length = strlen(key);

    for (size_t i = properties->count; i-- > 0;) {
        const char *name = properties->items[i].key;

        if (strncasecmp(name, key, length) == 0 && name[length] == '.' &&
            is_same_field(name + length + 1, field))
            return &properties->items[i];
    }
    return NULL;
}

const char *column_property_name(struct arena *arena, const char *key, const char *field)
{
    /* Without spaces it can also be the name of an HTTP header. */
    return arena_printf(arena, "%s.%s", key,
                        heading_key(arena, text_of(without_equals(arena, field))));
}

static void add_quoted(struct buffer *out, const char *string)
{
    buffer_add_char(out, '"');
    for (; *string; string++) {
        if (*string == '"' || *string == '\\')
            buffer_add_char(out, '\\');
        buffer_add_char(out, *string);
    }
    buffer_add_char(out, '"');
}

const char *column_property_quote(struct arena *arena, const char *key, const char *field,
                                  const char *value)
{
    struct buffer out = { 0 };

    add_quoted(&out, field ? column_property_name(arena, key, field) : key);
    buffer_add_char(&out, '=');
    add_quoted(&out, value);
    return buffer_finish(&out, arena).bytes;
}

static bool refuse_field(const struct property *property, const struct names *fields,
                         struct lade_error *err)
{
    error_at(err, property->at, "property \"%s\" names no field of the files",
             text_preview(text_of(property->key)).string);
    error_hint(err, "After the dot comes a field's name, as in the header or the column list.");
    return error_suggest_among(err, field_of_key(property->key), fields);
}

bool column_properties_check(const struct properties *properties, const struct names *fields,
                             struct lade_error *err)
{
    for (size_t i = 0; i < properties->count; i++) {
        const char *field = field_of_key(properties->items[i].key);
        size_t index = 0;

        while (field && index < fields->count && !is_same_field(field, fields->items[index]))
            index++;
        if (field && index == fields->count)
            return refuse_field(&properties->items[i], fields, err);
    }
    return true;
}

void column_properties_describe(const struct properties *properties, struct buffer *out)
{
    for (size_t i = 0; i < properties->count; i++) {
        if (field_of_key(properties->items[i].key)) {
            buffer_printf(out, ", %s ", properties->items[i].key);
            add_quoted(out, properties->items[i].value);
        }
    }
}

bool column_states_marks(const struct properties *properties, const char *field)
{
    return column_property_find(properties, "decimal_separator", field) ||
           column_property_find(properties, "thousands_separator", field);
}

/* The keys go together: if the field has any of them, it takes none from the file. */
static void pick(const struct properties *properties, const char *const *keys, const char *field,
                 struct arena *arena, struct properties *out)
{
    const size_t before = out->count;

    for (const char *const *key = keys; *key; key++) {
        const struct property *own = column_property_find(properties, *key, field);

        if (own)
            *LIST_PUSH(arena, out) = (struct property){ *key, .value = own->value, .at = own->at };
    }
    if (out->count == before)
        properties_pick(out, properties, keys, arena);
}

bool column_spelling(const struct properties *properties, const char *field, bool never_guesses,
                     struct arena *arena, const struct spelling **out, struct lade_error *err)
{
    static const char *const of_numbers[] = { "decimal_separator", "thousands_separator", NULL };
    static const char *const of_dates[] = { "date_format", NULL };
    struct properties picked = { 0 };

    pick(properties, of_numbers, field, arena, &picked);
    pick(properties, of_dates, field, arena, &picked);
    if (!spelling_of_properties(&picked, never_guesses, arena, out, err))
        return error_add_place(err, "column \"%s\"", field);
    return true;
}

const char *column_hint_for_mark(struct arena *arena, const char *field, char mark)
{
    const char value[] = { mark, '\0' };

    return arena_printf(arena, "Say what its %s is, with the data property %s or %s.",
                        mark == ',' ? "comma" : "point",
                        column_property_quote(arena, "decimal_separator", field, value),
                        column_property_quote(arena, "thousands_separator", field, value));
}

/* None, unless the text is a JSON array of strings. */
static struct null_words read_word_list(struct text text, struct arena *arena)
{
    struct null_words words = { 0 };
    struct text json;

    if (!json_compact(arena, text, &json) || json_kind_of(json) != JSON_ARRAY)
        return words;
    const struct json_members members = json_split(arena, json);

    for (size_t i = 0; i < members.count; i++) {
        if (json_kind_of(members.items[i].json) != JSON_STRING)
            return (struct null_words){ 0 };
        *LIST_PUSH(arena, &words) = text_trim(json_unquote(arena, members.items[i].json));
    }
    return words;
}

struct null_words column_null_words(const struct properties *properties, const char *field,
                                    struct arena *arena)
{
    const struct property *property = column_property_find(properties, "null_format", field);

    if (!property)
        return (struct null_words){ 0 };
    struct null_words words = read_word_list(text_of(property->value), arena);

    if (!words.count)
        *LIST_PUSH(arena, &words) = text_trim(text_of(property->value));
    return words;
}

bool null_words_hold(const struct null_words *words, struct text text)
{
    for (size_t i = 0; i < words->count; i++)
        if (text_equal(text_trim(text), words->items[i]))
            return true;
    return false;
}

const char *null_words_print(const struct null_words *words, struct arena *arena)
{
    struct buffer list = { 0 };

    if (words->count == 1)
        return arena_text(arena, words->items[0]).bytes;
    for (size_t i = 0; i < words->count; i++) {
        buffer_add_char(&list, i ? ',' : '[');
        buffer_add_json(&list, words->items[i]);
    }
    buffer_add_char(&list, ']');
    return buffer_finish(&list, arena).bytes;
}
