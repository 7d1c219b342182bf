/*
 * Signature version 4 for the requests of a copy. libcurl signs all others, but 7.88 sorts a header
 * after those whose names it begins, such as x-amz-copy-source after x-amz-copy-source-range.
 */
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <strings.h>
#include <time.h>

#include "base/clock.h"
#include "brokers/s3/s3.h"

static int compare_headers(const void *a, const void *b)
{
    return strcasecmp(((const struct property *)a)->key, ((const struct property *)b)->key);
}

static void add_canonical_headers(struct arena *arena, struct properties *headers,
                                  struct buffer *lines, struct buffer *names)
{
    qsort(headers->items, headers->count, sizeof *headers->items, compare_headers);
    for (size_t i = 0; i < headers->count; i++) {
        const char *name = web_lower_case(arena, headers->items[i].key);

        buffer_printf(names, "%s%s", i ? ";" : "", name);
        buffer_printf(lines, "%s:", name);
        for (const char *at = headers->items[i].value; *at; at++)
            if (at[0] != ' ' || at[1] != ' ')
                buffer_add_char(lines, *at);
        buffer_add_char(lines, '\n');
    }
}

/* Each text is hashed with the result of the one before as its key. */
static const char *chain_of_hmacs(struct arena *arena, struct text key, const char *const *texts)
{
    struct buffer hex = { 0 };

    for (; *texts; texts++) {
        unsigned char *digest = arena_alloc(arena, SHA256_DIGEST_LENGTH);

        HMAC(EVP_sha256(), key.bytes, (int)key.length, (const unsigned char *)*texts,
             strlen(*texts), digest, NULL);
        key = (struct text){ (const char *)digest, SHA256_DIGEST_LENGTH };
    }
    buffer_add_hex(&hex, key.bytes, key.length);
    return buffer_finish(&hex, arena).bytes;
}

static const char *timestamp(struct arena *arena)
{
    time_t now = clock_now() / MICROS_PER_SECOND;
    struct tm parts;
    char text[32];

    strftime(text, sizeof text, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &parts));
    return arena_string(arena, text);
}

void s3_sign_copy(struct s3_call *call, const char *digest)
{
    struct web_call *base = &call->base;
    struct arena *arena = &base->arena;
    struct url url = url_split(base->request.url);
    struct buffer lines = { 0 }, names = { 0 };
    const char *region = call->s3->region;
    const char *now = timestamp(arena);
    const char *day = arena_printf(arena, "%.8s", now);

    web_add_header(base, "Host", arena_text(arena, url.host).bytes);
    web_add_header(base, "x-amz-date", now);
    if (call->keys.token)
        web_add_header(base, "x-amz-security-token", call->keys.token);
    add_canonical_headers(arena, &base->request.headers, &lines, &names);

    const char *request =
        arena_printf(arena, "%s\n%.*s\n%.*s\n%s\n%s\n%s", call->method, TEXT_ARG(url.path),
                     TEXT_ARG(url.query), buffer_string(&lines), buffer_string(&names), digest);
    const char *scope = arena_printf(arena, "%s/%s/s3/aws4_request", day, region);
    const char *summary = arena_printf(arena, "AWS4-HMAC-SHA256\n%s\n%s\n%s", now, scope,
                                       s3_sha256_in_hex(arena, text_of(request)));
    const char *signature =
        chain_of_hmacs(arena, text_of(arena_printf(arena, "AWS4%s", call->keys.secret)),
                       (const char *[]){ day, region, "s3", "aws4_request", summary, NULL });

    web_add_header(base, "Authorization",
                   arena_printf(arena,
                                "AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                                call->keys.access, scope, buffer_string(&names), signature));
    buffer_free(&lines);
    buffer_free(&names);
}
