#include "inputs/files/input.h"

#include "catalog/label.h"
#include "inputs/files/after_load.h"
#include "inputs/files/intake.h"

static bool open_feeds(struct load *load, struct lade_error *err)
{
    const struct listed_file *only_file = load->plan->input_data;

    if (only_file)
        return feed_of_file(load->plan->clauses.items->input.files, only_file, &load->cancel,
                            load->feeds, err);
    for (size_t i = 0; i < load->plan->clauses.count; i++)
        if (!feed_of_files(load->plan->clauses.items[i].input.files, &load->cancel, &load->feeds[i],
                           err))
            return false;
    return true;
}

static bool open_files(struct load *load, struct lade_error *err)
{
    struct intake *intake = load->input_state = ARENA_NEW(&load->arena, struct intake);

    *intake = (struct intake){ .plan = load->plan,
                               .feeds = load->feeds,
                               .target = load->target,
                               .cancel = &load->cancel,
                               .arena = &load->arena,
                               .warnings = &load->summary.warnings };
    const bool is_listed = open_feeds(load, err);

    /* The load that it is a part of has chosen it. */
    if (load->plan->input_data)
        return is_listed;
    /* After the listing, which must find those files, but whatever becomes of this load. */
    if (load->plan->options.ledger.after_load && !load->summary.is_dry_run)
        after_load_catch_up(load);
    if (!is_listed)
        return false;
    if (!intake_filter(intake, err))
        return false;
    if (intake_is_empty(intake))
        return intake_check_silence(intake, err);
    if (load->settings->task && !intake_warn_of_repeats(intake, err))
        return false;
    if (load->plan->options.ledger.after_load && !after_load_check_files(load, err))
        return false;
    load->summary.is_split = load->plan->options.ledger.commits_per_file;
    return true;
}

static bool is_empty(const struct load *load)
{
    return intake_is_empty(load->input_state);
}

static bool load_one_file(struct load *load, size_t clause, const struct listed_file *file,
                          struct lade_error *err)
{
    const struct file_entry *entry = &file->entry;
    struct load_settings settings = *load->settings;
    struct load_plan part = *load->plan;
    struct arena arena = { 0 };
    const char *identity =
        arena_printf(&arena, "%zu %s %s", clause, entry->url, entry->version ? entry->version : "");

    settings.cancel = &load->cancel;
    part.label = label_join(&arena, part.label, label_hash(&arena, identity));
    part.input_data = file;
    part.clauses.items += clause;
    part.clauses.count = 1;
    bool ok = load_run(&part, &settings, err);

    arena_free(&arena);
    return ok;
}

/* The failure of the whole is transient only if that of each file is. */
static bool load_each_file(struct load *load, struct lade_error *err)
{
    enum lade_code code = ERROR_UNAVAILABLE;
    struct lade_error first;
    size_t files = 0, failures = 0;

    load_show_progress(load, "loading file by file");
    for (size_t i = 0; i < load->plan->clauses.count; i++) {
        const struct file_list *list = load->feeds[i]->files;

        for (size_t f = 0; f < list->count; f++, files++) {
            if (load_one_file(load, i, &list->items[f], err))
                continue;
            if (err->code == ERROR_CANCELLED ||
                !cancel_check(&load->cancel, &(struct lade_error){ 0 }))
                return false;
            load->settings->on_failure(load->settings->context, err);
            code = error_is_transient(err) ? code : ERROR_DATA;
            if (!failures++)
                first = *err;
        }
    }
    if (!failures)
        return true;
    error_set(err, code, "%zu of %zu files were not loaded; the first: %s", failures, files,
              first.cause);
    return error_hint(err, "The others are in. The next run tries these again.");
}

static bool claim_files(struct load *load, struct txn *txn, struct lade_error *err)
{
    return intake_claim(load->input_state, txn, err);
}

static bool record_files(struct load *load, struct txn *txn, struct label_record *label,
                         struct lade_error *err)
{
    return after_load_check_rejects(load, err) &&
           intake_record(load->input_state, txn, &load->account, &label->files, err);
}

/* For a part of "commit_per_file", the load that it belongs to does this. */
static void put_files_away(struct load *load)
{
    if (load->plan->options.ledger.after_load && !load->plan->input_data)
        after_load_run(load);
}

bool files_can_read_again(const struct load *load)
{
    for (size_t i = 0; i < load->plan->clauses.count && load->feeds[i]; i++) {
        const struct file_list *list = load->feeds[i]->files;

        for (size_t f = 0; f < list->count; f++)
            if (list->items[f].entry.size == SIZE_UNKNOWN)
                return false;
    }
    return true;
}

static const char *warn_of_unfinished(struct load *load)
{
    const struct intake *intake = load->input_state;

    if (!intake || !intake->unfinished)
        return NULL;
    return arena_printf(&load->arena, "%zu file%s still being written, and left for the next run",
                        intake->unfinished, intake->unfinished == 1 ? " is" : "s are");
}

const struct input_methods files_input = {
    .history_kind = "BROKER",
    .counts_files = true,
    HINTS_OF_PROPERTIES,
    .open = open_files,
    .is_empty = is_empty,
    .load_parts = load_each_file,
    .claim = claim_files,
    .record = record_files,
    .committed = put_files_away,
    .can_read_again = files_can_read_again,
    .warning = warn_of_unfinished,
};
