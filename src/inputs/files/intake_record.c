/* The ledger's entries for the files that a load has written. */
#include "base/clock.h"
#include "inputs/files/intake.h"
#include "inputs/files/ledger.h"
#include "inputs/files/queries.h"
#include "inputs/files/sheets.h"

static bool only_appends(const struct load_plan *plan, const struct clause_plan *clause)
{
    const struct table_def *table = clause->table.def;

    return !plan->options.overwrite &&
           (table->model == MODEL_DUPLICATE || clause->write.on_conflict != CONFLICT_MERGE) &&
           !clause->write.deletes;
}

/* Whether it has the name of a file that "after_load" took away, whose rows stay. */
static bool follows_delivery(const struct ledger_options *options, const struct listed_file *file)
{
    return file->earlier && ledger_fate_of(file->earlier) == FILE_GONE &&
           options->on_changed != CHANGED_REPLACE;
}

static struct ledger_entry entry_for(const struct load_plan *plan, const struct clause_plan *clause,
                                     const struct listed_file *file)
{
    const struct ledger_options *options = &plan->options.ledger;
    bool names_all = !file->earlier || ledger_rows_name_file(file->earlier, options->source_column);

    /* The rows of earlier deliveries name the same file, and must never be replaced with its own.
     */
    if (follows_delivery(options, file))
        names_all = false;

    return (struct ledger_entry){
        .table = clause->table.def->name,
        .url = file->entry.url,
        .version = intake_version_of(file),
        .size = file->entry.size == SIZE_UNKNOWN ? 0 : file->entry.size,
        .label = plan->label,
        .loaded_at = clock_now(),
        .source_column = names_all ? options->source_column : NULL,
        .is_undoable = options->source_column && !file->earlier && only_appends(plan, clause),
    };
}

/* Two clauses may take one file into one table. */
static void merge_repeats(struct ledger_entries *entries)
{
    struct ledger_entry *items = entries->items;
    size_t kept = 1;

    for (size_t i = 1; i < entries->count; i++, paged_pass(1)) {
        if (strcmp(items[kept - 1].url, items[i].url) != 0 ||
            strcmp(items[kept - 1].table, items[i].table) != 0) {
            items[kept++] = items[i];
        } else {
            items[kept - 1].rows += items[i].rows;
            items[kept - 1].is_undoable &= items[i].is_undoable;
            if (ledger_fate_of(&items[i]) == FILE_PENDING)
                items[kept - 1].version = items[i].version;
        }
    }
    entries->count = kept;
}

/* Corrected rows count as their original's, for as long as the table holds that version of it. */
static bool credit_original(const struct intake *intake, struct txn *txn, uint64_t rows,
                            struct lade_error *err)
{
    const struct clause_plan *clause = intake->plan->clauses.items;
    const struct original *original = clause->input.files->original;
    struct ledger_entry entry;

    if (!original->version)
        return true;
    if (!ledger_find(intake->target, clause->table.def->name, original->url, intake->arena, &entry,
                     err))
        return false;
    if (!(entry.url && ledger_has_version(&entry, original->version)) &&
        !ledger_find(
            intake->target, clause->table.def->name,
            ledger_key_of_delivery(original->url, text_of(original->version), intake->arena),
            intake->arena, &entry, err))
        return false;
    if (!entry.url) {
        error_set(err, ERROR_REFUSED,
                  "the table no longer holds the version of \"%s\" that these rows were in",
                  original->url);
        return error_hint(err,
                          "The file was loaded again or forgotten, so a replay could double rows.");
    }
    entry.rows += rows;
    return txn->target->records->record_files(txn, &entry, 1, err);
}

static void gather_entries(struct intake *intake, const struct account *account,
                           struct ledger_entries *entries)
{
    const struct input_account *input = account->inputs.items;

    for (size_t i = 0, inputs_left = account->inputs.count; i < intake->plan->clauses.count; i++) {
        const struct clause_plan *clause = &intake->plan->clauses.items[i];
        const struct file_list *list = intake->feeds[i]->files;

        for (size_t f = 0; f < list->count; f++, paged_pass(1)) {
            const struct listed_file *file = &list->items[f];
            struct ledger_entry entry = entry_for(intake->plan, clause, file);

            const struct input_account *first = input;
            uint64_t read = 0;

            for (; inputs_left && input->input->file == file; inputs_left--, input++) {
                entry.rows += input->counts.loaded;
                read += input->counts.loaded + input->counts.filtered + input->counts.unselected;
            }
            /* No member has matched, or a warning may tell why there are no rows. */
            const bool is_unread =
                input == first || (!read && intake->feeds[i]->warnings.lines.count);

            if (intake->plan->options.ledger.after_load)
                ledger_set_fate(&entry, is_unread ? FILE_UNREAD : FILE_PENDING,
                                file->entry.touched_at, intake->arena);
            if (!intake_is_pipe(clause, file))
                entries->items[entries->count++] = entry;
        }
    }
    if (entries->count && intake->plan->clauses.count > 1)
        ledger_sort(entries);
    if (entries->count)
        merge_repeats(entries);
}

/* The entry of each earlier delivery stays, so that its rejects can still be replayed. */
static bool record_deliveries(const struct intake *intake, struct txn *txn, struct lade_error *err)
{
    struct ledger_entries entries = { 0 };

    for (size_t i = 0; i < intake->plan->clauses.count; i++) {
        const struct file_list *list = intake->feeds[i]->files;

        for (size_t f = 0; f < list->count; f++, paged_pass(1)) {
            if (!follows_delivery(&intake->plan->options.ledger, &list->items[f]))
                continue;
            struct ledger_entry entry = *list->items[f].earlier;

            entry.url = ledger_key_of_delivery(entry.url, ledger_version_of(&entry), intake->arena);
            entry.source_column = NULL;
            entry.is_undoable = false;
            *LIST_PUSH(intake->arena, &entries) = entry;
        }
        if (!ledger_record(txn, &entries, err))
            return false;
        entries = (struct ledger_entries){ 0 };
    }
    return true;
}

/* What the ledger's key leaves out. */
static bool record_parts(const struct intake *intake, struct txn *txn, struct lade_error *err)
{
    for (size_t i = 0; i < intake->plan->clauses.count; i++) {
        const struct clause_plan *clause = &intake->plan->clauses.items[i];
        const struct file_list *list = intake->feeds[i]->files;

        for (size_t f = 0; f < list->count; f++, paged_pass(1))
            if (!query_record(txn, clause->table.def->name, &list->items[f], err) ||
                !sheets_record(txn, intake->plan, clause, &list->items[f].entry, err))
                return false;
    }
    return true;
}

bool intake_record(struct intake *intake, struct txn *txn, const struct account *account,
                   uint64_t *count, struct lade_error *err)
{
    const struct load_plan *plan = intake->plan;
    struct paged *room;
    size_t files = 0;

    if (plan->clauses.items->input.files->original)
        return credit_original(intake, txn, account->counts.loaded, err);
    if (!record_parts(intake, txn, err))
        return false;
    for (size_t i = 0; i < plan->clauses.count; i++)
        files += intake->feeds[i]->files->count;
    if (!paged_open(files * sizeof(struct ledger_entry), &room, err))
        return false;
    struct ledger_entries entries = { .items = room->bytes };

    gather_entries(intake, account, &entries);
    const bool ok = ledger_record(txn, &entries, err);

    *count = entries.count;
    paged_close(room);
    return ok && record_deliveries(intake, txn, err);
}
