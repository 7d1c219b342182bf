#include "brokers/url.h"

#include <ctype.h>

bool url_is_http(const struct url *url)
{
    return text_is(url->scheme, "http") || text_is(url->scheme, "https");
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
    parts.host = (struct text){ at, strcspn(at, url_is_http(&parts) ? "/?#" : "/") };
    at += parts.host.length;
    parts.path = (struct text){ at, strcspn(at, url_is_http(&parts) ? "?#" : "") };
    at += parts.path.length;
    if (*at == '?')
        parts.query = (struct text){ at + 1, strcspn(at + 1, "#") };

    const char *sign = memrchr(parts.host.bytes, '@', parts.host.length);

    if (sign) {
        parts.login = text_slice(parts.host, 0, (size_t)(sign - parts.host.bytes));
        parts.host = text_slice(parts.host, parts.login.length + 1, parts.host.length);
    }
    return parts;
}
