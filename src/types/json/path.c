#include "types/json/path.h"

#include "base/budget.h"
#include "base/buffer.h"
#include "base/limits.h"
#include "types/json/parser.h"
#include "types/json/scan.h"

#define MAX_INDEX_DIGITS 9

/* Each of these takes a step off the front of *rest, or returns what is wrong with it. */

static const char *take_quoted_key(struct arena *arena, struct text *rest, struct json_step *step)
{
    struct json_extent extent = json_measure(*rest);
    struct text quoted = text_slice(*rest, 0, extent.length);
    struct json_outline outline = { 0 };

    if (extent.ending != JSON_CLOSED)
        return "a quote is never closed";
    if (!json_check(quoted, &outline))
        return "a quoted key is not a JSON string";
    step->key = arena_text(arena, json_unquote(arena, quoted));
    *rest = text_slice(*rest, extent.length, rest->length);
    return NULL;
}

static const char *take_key(struct arena *arena, struct text *rest, struct json_step *step)
{
    size_t length = 0;

    if (text_starts_with(*rest, TEXT("\"")))
        return take_quoted_key(arena, rest, step);
    while (length < rest->length && rest->bytes[length] != '.' && rest->bytes[length] != '[')
        length++;

    step->key = arena_text(arena, text_slice(*rest, 0, length));
    *rest = text_slice(*rest, length, rest->length);
    if (text_equal(step->key, TEXT("*")) || text_equal(step->key, TEXT("**")))
        return "* in place of a key is not supported";
    return length ? NULL : "a key must follow the dot";
}

static const char *take_index(struct text *rest, struct json_step *step)
{
    const char *closer = memchr(rest->bytes, ']', rest->length);

    if (!closer)
        return "a bracket is never closed";

    size_t length = (size_t)(closer - rest->bytes);
    struct text inside = text_trim(text_slice(*rest, 1, length));
    const char *end = inside.bytes + inside.length;

    *rest = text_slice(*rest, length + 1, rest->length);
    if (text_equal(inside, TEXT("*"))) {
        step->kind = JSON_STEP_EVERY;
        return NULL;
    }
    if (!inside.length || json_skip_digits(inside.bytes, end) != end)
        return "only * or a number from 0 may stand in brackets";
    if (inside.length > MAX_INDEX_DIGITS)
        return "an index is too large";

    step->kind = JSON_STEP_INDEX;
    for (size_t i = 0; i < inside.length; i++)
        step->index = step->index * 10 + (size_t)(inside.bytes[i] - '0');
    return NULL;
}

static const char *take_step(struct arena *arena, struct text *rest, struct json_step *step)
{
    bool dotted = rest->bytes[0] == '.';

    *rest = text_slice(*rest, dotted, rest->length);
    if (text_starts_with(*rest, TEXT("[")))
        return take_index(rest, step);
    return dotted ? take_key(arena, rest, step) : "a step must start with a dot or a bracket";
}

bool json_path_parse(struct arena *arena, struct text text, const struct json_path **out,
                     struct lade_error *err)
{
    struct json_path *path = ARENA_NEW(arena, struct json_path);
    struct text rest = text_trim(text);
    const char *fault = NULL;

    if (text_starts_with(rest, TEXT("$")))
        rest = text_equal(rest, TEXT("$.")) ? TEXT("") : text_slice(rest, 1, rest.length);
    else
        fault = "it must start with $";

    while (!fault && rest.length)
        fault = path->count < MAX_NESTING ? take_step(arena, &rest, LIST_PUSH(arena, path))
                                          : "it has more steps than JSON may have levels";
    if (fault) {
        error_set(err, ERROR_REFUSED, "\"%s\" is not a JSON path: %s", text_preview(text).string,
                  fault);
        return error_hint(err, "Paths look like $.a.b, $.list[0], $.list[*].a or $.\"a.b\".");
    }
    *out = path;
    return true;
}

static bool find_every(struct arena *arena, struct text array, const struct json_path *rest,
                       struct text *out)
{
    struct json_cursor cursor = { .json = array };
    struct json_member element;
    struct buffer matches = { 0 };
    bool gives_arrays = false;

    if (!rest->count) {
        *out = array;
        return true;
    }
    for (size_t i = 0; i < rest->count; i++)
        gives_arrays |= rest->items[i].kind == JSON_STEP_EVERY;

    while (json_next_member(&cursor, &element)) {
        struct text match;

        if (!json_find(arena, element.json, rest, &match))
            continue;
        /* The matches of a later [*] join this one's, in one flat array. */
        if (gives_arrays)
            match = text_trim(text_slice(match, 1, match.length - 1));
        if (match.length) {
            buffer_add_char(&matches, matches.length ? ',' : '[');
            buffer_add(&matches, match);
        }
    }
    if (!matches.length)
        return false;
    buffer_add_char(&matches, ']');
    *out = buffer_finish(&matches, arena);
    return true;
}

bool json_find(struct arena *arena, struct text json, const struct json_path *path,
               struct text *out)
{
    if (!path->count) {
        *out = json;
        return true;
    }

    const struct json_step *step = &path->items[0];
    struct json_path rest = json_path_rest(path);
    struct json_cursor cursor = { .json = json };
    struct json_member member;

    if (!budget_step(json.length))
        return false;
    if (json_kind_of(json) != (step->kind == JSON_STEP_KEY ? JSON_OBJECT : JSON_ARRAY))
        return false;
    if (step->kind == JSON_STEP_EVERY)
        return find_every(arena, json, &rest, out);

    for (size_t i = 0; json_next_member(&cursor, &member); i++) {
        if (step->kind == JSON_STEP_KEY ? text_equal(json_unescape(arena, member.key), step->key)
                                        : i == step->index)
            return json_find(arena, member.json, &rest, out);
    }
    return false;
}
