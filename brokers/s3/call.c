/* Signs requests to S3, and puts its refusals in words. */
#include <openssl/sha.h>

#include "base/memory.h"
#include "brokers/s3/s3.h"

#define TYPE_HEADER "Content-Type"

const char *s3_sha256_in_hex(struct arena *arena, struct text bytes)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    struct buffer hex = { 0 };

    SHA256((const unsigned char *)bytes.bytes, bytes.length, digest);
    buffer_add_hex(&hex, digest, sizeof digest);
    return buffer_finish(&hex, arena).bytes;
}

static bool sign_v4(struct s3_call *call, struct lade_error *err)
{
    struct web_call *base = &call->base;
    const char *digest;

    if (!call->long_body)
        digest = s3_sha256_in_hex(&base->arena, call->body);
    else if (!spill_buffer_sha256(call->long_body, 0, base->cancel, &base->arena, &digest, err))
        return false;
    web_add_header(base, "x-amz-content-sha256", digest);
    if (call->is_copy)
        s3_sign_copy(call, digest);
    else
        s3_keys_sign(&call->keys, call->s3->region, "s3", base);
    return true;
}

static bool prepare(struct web_call *base, struct lade_error *err)
{
    struct s3_call *call = (struct s3_call *)base;
    struct arena *arena = &base->arena;

    call->answer = NULL;
    if (call->guarded && !objects_check_version(&call->s3->base, call->guarded, err))
        return false;
    if (!s3_credentials_get(&call->s3->credentials, base->cancel, arena, &call->keys, err))
        return false;
    base->request.is_sent_once = call->guarded != NULL;
    base->request.method = call->method;
    base->request.body = call->body;
    base->request.long_body = call->long_body;
    base->request.url =
        arena_printf(arena, "%s%s%s%s", call->s3->bucket_url, web_encode(arena, call->key, "/"),
                     call->query ? "?" : "", call->query ? call->query : "");
    properties_append(&base->request.headers, &call->headers, arena);
    if ((call->body.bytes || call->long_body) && !property_find(&call->headers, TYPE_HEADER))
        web_add_header(base, TYPE_HEADER, "application/octet-stream");
    if (call->s3->requester_pays)
        web_add_header(base, "x-amz-request-payer", "requester");
    if (call->asks_for_gzip)
        web_add_header(base, "Accept-Encoding", "gzip");
    download_add_range(base);
    if (!call->keys.access)
        return true;
    return call->s3->signs_v2 ? s3_sign_v2(call, err) : sign_v4(call, err);
}

static bool has_code(const struct s3_call *call, const char *code)
{
    return node_is(call->answer, "Code", code);
}

static bool explain_region(const struct s3_call *call, struct lade_error *err)
{
    const struct s3 *s3 = call->s3;
    const char *region = node_text(call->answer, "Region");
    long status = call->base.response.status;
    bool is_redirect = status == 301 || status == 307;

    region = region && *region ? region : web_header(&call->base, "x-amz-bucket-region");
    if (!is_redirect && !has_code(call, "AuthorizationHeaderMalformed") &&
        !has_code(call, "InvalidRegion") && !has_code(call, "IllegalLocationConstraintException"))
        return false;
    if (region && strcmp(region, s3->region) != 0) {
        error_set(err, ERROR_REFUSED, "bucket \"%s\" is in region \"%s\", not \"%s\"", s3->bucket,
                  text_preview(text_of(region)).string, s3->region);
        error_hint(err, "Correct \"s3.region\", and \"s3.endpoint\" if it names a region.");
    } else if (is_redirect) {
        error_set(err, ERROR_REFUSED, "the store redirects bucket \"%s\" to another endpoint",
                  s3->bucket);
        error_hint(err,
                   "Credentials follow no redirect. Correct \"s3.endpoint\" and \"s3.region\".");
    } else {
        error_set(err, ERROR_REFUSED, "the store does not accept the region \"%s\"", s3->region);
        error_hint(err, "Correct \"s3.region\".");
    }
    return true;
}

static bool explain_credentials(const struct s3_call *call, struct lade_error *err)
{
    static const struct {
        const char *code, *cause, *hint;
    } faults[] = {
        { "InvalidAccessKeyId", "the store does not know the access key",
          "Check \"s3.access_key\", and that \"s3.endpoint\" is the store that issued it." },
        { "SignatureDoesNotMatch", "the secret key does not fit the access key",
          "Check \"s3.secret_key\". An old store may need \"s3.signature_version\"=\"2\"." },
        { "InvalidToken", "the session token is not valid", "Check \"s3.session_token\"." },
        { "InvalidTokenId", "the session token is not valid", "Check \"s3.session_token\"." },
        { "ExpiredToken", "the session token has expired", "Get new credentials." },
    };

    for (size_t i = 0; i < COUNT(faults); i++) {
        if (has_code(call, faults[i].code)) {
            error_set(err, ERROR_REFUSED, "%s (%s); the credentials came from %s", faults[i].cause,
                      faults[i].code, call->keys.origin);
            error_hint(err, "%s", faults[i].hint);
            return true;
        }
    }
    return false;
}

static const char *message_of(struct s3_call *call)
{
    return s3_describe_refusal(&call->base, node_text(call->answer, "Code"),
                               node_text(call->answer, "Message"), &call->keys);
}

static void explain_denial(struct s3_call *call, struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "access to \"%s%s\" is denied (%s)", call->s3->base.root,
              call->key, message_of(call));
    if (!call->keys.access)
        error_hint(err, "No credentials were used. Give \"s3.access_key\" and \"s3.secret_key\".");
    else
        error_hint(err, "The credentials from %s need the right to %s.%s", call->keys.origin,
                   call->method ? "write it"
                   : *call->key ? "read it. It may also not exist"
                                : "list the bucket",
                   call->s3->requester_pays
                       ? ""
                       : " If the bucket bills its users, set \"s3.requester_pays\".");
}

static void explain(struct web_call *base, struct lade_error *err)
{
    struct s3_call *call = (struct s3_call *)base;
    const char *url = arena_printf(&base->arena, "%s%s", call->s3->base.root, call->key);
    long status = base->response.status;

    call->answer = document_from_xml(&base->arena, base->response.body);
    base->may_retry |= has_code(call, "RequestTimeout") || has_code(call, "SlowDown") ||
                       has_code(call, "InternalError") ||
                       has_code(call, "ConditionalRequestConflict");
    /* This machine's clock may be behind the store's. */
    if (has_code(call, "ExpiredToken") && call->keys.expires) {
        s3_credentials_expire(&call->s3->credentials, &call->keys);
        base->may_retry = true;
    }
    if (explain_region(call, err) || explain_credentials(call, err))
        return;
    if (has_code(call, "RequestTimeTooSkewed")) {
        const char *date = web_header(base, "Date");

        error_set(err, ERROR_REFUSED, "this machine's clock is too far from the store's");
        error_hint(err, "Set the clock. The store's time is %s.",
                   text_preview(text_of(date ? date : "not known")).string);
    } else if (has_code(call, "NoSuchBucket")) {
        error_set(err, ERROR_REFUSED, "bucket \"%s\" does not exist", call->s3->bucket);
        error_hint(err, "Check its name and \"s3.endpoint\". Some stores need "
                        "\"use_path_style\"=\"true\".");
    } else if (has_code(call, "InvalidObjectState")) {
        error_set(err, ERROR_REFUSED, "object \"%s\" is archived, so it cannot be read (%s)", url,
                  message_of(call));
        error_hint(err, "Restore it in the store first, or narrow the pattern.");
    } else if (download_missed_its_file(base)) {
        error_file_changed(err, url);
    } else if (status == 401 || status == 403) {
        explain_denial(call, err);
    } else {
        error_set(err, status >= 400 && !base->may_retry ? ERROR_REFUSED : ERROR_IO,
                  "the store failed a request for \"%s\" (%s)", url, message_of(call));
    }
}

/* Google's store unpacks an object that it keeps with gzip, unless the client takes that. */
static bool accept_object(struct s3_call *call, struct lade_error *err)
{
    struct web_call *base = &call->base;
    const char *stored = web_header(base, "x-goog-stored-content-encoding");

    if (download_accept(base, err))
        return true;
    if (!stored || !text_is(text_of(stored), "gzip") || web_header(base, "Content-Encoding"))
        return false;
    base->may_retry = !call->asks_for_gzip;
    base->spare_attempts = 1;
    call->asks_for_gzip = true;
    error_set(err, ERROR_IO, "the store unpacks the gzip of \"%s\", so it is not what was listed",
              base->download->file->url);
    return error_hint(err, "Store it without the Content-Encoding, or name it without a wildcard.");
}

static bool accept(struct web_call *base, struct lade_error *err)
{
    struct s3_call *call = (struct s3_call *)base;

    if (!call->query && !call->method)
        return accept_object(call, err);
    call->answer = document_from_xml(&base->arena, base->response.body);
    if (!call->answer || strcmp(call->answer->name, "Error") != 0)
        return true;
    /* A write, such as the joining of parts, can fail after its status has gone out. */
    explain(base, err);
    return false;
}

struct s3_call s3_call_for(struct s3 *s3, const char *key)
{
    static const struct web_call_methods methods = { prepare, accept, explain };

    return (struct s3_call){
        .base = { .methods = &methods, .client = &s3->client, .cancel = s3->base.settings->cancel },
        .s3 = s3,
        .key = key,
    };
}

bool s3_is_not_implemented(const struct s3_call *call)
{
    return call->base.response.status == 501 || has_code(call, "NotImplemented");
}

void s3_call_end(struct s3_call *call)
{
    arena_free(&call->base.arena);
}
