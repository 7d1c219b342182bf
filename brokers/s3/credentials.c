#include "brokers/s3/credentials.h"

#include <time.h>

#include "base/clock.h"
#include "base/memory.h"
#include "brokers/web/document.h"

#define RENEWAL_MARGIN (300 * MICROS_PER_SECOND)

enum {
    FROM_STATEMENT = 1,
    FROM_ENVIRONMENT = 2,
    FROM_PROFILE = 4,
    FROM_CONTAINER = 8,
    FROM_INSTANCE = 16,
    OR_ANONYMOUS = 32,
    AS_THE_AWS_SDK = FROM_ENVIRONMENT | FROM_PROFILE | FROM_CONTAINER | FROM_INSTANCE,
};

static bool from_statement(const struct key_search *search)
{
    *search->keys = search->credentials->given;
    return true;
}

static bool from_environment(const struct key_search *search)
{
    *search->keys = (struct s3_keys){
        .access = environment("AWS_ACCESS_KEY_ID"),
        .secret = environment("AWS_SECRET_ACCESS_KEY"),
        .token = environment("AWS_SESSION_TOKEN"),
        .origin = "the environment",
    };
    return true;
}

static bool read_sources(struct s3_credentials *credentials, const struct properties *properties,
                         struct lade_error *err)
{
    static const char *const types[] = { "DEFAULT",          "ENV",       "PROFILE", "CONTAINER",
                                         "INSTANCE_PROFILE", "ANONYMOUS", NULL };
    static const unsigned sources[] = { AS_THE_AWS_SDK, FROM_ENVIRONMENT, FROM_PROFILE,
                                        FROM_CONTAINER, FROM_INSTANCE,    OR_ANONYMOUS };
    bool uses_instance = false, is_like_sdk = false;
    int type = -1;

    if (!property_choice(properties, "s3.credentials_provider_type", types, &type, err) ||
        !property_bool(properties, "aws.s3.use_instance_profile", &uses_instance, err) ||
        !property_bool(properties, "aws.s3.use_aws_sdk_default_behavior", &is_like_sdk, err))
        return false;
    /* A role is used only when asked for: to look for one is to call an address nobody named. */
    credentials->sources = credentials->given.access ? FROM_STATEMENT
                           : type >= 0               ? sources[type]
                           : uses_instance           ? FROM_INSTANCE
                           : credentials->profile    ? FROM_PROFILE
                           : is_like_sdk             ? AS_THE_AWS_SDK
                                         : FROM_ENVIRONMENT | FROM_PROFILE | OR_ANONYMOUS;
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
    return read_sources(credentials, properties, err);
}

/* RFC 3339. A time that cannot be read counts as soon. */
static int64_t parse_expiration(const char *text)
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
    keys->expires = expiration ? parse_expiration(expiration) : 0;
    return (keys->access && keys->secret) ||
           error_set(search->err, ERROR_IO,
                     "%s did not answer with JSON that holds AccessKeyId and SecretAccessKey",
                     keys->origin);
}

static bool check_keys(const struct s3_keys *keys, struct lade_error *err)
{
    if (!keys->secret)
        return error_set(err, ERROR_REFUSED, "the access key from %s has no secret key",
                         keys->origin);
    /* It goes into a header that libcurl writes. */
    return !strpbrk(keys->access, " \t\r\n") ||
           error_set(err, ERROR_REFUSED, "the access key from %s holds a blank or a line break",
                     keys->origin);
}

static bool find_keys(const struct key_search *search)
{
    /* In the order of their bits. */
    static bool (*const sources[])(const struct key_search *) = {
        from_statement,         from_environment,      s3_keys_from_profile,
        s3_keys_from_container, s3_keys_from_instance,
    };

    for (size_t i = 0; i < COUNT(sources); i++) {
        *search->keys = (struct s3_keys){ 0 };
        if (search->credentials->sources & 1u << i && !sources[i](search))
            return false;
        if (search->keys->access)
            return check_keys(search->keys, search->err);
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

    arena_free(&credentials->arena);
    credentials->renew_at = 0;
    if (!find_keys(&(struct key_search){ credentials, cancel, &credentials->arena, keys, err }))
        return false;
    int64_t margin = MIN((keys->expires - clock_now()) / 2, RENEWAL_MARGIN);

    credentials->renew_at = keys->expires ? keys->expires - margin : INT64_MAX;
    return true;
}

bool s3_credentials_get(struct s3_credentials *credentials, const struct cancel *cancel,
                        struct arena *arena, struct s3_keys *keys, struct lade_error *err)
{
    const struct s3_keys *current = &credentials->current;

    pthread_mutex_lock(&credentials->mutex);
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

void s3_credentials_close(struct s3_credentials *credentials)
{
    arena_free(&credentials->arena);
}

const char *s3_default_region(const struct s3_credentials *credentials, struct arena *arena)
{
    const char *region = environment_either("AWS_REGION", "AWS_DEFAULT_REGION");

    if (!region && credentials->sources & FROM_PROFILE)
        region = s3_profile_region(credentials, arena);
    return region ? region : "us-east-1";
}
