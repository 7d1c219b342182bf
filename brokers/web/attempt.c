#include "brokers/web/attempt.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/memory.h"
#include "brokers/url.h"
#include "brokers/web/connection.h"
#include "brokers/web/download.h"

#define MAX_REDIRECTS 10
#define MAX_HEADER_BYTES MiB
#define MAX_ANSWER_BYTES (16 * MiB)
#define MAX_REFUSAL_BYTES (256 * KiB)

struct transfer {
    struct web_call *call;
    struct web_connection *connection;
    struct buffer body;
    size_t header_bytes;
    uint64_t sent_bytes; /* of a long body */
    bool has_all_headers, refused_repeat;
    enum { AWAITING_BODY, TAKING_BODY, SATISFIED, FAILED } state;
    struct lade_error *err;
    char reason[CURL_ERROR_SIZE];
};

static bool is_success(const struct web_call *call)
{
    long status = call->response.status;

    /* Others, such as 202 Accepted and 204 No Content, would pass for an empty file. */
    if (call->download || call->wants_headers_only)
        return status == 200 || status == 203 || status == 206;
    return status >= 200 && status <= 299;
}

static bool status_may_pass(long status)
{
    return status == 202 || status == 408 || status == 429 || (status >= 500 && status != 501);
}

static size_t refuse_large_answer(struct transfer *transfer)
{
    transfer->state = FAILED;
    error_set(transfer->err, ERROR_LIMIT, "the server's answer is too large");
    return 0;
}

static size_t on_header(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct web_call *call = transfer->call;
    struct text line = { bytes, size * count };
    const char *colon = memchr(line.bytes, ':', line.length);

    transfer->header_bytes += line.length;
    if (transfer->header_bytes > MAX_HEADER_BYTES)
        return refuse_large_answer(transfer);
    /* Trailers look like headers too. */
    transfer->has_all_headers |= !text_trim(line).length;
    if (text_starts_with(line, TEXT("HTTP/"))) {
        transfer->has_all_headers = false;
        /* Only the last of several responses counts. */
        call->response = (struct web_response){ 0 };
        curl_easy_getinfo(transfer->connection->easy, CURLINFO_RESPONSE_CODE,
                          &call->response.status);
    } else if (colon) {
        size_t at = (size_t)(colon - line.bytes);
        struct text value = text_trim(text_slice(line, at + 1, line.length));

        *LIST_PUSH(&call->arena, &call->response.headers) = (struct property){
            .key = arena_text(&call->arena, text_slice(line, 0, at)).bytes,
            .value = arena_text(&call->arena, value).bytes,
        };
    }
    return line.length;
}

static bool accept_response(struct web_call *call, struct lade_error *err)
{
    return !call->methods->accept || call->methods->accept(call, err);
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct web_call *call = transfer->call;
    struct text text = { bytes, size * count };

    if (call->download && is_success(call)) {
        bool ok = (transfer->state == TAKING_BODY || accept_response(call, transfer->err)) &&
                  download_take(call->download, &text, transfer->err);

        transfer->state = !ok ? FAILED : text.length ? SATISFIED : TAKING_BODY;
        return transfer->state == TAKING_BODY ? size * count : 0;
    }
    buffer_add(&transfer->body, text);
    bool has_enough = is_success(call) ? call->wants_headers_only && transfer->body.length > 1
                                       : transfer->body.length > MAX_REFUSAL_BYTES;

    if (has_enough) {
        transfer->state = SATISFIED;
        return 0;
    }
    return transfer->body.length > MAX_ANSWER_BYTES ? refuse_large_answer(transfer) : text.length;
}

static size_t on_read(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    size_t got;

    if (!spill_buffer_read(transfer->call->request.long_body, transfer->sent_bytes, bytes,
                           size * count, &got, transfer->err)) {
        transfer->state = FAILED;
        return CURL_READFUNC_ABORT;
    }
    transfer->sent_bytes += got;
    return got;
}

/* libcurl sends the body again if a connection that it had kept turns out to be closed. */
static int on_seek(void *context, curl_off_t offset, int origin)
{
    ((struct transfer *)context)->sent_bytes = (uint64_t)offset;
    return origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_FAIL;
}

static int on_sending(void *context, char *address, char *own_address, int port, int own_port)
{
    struct transfer *transfer = context;
    struct web_call *call = transfer->call;

    (void)address, (void)own_address, (void)port, (void)own_port;
    transfer->refused_repeat = call->sendings > 0 && call->request.is_sent_once;
    if (transfer->refused_repeat)
        return CURL_PREREQFUNC_ABORT;
    call->sendings++;
    return CURL_PREREQFUNC_OK;
}

static void set_long_body(CURL *easy, struct transfer *transfer)
{
    curl_easy_setopt(easy, CURLOPT_POST, 1L);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE,
                     (curl_off_t)transfer->call->request.long_body->size);
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, on_read);
    curl_easy_setopt(easy, CURLOPT_READDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, on_seek);
    curl_easy_setopt(easy, CURLOPT_SEEKDATA, transfer);
}

/* Doris's jobs name timeouts of a second or three. Each retry doubles one that is so short. */
static int64_t patience(const struct web_call *call, int64_t millis, int64_t usual)
{
    return MAX(millis, MIN(millis << MIN(call->attempt, 20), usual));
}

static void set_transport(CURL *easy, const struct web_call *call)
{
    const struct web_client *client = call->client;
    bool is_secure = text_is(url_split(call->request.url).scheme, "https");

    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    /* A name that is still being resolved is left to its thread, and not waited for. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, is_secure ? "https" : "http,https");
    /* Ranges go faster on a connection each than multiplexed on one. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)(256 * KiB));
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS,
                     (long)patience(call, client->connect_millis, DEFAULT_CONNECT_MILLIS));
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, client->verifies_tls ? 1L : 0L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, client->verifies_tls ? 2L : 0L);
    if (client->ca_file) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, client->ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
}

static void set_request(CURL *easy, const struct web_request *request)
{
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, request->follows_redirects ? 0L : 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->method && !strcmp(request->method, "HEAD"))
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    if (request->body.bytes) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.length);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body.bytes);
    }
    curl_easy_setopt(easy, CURLOPT_USERNAME, request->negotiates ? "" : request->user);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, request->password);
    if (request->aws_signature)
        curl_easy_setopt(easy, CURLOPT_AWS_SIGV4, request->aws_signature);
    if (request->negotiates) {
        curl_easy_setopt(easy, CURLOPT_HTTPAUTH, CURLAUTH_NEGOTIATE);
        /* The identity may stick to the socket, and the next call may have another. */
        curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
    }
    curl_easy_setopt(easy, CURLOPT_FOLLOWLOCATION, request->follows_redirects ? 1L : 0L);
    curl_easy_setopt(easy, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    if (request->avoids_proxy)
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
}

/* Changes whenever the transfer gets on. It is 0 while connecting, which libcurl times itself. */
static curl_off_t progress_of(const struct transfer *transfer)
{
    static const CURLINFO counters[] = { CURLINFO_PRETRANSFER_TIME_T, CURLINFO_SIZE_UPLOAD_T,
                                         CURLINFO_SIZE_DOWNLOAD_T };
    curl_off_t sum = (curl_off_t)transfer->header_bytes;

    for (size_t i = 0; i < COUNT(counters); i++) {
        curl_off_t value = 0;

        curl_easy_getinfo(transfer->connection->easy, counters[i], &value);
        sum += value;
    }
    return sum;
}

static CURLcode drive(struct transfer *transfer)
{
    const struct web_call *call = transfer->call;
    CURLM *multi = transfer->connection->multi;
    int64_t limit = patience(call, call->client->silence_millis, DEFAULT_SILENCE_MILLIS);
    int64_t last_heard = 0;
    int running;

    for (curl_off_t before = 0; curl_multi_perform(multi, &running) == CURLM_OK && running;) {
        curl_off_t progress = progress_of(transfer);

        if (progress != before || !progress)
            last_heard = clock_steady();
        before = progress;
        if (clock_steady() - last_heard > limit * MICROS_PER_MILLI) {
            snprintf(transfer->reason, sizeof transfer->reason,
                     "nothing came for %" PRId64 " ms, so the request timed out", limit);
            return CURLE_OPERATION_TIMEDOUT;
        }
        if (!cancel_check(call->cancel, transfer->err)) {
            transfer->state = FAILED;
            return CURLE_ABORTED_BY_CALLBACK;
        }
        curl_multi_poll(multi, NULL, 0, CANCEL_POLL_MILLIS, NULL);
    }
    const CURLMsg *message = curl_multi_info_read(multi, &running);

    return message ? message->data.result : CURLE_FAILED_INIT;
}

static CURLcode perform(struct transfer *transfer)
{
    struct web_call *call = transfer->call;
    struct web_connection *connection = transfer->connection = web_connection_borrow();
    const struct properties *headers = &call->request.headers;
    struct curl_slist *lines = NULL;
    CURL *easy = connection->easy;

    for (size_t i = 0; i < headers->count; i++)
        lines = curl_slist_append(lines, arena_printf(&call->arena, "%s: %s", headers->items[i].key,
                                                      headers->items[i].value));
    set_transport(easy, call);
    set_request(easy, &call->request);
    if (call->request.long_body)
        set_long_body(easy, transfer);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, lines);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->reason);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_sending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    curl_multi_add_handle(connection->multi, easy);
    CURLcode code = drive(transfer);

    curl_multi_remove_handle(connection->multi, easy);
    web_connection_return(connection);
    curl_slist_free_all(lines);
    call->response.body = buffer_finish(&transfer->body, &call->arena);
    return code;
}

static bool may_pass(CURLcode code)
{
    static const CURLcode passing[] = {
        CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_CONNECT, CURLE_SSL_CONNECT_ERROR,
        CURLE_OPERATION_TIMEDOUT,   CURLE_SEND_ERROR,      CURLE_RECV_ERROR,
        CURLE_GOT_NOTHING,          CURLE_PARTIAL_FILE,    CURLE_WEIRD_SERVER_REPLY,
    };

    for (size_t i = 0; i < COUNT(passing); i++)
        if (code == passing[i])
            return true;
    return false;
}

static bool explain_transport(const struct transfer *transfer, CURLcode code)
{
    struct web_call *call = transfer->call;
    struct lade_error *err = transfer->err;
    const char *family = call->client->family;

    call->may_retry = may_pass(code);
    error_set(err, ERROR_IO, "the request to %.*s failed: %s",
              TEXT_ARG(url_split(call->request.url).host),
              *transfer->reason ? transfer->reason : curl_easy_strerror(code));
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        error_hint(err,
                   "Name the authority that signed the server's certificate in \"%s.ca_file\", or "
                   "do without the check with \"%s.verify_tls\"=\"false\".",
                   family, family);
    else if (code == CURLE_SSL_CONNECT_ERROR)
        error_hint(err, "If the server does not speak TLS, its address must say so: http://.");
    else if (code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_CONNECT)
        error_hint(err, "Check the address, and that the server is running.");
    else if (code == CURLE_UNSUPPORTED_PROTOCOL && call->response.status)
        error_hint(err, "A redirect may lead only to https, or from http to http.");
    return false;
}

static bool check_headers(const struct properties *headers, struct lade_error *err)
{
    for (size_t i = 0; i < headers->count; i++)
        if (strpbrk(headers->items[i].value, "\r\n"))
            return error_set(err, ERROR_REFUSED, "the value for the header \"%s\" has a line break",
                             headers->items[i].key);
    return true;
}

bool web_attempt(struct web_call *call, struct lade_error *err)
{
    struct transfer transfer = { .call = call, .err = err };

    arena_free(&call->arena);
    call->request = (struct web_request){ 0 };
    call->response = (struct web_response){ 0 };
    call->may_retry = false;
    call->sendings = 0;
    if (!cancel_check(call->cancel, err) || !call->methods->prepare(call, err) ||
        !check_headers(&call->request.headers, err))
        return false;
    CURLcode code = perform(&transfer);

    if (transfer.state == FAILED)
        return false;
    if (transfer.refused_repeat) {
        code = CURLE_GOT_NOTHING;
        *transfer.reason = '\0';
    }
    /* libcurl takes an answer that is cut within its headers for one without a body. */
    if (code == CURLE_OK && !transfer.has_all_headers)
        code = CURLE_PARTIAL_FILE;
    if (code != CURLE_OK && transfer.state != SATISFIED)
        return explain_transport(&transfer, code);
    if (!is_success(call)) {
        call->may_retry = status_may_pass(call->response.status);
        call->methods->explain(call, err);
        return false;
    }
    /* A download's response was accepted at its first byte, if it had one. */
    if ((!call->download || transfer.state == AWAITING_BODY) && !accept_response(call, err))
        return false;
    call->may_retry = true;
    return !call->download || download_check_complete(call->download, err);
}
