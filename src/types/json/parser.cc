/*
 * The shim over simdjson's On-Demand parser. That checks only what is visited, so all is visited.
 * Its tokenizer, where the vector code is, picks an instruction set at run time.
 */
#define NDEBUG /* simdjson's assertions are about misuse, and slow */
#include <atomic>
#include <simdjson.h>

using std::atomic_size_t; /* for base/memory.h; <stdatomic.h> does this from C++23 on */

extern "C" {
#include "base/limits.h"
#include "types/json/parser.h"
#include "types/json/scan.h"
}

using namespace simdjson;

static_assert(SIMDJSON_PADDING <= BLOCK_PADDING, "a block must be padded enough for simdjson");

namespace
{

struct walk {
    struct text text;
    json_outline *outline;
    ondemand::document document;

    const char *position()
    {
        const char *at;

        return document.current_location().get(at) ? text.bytes + text.length : at;
    }

    bool fail(json_flaw flaw, const char *at)
    {
        outline->flaw = flaw;
        outline->offset = MIN(size_t(at - text.bytes), text.length);
        return false;
    }

    bool fail(error_code code)
    {
        return code == INCOMPLETE_ARRAY_OR_OBJECT ? fail(JSON_UNCLOSED, text.bytes + text.length)
                                                  : fail(JSON_BAD_PUNCTUATION, position());
    }

    void list(const char *key, struct text value)
    {
        if (outline->count == outline->capacity) {
            outline->capacity = MAX(2 * outline->capacity, 64);
            outline->members = static_cast<json_member *>(
                memory_resize(outline->members, outline->capacity * sizeof(json_member)));
        }
        const char *key_end = value.bytes - 2;
        while (*key_end != '"')
            key_end--;
        outline->members[outline->count++] = { { key, size_t(key_end - key) }, value };
    }

    simdjson_inline bool visit(ondemand::value &value, unsigned depth, struct text *out)
    {
        std::string_view token = value.raw_json_token();
        const char *start = token.data(), *end = start + token.size();

        if (*start == '{' || *start == '[') {
            if (depth == MAX_NESTING)
                return fail(JSON_TOO_DEEP, start);
            if (!(*start == '{' ? visit_object(value.get_object(), depth + 1)
                                : visit_array(value.get_array(), depth + 1)))
                return false;
            end = position();
        }
        while (end > start && json_is_blank(end[-1]))
            end--;
        *out = { start, size_t(end - start) };

        /* A string must be consumed: one that is skipped is taken for a key if a colon follows. */
        if (*start == '"')
            return !(outline->has_escapes ? value.get_string().error()
                                          : value.get_raw_json_string().error()) ||
                   fail(JSON_BAD_ESCAPE, start);
        return *start == '{' || *start == '[' || json_is_bare_value(*out) ||
               fail(JSON_BAD_VALUE, start);
    }

    bool visit_array(simdjson_result<ondemand::array> opened, unsigned depth)
    {
        if (opened.error())
            return fail(opened.error());
        for (auto element : opened.value_unsafe()) {
            struct text value;

            if (element.error())
                return fail(element.error());
            if (!visit(element.value_unsafe(), depth, &value))
                return false;
        }
        return true;
    }

    bool visit_object(simdjson_result<ondemand::object> opened, unsigned depth)
    {
        if (opened.error())
            return fail(opened.error());
        for (auto member : opened.value_unsafe()) {
            if (member.error())
                return fail(member.error());

            ondemand::field &field = member.value_unsafe();
            const char *key = field.key().raw();
            struct text value;

            if (outline->has_escapes && field.unescaped_key().error())
                return fail(JSON_BAD_ESCAPE, key - 1);
            if (!visit(field.value(), depth, &value))
                return false;
            if (depth == 1)
                list(key, value);
        }
        return true;
    }

    bool run(ondemand::parser &parser, unsigned depth)
    {
        error_code code =
            parser.iterate(text.bytes, text.length, text.length + BLOCK_PADDING).get(document);

        if (code == MEMALLOC)
            abort();
        if (code)
            return fail(code == UTF8_ERROR ? JSON_BAD_UTF8 : JSON_BAD_STRING, text.bytes);
        if (text.bytes[0] == '"')
            return !outline->has_escapes || !document.get_string().error() ||
                   fail(JSON_BAD_ESCAPE, text.bytes);
        if (depth == MAX_NESTING)
            return fail(JSON_TOO_DEEP, text.bytes);
        if (!(text.bytes[0] == '{' ? visit_object(document.get_object(), depth + 1)
                                   : visit_array(document.get_array(), depth + 1)))
            return false;

        const char *rest;
        if (document.current_location().get(rest) == OUT_OF_BOUNDS)
            return true;
        return fail(rest < text.bytes + text.length ? JSON_TRAILING : JSON_UNCLOSED, rest);
    }
};

} // namespace

bool json_parse_at_once(struct text text, unsigned depth, json_outline *outline)
{
    static thread_local ondemand::parser kept;
    walk walk{ text, outline, {} };

    outline->count = 0;
    outline->has_escapes = memchr(text.bytes, '\\', text.length) != nullptr;
    if (text.length <= JSON_LONGEST_LISTED)
        return walk.run(kept, depth);

    ondemand::parser for_long_string; /* gives its memory back */
    return walk.run(for_long_string, depth);
}

struct text json_minify(struct arena *arena, struct text json)
{
    char nearby[4 * KiB];
    size_t size = json.length + BLOCK_PADDING, length = 0;
    char *room = size <= sizeof nearby ? nearby : static_cast<char *>(memory_resize(nullptr, size));

    if (!minify(json.bytes, json.length, room, length) && length < json.length)
        json = arena_text(arena, { room, length });
    if (room != nearby)
        free(room);
    return json;
}
