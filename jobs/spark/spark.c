/* lade's side of the job, from the orders to the results. */
#include "jobs/spark/spark.h"

#include <stdio.h>

#include "base/clock.h"
#include "catalog/resource.h"
#include "inputs/files/input.h"
#include "jobs/spark/gather.h"
#include "jobs/spark/submit.h"

#define POLL_MICROS (100 * MICROS_PER_MILLI)
#define LEAST_REJECT_BYTES (64 * KiB)

struct spark_run {
    struct arena arena;
    struct load *load;
    struct txn *txn;
    struct spark_tasks tasks;
    struct submission submission;
    struct buffer bytes; /* of the file at hand */
};

static bool add_resource(struct spark_run *run, const char *name, struct spark_job *job,
                         struct lade_error *err)
{
    struct named_resource *resource = LIST_PUSH(&run->arena, &job->resources);

    resource->name = name;
    return resource_read(run->load->home, name, &run->arena, &resource->properties, err);
}

/* Of every database, since a function may call those of another. */
static bool list_functions(struct spark_run *run, struct stored_functions *out,
                           struct lade_error *err)
{
    struct names databases = { 0 };

    if (!home_list_databases(run->load->home, &run->arena, &databases, err))
        return false;
    *LIST_PUSH(&run->arena, &databases) = GLOBAL_FUNCTIONS;
    for (size_t i = 0; i < databases.count; i++)
        if (!home_list_functions(run->load->home, databases.items[i], NULL, &run->arena, out, err))
            return false;
    return true;
}

static bool write_job(struct spark_run *run, struct lade_error *err)
{
    const struct load_plan *plan = run->load->plan;
    const char *for_files = plan->clauses.items->input.files->resource;
    struct spark_job job = {
        *plan->spark,
        plan->user,
        plan->label,
        plan->database,
        .file_share = run->txn->methods->sharing->share(run->txn),
        .now = plan->environment.now,
        .zone = zone_name(plan->environment.zone),
        .session = plan->environment.session,
        .most_reject_bytes =
            MAX(plan->options.max_reject_bytes / run->tasks.count, LEAST_REJECT_BYTES),
    };

    run->bytes.length = 0;
    return catalog_target_url(run->load->settings->catalog, plan->database, &job.target_url, err) &&
           add_resource(run, plan->spark->resource, &job, err) &&
           (!for_files || add_resource(run, for_files, &job, err)) &&
           list_functions(run, &job.functions, err) &&
           pass_job(&(struct channel){ .out = &run->bytes }, &job, err) &&
           submission_put(&run->submission, "job", buffer_text(&run->bytes), err);
}

static bool write_orders(struct spark_run *run, struct lade_error *err)
{
    for (size_t i = 0; i < run->tasks.count; i++) {
        run->bytes.length = 0;
        pass_order(&(struct channel){ .out = &run->bytes }, &run->tasks.items[i].order);
        if (!submission_put(&run->submission, arena_printf(&run->arena, "order-%zu", i),
                            buffer_text(&run->bytes), err))
            return false;
    }
    return true;
}

/* A task that has found the load at fault ends it, without a wait for the others. */
static bool follow_progress(struct spark_run *run, struct lade_error *err)
{
    struct load *load = run->load;
    struct spark_note note = { 0 };
    uint64_t rows = 0, bytes = 0;
    size_t done = 0;
    char phase[64];

    if (!submission_get(&run->submission, "progress", &run->bytes, err))
        return false;
    for (struct text notes = buffer_text(&run->bytes);
         !note.failure.code && note_take(&notes, &note); done++) {
        rows += note.rows;
        bytes += note.bytes;
    }
    if (note.failure.code) {
        *err = note.failure;
        return false;
    }
    snprintf(phase, sizeof phase, "on Spark: %zu of %zu tasks", done, run->tasks.count);
    load->feeds[0]->bytes_read = MIN(bytes, load->total_bytes);
    load->account.counts.loaded = rows;
    load_show_progress(load, phase);
    load->account.counts.loaded = 0;
    return true;
}

static bool await_job(struct spark_run *run, struct lade_error *err)
{
    while (run->submission.process)
        if (!follow_progress(run, err) || !cancel_sleep(&run->load->cancel, POLL_MICROS, err) ||
            !submission_poll(&run->submission, err))
            return false;
    return true;
}

static bool read_result(struct spark_run *run, size_t task, struct arena *arena,
                        struct spark_result *out, struct lade_error *err)
{
    struct spark_note note;

    if (!submission_get(&run->submission, arena_printf(arena, "result-%zu", task), &run->bytes,
                        err))
        return false;
    struct text bytes = buffer_text(&run->bytes);

    if (!note_take(&bytes, &note)) {
        error_set(err, ERROR_IO, "task %zu of the Spark job gave no result", task);
        return error_hint(err, "Spark's log is in \"%s\".", run->submission.log);
    }
    if (note.failure.code)
        *err = note.failure;
    else
        pass_result(&(struct channel){ .at = bytes.bytes, .arena = arena }, out);
    return !note.failure.code;
}

static bool gather_results(struct spark_run *run, struct lade_error *err)
{
    struct gathering gathering = { run->load, .txn = run->txn };
    bool ok = true;

    for (size_t i = 0; ok && i < run->tasks.count; i++) {
        struct arena arena = { 0 };
        struct spark_result result = { 0 };

        ok = read_result(run, i, &arena, &result, err) &&
             gather_result(&gathering, &run->tasks.items[i], &result, err);
        arena_free(&arena);
    }
    return ok && gather_finish(&gathering, err);
}

static bool write_on_spark(struct load *load, struct txn *txn, struct lade_error *err)
{
    struct spark_run run = { .load = load, .txn = txn };
    const char *folder = home_path(load->home, &run.arena,
                                   arena_printf(&run.arena, "spark/%s", load->entry.attempt));
    bool ok = submission_open(&run.submission, folder,
                              history_file(load->home, &load->entry, SPARK_LOG_SUFFIX, &run.arena),
                              err) &&
              spark_tasks_plan(load, &run.arena, &run.tasks, err) && write_job(&run, err) &&
              write_orders(&run, err) &&
              submission_start(&run.submission, load->plan->spark, load->plan->label,
                               run.tasks.count, err) &&
              await_job(&run, err) && gather_results(&run, err);

    submission_close(&run.submission);
    buffer_free(&run.bytes);
    arena_free(&run.arena);
    return ok;
}

bool spark_load(const struct load_plan *plan, const struct load_settings *settings,
                struct lade_error *err)
{
    struct input_methods input = files_input;
    struct load_plan on_spark = *plan;

    input.history_kind = "SPARK";
    input.write_elsewhere = write_on_spark;
    on_spark.input = &input;
    return load_run(&on_spark, settings, err);
}
