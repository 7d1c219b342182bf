/* Azure's Shared Key authorization. */
#include <inttypes.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "brokers/azure/azure.h"

const char *azure_base64(struct arena *arena, struct text bytes)
{
    char *encoded = arena_alloc(arena, (bytes.length + 2) / 3 * 4 + 1);

    EVP_EncodeBlock((unsigned char *)encoded, (const unsigned char *)bytes.bytes,
                    (int)bytes.length);
    return encoded;
}

/* The service sorts an underscore, which the name of metadata may hold, before the digits. */
static int compare_headers(const void *a, const void *b)
{
    const char *left = ((const struct property *)a)->key;
    const char *right = ((const struct property *)b)->key;

    while (*left && *left == *right)
        left++, right++;
    return (*left == '_' ? 1 : *left) - (*right == '_' ? 1 : *right);
}

static void add_standard_headers(struct buffer *out, const struct web_request *request)
{
    static const char *const signed_headers[] = {
        "Content-Encoding",
        "Content-Language",
        "Content-Length",
        "Content-MD5",
        "Content-Type",
        "Date",
        "If-Modified-Since",
        "If-Match",
        "If-None-Match",
        "If-Unmodified-Since",
        "Range",
    };
    uint64_t length = request->long_body ? request->long_body->size : request->body.length;

    for (size_t i = 0; i < COUNT(signed_headers); i++) {
        const char *value = property_string(&request->headers, signed_headers[i]);

        /* libcurl adds the length. One of 0 is signed as none. */
        if (length && !strcmp(signed_headers[i], "Content-Length"))
            buffer_printf(out, "%" PRIu64, length);
        buffer_printf(out, "%s\n", value ? value : "");
    }
}

static void add_own_headers(struct buffer *out, const struct properties *headers,
                            struct arena *arena)
{
    struct properties own = { 0 };

    for (size_t i = 0; i < headers->count; i++) {
        const char *name = web_lower_case(arena, headers->items[i].key);

        if (text_starts_with(text_of(name), TEXT("x-ms-")))
            *LIST_PUSH(arena, &own) = (struct property){ name, .value = headers->items[i].value };
    }
    if (own.count)
        qsort(own.items, own.count, sizeof *own.items, compare_headers);
    for (size_t i = 0; i < own.count; i++)
        buffer_printf(out, "%s:%s\n", own.items[i].key, own.items[i].value);
}

/* The path is signed as it is sent, but the values of the query decoded. */
static void add_resource(struct buffer *out, const char *account, struct url url,
                         struct arena *arena)
{
    buffer_printf(out, "/%s%.*s", account, TEXT_ARG(url.path));
    for (const char *at = url.query.bytes; *at; at += *at == '&') {
        struct text name = { at, strcspn(at, "=") };
        struct text value = { at + name.length + 1, strcspn(at + name.length + 1, "&") };

        buffer_printf(out, "\n%.*s:%s", TEXT_ARG(name), url_decode(arena, value, '+'));
        at = value.bytes + value.length;
    }
}

const char *azure_string_to_sign(const char *account, const struct web_request *request,
                                 struct arena *arena)
{
    struct buffer text = { 0 };

    buffer_printf(&text, "%s\n", request->method);
    add_standard_headers(&text, request);
    add_own_headers(&text, &request->headers, arena);
    add_resource(&text, account, url_split(request->url), arena);
    return buffer_finish(&text, arena).bytes;
}

void azure_sign(const struct azure *azure, struct web_call *call)
{
    struct arena *arena = &call->arena;
    const char *text = azure_string_to_sign(azure->account, &call->request, arena);
    char digest[SHA256_DIGEST_LENGTH];

    HMAC(EVP_sha256(), azure->key.bytes, (int)azure->key.length, (const unsigned char *)text,
         strlen(text), (unsigned char *)digest, NULL);
    web_add_header(call, "Authorization",
                   arena_printf(arena, "SharedKey %s:%s", azure->account,
                                azure_base64(arena, (struct text){ digest, sizeof digest })));
}
