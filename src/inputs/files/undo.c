#include "inputs/files/undo.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "ddl/prepared.h"
#include "inputs/files/ledger.h"
#include "load/recovery.h"
#include "load/two_phase.h"

PRINTF_LIKE(3)
static bool refuse(struct lade_error *err, const char *label, const char *format, ...)
{
    char reason[sizeof err->cause / 2];
    va_list args;

    va_start(args, format);
    vsnprintf(reason, sizeof reason, format, args);
    va_end(args);
    error_set(err, ERROR_REFUSED, "load \"%s\" cannot be undone, since %s", label, reason);
    return error_hint(err,
                      "Remove its rows with DELETE, and then use FORGET FILES and CLEAN LABEL.");
}

static bool check_undoable(const struct label_record *record, const struct ledger_entries *entries,
                           struct lade_error *err)
{
    if (!record->files)
        return refuse(err, record->label, "it read no files of its own");
    if (entries->count != record->files)
        return refuse(err, record->label, "some of its files have been loaded again, or forgotten");
    for (const struct ledger_entry *entry = entries->items; entry < entries->items + entries->count;
         entry++) {
        if (!entry->is_undoable && ledger_fate_of(entry) != FILE_STAYS)
            return refuse(err, record->label, "the rows of \"%s\" cannot be told from others",
                          entry->url) ||
                   error_hint(err,
                              "Remove them with DELETE. Other deliveries may have had the same "
                              "name, so the file's name alone may not pick them.");
        if (!entry->source_column)
            return refuse(err, record->label,
                          "no \"source_column\" tells which rows came from \"%s\"", entry->url);
        if (!entry->is_undoable)
            return refuse(
                err, record->label,
                "it did more than add the rows of a new file, and what it changed is not kept");
    }
    return true;
}

/* The entries are those of one table. */
static bool undo_table(const struct planner *planner, const char *database, struct txn *txn,
                       const struct ledger_entries *entries, struct undone *out,
                       struct lade_error *err)
{
    const struct ledger_entry *first = entries->items;
    struct rows_of_files rows = { .column = first->source_column };
    struct table_ref table;
    uint64_t deleted = 0;

    for (size_t i = 0; i < entries->count; i++) {
        *LIST_PUSH(planner->arena, &rows.urls) = entries->items[i].url;
        rows.loaded += entries->items[i].rows;
    }
    if (!txn->target->records->hold_records(txn, first->table, err) ||
        !planner_find_table(planner, &(struct ast_name){ database, .name = first->table }, &table,
                            err))
        return false;
    rows.table = table.def;
    if (!delete_rows_of_files(txn, &rows, planner->cancel, &deleted, err))
        return false;
    if (deleted > rows.loaded)
        return refuse(err, first->label,
                      "it loaded %" PRIu64 " rows into \"%s\", but %" PRIu64 " name its files",
                      rows.loaded, first->table, deleted);
    out->rows += deleted;
    return txn->target->records->forget_files(txn, first->table, &rows.urls, err);
}

static bool undo_all(const struct planner *planner, const char *database, const char *label,
                     struct txn *txn, struct undone *out, struct lade_error *err)
{
    struct target *target = txn->target;
    struct label_record record;
    struct ledger_entries all;

    if (!target->records->find_label(target, label, planner->arena, &record, err))
        return false;
    if (!record.label)
        return error_set(err, ERROR_NOT_FOUND,
                         "database \"%s\" holds no load under the label \"%s\"", database, label);
    if (!ledger_list(target, (struct ledger_scan){ .label = label }, planner->arena, &all, err) ||
        !check_undoable(&record, &all, err))
        return false;
    *out = (struct undone){ .files = all.count };
    for (size_t i = 0, same; i < all.count; i += same) {
        for (same = 1; i + same < all.count &&
                       strcasecmp(all.items[i].table, all.items[i + same].table) == 0;)
            same++;
        if (!undo_table(planner, database, txn, &(struct ledger_entries){ all.items + i, same },
                        out, err))
            return false;
    }
    return txn->target->records->forget_labels(txn, label, err);
}

/* An orphan that has lost its label would later be taken for one that never committed. */
static bool begin(const struct planner *planner, const char *database, struct txn **txn,
                  struct lade_error *err)
{
    struct target *target;

    if (!recover_orphans(planner->catalog, database, planner->cancel, err))
        return false;
    if (!catalog_target(planner->catalog, database, &target, err))
        return false;
    return target->methods->begin(target, planner->cancel, txn, err);
}

bool load_undo(const struct planner *planner, const char *database, const char *label,
               struct undone *out, struct lade_error *err)
{
    struct txn *txn = NULL;
    bool ok = begin(planner, database, &txn, err);

    if (ok)
        ok = undo_all(planner, database, label, txn, out, err);
    if (ok)
        ok = txn->methods->commit(txn, err);
    txn_close(txn);
    if (!ok)
        return false;
    return history_mark_undone(catalog_home(planner->catalog), database, label, err);
}

bool labels_clean(const struct planner *planner, const char *database, const char *label,
                  struct lade_error *err)
{
    struct txn *txn = NULL;
    bool ok = begin(planner, database, &txn, err);

    if (ok)
        ok = check_none_prepared(planner->catalog, database, NULL, err);
    if (ok)
        ok = txn->target->records->forget_labels(txn, label, err);
    if (ok)
        ok = txn->methods->commit(txn, err);
    txn_close(txn);
    if (!ok)
        return false;
    return history_forget(catalog_home(planner->catalog), database, label, err);
}
