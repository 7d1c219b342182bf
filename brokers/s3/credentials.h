/* Where the keys to an S3 store come from. */
#ifndef LADE_S3_CREDENTIALS_H
#define LADE_S3_CREDENTIALS_H
#include <pthread.h>

#include "brokers/web/client.h"

struct s3_keys {
    const char *access; /* NULL for anonymous requests */
    const char *secret, *token;
    const char *origin; /* for messages, such as "the environment" */
    int64_t expires;    /* on clock_now(); 0 for never */
};

/* What STS is asked for. All but the ARN may be NULL. */
struct s3_role {
    const char *arn, *external_id, *session_name, *seconds;
};

struct s3_credentials {
    unsigned sources;
    struct s3_keys given;
    const char *profile, *metadata_endpoint;
    struct s3_role role; /* that the properties name, to be assumed with the sources' keys */
    struct web_client *client;
    /* Set with the bucket's address. */
    const char *sts_url, *sts_region;
    bool sts_is_assumed;                /* it is the store's own address, for want of another */
    const struct lade_error *sts_fault; /* of AWS's settings for it, or NULL */

    pthread_mutex_t mutex; /* guards the rest */
    struct arena arena;
    struct s3_keys current;
    int64_t renew_at;
};

/* Reads only the properties, which must outlive it. */
bool s3_credentials_open(struct s3_credentials *credentials, const struct properties *properties,
                         struct web_client *client, struct lade_error *err);
/* Finds them at first use, and renews those that expire. The copy is the arena's. Thread-safe. */
bool s3_credentials_get(struct s3_credentials *credentials, const struct cancel *cancel,
                        struct arena *arena, struct s3_keys *keys, struct lade_error *err);
/* Has the next s3_credentials_get() renew these keys, which the store says have expired. */
void s3_credentials_expire(struct s3_credentials *credentials, const struct s3_keys *keys);
void s3_credentials_close(struct s3_credentials *credentials);
bool s3_credentials_use_profile(const struct s3_credentials *credentials);

bool s3_keys_check(const struct s3_keys *keys, struct lade_error *err);
/* Has the call's request signed with version 4. */
void s3_keys_sign(const struct s3_keys *keys, const char *region, const char *service,
                  struct web_call *call);
/* The status and the server's own words, unless they repeat a key. Code and message may be NULL. */
const char *s3_describe_refusal(struct web_call *call, const char *code, const char *message,
                                const struct s3_keys *keys);
/* RFC 3339. A time that cannot be read counts as soon. */
int64_t s3_parse_expiration(const char *text);

/* What a source works with. It leaves keys->access NULL if it has none. */
struct key_search {
    const struct s3_credentials *credentials;
    const struct cancel *cancel;
    struct arena *arena;
    struct s3_keys *keys;
    struct lade_error *err;
};

/* profile.c */
bool s3_keys_from_profile(const struct key_search *search);
/* sts.c. The first replaces the search's keys with those of the role. */
bool s3_assume_role(const struct key_search *search, const struct s3_role *role);
bool s3_assume_web_identity(const struct key_search *search, const struct s3_role *role,
                            const char *token_path);
/* roles.c */
bool s3_keys_from_container(const struct key_search *search);
bool s3_keys_from_instance(const struct key_search *search);
/* credentials.c */
bool s3_keys_from_environment(const struct key_search *search);
bool s3_read_token(const struct key_search *search, const char *path, const char **token);
/* The JSON that roles and credential processes answer with. Needs keys->origin. */
bool s3_keys_from_json(const struct key_search *search, struct text json);
#endif
