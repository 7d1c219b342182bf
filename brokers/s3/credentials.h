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

struct s3_credentials {
    unsigned sources;
    struct s3_keys given;
    const char *profile, *metadata_endpoint;
    struct web_client *client;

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
void s3_credentials_close(struct s3_credentials *credentials);
/* From the environment or the profile, else us-east-1. */
const char *s3_default_region(const struct s3_credentials *credentials, struct arena *arena);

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
const char *s3_profile_region(const struct s3_credentials *credentials, struct arena *arena);
/* roles.c */
bool s3_keys_from_container(const struct key_search *search);
bool s3_keys_from_instance(const struct key_search *search);
/* The JSON that roles and credential processes answer with. Needs keys->origin. */
bool s3_keys_from_json(const struct key_search *search, struct text json);
#endif
