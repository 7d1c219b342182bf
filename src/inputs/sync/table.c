/* SYNC TABLE to a plan. */
#include "inputs/sync/planning.h"
#include "inputs/sync/schema.h"

bool plan_sync_table(const struct planner *session_planner, const struct statement *statement,
                     struct load_plan **out, struct lade_error *err)
{
    struct planner planner = *session_planner;
    struct sync_job *job = ARENA_NEW(planner.arena, struct sync_job);
    const struct property *overlap = property_find(&statement->properties, "overlap");
    const struct property *limit = property_find(&statement->properties, "max_delete_ratio");
    struct sync sync;

    planner_allow_subqueries(&planner);
    if (!sync_study(&planner, statement, &sync, err) || !sync_plan_schema(&sync, err))
        return false;
    if (overlap && !statement->sync.by.name)
        return error_at(err, overlap->at, "\"overlap\" needs INCREMENTAL BY");
    if (limit && statement->sync.by.name)
        return error_at(err, limit->at,
                        "\"max_delete_ratio\" is for a full sync, without INCREMENTAL BY");
    if (!sync_start_plan(&planner, statement, sync_property_names, job, out, err))
        return false;
    struct sync_record *record = sync_add_record(&sync, job, *out);

    planner.environment = (*out)->environment;
    if (statement->sync.by.name)
        return sync_plan_increment(&sync, record, *out, err);
    return sync_plan_whole(&sync, *out, err);
}
