#include "jobs/spark/tasks.h"

#include "base/limits.h"

/* By default, enough to keep a small cluster busy, in files of a good size. */
#define WANTED_TASKS 32
#define MOST_TASK_BYTES (512 * MiB)
#define LEAST_SHARE_BYTES (32 * MiB)
#define MOST_TASK_FILES 1000

struct divider {
    struct arena *arena;
    struct spark_tasks *tasks;
    uint64_t task_bytes, share_bytes;
    uint64_t room; /* in the latest task */
};

static bool can_share(const struct clause_plan *clause, const struct listed_file *file)
{
    const struct file_set *set = clause->input.files;
    const struct format *format = set->format;
    const size_t line_field = clause->input.fields.count - 1;
    struct arena scratch = { 0 };
    bool *filtered_by = ARENA_ARRAY(&scratch, bool, clause->input.fields.count);
    uint64_t header_lines;
    struct text stem;

    if (clause->preceding_filter)
        expr_mark_inputs(clause->preceding_filter, filtered_by);
    bool uses_lines = clause->fields_used[line_field] || filtered_by[line_field];

    arena_free(&scratch);
    if (file->members.count || !file->entry.version || file->entry.size == SIZE_UNKNOWN ||
        set->codec || codec_for_path(text_of(file->entry.url), &stem) ||
        (!set->format_named && format_for_path(stem) != format))
        return false;
    if (format->is_typed)
        return format->reads_shares;
    /* A share of text cannot tell how many lines precede it. */
    return !uses_lines && format->has_plain_lines &&
           format->has_plain_lines(set->options, &header_lines);
}

static void add_file(struct divider *divider, const struct clause_plan *clause,
                     const struct listed_file *file, bool starts_task, struct file_share share)
{
    struct spark_tasks *tasks = divider->tasks;

    if (starts_task)
        *LIST_PUSH(divider->arena, tasks) = (struct spark_task){
            { clause->number, clause->input.files->request.fields, .files.share = share }, file
        };
    *LIST_PUSH(divider->arena, &tasks->items[tasks->count - 1].order.files) =
        (struct chosen_file){ file->entry, file->pattern };
}

static void divide(struct divider *divider, const struct clause_plan *clause,
                   const struct listed_file *file)
{
    uint64_t size = file->entry.size == SIZE_UNKNOWN ? divider->task_bytes : file->entry.size;
    uint64_t shares = size / divider->share_bytes;
    const struct spark_tasks *tasks = divider->tasks;

    if (shares > 1 && can_share(clause, file)) {
        for (size_t i = 0; i < shares; i++)
            add_file(divider, clause, file, true, (struct file_share){ i, shares });
        divider->room = 0;
        return;
    }
    bool starts_task = size >= divider->room ||
                       tasks->items[tasks->count - 1].order.files.count == MOST_TASK_FILES;

    add_file(divider, clause, file, starts_task, (struct file_share){ 0 });
    divider->room =
        starts_task ? divider->task_bytes - MIN(size, divider->task_bytes) : divider->room - size;
}

bool spark_tasks_plan(const struct load *load, struct arena *arena, struct spark_tasks *out,
                      struct lade_error *err)
{
    uint64_t asked = (uint64_t)load->plan->spark->task_bytes;
    uint64_t usual = MIN(load->total_bytes / WANTED_TASKS + 1, MOST_TASK_BYTES);
    struct divider divider = { arena, out, asked ? asked : usual,
                               .share_bytes = asked ? asked : MAX(usual, LEAST_SHARE_BYTES) };

    for (size_t i = 0; i < load->plan->clauses.count; i++) {
        const struct clause_plan *clause = &load->plan->clauses.items[i];
        const struct file_list *list = load->feeds[i]->files;

        divider.room = 0;
        for (const struct listed_file *file = list->items; file < list->items + list->count;
             file++) {
            if (!file->entry.version &&
                broker_is_local(file->entry.url, &clause->input.files->storage)) {
                error_set(err, ERROR_REFUSED, "Spark's workers cannot read the pipe \"%s\"",
                          file->entry.url);
                return error_hint(err, "Save it where all of them can reach it.");
            }
            divide(&divider, clause, file);
        }
    }
    if (out->count <= MAX_SPARK_TASKS)
        return true;
    error_set(err, ERROR_LIMIT, "the load would need more than the limit of %d tasks",
              MAX_SPARK_TASKS);
    return error_hint(err, "Raise \"lade.task_bytes\".");
}
