/* Finding files, and telling those that are still being written. */
#include <sys/stat.h>

#include "base/clock.h"
#include "brokers/sftp/sftp.h"
#include "brokers/walk.h"

/* How far the server's clock may be behind this machine's. */
#define CLOCK_SKEW_MICROS (60 * MICROS_PER_SECOND)
/* A kernel stamps files by a clock that lags by up to a tick. */
#define SETTLING_MICROS (MICROS_PER_SECOND + 20 * MICROS_PER_MILLI)

struct folder_listing {
    const char *url;
    struct arena *arena;
    struct folder_entries *entries;
    size_t seen_bytes; /* of all replies, even those with only "." */
};

static bool is_plain_file(const struct sftp_attributes *attributes)
{
    return S_ISREG(attributes->mode) || !(attributes->mode & S_IFMT);
}

/* It gets a version only if it is a plain file, and the server has said enough. */
static struct folder_entry entry_of(struct arena *arena, const char *name,
                                    const struct sftp_attributes *attributes)
{
    struct folder_entry entry = { name, ENTRY_FILE, .size = attributes->size };

    if (S_ISDIR(attributes->mode))
        entry.kind = ENTRY_FOLDER;
    else if (S_ISLNK(attributes->mode))
        entry.kind = ENTRY_LINK;
    else if (is_plain_file(attributes) && attributes->has_size && attributes->has_time)
        entry.version = arena_string(arena, sftp_version_of(attributes).string);
    /* The latest that it can have been. */
    entry.written_at = (attributes->modified + INT64_C(1)) * MICROS_PER_SECOND - 1;
    return entry;
}

static bool add_entries(const struct sftp_attempt *attempt, struct folder_listing *folder,
                        struct sftp_reply *reply, struct lade_error *err)
{
    struct arena *arena = folder->arena;

    if (!reply->name_count)
        return error_set(err, ERROR_IO, "the listing of \"%s\" breaks off", folder->url);
    while (reply->name_count) {
        struct sftp_attributes attributes;
        struct text name;

        if (!sftp_take_name(reply, &name, &attributes))
            return error_set(err, ERROR_IO, "the listing of \"%s\" is malformed at \"%s\"",
                             folder->url, text_preview(name).string);
        folder->seen_bytes += name.length + sizeof(struct folder_entry);
        if (text_equal(name, TEXT(".")) || text_equal(name, TEXT("..")))
            continue;
        if (!attributes.has_mode &&
            !sftp_stat(attempt, FXP_LSTAT,
                       arena_printf(arena, "%s%.*s", folder->url, TEXT_ARG(name)), &attributes,
                       err))
            return false;
        *LIST_PUSH(arena, folder->entries) =
            entry_of(arena, arena_text(arena, name).bytes, &attributes);
    }
    return broker_check_listing_size(folder->seen_bytes, err);
}

static bool read_names(const struct sftp_attempt *attempt, struct folder_listing *folder,
                       struct text handle, struct lade_error *err)
{
    const struct sftp_request request = { .type = FXP_READDIR, .subject = handle };
    bool ok = true, is_at_end = false;

    while (ok && !is_at_end) {
        struct sftp_call call;

        ok = sftp_ask(attempt, request, &call, err);
        is_at_end = ok && call.reply.status == FX_EOF;
        if (ok && !is_at_end)
            ok = sftp_expect(&call.reply, FXP_NAME, "list the folder", folder->url, err) &&
                 add_entries(attempt, folder, &call.reply, err);
        sftp_call_end(&call);
    }
    return ok;
}

/* OpenSSH lists a folder that may be read but not entered as if it were empty. */
static bool check_enterable(const struct sftp_attempt *attempt, const struct folder_listing *folder,
                            struct lade_error *err)
{
    const char *itself = arena_printf(folder->arena, "%s.", folder->url);
    struct sftp_call call;
    bool ok = sftp_ask(attempt, sftp_request_for(attempt, FXP_STAT, itself), &call, err);

    if (ok && call.reply.status == FX_PERMISSION_DENIED)
        ok = sftp_expect(&call.reply, FXP_ATTRS, "list the folder", folder->url, err);
    sftp_call_end(&call);
    return ok;
}

/* A listing cannot go on where it broke off, so each attempt starts it afresh. */
static bool try_listing(const struct sftp_attempt *attempt, void *context, struct lade_error *err)
{
    struct folder_listing *folder = context;
    struct sftp_call opening;
    bool ok = sftp_ask(attempt, sftp_request_for(attempt, FXP_OPENDIR, folder->url), &opening, err);

    *folder->entries = (struct folder_entries){ 0 };
    folder->seen_bytes = 0;
    if (ok && sftp_expect(&opening.reply, FXP_HANDLE, "list the folder", folder->url, err))
        ok = read_names(attempt, folder, opening.reply.data, err) &&
             (folder->seen_bytes || check_enterable(attempt, folder, err));
    else if (ok)
        ok = err->code == ERROR_NOT_FOUND;
    sftp_call_end(&opening);
    return ok;
}

static bool list_folder(struct broker *broker, const char *url, struct arena *arena,
                        struct folder_entries *entries, struct lade_error *err)
{
    return sftp_retry(broker, broker->settings->cancel, try_listing,
                      &(struct folder_listing){ url, arena, entries, 0 }, err);
}

struct lookup {
    const char *url;
    struct sftp_attributes attributes;
};

static bool try_lookup(const struct sftp_attempt *attempt, void *context, struct lade_error *err)
{
    struct lookup *lookup = context;

    return sftp_stat(attempt, FXP_STAT, lookup->url, &lookup->attributes, err);
}

static bool add_entry(const char *url, const struct folder_entry *entry,
                      struct broker_listing *listing, struct lade_error *err)
{
    return broker_listing_add(
        listing,
        (struct file_entry){ url, entry->size, entry->version, .written_at = entry->written_at },
        err);
}

static bool add_file(struct broker *broker, const char *url, const struct folder_entry *listed,
                     struct broker_listing *listing, struct lade_error *err)
{
    struct lookup lookup = { .url = url };
    struct arena arena = { 0 };

    if (listed && listed->kind == ENTRY_FOLDER)
        return true;
    if (listed && listed->version)
        return add_entry(url, listed, listing, err);
    /* A name that was listed and cannot be followed is a broken link: its data is missing. */
    if (!sftp_retry(broker, broker->settings->cancel, try_lookup, &lookup, err))
        return !listed && err->code == ERROR_NOT_FOUND;
    if (S_ISDIR(lookup.attributes.mode))
        return true;
    if (!is_plain_file(&lookup.attributes))
        return listed || error_set(err, ERROR_REFUSED, "\"%s\" is not a plain file", url);
    const struct folder_entry entry = entry_of(&arena, NULL, &lookup.attributes);
    const bool ok = entry.version
                        ? add_entry(url, &entry, listing, err)
                        : error_set(err, ERROR_UNSUPPORTED,
                                    "the server gives no size or no time for \"%s\"", url);

    arena_free(&arena);
    return ok;
}

static struct tree tree_of(struct broker *broker)
{
    return (struct tree){ broker, broker->root, list_folder, add_file };
}

static bool may_be_new(const struct file_entry *file, int64_t now)
{
    return file->written_at > now - CLOCK_SKEW_MICROS;
}

/*
 * Times have whole seconds, so a write in the second of the last one may leave the version as it
 * is. A second after the listing, whatever the server's clock says, any write changes the version.
 * Only then may a file be read.
 */
bool sftp_list(struct broker *broker, struct broker_listing *listing, struct lade_error *err)
{
    const struct tree tree = tree_of(broker);
    const size_t first = listing->files->count;
    const int64_t now = clock_now();

    if (!tree_walk(&tree, broker->path, listing, err))
        return false;
    for (size_t i = first; i < listing->files->count; i++)
        if (may_be_new(&listing->files->items[i], now))
            return cancel_sleep(broker->settings->cancel, SETTLING_MICROS, err);
    return true;
}

void sftp_hint(struct broker *broker, struct lade_error *err)
{
    const struct tree tree = tree_of(broker);

    tree_hint(&tree, broker->path, err);
}

static bool try_check(const struct sftp_attempt *attempt, void *file, struct lade_error *err)
{
    return sftp_check_version(attempt, file, err);
}

/* Any other failure is met again when the file is read. */
bool sftp_sees_writing(struct broker *broker, const struct file_entry *file)
{
    struct sftp *sftp = (struct sftp *)broker;
    struct file_entry listed = *file;
    struct lade_error err;

    if (sftp->is_out_of_reach || !may_be_new(file, clock_now()))
        return false;
    if (sftp_retry(broker, broker->settings->cancel, try_check, &listed, &err))
        return false;
    sftp->is_out_of_reach = err.code == ERROR_UNAVAILABLE;
    return err.code == ERROR_DATA || err.code == ERROR_NOT_FOUND;
}
