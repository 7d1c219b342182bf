/* Reading a file in ranges. A read cannot be tied to a version, so each is vouched for afterwards.
 */
#include "base/memory.h"
#include "brokers/sftp/sftp.h"
#include "brokers/web/read_ahead.h"

/* The most that every server must give for one request. */
#define BLOCK_BYTES (32 * KiB)
#define BLOCKS_IN_FLIGHT 32

struct range {
    const struct sftp_attempt *attempt;
    struct download *download;
    struct text handle;
};

static void ask_for(const struct range *range, uint64_t offset, uint64_t end,
                    struct sftp_call *call)
{
    const struct sftp_request request = { .type = FXP_READ,
                                          .subject = range->handle,
                                          .offset = offset,
                                          .length = (uint32_t)(end - offset) };

    sftp_call_start(call, range->attempt->connection, &request);
}

static bool error_wrong_size(const struct file_entry *file, const char *comparison,
                             struct lade_error *err)
{
    error_set(err, ERROR_DATA, "the server sends %s of \"%s\" than the size that it lists",
              comparison, file->url);
    return error_hint(err, "It may convert files as it sends them, or still be writing this one.");
}

/* Takes the reply for the bytes from the download's offset to `end`, of which it may have fewer. */
static bool take_reply(const struct range *range, struct sftp_call *call, uint64_t end,
                       struct lade_error *err)
{
    struct download *download = range->download;
    const struct sftp_reply *reply = &call->reply;

    if (!sftp_call_await(call, download->cancel, err))
        return false;
    if (reply->status != FX_EOF && !sftp_expect(reply, FXP_DATA, "read", download->file->url, err))
        return false;
    if (reply->status == FX_EOF || !reply->data.length)
        return error_wrong_size(download->file, "less", err);
    if (reply->data.length > end - download->offset)
        return error_download_misplaced(err, download->file->url);
    if (!download->deliver(download, reply->data, err))
        return false;
    download->offset += reply->data.length;
    atomic_fetch_add(&range->attempt->sftp->fetched_bytes, reply->data.length);
    return true;
}

static bool take_block(const struct range *range, struct sftp_call *call, struct lade_error *err)
{
    const struct download *download = range->download;
    const uint64_t end = MIN(download->offset + BLOCK_BYTES, download->end);

    while (take_reply(range, call, end, err)) {
        sftp_call_end(call);
        if (download->offset == end)
            return true;
        ask_for(range, download->offset, end, call);
    }
    return false;
}

static bool check_nothing_follows(const struct range *range, struct sftp_call *call,
                                  struct lade_error *err)
{
    if (!sftp_call_await(call, range->download->cancel, err))
        return false;
    /* Some servers answer a read at the end with a failure. Only bytes show that there are more. */
    return call->reply.type != FXP_DATA || !call->reply.data.length ||
           error_wrong_size(range->download->file, "more", err);
}

static bool read_range(const struct range *range, struct lade_error *err)
{
    const struct download *download = range->download;
    const bool is_last = download->end == download->file->size;
    struct sftp_call calls[BLOCKS_IN_FLIGHT] = { 0 }, beyond = { 0 };
    uint64_t unasked = download->offset;
    size_t asked = 0, taken = 0;
    bool ok = true;

    while (ok) {
        for (; unasked < download->end && asked - taken < COUNT(calls); unasked += BLOCK_BYTES)
            ask_for(range, unasked, MIN(unasked + BLOCK_BYTES, download->end),
                    &calls[asked++ % COUNT(calls)]);
        if (is_last && unasked >= download->end && !beyond.connection)
            ask_for(range, download->end, download->end + 1, &beyond);
        if (taken == asked)
            break;
        ok = take_block(range, &calls[taken++ % COUNT(calls)], err);
    }
    if (ok && is_last)
        ok = check_nothing_follows(range, &beyond, err);
    for (size_t i = 0; i < COUNT(calls); i++)
        sftp_call_end(&calls[i]);
    sftp_call_end(&beyond);
    return ok;
}

static bool try_fetch(const struct sftp_attempt *attempt, void *context, struct lade_error *err)
{
    struct download *download = context;
    const struct file_entry *file = download->file;
    struct sftp_call opening;
    struct lade_error check;
    bool ok = sftp_ask(attempt, sftp_request_for(attempt, FXP_OPEN, file->url), &opening, err) &&
              sftp_expect(&opening.reply, FXP_HANDLE, "read", file->url, err) &&
              read_range(&(struct range){ attempt, download, opening.reply.data }, err);

    /* A file that has changed explains a wrong size too. */
    if (ok)
        ok = sftp_check_version(attempt, file, err);
    else if (err->code == ERROR_DATA && !sftp_check_version(attempt, file, &check))
        *err = check;
    if (!ok && err->code == ERROR_NOT_FOUND)
        error_file_changed(err, file->url);
    sftp_call_end(&opening);
    return ok;
}

static bool fetch(struct broker *broker, struct download *download, struct lade_error *err)
{
    return sftp_retry(broker, download->cancel, try_fetch, download, err);
}

bool sftp_read(struct broker *broker, const struct file_entry *file, struct stream **out,
               struct lade_error *err)
{
    const struct remote_reader reader = { broker, &((struct sftp *)broker)->limits, fetch,
                                          .has_ranges = true };
    struct download nothing = { .file = file, .cancel = broker->settings->cancel };

    /* An empty file has no range, but an upload starts as one. */
    if (!file->size && !fetch(broker, &nothing, err))
        return false;
    return read_ahead_open(&reader, file, out, err);
}
