/* The part of after_load.h that runs once rows are committed. */
#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"
#include "catalog/label.h"
#include "inputs/files/after_load.h"
#include "inputs/files/ledger.h"

#define MOST_NAMES_TRIED 100

/* One clause, and what its table's ledger has of the files that it would match. */
struct clause_sweep {
    const char *table;
    struct file_list *list;
    const char *prefix;            /* of every URL that it would match */
    struct ledger_entries pending; /* by URL */
    bool *is_gone;                 /* for each of those */
    struct ledger_entries unread;  /* of this run */
    int64_t since;                 /* when that began */
    struct ledger_entries updates;
    struct arena *arena;
};

struct sweep {
    struct load *load;
    struct arena arena;
    struct clause_sweep *clauses;
    bool is_silent;
    size_t warnings;
};

/* Of the first pattern in the list that would match the URL, or NULL. */
static struct broker *find_broker(const struct file_list *list, const char *url)
{
    for (size_t i = 0; i < list->brokers.count; i++)
        if (broker_would_match(list->brokers.items[i], url))
            return list->brokers.items[i];
    return NULL;
}

static const char *find_common_prefix(const struct file_list *list, struct arena *arena)
{
    struct text common = broker_fixed_folder(list->brokers.items[0], arena);

    for (size_t i = 1; i < list->brokers.count; i++) {
        const struct text other = broker_fixed_folder(list->brokers.items[i], arena);

        /* Whole folders, so that no character is split. */
        while (common.length &&
               !(text_starts_with(other, common) && text_ends_with(common, TEXT("/"))))
            common.length--;
    }
    return arena_text(arena, common).bytes;
}

static void gather_pending(void *context, const struct ledger_entry *entry)
{
    struct clause_sweep *clause = context;
    const enum file_fate fate = ledger_fate_of(entry);

    if (fate != FILE_PENDING && !(fate == FILE_UNREAD && entry->loaded_at >= clause->since))
        return;
    if (!file_list_would_match(clause->list, entry->url))
        return;
    const struct ledger_entry copy = ledger_entry_copy(entry, clause->arena);

    *LIST_PUSH(clause->arena, fate == FILE_PENDING ? &clause->pending : &clause->unread) = copy;
}

static bool scan_clause(struct target *target, struct clause_sweep *clause,
                        void (*visit)(void *, const struct ledger_entry *), struct lade_error *err)
{
    const struct ledger_scan scan = { clause->table, clause->prefix, .visit = visit,
                                      .context = clause };

    return target->records->scan_ledger(target, &scan, err);
}

static bool list_pending(struct sweep *sweep, size_t index, struct lade_error *err)
{
    const struct clause_plan *plan = &sweep->load->plan->clauses.items[index];
    struct clause_sweep *clause = &sweep->clauses[index];

    *clause = (struct clause_sweep){ .table = plan->table.def->name,
                                     .since = sweep->load->entry.started_at,
                                     .arena = &sweep->arena };
    if (!after_load_open_brokers(plan, &sweep->load->cancel, &clause->list, err))
        return false;
    clause->prefix = find_common_prefix(clause->list, &sweep->arena);
    if (!scan_clause(sweep->load->target, clause, gather_pending, err))
        return false;
    ledger_sort(&clause->pending);
    clause->is_gone = ARENA_ARRAY(&sweep->arena, bool, clause->pending.count);
    return true;
}

/* Among the clause's pending entries, that of the same file and version; or NOT_FOUND. */
static size_t find_pending(const struct clause_sweep *clause, const struct ledger_entry *entry)
{
    const struct ledger_entries *pending = &clause->pending;
    const struct ledger_entry *found = ledger_search(pending, entry->url);

    return found && text_equal(ledger_version_of(found), ledger_version_of(entry))
               ? (size_t)(found - pending->items)
               : NOT_FOUND;
}

/* In any of the clauses before that one. */
static bool is_pending_before(const struct sweep *sweep, size_t clause,
                              const struct ledger_entry *entry)
{
    while (clause--)
        if (find_pending(&sweep->clauses[clause], entry) != NOT_FOUND)
            return true;
    return false;
}

/* A file may feed several tables, and with "commit_per_file" each commits by itself. */
static bool check_all_tables_have(const struct sweep *sweep, const struct ledger_entry *entry,
                                  struct arena *arena, struct lade_error *err)
{
    for (size_t i = 0; i < sweep->load->plan->clauses.count; i++) {
        const struct clause_sweep *clause = &sweep->clauses[i];
        struct ledger_entry other;

        if (find_pending(clause, entry) != NOT_FOUND || !find_broker(clause->list, entry->url))
            continue;
        if (!ledger_find(sweep->load->target, clause->table, entry->url, arena, &other, err))
            return false;
        if (!other.url || ledger_fate_of(&other) < FILE_PENDING ||
            !text_equal(ledger_version_of(&other), ledger_version_of(entry)))
            return error_set(err, ERROR_REFUSED, "table \"%s\" has had nothing from it",
                             clause->table);
    }
    return true;
}

/* The time goes before the suffixes, which say how the file is read. */
static const char *name_with_time(const char *url, unsigned attempt, struct arena *arena)
{
    const char *name = strrchr(url, '/') + 1, *suffixes = strchrnul(name + 1, '.');

    return arena_printf(arena, "%.*s_%s%s%s", (int)(suffixes - url), url,
                        label_stamp(arena, clock_now()),
                        attempt > 1 ? arena_printf(arena, "_%u", attempt) : "", suffixes);
}

static bool move_file(const struct sweep *sweep, struct broker *broker,
                      const struct file_entry *file, struct arena *arena, struct lade_error *err)
{
    const char *folder;

    if (!broker_find_folder(broker, sweep->load->plan->options.ledger.move_to, arena, &folder, err))
        return false;
    const char *wanted = after_load_destination(folder, broker, file->url, arena), *to = wanted;

    for (unsigned attempt = 1;; attempt++) {
        for (size_t i = 0; i < sweep->load->plan->clauses.count; i++)
            if (find_broker(sweep->clauses[i].list, to))
                return after_load_refuse_destination(file->url, to, err);
        if (broker_move_version(broker, file, to, err))
            return true;
        /* A run may have died after the move, and the next delivery have come since. */
        if (err->code == ERROR_DATA || err->code == ERROR_NOT_FOUND)
            return broker_finds_version(broker, wanted, file->version);
        if (err->code != ERROR_EXISTS || attempt == MOST_NAMES_TRIED)
            return false;
        to = name_with_time(wanted, attempt, arena);
    }
}

PRINTF_LIKE(2) static void warn(struct sweep *sweep, const char *format, ...)
{
    struct load *load = sweep->load;
    char text[2 * sizeof(struct lade_error)];
    va_list arguments;

    if (sweep->is_silent || sweep->warnings++ > MOST_DISTINCT_WARNINGS)
        return;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    const char *warning = sweep->warnings > MOST_DISTINCT_WARNINGS
                              ? "\"after_load\" has more warnings, which are not shown"
                              : arena_string(&load->arena, text);

    *LIST_PUSH(&load->arena, &load->summary.warnings) = warning;
}

static const char *name_action(const struct sweep *sweep)
{
    return sweep->load->plan->options.ledger.move_to ? "moved" : "deleted";
}

static bool put_away(struct sweep *sweep, const struct clause_sweep *clause,
                     const struct ledger_entry *entry, struct arena *arena, struct lade_error *err)
{
    const struct file_entry file = ledger_file_of(entry, arena);
    struct broker *broker = find_broker(clause->list, entry->url);

    assert(broker && entry->label && ledger_fate_of(entry) == FILE_PENDING);
    if (!cancel_check(&sweep->load->cancel, err))
        return false;
    if (!check_all_tables_have(sweep, entry, arena, err))
        return false;
    if (sweep->load->plan->options.ledger.move_to ? move_file(sweep, broker, &file, arena, err)
                                                  : broker_remove_version(broker, &file, err))
        return true;
    if (err->code != ERROR_NOT_FOUND)
        return false;
    /* That of an earlier run is no surprise, as it may have died just after this step. */
    if (entry->loaded_at >= clause->since)
        warn(sweep,
             "file \"%s\" was gone before it could be %s; if it was renamed, a later run may load "
             "it again",
             entry->url, name_action(sweep));
    return true;
}

static void warn_of_file(struct sweep *sweep, const char *url, const struct lade_error *why)
{
    warn(sweep, "file \"%s\" is loaded, but was not %s: %s", url, name_action(sweep),
         why->code == ERROR_DATA ? "it has changed since it was read, or is open for writing"
                                 : why->cause);
}

static void warn_of_unread(struct sweep *sweep, const struct clause_sweep *clause)
{
    for (size_t i = 0; i < clause->unread.count; i++)
        if (!is_pending_before(sweep, sweep->load->plan->clauses.count, &clause->unread.items[i]))
            warn(sweep, "file \"%s\" was not %s, since the load found no row or member in it",
                 clause->unread.items[i].url, name_action(sweep));
}

static void note_gone(struct sweep *sweep, const struct ledger_entry *entry)
{
    for (size_t i = 0; i < sweep->load->plan->clauses.count; i++) {
        const size_t index = find_pending(&sweep->clauses[i], entry);

        if (index != NOT_FOUND)
            sweep->clauses[i].is_gone[index] = true;
    }
}

/* It fails for what would fail the other files too. */
static bool sweep_clause(struct sweep *sweep, size_t index, struct lade_error *err)
{
    const struct clause_sweep *clause = &sweep->clauses[index];

    for (size_t i = 0; i < clause->pending.count; i++) {
        const struct ledger_entry *entry = &clause->pending.items[i];
        struct arena scratch = { 0 };

        if (is_pending_before(sweep, index, entry))
            continue;
        const bool ok = put_away(sweep, clause, entry, &scratch, err);

        arena_free(&scratch);
        if (ok)
            note_gone(sweep, entry);
        else if (error_is_transient(err) || err->code == ERROR_CANCELLED ||
                 err->code == ERROR_TIMEOUT)
            return false;
        else
            warn_of_file(sweep, entry->url, err);
    }
    return true;
}

/* Another load may have taken a newer file of that name meanwhile, whose entry must stand. */
static void gather_update(void *context, const struct ledger_entry *entry)
{
    struct clause_sweep *clause = context;
    const size_t index = find_pending(clause, entry);

    if (index == NOT_FOUND || !clause->is_gone[index] || ledger_fate_of(entry) != FILE_PENDING)
        return;
    struct ledger_entry update = ledger_entry_copy(entry, clause->arena);

    ledger_set_fate(&update, FILE_GONE, 0, clause->arena);
    *LIST_PUSH(clause->arena, &clause->updates) = update;
}

static bool record_gone(struct sweep *sweep, struct lade_error *err)
{
    struct target *target = sweep->load->target;
    struct txn *txn = NULL;
    bool ok = true;

    for (size_t i = 0; ok && i < sweep->load->plan->clauses.count; i++) {
        struct clause_sweep *clause = &sweep->clauses[i];

        if (!clause->pending.count || !memchr(clause->is_gone, 1, clause->pending.count))
            continue;
        ok = (txn || target->methods->begin(target, &sweep->load->cancel, &txn, err)) &&
             target->records->hold_records(txn, clause->table, err) &&
             scan_clause(target, clause, gather_update, err) &&
             ledger_record(txn, &clause->updates, err);
    }
    ok = ok && (!txn || txn->methods->commit(txn, err));
    txn_close(txn);
    return ok;
}

static bool run_sweep(struct sweep *sweep, struct lade_error *err)
{
    const size_t count = sweep->load->plan->clauses.count;
    struct lade_error less_telling;
    bool ok = true;

    for (size_t i = 0; i < count; i++)
        if (!list_pending(sweep, i, err))
            return false;
    for (size_t i = 0; ok && i < count; i++)
        ok = sweep_clause(sweep, i, err);
    for (size_t i = 0; i < count; i++)
        warn_of_unread(sweep, &sweep->clauses[i]);
    return record_gone(sweep, ok ? err : &less_telling) && ok;
}

static void put_all_away(struct load *load, bool is_silent)
{
    const size_t count = load->plan->clauses.count;
    struct sweep sweep = { .load = load, .is_silent = is_silent };
    struct lade_error err;

    assert(!load->summary.is_dry_run);
    sweep.clauses = ARENA_ARRAY(&sweep.arena, struct clause_sweep, count);
    if (!run_sweep(&sweep, &err))
        warn(&sweep, "\"after_load\" is not finished, and the next run goes on: %s", err.cause);
    for (size_t i = 0; i < count; i++)
        file_list_close(sweep.clauses[i].list);
    arena_free(&sweep.arena);
}

void after_load_run(struct load *load)
{
    put_all_away(load, false);
}

void after_load_catch_up(struct load *load)
{
    put_all_away(load, true);
}
