#include "inputs/files/ledger.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/clock.h"
#include "ddl/referrers.h"
#include "feed/file_list.h"
#include "inputs/sync/state.h"

#define ENTRIES_AT_ONCE 2000

#define FATE_NOTE " (after_load "

static const char *const fate_names[] = {
    [FILE_UNREAD] = "found nothing",
    [FILE_PENDING] = "pending",
    [FILE_GONE] = "done",
};

struct text ledger_version_of(const struct ledger_entry *entry)
{
    const char *note = strstr(entry->version, FATE_NOTE);

    return note ? (struct text){ entry->version, (size_t)(note - entry->version) }
                : text_of(entry->version);
}

enum file_fate ledger_fate_of(const struct ledger_entry *entry)
{
    const char *note = strstr(entry->version, FATE_NOTE);

    for (enum file_fate fate = FILE_UNREAD; note && fate <= FILE_GONE; fate++)
        if (text_starts_with(text_of(note + strlen(FATE_NOTE)), text_of(fate_names[fate])))
            return fate;
    return FILE_STAYS;
}

void ledger_set_fate(struct ledger_entry *entry, enum file_fate fate, int64_t touched_at,
                     struct arena *arena)
{
    const struct text version = ledger_version_of(entry);
    char stamp[24] = "";

    assert(fate != FILE_STAYS);
    if (touched_at)
        snprintf(stamp, sizeof stamp, " %" PRId64, touched_at);
    entry->version =
        arena_printf(arena, "%.*s" FATE_NOTE "%s%s)", TEXT_ARG(version), fate_names[fate], stamp);
}

struct file_entry ledger_file_of(const struct ledger_entry *entry, struct arena *arena)
{
    const struct text version = ledger_version_of(entry);
    const char *stamp = strrchr(entry->version + version.length, ' ');

    return (struct file_entry){ entry->url, entry->size, arena_text(arena, version).bytes,
                                .touched_at = stamp ? strtoll(stamp, NULL, 10) : 0 };
}

const char *ledger_key_of_delivery(const char *url, struct text version, struct arena *arena)
{
    return arena_printf(arena, "%s (%.*s)", url, TEXT_ARG(version));
}

bool ledger_has_version(const struct ledger_entry *entry, const char *version)
{
    return text_equal(ledger_version_of(entry), text_of(version ? version : ""));
}

bool ledger_record(struct txn *txn, const struct ledger_entries *entries, struct lade_error *err)
{
    for (size_t at = 0; at < entries->count; at += ENTRIES_AT_ONCE, paged_pass(ENTRIES_AT_ONCE))
        if (!txn->target->records->record_files(txn, entries->items + at,
                                                MIN(entries->count - at, ENTRIES_AT_ONCE), err))
            return false;
    return true;
}

struct gathering {
    struct arena *arena;
    struct ledger_entries *entries;
};

static void gather(void *context, const struct ledger_entry *entry)
{
    struct gathering *gathering = context;
    struct ledger_entry copy = ledger_entry_copy(entry, gathering->arena);

    *LIST_PUSH(gathering->arena, gathering->entries) = copy;
}

static int compare_entries(const void *left, const void *right)
{
    const struct ledger_entry *a = left, *b = right;
    int order = strcasecmp(a->table, b->table);

    return order ? order : strcmp(a->url, b->url);
}

void ledger_sort(struct ledger_entries *entries)
{
    if (entries->count)
        qsort(entries->items, entries->count, sizeof *entries->items, compare_entries);
}

static int compare_with_entry(const void *url, const void *entry)
{
    return strcmp(url, ((const struct ledger_entry *)entry)->url);
}

const struct ledger_entry *ledger_search(const struct ledger_entries *entries, const char *url)
{
    if (!entries->count)
        return NULL;
    return bsearch(url, entries->items, entries->count, sizeof *entries->items, compare_with_entry);
}

bool ledger_list(struct target *target, struct ledger_scan scan, struct arena *arena,
                 struct ledger_entries *out, struct lade_error *err)
{
    struct gathering gathering = { arena, out };

    *out = (struct ledger_entries){ 0 };
    scan.visit = gather;
    scan.context = &gathering;
    if (!target->records->scan_ledger(target, &scan, err))
        return false;
    ledger_sort(out);
    return true;
}

bool ledger_list_with_marks(struct target *target, const char *table, struct arena *arena,
                            struct ledger_entries *out, struct lade_error *err)
{
    struct sync_state state;

    if (!ledger_list(target, (struct ledger_scan){ table, .prefix = "" }, arena, out, err))
        return false;
    if (!sync_state_read(target, table, arena, &state, err))
        return false;
    for (size_t i = state.in_ledger; i < state.count; i++)
        *LIST_PUSH(arena, out) = state.items[i];
    ledger_sort(out);
    return true;
}

bool ledger_find(struct target *target, const char *table, const char *url, struct arena *arena,
                 struct ledger_entry *out, struct lade_error *err)
{
    struct ledger_entries found = { 0 };

    *out = (struct ledger_entry){ 0 };
    if (!ledger_list(target, (struct ledger_scan){ table, .prefix = url }, arena, &found, err))
        return false;
    if (found.count && strcmp(found.items->url, url) == 0)
        *out = found.items[0];
    return true;
}

bool ledger_rows_name_file(const struct ledger_entry *entry, const char *column)
{
    return column && entry->source_column && strcasecmp(entry->source_column, column) == 0;
}

struct picker {
    const struct names *urls;
    const struct cancel *cancel;
    uint64_t unnamed; /* the rows that name no file */
};

static int compare_with_url(const void *text, const void *url)
{
    return text_compare(*(const struct text *)text, text_of(*(const char *const *)url));
}

static bool is_among(const struct names *urls, struct text source)
{
    for (struct text url = source; url.length;) {
        if (bsearch(&url, urls->items, urls->count, sizeof *urls->items, compare_with_url))
            return true;
        while (url.length && !text_ends_with(url, TEXT("!/")))
            url.length--;
        url.length -= MIN(url.length, strlen("!/"));
    }
    return false;
}

static bool pick_rows(void *context, struct batch *batch, bool *doomed, struct lade_error *err)
{
    struct picker *picker = context;
    const struct column *sources = batch->columns;

    for (size_t row = 0; row < batch->rows; row++)
        doomed[row] = row && text_equal(sources->texts[row], sources->texts[row - 1])
                          ? doomed[row - 1]
                          : is_among(picker->urls, sources->texts[row]);
    for (size_t row = 0; row < batch->rows; row++)
        picker->unnamed += !sources->valid[row];
    return cancel_check(picker->cancel, err);
}

bool delete_rows_of_files(struct txn *txn, const struct rows_of_files *rows,
                          const struct cancel *cancel, uint64_t *deleted, struct lade_error *err)
{
    const struct table_def *table = rows->table;
    const size_t index = table_find_column(table, rows->column);
    struct picker picker = { &rows->urls, .cancel = cancel };
    const struct delete_request request = { { table, &index, .column_count = 1 },
                                            pick_rows,
                                            &picker };
    const uint64_t before = *deleted;

    if (index == NOT_FOUND || !type_is_string(table->columns.items[index].type))
        return error_set(
            err, ERROR_REFUSED,
            "table \"%s\" no longer has the column \"%s\", which named each row's file",
            table->name, rows->column);

    if (rows->are_replaced &&
        !check_unreferenced(txn, &request, REMOVE_FOR_OVERWRITE, NULL, cancel, err))
        return false;
    if (!txn->methods->delete_rows(txn, &request, deleted, err))
        return false;
    if (*deleted > before || !rows->loaded || picker.unnamed < rows->loaded)
        return true;
    /* A row that comes again under its key cannot double. */
    if (rows->are_replaced && table->model == MODEL_UNIQUE)
        return true;
    /* Another program may have emptied the column, or made it anew. */
    error_set(err, ERROR_REFUSED,
              "no row of \"%s\" names \"%s\" in column \"%s\" any more, and some name no file",
              table->name, rows->urls.items[0], rows->column);
    return error_hint(err,
                      "Those may be its rows. Delete any that are, and then use FORGET FILES.");
}

/* Begins a transaction that holds the table's ledger, and reads all of that. */
static bool begin_edit(const struct planner *planner, const struct table_ref *table,
                       struct txn **txn, struct ledger_entries *entries, struct lade_error *err)
{
    const char *name = table->def->name;
    struct target *target;

    return catalog_target(planner->catalog, table->database, &target, err) &&
           target->methods->begin(target, planner->cancel, txn, err) &&
           (*txn)->target->records->hold_records(*txn, name, err) &&
           table_ref_check_current(table, target, err) &&
           ledger_list_with_marks(target, name, planner->arena, entries, err);
}

/* An entry that is there keeps what it knows of the rows, which stay as they are. */
static void mark_file(const struct ledger_entries *known, const char *table,
                      const struct file_entry *file, struct arena *arena,
                      struct ledger_entries *marks)
{
    struct ledger_entry mark = { table, file->url, .loaded_at = clock_now() };
    const struct ledger_entry *earlier =
        known->count ? bsearch(&mark, known->items, known->count, sizeof mark, compare_entries)
                     : NULL;

    if (earlier)
        mark = *earlier;
    mark.version = file->version ? file->version : "";
    mark.size = file->size == SIZE_UNKNOWN ? 0 : file->size;
    if ((!earlier || !ledger_has_version(earlier, mark.version)) &&
        !(marks->count && strcmp(marks->items[marks->count - 1].url, mark.url) == 0))
        *LIST_PUSH(arena, marks) = mark;
}

bool ledger_mark(const struct planner *planner, const struct table_ref *table,
                 const struct file_set *files, uint64_t *count, struct lade_error *err)
{
    struct ledger_entries known, marks = { 0 };
    struct file_list *list = NULL;
    struct txn *txn = NULL;
    bool ok = file_list_open(files, planner->cancel, &list, err) &&
              begin_edit(planner, table, &txn, &known, err);

    for (size_t i = 0; ok && i < list->count; i++)
        mark_file(&known, table->def->name, &list->items[i].entry, planner->arena, &marks);
    *count = marks.count;
    ok = ok && txn->target->records->record_files(txn, marks.items, marks.count, err) &&
         txn->methods->commit(txn, err);
    txn_close(txn);
    file_list_close(list);
    return ok;
}

static bool pick_matching(const struct planner *planner, const struct file_set *files,
                          const char *pattern, const struct ledger_entries *known, bool *picked,
                          struct lade_error *err)
{
    struct broker_settings settings = { files->storage, files->folder, planner->cancel };
    struct broker *broker;
    const char *members;

    if (!broker_open(file_pattern_split(planner->arena, pattern, &members), &settings, &broker,
                     err))
        return false;
    for (size_t i = 0; i < known->count; i++)
        picked[i] |= strcmp(known->items[i].url, pattern) == 0 ||
                     broker_would_match(broker, known->items[i].url);
    broker_close(broker);
    return true;
}

static bool forget_entries(struct txn *txn, const char *table, const struct names *urls,
                           struct lade_error *err)
{
    const struct record_methods *records = txn->target->records;

    for (size_t i = 0; i < urls->count; i++) {
        const struct position none = { table, .name = urls->items[i] };

        if (text_starts_with(text_of(none.name), TEXT(SYNC_POSITIONS)) &&
            !records->put_position(txn, &none, err))
            return false;
    }
    return records->forget_files(txn, table, urls, err);
}

bool ledger_forget(const struct planner *planner, const struct table_ref *table,
                   const struct file_set *files, uint64_t *count, struct lade_error *err)
{
    struct ledger_entries known = { 0 };
    struct names urls = { 0 };
    struct txn *txn = NULL;
    bool ok = begin_edit(planner, table, &txn, &known, err);
    bool *picked = ARENA_ARRAY(planner->arena, bool, known.count);

    for (size_t i = 0; ok && i < files->patterns.count; i++)
        ok = pick_matching(planner, files, files->patterns.items[i], &known, picked, err);
    for (size_t i = 0; i < known.count; i++)
        if (picked[i])
            *LIST_PUSH(planner->arena, &urls) = known.items[i].url;
    *count = urls.count;
    ok = ok && forget_entries(txn, table->def->name, &urls, err) && txn->methods->commit(txn, err);
    txn_close(txn);
    return ok;
}
