#include "query/query.h"

#include "query/file_table.h"
#include "query/lost_values.h"
#include "query/plan/walk.h"
#include "query/runner.h"
#include "query/shared_rows.h"
#include "targets/dry_run.h"
#include "targets/native.h"

static const struct runner_kind *const runner_kinds[] = {
    [STEP_ROWS] = &rows_runner,       [STEP_FILTER] = &filter_runner,
    [STEP_PROJECT] = &project_runner, [STEP_JOIN] = &join_runner,
    [STEP_GROUP] = &group_runner,     [STEP_SORT] = &sort_runner,
    [STEP_LIMIT] = &limit_runner,     [STEP_NUMBERS] = &numbers_runner,
    [STEP_EXPLODE] = &explode_runner, [STEP_SET] = &set_runner,
};

/* What the steps above one do with its rows. */
struct demand {
    const struct terms *filter; /* of the step just above, if that is a filter */
    bool is_selective;          /* a later step may drop or join rows by any of their values */
};

/* A WITH query that has several readers. */
struct shared_step {
    const struct step *step;
    struct source *first_reader; /* once it is open */
};

/* A query while its steps are being opened. */
struct opening {
    const struct query_settings *settings;
    enum fault least_refused;
    struct arena arena;
    struct {
        struct shared_step *items;
        size_t count;
    } shared;
};

static bool open_step(struct opening *opening, const struct step *step, struct demand demand,
                      struct source **out, struct lade_error *err);

static struct source *guard_scan(struct source *rows, struct demand demand)
{
    bool *decides = memory_new(rows->columns.count + 1);

    memset(decides, demand.is_selective, rows->columns.count);
    for (size_t i = 0; demand.filter && i < demand.filter->count; i++)
        expr_mark_inputs(demand.filter->items[i].expr, decides);
    return lost_values_guard(rows, decides);
}

static struct source *watch_scan(const struct query_settings *settings, struct source *rows,
                                 struct demand demand)
{
    if (settings->use == QUERY_IS_SHOWN || settings->use == QUERY_IS_ASSERTED)
        return lost_values_warn(rows, false, settings->warnings);
    return guard_scan(rows, demand);
}

static bool scan_table(const struct query_settings *settings, const struct step *step,
                       struct source **out, struct lade_error *err)
{
    const struct scan_stand_in *stand_in = settings->stand_in;
    struct target *target;

    if (stand_in && stand_in->request == &step->scan.request)
        return stand_in->open(stand_in->context, out, err);
    if (!catalog_target(settings->catalog, step->scan.database, &target, err))
        return false;
    if (settings->outdated && dry_run_is_outdated(target, step->scan.request.table))
        *settings->outdated = step->scan.request.table->name;
    return target->methods->scan(target, &step->scan.request, settings->cancel, out, err);
}

static bool open_scan(const struct query_settings *settings, const struct step *step,
                      struct demand demand, struct source **out, struct lade_error *err)
{
    struct source *rows;

    if (!scan_table(settings, step, &rows, err))
        return false;
    *out = watch_scan(settings, rows, demand);
    return true;
}

static bool have_same_columns(const struct fields *a, const struct fields *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (strcmp(a->items[i].name, b->items[i].name) != 0 ||
            !type_equal(a->items[i].type, b->items[i].type))
            return false;
    return a->count == b->count;
}

static bool open_native(const struct query_settings *settings, const struct step *step,
                        struct demand demand, struct source **out, struct lade_error *err)
{
    struct target *target;
    struct source *rows;

    if (!catalog_engine(settings->catalog, step->native.database, &target, err))
        return false;
    if (settings->outdated && dry_run_is_outdated(target, NULL))
        *settings->outdated = step->native.database;
    if (!target->methods->query(target, step->native.sql, settings->cancel, &rows, err))
        return false;
    if (!have_same_columns(&step->columns, &rows->columns)) {
        source_close(rows);
        return error_query_changed(err);
    }
    *out = watch_scan(settings, rows, demand);
    return true;
}

static bool open_files(const struct query_settings *settings, const struct step *step,
                       struct source **out, struct lade_error *err)
{
    if (!file_table_open(step->files, settings->use, settings->cancel, settings->warnings, out,
                         err))
        return false;
    if (settings->use == QUERY_IS_SHOWN || query_is_unseen(settings->use))
        *out = lost_values_warn(*out, true, settings->warnings);
    return true;
}

static struct demand demand_of(const struct step *step, struct demand above)
{
    bool combines = step->kind == STEP_JOIN || step->kind == STEP_GROUP ||
                    step->kind == STEP_EXPLODE || (step->kind == STEP_SET && step->set.compared);

    return (struct demand){ step->kind == STEP_FILTER ? &step->terms : NULL,
                            above.is_selective || above.filter || combines ||
                                step->kind == STEP_LIMIT };
}

static bool open_inputs(struct opening *opening, struct runner *runner, struct demand demand,
                        struct lade_error *err)
{
    const struct step *step = runner->step;

    if (step->input && !open_step(opening, step->input, demand, &runner->input, err))
        return false;
    if (step->kind == STEP_JOIN)
        return open_step(opening, step->join.right, demand, &runner->right, err);
    if (step->kind != STEP_SET)
        return true;
    runner->operands = memory_new(step->set.operands.count * sizeof(struct source *));
    for (size_t i = 0; i < step->set.operands.count; i++)
        if (!open_step(opening, step_child(step, i), demand, &runner->operands[i], err))
            return false;
    return true;
}

static bool open_runner(struct opening *opening, const struct step *step, struct demand above,
                        struct source **out, struct lade_error *err)
{
    const struct query_settings *settings = opening->settings;
    const struct runner_kind *kind = runner_kinds[step->kind];
    struct runner *runner = memory_new(kind->size);

    runner->source = (struct source){ &kind->methods, step->columns };
    runner->step = step;
    runner->cancel = settings->cancel;
    runner->warnings = settings->warnings;
    runner->text_order = text_order_open(step);
    runner->least_refused = opening->least_refused;
    runner->warns_of_faults = query_is_unseen(settings->use);
    if (!open_inputs(opening, runner, demand_of(step, above), err)) {
        source_close(&runner->source);
        return false;
    }
    /* The second half runs on several threads, which could not share a text_order. */
    if (kind->in_halves.next && !runner->input->methods->compute && !runner->text_order)
        runner->source.methods = &kind->in_halves;
    *out = &runner->source;
    return true;
}

static struct shared_step *find_shared(const struct opening *opening, const struct step *step)
{
    for (size_t i = 0; i < opening->shared.count; i++)
        if (opening->shared.items[i].step == step)
            return &opening->shared.items[i];
    return NULL;
}

static void list_shared(void *context, struct visit visit)
{
    struct opening *opening = context;

    if (visit.is_repeat && !find_shared(opening, visit.step))
        LIST_PUSH(&opening->arena, &opening->shared)->step = visit.step;
}

static bool open_with(struct opening *opening, const struct step *step, struct demand demand,
                      struct source **out, struct lade_error *err)
{
    struct shared_step *shared = find_shared(opening, step);
    struct source *rows;

    if (!shared)
        return open_step(opening, step->input, demand, out, err);
    if (shared->first_reader) {
        *out = shared_rows_reopen(shared->first_reader);
        return true;
    }
    /* Any of the readers may select among the rows. */
    if (!open_step(opening, step->input, (struct demand){ .is_selective = true }, &rows, err))
        return false;
    *out = shared->first_reader = shared_rows_open(rows, step->columns, opening->settings->cancel);
    return true;
}

static bool open_step(struct opening *opening, const struct step *step, struct demand demand,
                      struct source **out, struct lade_error *err)
{
    const struct query_settings *settings = opening->settings;

    if (query_needs_files(settings->use) && step->kind == STEP_ROWS && step->rows.missing_files)
        return error_missing_files(settings->use, step->rows.missing_files, err);
    switch (step->kind) {
    case STEP_SCAN:
        return open_scan(settings, step, demand, out, err);
    case STEP_NATIVE:
        return open_native(settings, step, demand, out, err);
    case STEP_STATUS:
        /* A dry run enters nothing in the history. */
        if (settings->outdated && home_is_dry_run(catalog_home(settings->catalog)))
            *settings->outdated = step->status.table;
        return status_table_open(&step->status, out, err);
    case STEP_FILES:
        return open_files(settings, step, out, err);
    case STEP_WITH:
        return open_with(opening, step, demand, out, err);
    default:
        return open_runner(opening, step, demand, out, err);
    }
}

bool query_open(const struct query_plan *plan, const struct query_settings *settings,
                struct source **out, struct lade_error *err)
{
    struct opening opening = { .settings = settings, .least_refused = plan->least_refused };

    walk_plan(plan, list_shared, &opening);
    const bool ok = open_step(&opening, plan->last, (struct demand){ 0 }, out, err);

    arena_free(&opening.arena);
    return ok;
}
