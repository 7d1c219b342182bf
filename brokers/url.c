#include "brokers/url.h"

#include <ctype.h>

bool url_is_http(const struct url *url)
{
    return text_is(url->scheme, "http") || text_is(url->scheme, "https");
}

struct text url_user(struct text login)
{
    const char *colon = memchr(login.bytes, ':', login.length);

    return colon ? text_slice(login, 0, (size_t)(colon - login.bytes)) : login;
}

struct text url_host_name(struct text host)
{
    size_t length = host.length;

    while (length && is_digit(host.bytes[length - 1]))
        length--;
    return length && length < host.length && host.bytes[length - 1] == ':'
               ? text_slice(host, 0, length - 1)
               : host;
}

bool url_host_is_bare(struct text host)
{
    size_t length = url_host_name(host).length;

    return host.bytes[0] == '[' || !memchr(host.bytes, '.', length) ||
           strspn(host.bytes, "0123456789.") >= length;
}

static bool is_host(struct text host)
{
    struct text name = url_host_name(host);
    bool is_ipv6 = text_starts_with(name, TEXT("[")) && text_ends_with(name, TEXT("]"));

    for (size_t i = is_ipv6; i < name.length - is_ipv6; i++) {
        unsigned char byte = (unsigned char)name.bytes[i];

        if (!isalnum(byte) && byte < 0x80 && !strchr(is_ipv6 ? ".:" : ".-_", byte))
            return false;
    }
    return name.length;
}

bool url_check_host(struct text host, struct lade_error *err)
{
    return is_host(host) ||
           error_set(err, ERROR_REFUSED, "\"%s\" is not a host name with an optional port",
                     text_preview(host).string);
}

const char *url_decode(struct arena *arena, struct text text, char plus)
{
    char *decoded = arena_zeroed(arena, text.length + 1), *out = decoded;

    for (size_t i = 0; i < text.length; i++) {
        const char *at = text.bytes + i;

        if (*at == '%' && i + 2 < text.length && hex_digit(at[1]) >= 0 && hex_digit(at[2]) >= 0) {
            *out++ = (char)(hex_digit(at[1]) << 4 | hex_digit(at[2]));
            i += 2;
        } else {
            *out++ = *at == '+' ? plus : *at;
        }
    }
    return decoded;
}

void url_add_parameter(struct buffer *query, const char *name, struct text value)
{
    buffer_printf(query, "%s%s=", query->length ? "&" : "", name);
    buffer_add_percent_encoded(query, value, "-._~");
}

/* Passwords hold slashes and worse. Where the start is no host, all up to an @ is the login. */
static const char *end_of_login(const char *start, const char *ends)
{
    struct text first = { start, strcspn(start, ends) };
    const char *sign = memrchr(first.bytes, '@', first.length);

    if (sign || is_host(first) || !memchr(first.bytes, ':', first.length))
        return sign;
    return strchr(start, '@');
}

struct url url_split(const char *url)
{
    struct url parts = { TEXT(""), TEXT(""), TEXT(""), text_of(url), TEXT("") };
    const char *at = url;

    while (isalnum((unsigned char)*at))
        at++;
    if (at == url || strncmp(at, "://", 3) != 0)
        return parts;
    parts.scheme = (struct text){ url, (size_t)(at - url) };
    at += 3;

    const char *ends = url_is_http(&parts) ? "/?#" : "/", *sign = end_of_login(at, ends);

    if (sign) {
        parts.login = (struct text){ at, (size_t)(sign - at) };
        at = sign + 1;
    }
    parts.host = (struct text){ at, strcspn(at, ends) };
    at += parts.host.length;
    parts.path = (struct text){ at, strcspn(at, ends + 1) };
    at += parts.path.length;
    if (*at == '?')
        parts.query = (struct text){ at + 1, strcspn(at + 1, "#") };
    return parts;
}
