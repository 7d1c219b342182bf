#include "jobs/spark/gather.h"

static const struct clause_plan *clause_of(const struct load *load, const struct spark_task *task)
{
    return &load->plan->clauses.items[task->order.clause];
}

/* As the feed would have made it. The rejects need its format, to be written back as a file. */
static bool make_input(struct load *load, const struct spark_task *task,
                       const struct input_report *report, const struct input **out,
                       struct lade_error *err)
{
    const struct file_set *set = clause_of(load, task)->input.files;
    const struct listed_file *file = &task->files[report->file];
    struct arena *arena = &load->account.arena;
    struct text *values = ARENA_ARRAY(arena, struct text, report->path_values.count);
    struct input *input = ARENA_NEW(arena, struct input);
    const char *name = arena_string(arena, report->name);

    for (size_t i = 0; i < report->path_values.count; i++)
        values[i] = arena_text(arena, report->path_values.items[i]);
    *input = (struct input){ name,
                             report->size,
                             file,
                             { name, file->entry.url, file->entry.version, values },
                             .options = set->options,
                             .head = arena_text(arena, report->head) };
    *out = input;
    return format_find(report->format, &input->format, err) &&
           (input->format == set->format ||
            input->format->configure(&set->request, arena, &input->options, err));
}

/* *first is the index in the account of the result's first input. Shares of a file have one. */
static bool enter_inputs(struct load *load, const struct spark_task *task,
                         const struct spark_result *result, size_t *first, struct lade_error *err)
{
    struct account *account = &load->account;
    const struct input *input;

    *first = account->inputs.count - (task->order.files.share.index > 0);
    for (size_t i = 0; !task->order.files.share.index && i < result->inputs.count; i++) {
        if (!make_input(load, task, &result->inputs.items[i], &input, err))
            return false;
        account_enter(account, input, clause_of(load, task)->table.def->name);
    }
    return true;
}

static void add_counts(struct row_counts *to, const struct row_counts *more)
{
    to->loaded += more->loaded;
    to->filtered += more->filtered;
    to->unselected += more->unselected;
    to->altered += more->altered;
}

bool gather_result(struct gathering *gathering, const struct spark_task *task,
                   const struct spark_result *result, struct lade_error *err)
{
    struct load *load = gathering->load;
    struct account *account = &load->account;
    struct feed *feed = load->feeds[task->order.clause];
    uint64_t lines = task->order.files.share.index ? gathering->lines_before : 0;
    size_t first;

    if (!gathering->txn->methods->sharing->take_over(gathering->txn, result->written, err) ||
        !enter_inputs(load, task, result, &first, err))
        return false;
    load->rejects.clause = clause_of(load, task);
    for (size_t i = 0; i < result->rejects.count; i++) {
        struct reject reject = result->rejects.items[i].reject;

        reject.origin.line += lines;
        account_note_reject(account, first + result->rejects.items[i].input, &reject);
    }
    for (size_t i = 0; i < result->alterations.count; i++) {
        struct alteration alteration = result->alterations.items[i].alteration;

        alteration.line += lines;
        alteration.subject = arena_string(&account->arena, alteration.subject);
        account_note_alteration(account, first + result->alterations.items[i].input, &alteration);
    }
    for (size_t i = 0; i < result->inputs.count; i++) {
        add_counts(&account->inputs.items[first + i].counts, &result->inputs.items[i].counts);
        add_counts(&account->counts, &result->inputs.items[i].counts);
    }
    account_note_warnings(account, &result->warnings);
    gathering->rejects += result->rejects.count;
    gathering->lines_before = lines + result->share_lines;
    if (result->warning)
        warnings_add_lines(&feed->warnings, NULL, result->warning);
    return true;
}

/* A task cannot tell that no archive at all has a member that matches. */
static bool check_members(const struct load *load, size_t clause, struct lade_error *err)
{
    const struct file_list *list = load->feeds[clause]->files;

    for (size_t i = 0; i < load->account.inputs.count; i++) {
        const struct listed_file *file = load->account.inputs.items[i].input->file;

        if (file >= list->items && file < list->items + list->count)
            return true;
    }
    return !list->count || load->plan->clauses.items[clause].input.files->may_be_empty ||
           error_set(err, ERROR_NOT_FOUND, "no member of \"%s\" matches the pattern",
                     list->items->entry.url);
}

bool gather_finish(struct gathering *gathering, struct lade_error *err)
{
    struct load *load = gathering->load;

    load->rejects.is_full |= gathering->rejects < load->account.counts.filtered;
    for (size_t i = 0; i < load->plan->clauses.count; i++) {
        load->feeds[i]->bytes_read = file_list_bytes(load->feeds[i]->files);
        if (!check_members(load, i, err))
            return false;
    }
    return true;
}
