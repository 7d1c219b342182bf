#include "brokers/s3/credentials.h"

#include <time.h>

#include "base/clock.h"
#include "base/memory.h"
#include "brokers/local_file.h"
#include "brokers/web/document.h"

#define RENEWAL_MARGIN (300 * MICROS_PER_SECOND)
#define MAX_TOKEN_BYTES (32 * KiB)

enum {
    FROM_STATEMENT = 1,
    FROM_ENVIRONMENT = 2,
    FROM_WEB_IDENTITY = 4,
    FROM_PROFILE = 8,
    FROM_CONTAINER = 16,
    FROM_INSTANCE = 32,
    OR_ANONYMOUS = 64,
    WITHOUT_ASKING = FROM_ENVIRONMENT | FROM_WEB_IDENTITY | FROM_PROFILE,
    AS_THE_AWS_SDK = WITHOUT_ASKING | FROM_CONTAINER | FROM_INSTANCE,
};

static bool from_statement(const struct key_search *search)
{
    *search->keys = search->credentials->given;
    return true;
}

bool s3_keys_from_environment(const struct key_search *search)
{
    *search->keys = (struct s3_keys){
        .access = environment("AWS_ACCESS_KEY_ID"),
        .secret = environment("AWS_SECRET_ACCESS_KEY"),
        .token = environment("AWS_SESSION_TOKEN"),
        .origin = "the environment",
    };
    return true;
}

bool s3_read_token(const struct key_search *search, const char *path, const char **token)
{
    char bytes[MAX_TOKEN_BYTES];
    struct text content = { bytes, 0 };
    struct stream *stream;

    if (!local_file_read(&(struct file_entry){ .url = path }, search->cancel, &stream, search->err))
        return error_add_place(search->err, "the token for S3's credentials");
    bool ok = stream_fill(stream, bytes, sizeof bytes, &content.length, search->err);

    stream_close(stream);
    if (!ok)
        return false;
    if (content.length == sizeof bytes)
        return error_set(search->err, ERROR_LIMIT, "\"%s\" is too long to be a token", path);
    *token = arena_text(search->arena, text_trim(content)).bytes;
    return true;
}

static bool from_web_identity(const struct key_search *search)
{
    const struct s3_credentials *credentials = search->credentials;
    const char *path = environment("AWS_WEB_IDENTITY_TOKEN_FILE");
    struct s3_role role = { environment("AWS_ROLE_ARN"),
                            .session_name = environment("AWS_ROLE_SESSION_NAME") };

    /* The identity of a pod on Amazon is not meant for another store that the pod reads. */
    if (!path || (credentials->sts_is_assumed && credentials->sources != FROM_WEB_IDENTITY))
        return true;
    return !role.arn || s3_assume_web_identity(search, &role, path);
}

static bool read_role(struct s3_credentials *credentials, const struct properties *properties,
                      struct lade_error *err)
{
    static const char *const details[] = { "s3.external_id", "s3.role_session_name" };

    credentials->role = (struct s3_role){
        .arn = property_string(properties, "s3.role_arn"),
        .external_id = property_string(properties, "s3.external_id"),
        .session_name = property_string(properties, "s3.role_session_name"),
    };
    for (size_t i = 0; !credentials->role.arn && i < COUNT(details); i++)
        if (property_find(properties, details[i]))
            return error_at(err, property_find(properties, details[i])->at,
                            "the property \"%s\" needs \"s3.role_arn\"", details[i]);
    return true;
}

static bool read_sources(struct s3_credentials *credentials, const struct properties *properties,
                         struct lade_error *err)
{
    static const char *const types[] = { "DEFAULT",          "ENV",
                                         "PROFILE",          "CONTAINER",
                                         "INSTANCE_PROFILE", "ANONYMOUS",
                                         "WEB_IDENTITY",     NULL };
    static const unsigned sources[] = { AS_THE_AWS_SDK,   FROM_ENVIRONMENT, FROM_PROFILE,
                                        FROM_CONTAINER,   FROM_INSTANCE,    OR_ANONYMOUS,
                                        FROM_WEB_IDENTITY };
    bool uses_instance = false, is_like_sdk = false;
    int type = -1;

    if (!property_choice(properties, "s3.credentials_provider_type", types, &type, err) ||
        !property_bool(properties, "aws.s3.use_instance_profile", &uses_instance, err) ||
        !property_bool(properties, "aws.s3.use_aws_sdk_default_behavior", &is_like_sdk, err))
        return false;
    /* A role is used only when asked for: to look for one is to call an address nobody named. */
    credentials->sources = credentials->given.access              ? FROM_STATEMENT
                           : type >= 0                            ? sources[type]
                           : uses_instance                        ? FROM_INSTANCE
                           : credentials->profile                 ? FROM_PROFILE
                           : is_like_sdk || credentials->role.arn ? AS_THE_AWS_SDK
                                                                  : WITHOUT_ASKING | OR_ANONYMOUS;
    if (credentials->given.access && (type > 0 || uses_instance || credentials->profile))
        return error_at(err, property_find(properties, "s3.access_key")->at,
                        "the properties give an access key and also another source of credentials");
    return true;
}

bool s3_credentials_open(struct s3_credentials *credentials, const struct properties *properties,
                         struct web_client *client, struct lade_error *err)
{
    struct s3_keys given = {
        .access = property_string(properties, "s3.access_key"),
        .secret = property_string(properties, "s3.secret_key"),
        .token = property_string(properties, "s3.session_token"),
        .origin = "the properties",
    };

    *credentials = (struct s3_credentials){
        .given = given,
        .profile = property_string(properties, "s3.profile"),
        .metadata_endpoint = property_string(properties, "s3.metadata_endpoint"),
        .client = client,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
    };
    if ((given.access || given.secret || given.token) && !(given.access && given.secret))
        return error_set(err, ERROR_REFUSED, "the property \"%s\" is missing or empty",
                         given.access ? "s3.secret_key" : "s3.access_key");
    return read_role(credentials, properties, err) && read_sources(credentials, properties, err);
}

int64_t s3_parse_expiration(const char *text)
{
    struct tm time = { 0 }, zone = { 0 };
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &time);

    if (!rest || !strptime(rest + strspn(rest, ".0123456789"), "%z", &zone))
        return clock_now() + RENEWAL_MARGIN;
    return (timegm(&time) - zone.tm_gmtoff) * MICROS_PER_SECOND;
}

bool s3_keys_from_json(const struct key_search *search, struct text json)
{
    const struct node *root = document_from_json(search->arena, json);
    const char *expiration = node_text(root, "Expiration");
    struct s3_keys *keys = search->keys;

    keys->access = node_text(root, "AccessKeyId");
    keys->secret = node_text(root, "SecretAccessKey");
    keys->token = node_text(root, node_child(root, "Token") ? "Token" : "SessionToken");
    keys->token = keys->token && *keys->token ? keys->token : NULL;
    keys->expires = expiration ? s3_parse_expiration(expiration) : 0;
    return (keys->access && keys->secret) ||
           error_set(search->err, ERROR_IO,
                     "%s did not answer with JSON that holds AccessKeyId and SecretAccessKey",
                     keys->origin);
}

bool s3_keys_check(const struct s3_keys *keys, struct lade_error *err)
{
    if (!keys->secret)
        return error_set(err, ERROR_REFUSED, "the access key from %s has no secret key",
                         keys->origin);
    /* It goes into a header that libcurl writes. */
    return !strpbrk(keys->access, " \t\r\n") ||
           error_set(err, ERROR_REFUSED, "the access key from %s holds a blank or a line break",
                     keys->origin);
}

void s3_keys_sign(const struct s3_keys *keys, const char *region, const char *service,
                  struct web_call *call)
{
    if (keys->token)
        web_add_header(call, "x-amz-security-token", keys->token);
    call->request.user = keys->access;
    call->request.password = keys->secret;
    call->request.aws_signature = arena_printf(&call->arena, "aws:amz:%s:%s", region, service);
}

const char *s3_describe_refusal(struct web_call *call, const char *code, const char *message,
                                const struct s3_keys *keys)
{
    const char *secrets[] = { keys->access, keys->secret, keys->token };

    for (size_t i = 0; message && i < COUNT(secrets); i++)
        if (secrets[i] && strstr(message, secrets[i]))
            message = NULL;
    return arena_printf(&call->arena, "HTTP status %ld%s%s%s%s", call->response.status,
                        code ? ", " : "", text_preview(text_of(code ? code : "")).string,
                        message ? ": " : "", text_preview(text_of(message ? message : "")).string);
}

static bool find_keys(const struct key_search *search)
{
    /* In the order of their bits. */
    static bool (*const sources[])(const struct key_search *) = {
        from_statement,       s3_keys_from_environment, from_web_identity,
        s3_keys_from_profile, s3_keys_from_container,   s3_keys_from_instance,
    };

    for (size_t i = 0; i < COUNT(sources); i++) {
        *search->keys = (struct s3_keys){ 0 };
        if (search->credentials->sources & 1u << i && !sources[i](search))
            return false;
        if (search->keys->access)
            return s3_keys_check(search->keys, search->err);
    }
    *search->keys = (struct s3_keys){ .origin = "nowhere" };
    if (search->credentials->sources & OR_ANONYMOUS)
        return true;
    error_set(search->err, ERROR_REFUSED,
              "the source of S3 credentials that was asked for has none");
    return error_hint(search->err, "Check the AWS_ variables and the profile, or give "
                                   "\"s3.access_key\" and \"s3.secret_key\".");
}

static bool renew(struct s3_credentials *credentials, const struct cancel *cancel,
                  struct lade_error *err)
{
    struct s3_keys *keys = &credentials->current;
    struct key_search search = { credentials, cancel, &credentials->arena, keys, err };

    arena_free(&credentials->arena);
    credentials->renew_at = 0;
    if (!find_keys(&search))
        return false;
    if (credentials->role.arn && !s3_assume_role(&search, &credentials->role))
        return false;
    int64_t margin = MIN((keys->expires - clock_now()) / 2, RENEWAL_MARGIN);

    credentials->renew_at = keys->expires ? keys->expires - margin : INT64_MAX;
    return true;
}

bool s3_credentials_get(struct s3_credentials *credentials, const struct cancel *cancel,
                        struct arena *arena, struct s3_keys *keys, struct lade_error *err)
{
    const struct s3_keys *current = &credentials->current;

    /* Its holder may be waiting for a server, under another token. */
    while (pthread_mutex_trylock(&credentials->mutex) != 0)
        if (!cancel_sleep(cancel, MICROS_PER_MILLI, err))
            return false;
    bool ok = clock_now() < credentials->renew_at || renew(credentials, cancel, err);

    if (ok)
        *keys = (struct s3_keys){
            arena_string(arena, current->access),
            arena_string(arena, current->secret),
            arena_string(arena, current->token),
            arena_string(arena, current->origin),
            current->expires,
        };
    pthread_mutex_unlock(&credentials->mutex);
    return ok;
}

void s3_credentials_expire(struct s3_credentials *credentials, const struct s3_keys *keys)
{
    /* Whoever holds it now has the same keys, and will come here too, or is renewing them. */
    if (pthread_mutex_trylock(&credentials->mutex) != 0)
        return;
    if (credentials->renew_at && credentials->current.expires == keys->expires)
        credentials->renew_at = 0;
    pthread_mutex_unlock(&credentials->mutex);
}

void s3_credentials_close(struct s3_credentials *credentials)
{
    arena_free(&credentials->arena);
}

bool s3_credentials_use_profile(const struct s3_credentials *credentials)
{
    return credentials->sources & FROM_PROFILE;
}
