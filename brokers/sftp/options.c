/* From a URL and its properties to a login, and the rule for resources. */
#include <ctype.h>
#include <pwd.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/names.h"
#include "brokers/sftp/sftp.h"

#define BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

static const char *const own_keys[] = {
    "sftp.host",
    "sftp.host_key",
    "sftp.known_hosts",
    "sftp.key_file",
    "sftp.private_key",
    "sftp.key_passphrase",
    "sftp.legacy_algorithms",
    "sftp.max_retries",
    "sftp.connection.maximum",
    "sftp.connection.timeout",
    "sftp.connection.request.timeout",
    NULL,
};

/* Empty if it is absent. */
static const char *setting(const struct properties *properties, const char *key)
{
    const char *value = property_string(properties, key);

    return value ? value : "";
}

/* One server has one address, however it is written, so that one file has one URL. */
static bool read_address(struct arena *arena, struct text host, struct sftp_login *login,
                         struct lade_error *err)
{
    if (!url_check_host(host, err))
        return false;
    const size_t length = url_host_name(host).length;
    char *name = arena_zeroed(arena, host.length + 1);

    for (size_t i = 0; i < host.length; i++)
        name[i] = (char)tolower((unsigned char)host.bytes[i]);
    const unsigned long port = name[length] ? strtoul(name + length + 1, NULL, 10) : SSH_PORT;

    if (!port || port > UINT16_MAX)
        return error_set(err, ERROR_REFUSED, "the port of \"%s\" is not from 1 to 65535",
                         text_preview(host).string);
    name[length] = 0;
    login->port = (unsigned)port;
    login->address = port == SSH_PORT ? name : arena_printf(arena, "%s:%lu", name, port);
    login->host =
        *name == '[' ? arena_text(arena, (struct text){ name + 1, length - 2 }).bytes : name;
    return true;
}

static bool read_server(struct sftp *sftp, const struct url *url, struct lade_error *err)
{
    const char *only = setting(&sftp->base.settings->properties, "sftp.host");
    struct sftp_login meant;

    if (!read_address(&sftp->base.arena, url->host.length ? url->host : text_of(only), &sftp->login,
                      err))
        return error_hint(err, "Write sftp://user@host/path, or sftp://user@host:port/path.");
    if (!*only)
        return true;
    if (!read_address(&sftp->base.arena, text_of(only), &meant, err))
        return false;
    if (!strcmp(meant.address, sftp->login.address))
        return true;
    error_set(err, ERROR_REFUSED, "the URL names %s, but \"sftp.host\" is %s", sftp->login.address,
              meant.address);
    return error_hint(err,
                      "The login is sent only to that host. Write its name and port in the URL.");
}

static bool choose(const struct properties *properties, const char *key, const char *in_url,
                   const char **out, struct lade_error *err)
{
    const char *given = setting(properties, key);

    *out = *in_url ? in_url : given;
    if (!*given || !strcmp(given, *out))
        return true;
    error_set(err, ERROR_REFUSED, "the property \"%s\" differs from what the URL says", key);
    return error_hint(err, "Leave one of them out.");
}

static bool read_user(struct sftp *sftp, const struct url *url, struct lade_error *err)
{
    const struct properties *properties = &sftp->base.settings->properties;
    struct arena *arena = &sftp->base.arena;
    const struct text user = url_user(url->login);
    const struct text password =
        text_slice(url->login, MIN(user.length + 1, url->login.length), url->login.length);

    if (!choose(properties, "username", url_decode(arena, user, '+'), &sftp->login.user, err))
        return false;
    if (!choose(properties, "password", url_decode(arena, password, '+'), &sftp->login.password,
                err))
        return false;
    if (*sftp->login.user)
        return true;
    error_set(err, ERROR_REFUSED, "the user at %s is not given", sftp->login.address);
    return error_hint(err, "Write sftp://user@host/path, or set \"username\".");
}

static const char *home_folder(struct arena *arena)
{
    struct passwd entry, *found = NULL;
    char strings[4096];

    if (environment("HOME"))
        return environment("HOME");
    if (getpwuid_r(geteuid(), &entry, strings, sizeof strings, &found) == 0 && found)
        return arena_string(arena, found->pw_dir);
    return "/nonexistent";
}

/* People know these files by names that start with "~/". */
static const char *local_path(struct broker *broker, const char *path)
{
    if (text_starts_with(text_of(path), TEXT("~/")))
        return arena_printf(&broker->arena, "%s%s", home_folder(&broker->arena), path + 1);
    return *path ? broker_local_path(broker, path) : path;
}

static bool refuse_both(const char *key, const char *other, struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "\"%s\" and \"%s\" exclude each other", key, other);
    return error_hint(err, "Leave one of them out.");
}

static bool read_key(struct sftp *sftp, struct lade_error *err)
{
    const struct properties *properties = &sftp->base.settings->properties;
    struct sftp_login *login = &sftp->login;

    login->key_file = local_path(&sftp->base, setting(properties, "sftp.key_file"));
    login->private_key = setting(properties, "sftp.private_key");
    login->passphrase = setting(properties, "sftp.key_passphrase");
    if (*login->key_file && *login->private_key)
        return refuse_both("sftp.key_file", "sftp.private_key", err);
    /* The path is shown in messages, so it must not be the key. */
    if (strstr(login->key_file, "PRIVATE KEY")) {
        error_set(err, ERROR_REFUSED, "\"sftp.key_file\" must be a path");
        return error_hint(err, "The key itself goes in \"sftp.private_key\".");
    }
    if (*login->passphrase && !*login->key_file && !*login->private_key) {
        error_set(err, ERROR_REFUSED, "\"sftp.key_passphrase\" is set, but no key");
        return error_hint(err, "Set \"sftp.key_file\". An account's password is \"password\".");
    }
    return true;
}

static bool read_trust(struct sftp *sftp, struct lade_error *err)
{
    const struct properties *properties = &sftp->base.settings->properties;
    const char *known_hosts = setting(properties, "sftp.known_hosts");
    struct sftp_login *login = &sftp->login;

    login->host_keys = setting(properties, "sftp.host_key");
    login->known_hosts = local_path(&sftp->base, *known_hosts ? known_hosts : "~/.ssh/known_hosts");
    if (*login->host_keys && *known_hosts)
        return refuse_both("sftp.host_key", "sftp.known_hosts", err);
    const struct names prints = names_split(login->host_keys, &sftp->base.arena);

    for (size_t i = 0; i < prints.count; i++) {
        const char *print = prints.items[i], *end = print + strlen("SHA256:");

        if (text_starts_with(text_of(print), TEXT("SHA256:"))) {
            end += strspn(end, BASE64_DIGITS);
            if (end - print == FINGERPRINT_LENGTH && (!*end || !strcmp(end, "=")))
                continue;
        }
        property_refuse(property_find(properties, "sftp.host_key"),
                        "\"SHA256:\" and 43 characters of base64", err);
        return error_hint(err, "\"ssh-keygen -l -f KEY.pub\" prints that for a public key.");
    }
    return true;
}

/* Accounts often have roots of their own, so the user is part of a file's URL. */
static bool read_path(struct sftp *sftp, const struct url *url, struct lade_error *err)
{
    struct broker *broker = &sftp->base;

    broker->root =
        arena_printf(&broker->arena, "sftp://%s@%s/",
                     web_encode(&broker->arena, sftp->login.user, ""), sftp->login.address);
    broker->path = url->path.bytes + strspn(url->path.bytes, "/");
    if (!text_starts_with(text_of(broker->path), TEXT("~/")))
        return true;
    error_set(err, ERROR_REFUSED, "an SFTP path is absolute, and cannot start with \"~\"");
    return error_hint(err, "Write the folder in full, as \"pwd\" shows it in the sftp client.");
}

bool sftp_read_options(struct sftp *sftp, struct lade_error *err)
{
    const char *const *const known[] = { own_keys, broker_login_keys, NULL };
    const struct properties *properties = &sftp->base.settings->properties;
    const struct url url = url_split(sftp->base.pattern);

    if (!properties_check_known(properties, known, err))
        return false;
    if (!web_client_open(&sftp->limits, "sftp", &sftp->base, properties, err))
        return false;
    sftp->login.connect_millis = sftp->limits.connect_millis;
    sftp->login.silence_millis = sftp->limits.silence_millis;
    return read_server(sftp, &url, err) && read_user(sftp, &url, err) && read_key(sftp, err) &&
           read_trust(sftp, err) && read_path(sftp, &url, err) &&
           property_bool(properties, "sftp.legacy_algorithms", &sftp->login.allows_legacy, err);
}

/* Without a host, the URL is that of "sftp.host". */
static const char *sample_pattern(const struct properties *resource)
{
    const bool has_host = *setting(resource, "sftp.host");

    if (*setting(resource, "username"))
        return has_host ? "sftp:///path" : "sftp://host/path";
    return has_host ? "sftp://user@/path" : "sftp://user@host/path";
}

/* The resource must fix the account too, or its key could be tried on any other. */
static bool stays_at_endpoint(const struct properties *resource, struct text pattern)
{
    struct arena arena = { 0 };
    const struct url url = url_split(arena_text(&arena, pattern).bytes);
    const char *user = setting(resource, "username");
    struct sftp_login own, named;
    struct lade_error ignored;
    const bool stays =
        text_is(url.scheme, "sftp") && *user && url_user(url.login).length == url.login.length &&
        (!url.login.length || !strcmp(url_decode(&arena, url.login, '+'), user)) &&
        read_address(&arena, text_of(setting(resource, "sftp.host")), &own, &ignored) &&
        (!url.host.length ||
         (read_address(&arena, url.host, &named, &ignored) && !strcmp(own.address, named.address)));

    arena_free(&arena);
    return stays;
}

const struct broker_resource sftp_resource = {
    .type = "sftp",
    .sample_pattern = sample_pattern,
    .stays_at_endpoint = stays_at_endpoint,
    .allowed_patterns = "sftp:///path for a resource with \"sftp.host\" and \"username\"",
};
