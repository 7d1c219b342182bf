/* Opening a database, and beginning and ending its transactions. */
#include "targets/delta/delta.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/files.h"
#include "formats/arrow/helper.h"
#include "targets/delta/database.h"

#define FORMAT_PATH "_lade/format"
#define FORMAT_VERSION 2

/* Without empty and "." steps, which the store would spell otherwise than lade does. */
static const char *plain_path(const char *path, struct arena *arena)
{
    struct buffer plain = { 0 };

    for (const char *step = path; *(step += strspn(step, "/")); step += strcspn(step, "/")) {
        struct text name = { step, strcspn(step, "/") };
        char *real;

        if (!text_is(name, "."))
            buffer_printf(&plain, "/%.*s", TEXT_ARG(name));
        if (text_is(name, "..") && (real = realpath(buffer_string(&plain), NULL))) {
            plain.length = 0;
            buffer_add_string(&plain, real[1] ? real : "");
            free(real);
        }
    }
    return arena_printf(arena, "%s/", buffer_finish(&plain, arena).bytes);
}

bool delta_resolve(const char *place, const struct target_binding *binding, struct arena *arena,
                   const char **out, struct lade_error *err)
{
    bool is_remote = store_is_remote(place);

    if (binding->schema)
        return error_set(err, ERROR_REFUSED, "only a PostgreSQL target has a \"schema\"");
    if (!*place || (is_remote ? strchr(place, '?') : strstr(place, "://"))) {
        error_set(err, ERROR_REFUSED,
                  "a Delta target is a folder on this machine, in S3 or in Azure");
        return error_hint(
            err,
            "Write \"delta:PATH\", \"delta:s3://BUCKET/PATH\" or \"delta:az://CONTAINER/PATH\".");
    }
    if (property_find(&binding->storage, "resource") && binding->storage.count > 1)
        return error_set(err, ERROR_REFUSED,
                         "a target with a \"resource\" takes no other properties of the store");
    *out = is_remote ? store_address(place, &binding->storage, arena)
                     : plain_path(path_within(arena, binding->folder, place), arena);
    return true;
}

/* The version is 0 before the first write. */
static bool check_format(struct delta *delta, int *version, struct lade_error *err)
{
    struct text format;

    if (!store_get(&delta->store, FORMAT_PATH, &delta->arena, &format, err))
        return false;
    *version = format.bytes ? atoi(format.bytes) : 0;
    if (*version <= FORMAT_VERSION)
        return true;
    error_set(err, ERROR_UNSUPPORTED, "the target has format %d, and this lade knows only up to %d",
              *version, FORMAT_VERSION);
    return error_hint(err, "Use a newer lade.");
}

/* The logs of format 1 are read as they are, so an upgrade changes only the version. */
static bool prepare_for_writing(struct delta *delta, struct lade_error *err)
{
    struct text format = text_of(arena_printf(&delta->arena, "%d\n", FORMAT_VERSION));
    int version;

    if (!check_format(delta, &version, err))
        return false;
    if (version < FORMAT_VERSION &&
        !store_put(&delta->store, FORMAT_PATH, format, version == 0, err) &&
        err->code != ERROR_EXISTS)
        return false;
    /* A store that ignores the condition of a put would lose commits without a word. */
    delta->is_prepared = store_check_exclusive(&delta->store, FORMAT_PATH, format, err);
    return delta->is_prepared;
}

static void close_txn(struct txn *txn)
{
    struct delta_txn *self = (struct delta_txn *)txn;

    delta_sweep(self);
    for (size_t i = 0; i < self->changes.count; i++)
        records_free(&self->changes.items[i]->records);
    records_free(&self->shared);
    records_free(&self->seen);
    self->delta->txn = NULL;
    self->delta->store.settings.cancel = self->delta->standing;
    arena_free(&self->arena);
    free(self);
}

static bool truncate_table(struct txn *txn, const struct table_def *table, enum removal removal,
                           struct lade_error *err)
{
    (void)removal;
    return delta_truncate_table(txn, table, err);
}

static bool begin(struct target *target, const struct cancel *cancel, struct txn **out,
                  struct lade_error *err)
{
    static const struct txn_methods methods = {
        .hold_table = delta_hold_table,
        .create_table = delta_create_table,
        .drop_table = delta_drop_table,
        .truncate_table = truncate_table,
        .alter_table = delta_alter_table,
        .delete_rows = delta_delete_rows,
        .write = delta_write,
        .commit = delta_commit,
        .close = close_txn,
        .sharing = &delta_sharing,
    };
    struct delta *delta = delta_of(target);

    delta->store.settings.cancel = cancel;
    if (!(delta->is_prepared || prepare_for_writing(delta, err)) || !delta_settle(delta, err)) {
        delta->store.settings.cancel = delta->standing;
        return false;
    }
    struct delta_txn *txn = delta->txn = memory_new(sizeof *txn);

    *txn = (struct delta_txn){
        { &methods, target }, delta, .cancel = cancel, .began_at = clock_now() / MICROS_PER_MILLI
    };
    txn->stem = arena_printf(&txn->arena, DATA_FILE_PREFIX "%" PRId64 "-%.16s-", txn->began_at,
                             random_name(&txn->arena));
    *out = &txn->base;
    return true;
}

static void close_delta(struct target *target)
{
    struct delta *delta = delta_of(target);

    for (size_t i = 0; i < delta->tables.count; i++)
        snapshot_clear(delta->tables.items[i]);
    store_close(&delta->store);
    arena_free(&delta->arena);
    free(delta);
}

/* The folder is made with its first table, so that one that may only be read can be bound. */
bool delta_open(const char *address, bool create, const struct cancel *cancel, struct target **out,
                struct lade_error *err)
{
    static const struct target_methods methods = {
        .list_tables = delta_list_tables,
        .find_table = delta_find_table,
        .scan = delta_scan,
        .begin = begin,
        .close = close_delta,
        .vacuum = delta_vacuum,
    };
    struct delta *delta = memory_new(sizeof *delta);
    int format;

    (void)create;
    delta->standing = cancel;
    delta->base.methods = &methods;
    delta->base.records = &delta_record_methods;
    if (!helper_check_installed("a Delta target", err) ||
        !store_open(&delta->store, address, cancel, err) || !check_format(delta, &format, err)) {
        close_delta(&delta->base);
        return false;
    }
    *out = &delta->base;
    return true;
}
