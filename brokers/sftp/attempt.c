/* Questions to the server, and trying them again. */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include "brokers/sftp/sftp.h"

/* A login that was refused stays so for this broker, since more tries could lock the account. */
static bool hold_connection(struct sftp *sftp, struct sftp_connection **out, struct lade_error *err)
{
    pthread_mutex_lock(&sftp->mutex);
    if (sftp->connection && sftp_connection_is_lost(sftp->connection)) {
        sftp_connection_release(sftp->connection);
        sftp->connection = NULL;
    }
    const bool ok = sftp->connection || sftp_connection_get(&sftp->login, &sftp->connection, err);

    if (ok)
        *out = sftp_connection_hold(sftp->connection);
    pthread_mutex_unlock(&sftp->mutex);
    return ok;
}

bool sftp_retry(struct broker *broker, const struct cancel *cancel,
                bool (*work)(const struct sftp_attempt *attempt, void *context,
                             struct lade_error *err),
                void *context, struct lade_error *err)
{
    struct sftp *sftp = (struct sftp *)broker;
    uint64_t fetched = atomic_load(&sftp->fetched_bytes);

    for (unsigned failures = 1;; failures++) {
        struct sftp_attempt attempt = { .sftp = sftp, .cancel = cancel };

        if (!hold_connection(sftp, &attempt.connection, err))
            return false;
        const bool ok = work(&attempt, context, err);

        sftp_connection_release(attempt.connection);
        if (ok || err->code != ERROR_UNAVAILABLE)
            return ok;
        /* A connection that brought new bytes is not held against the server. */
        if (atomic_load(&sftp->fetched_bytes) > fetched)
            failures = 1;
        fetched = atomic_load(&sftp->fetched_bytes);
        if (failures > sftp->limits.max_retries)
            return error_out_of_retries(err, failures);
        if (!cancel_sleep(cancel, web_retry_pause(failures), err))
            return false;
    }
}

struct sftp_request sftp_request_for(const struct sftp_attempt *attempt, enum sftp_type type,
                                     const char *url)
{
    const struct text root = text_of(attempt->sftp->base.root);

    assert(text_starts_with(text_of(url), root));
    struct text path = text_of(url + root.length - 1);

    if (path.length > 1 && text_ends_with(path, TEXT("/")))
        path.length--;
    return (struct sftp_request){ .type = type, .subject = path };
}

bool sftp_ask(const struct sftp_attempt *attempt, struct sftp_request request,
              struct sftp_call *call, struct lade_error *err)
{
    sftp_call_start(call, attempt->connection, &request);
    return sftp_call_await(call, attempt->cancel, err);
}

bool sftp_expect(const struct sftp_reply *reply, enum sftp_type type, const char *verb,
                 const char *url, struct lade_error *err)
{
    const bool is_absent = reply->status == FX_NO_SUCH_FILE || reply->status == FX_NO_SUCH_PATH;

    if (reply->type == type && reply->status == FX_OK)
        return true;
    if (reply->status == FX_OK)
        return error_set(err, ERROR_IO, "cannot %s \"%s\": the server's reply does not fit", verb,
                         url);
    error_set(err, is_absent ? ERROR_NOT_FOUND : ERROR_IO,
              "cannot %s \"%s\": %s (SFTP status %" PRIu32 ")", verb, url,
              text_preview(reply->data).string, reply->status);
    if (reply->status == FX_PERMISSION_DENIED)
        error_hint(err, "Ask the server's owner for that right, or narrow the pattern.");
    return false;
}

bool sftp_stat(const struct sftp_attempt *attempt, enum sftp_type type, const char *url,
               struct sftp_attributes *out, struct lade_error *err)
{
    struct sftp_call call;
    const bool ok = sftp_ask(attempt, sftp_request_for(attempt, type, url), &call, err) &&
                    sftp_expect(&call.reply, FXP_ATTRS, "read", url, err);

    if (ok)
        *out = call.reply.attributes;
    sftp_call_end(&call);
    return ok;
}

struct sftp_version sftp_version_of(const struct sftp_attributes *attributes)
{
    struct sftp_version version;

    snprintf(version.string, sizeof version.string, "%" PRIu64 "@%" PRIu32, attributes->size,
             attributes->modified);
    return version;
}

bool sftp_check_version(const struct sftp_attempt *attempt, const struct file_entry *file,
                        struct lade_error *err)
{
    struct sftp_attributes now;

    if (!sftp_stat(attempt, FXP_STAT, file->url, &now, err))
        return false;
    return !strcmp(sftp_version_of(&now).string, file->version) ||
           error_file_changed(err, file->url);
}
