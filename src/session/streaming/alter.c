/* ALTER JOB and CREATE OR REPLACE JOB, for a streaming job that exists. */
#include <strings.h>

#include "base/files.h"
#include "brokers/options.h"
#include "jobs/streaming/claim.h"
#include "session/definitions.h"
#include "session/streaming/definition.h"

/* They say which rows the job's position is about, and where those go. */
static const char *const fixed_keys[] = {
    "source",  "type",      "jdbc_url",         "database", "schema", "table",     "include_tables",
    "table.*", "slot_name", "publication_name", "offset",   "uri",    "file_path", NULL,
};

/* To leave something out is the way past what cannot be followed. */
static bool is_fixed(const char *key)
{
    if (text_ends_with(text_of(key), TEXT(".exclude_columns")))
        return false;
    return keys_hold(fixed_keys, key) &&
           !keys_hold((const char *[]){ "table.create.properties.*", NULL }, key);
}

/* The first that the other list has not, or has with another value; or NULL. */
static const struct property *find_unmatched(const struct properties *list,
                                             const struct properties *other, bool only_fixed)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct property *property = property_find(list, list->items[i].key);
        const char *value = property_string(other, property->key);

        if ((!only_fixed || is_fixed(property->key)) &&
            (!value || strcmp(value, property->value) != 0))
            return property;
    }
    return NULL;
}

static const struct property *find_difference(const struct properties *before,
                                              const struct properties *after, bool only_fixed)
{
    const struct property *added = find_unmatched(after, before, only_fixed);

    return added ? added : find_unmatched(before, after, only_fixed);
}

static bool refuse_change(const char *what, struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "ALTER JOB and CREATE OR REPLACE JOB cannot change the job's %s",
              what);
    return error_hint(err,
                      "Drop the job, and create another. Changes that it has not applied are "
                      "then lost, unless a new one from a database has \"offset\" = \"initial\".");
}

/* NULL unless the job reads local files. */
static const char *local_path(const struct streaming_plan *plan)
{
    if (!plan->call || strcasecmp(plan->call->function, "local") != 0)
        return NULL;
    return property_string(&plan->arguments, "file_path");
}

/* A relative path may be spelt out, unless an offset names a file by the old spelling. */
static struct properties respell_path(const struct streaming_plan *before,
                                      const struct streaming_plan *after)
{
    const char *was = local_path(before), *is = local_path(after);
    struct arena *arena = after->planner.arena;
    struct properties arguments = { 0 };

    properties_append(&arguments, &before->arguments, arena);
    if (was && is && !before->job->start_after &&
        strcmp(path_within(arena, before->planner.folder, was), is) == 0)
        properties_set(&arguments, (struct property){ "file_path", .value = is }, arena);
    return arguments;
}

static bool check_fixed(const struct streaming_plan *before, const struct streaming_plan *after,
                        struct lade_error *err)
{
    const struct properties arguments = respell_path(before, after);
    const struct property *changed = find_difference(&arguments, &after->arguments, true);

    if (before->options.is_one_time != after->options.is_one_time)
        return refuse_change("\"s3.ingestion_mode\"", err);
    if (!changed)
        return true;
    refuse_change(arena_printf(after->planner.arena, "\"%s\"", changed->key), err);
    if (strcasecmp(changed->key, "offset") == 0)
        error_hint(err, "To move the job, write ALTER JOB name PROPERTIES (\"offset\" = ...).");
    return false;
}

static bool take_mirror(const struct command *command, struct streaming_definition *self,
                        struct lade_error *err)
{
    const struct ast_mirror *mirror = &command->statement->job.mirror;

    if (self->job.kind != STREAMING_MIRROR || strcasecmp(mirror->type, self->job.source_type) != 0)
        return refuse_change("type of source", err);
    if (strcmp(mirror->database.name, self->job.database) != 0)
        return refuse_change("destination", err);
    definition_take_mirror(command, self);
    return true;
}

static bool take_insert(const struct command *command, const struct streaming_plan *before,
                        struct streaming_definition *self, struct lade_error *err)
{
    const struct statement *insert = command->statement->job.body;
    const struct ast_from *call;
    enum streaming_kind kind;

    if (insert->kind != STATEMENT_INSERT || command->statement->job.steps.count > 1)
        return error_at(err, insert->at, "a streaming job runs one INSERT");
    if (!streaming_find_call(insert, &call, &kind, err))
        return false;
    if (!before->call || strcmp(call->function, before->call->function) != 0)
        return refuse_change("type of source", err);
    definition_take_insert(command, self);

    const char *database = insert->name.database ? insert->name.database : self->script.database;

    if (!database || strcmp(database, self->job.database) != 0 ||
        strcmp(insert->name.name, before->insert->name.name) != 0)
        return refuse_change("destination", err);
    return true;
}

/* What the statement asks for. It must not move. */
struct alteration_of_job {
    struct streaming_definition old, new;
    struct streaming_plan before, after;
    struct streaming_orders orders;
    bool changes_work; /* what it reads or writes, and not only when, or whom it tells */
};

/* CREATE OR REPLACE says all, so nothing stays but what the job has done. */
static void start_afresh(const struct command *command, struct streaming_definition *self)
{
    self->script =
        command_keep_plainly(command, self->job.database, TEXT(""), command->statement->at);
    self->job.job.properties = self->job.source = self->job.target = (struct properties){ 0 };
    self->job.job.comment = NULL;
}

static bool read_alteration(const struct command *command, struct alteration_of_job *self,
                            struct lade_error *err)
{
    const struct ast_job *written = &command->statement->job;
    struct streaming_definition *old = &self->old, *new = &self->new;

    if (!script_find(command->session->home, old->job.job.script, command->planner->arena,
                     &old->script, err))
        return false;
    if (!definition_plan(command, old, &self->before, err))
        return false;
    *new = *old;
    if (command->statement->kind == STATEMENT_CREATE_JOB)
        start_afresh(command, new);
    if (written->comment)
        new->job.job.comment = written->comment;
    if (!definition_take_properties(command, new, &self->orders, err))
        return false;
    if (written->mirror.type && !take_mirror(command, new, err))
        return false;
    if (written->body && !take_insert(command, &self->before, new, err))
        return false;
    if (!definition_plan(command, new, &self->after, err))
        return false;
    self->changes_work = strcmp(old->script.sql, new->script.sql) != 0 ||
                         find_difference(&self->before.arguments, &self->after.arguments, false) ||
                         find_difference(&old->script.variables, &new->script.variables, false);
    return check_fixed(&self->before, &self->after, err);
}

static bool check_folder(const struct command *command, const struct alteration_of_job *self,
                         struct lade_error *err)
{
    const struct streaming_plan *plan = &self->after;
    const struct command in_new_folder = { command->session, command->statement, &plan->planner };
    struct table_ref table;

    if (!local_path(plan) || strcmp(self->old.script.folder, self->new.script.folder) == 0)
        return true;
    if (!planner_find_table(&plan->planner, &plan->insert->name, &table, err))
        return false;
    return command_check_folder_move(&in_new_folder, self->old.script.folder, local_path(plan),
                                     &table, err);
}

static bool alter_files(const struct command *command, struct alteration_of_job *self,
                        struct lade_error *err)
{
    const struct streaming_orders *orders = &self->orders;

    if (orders->recopy) {
        error_at(err, orders->recopy->at, "a job that reads files has no tables to copy");
        return error_hint(err, "FORGET FILES has files loaded again.");
    }
    if (orders->offset && !file_offset_parse(orders->offset, command->planner->arena,
                                             &self->new.job.start_after, err))
        return false;
    if (!check_folder(command, self, err))
        return false;
    return !self->changes_work || definition_check_files(command, &self->after, err);
}

static bool alter_capture(const struct command *command, struct alteration_of_job *self,
                          struct lade_error *err)
{
    const struct streaming_orders *orders = &self->orders;
    struct streaming_plan *plan = &self->after;
    const struct names tables =
        names_split(orders->recopy ? orders->recopy->value : NULL, command->planner->arena);

    if (orders->recopy && !tables.count)
        return property_refuse(orders->recopy, "a list of the source's tables, or *", err);
    if (!self->changes_work && !orders->offset && !orders->recopy)
        return true;
    if (!streaming_check_rights(plan, plan->planner.rights, err))
        return false;
    if (!streaming_open_source(plan, err))
        return false;
    if (self->changes_work &&
        !capture_check(&plan->planner, &plan->capture, capture_client_for(command), err))
        return false;
    if (is_dry_run(command))
        return true;
    if (orders->offset && !capture_move(&plan->planner, &plan->capture, orders->offset->value, err))
        return false;
    return !orders->recopy || capture_recopy(&plan->planner, &plan->capture, &tables, err);
}

static bool check_alterable(const struct streaming_job *job, struct lade_error *err)
{
    if (job->is_created && job->status.state != RUNNER_FINISHED)
        return true;
    error_set(err, ERROR_REFUSED, "job \"%s\" will never run again", job->job.name);
    return error_hint(err, "Drop it, and create another.");
}

/* With `only_recopies` the job may be running, so nothing of it is stored. */
static bool alter(const struct command *command, const struct streaming_job *job,
                  bool only_recopies, struct lade_error *err)
{
    struct alteration_of_job self = { .old.job = *job };
    const struct streaming_definition *new = &self.new;

    if (!check_alterable(job, err))
        return false;
    if (!read_alteration(command, &self, err))
        return false;
    if (!self.changes_work && !self.orders.offset && !self.orders.recopy &&
        !command->statement->job.comment &&
        !find_difference(&job->job.properties, &new->job.job.properties, false))
        return error_set(err, ERROR_REFUSED, "the ALTER JOB changes nothing");
    if (!(job->kind == STREAMING_FILES ? alter_files : alter_capture)(command, &self, err))
        return false;
    return only_recopies ||
           home_redefine_streaming_job(command->session->home, &new->job, &new->script, err);
}

bool command_alter_streaming_job(const struct command *command, const struct job *old,
                                 struct lade_error *err)
{
    const struct statement *statement = command->statement;
    const struct planner *planner = command->planner;
    const bool only_recopies = statement->properties.count == 1 && !statement->job.body &&
                               !statement->job.mirror.type && !statement->job.comment &&
                               property_find(&statement->properties, "recopy_tables");
    struct home *home = command->session->home;
    struct streaming_job job = { .job = *old };
    struct lease *lease = NULL;

    if (only_recopies
            ? !home_find_streaming_job(home, job.job.id, planner->arena, &job, err)
            : !streaming_hold(home, &job, NULL, planner->cancel, planner->arena, &lease, err))
        return false;
    const bool ok = alter(command, &job, only_recopies, err);

    lease_release(lease);
    return ok;
}

static bool read_replacement(const struct command *command, const struct job *old,
                             struct alteration_of_job *self, struct names *differences,
                             struct lade_error *err)
{
    const struct streaming_definition *was = &self->old, *is = &self->new;
    struct arena *arena = command->planner->arena;

    if (!home_find_streaming_job(command->session->home, old->id, arena, &self->old.job, err))
        return false;
    if (!read_alteration(command, self, err))
        return false;
    if (!definition_take_orders(&self->orders, &self->new.job, arena, err))
        return false;
    jobs_list_differences(&was->job.job, &was->script, &is->job.job, &is->script, arena,
                          differences);
    properties_list_differences("the source's property", &was->job.source, &is->job.source, arena,
                                differences);
    properties_list_differences("the target's property", &was->job.target, &is->job.target, arena,
                                differences);
    if (self->orders.offset &&
        (!was->job.start_after || strcmp(was->job.start_after, is->job.start_after) != 0))
        *LIST_PUSH(arena, differences) = "the property \"offset\"";
    return true;
}

bool command_compare_streaming_job(const struct command *command, const struct job *old,
                                   struct names *differences, struct lade_error *err)
{
    struct alteration_of_job self = { 0 };

    return read_replacement(command, old, &self, differences, err);
}

bool command_recheck_streaming_job(const struct command *command, struct lade_error *err)
{
    struct alteration_of_job self = { 0 };
    struct names differences = { 0 };
    struct job old;

    if (!command_find_job(command, &old, err))
        return false;
    if (!read_replacement(command, &old, &self, &differences, err))
        return false;
    self.changes_work = true;
    self.orders = (struct streaming_orders){ 0 };
    return (self.old.job.kind == STREAMING_FILES ? alter_files : alter_capture)(command, &self,
                                                                                err);
}

struct replacement {
    struct home *home;
    const struct streaming_definition *new;
};

/* A runner stops as it does with its server, and the next one reads the new definition. */
static bool redefine_and_restart(struct streaming_job *job, void *context, struct lade_error *err)
{
    const struct replacement *self = context;

    if (!home_redefine_streaming_job(self->home, &self->new->job, &self->new->script, err))
        return false;
    if (job->status.state != RUNNER_RUNNING)
        return true;
    runner_enter_state(&job->status, RUNNER_PENDING, NULL);
    return home_is_dry_run(self->home) || lease_cancel(self->home, job->status.attempt, err);
}

bool command_replace_streaming_job(const struct command *command, const struct job *old,
                                   struct lade_error *err)
{
    struct alteration_of_job self = { 0 };
    struct replacement replacement = { command->session->home, &self.new };
    struct names differences = { 0 };

    if (!read_replacement(command, old, &self, &differences, err))
        return false;
    if (!differences.count && self.old.job.is_created)
        return true;
    if (!check_alterable(&self.old.job, err))
        return false;
    if (!(self.old.job.kind == STREAMING_FILES ? alter_files : alter_capture)(command, &self, err))
        return false;
    return home_change_streaming_job(replacement.home, old->id, redefine_and_restart, &replacement,
                                     command->planner->arena, NULL, err);
}
