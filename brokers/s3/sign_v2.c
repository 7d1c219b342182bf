/* Signature version 2, for old stores. */
#include <inttypes.h>
#include <libs3.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "base/clock.h"
#include "brokers/s3/s3.h"

#define V2_VALID_SECONDS 900

static void start_libs3(void)
{
    S3_initialize(PACKAGE_NAME, S3_INIT_ALL, NULL);
}

/* The key as libs3 spelt it, since that is what it signed; then the signature, encoded. */
struct signed_key {
    const char *key, *signature;
};

static struct signed_key sign_with_libs3(struct s3_call *call, int64_t expires)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct arena *arena = &call->base.arena;
    /* The access key is not signed, and libs3 has too little room for a long one. */
    S3BucketContext bucket = { "-", call->s3->bucket, S3ProtocolHTTP, S3UriStylePath,
                               "-", call->keys.secret };
    char url[S3_MAX_AUTHENTICATED_QUERY_STRING_SIZE];

    pthread_once(&once, start_libs3);
    if (S3_generate_authenticated_query_string(url, &bucket, call->key, expires, NULL) !=
        S3StatusOK)
        return (struct signed_key){ 0 };
    const char *key = strchr(url + strlen("http://-/"), '/') + 1;

    return (struct signed_key){ arena_text(arena, (struct text){ key, strcspn(key, "?") }).bytes,
                                arena_string(arena, strrchr(url, '=') + 1) };
}

/* libs3 spells a space as a plus sign, which to most stores is another key. */
static struct signed_key sign_key_with_space(struct s3_call *call, int64_t expires)
{
    struct arena *arena = &call->base.arena;
    const char *key = web_encode(arena, call->key, "/"), *secret = call->keys.secret;
    const char *text =
        arena_printf(arena, "GET\n\n\n%" PRId64 "\n/%s/%s", expires, call->s3->bucket, key);
    unsigned char digest[SHA_DIGEST_LENGTH], base64[2 * SHA_DIGEST_LENGTH];

    HMAC(EVP_sha1(), secret, (int)strlen(secret), (const unsigned char *)text, strlen(text), digest,
         NULL);
    EVP_EncodeBlock(base64, digest, sizeof digest);
    return (struct signed_key){ key, web_encode(arena, (const char *)base64, "") };
}

/*
 * libs3 only signs, which it can do only for GET. The request travels like any other, as libs3's
 * own transport checks no certificate and takes a cut answer for a whole one.
 */
bool s3_sign_v2(struct s3_call *call, struct lade_error *err)
{
    struct arena *arena = &call->base.arena;
    int64_t expires = clock_now() / MICROS_PER_SECOND + V2_VALID_SECONDS;
    struct signed_key signed_key = { 0 };

    if (call->keys.token)
        return error_set(err, ERROR_UNSUPPORTED, "signature version 2 cannot use a session token");
    if (strchr(call->key, ' '))
        signed_key = sign_key_with_space(call, expires);
    else if (strlen(call->key) < S3_MAX_KEY_SIZE &&
             strlen(call->s3->bucket) < S3_MAX_BUCKET_NAME_SIZE)
        signed_key = sign_with_libs3(call, expires);
    if (!signed_key.key)
        return error_set(err, ERROR_REFUSED, "the key is too long for signature version 2");
    call->base.request.url = arena_printf(
        arena, "%s%s?AWSAccessKeyId=%s&Expires=%" PRId64 "&Signature=%s%s%s", call->s3->bucket_url,
        signed_key.key, web_encode(arena, call->keys.access, ""), expires, signed_key.signature,
        call->query ? "&" : "", call->query ? call->query : "");
    return true;
}
