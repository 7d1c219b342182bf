/* From a URL and properties to the address of a bucket. */
#include <strings.h>

#include "base/memory.h"
#include "base/names.h"
#include "brokers/s3/config.h"
#include "brokers/s3/s3.h"
#include "brokers/url.h"

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
/* How the host of a PrivateLink endpoint starts. */
#define PRIVATELINK "bucket.vpce-"

static const char *const own_keys[] = {
    "s3.endpoint",
    "s3.region",
    "s3.access_key",
    "s3.secret_key",
    "s3.session_token",
    "s3.use_path_style",
    "s3.use_tls",
    "s3.signature_version",
    "s3.profile",
    "s3.credentials_provider_type",
    "s3.metadata_endpoint",
    "s3.role_arn",
    "s3.external_id",
    "s3.role_session_name",
    "s3.sts_endpoint",
    "s3.sts_region",
    "s3.requester_pays",
    "s3.part_size",
    "aws.s3.use_instance_profile",
    "aws.s3.use_aws_sdk_default_behavior",
    "provider",
    "force_parsing_by_standard_uri",
    WEB_CLIENT_KEYS("s3"),
    /* Doris's resources carry these for its tiered storage. */
    "s3.bucket",
    "s3.root.path",
    "s3_validity_check",
    NULL,
};

static const struct alias aliases[] = {
    { "s3.endpoint",
      { "AWS_ENDPOINT", "bos_endpoint", "fs.oss.endpoint", "fs.s3a.endpoint", "fs.obs.endpoint",
        "fs.cosn.bucket.endpoint_suffix" } },
    { "s3.access_key",
      { "AWS_ACCESS_KEY", "bos_accesskey", "fs.oss.accessKeyId", "fs.s3a.access.key",
        "fs.obs.access.key", "fs.cosn.userinfo.secretId" } },
    { "s3.secret_key",
      { "AWS_SECRET_KEY", "bos_secret_accesskey", "fs.oss.accessKeySecret", "fs.s3a.secret.key",
        "fs.obs.secret.key", "fs.cosn.userinfo.secretKey" } },
    { "s3.region", { "AWS_REGION" } },
    { "s3.session_token", { "AWS_TOKEN", "fs.s3a.session.token" } },
    { "s3.use_path_style",
      { "use_path_style", "aws.s3.enable_path_style_access", "fs.s3a.path.style.access" } },
    { "s3.use_tls", { "aws.s3.enable_ssl", "fs.s3a.connection.ssl.enabled" } },
    { "s3.connection.maximum", { "AWS_MAX_CONNECTIONS" } },
    { "s3.connection.timeout", { "AWS_CONNECTION_TIMEOUT_MS" } },
    { "s3.connection.request.timeout", { "AWS_REQUEST_TIMEOUT_MS" } },
    { "s3.role_arn", { "AWS_ROLE_ARN", "aws.s3.iam_role_arn", "fs.s3a.assumed.role.arn" } },
    { "s3.external_id", { "AWS_EXTERNAL_ID" } },
    { "s3.sts_endpoint", { "aws.s3.sts.endpoint", "fs.s3a.assumed.role.sts.endpoint" } },
    { "s3.sts_region", { "aws.s3.sts.region" } },
    { "s3.requester_pays", { "fs.s3a.requester.pays.enabled" } },
    { "s3.bucket", { "AWS_BUCKET" } },
    { "s3.root.path", { "AWS_ROOT_PATH" } },
    { NULL },
};

/* Each stands for "s3." */
static const char *const key_prefixes[] = { "aws.s3.", "oss.", "cos.", "obs.", "bos.", "gs." };

struct address {
    bool is_secure, is_path_style;
    struct text host;
};

static const char *own_name(struct arena *arena, const char *key)
{
    key = alias_resolve(aliases, key);
    for (size_t i = 0; i < COUNT(key_prefixes) && !keys_hold(own_keys, key); i++) {
        size_t length = strlen(key_prefixes[i]);

        if (strncasecmp(key, key_prefixes[i], length) == 0)
            return arena_printf(arena, "s3.%s", key + length);
    }
    return key;
}

bool s3_is_addressed_by(const struct properties *properties)
{
    struct arena arena = { 0 };
    bool found = false;

    for (size_t i = 0; i < properties->count && !found; i++)
        found = keys_hold(own_keys, own_name(&arena, properties->items[i].key));
    arena_free(&arena);
    return found;
}

static bool is_made_of(const char *string, const char *characters)
{
    return *string && !string[strspn(string, characters)];
}

/* Doris takes an endpoint without a scheme as http. lade does so only at an unusual port. */
static bool read_endpoint(struct s3 *s3, const char *endpoint, struct address *address,
                          struct lade_error *err)
{
    struct arena *arena = &s3->base.arena;
    bool has_scheme = url_split(endpoint).scheme.length;
    struct url url = url_split(has_scheme ? endpoint : arena_printf(arena, "http://%s", endpoint));
    bool has_port = url_host_name(url.host).length < url.host.length;

    if (!url_is_http(&url) || url.login.length || url.path.length > 1 || url.query.length) {
        error_set(err, ERROR_REFUSED,
                  "an endpoint of S3 or STS must be a host, with no path or login");
        return error_hint(err, "Write it like \"https://s3.example.com:9000\".");
    }
    address->host = url.host;
    /* Baidu's jobs name its native service; the one that speaks S3 stands beside it. */
    if (text_ends_with(url.host, TEXT(".bcebos.com")) && !text_starts_with(url.host, TEXT("s3.")))
        address->host = text_of(arena_printf(arena, "s3.%.*s", TEXT_ARG(url.host)));
    address->is_secure = has_scheme ? text_is(url.scheme, "https")
                                    : !has_port || text_ends_with(url.host, TEXT(":443"));
    return url_check_host(url.host, err) &&
           (has_scheme || property_bool(&s3->properties, "s3.use_tls", &address->is_secure, err));
}

static const char *find_in(struct text host, const char *part)
{
    return memmem(host.bytes, host.length, part, strlen(part));
}

/* https://host/bucket/key or https://bucket.host/key. */
static void split_standard_url(struct s3 *s3, const struct url *url, struct address *address)
{
    struct arena *arena = &s3->base.arena;
    const char *rest = url->path.bytes + !!url->path.length;
    struct text host = url->host;
    bool is_service =
        text_starts_with(host, TEXT("s3.")) || text_starts_with(host, TEXT(PRIVATELINK));

    address->is_path_style = address->is_path_style || url_host_is_bare(host) ||
                             text_equal(host, address->host) ||
                             (is_service && !address->host.length);
    if (address->is_path_style) {
        size_t length = strcspn(rest, "/");

        s3->bucket = arena_text(arena, (struct text){ rest, length }).bytes;
        rest += length + !!rest[length];
    } else {
        /* A bucket's name may hold dots. */
        const char *link = find_in(host, "." PRIVATELINK);
        const char *service = link ? link : find_in(host, ".s3.");
        size_t length = service ? (size_t)(service - host.bytes) : strcspn(host.bytes, ".");

        s3->bucket = arena_text(arena, text_slice(host, 0, length)).bytes;
        host = text_slice(host, length + 1, host.length);
    }
    s3->base.path = rest;
    /* An endpoint that is given wins, so that no URL can send its credentials elsewhere. */
    if (!address->host.length) {
        address->host = host;
        address->is_secure = !text_is(url->scheme, "http");
    }
}

static bool read_url(struct s3 *s3, struct address *address, struct lade_error *err)
{
    const char *pattern = s3->base.pattern;
    struct url url = url_split(pattern);
    bool is_standard = false;

    if (url.login.length) {
        error_set(err, ERROR_REFUSED, "an S3 URL cannot hold credentials");
        return error_hint(err, "Give them as \"s3.access_key\" and \"s3.secret_key\".");
    }
    if (!property_bool(&s3->properties, "force_parsing_by_standard_uri", &is_standard, err))
        return false;
    if (is_standard || url_is_http(&url)) {
        if (!url_check_host(url.host, err))
            return false;
        split_standard_url(s3, &url, address);
    } else {
        s3->bucket = arena_text(&s3->base.arena, url.host).bytes;
        s3->base.path = url.path.bytes + !!url.path.length;
    }
    s3->base.root = arena_printf(&s3->base.arena, "%.*s%s", (int)(s3->base.path - pattern), pattern,
                                 s3->base.path[-1] == '/' ? "" : "/");
    if (is_made_of(s3->bucket, LETTERS_AND_DIGITS ".-_") && s3->bucket[0] != '.')
        return true;
    error_set(err, ERROR_REFUSED, "\"%s\" is not the name of a bucket",
              text_preview(text_of(s3->bucket)).string);
    return error_hint(err, "Write s3://bucket/key. Wildcards work only in the key.");
}

static bool is_amazon(struct text host)
{
    host = url_host_name(host);
    return text_ends_with(host, TEXT(".amazonaws.com")) ||
           text_ends_with(host, TEXT(".amazonaws.com.cn"));
}

static struct text without_prefix(struct text text, struct text prefix)
{
    return text_starts_with(text, prefix) ? text_slice(text, prefix.length, text.length) : text;
}

/* The large providers name the region just before their own domain. */
static const char *region_of_host(struct arena *arena, struct text host)
{
    static const char *const domains[] = { ".vpce.amazonaws.com", ".vpce.amazonaws.com.cn",
                                           ".amazonaws.com",      ".amazonaws.com.cn",
                                           ".aliyuncs.com",       ".myhuaweicloud.com",
                                           ".myqcloud.com",       ".bcebos.com",
                                           ".backblazeb2.com",    ".wasabisys.com" };
    static const char *const no_regions[] = { "s3", "accelerate", "dualstack", "external-1" };

    host = url_host_name(host);
    for (size_t i = 0; i < COUNT(domains); i++) {
        if (!text_ends_with(host, text_of(domains[i])))
            continue;
        struct text region = text_slice(host, 0, host.length - strlen(domains[i]));
        const char *dot = memrchr(region.bytes, '.', region.length);

        region = text_slice(region, dot ? (size_t)(dot + 1 - region.bytes) : 0, region.length);
        region = without_prefix(without_prefix(region, TEXT("s3-")), TEXT("fips-"));
        if (text_ends_with(region, TEXT("-internal")))
            region.length -= strlen("-internal");
        for (size_t j = 0; j < COUNT(no_regions); j++)
            if (text_is(region, no_regions[j]))
                return NULL;
        return arena_text(arena, region).bytes;
    }
    return NULL;
}

static bool check_region(const char *region, struct lade_error *err)
{
    return is_made_of(region, LETTERS_AND_DIGITS "-_") ||
           error_set(err, ERROR_REFUSED, "\"%s\" is not the name of a region",
                     text_preview(text_of(region)).string);
}

static bool read_region(struct s3 *s3, const struct address *address,
                        const struct properties *profile, struct lade_error *err)
{
    s3->region = property_string(&s3->properties, "s3.region");
    if (!s3->region && address->host.length)
        s3->region = region_of_host(&s3->base.arena, address->host);
    if (!s3->region)
        s3->region = aws_find_region(profile);
    return check_region(s3->region, err);
}

static struct text host_at_amazon(struct arena *arena, const char *service, const char *region)
{
    return text_of(arena_printf(arena, "%s.%s.amazonaws.com%s", service, region,
                                strncmp(region, "cn-", 3) ? "" : ".cn"));
}

static bool is_for_google(const struct s3 *s3)
{
    const char *provider = property_string(&s3->properties, "provider");

    return text_is(url_split(s3->base.pattern).scheme, "gs") ||
           (provider && !strcasecmp(provider, "GCP"));
}

/* Keys that are meant for another provider must never be tried on Amazon. */
static bool choose_default_endpoint(struct s3 *s3, struct address *address, struct lade_error *err)
{
    const char *provider = property_string(&s3->properties, "provider");
    struct text scheme = url_split(s3->base.pattern).scheme;
    bool is_s3_url = text_starts_with(scheme, TEXT("s3")) || text_starts_with(scheme, TEXT("S3"));

    address->is_secure = true;
    if (is_for_google(s3))
        address->host = TEXT("storage.googleapis.com");
    else if (is_s3_url && (!provider || !strcasecmp(provider, "S3")))
        address->host = host_at_amazon(&s3->base.arena, "s3", s3->region);
    if (address->host.length)
        return true;
    error_set(err, ERROR_REFUSED, "the store's endpoint is not given");
    return error_hint(err, "Add the property \"s3.endpoint\".");
}

static void set_bucket_url(struct s3 *s3, const struct address *address)
{
    const char *scheme = address->is_secure ? "https" : "http";
    /* A wildcard certificate covers one label, and host names have no case or underscore. */
    bool fits_host = is_made_of(s3->bucket, "abcdefghijklmnopqrstuvwxyz0123456789-");

    if (address->is_path_style || url_host_is_bare(address->host) || !fits_host)
        s3->bucket_url = arena_printf(&s3->base.arena, "%s://%.*s/%s/", scheme,
                                      TEXT_ARG(address->host), s3->bucket);
    else
        s3->bucket_url = arena_printf(&s3->base.arena, "%s://%s.%.*s/", scheme, s3->bucket,
                                      TEXT_ARG(address->host));
}

/* The keys of another store go to that store's own STS, and never to Amazon's. */
static bool read_sts_address(struct s3 *s3, const struct address *store,
                             const struct properties *profile, struct lade_error *err)
{
    struct s3_credentials *credentials = &s3->credentials;
    struct arena *arena = &s3->base.arena;
    const char *endpoint = property_string(&s3->properties, "s3.sts_endpoint");
    const char *region = property_string(&s3->properties, "s3.sts_region");
    struct address address = *store;

    if (!endpoint && !aws_find_endpoint("sts", profile, arena, &endpoint, err))
        return false;
    if (endpoint && !read_endpoint(s3, endpoint, &address, err))
        return false;
    /* Amazon's STS without a region in its name is in us-east-1. */
    if (!region && endpoint && is_amazon(address.host))
        region = text_starts_with(address.host, TEXT("sts.amazonaws."))
                     ? "us-east-1"
                     : region_of_host(arena, address.host);
    credentials->sts_region = region ? region : s3->region;
    if (!endpoint && is_amazon(store->host))
        address = (struct address){ .is_secure = true,
                                    .host = host_at_amazon(arena, "sts", credentials->sts_region) };
    credentials->sts_is_assumed = !endpoint && !is_amazon(store->host);
    credentials->sts_url = arena_printf(arena, "%s://%.*s/", address.is_secure ? "https" : "http",
                                        TEXT_ARG(address.host));
    return check_region(credentials->sts_region, err);
}

/* With keys from elsewhere only its endpoints count, and not even those for Google's keys. */
static struct properties read_profile(struct s3 *s3)
{
    struct aws_section profile = { 0 };
    struct lade_error reported_with_the_keys;

    if (!s3->credentials.given.access || !is_for_google(s3))
        aws_read_profile(aws_profile_name(s3->credentials.profile), &s3->base.arena, &profile,
                         &reported_with_the_keys);
    if (!s3_credentials_use_profile(&s3->credentials))
        properties_set(&profile.settings, (struct property){ .key = "region" }, &s3->base.arena);
    return profile.settings;
}

static bool read_address(struct s3 *s3, struct lade_error *err)
{
    const char *endpoint = property_string(&s3->properties, "s3.endpoint");
    struct url url = url_split(s3->base.pattern);
    struct properties profile = read_profile(s3);
    struct address address = { .host = TEXT("") };

    if (!endpoint && !url_is_http(&url) &&
        !aws_find_endpoint("s3", &profile, &s3->base.arena, &endpoint, err))
        return false;
    if (!property_bool(&s3->properties, "s3.use_path_style", &address.is_path_style, err) ||
        (endpoint && !read_endpoint(s3, endpoint, &address, err)) || !read_url(s3, &address, err) ||
        !read_region(s3, &address, &profile, err) ||
        (!address.host.length && !choose_default_endpoint(s3, &address, err)))
        return false;
    set_bucket_url(s3, &address);
    if (read_sts_address(s3, &address, &profile, err))
        return true;
    /* A fault in AWS's own settings for STS matters only to those who assume a role. */
    s3->credentials.sts_fault = arena_copy(&s3->base.arena, err, sizeof *err);
    return !property_find(&s3->properties, "s3.sts_endpoint") &&
           !property_find(&s3->properties, "s3.sts_region");
}

bool s3_read_options(struct s3 *s3, struct lade_error *err)
{
    static const char *const providers[] = { "S3",  "OSS", "COS",   "OBS", "BOS",
                                             "GCP", "TOS", "MINIO", NULL };
    static const char *const versions[] = { "4", "2", NULL };
    static const struct key_table table = { own_keys, aliases, own_name };
    int provider = 0, version = 0;

    s3->part_size = DEFAULT_PART_BYTES;
    if (!keys_read(&table, &s3->base.settings->properties, &s3->base.arena, &s3->properties, err) ||
        !property_bool(&s3->properties, "s3.requester_pays", &s3->requester_pays, err) ||
        !property_integer(&s3->properties, "s3.part_size", MIN_PART_BYTES, MAX_PART_BYTES,
                          &s3->part_size, err) ||
        !property_choice(&s3->properties, "provider", providers, &provider, err) ||
        !property_choice(&s3->properties, "s3.signature_version", versions, &version, err) ||
        !web_client_open(&s3->client, "s3", &s3->base, &s3->properties, err) ||
        !s3_credentials_open(&s3->credentials, &s3->properties, &s3->client, err))
        return false;
    s3->signs_v2 = version == 1;
    if (s3->signs_v2 && s3->requester_pays)
        return error_set(err, ERROR_UNSUPPORTED, "\"s3.requester_pays\" needs signature version 4");
    if (!s3->client.ca_file)
        s3->client.ca_file = environment("AWS_CA_BUNDLE");
    return read_address(s3, err);
}
