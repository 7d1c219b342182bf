/* A task's side. It plans the statement again, in a home that exists only in its memory. */
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/files.h"
#include "catalog/label.h"
#include "grammar/parser.h"
#include "inputs/files/input.h"
#include "jobs/spark/messages.h"
#include "jobs/spark/spark.h"
#include "pipeline/pipeline.h"

struct task_run {
    struct arena arena;
    const struct cancel *cancel;
    struct spark_job job;
    struct spark_order order;
    struct catalog *catalog;
    struct load_plan *plan;
    struct target *target;
    struct txn *txn;
    struct feed *feed;
    struct account account;
    struct spark_result result;
    uint64_t reject_bytes;
};

static bool read_request(struct task_run *run, struct lade_error *err)
{
    struct buffer request = { 0 };

    bool ok = read_to_end(stdin, SIZE_MAX, &request) || error_errno(err, "cannot read the task");
    struct channel channel = { .at = buffer_string(&request), .arena = &run->arena };

    ok = ok && pass_job(&channel, &run->job, err);
    if (ok)
        pass_order(&channel, &run->order);
    buffer_free(&request);
    return ok;
}

static bool furnish_home(const struct spark_job *job, struct home *home, struct lade_error *err)
{
    for (size_t i = 0; i < job->resources.count; i++)
        if (!home_add_resource(home, job->resources.items[i].name,
                               &job->resources.items[i].properties, err))
            return false;
    for (size_t i = 0; i < job->functions.count; i++)
        if (!home_add_function(home, &job->functions.items[i], err))
            return false;
    return home_add_database(home, job->database, job->target_url, err);
}

/* The user's rights were checked where the load began. */
static bool plan_order(struct task_run *run, struct lade_error *err)
{
    const struct spark_job *job = &run->job;
    const struct planner planner = { .arena = &run->arena,
                                     .catalog = run->catalog,
                                     .user = job->user,
                                     .database = job->plan.database,
                                     .folder = job->plan.folder,
                                     .label = job->label,
                                     .file_fields = &run->order.fields,
                                     .environment = { job->now, zone_find(text_of(job->zone)),
                                                      job->session },
                                     .cancel = run->cancel };
    struct script script;

    if (!planner.environment.zone)
        return error_set(err, ERROR_NOT_FOUND, "a worker does not know the time zone \"%s\"",
                         job->zone);
    return parse_script(&run->arena, "<the load's statement>", job->plan.statement, NULL, &script,
                        err) &&
           plan_load(&planner, script.items, &run->plan, err);
}

static struct text kept_text(struct arena *arena, struct text text)
{
    return text.bytes ? arena_text(arena, text) : text;
}

static void keep_reject(void *context, const struct input_account *input,
                        const struct reject *reject)
{
    struct task_run *run = context;
    struct arena *arena = &run->arena;

    if (run->reject_bytes > run->job.most_reject_bytes)
        return;
    const struct reported_reject kept = {
        (size_t)(input - run->account.inputs.items),
        { { reject->origin.line, kept_text(arena, reject->origin.raw) },
          arena_string(arena, reject->column),
          kept_text(arena, reject->value),
          arena_string(arena, reject->reason),
          .hint = arena_string(arena, reject->hint) },
    };

    *LIST_PUSH(arena, &run->result.rejects) = kept;
    run->reject_bytes += reject->origin.raw.length + reject->value.length + strlen(reject->reason);
}

static bool pulse(void *context, struct lade_error *err)
{
    const struct task_run *run = context;
    const struct lade_error *first = &run->account.first_reject;

    if (run->account.counts.filtered <= REJECTS_OF_A_LOST_LOAD ||
        run->plan->options.max_filter_ratio.digits)
        return cancel_check(run->cancel, err);
    error_set(err, ERROR_QUALITY, "too many filtered rows: more than %d in one task; the first: %s",
              REJECTS_OF_A_LOST_LOAD, first->cause);
    error_add_place(err, "%s", first->place);
    return error_hint(err, "%s", first->hint);
}

static bool run_pipeline(struct task_run *run, unsigned threads, struct lade_error *err)
{
    const struct clause_plan *clause = &run->plan->clauses.items[run->order.clause];
    struct file_set *files = arena_copy(&run->arena, clause->input.files, sizeof *files);
    struct write_request request = clause->write;
    struct pipeline pipeline = {
        clause,         &run->plan->options, .account = &run->account, .threads = threads,
        .pulse = pulse, .context = run
    };

    files->choice = &run->order.files;
    files->may_be_empty = true;
    run->account = (struct account){ .on_reject = keep_reject, .context = run };
    account_watch_write(&run->account, &request);
    if (!feed_of_files(files, run->cancel, &run->feed, err) ||
        !target_open(run->job.target_url, TARGET_EXISTING, run->cancel, &run->target, err) ||
        !run->target->methods->begin(run->target, run->cancel, &run->txn, err))
        return false;
    pipeline.feed = run->feed;
    run->txn->methods->sharing->join(run->txn, run->job.file_share);
    bool ok = run->txn->methods->write(run->txn, &request, &pipeline.sink, err) &&
              pipeline_run(&pipeline, err);

    sink_close(pipeline.sink);
    return ok;
}

static void report_inputs(struct task_run *run)
{
    const struct account *account = &run->account;
    size_t values = run->plan->clauses.items[run->order.clause].input.files->path_columns.count;

    for (size_t i = 0; i < account->inputs.count; i++) {
        const struct input *input = account->inputs.items[i].input;
        const struct input_report report = {
            (size_t)(input->file - run->feed->files->items),
            input->name,
            input->format->name,
            input->size,
            input->head,
            { arena_copy(&run->arena, input->origin.path_values, values * sizeof(struct text)),
              values },
            account->inputs.items[i].counts,
        };

        *LIST_PUSH(&run->arena, &run->result.inputs) = report;
        for (size_t c = 0; c < account->columns.count; c++)
            if (account->columns.items[c].input == input)
                *LIST_PUSH(&run->arena, &run->result.alterations) =
                    (struct reported_alteration){ i, account->columns.items[c].altered };
    }
}

/* A line each, or NULL for none. */
static const char *join_warnings(struct task_run *run)
{
    const struct names *lines = &run->feed->warnings.lines;
    struct buffer joined = { 0 };

    for (size_t i = 0; i < lines->count; i++)
        buffer_printf(&joined, "%s%s", i ? "\n" : "", lines->items[i]);
    return lines->count ? buffer_finish(&joined, &run->arena).bytes : NULL;
}

static void print_success(struct task_run *run, struct buffer *out)
{
    const struct row_counts *counts = &run->account.counts;
    struct buffer written = { 0 };

    note_print(out, &(struct spark_note){ counts->loaded + counts->filtered + counts->unselected,
                                          .bytes = run->feed->bytes_read });
    run->txn->methods->sharing->hand_over(run->txn, &written);
    run->result.written = buffer_finish(&written, &run->arena);
    run->result.share_lines = run->feed->share_lines;
    run->result.warning = join_warnings(run);
    run->result.warnings = run->account.warnings;
    report_inputs(run);
    pass_result(&(struct channel){ .out = out }, &run->result);
}

/* False if it is for Spark to try again. */
static bool print_failure(const struct task_run *run, struct buffer *out, struct lade_error *err)
{
    const struct file_share *share = &run->order.files.share;

    if (error_is_transient(err) || err->code == ERROR_IO || err->code == ERROR_CANCELLED)
        return false;
    if (share->index && strstr(err->place, ", line "))
        error_add_place(err, "a line is counted within part %zu of %zu", share->index + 1,
                        share->count);
    error_add_place(err, "a Spark task");
    note_print(out, &(struct spark_note){ .failure = *err });
    return true;
}

bool spark_serve_task(unsigned threads, const struct cancel *cancel, struct lade_error *err)
{
    struct task_run run = { .cancel = cancel };
    struct home *home = NULL;
    struct buffer answer = { 0 };
    /* Whatever a native function prints must not get into the result. */
    int output = dup(STDOUT_FILENO);

    dup2(STDERR_FILENO, STDOUT_FILENO);
    /* Spark ends a task by ending the process that started this one. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    bool ok = read_request(&run, err) &&
              home_open(label_generate(&run.arena, "/no-home-"), HOME_DRY_RUN, &home, err) &&
              (run.catalog = catalog_open(home)) && furnish_home(&run.job, home, err) &&
              plan_order(&run, err) && run_pipeline(&run, threads, err);

    if (ok)
        print_success(&run, &answer);
    ok = (ok || print_failure(&run, &answer, err)) &&
         (write_fully(output, buffer_text(&answer)) ||
          error_errno(err, "cannot write the task's result"));
    close(output);
    txn_close(run.txn);
    target_close(run.target);
    account_free(&run.account);
    feed_free(run.feed);
    catalog_close(run.catalog);
    home_close(home);
    buffer_free(&answer);
    arena_free(&run.arena);
    return ok;
}
