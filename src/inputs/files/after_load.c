#include "inputs/files/after_load.h"

#include <assert.h>
#include <strings.h>

#include "base/clock.h"
#include "catalog/label.h"
#include "inputs/files/ledger.h"

#define MOST_NAMES_TRIED 100

static const struct ledger_options *options_of(const struct load_plan *plan)
{
    return &plan->options.ledger;
}

/* The brokers of a clause's patterns. Nothing is listed. */
static bool open_brokers(const struct clause_plan *clause, const struct cancel *cancel,
                         struct file_list **out, struct lade_error *err)
{
    struct file_set files = *clause->input.files;

    files.choice = &(struct file_choice){ 0 };
    return file_list_open(&files, cancel, out, err);
}

static bool check_brokers(const struct ledger_options *options, const struct file_list *list,
                          struct lade_error *err)
{
    struct arena scratch = { 0 };
    bool ok = true;

    for (size_t i = 0; ok && i < list->brokers.count; i++) {
        struct broker *broker = list->brokers.items[i];
        const char *folder;

        ok = broker_check_can_put_away(broker, err) &&
             (!options->move_to ||
              broker_find_folder(broker, options->move_to, &scratch, &folder, err));
    }
    arena_free(&scratch);
    return ok;
}

/* The ledger has one entry for a file and a table, which the first of two such loads would make. */
static bool check_tables_differ(const struct load_plan *plan, struct lade_error *err)
{
    const struct clause_plan *clauses = plan->clauses.items;

    for (size_t i = 0; i < plan->clauses.count; i++) {
        for (size_t before = 0; before < i; before++) {
            if (strcasecmp(clauses[i].table.def->name, clauses[before].table.def->name) != 0)
                continue;
            error_at(err, clauses[i].input.files->request.at,
                     "with \"after_load\" and \"commit_per_file\", a table can have one clause");
            return error_hint(err, "Leave \"commit_per_file\" out.");
        }
    }
    return true;
}

bool after_load_check_plan(const struct load_plan *plan, struct lade_error *err)
{
    if (options_of(plan)->commits_per_file && !check_tables_differ(plan, err))
        return false;
    for (size_t i = 0; i < plan->clauses.count; i++) {
        const struct clause_plan *clause = &plan->clauses.items[i];
        struct file_list *list = NULL;
        const bool ok =
            open_brokers(clause, NULL, &list, err) && check_brokers(options_of(plan), list, err);

        file_list_close(list);
        if (!ok)
            return error_locate(err, clause->input.files->request.at);
    }
    return true;
}

/* Below the folder it keeps the folders that the pattern's wildcards found it in. */
static const char *destination_in(const char *folder, struct broker *broker, const char *url,
                                  struct arena *arena)
{
    const struct text start = broker_fixed_folder(broker, arena);

    return arena_printf(arena, "%s%s", folder,
                        text_starts_with(text_of(url), start) ? url + start.length
                                                              : strrchr(url, '/') + 1);
}

/* Of the first pattern in the list that would match the URL, or NULL. */
static struct broker *find_broker(const struct file_list *list, const char *url)
{
    for (size_t i = 0; i < list->brokers.count; i++)
        if (broker_would_match(list->brokers.items[i], url))
            return list->brokers.items[i];
    return NULL;
}

static bool refuse_destination(const char *url, const char *to, struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "\"%s\" would move to \"%s\", where the load would find it again",
              url, to);
    return error_hint(err, "Give \"after_load\" a folder that no pattern of the load reaches.");
}

static bool check_destination(const struct load *load, const struct listed_file *file,
                              struct arena *arena, struct lade_error *err)
{
    const char *folder;

    if (!broker_find_folder(file->broker, options_of(load->plan)->move_to, arena, &folder, err))
        return false;
    const char *to = destination_in(folder, file->broker, file->entry.url, arena);

    for (size_t i = 0; i < load->plan->clauses.count; i++)
        if (file_list_would_match(load->feeds[i]->files, to))
            return refuse_destination(file->entry.url, to, err);
    return true;
}

bool after_load_check_files(const struct load *load, struct lade_error *err)
{
    for (size_t i = 0; i < load->plan->clauses.count; i++) {
        const struct file_list *list = load->feeds[i]->files;

        for (size_t f = 0; f < list->count; f++, paged_pass(1)) {
            const struct listed_file *file = &list->items[f];
            struct arena scratch = { 0 };

            if (!file->entry.version)
                return error_set(err, ERROR_REFUSED,
                                 "\"%s\" has no version, so \"after_load\" could not tell it from "
                                 "a newer file",
                                 file->entry.url);
            const bool ok =
                !options_of(load->plan)->move_to || check_destination(load, file, &scratch, err);

            arena_free(&scratch);
            if (!ok)
                return false;
        }
    }
    return true;
}

bool after_load_check_rejects(const struct load *load, struct lade_error *err)
{
    if (options_of(load->plan)->after_load != AFTER_LOAD_DELETE || !load->rejects.is_full)
        return true;
    error_set(err, ERROR_QUALITY,
              "more rows were filtered than are kept, so deleting the files would lose some");
    return error_hint(err, "Raise \"max_reject_bytes\", or have \"after_load\" move the files.");
}

/* One clause, and what its table's ledger has of the files that it would match. */
struct clause_sweep {
    const char *table;
    struct file_list *list;
    const char *prefix;            /* of every URL that it would match */
    struct ledger_entries pending; /* by URL */
    bool *is_gone;                 /* for each of those */
    struct ledger_entries updates;
    struct arena *arena;
};

struct sweep {
    struct load *load;
    struct arena arena;
    struct clause_sweep *clauses;
    size_t left; /* files that are still there, and should not be */
};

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

    if (ledger_fate_of(entry) != FILE_PENDING || !file_list_would_match(clause->list, entry->url))
        return;
    const struct ledger_entry copy = ledger_entry_copy(entry, clause->arena);

    *LIST_PUSH(clause->arena, &clause->pending) = copy;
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

    *clause = (struct clause_sweep){ .table = plan->table.def->name, .arena = &sweep->arena };
    if (!open_brokers(plan, &sweep->load->cancel, &clause->list, err))
        return false;
    clause->prefix = find_common_prefix(clause->list, &sweep->arena);
    if (!scan_clause(sweep->load->target, clause, gather_pending, err))
        return false;
    ledger_sort(&clause->pending);
    clause->is_gone = ARENA_ARRAY(&sweep->arena, bool, clause->pending.count);
    return true;
}

static int compare_with_entry(const void *url, const void *entry)
{
    return strcmp(url, ((const struct ledger_entry *)entry)->url);
}

/* Among the clause's pending entries, that of the same file and version; or NOT_FOUND. */
static size_t find_pending(const struct clause_sweep *clause, const struct ledger_entry *entry)
{
    const struct ledger_entries *pending = &clause->pending;
    const struct ledger_entry *found = NULL;

    if (pending->count)
        found =
            bsearch(entry->url, pending->items, pending->count, sizeof *found, compare_with_entry);
    return found && strcmp(found->version, entry->version) == 0 ? (size_t)(found - pending->items)
                                                                : NOT_FOUND;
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
        if (!other.url || ledger_fate_of(&other) == FILE_STAYS ||
            !text_equal(ledger_version_of(&other), ledger_version_of(entry)))
            return error_set(err, ERROR_REFUSED, "table \"%s\" has not had it from this load",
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

    if (!broker_find_folder(broker, options_of(sweep->load->plan)->move_to, arena, &folder, err))
        return false;
    const char *wanted = destination_in(folder, broker, file->url, arena), *to = wanted;

    for (unsigned attempt = 1;; attempt++) {
        for (size_t i = 0; i < sweep->load->plan->clauses.count; i++)
            if (find_broker(sweep->clauses[i].list, to))
                return refuse_destination(file->url, to, err);
        if (broker_move_version(broker, file, to, err))
            return true;
        if (err->code != ERROR_EXISTS || attempt == MOST_NAMES_TRIED)
            return false;
        to = name_with_time(wanted, attempt, arena);
    }
}

static bool put_away(const struct sweep *sweep, const struct clause_sweep *clause,
                     const struct ledger_entry *entry, struct arena *arena, struct lade_error *err)
{
    const struct file_entry file = { entry->url, entry->size,
                                     .version = arena_text(arena, ledger_version_of(entry)).bytes };
    struct broker *broker = find_broker(clause->list, entry->url);

    assert(broker && entry->label && ledger_fate_of(entry) == FILE_PENDING);
    if (!cancel_check(&sweep->load->cancel, err) ||
        !check_all_tables_have(sweep, entry, arena, err))
        return false;
    const bool ok = options_of(sweep->load->plan)->move_to
                        ? move_file(sweep, broker, &file, arena, err)
                        : broker_remove_version(broker, &file, err);

    /* An earlier run got this far, or someone else was quicker. */
    return ok || err->code == ERROR_NOT_FOUND;
}

static void warn(struct load *load, const char *warning)
{
    *LIST_PUSH(&load->arena, &load->summary.warnings) = warning;
}

static void warn_of_file(struct sweep *sweep, const char *url, const struct lade_error *why)
{
    struct load *load = sweep->load;

    if (sweep->left++ >= MOST_DISTINCT_WARNINGS)
        return;
    warn(load, arena_printf(&load->arena, "file \"%s\" is loaded, but was not %s: %s", url,
                            options_of(load->plan)->move_to ? "moved" : "deleted",
                            why->code == ERROR_DATA
                                ? "it has changed since it was read, or is open for writing"
                                : why->cause));
}

static bool was_tried(const struct sweep *sweep, size_t clause, const struct ledger_entry *entry)
{
    while (clause--)
        if (find_pending(&sweep->clauses[clause], entry) != NOT_FOUND)
            return true;
    return false;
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

        if (was_tried(sweep, index, entry))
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

    if (index == NOT_FOUND || !clause->is_gone[index])
        return;
    struct ledger_entry update = ledger_entry_copy(entry, clause->arena);

    ledger_set_fate(&update, FILE_GONE, clause->arena);
    *LIST_PUSH(clause->arena, &clause->updates) = update;
}

static bool record_gone(struct sweep *sweep, struct lade_error *err)
{
    struct target *target = sweep->load->target;
    struct txn *txn = NULL;
    bool ok = true;

    for (size_t i = 0; ok && i < sweep->load->plan->clauses.count; i++) {
        struct clause_sweep *clause = &sweep->clauses[i];

        if (!clause->pending.count || !memchr(clause->is_gone, true, clause->pending.count))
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
    return record_gone(sweep, ok ? err : &less_telling) && ok;
}

void after_load_run(struct load *load)
{
    const size_t count = load->plan->clauses.count;
    struct sweep sweep = { .load = load };
    struct lade_error err;

    assert(!load->summary.is_dry_run);
    sweep.clauses = ARENA_ARRAY(&sweep.arena, struct clause_sweep, count);
    if (!run_sweep(&sweep, &err))
        warn(load, arena_printf(&load->arena,
                                "\"after_load\" is not finished, and the next run goes on: %s",
                                err.cause));
    if (sweep.left > MOST_DISTINCT_WARNINGS)
        warn(load, arena_printf(&load->arena, "in all, %zu loaded files are still in their place",
                                sweep.left));
    for (size_t i = 0; i < count; i++)
        file_list_close(sweep.clauses[i].list);
    arena_free(&sweep.arena);
}
