#include "query/query.h"

#include "pipeline/file_table.h"
#include "query/runner.h"

struct opening {
    struct catalog *catalog;
    const struct cancel *cancel;
};

static const struct runner_kind *const runner_kinds[] = {
    [STEP_ROWS] = &rows_runner,   [STEP_FILTER] = &filter_runner, [STEP_PROJECT] = &project_runner,
    [STEP_JOIN] = &join_runner,   [STEP_GROUP] = &group_runner,   [STEP_SORT] = &sort_runner,
    [STEP_LIMIT] = &limit_runner,
};

static bool open_step(const struct opening *opening, const struct step *step, struct source **out,
                      struct lade_error *err);

static bool open_scan(const struct opening *opening, const struct step *step, struct source **out,
                      struct lade_error *err)
{
    struct target *target;

    return catalog_target(opening->catalog, step->scan.database, &target, err) &&
           target->methods->scan(target, &step->scan.request, opening->cancel, out, err);
}

static bool open_runner(const struct opening *opening, const struct step *step, struct source **out,
                        struct lade_error *err)
{
    const struct runner_kind *kind = runner_kinds[step->kind];
    struct runner *runner = memory_new(kind->size);

    runner->source = (struct source){ &kind->methods, step->columns };
    runner->step = step;
    runner->cancel = opening->cancel;
    if ((step->input && !open_step(opening, step->input, &runner->input, err)) ||
        (step->kind == STEP_JOIN && !open_step(opening, step->join.right, &runner->right, err)) ||
        (kind->spills && !spill_open(opening->cancel, &runner->spill, err))) {
        source_close(&runner->source);
        return false;
    }
    *out = &runner->source;
    return true;
}

static bool open_step(const struct opening *opening, const struct step *step, struct source **out,
                      struct lade_error *err)
{
    switch (step->kind) {
    case STEP_SCAN:
        return open_scan(opening, step, out, err);
    case STEP_STATUS:
        return status_table_open(&step->status, out, err);
    case STEP_FILES:
        return file_table_open(step->files, opening->cancel, out, err);
    default:
        return open_runner(opening, step, out, err);
    }
}

bool query_open(const struct query_plan *plan, struct catalog *catalog, const struct cancel *cancel,
                struct source **out, struct lade_error *err)
{
    return open_step(&(struct opening){ catalog, cancel }, plan->last, out, err);
}
