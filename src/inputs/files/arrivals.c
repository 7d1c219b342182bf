#include "inputs/files/arrivals.h"

#include <assert.h>

#include "base/clock.h"
#include "catalog/label.h"
#include "inputs/files/batch.h"
#include "query/plan/file_table.h"

static const char *key_of(const struct listed_file *file)
{
    return broker_key(file->broker, file->entry.url);
}

/* With no file chosen, planning neither lists nor reads any. */
static bool plan_files(const struct planner *planner, const struct ast_from *call,
                       const struct file_set **out, struct lade_error *err)
{
    static const struct file_choice none;
    struct planner blind = *planner;
    const struct file_table *table;

    blind.file_choice = &none;
    if (!plan_file_table(&blind, call, &table, err))
        return false;
    *out = &table->files;
    return true;
}

static bool find_table(const struct planner *planner, const struct statement *insert,
                       struct table_ref *table, struct target **target, struct lade_error *err)
{
    if (!planner_find_table(planner, &insert->name, table, err))
        return false;
    if (!rights_check(planner->rights, PRIVILEGE_LOAD, table->database, table->def->name, err))
        return false;
    return catalog_target(planner->catalog, table->database, target, err);
}

struct recollection {
    struct text stem;
    struct arrival_tally *tally;
    struct buffer last_url, last_label;
};

static void recall_entry(void *context, const struct ledger_entry *entry)
{
    struct recollection *self = context;
    struct arrival_tally *tally = self->tally;

    if (!entry->label || !text_starts_with(text_of(entry->label), self->stem))
        return;
    tally->files++;
    tally->bytes += entry->size;
    tally->rows += entry->rows;
    if (entry->loaded_at < tally->loaded_at)
        return;
    if (entry->loaded_at == tally->loaded_at &&
        strcmp(entry->url, buffer_string(&self->last_url)) < 0)
        return;
    tally->loaded_at = entry->loaded_at;
    self->last_url.length = self->last_label.length = 0;
    buffer_add_string(&self->last_url, entry->url);
    buffer_add_string(&self->last_label, entry->label);
}

bool arrivals_recall(const struct planner *planner, const struct arrival_request *request,
                     struct arrival_tally *out, struct lade_error *err)
{
    struct recollection self = { text_of(request->label_stem), .tally = out };
    struct file_list *none = NULL;
    const struct file_set *files;
    struct table_ref table;
    struct target *target;

    *out = (struct arrival_tally){ 0 };
    if (!find_table(planner, request->insert, &table, &target, err))
        return false;
    if (!plan_files(planner, request->call, &files, err))
        return false;
    const struct ledger_scan scan = { table.def->name, "", NULL, recall_entry, &self };
    const bool ok = target->records->scan_ledger(target, &scan, err) &&
                    file_list_open(files, planner->cancel, &none, err);
    const char *url = buffer_finish(&self.last_url, planner->arena).bytes;
    const char *label = buffer_finish(&self.last_label, planner->arena).bytes;

    if (ok && out->files) {
        out->last_key = broker_key(none->brokers.items[0], url);
        out->label = label;
    }
    file_list_close(none);
    return ok;
}

static void drop_files_through(struct file_list *list, const char *key)
{
    size_t kept = 0;

    for (size_t i = 0; i < list->count; i++, paged_pass(1))
        if (strcmp(key_of(&list->items[i]), key) > 0)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

bool arrivals_list(const struct planner *planner, const struct arrival_request *request,
                   struct arrivals *out, struct lade_error *err)
{
    const struct file_set *planned;
    struct table_ref table;
    struct target *target;

    *out = (struct arrivals){ .request = request };
    if (!find_table(planner, request->insert, &table, &target, err))
        return false;
    if (!plan_files(planner, request->call, &planned, err))
        return false;
    out->files = *planned;
    out->files.choice = NULL;
    if (!feed_of_files(&out->files, planner->cancel, &out->listing, err))
        return false;

    struct file_list *list = out->listing->files;
    struct intake intake =
        file_batch_intake(&table, &out->files, &planner->environment, planner->arena);

    if (list->count)
        out->newest_key = key_of(&list->items[list->count - 1]);
    if (request->start_after)
        drop_files_through(list, request->start_after);
    intake.feeds = &out->listing;
    intake.target = target;
    intake.cancel = planner->cancel;
    intake.warnings = &out->warnings;
    if (!intake_filter(&intake, err))
        return false;
    out->unfinished = intake.unfinished;
    out->waiting_bytes = file_list_bytes(list);
    return true;
}

bool arrivals_remain(const struct arrivals *arrivals)
{
    return arrivals->taken < arrivals->listing->files->count;
}

static void choose_batch(const struct arrivals *arrivals, struct arena *arena,
                         struct file_choice *choice, uint64_t *bytes)
{
    const struct arrival_request *request = arrivals->request;
    const struct file_list *list = arrivals->listing->files;

    for (size_t i = arrivals->taken; i < list->count && choice->count < request->most_files; i++) {
        const struct listed_file *file = &list->items[i];
        const uint64_t size = file->entry.size == SIZE_UNKNOWN ? 0 : file->entry.size;

        if (choice->count && *bytes + size > request->most_bytes)
            break;
        *LIST_PUSH(arena, choice) = (struct chosen_file){ file->entry, file->pattern };
        *bytes += size;
        paged_pass(1);
    }
    choice->rows = ARENA_ARRAY(arena, uint64_t, choice->count);
}

bool arrivals_load(struct arrivals *arrivals, const struct planner *planner,
                   const struct load_settings *settings, struct arrival_tally *out,
                   struct lade_error *err)
{
    const struct arrival_request *request = arrivals->request;
    struct planner chosen = *planner;
    struct file_choice choice = { 0 };
    uint64_t bytes = 0;
    bool is_loaded;

    assert(arrivals_remain(arrivals));
    choose_batch(arrivals, planner->arena, &choice, &bytes);
    chosen.file_choice = &choice;
    chosen.label = label_for_now(planner->arena, request->label_stem, clock_now());
    *out = (struct arrival_tally){ .label = chosen.label };
    if (!file_batch_load(&chosen, request->insert, &arrivals->files, settings, &is_loaded, err))
        return false;
    arrivals->taken += choice.count;
    arrivals->waiting_bytes -= MIN(bytes, arrivals->waiting_bytes);
    if (!is_loaded)
        return true;

    out->files = choice.count;
    out->bytes = bytes;
    for (size_t i = 0; i < choice.count; i++)
        out->rows += choice.rows[i];
    out->last_key =
        arena_string(planner->arena, key_of(&arrivals->listing->files->items[arrivals->taken - 1]));
    out->loaded_at = clock_now();
    return true;
}

void arrivals_close(struct arrivals *arrivals)
{
    feed_free(arrivals->listing);
    arrivals->listing = NULL;
}
