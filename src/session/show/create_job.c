/* SHOW CREATE JOB */
#include "catalog/templates.h"
#include "grammar/print.h"
#include "jobs/definition.h"
#include "session/show/listing.h"

static void print_optional_properties(struct buffer *sql, const struct properties *stored,
                                      struct arena *arena)
{
    struct properties plain = { 0 };

    if (!stored->count)
        return;
    properties_append(&plain, stored, arena);
    properties_set(&plain, (struct property){ .key = KEEP_ENV }, arena);
    struct properties templates = templates_of_stored(&plain, arena);

    if (property_find(stored, KEEP_ENV))
        properties_set(&templates, *property_find(stored, "notify_url"), arena);
    buffer_add_string(sql, "\nPROPERTIES ");
    templates_print(sql, &templates, arena);
}

static void print_comment(struct buffer *sql, const struct job *job)
{
    if (!job->comment)
        return;
    buffer_add_string(sql, "\nCOMMENT ");
    print_string(sql, text_of(job->comment));
}

static void print_scheduled_job(struct buffer *sql, struct job *job, const struct planner *planner)
{
    const char *zone = job->schedule.zone;

    if (!job->schedule.cron && strcmp(zone, zone_name(planner->environment.zone)) != 0)
        properties_set(&job->properties, (struct property){ "timezone", .value = zone },
                       planner->arena);
    buffer_add_string(sql, " ON SCHEDULE ");
    job_print_schedule(sql, job, planner->arena);
    print_comment(sql, job);
    print_optional_properties(sql, &job->properties, planner->arena);
    buffer_printf(sql, "\nDO %s", job->shown_sql);
}

static void print_streaming_job(struct buffer *sql, const struct job *job, struct arena *arena)
{
    const bool is_mirror = text_starts_with(text_of(job->shown_sql), TEXT("FROM "));

    print_optional_properties(sql, &job->properties, arena);
    buffer_add_string(sql, " ON STREAMING");
    print_comment(sql, job);
    buffer_printf(sql, "\n%s%s", is_mirror ? "" : "DO ", job->shown_sql);
}

/* Those that a streaming job has among its properties are shown there. */
static bool print_variables(struct buffer *sql, const struct command *command,
                            const struct job *job, struct lade_error *err)
{
    struct kept_script script;

    if (!script_find(command->session->home, job->script, command->planner->arena, &script, err))
        return false;
    for (size_t i = 0; i < script.variables.count; i++) {
        const struct property *variable = &script.variables.items[i];

        if (property_find(&job->properties,
                          arena_printf(command->planner->arena, "session.%s", variable->key)))
            continue;
        buffer_printf(sql, "SET %s = ", variable->key);
        print_string(sql, text_of(property_shown(variable)));
        buffer_add_string(sql, ";\n");
    }
    return true;
}

bool command_print_create_job(const struct command *command, struct job job, const char **out,
                              struct lade_error *err)
{
    const struct planner *planner = command->planner;
    struct buffer sql = { 0 };

    if (!print_variables(&sql, command, &job, err))
        return false;
    /* A plain CREATE JOB refuses a start that has passed. */
    const bool has_begun = !job.is_streaming && job_names_start(&job) &&
                           job.schedule.starts_at <= planner->environment.now;

    buffer_add_string(&sql, has_begun ? "CREATE OR REPLACE JOB " : "CREATE JOB ");
    print_name(&sql, job.name);
    if (job.is_streaming)
        print_streaming_job(&sql, &job, planner->arena);
    else
        print_scheduled_job(&sql, &job, planner);
    *out = buffer_finish(&sql, planner->arena).bytes;
    return true;
}

bool run_show_create_job(const struct command *command, struct lade_error *err)
{
    struct listing listing = listing_start(command, CELLS("Job", "Create Job", NULL));
    const char *sql;
    struct job job;

    if (!command_find_job(command, &job, err) || !command_print_create_job(command, job, &sql, err))
        return false;
    listing_add_row(&listing, CELLS(job.name, sql));
    return listing_show(&listing, err);
}
