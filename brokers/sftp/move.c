/*
 * Removing and moving a file that was loaded. SFTP cannot make either depend on a version, so the
 * check is the last request before the act, and one round trip lies between them.
 */
#include <sys/stat.h>

#include "brokers/sftp/sftp.h"

struct change {
    const struct file_entry *file;
    const char *to;
    bool was_sent; /* by an earlier attempt, whose reply was lost */
};

static bool order(const struct sftp_attempt *attempt, struct sftp_request request, const char *verb,
                  const char *url, struct lade_error *err)
{
    struct sftp_call call;
    const bool ok = sftp_ask(attempt, request, &call, err) &&
                    sftp_expect(&call.reply, FXP_STATUS, verb, url, err);

    if (!ok && err->code == ERROR_IO && call.reply.status == FX_PERMISSION_DENIED)
        error_hint(err, "Ask the server's owner for that right.");
    sftp_call_end(&call);
    return ok;
}

static bool try_remove(const struct sftp_attempt *attempt, void *context, struct lade_error *err)
{
    struct change *change = context;
    const char *url = change->file->url;

    if (!sftp_check_version(attempt, change->file, err))
        return change->was_sent && err->code == ERROR_NOT_FOUND;
    change->was_sent = true;
    return order(attempt, sftp_request_for(attempt, FXP_REMOVE, url), "remove", url, err);
}

bool sftp_remove_version(struct broker *broker, const struct file_entry *file,
                         struct lade_error *err)
{
    return sftp_retry(broker, broker->settings->cancel, try_remove,
                      &(struct change){ .file = file }, err);
}

/* Makes the folders that lead to the URL. */
static bool make_parents(const struct sftp_attempt *attempt, struct arena *arena, const char *url,
                         struct lade_error *err)
{
    const size_t length = (size_t)(strrchr(url, '/') - url);
    const char *parent = arena_text(arena, (struct text){ url, length }).bytes;
    struct sftp_attributes attributes;
    struct lade_error ignored;

    if (length < strlen(attempt->sftp->base.root))
        return true;
    if (sftp_stat(attempt, FXP_STAT, parent, &attributes, err))
        return true;
    if (err->code != ERROR_NOT_FOUND || !make_parents(attempt, arena, parent, err))
        return false;
    if (order(attempt, sftp_request_for(attempt, FXP_MKDIR, parent), "make the folder", parent,
              err))
        return true;
    /* Another load may have made it meanwhile. */
    return sftp_stat(attempt, FXP_STAT, parent, &attributes, &ignored);
}

/* The protocol forbids a rename to overwrite, but not every server obeys. */
static bool check_absent(const struct sftp_attempt *attempt, const char *url,
                         struct lade_error *err)
{
    struct sftp_attributes attributes;

    if (sftp_stat(attempt, FXP_LSTAT, url, &attributes, err))
        return error_file_exists(err, url);
    return err->code == ERROR_NOT_FOUND;
}

static bool rename_file(const struct sftp_attempt *attempt, const char *from, const char *to,
                        struct lade_error *err)
{
    struct sftp_request request = sftp_request_for(attempt, FXP_RENAME, from);

    request.new_path = sftp_request_for(attempt, FXP_RENAME, to).subject;
    return order(attempt, request, "move", from, err);
}

/* A file that was replaced between the check and the rename has not been loaded. */
static bool check_moved(const struct sftp_attempt *attempt, const struct change *change,
                        struct lade_error *err)
{
    const struct file_entry *file = change->file;
    struct sftp_attributes moved;
    struct lade_error ignored;

    /* It may have been taken from there already, or the folder may be closed to readers. */
    if (!sftp_stat(attempt, FXP_LSTAT, change->to, &moved, err))
        return err->code == ERROR_NOT_FOUND || err->code == ERROR_IO;
    if (S_ISLNK(moved.mode) || !strcmp(sftp_version_of(&moved).string, file->version))
        return true;
    /* A server that renames by copying gives a new time. Moved back, the file would seem new. */
    if (moved.size != file->size && check_absent(attempt, file->url, &ignored) &&
        rename_file(attempt, change->to, file->url, &ignored))
        return error_file_changed(err, file->url);
    error_set(err, ERROR_IO, "\"%s\" was moved to \"%s\", but has another size or time there",
              file->url, change->to);
    return error_hint(err, "If it was replaced at that moment, its new rows are not loaded. Some "
                           "servers give every file that they move a new time.");
}

static bool prepare_place(const struct sftp_attempt *attempt, const char *to,
                          struct lade_error *err)
{
    struct arena arena = { 0 };
    const bool ok = check_absent(attempt, to, err) && make_parents(attempt, &arena, to, err);

    /* That code is for a file that is gone. */
    if (!ok && err->code == ERROR_NOT_FOUND)
        err->code = ERROR_IO;
    arena_free(&arena);
    return ok;
}

/* OpenSSH says only "Failure" if the name is taken, and "No such file" for either end. */
static bool explain_refusal(const struct sftp_attempt *attempt, const struct change *change,
                            struct lade_error *err)
{
    struct lade_error check;

    if (err->code != ERROR_IO && err->code != ERROR_NOT_FOUND)
        return false;
    if (!sftp_check_version(attempt, change->file, &check) ||
        !check_absent(attempt, change->to, &check)) {
        *err = check;
        return false;
    }
    err->code = ERROR_IO;
    return error_hint(err,
                      "\"%s\" must be in a folder that the user may write to, on the same file "
                      "system.",
                      change->to);
}

static bool try_move(const struct sftp_attempt *attempt, void *context, struct lade_error *err)
{
    struct change *change = context;
    const struct file_entry *file = change->file;

    if (!sftp_check_version(attempt, file, err))
        return change->was_sent && err->code == ERROR_NOT_FOUND &&
               check_moved(attempt, change, err);
    if (!prepare_place(attempt, change->to, err))
        return false;
    if (!sftp_check_version(attempt, file, err))
        return false;
    change->was_sent = true;
    if (!rename_file(attempt, file->url, change->to, err))
        return explain_refusal(attempt, change, err);
    return check_moved(attempt, change, err);
}

bool sftp_move_version(struct broker *broker, const struct file_entry *file, const char *to,
                       struct lade_error *err)
{
    return sftp_retry(broker, broker->settings->cancel, try_move,
                      &(struct change){ .file = file, .to = to }, err);
}
