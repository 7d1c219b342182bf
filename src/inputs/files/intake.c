/* Which of the listed files a load takes: the new ones, once they are whole. */
#include "inputs/files/intake.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/utf8.h"
#include "catalog/table/drift.h"
#include "home/history.h"
#include "inputs/files/ledger.h"
#include "inputs/files/queries.h"
#include "inputs/files/sheets.h"
#include "types/calendar.h"

/* A file that was written to more lately is watched until it is this old. */
#define QUIET_MICROS MICROS_PER_SECOND
#define MOST_REPEATS_NAMED 5

/* One clause's files, and the ledger of its table. */
struct clause_files {
    struct intake *intake;
    const struct clause_plan *clause;
    struct file_list *list;
    size_t place;            /* where the next entry is likely to be among the files */
    int64_t latest, horizon; /* of arrivals; those beyond the horizon had a wrong clock */
    size_t repeats;
};

/* As a file's earlier entry, it says that the table has this very version. */
static const struct ledger_entry unchanged;
/* The same, and that "after_load" took that version away. */
static const struct ledger_entry returned;

static const struct ledger_options *options_of(const struct intake *intake)
{
    return &intake->plan->options.ledger;
}

static struct clause_files files_of_clause(struct intake *intake, size_t index)
{
    return (struct clause_files){ intake, &intake->plan->clauses.items[index],
                                  .list = intake->feeds[index]->files };
}

const char *intake_version_of(const struct listed_file *file)
{
    return file->entry.version ? file->entry.version : "";
}

bool intake_is_pipe(const struct clause_plan *clause, const struct listed_file *file)
{
    return !file->entry.version && broker_is_local(file->entry.url, &clause->input.files->storage);
}

static int compare_with_file(const void *url, const void *file)
{
    return strcmp(url, ((const struct listed_file *)file)->entry.url);
}

static void note_entry(void *context, const struct ledger_entry *entry)
{
    struct clause_files *files = context;
    struct file_list *list = files->list;
    struct listed_file *file = &list->items[files->place % list->count];

    if (compare_with_file(entry->url, file) != 0 &&
        !(file = bsearch(entry->url, list->items, list->count, sizeof *file, compare_with_file)))
        return;
    files->place = (size_t)(file - list->items) + 1;
    paged_pass(1);
    const struct ledger_options *options = options_of(files->intake);
    const enum file_fate fate = options->after_load ? ledger_fate_of(entry) : FILE_STAYS;

    /* A file that a crash left pending must not load twice, whatever the label. */
    if ((options->skips_loaded || fate != FILE_STAYS) && fate != FILE_UNREAD &&
        ledger_has_version(entry, file->entry.version)) {
        file->earlier = fate == FILE_GONE ? &returned : &unchanged;
    } else {
        struct ledger_entry copy = ledger_entry_copy(entry, &list->arena);

        file->earlier = arena_copy(&list->arena, &copy, sizeof copy);
    }
}

static void warn(struct intake *intake, const char *url, const char *remark)
{
    const char *warning = arena_printf(intake->arena, "file \"%s\" %s", url, remark);

    *LIST_PUSH(intake->arena, intake->warnings) = warning;
}

static bool pass_over(const struct clause_files *files, const struct listed_file *file,
                      struct lade_error *err)
{
    struct intake *intake = files->intake;
    enum sheet_history sheet;
    bool differs;

    if (!sheets_recall(intake->target, files->clause->table.def->name, files->clause->input.files,
                       file->entry.url, &sheet, err))
        return false;
    if (sheet != SHEET_HAD)
        warn(
            intake, file->entry.url,
            "is skipped as loaded, though another sheet or range of it was read then. To add these "
            "rows too, load them without \"skip_loaded_files\"");
    if (!query_differs(intake->target, files->clause->table.def->name, file, &differs, err))
        return false;
    if (differs)
        warn(
            intake, file->entry.url,
            "is skipped as loaded, though its query may have been another then: the ledger ignores "
            "a URL's query. If the query picks the rows, leave out \"skip_loaded_files\" and give "
            "each load a label of its own");
    return true;
}

/* It may rather have been taken away since it was listed. */
static void warn_if_back(struct intake *intake, const struct listed_file *file)
{
    struct stream *stream = NULL;
    struct lade_error means_gone;
    size_t got;
    char byte;

    if (broker_read(file->broker, &file->entry, &stream, &means_gone) &&
        stream_fill(stream, &byte, 1, &got, &means_gone))
        warn(intake, file->entry.url,
             "is back as it was when it was loaded, so it is neither loaded nor touched; to load "
             "it again, use FORGET FILES");
    stream_close(stream);
}

/* Visits the entries of the files, and perhaps others. */
static bool scan_entries(struct clause_files *files,
                         void (*visit)(void *context, const struct ledger_entry *entry),
                         struct lade_error *err)
{
    struct intake *intake = files->intake;
    const struct file_list *list = files->list;
    size_t common = 0;

    if (!list->count)
        return true;
    const char *first = list->items[0].entry.url, *last = list->items[list->count - 1].entry.url;

    while (first[common] && first[common] == last[common])
        common++;
    /* A prefix must be whole characters. */
    while (common && utf8_is_continuation(first[common]))
        common--;
    struct ledger_scan scan = { files->clause->table.def->name,
                                arena_text(intake->arena, (struct text){ first, common }).bytes,
                                .visit = visit, .context = files };

    return intake->target->records->scan_ledger(intake->target, &scan, err);
}

/* Sets each file's earlier entry, and drops those that need no loading. */
static bool compare_with_ledger(struct clause_files *files, struct lade_error *err)
{
    struct intake *intake = files->intake;
    struct file_list *list = files->list;
    size_t kept = 0;

    for (size_t i = 0; i < list->count; i++, paged_pass(1))
        list->items[i].earlier = NULL;
    if (!scan_entries(files, note_entry, err))
        return false;
    for (const struct listed_file *file = list->items; file < list->items + list->count;
         file++, paged_pass(1)) {
        if (file->earlier == &unchanged) {
            if (!pass_over(files, file, err))
                return false;
        } else if (file->earlier == &returned)
            warn_if_back(intake, file);
        else if (file->earlier && options_of(intake)->on_changed == CHANGED_SKIP &&
                 ledger_fate_of(file->earlier) != FILE_UNREAD)
            warn(intake, file->entry.url, "has changed since it was loaded, and is skipped");
        else
            list->items[kept++] = *file;
    }
    list->count = kept;
    return true;
}

static bool check_identifiable(const struct clause_files *files, struct lade_error *err)
{
    for (size_t i = 0; i < files->list->count; i++, paged_pass(1)) {
        const struct listed_file *file = &files->list->items[i];

        if (intake_is_pipe(files->clause, file) ||
            (i && compare_with_file(file->entry.url, file - 1) == 0)) {
            error_set(err, ERROR_REFUSED,
                      "the ledger cannot tell \"%s\" from what came under that name before",
                      file->entry.url);
            return error_hint(err, "\"%s\" takes no pipes, and ignores a URL's query.",
                              options_of(files->intake)->skips_loaded ? "skip_loaded_files"
                                                                      : "after_load");
        }
    }
    return true;
}

/* Copying programs write under such a name, and rename the file when it is whole. */
static bool has_working_name(const char *url)
{
    static const char *const suffixes[] = { ".tmp",      ".part",       ".partial",
                                            ".filepart", ".crdownload", "._COPYING_" };

    for (size_t i = 0; i < COUNT(suffixes); i++)
        if (text_ends_with(text_of(url), text_of(suffixes[i])))
            return true;
    return false;
}

/* A time that is far in the future was set by a wrong clock, and would keep the file out for good.
 */
static bool is_old_enough(const struct listed_file *file, int64_t now, int64_t least_age)
{
    int64_t age = now - file->entry.written_at;

    return !least_age || age >= least_age || age < -MICROS_PER_DAY;
}

static bool drop_unfinished(struct clause_files *files, struct lade_error *err)
{
    struct intake *intake = files->intake;
    struct file_list *list = files->list;
    int64_t least_age = options_of(intake)->min_file_age * MICROS_PER_SECOND;
    int64_t now = clock_now(), pause = 0;
    size_t kept = 0;

    for (size_t i = 0; i < list->count; i++, paged_pass(1))
        if (is_old_enough(&list->items[i], now, least_age))
            pause = MAX(pause, list->items[i].entry.written_at + QUIET_MICROS - now);
    if (!cancel_sleep(intake->cancel, MIN(pause, QUIET_MICROS), err))
        return false;
    for (const struct listed_file *file = list->items; file < list->items + list->count;
         file++, paged_pass(1)) {
        if (!has_working_name(file->entry.url) && is_old_enough(file, now, least_age) &&
            !broker_sees_writing(file->broker, &file->entry))
            list->items[kept++] = *file;
        else
            intake->unfinished++;
    }
    list->count = kept;
    return true;
}

bool intake_filter(struct intake *intake, struct lade_error *err)
{
    if (!options_of(intake)->skips_loaded && !options_of(intake)->after_load)
        return true;
    for (size_t i = 0; i < intake->plan->clauses.count; i++) {
        struct clause_files files = files_of_clause(intake, i);

        if (!check_identifiable(&files, err))
            return false;
        if (!compare_with_ledger(&files, err))
            return false;
        if (!drop_unfinished(&files, err))
            return false;
    }
    if (!intake->unfinished || !intake->plan->options.overwrite || !options_of(intake)->after_load)
        return true;
    error_set(err, ERROR_UNAVAILABLE,
              "a file is still being written, and an overwrite needs all its files at once");
    return error_hint(err, "Run the load again once they are complete.");
}

static void note_repeat(void *context, const struct ledger_entry *entry)
{
    struct clause_files *files = context;
    const struct file_list *list = files->list;
    const struct listed_file *file =
        bsearch(entry->url, list->items, list->count, sizeof *file, compare_with_file);

    paged_pass(1);
    if (!file || !file->entry.version || !ledger_has_version(entry, file->entry.version))
        return;
    if (files->repeats++ < MOST_REPEATS_NAMED)
        warn(files->intake, entry->url,
             arena_printf(files->intake->arena,
                          "is loaded again, though table \"%s\" has had it since %s. With "
                          "\"skip_loaded_files\", a job takes each file once",
                          files->clause->table.def->name,
                          zone_print(files->intake->plan->environment.zone, entry->loaded_at,
                                     files->intake->arena)));
}

bool intake_warn_of_repeats(struct intake *intake, struct lade_error *err)
{
    if (options_of(intake)->skips_loaded || options_of(intake)->after_load ||
        intake->plan->options.overwrite)
        return true;
    for (size_t i = 0; i < intake->plan->clauses.count; i++) {
        struct clause_files files = files_of_clause(intake, i);

        if (!scan_entries(&files, note_repeat, err))
            return false;
    }
    return true;
}

bool intake_is_empty(const struct intake *intake)
{
    for (size_t i = 0; i < intake->plan->clauses.count; i++)
        if (intake->feeds[i]->files->count)
            return false;
    return true;
}

static void note_arrival(void *context, const struct ledger_entry *entry)
{
    struct clause_files *files = context;

    if (entry->loaded_at > files->latest && entry->loaded_at <= files->horizon &&
        file_list_would_match(files->list, entry->url))
        files->latest = entry->loaded_at;
}

bool intake_check_silence(struct intake *intake, struct lade_error *err)
{
    const struct load_plan *plan = intake->plan;
    int64_t allowed = plan->options.ledger.expect_new_within, latest = 0;

    if (!allowed || intake->unfinished)
        return true;
    for (size_t i = 0; i < plan->clauses.count; i++) {
        struct clause_files files = files_of_clause(intake, i);
        struct ledger_scan scan = { files.clause->table.def->name, "", NULL, note_arrival, &files };

        files.horizon = clock_now() + allowed * MICROS_PER_SECOND;
        if (!intake->target->records->scan_ledger(intake->target, &scan, err))
            return false;
        latest = MAX(latest, files.latest);
    }
    if (clock_now() - latest <= allowed * MICROS_PER_SECOND)
        return true;
    error_set(err, ERROR_NOT_FOUND, SILENT_FEED_CAUSE " within %" PRId64 " seconds; %s%s", allowed,
              latest ? "the last was loaded at " : "none was ever loaded",
              latest ? zone_print(plan->environment.zone, latest, intake->arena) : "");
    return error_hint(err, "Check what delivers the files, or raise \"expect_new_within\".");
}

static bool refuse_change(const struct clause_files *files, const struct listed_file *file,
                          struct lade_error *err)
{
    const struct load_plan *plan = files->intake->plan;
    const struct ledger_entry *earlier = file->earlier;

    error_set(err, ERROR_DATA, "file \"%s\" has changed since it was %s at %s", file->entry.url,
              earlier->label ? "loaded" : "marked as loaded",
              zone_print(plan->environment.zone, earlier->loaded_at, files->intake->arena));
    if (plan->options.ledger.on_changed == CHANGED_REPLACE && ledger_fate_of(earlier) != FILE_STAYS)
        return error_hint(err, "Its rows cannot be told from those of other deliveries under that "
                               "name. Delete the right ones by another column, and then run this "
                               "with \"on_changed_file\" set to append.");
    if (plan->options.ledger.on_changed == CHANGED_REPLACE)
        return error_hint(err,
                          "Its rows cannot be replaced, since they do not name it in \"%s\". "
                          "Delete them, and then use FORGET FILES.",
                          plan->options.ledger.source_column);
    if (ledger_fate_of(earlier) == FILE_PENDING)
        return error_hint(err,
                          "\"after_load\" was not seen to take the earlier one away. If all the "
                          "rows of this one are new, run this once with \"on_changed_file\" "
                          "set to append.");
    return error_hint(err, "Set \"on_changed_file\" to skip, append or replace; or accept the "
                           "change with MARK FILES ... LOADED.");
}

/* Once "after_load" has taken a file away, one of the same name is the next delivery. */
static bool counts_as_change(const struct ledger_options *options, const struct ledger_entry *entry)
{
    const enum file_fate fate = ledger_fate_of(entry);

    if (fate == FILE_UNREAD)
        return options->on_changed == CHANGED_REPLACE;
    if (fate == FILE_GONE)
        return options->states_on_changed && options->on_changed != CHANGED_APPEND;
    return options->skips_loaded || (options->after_load && fate == FILE_PENDING);
}

static bool settle_changes(const struct clause_files *files, struct txn *txn,
                           struct lade_error *err)
{
    struct intake *intake = files->intake;
    const struct ledger_options *options = options_of(intake);
    bool replaces = options->on_changed == CHANGED_REPLACE;
    struct rows_of_files changed = { files->clause->table.def, options->source_column,
                                     .are_replaced = true };
    uint64_t deleted = 0;

    for (size_t i = 0; i < files->list->count; i++, paged_pass(1)) {
        const struct listed_file *file = &files->list->items[i];

        if (!file->earlier || !counts_as_change(options, file->earlier))
            continue;
        if ((options->skips_loaded && options->on_changed == CHANGED_FAIL) ||
            (replaces && !ledger_rows_name_file(file->earlier, options->source_column)))
            return refuse_change(files, file, err);
        warn(intake, file->entry.url,
             replaces ? "has changed since it was loaded; its rows are replaced"
                      : "has changed since it was loaded; all its rows are added again");
        *LIST_PUSH(intake->arena, &changed.urls) = file->entry.url;
        changed.loaded += file->earlier->rows;
    }
    if (replaces && changed.urls.count && drift_find_added(&files->clause->table))
        warn(intake, changed.urls.items[0],
             arena_printf(intake->arena,
                          "has its rows replaced whole, so they lose their values in \"%s\", which "
                          "another program added",
                          drift_find_added(&files->clause->table)));
    return !replaces || !changed.urls.count ||
           delete_rows_of_files(txn, &changed, intake->cancel, &deleted, err);
}

bool intake_claim(struct intake *intake, struct txn *txn, struct lade_error *err)
{
    const struct ledger_options *options = options_of(intake);

    if (!options->skips_loaded && !options->source_column && !options->after_load)
        return true;
    for (size_t i = 0; i < intake->plan->clauses.count; i++) {
        struct clause_files files = files_of_clause(intake, i);

        if (!txn->target->records->hold_records(txn, files.clause->table.def->name, err))
            return false;
        /* A file of corrected rows has no entry of its own. */
        if (files.clause->input.files->original)
            continue;
        if (!compare_with_ledger(&files, err))
            return false;
        if (!settle_changes(&files, txn, err))
            return false;
    }
    return true;
}
