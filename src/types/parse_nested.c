/*
 * The text of ARRAY, MAP and STRUCT: JSON, and Doris's looser form, whose strings may also stand
 * bare or in single quotes. The type leads the descent, so data cannot make it deep.
 */
#include "base/budget.h"
#include "base/limits.h"
#include "base/names.h"
#include "types/convert.h"
#include "types/json/json.h"

/* What stands between two commas. */
struct entry {
    struct text text;
    size_t colon; /* the first that is outside quotes and brackets, or NOT_FOUND */
};

/* The entries between two brackets. They are read again when needed, since a list of them is large.
 */
struct entries {
    struct text inside;
    size_t count, with_keys;
};

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

/* The index of the quote that closes the one at `at`; the length or more if none does. */
static size_t closing_quote(struct text text, size_t at)
{
    char quote = text.bytes[at++];

    while (at < text.length && text.bytes[at] != quote)
        at += text.bytes[at] == '\\' ? 2 : 1;
    return at;
}

/*
 * Reads the entry at *start, and moves that past its comma. A quote counts only where a value may
 * start, so that [it's, 5" nail] has two entries.
 */
static bool take_entry(struct text inside, size_t *start, struct entry *out)
{
    size_t at = *start, colon = NOT_FOUND, depth = 0;
    bool may_start = true;

    for (; at < inside.length && (depth || inside.bytes[at] != ','); at++) {
        char c = inside.bytes[at];

        if (may_start && is_quote(c)) {
            if ((at = closing_quote(inside, at)) >= inside.length)
                return false;
        } else if (c == '[' || c == '{') {
            if (++depth >= MAX_NESTING)
                return false;
        } else if (c == ']' || c == '}') {
            if (depth-- == 0)
                return false;
        } else if (c == ':' && !depth && colon == NOT_FOUND) {
            colon = at - *start;
        }
        may_start = c == '[' || c == '{' || c == ',' || c == ':' || (may_start && is_blank(c));
    }
    *out = (struct entry){ text_slice(inside, *start, at), colon };
    *start = at + 1;
    return depth == 0;
}

static bool count_entries(struct entries *entries)
{
    struct entry entry;

    for (size_t at = 0; entries->inside.length && at <= entries->inside.length;) {
        if (!take_entry(entries->inside, &at, &entry))
            return false;
        entries->count++;
        entries->with_keys += entry.colon != NOT_FOUND;
    }
    return true;
}

/* Of entries that have been counted, and so are well formed. */
static struct entry next_entry(const struct entries *entries, size_t *at)
{
    struct entry entry = { .colon = NOT_FOUND };

    take_entry(entries->inside, at, &entry);
    return entry;
}

static struct text key_of(struct entry entry)
{
    return text_trim(text_slice(entry.text, 0, entry.colon));
}

static struct text value_of(struct entry entry)
{
    return text_trim(text_slice(entry.text, entry.colon + 1, entry.text.length));
}

/* The escapes are JSON's and \', so the content is respelt as JSON and decoded as that. */
static bool decode(struct arena *arena, struct text content, struct text *out)
{
    struct buffer json = { 0 };

    buffer_add_char(&json, '"');
    for (size_t at = 0; at < content.length; at++) {
        char c = content.bytes[at];

        if (c == '\\') {
            if (content.bytes[++at] != '\'')
                buffer_add_char(&json, c);
            buffer_add_char(&json, content.bytes[at]);
        } else if (c == '"' || (unsigned char)c < ' ') {
            buffer_printf(&json, "\\u%04x", (unsigned)c);
        } else {
            buffer_add_char(&json, c);
        }
    }
    buffer_add_char(&json, '"');
    if (!json_compact(arena, buffer_finish(&json, arena), out))
        return false;
    *out = json_unquote(arena, *out);
    return true;
}

/* A bare word stays as it is. */
static bool unquote(struct arena *arena, struct text word, struct text *out)
{
    *out = word;
    if (!word.length || !is_quote(word.bytes[0]))
        return word.length > 0;
    if (closing_quote(word, 0) != word.length - 1)
        return false;
    *out = text_slice(word, 1, word.length - 1);
    return !memchr(out->bytes, '\\', out->length) || decode(arena, *out, out);
}

static enum fault parse_item(const struct cast_context *context, struct text word,
                             const struct type *to, struct value *out)
{
    struct text text;

    if (!word.length)
        return FAULT_SYNTAX;
    if (is_quote(word.bytes[0]) && !type_is_json(to))
        return unquote(context->arena, word, &text) ? value_parse(context, text, to, out)
                                                    : FAULT_SYNTAX;
    if (type_is_string(to) && (word.bytes[0] == '[' || word.bytes[0] == '{') &&
        json_compact(context->arena, word, &text))
        word = text;
    return parse_bare_word(context, word, to, out);
}

static struct value *make_list(struct arena *arena, size_t count, struct value *out)
{
    struct value *items = ARENA_ARRAY(arena, struct value, count);

    *out = (struct value){ .list = { items, count }, .valid = true };
    return items;
}

static enum fault parse_in_order(const struct cast_context *context, const struct entries *entries,
                                 const struct type *to, struct value *out)
{
    bool is_map = to->kind == TYPE_MAP;
    size_t count = entries->count << is_map;

    if (!budget_allows(count * sizeof *out))
        return FAULT_TOO_LARGE;
    struct value *items = make_list(context->arena, count, out);
    enum fault fault = FAULT_NONE;
    struct entry entry = { 0 };

    for (size_t i = 0, at = 0; i < count && budget_step(sizeof *items); i++) {
        if (!is_map || i % 2 == 0)
            entry = next_entry(entries, &at);
        struct text word = !is_map ? text_trim(entry.text)
                           : i % 2 ? value_of(entry)
                                   : key_of(entry);

        fault = fault_graver(fault, parse_item(context, word, type_of_item(to, i), &items[i]));
    }
    return fault;
}

/* The entry that a member of a STRUCT gets. */
struct match {
    enum { MATCH_NONE, MATCH_BUT_FOR_CASE, MATCH_EXACT } kind;
    struct entry entry;
};

/* Each member gets the first key that is its name; failing that, the first that differs in case. */
static bool match_keys(struct arena *arena, const struct entries *entries, const struct type *to,
                       struct match *matches)
{
    for (size_t e = 0, at = 0; e < entries->count && budget_step(to->members.count); e++) {
        struct entry entry = next_entry(entries, &at);
        struct text key;

        if (!unquote(arena, key_of(entry), &key))
            return false;
        for (size_t i = 0; i < to->members.count; i++) {
            const char *name = to->members.items[i].name;

            if (matches[i].kind == MATCH_EXACT || !text_is(key, name))
                continue;
            if (text_equal(key, text_of(name)))
                matches[i] = (struct match){ MATCH_EXACT, entry };
            else if (matches[i].kind == MATCH_NONE)
                matches[i] = (struct match){ MATCH_BUT_FOR_CASE, entry };
        }
    }
    return true;
}

/* As with the columns of a JSON row, absent fields are NULL, but one key at least must match. */
static enum fault parse_by_name(const struct cast_context *context, const struct entries *entries,
                                const struct type *to, struct value *out)
{
    struct match *matches = ARENA_ARRAY(context->arena, struct match, to->members.count);

    if (!match_keys(context->arena, entries, to, matches))
        return FAULT_SYNTAX;

    struct value *items = make_list(context->arena, to->members.count, out);
    enum fault fault = FAULT_NONE;
    bool matched = entries->count == 0;

    for (size_t i = 0; i < to->members.count; i++) {
        if (matches[i].kind == MATCH_NONE)
            continue;
        matched = true;
        fault = fault_graver(fault, parse_item(context, value_of(matches[i].entry),
                                               to->members.items[i].type, &items[i]));
    }
    return matched ? fault : settle(out, FAULT_SYNTAX);
}

/* A colon after a digit's start, as in {2024-03-09 07:05, x}, does not make a name. */
static bool has_names(const struct entries *entries)
{
    if (!entries->count)
        return true;
    struct entry first = next_entry(entries, &(size_t){ 0 });

    return first.colon != NOT_FOUND && !is_digit(text_trim(first.text).bytes[0]);
}

enum fault parse_nested(const struct cast_context *context, struct text text, const struct type *to,
                        struct value *out)
{
    const char *brackets = to->kind == TYPE_ARRAY ? "[]" : "{}";

    if (text.length < 2 || text.bytes[0] != brackets[0] ||
        text.bytes[text.length - 1] != brackets[1])
        return FAULT_SYNTAX;
    if (!budget_step(text.length))
        return FAULT_TOO_LARGE;
    struct entries entries = { .inside = text_trim(text_slice(text, 1, text.length - 1)) };

    if (!count_entries(&entries))
        return FAULT_SYNTAX;
    bool all_have_keys = entries.with_keys == entries.count;

    if (to->kind == TYPE_STRUCT && has_names(&entries))
        return all_have_keys ? parse_by_name(context, &entries, to, out) : FAULT_SYNTAX;
    if ((to->kind == TYPE_STRUCT && entries.count != to->members.count) ||
        (to->kind == TYPE_MAP && !all_have_keys))
        return FAULT_SYNTAX;
    return parse_in_order(context, &entries, to, out);
}
