#include "ddl/referrers.h"

static bool picks_any(const void *context, struct batch *batch, bool *found, struct lade_error *err)
{
    const struct delete_request *request = context;
    bool *doomed = ARENA_ARRAY(&batch->arena, bool, batch->rows);

    if (!request->pick(request->context, batch, doomed, err))
        return false;
    *found = memchr(doomed, 1, batch->rows) != NULL;
    return true;
}

static bool find_referenced(struct target *target, const struct delete_request *request,
                            const struct referrer *referrer, const struct cancel *cancel,
                            bool *found, struct lade_error *err)
{
    struct scan_request scan = request->scan;
    struct source *rows;

    scan.referrer = referrer->condition ? referrer : NULL;
    if (!target->methods->scan(target, &scan, cancel, &rows, err))
        return false;
    return source_search(rows, request->pick ? picks_any : NULL, request, found, err);
}

static bool refuse(const struct table_def *table, const struct referrer *referrer,
                   struct lade_error *err)
{
    if (!referrer->action)
        error_set(
            err, ERROR_REFUSED,
            "rows of \"%s\" cannot be removed while a foreign key of table \"%s\" refers to them",
            table->name, referrer->table);
    else
        error_set(
            err, ERROR_REFUSED,
            "removing rows of \"%s\" %s change table \"%s\", whose foreign key has ON DELETE %s%s",
            table->name, referrer->condition ? "would" : "could", referrer->table, referrer->action,
            referrer->condition ? "" : " and whose rows this role cannot all see");
    return error_hint(err,
                      "Nothing was changed. To replace rows and keep those that refer to them, "
                      "load with \"on_conflict\"=\"overwrite\", or use SYNC TABLE.");
}

/* The target itself sees to a key without an action, so lade looks only where it can be sure. */
static bool needs_a_look(const struct referrer *referrer, enum removal removal,
                         const struct names *emptied)
{
    if (!referrer->condition)
        return referrer->action != NULL;
    if (emptied && names_find(emptied, referrer->table) != NOT_FOUND)
        return false;
    return !(referrer->may_be_deferred && removal == REMOVE_FOR_OVERWRITE);
}

bool check_unreferenced(struct txn *txn, const struct delete_request *request, enum removal removal,
                        const struct names *emptied, const struct cancel *cancel,
                        struct lade_error *err)
{
    const struct table_def *table = request->scan.table;
    struct target *target = txn->target;
    struct referrers referrers = { 0 };
    struct arena arena = { 0 };
    bool ok = !target->methods->list_referrers ||
              target->methods->list_referrers(target, table, &arena, &referrers, err);

    for (size_t i = 0; ok && i < referrers.count; i++) {
        const struct referrer *referrer = &referrers.items[i];
        bool is_referenced;

        if (!needs_a_look(referrer, removal, emptied))
            continue;
        ok = find_referenced(target, request, referrer, cancel, &is_referenced, err);
        if (ok && is_referenced)
            ok = refuse(table, referrer, err);
    }
    arena_free(&arena);
    return ok;
}
