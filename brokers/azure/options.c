/* From a URL and properties to the address of a container, and the credentials for it. */
#include <openssl/evp.h>
#include <strings.h>

#include "brokers/azure/azure.h"

#define LOWER_CASE_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"
#define DEFAULT_BLOCK_BYTES (8 * MiB)
#define MIN_BLOCK_BYTES (64 * KiB)

static const char *const own_keys[] = {
    "azure.endpoint",
    "azure.account_name",
    "azure.account_key",
    "azure.sas_token",
    "azure.block_size",
    "provider",
    WEB_CLIENT_KEYS("azure"),
    /* Doris's jobs and resources carry these for Azure too, where they mean nothing. */
    "s3.region",
    "s3.use_path_style",
    "s3.bucket",
    "s3.root.path",
    "s3_validity_check",
    NULL,
};

static const struct alias aliases[] = {
    { "azure.endpoint", { "s3.endpoint", "AWS_ENDPOINT" } },
    { "azure.account_name", { "azure.access_key", "s3.access_key", "AWS_ACCESS_KEY" } },
    { "azure.account_key", { "azure.secret_key", "s3.secret_key", "AWS_SECRET_KEY" } },
    { "s3.region", { "AWS_REGION" } },
    { "s3.use_path_style", { "use_path_style" } },
    { "s3.bucket", { "azure.bucket" } },
    { NULL },
};

/* What a URL says of where its container is. */
struct place {
    struct text host; /* empty if it names none */
    struct text container;
    const char *path;
};

bool azure_is_addressed_by(const struct properties *properties)
{
    const char *provider = property_string(properties, "provider");

    for (size_t i = 0; i < properties->count; i++)
        if (!strncasecmp(properties->items[i].key, "azure.", strlen("azure.")))
            return true;
    return provider && text_is(text_trim(text_of(provider)), "azure");
}

static const char *own_name(struct arena *arena, const char *key)
{
    static const char *const of_connections[] = { WEB_CLIENT_KEYS("s3"), NULL };

    if (keys_hold(of_connections, key))
        return arena_printf(arena, "azure.%s", key + strlen("s3."));
    return alias_resolve(aliases, key);
}

static bool is_made_of(struct text text, const char *characters)
{
    return text.length && strspn(text.bytes, characters) >= text.length;
}

/* Its own containers, such as $logs and $web, start with a dollar sign. */
static bool is_container_name(struct text name)
{
    return is_made_of(name, LOWER_CASE_AND_DIGITS "-$");
}

/* Where a SAS starts in a path, whose question marks are otherwise wildcards. NULL if nowhere. */
static const char *find_sas(const char *path)
{
    const char *mark = strchr(path, '?');

    return mark && (strstr(mark, "?sig=") || strstr(mark, "&sig=")) ? mark : NULL;
}

const char *azure_shown_url(struct arena *arena, const struct url *url)
{
    const char *sas = find_sas(url->host.bytes);
    int length = sas ? (int)(sas - url->host.bytes) : (int)strlen(url->host.bytes);
    struct text container = is_container_name(url->login) ? url->login : TEXT("");

    return arena_printf(arena, "%.*s://%.*s%s%.*s", TEXT_ARG(url->scheme), TEXT_ARG(container),
                        container.length ? "@" : "", length, url->host.bytes);
}

static struct text take_step(const char **path)
{
    struct text step = { *path, strcspn(*path, "/") };

    *path += step.length + !!step.bytes[step.length];
    return step;
}

static bool read_url(struct azure *azure, struct place *out, struct lade_error *err)
{
    struct url url = url_split(azure->base.pattern);

    if (find_sas(azure->base.pattern) || url.query.length ||
        memchr(url.login.bytes, ':', url.login.length)) {
        error_set(err, ERROR_REFUSED, "an Azure URL cannot hold credentials or a query");
        return error_hint(err, "Set \"azure.sas_token\" for a SAS, or set \"azure.account_key\".");
    }
    *out = (struct place){ url.host, url.login, url.path.bytes + !!url.path.length };
    /* The access rule of an S3 resource relies on it that such a URL names no host. */
    if (text_is(url.scheme, "s3")) {
        *out = (struct place){ TEXT(""), url.login.length ? TEXT("") : url.host, out->path };
        return true;
    }
    if (url.login.length)
        return url_check_host(url.host, err);
    /* The name of a container has no dot. */
    if (!url_is_http(&url) && !memchr(url.host.bytes, '.', url.host.length)) {
        out->container = url.host;
        out->host = TEXT("");
        return true;
    }
    if (!url_check_host(url.host, err))
        return false;
    /* An emulator has the account in the path. */
    if (url_host_is_bare(url.host))
        azure->account = arena_text(&azure->base.arena, take_step(&out->path)).bytes;
    out->container = take_step(&out->path);
    return true;
}

/* Everything that names an account must name the same, or another's blobs would be read. */
static bool note_account(struct azure *azure, struct text name, struct lade_error *err)
{
    if (!is_made_of(name, LOWER_CASE_AND_DIGITS)) {
        error_set(err, ERROR_REFUSED,
                  "the name of a storage account has only lower-case letters and digits");
        return error_hint(err, "Check \"azure.account_name\", the endpoint and the URL.");
    }
    if (azure->account && !text_equal(name, text_of(azure->account))) {
        error_set(err, ERROR_REFUSED, "two storage accounts are named: \"%s\" and \"%s\"",
                  text_preview(text_of(azure->account)).string, text_preview(name).string);
        return error_hint(err, "Check \"azure.account_name\", the endpoint and the URL.");
    }
    azure->account = arena_text(&azure->base.arena, name).bytes;
    return true;
}

static const char *find_in(struct text host, const char *part)
{
    return memmem(host.bytes, host.length, part, strlen(part));
}

/* As in ACCOUNT.blob.core.windows.net, or ACCOUNT-secondary for its replica. */
static bool note_account_of_host(struct azure *azure, struct text host, struct lade_error *err)
{
    if (!find_in(host, ".blob.core.") && !find_in(host, ".dfs.core."))
        return true;
    return note_account(azure, (struct text){ host.bytes, strcspn(host.bytes, ".-") }, err);
}

/* Data Lake's host speaks another protocol, and that of the blobs stands beside it. */
static const char *blob_host(struct arena *arena, struct text host)
{
    const char *dfs = find_in(host, ".dfs.");

    if (!dfs)
        return arena_text(arena, host).bytes;
    size_t at = (size_t)(dfs - host.bytes);

    return arena_printf(arena, "%.*s.blob.%.*s", TEXT_ARG(text_slice(host, 0, at)),
                        TEXT_ARG(text_slice(host, at + strlen(".dfs."), host.length)));
}

static bool error_no_account(struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "the storage account is not given");
    return error_hint(err, "Set \"azure.account_name\".");
}

static bool read_endpoint(struct azure *azure, const char *endpoint, struct lade_error *err)
{
    struct arena *arena = &azure->base.arena;
    bool has_scheme = url_split(endpoint).scheme.length;
    struct url url = url_split(has_scheme ? endpoint : arena_printf(arena, "https://%s", endpoint));
    const char *rest = url.path.bytes + !!url.path.length;
    struct text account = take_step(&rest);

    if (!url_is_http(&url) || url.login.length || url.query.length || *rest ||
        (account.length && find_in(url.host, ".core."))) {
        error_set(err, ERROR_REFUSED,
                  "an endpoint of Azure must be a host, with no container, login or query");
        return error_hint(err, "Write it like \"https://ACCOUNT.blob.core.windows.net\", or for an "
                               "emulator \"http://HOST:PORT/ACCOUNT\".");
    }
    if (!url_check_host(url.host, err) || !note_account_of_host(azure, url.host, err))
        return false;
    if (account.length && !note_account(azure, account, err))
        return false;
    bool has_account_in_path = account.length || url_host_is_bare(url.host);

    if (has_account_in_path && !azure->account)
        return error_no_account(err);
    azure->service_url =
        arena_printf(arena, "%s://%s/%s%s", text_is(url.scheme, "http") ? "http" : "https",
                     blob_host(arena, url.host), has_account_in_path ? azure->account : "",
                     has_account_in_path ? "/" : "");
    return true;
}

/* An endpoint that is given wins, so that no URL can send its credentials elsewhere. */
static bool choose_endpoint(struct azure *azure, const struct place *place, struct lade_error *err)
{
    const char *endpoint = property_string(&azure->properties, "azure.endpoint");
    bool is_plain = text_is(url_split(azure->base.pattern).scheme, "http");
    struct arena *arena = &azure->base.arena;

    if (!endpoint && place->host.length)
        endpoint =
            arena_printf(arena, "%s://%.*s", is_plain ? "http" : "https", TEXT_ARG(place->host));
    if (!endpoint && azure->account)
        endpoint = arena_printf(arena, "%s.blob.core.windows.net", azure->account);
    return endpoint ? read_endpoint(azure, endpoint, err) : error_no_account(err);
}

static bool read_address(struct azure *azure, struct lade_error *err)
{
    const char *account = property_string(&azure->properties, "azure.account_name");
    const char *pattern = azure->base.pattern;
    struct arena *arena = &azure->base.arena;
    struct place place = { 0 };

    if (!read_url(azure, &place, err))
        return false;
    if (!is_container_name(place.container)) {
        error_set(err, ERROR_REFUSED, "\"%s\" is not the name of a container",
                  text_preview(place.container).string);
        return error_hint(err, "Write az://container/path. Wildcards work only in the path.");
    }
    azure->container = arena_text(arena, place.container).bytes;
    azure->base.path = place.path;
    azure->base.root = arena_printf(arena, "%.*s%s", (int)(place.path - pattern), pattern,
                                    place.path[-1] == '/' ? "" : "/");
    if (azure->account && !note_account(azure, text_of(azure->account), err))
        return false;
    if (account && !note_account(azure, text_of(account), err))
        return false;
    return note_account_of_host(azure, place.host, err) && choose_endpoint(azure, &place, err);
}

static bool read_key(struct azure *azure, struct text key, struct lade_error *err)
{
    size_t padding = (size_t)text_ends_with(key, TEXT("=")) + text_ends_with(key, TEXT("=="));
    char *bytes = arena_alloc(&azure->base.arena, key.length + 1);
    int length =
        EVP_DecodeBlock((unsigned char *)bytes, (const unsigned char *)key.bytes, (int)key.length);

    /* OpenSSL counts the padding as bytes. */
    if (length <= (int)padding) {
        error_set(err, ERROR_REFUSED, "the account key is not in base64");
        return error_hint(err, "Give \"azure.account_key\" just the key, not a connection string. "
                               "A SAS goes in \"azure.sas_token\".");
    }
    azure->key = (struct text){ bytes, (size_t)length - padding };
    return azure->account || error_no_account(err);
}

/* Tools give it encoded or not, and a plus sign in a signature is never a space. */
static bool read_sas(struct azure *azure, struct text token, struct lade_error *err)
{
    struct arena *arena = &azure->base.arena;
    const char *sas = arena_text(arena, token).bytes;

    sas += *sas == '?';
    if (!find_sas(arena_printf(arena, "?%s", sas)) || strpbrk(sas, "?;")) {
        error_set(err, ERROR_REFUSED, "the SAS token is not a query with a signature");
        return error_hint(err, "Give \"azure.sas_token\" all that follows the \"?\" of a SAS URL.");
    }
    azure->sas = web_encode(arena, sas, "%&=");
    return true;
}

static bool read_credentials(struct azure *azure, struct lade_error *err)
{
    const char *key = property_string(&azure->properties, "azure.account_key");
    const char *sas = property_string(&azure->properties, "azure.sas_token");

    if (key && sas) {
        error_set(err, ERROR_REFUSED, "both an account key and a SAS token are given");
        return error_hint(err, "Give \"azure.account_key\" or \"azure.sas_token\".");
    }
    if (key)
        return read_key(azure, text_trim(text_of(key)), err);
    return !sas || read_sas(azure, text_trim(text_of(sas)), err);
}

bool azure_read_options(struct azure *azure, struct lade_error *err)
{
    static const char *const providers[] = { "AZURE", NULL };
    static const struct key_table table = { own_keys, aliases, own_name };
    struct broker *broker = &azure->base;
    struct properties *properties = &azure->properties;
    int provider = 0;

    azure->block_size = DEFAULT_BLOCK_BYTES;
    return keys_read(&table, &broker->settings->properties, &broker->arena, properties, err) &&
           property_choice(properties, "provider", providers, &provider, err) &&
           property_integer(properties, "azure.block_size", MIN_BLOCK_BYTES, MAX_BLOCK_BYTES,
                            &azure->block_size, err) &&
           web_client_open(&azure->client, "azure", broker, properties, err) &&
           read_address(azure, err) && read_credentials(azure, err);
}
