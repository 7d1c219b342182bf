/* No message here repeats a part of the URL, since a misread password could be any of them. */
#include "targets/mysql/login.h"

#include <unistd.h>

#include "base/files.h"
#include "brokers/url.h"
#include "targets/mysql/mysql.h"
#include "targets/mysql/option_file.h"

#define URL_HINT                                                                                   \
    "Write mysql://USER@HOST:PORT/DATABASE?ssl-mode=..., and percent-encode special characters."
#define DEFAULT_PORT 3306
#define DEFAULT_CONNECT_SECONDS 10

/* The parameters of a URL, named as the options of MySQL's client. The paths come first. */
static const char *parameters[] = {
    "defaults-file", "socket",   "ssl-ca",          "ssl-capath",      "ssl-cert",
    "ssl-key",       "ssl-crl",  "ssl-mode",        "ssl-cipher",      "tls-version",
    "user",          "password", "connect-timeout", "create-database",
};
#define PATH_PARAMETERS 7

static size_t find_parameter(const char *name)
{
    return names_find(&(struct names){ parameters, COUNT(parameters) }, name);
}

static bool refuse_url(const char *fault, struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "the MySQL URL %s", fault);
    return error_hint(err, URL_HINT);
}

static bool refuse_parameter(const char *name, struct lade_error *err)
{
    struct buffer known = { 0 };

    for (size_t i = 0; i < COUNT(parameters); i++)
        buffer_printf(&known, "%s%s", i ? ", " : "", parameters[i]);
    error_set(err, ERROR_REFUSED, "the MySQL URL has an unknown parameter");
    error_hint(err, "The parameters are %s.", buffer_string(&known));
    buffer_free(&known);
    return error_suggest_among(err, name, &(struct names){ parameters, COUNT(parameters) });
}

static bool has_valid_escapes(const char *address)
{
    for (const char *at = strchr(address, '%'); at; at = strchr(at + 1, '%'))
        if (hex_digit(at[1]) < 0 || hex_digit(at[2]) < 0 || (at[1] == '0' && at[2] == '0'))
            return false;
    return true;
}

/* Takes what stands before the first `mark` off the text, and the mark too. */
static struct text take_until(struct text *text, char mark)
{
    const char *found = memchr(text->bytes, mark, text->length);
    const struct text head =
        text_slice(*text, 0, found ? (size_t)(found - text->bytes) : text->length);

    *text = text_slice(*text, head.length + (found != NULL), text->length);
    return head;
}

static void add_part(struct properties *options, const char *name, struct text encoded,
                     struct arena *arena)
{
    if (encoded.length)
        my_option_set(options, name, url_decode(arena, encoded, '+'), arena);
}

static bool read_query(struct text query, struct arena *arena, struct properties *out,
                       struct lade_error *err)
{
    while (query.length) {
        struct text value = take_until(&query, '&');
        const char *name = my_option_name(take_until(&value, '='), arena);

        if (find_parameter(name) == NOT_FOUND)
            return refuse_parameter(name, err);
        if (!value.length)
            return refuse_url(arena_printf(arena, "has no value for \"%s\"", name), err);
        add_part(out, name, value, arena);
    }
    return true;
}

static bool read_url(const char *address, struct arena *arena, struct properties *out,
                     struct lade_error *err)
{
    struct text query = text_of(address);
    struct text database = take_until(&query, '?');
    struct text server = take_until(&database, '/');
    const char *at = memrchr(server.bytes, '@', server.length);

    if (!has_valid_escapes(address))
        return refuse_url("has a % that two hexadecimal digits do not follow, or %00", err);
    /* A slash in a password ends the login early. */
    if (memchr(database.bytes, '@', database.length) ||
        memchr(database.bytes, '/', database.length))
        return refuse_url("has a / or an @ in the name of its database", err);
    if (at) {
        struct text password = text_slice(server, 0, (size_t)(at - server.bytes));

        server = text_slice(server, password.length + 1, server.length);
        add_part(out, "user", take_until(&password, ':'), arena);
        add_part(out, "password", password, arena);
    }
    if (text_starts_with(server, TEXT("["))) {
        take_until(&server, '[');
        add_part(out, "host", take_until(&server, ']'), arena);
        if (take_until(&server, ':').length)
            return refuse_url("has no valid host", err);
    } else {
        add_part(out, "host", take_until(&server, ':'), arena);
    }
    add_part(out, "port", server, arena);
    add_part(out, "database", database, arena);
    return read_query(query, arena, out, err);
}

static bool read_number(const struct properties *options, const char *name, unsigned *out,
                        struct lade_error *err)
{
    const char *digits = property_string(options, name);

    if (!digits)
        return true;
    const unsigned long number = strtoul(digits, NULL, 10);

    if (digits[text_count_digits(text_of(digits), 0)] || number < 1 || number > UINT16_MAX) {
        error_set(err, ERROR_REFUSED, "the %s for MySQL is no number from 1 to 65535", name);
        return error_hint(err, URL_HINT);
    }
    *out = (unsigned)number;
    return true;
}

/* As with MySQL's client, naming an authority asks for the check against it. */
static bool read_ssl_mode(const struct properties *options, struct my_login *login,
                          struct lade_error *err)
{
    const char *modes[] = { "DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY" };
    const char *written = property_string(options, "ssl-mode");
    const bool has_authority = login->ssl_ca || login->ssl_capath;
    const size_t mode = written ? names_find(&(struct names){ modes, COUNT(modes) }, written)
                        : has_authority ? MY_SSL_VERIFY_CA
                                        : MY_SSL_PREFERRED;

    if (mode == NOT_FOUND)
        return error_set(err, ERROR_REFUSED,
                         "\"ssl-mode\" must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or "
                         "VERIFY_IDENTITY");
    login->ssl_mode = (enum my_ssl_mode)mode;
    return true;
}

static bool read_options(const struct properties *options, struct my_login *out,
                         struct lade_error *err)
{
    *out = (struct my_login){ .host = property_string(options, "host"),
                              .socket = property_string(options, "socket"),
                              .user = property_string(options, "user"),
                              .password = property_string(options, "password"),
                              .ssl_ca = property_string(options, "ssl-ca"),
                              .ssl_capath = property_string(options, "ssl-capath"),
                              .ssl_cert = property_string(options, "ssl-cert"),
                              .ssl_key = property_string(options, "ssl-key"),
                              .ssl_crl = property_string(options, "ssl-crl"),
                              .ssl_cipher = property_string(options, "ssl-cipher"),
                              .tls_version = property_string(options, "tls-version"),
                              .port = DEFAULT_PORT,
                              .connect_seconds = DEFAULT_CONNECT_SECONDS };
    return read_number(options, "port", &out->port, err) &&
           read_number(options, "connect-timeout", &out->connect_seconds, err) &&
           read_ssl_mode(options, out, err);
}

/* An option of TLS that lade passed over would leave the connection weaker than it was asked to be.
 */
static bool check_file_options(const char *path, const struct properties *options,
                               struct lade_error *err)
{
    for (size_t i = 0; i < options->count; i++) {
        const char *name = options->items[i].key;
        const bool is_of_tls = strncmp(name, "ssl-", 4) == 0 || strncmp(name, "tls-", 4) == 0;

        if (is_of_tls && find_parameter(name) == NOT_FOUND) {
            error_set(err, ERROR_UNSUPPORTED, "lade does not support the option \"%s\"", name);
            error_add_place(err, "file \"%s\"", path);
            return error_hint(err, "Name a file without it in the URL's \"defaults-file\".");
        }
    }
    return true;
}

static bool read_file(const char *named, struct arena *arena, struct properties *out,
                      struct lade_error *err)
{
    const char *home = getenv("HOME");
    const char *path = named || !home ? named : arena_printf(arena, "%s/.my.cnf", home);

    if (!named && (!path || access(path, F_OK) != 0))
        return true;
    return my_option_file_read(path, arena, out, err) && check_file_options(path, out, err);
}

bool my_login_read(const char *address, struct arena *arena, struct my_login *out,
                   struct lade_error *err)
{
    struct properties url = { 0 }, options = { 0 };

    if (!read_url(address, arena, &url, err) ||
        !read_file(property_string(&url, "defaults-file"), arena, &options, err))
        return false;
    for (size_t i = 0; i < url.count; i++)
        my_option_set(&options, url.items[i].key, url.items[i].value, arena);
    if (!read_options(&options, out, err))
        return false;
    /* The file's mode does not turn off the check against an authority that the URL names. */
    if (!property_string(&url, "ssl-mode") &&
        (property_string(&url, "ssl-ca") || property_string(&url, "ssl-capath")))
        out->ssl_mode = MAX(out->ssl_mode, MY_SSL_VERIFY_CA);
    /* The file's socket is no way to the host or port that the URL names. */
    if (!property_string(&url, "socket") &&
        (property_string(&url, "port") || (out->host && strcmp(out->host, "localhost") != 0)))
        out->socket = NULL;
    out->database = property_string(&url, "database");
    return property_bool(&url, "create-database", &out->creates_database, err);
}

const char *my_server_address(const char *address, struct arena *arena)
{
    return arena_printf(arena, "%.*s%s", (int)strcspn(address, "/?"), address,
                        address + strcspn(address, "?"));
}

/* The paths become absolute, since later commands run in other folders. */
bool my_resolve(const char *address, const struct target_binding *binding, struct arena *arena,
                const char **out, struct lade_error *err)
{
    struct properties url = { 0 };
    struct my_login checked;
    struct buffer resolved = { 0 };
    struct text query = text_of(address);

    if (binding->schema)
        return error_set(err, ERROR_REFUSED, "only a PostgreSQL target has a \"schema\"");
    if (!read_url(address, arena, &url, err) || !read_options(&url, &checked, err))
        return false;
    struct text path = take_until(&query, '?');
    char mark = '?';

    /* As a PostgreSQL target gets a schema of its name. */
    if (binding->database && !property_find(&url, "database")) {
        buffer_printf(&resolved, "%.*s/", (int)strcspn(address, "/?"), address);
        buffer_add_percent_encoded(&resolved, text_of(binding->database), "._-");
        path = TEXT("?create-database=true");
        mark = '&';
    }
    buffer_add(&resolved, path);
    for (; query.length; mark = '&') {
        struct text encoded = take_until(&query, '&');
        const char *name = my_option_name(take_until(&encoded, '='), arena);
        const char *value = url_decode(arena, encoded, '+');

        if (find_parameter(name) < PATH_PARAMETERS)
            value = path_within(arena, binding->folder, value);
        buffer_printf(&resolved, "%c%s=", mark, name);
        buffer_add_percent_encoded(&resolved, text_of(value), "/._-");
    }
    *out = buffer_finish(&resolved, arena).bytes;
    return true;
}
