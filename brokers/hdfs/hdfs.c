/* HDFS through the WebHDFS protocol, which name nodes and HttpFS gateways speak. */
#include "brokers/hdfs/hdfs.h"

#include <inttypes.h>

#include "base/clock.h"
#include "brokers/walk.h"
#include "brokers/web/document.h"
#include "brokers/web/read_ahead.h"

struct hdfs_call {
    struct web_call base;
    struct hdfs *hdfs;
    const char *url, *operation;
    const char *method;               /* NULL for GET */
    const struct file_entry *guarded; /* before each attempt, it must still be that version */
    size_t first_node;
    const struct node *answer;
};

static bool check_version(struct hdfs *hdfs, const struct file_entry *file,
                          const struct cancel *cancel, struct lade_error *err);

static size_t node_of(const struct hdfs_call *call)
{
    return (call->first_node + call->base.attempt) % call->hdfs->name_nodes.count;
}

static bool prepare(struct web_call *base, struct lade_error *err)
{
    const struct hdfs_call *call = (struct hdfs_call *)base;
    const struct hdfs *hdfs = call->hdfs;
    const struct download *download = base->download;
    struct buffer url = { 0 };

    if (call->guarded && !check_version(call->hdfs, call->guarded, base->cancel, err))
        return false;
    base->request.is_sent_once = call->guarded != NULL;
    base->request.method = call->method;
    buffer_printf(&url, "%s/webhdfs/v1/%s?op=%s", hdfs->name_nodes.items[node_of(call)],
                  web_encode(&base->arena, call->url + strlen(hdfs->base.root), "/"),
                  call->operation);
    if (download)
        buffer_printf(&url, "&offset=%" PRIu64 "&length=%" PRIu64, download->offset,
                      download->end - download->offset);
    if (hdfs->user)
        buffer_printf(&url, "&user.name=%s", web_encode(&base->arena, hdfs->user, ""));
    base->request.url = buffer_finish(&url, &base->arena).bytes;
    base->request.negotiates = !hdfs->user;
    /* The name node puts what the data node needs into the address that it redirects to. */
    base->request.follows_redirects = download;
    if (hdfs->user || kerberos_assume(hdfs->kerberos, err))
        return true;
    base->may_retry = err->code == ERROR_UNAVAILABLE;
    return false;
}

static bool error_not_webhdfs(const struct hdfs_call *call, struct lade_error *err)
{
    error_set(err, ERROR_IO, "%s does not answer as WebHDFS does (HTTP status %ld)",
              call->hdfs->name_nodes.items[node_of(call)], call->base.response.status);
    return error_hint(err, "Set \"dfs.namenode.http-address\" to the name node's web address. "
                           "It is not the RPC port that hdfs:// names.");
}

/* The answer names no range, so its length and type must show that it is the one asked for. */
static bool accept_range(struct hdfs_call *call, struct lade_error *err)
{
    struct download *download = call->base.download;
    const char *type = web_header(&call->base, "Content-Type");
    uint64_t length = download_describe(&call->base).size;

    if (length == download->end - download->offset ||
        length == download->file->size - download->offset)
        return true;
    if (length == SIZE_UNKNOWN && !(type && (strstr(type, "json") || strstr(type, "html")))) {
        download->refuses_excess = true;
        return true;
    }
    return error_download_misplaced(err, call->url);
}

static bool accept(struct web_call *base, struct lade_error *err)
{
    struct hdfs_call *call = (struct hdfs_call *)base;

    atomic_store(&call->hdfs->active_node, node_of(call));
    if (base->download)
        return accept_range(call, err);
    call->answer = document_from_json(&base->arena, base->response.body);
    /* An answer that ends with its connection may have been cut. */
    base->may_retry = !call->answer && !web_header(base, "Content-Length");
    return call->answer || error_not_webhdfs(call, err);
}

static void explain_exception(struct hdfs_call *call, const struct node *remote,
                              struct lade_error *err)
{
    const char *name = node_text(remote, "exception"), *message = node_text(remote, "message");
    bool is_absent = !strcmp(name, "FileNotFoundException");

    message = message ? message : "";
    /* A standby may wrap its refusal in a SecurityException. */
    bool is_standby = strstr(name, "StandbyException") || strstr(message, "StandbyException");

    call->base.may_retry |= is_standby || !strcmp(name, "RetriableException");
    error_set(err, is_absent ? ERROR_NOT_FOUND : ERROR_IO, "HDFS refused \"%s\": %s: %s", call->url,
              text_preview(text_of(name)).string, text_preview(text_of(message)).string);
    if (is_standby)
        error_hint(err, "No name node is active. List them all in \"dfs.ha.namenodes.NAME\".");
    else if (!strcmp(name, "AccessControlException") && call->hdfs->user)
        error_hint(err, "Set \"hadoop.username\" to a user who may %s it.",
                   call->method ? "move or remove" : "read");
}

static void explain(struct web_call *base, struct lade_error *err)
{
    struct hdfs_call *call = (struct hdfs_call *)base;
    const struct node *remote =
        node_child(document_from_json(&base->arena, base->response.body), "RemoteException");
    long status = base->response.status;

    if (node_text(remote, "exception")) {
        explain_exception(call, remote, err);
    } else if (status == 401 || status == 403) {
        error_set(err, ERROR_REFUSED, "HDFS did not accept the login (HTTP status %ld)", status);
        error_hint(err, call->hdfs->user
                            ? "If it uses Kerberos, set \"hadoop.security.authentication\"."
                            : "Run kinit or set \"hadoop.kerberos.keytab\", and call the name node "
                              "by the host name in its Kerberos principal.");
    } else if (base->may_retry) {
        error_set(err, ERROR_IO, "HDFS answered with HTTP status %ld for \"%s\"", status,
                  call->url);
    } else {
        error_not_webhdfs(call, err);
    }
}

/* Each attempt goes to the next name node, and the first round does not count as retries. */
static struct hdfs_call call_for(struct hdfs *hdfs, const char *url, const char *operation)
{
    static const struct web_call_methods methods = { prepare, accept, explain };

    return (struct hdfs_call){
        .base = { .methods = &methods,
                  .client = &hdfs->client,
                  .cancel = hdfs->base.settings->cancel,
                  .spare_attempts = (unsigned)hdfs->name_nodes.count - 1 },
        .hdfs = hdfs,
        .url = url,
        .operation = operation,
        .first_node = atomic_load(&hdfs->active_node),
    };
}

static bool is_absent(const struct hdfs_call *call, const struct lade_error *err)
{
    return call->base.response.status == 404 && err->code == ERROR_NOT_FOUND;
}

/* There is no ETag, but a file that is replaced gets a new id. */
static bool read_status(const struct node *status, struct arena *arena, struct folder_entry *entry)
{
    uint64_t id = 0, modified;

    entry->name = arena_string(arena, node_text(status, "pathSuffix"));
    entry->kind = node_is(status, "type", "DIRECTORY") ? ENTRY_FOLDER : ENTRY_FILE;
    node_number(status, "fileId", &id);
    if (!node_number(status, "length", &entry->size) ||
        !node_number(status, "modificationTime", &modified))
        return false;
    entry->written_at = (int64_t)modified * MICROS_PER_MILLI;
    entry->version =
        arena_printf(arena, "%" PRIu64 "@%" PRIu64 "#%" PRIu64, entry->size, modified, id);
    return true;
}

/* Leaves entry->version NULL if there is no such path. */
static bool get_status(struct hdfs_call *call, struct folder_entry *entry, struct lade_error *err)
{
    *entry = (struct folder_entry){ 0 };
    if (!web_call_run(&call->base, err))
        return is_absent(call, err);
    return read_status(node_child(call->answer, "FileStatus"), &call->base.arena, entry) ||
           error_not_webhdfs(call, err);
}

static bool read_page(const struct hdfs_call *call, struct arena *arena,
                      struct folder_entries *entries, uint64_t *remaining, struct lade_error *err)
{
    const struct node *page = node_child(call->answer, "DirectoryListing");
    const struct node *holder = page ? node_child(page, "partialListing") : call->answer;
    const struct node *list = node_child(node_child(holder, "FileStatuses"), "FileStatus");

    *remaining = 0;
    if (!list || (page && !node_number(page, "remainingEntries", remaining)))
        return error_not_webhdfs(call, err);
    size_t before = entries->count;

    for (const struct node *status = list->first; status; status = status->next) {
        struct folder_entry entry;

        if (!read_status(status, arena, &entry) || !entry.name)
            return error_not_webhdfs(call, err);
        /* A file lists as itself, without a name. */
        if (*entry.name)
            *LIST_PUSH(arena, entries) = entry;
    }
    /* A server that pays no heed to where a page should start would be asked for ever. */
    for (size_t i = before; before && i < entries->count; i++)
        if (!strcmp(entries->items[i].name, entries->items[before - 1].name))
            return error_not_webhdfs(call, err);
    return !*remaining || entries->count > before || error_not_webhdfs(call, err);
}

static bool list_folder(struct broker *broker, const char *folder, struct arena *arena,
                        struct folder_entries *entries, struct lade_error *err)
{
    const char *operation = "LISTSTATUS_BATCH";
    uint64_t remaining = 1;
    bool ok = true;

    while (ok && remaining) {
        struct hdfs_call call = call_for((struct hdfs *)broker, folder, operation);

        ok = web_call_run(&call.base, err);
        /* Older servers and some gateways know no pages. */
        if (!ok && call.base.response.status == 400 && !entries->count) {
            call.operation = "LISTSTATUS";
            ok = web_call_run(&call.base, err);
        }
        remaining = 0;
        ok = ok ? read_page(&call, arena, entries, &remaining, err)
                : is_absent(&call, err) && !entries->count;
        ok = ok && broker_check_listing_size(arena->size, err);
        /* Hadoop decodes the value twice if the parameter's name has a capital. */
        if (ok && remaining)
            operation =
                arena_printf(arena, "LISTSTATUS_BATCH&startafter=%s",
                             web_encode(arena, entries->items[entries->count - 1].name, ""));
        arena_free(&call.base.arena);
    }
    return ok;
}

static bool add_file(struct broker *broker, const char *url, const struct folder_entry *listed,
                     struct broker_listing *listing, struct lade_error *err)
{
    struct hdfs_call call = call_for((struct hdfs *)broker, url, "GETFILESTATUS");
    struct folder_entry entry = listed ? *listed : (struct folder_entry){ 0 };
    /* A pattern that is tried as a plain name may not be a legal one. */
    bool ok = listed || get_status(&call, &entry, err) ||
              (call.base.response.status == 400 && strpbrk(url, "[{\\"));

    if (ok && entry.version && entry.kind == ENTRY_FILE)
        ok = broker_listing_add(
            listing,
            (struct file_entry){ url, entry.size, entry.version, .written_at = entry.written_at },
            err);
    arena_free(&call.base.arena);
    return ok;
}

static struct tree tree_of(struct broker *broker)
{
    return (struct tree){ broker, broker->root, list_folder, add_file };
}

static bool list_hdfs(struct broker *broker, struct broker_listing *listing, struct lade_error *err)
{
    struct tree tree = tree_of(broker);

    return tree_walk(&tree, broker->path, listing, err);
}

static void hint_hdfs(struct broker *broker, struct lade_error *err)
{
    struct tree tree = tree_of(broker);

    tree_hint(&tree, broker->path, err);
}

static bool check_version(struct hdfs *hdfs, const struct file_entry *file,
                          const struct cancel *cancel, struct lade_error *err)
{
    struct hdfs_call call = call_for(hdfs, file->url, "GETFILESTATUS");
    struct folder_entry now;

    call.base.cancel = cancel;
    bool ok = get_status(&call, &now, err);

    if (ok && !now.version)
        ok = error_file_gone(err, file->url);
    else if (ok && strcmp(now.version, file->version) != 0)
        ok = error_file_changed(err, file->url);
    arena_free(&call.base.arena);
    return ok;
}

static bool check_unchanged(struct hdfs *hdfs, const struct download *download,
                            struct lade_error *err)
{
    if (check_version(hdfs, download->file, download->cancel, err))
        return true;
    return err->code == ERROR_NOT_FOUND && error_file_changed(err, download->file->url);
}

/* A read cannot be tied to a version, so each range is vouched for afterwards. */
static bool fetch(struct broker *broker, struct download *download, struct lade_error *err)
{
    struct hdfs *hdfs = (struct hdfs *)broker;
    struct hdfs_call call = call_for(hdfs, download->file->url, "OPEN");
    struct lade_error check;

    call.base.download = download;
    call.base.cancel = download->cancel;
    bool ok = web_call_run(&call.base, err), was_answered = call.base.response.status;

    arena_free(&call.base.arena);
    if (ok)
        return check_unchanged(hdfs, download, err);
    if (was_answered && !check_unchanged(hdfs, download, &check) && check.code == ERROR_DATA)
        *err = check;
    return false;
}

static bool read_hdfs(struct broker *broker, const struct file_entry *file, struct stream **out,
                      struct lade_error *err)
{
    struct remote_reader reader = { broker, &((struct hdfs *)broker)->client, fetch,
                                    .has_ranges = true };

    return read_ahead_open(&reader, file, out, err);
}

/*
 * Runs an operation that answers true or false. WebHDFS has no conditions, so `guarded` is checked
 * just before each attempt.
 */
static bool change(struct hdfs *hdfs, const char *method, const char *url, const char *operation,
                   const struct file_entry *guarded, bool *was_retried, struct lade_error *err)
{
    struct hdfs_call call = call_for(hdfs, url, operation);

    call.method = method;
    call.guarded = guarded;
    bool ok = web_call_run(&call.base, err);

    if (ok && !node_is(call.answer, "boolean", "true"))
        ok = error_set(err, ERROR_IO, "HDFS declined the %.*s of \"%s\"",
                       (int)strcspn(operation, "&"), operation, url);
    if (was_retried)
        *was_retried = web_call_was_repeated(&call.base);
    arena_free(&call.base.arena);
    return ok;
}

static bool remove_version(struct broker *broker, const struct file_entry *file,
                           struct lade_error *err)
{
    bool was_retried;

    if (change((struct hdfs *)broker, "DELETE", file->url, "DELETE", file, &was_retried, err))
        return true;
    /* An attempt whose answer was lost has then removed it. */
    return was_retried && err->code == ERROR_NOT_FOUND;
}

static bool check_absent(struct hdfs *hdfs, const char *url, struct lade_error *err)
{
    struct hdfs_call call = call_for(hdfs, url, "GETFILESTATUS");
    struct folder_entry entry;
    bool ok = get_status(&call, &entry, err) && (!entry.version || error_file_exists(err, url));

    arena_free(&call.base.arena);
    return ok;
}

/* RENAME never replaces a file, but it moves into a folder of that name. */
static const char *rename_to(const struct hdfs *hdfs, const char *url, struct arena *arena)
{
    return arena_printf(arena, "RENAME&destination=/%s",
                        web_encode(arena, broker_key(&hdfs->base, url), "/"));
}

/* For a file that was replaced between the check and the rename. Returns false. */
static bool move_back(struct hdfs *hdfs, const char *from, const char *to, struct arena *arena,
                      struct lade_error *err)
{
    if (change(hdfs, "PUT", to, rename_to(hdfs, from, arena), NULL, NULL, err))
        return error_file_changed(err, from);
    error_set(err, ERROR_IO, "file \"%s\" changed as it was moved to \"%s\"", from, to);
    return error_hint(err, "What is there now was not loaded. Move it back.");
}

static bool rename_version(struct hdfs *hdfs, const struct file_entry *file, const char *to,
                           struct arena *arena, struct lade_error *err)
{
    struct file_entry moved = { to, file->size, .version = file->version };
    struct lade_error check;
    bool is_renamed = change(hdfs, "PUT", file->url, rename_to(hdfs, to, arena), file, NULL, err);

    /* A file keeps its version, so this also finds the work of an attempt whose answer was lost. */
    if (check_version(hdfs, &moved, hdfs->base.settings->cancel, &check))
        return true;
    bool is_another_file = check.code == ERROR_DATA;

    if (is_renamed && is_another_file)
        return move_back(hdfs, file->url, to, arena, err);
    if (is_renamed)
        *err = check;
    else if (is_another_file && err->code == ERROR_IO)
        error_file_exists(err, to);
    return false;
}

static bool move_version(struct broker *broker, const struct file_entry *file, const char *to,
                         struct lade_error *err)
{
    struct hdfs *hdfs = (struct hdfs *)broker;
    struct arena arena = { 0 };
    const char *folder = arena_printf(&arena, "%.*s", (int)(strrchr(to, '/') + 1 - to), to);
    bool ok = check_version(hdfs, file, broker->settings->cancel, err) &&
              check_absent(hdfs, to, err) &&
              change(hdfs, "PUT", folder, "MKDIRS", NULL, NULL, err) &&
              rename_version(hdfs, file, to, &arena, err);

    arena_free(&arena);
    return ok;
}

static bool open_hdfs(struct broker *broker, struct lade_error *err)
{
    return hdfs_read_options((struct hdfs *)broker, err);
}

static void close_hdfs(struct broker *broker)
{
    kerberos_close(((struct hdfs *)broker)->kerberos);
}

/* A bare path is on the default file system, if there is one. */
static bool claims_url(const struct url *url, const struct properties *properties)
{
    return !url->scheme.length && property_find(properties, "fs.defaultFS");
}

static const char *sample_pattern(const struct properties *resource)
{
    return property_find(resource, "fs.defaultFS") ? "/path" : "hdfs://host/path";
}

static bool stays_at_endpoint(const struct properties *resource, struct text pattern)
{
    const char *cluster = property_string(resource, "fs.defaultFS");

    if (!cluster || !*cluster)
        return false;
    if (text_starts_with(pattern, text_of(cluster)))
        pattern = text_slice(pattern, strlen(cluster) - text_ends_with(text_of(cluster), TEXT("/")),
                             pattern.length);
    return text_starts_with(pattern, TEXT("/")) && !text_starts_with(pattern, TEXT("//"));
}

static const struct broker_resource hdfs_resource = {
    .type = "hdfs",
    .sample_pattern = sample_pattern,
    .stays_at_endpoint = stays_at_endpoint,
    .allowed_patterns = "on HDFS a path under the resource's \"fs.defaultFS\"",
};

const struct broker_methods hdfs_broker = {
    .schemes = (const char *const[]){ "hdfs", "webhdfs", "swebhdfs", NULL },
    .claims = claims_url,
    .resource = &hdfs_resource,
    .size = sizeof(struct hdfs),
    .open = open_hdfs,
    .list = list_hdfs,
    .hint = hint_hdfs,
    .read = read_hdfs,
    .remove_version = remove_version,
    .move_version = move_version,
    .close = close_hdfs,
};
