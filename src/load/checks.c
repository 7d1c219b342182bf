#include "load/checks.h"

#include <inttypes.h>

#include "query/subqueries.h"

/* Such a clause has nothing to look up or to assert, and its control file need not be there. */
static bool has_no_new_file(const struct load *load, const struct clause_plan *clause)
{
    const struct feed *feed = load->feeds[clause - load->plan->clauses.items];

    return feed && feed->files && !feed->files->count && clause->input.files->may_be_empty;
}

static bool has_subqueries(const struct load *load, const struct clause_plan *clause)
{
    return clause->subqueries && clause->subqueries->count && !clause->subqueries->owner &&
           !has_no_new_file(load, clause);
}

static struct query_settings settings_of(struct load *load)
{
    return (struct query_settings){ load->settings->catalog, &load->cancel, &load->input_warnings,
                                    .use = QUERY_IS_LOADED };
}

/* Those that stand before the first CHECK or ASSERT make or choose the rows. */
static const char *find_outdated_rule(const struct clause_plan *clause)
{
    const size_t end = clause->checks.count       ? clause->checks.items->first_subquery
                       : clause->assertions.count ? clause->assertions.items->first_subquery
                                                  : clause->subqueries->count;

    return subqueries_find_outdated(clause->subqueries, 0, end);
}

static void warn_of_outdated(struct load *load, const struct clause_plan *clause)
{
    subqueries_warn_of_outdated(find_outdated_rule(clause), &load->input_warnings);
    for (size_t i = 0; i < clause->checks.count; i++) {
        const struct check_plan *check = &clause->checks.items[i];
        const char *outdated = subqueries_find_outdated(clause->subqueries, check->first_subquery,
                                                        check->end_subquery);

        if (outdated)
            warn_of_untested_condition(&load->input_warnings, "CHECK", &check->written, outdated);
    }
}

bool load_run_subqueries(struct load *load, struct lade_error *err)
{
    const struct query_settings settings = settings_of(load);
    const struct clause_plan *clauses = load->plan->clauses.items;
    size_t sharers = 0;

    for (size_t i = 0; i < load->plan->clauses.count; i++)
        sharers += has_subqueries(load, &clauses[i]);
    for (size_t i = 0; sharers && i < load->plan->clauses.count; i++) {
        if (!has_subqueries(load, &clauses[i]))
            continue;
        load_show_progress(load, "running subqueries");
        if (!subqueries_run(clauses[i].subqueries, load, &settings, SUBQUERY_MEMORY_BYTES / sharers,
                            err))
            return false;
        warn_of_outdated(load, &clauses[i]);
    }
    return true;
}

void load_release_subqueries(struct load *load)
{
    for (size_t i = 0; i < load->plan->clauses.count; i++)
        subqueries_release(load->plan->clauses.items[i].subqueries, load);
}

struct stand_in {
    struct loaded_rows *rows;
    const struct cancel *cancel;
};

static bool open_loaded_rows(void *context, struct source **out, struct lade_error *err)
{
    const struct stand_in *stand_in = context;

    return loaded_rows_open(stand_in->rows, stand_in->cancel, out, err);
}

static bool explain_refusal(const struct load *load, const struct loaded_rows *rows,
                            struct lade_error *err)
{
    const struct account *account = &load->account;
    uint64_t filtered = 0, unselected = 0;

    for (size_t i = 0; i < account->inputs.count; i++) {
        if (account->inputs.items[i].loaded_rows == rows) {
            filtered += account->inputs.items[i].counts.filtered;
            unselected += account->inputs.items[i].counts.unselected;
        }
    }
    if (!filtered && !unselected)
        return error_hint(err, "Nothing was loaded.");
    return error_hint(err,
                      "Nothing was loaded. ASSERT does not see the %" PRIu64
                      " filtered and %" PRIu64 " unselected rows of its data clause.",
                      filtered, unselected);
}

static bool check_clause(struct load *load, struct loaded_rows *rows, struct lade_error *err)
{
    const struct clause_plan *clause = loaded_rows_clause(rows);
    struct stand_in context = { rows, &load->cancel };
    const struct scan_stand_in stand_in = { clause->assertions.scan, open_loaded_rows, &context };
    struct query_settings settings = settings_of(load);

    if (has_no_new_file(load, clause))
        return true;
    settings.stand_in = &stand_in;
    load_show_progress(load, "testing assertions");
    if (assertions_judge(&clause->assertions, clause->subqueries, &settings,
                         load->plan->environment.zone, err))
        return true;
    return err->code == ERROR_QUALITY && explain_refusal(load, rows, err);
}

bool load_check_assertions(struct load *load, struct lade_error *err)
{
    for (size_t i = 0; i < load->account.loaded_rows.count; i++)
        if (!check_clause(load, load->account.loaded_rows.items[i], err))
            return false;
    return true;
}
