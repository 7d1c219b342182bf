#include "targets/database_url.h"

#include <ctype.h>
#include <openssl/sha.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "brokers/url.h"

#define UNRESERVED "-._~"
#define LONGEST_STEM 32
#define NAME_HASH_BYTES 4

bool is_server_url(const char *url)
{
    return text_starts_with(text_of(url + strcspn(url, ":")), TEXT("://")) &&
           !text_starts_with(text_of(url), TEXT("sqlite:")) &&
           !text_starts_with(text_of(url), TEXT("delta:"));
}

/* Moves past the bytes before the first of `ends`, and gives them. */
static struct text take_until(const char **at, const char *ends)
{
    const struct text part = { *at, strcspn(*at, ends) };

    *at += part.length;
    return part;
}

static bool skip(const char **at, char mark)
{
    const bool is_there = **at == mark;

    *at += is_there;
    return is_there;
}

static const char *take_decoded(const char **at, const char *ends, struct arena *arena)
{
    return url_decode(arena, take_until(at, ends), '+');
}

static struct property take_parameter(const char **at, struct arena *arena)
{
    struct property parameter = { .key = take_decoded(at, "=&", arena) };

    skip(at, '=');
    parameter.value = take_decoded(at, "&", arena);
    return parameter;
}

/* As for libpq, an "@" ends the login if no slash comes before it. */
static const char *after_login(const char *url)
{
    const char *start = strstr(url, "://") + strlen("://");
    const char *end = start + strcspn(start, "@/");

    return *end == '@' ? end + 1 : start;
}

bool server_url_parse(const char *url, struct arena *arena, struct server_url *out,
                      struct lade_error *err)
{
    const char *at = url, *hosts = after_login(url);

    if (hosts[strcspn(hosts, "@?")] == '@') {
        error_set(err, ERROR_REFUSED, "the database's URL has an \"@\" after its host");
        return error_hint(err, "In a user, password or name, write %%40 for \"@\" and %%2F for "
                               "\"/\".");
    }
    *out = (struct server_url){ .scheme = take_decoded(&at, ":", arena) };
    at += strlen("://");
    if (at != hosts) {
        out->user = take_decoded(&at, ":@", arena);
        out->password = skip(&at, ':') ? take_decoded(&at, "@", arena) : NULL;
        at = hosts;
    }
    out->hosts = arena_text(arena, take_until(&at, "/?")).bytes;
    if (skip(&at, '/') && *at && *at != '?')
        out->database = take_decoded(&at, "?", arena);
    while (skip(&at, '?') || skip(&at, '&'))
        if (*at && *at != '&')
            *LIST_PUSH(arena, &out->parameters) = take_parameter(&at, arena);
    return true;
}

static void add_part(struct buffer *url, const char *mark, const char *part, const char *spared)
{
    if (!part)
        return;
    buffer_add_string(url, mark);
    buffer_add_percent_encoded(url, text_of(part), spared);
}

const char *server_url_print(const struct server_url *url, struct arena *arena)
{
    struct buffer out = { 0 };

    buffer_printf(&out, "%s://", url->scheme);
    add_part(&out, "", url->user, UNRESERVED);
    add_part(&out, ":", url->password, UNRESERVED);
    buffer_printf(&out, "%s%s", url->user || url->password ? "@" : "", url->hosts);
    add_part(&out, "/", url->database, UNRESERVED);
    for (size_t i = 0; i < url->parameters.count; i++) {
        add_part(&out, i ? "&" : "?", url->parameters.items[i].key, UNRESERVED);
        add_part(&out, "=", url->parameters.items[i].value, UNRESERVED "/,");
    }
    return buffer_finish(&out, arena).bytes;
}

const char *server_url_take(const char **url, const char *key, struct arena *arena)
{
    const char *at = after_login(*url), *value = NULL;
    struct buffer rest = { 0 };
    char mark = '?';

    take_until(&at, "?");
    buffer_add(&rest, (struct text){ *url, (size_t)(at - *url) });
    while (*at) {
        const char *start = ++at;
        const struct property parameter = take_parameter(&at, arena);

        if (strcmp(parameter.key, key) == 0) {
            value = parameter.value;
        } else {
            buffer_printf(&rest, "%c%.*s", mark, (int)(at - start), start);
            mark = '&';
        }
    }
    *url = buffer_finish(&rest, arena).bytes;
    return value;
}

const char *decode_schema(const char *hex, struct arena *arena)
{
    char *name = arena_zeroed(arena, strlen(hex) / 2 + 1);

    for (size_t i = 0; hex[2 * i]; i++)
        name[i] = (char)(hex_digit(hex[2 * i]) * 16 + hex_digit(hex[2 * i + 1]));
    return name;
}

void server_url_drop_secrets(struct server_url *url)
{
    struct properties *parameters = &url->parameters;
    size_t kept = 0;

    for (size_t i = 0; i < parameters->count; i++)
        if (property_shown(&parameters->items[i]) == parameters->items[i].value)
            parameters->items[kept++] = parameters->items[i];
    parameters->count = kept;
    url->password = NULL;
}

/* Homes and targets store it, so it must stay as it is. It needs no quotes in SQL. */
static const char *name_for(struct text stem, const char *place, struct arena *arena)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    struct buffer name = { 0 };

    if (!stem.length || is_digit(stem.bytes[0]))
        buffer_add_string(&name, "db");
    for (size_t i = 0; i < MIN(stem.length, LONGEST_STEM); i++)
        buffer_add_char(&name, isalnum((unsigned char)stem.bytes[i]) ? stem.bytes[i] : '_');
    buffer_add_char(&name, '_');
    buffer_add_hex(&name, SHA256((const unsigned char *)place, strlen(place), digest),
                   NAME_HASH_BYTES);
    return buffer_finish(&name, arena).bytes;
}

/* A parameter overrides what the URL has before it, and that overrides the variable. */
static const char *setting(const struct server_url *url, const char *key, const char *written,
                           const char *variable, const char *usual)
{
    const char *choices[] = { property_string(&url->parameters, key), written,
                              variable ? getenv(variable) : NULL };

    for (size_t i = 0; i < COUNT(choices); i++)
        if (choices[i] && *choices[i])
            return choices[i];
    return usual;
}

const char *server_url_name(const struct server_url *url, const char *schema, struct arena *arena)
{
    const bool is_libpq = text_starts_with(text_of(url->scheme), TEXT("postgres"));
    const char *colon = strrchr(url->hosts, ':');
    const bool has_port = colon && !strchr(colon, ']');
    const struct text host = { url->hosts,
                               has_port ? (size_t)(colon - url->hosts) : strlen(url->hosts) };
    const char *user = setting(url, "user", url->user, is_libpq ? "PGUSER" : NULL, "");
    const char *database =
        setting(url, "dbname", url->database, is_libpq ? "PGDATABASE" : NULL, user);
    const char *const parts[] = {
        is_libpq ? "postgresql" : "mysql",
        setting(url, "host", url_decode(arena, host, '+'), is_libpq ? "PGHOST" : NULL, ""),
        setting(url, "port", has_port ? colon + 1 : NULL, is_libpq ? "PGPORT" : NULL,
                is_libpq ? "5432" : "3306"),
        setting(url, "hostaddr", NULL, is_libpq ? "PGHOSTADDR" : NULL, ""),
        setting(url, "service", NULL, is_libpq ? "PGSERVICE" : NULL, ""),
        setting(url, "socket", NULL, NULL, ""),
        host.length ? "" : setting(url, "defaults-file", NULL, NULL, ""),
        database,
        schema ? schema : "",
    };
    struct buffer place = { 0 };

    for (size_t i = 0; i < COUNT(parts); i++)
        buffer_printf(&place, "%zu %s", strlen(parts[i]), parts[i]);
    if (schema && strcmp(schema, "public") != 0)
        database = arena_printf(arena, "%s_%s", database, schema);
    return name_for(text_of(database), buffer_finish(&place, arena).bytes, arena);
}

/* Links are followed as far as the path exists. */
static const char *real_path(const char *path, struct arena *arena)
{
    char *real = realpath(path, NULL);
    const char *found = arena_string(arena, real), *slash = strrchr(path, '/');

    free(real);
    if (found || !slash || slash == path)
        return found ? found : path;
    found =
        real_path(arena_text(arena, (struct text){ path, (size_t)(slash - path) }).bytes, arena);
    return slash[1] ? arena_printf(arena, "%s%s", found, slash) : found;
}

const char *file_url_name(const char *url, struct arena *arena)
{
    const struct text kind = take_until(&url, ":");
    const char *path = url[1] == '/' ? real_path(url + 1, arena) : url + 1;
    const char *file = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;

    return name_for(take_until(&file, "."), arena_printf(arena, "%.*s:%s", TEXT_ARG(kind), path),
                    arena);
}
