#include "query/query.h"

#include "pipeline/file_table.h"
#include "query/runner.h"

static const struct runner_kind *const runner_kinds[] = {
    [STEP_ROWS] = &rows_runner,   [STEP_FILTER] = &filter_runner, [STEP_PROJECT] = &project_runner,
    [STEP_JOIN] = &join_runner,   [STEP_GROUP] = &group_runner,   [STEP_SORT] = &sort_runner,
    [STEP_LIMIT] = &limit_runner,
};

static bool open_step(const struct query_settings *settings, const struct step *step,
                      struct source **out, struct lade_error *err);

static bool open_scan(const struct query_settings *settings, const struct step *step,
                      struct source **out, struct lade_error *err)
{
    struct target *target;

    return catalog_target(settings->catalog, step->scan.database, &target, err) &&
           target->methods->scan(target, &step->scan.request, settings->cancel, out, err);
}

static bool open_runner(const struct query_settings *settings, const struct step *step,
                        struct source **out, struct lade_error *err)
{
    const struct runner_kind *kind = runner_kinds[step->kind];
    struct runner *runner = memory_new(kind->size);

    runner->source = (struct source){ &kind->methods, step->columns };
    runner->step = step;
    runner->cancel = settings->cancel;
    if ((step->input && !open_step(settings, step->input, &runner->input, err)) ||
        (step->kind == STEP_JOIN && !open_step(settings, step->join.right, &runner->right, err)) ||
        (kind->spills && !spill_open(settings->cancel, &runner->spill, err))) {
        source_close(&runner->source);
        return false;
    }
    *out = &runner->source;
    return true;
}

static bool open_step(const struct query_settings *settings, const struct step *step,
                      struct source **out, struct lade_error *err)
{
    bool overwrites = settings->use == QUERY_OVERWRITES;

    if (overwrites && step->kind == STEP_ROWS && step->rows.missing_files)
        return error_nothing_to_overwrite_with(step->rows.missing_files, err);
    switch (step->kind) {
    case STEP_SCAN:
        return open_scan(settings, step, out, err);
    case STEP_STATUS:
        return status_table_open(&step->status, out, err);
    case STEP_FILES:
        return file_table_open(step->files, overwrites, settings->cancel, settings->warnings, out,
                               err);
    default:
        return open_runner(settings, step, out, err);
    }
}

bool query_open(const struct query_plan *plan, const struct query_settings *settings,
                struct source **out, struct lade_error *err)
{
    return open_step(settings, plan->last, out, err);
}
