/* The parts of a URL, cut as they are written, and percent-encoding. */
#include <stddef.h>

#include "expr/function.h"
#include "expr/functions/characters.h"

enum part { PROTOCOL, AUTHORITY, USERINFO, HOST, PORT, PATH, QUERY, FILE_PART, REF, PART_COUNT };

static const char *const part_names[PART_COUNT] = {
    "PROTOCOL", "AUTHORITY", "USERINFO", "HOST", "PORT", "PATH", "QUERY", "FILE", "REF",
};

bool compile_url_part(struct arena *arena, struct text text, const void **out,
                      struct lade_error *err)
{
    (void)arena;
    for (size_t i = 0; i < PART_COUNT; i++) {
        *out = &part_names[i];
        if (text_is(text, part_names[i]))
            return true;
    }
    error_set(err, ERROR_REFUSED, "a URL has no part \"%s\"", text_preview(text).string);
    return error_hint(err,
                      "Use PROTOCOL, AUTHORITY, USERINFO, HOST, PORT, PATH, QUERY, FILE or REF.");
}

/* Ends the text before `mark`, and returns what came after; `bytes` is NULL without a mark. */
static struct text cut_at(struct text *text, const char *mark)
{
    if (!mark)
        return (struct text){ 0 };

    struct text after = text_slice(*text, (size_t)(mark - text->bytes) + 1, text->length);

    text->length -= after.length + 1;
    return after;
}

static void split_authority(struct text authority, struct text *parts)
{
    struct text user = authority, host = cut_at(&user, memrchr(user.bytes, '@', user.length));

    if (host.bytes)
        parts[USERINFO] = user;
    else
        host = authority;
    /* The colons of an IPv6 address are inside brackets. */
    if (!text_ends_with(host, TEXT("]")))
        parts[PORT] = cut_at(&host, memrchr(host.bytes, ':', host.length));
    parts[AUTHORITY] = authority;
    parts[HOST] = host;
}

static bool split_url(struct text url, struct text *parts)
{
    size_t scheme = find_text(url, TEXT("://"), 0);

    if (scheme == NOT_FOUND)
        return false;

    struct text rest = text_slice(url, scheme + strlen("://"), url.length);

    parts[PROTOCOL] = text_slice(url, 0, scheme);
    parts[REF] = cut_at(&rest, memchr(rest.bytes, '#', rest.length));

    struct text with_query = rest;

    parts[QUERY] = cut_at(&rest, memchr(rest.bytes, '?', rest.length));

    size_t path = MIN(find_text(rest, TEXT("/"), 0), rest.length);

    parts[PATH] = text_slice(rest, path, rest.length);
    parts[FILE_PART] = text_slice(with_query, path, with_query.length);
    split_authority(text_slice(rest, 0, path), parts);
    return true;
}

static struct text query_value(struct text query, struct text key)
{
    struct splitter splitter = { query, TEXT("&"), 0 };
    struct text pair;

    while (query.length && next_part(&splitter, &pair)) {
        struct text value = cut_at(&pair, memchr(pair.bytes, '=', pair.length));

        if (value.bytes && text_equal(pair, key))
            return value;
    }
    return (struct text){ 0 };
}

static enum fault parse_url(struct row *row, struct value *out)
{
    ptrdiff_t part = (const char *const *)row->compiled[1] - part_names;
    struct text parts[PART_COUNT] = { 0 };

    if (!split_url(text_trim(row->args[0].text), parts))
        return FAULT_SYNTAX;
    out->text = parts[part];
    if (row->count == 3)
        out->text = part == QUERY ? query_value(out->text, row->args[2].text) : (struct text){ 0 };
    return out->text.bytes ? FAULT_NONE : give_null(out);
}

static enum fault url_decode(struct row *row, struct value *out)
{
    struct text text = row->args[0].text;

    for (size_t i = 0; i < text.length; i++) {
        char c = text.bytes[i] == '+' ? ' ' : text.bytes[i];

        if (c == '%') {
            int high = i + 2 < text.length ? hex_digit(text.bytes[++i]) : -1;
            int low = high < 0 ? -1 : hex_digit(text.bytes[++i]);

            if (low < 0)
                return FAULT_SYNTAX;
            c = (char)(high << 4 | low);
        }
        buffer_add_char(row->buffer, c);
    }
    return give_buffer(row, out);
}

static const struct function functions[] = {
    { "parse_url", "text url, part p, [text key]", TYPE_STRING,
      "The PROTOCOL, AUTHORITY, USERINFO, HOST, PORT, PATH, QUERY, FILE or REF, or one key's value "
      "in the QUERY. NULL if it is absent.",
      "parse_url('http://example.com/p?a=1', 'HOST')", "example.com", .row = parse_url },
    { "url_decode", "text s", TYPE_STRING, "Undoes percent-encoding, and reads + as a space.",
      "url_decode('a%20b')", "a b", .row = url_decode, .gives_bytes = true },
};

const struct family url_family = { "URLs", functions, COUNT(functions) };
