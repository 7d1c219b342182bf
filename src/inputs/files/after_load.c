#include "inputs/files/after_load.h"

#include <strings.h>

static const struct ledger_options *options_of(const struct load_plan *plan)
{
    return &plan->options.ledger;
}

bool after_load_open_brokers(const struct clause_plan *clause, const struct cancel *cancel,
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
        const bool ok = after_load_open_brokers(clause, NULL, &list, err) &&
                        check_brokers(options_of(plan), list, err);

        file_list_close(list);
        if (!ok)
            return error_locate(err, clause->input.files->request.at);
    }
    return true;
}

const char *after_load_destination(const char *folder, struct broker *broker, const char *url,
                                   struct arena *arena)
{
    const struct text start = broker_fixed_folder(broker, arena);

    return arena_printf(arena, "%s%s", folder,
                        text_starts_with(text_of(url), start) ? url + start.length
                                                              : strrchr(url, '/') + 1);
}

bool after_load_refuse_destination(const char *url, const char *to, struct lade_error *err)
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
    const char *to = after_load_destination(folder, file->broker, file->entry.url, arena);

    for (size_t i = 0; i < load->plan->clauses.count; i++)
        if (file_list_would_match(load->feeds[i]->files, to))
            return after_load_refuse_destination(file->entry.url, to, err);
    return true;
}

/* After the commit, all that is known of a file is its entry in the ledger. */
static bool check_found_again(const struct file_list *list, const struct listed_file *file,
                              struct lade_error *err)
{
    if (!file->entry.version)
        return error_set(
            err, ERROR_REFUSED,
            "\"%s\" has no version, so \"after_load\" could not tell it from a newer file",
            file->entry.url);
    if (file_list_would_match(list, file->entry.url))
        return true;
    error_set(err, ERROR_REFUSED, "\"after_load\" cannot tell by its name that \"%s\" is a match",
              file->entry.url);
    return error_hint(err, "Write the pattern without \"..\" and other detours.");
}

bool after_load_check_files(const struct load *load, struct lade_error *err)
{
    for (size_t i = 0; i < load->plan->clauses.count; i++) {
        const struct file_list *list = load->feeds[i]->files;

        for (size_t f = 0; f < list->count; f++, paged_pass(1)) {
            const struct listed_file *file = &list->items[f];
            struct arena scratch = { 0 };

            const bool ok =
                check_found_again(list, file, err) &&
                (!options_of(load->plan)->move_to || check_destination(load, file, &scratch, err));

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
