/* SYNC DATABASE to a plan: one load, with the clause of a full SYNC TABLE for each table. */
#include "inputs/sync/choice.h"
#include "inputs/sync/planning.h"
#include "inputs/sync/schema.h"

/* Without "max_delete_ratio", a table may shrink to a tenth. */
#define USUAL_DELETE_LIMIT ((struct delete_limit){ { 9, -1 }, .is_net = true })

static const char *const property_names[] = { "include_tables", "exclude_tables", NULL };

struct database_sync {
    const struct planner *planner;
    const struct statement *statement;
    struct target *source, *destination;
    struct table_choice choice;
    struct sync_job *job;
    struct load_plan *load;
};

static void warn(const struct database_sync *self, const char *warning)
{
    *LIST_PUSH(self->planner->arena, &self->load->warnings) = warning;
}

static void note_uncarried(const char *subject, const struct names *things, struct arena *arena,
                           struct load_plan *load)
{
    struct buffer line = { 0 };

    if (!things->count)
        return;
    buffer_add_string(&line, subject);
    for (size_t i = 0; i < things->count; i++)
        buffer_printf(&line, "%s%s", i ? ", " : "", things->items[i]);
    const char *finished = buffer_finish(&line, arena).bytes;

    *LIST_PUSH(arena, &load->uncarried) = finished;
}

static void note_views(const struct database_sync *self)
{
    struct arena *arena = self->planner->arena;
    struct names views = { 0 };

    for (size_t i = 0; i < self->choice.views.count; i++) {
        const char *view = arena_printf(arena, "view \"%s\"", self->choice.views.items[i]);

        if (choice_includes(&self->choice, self->choice.views.items[i]))
            *LIST_PUSH(arena, &views) = view;
    }
    note_uncarried("", &views, arena, self->load);
}

/* It is said once, when the copy is made. */
bool sync_note_uncarried(const struct sync *sync, struct target *source, struct load_plan *load,
                         struct lade_error *err)
{
    const struct target_methods *methods = source->methods;
    struct arena *arena = sync->planner->arena;
    struct names parts = { 0 };
    /* Where DDL commits by itself, a run that failed may have made it. */
    const bool is_new = sync->creates_destination ||
                        (!sync->earlier_columns && table_was_copied(sync->destination.def));

    if (!is_new || !methods->list_uncarried)
        return true;
    if (!methods->list_uncarried(source, sync->source.def, arena, &parts, err))
        return false;
    note_uncarried(arena_printf(arena, "of table \"%s\": ", sync->source.def->name), &parts, arena,
                   load);
    return true;
}

static bool add_table(const struct database_sync *self, const char *name, struct lade_error *err)
{
    const struct statement *whole = self->statement;
    struct statement *statement = arena_copy(self->planner->arena, whole, sizeof *whole);
    struct sync sync;

    statement->sync.source = (struct ast_name){ .database = self->job->source_database,
                                                .name = name,
                                                .at = whole->sync.source.at };
    statement->name =
        (struct ast_name){ .database = self->load->database, .name = name, .at = whole->name.at };
    if (!sync_study(self->planner, statement, &sync, err))
        return false;
    if (!sync_plan_schema(&sync, err))
        return false;
    sync_add_record(&sync, self->job, self->load);
    if (!sync_plan_whole(&sync, self->load, err))
        return false;
    return sync_note_uncarried(&sync, self->source, self->load, err);
}

bool sync_blame_table(const char *name, struct lade_error *err)
{
    if (!err->hint[0] && err->code != ERROR_CANCELLED && !error_is_transient(err))
        error_hint(err, "To copy the other tables, name this one in the property "
                        "\"exclude_tables\".");
    return !text_starts_with(text_of(err->place), TEXT("table ")) &&
           error_add_place(err, "table \"%s\"", name);
}

/* No SYNC drops a table, so a copy whose source is gone would go stale unnoticed. */
static bool warn_of_orphaned_copies(const struct database_sync *self, struct lade_error *err)
{
    struct arena *arena = self->planner->arena;
    struct names copies = { 0 };

    if (!self->destination->methods->list_tables(self->destination, arena, &copies, err))
        return false;
    for (size_t i = 0; i < copies.count; i++) {
        const char *name = copies.items[i];
        struct sync_state state;

        if (!choice_includes(&self->choice, name) ||
            names_find(&self->choice.tables, name) != NOT_FOUND)
            continue;
        if (!sync_state_read(self->destination, name, arena, &state, err))
            return false;
        const char *source = self->job->source_database;

        if (!sync_state_find(&state, arena_printf(arena, SYNC_POSITIONS "%s.%s", source, name)))
            continue;
        const char *cause = names_find(&self->choice.views, name) == NOT_FOUND
                                ? "no longer has the table"
                                : "has a view, and no table, named";

        warn(self,
             arena_printf(arena, "the source %s \"%s\"; its copy stays as it is", cause, name));
    }
    return true;
}

static bool find_database(const struct planner *planner, const struct ast_name *written,
                          const char **name, struct target **target, struct lade_error *err)
{
    const struct ast_name of_a_table = { .database = written->name, .at = written->at };

    return planner_find_database(planner, &of_a_table, name, target, err);
}

static bool find_databases(struct database_sync *self, struct lade_error *err)
{
    const struct statement *statement = self->statement;
    bool is_same;

    if (!find_database(self->planner, &statement->sync.source, &self->job->source_database,
                       &self->source, err))
        return false;
    if (!find_database(self->planner, &statement->name, &self->load->database, &self->destination,
                       err))
        return false;
    if (!catalog_is_same(self->planner->catalog, self->job->source_database, self->load->database,
                         &is_same, err))
        return false;
    if (is_same)
        return error_at(err, statement->name.at, "a database cannot be kept in step with itself");
    if (self->destination->abilities & ABILITY_MANY_TABLES)
        return true;
    error_set(err, ERROR_UNSUPPORTED, "a %s target does not support SYNC DATABASE",
              self->destination->kind);
    return error_hint(err, "Copy each table with SYNC TABLE.");
}

bool sync_start_database_plan(const struct planner *planner, const struct statement *statement,
                              struct sync_job *job, struct load_plan **out, struct lade_error *err)
{
    if (!sync_start_plan(planner, statement, property_names, job, out, err))
        return false;
    (*out)->keeps_every_row = true;
    if (!property_find(&statement->properties, "max_delete_ratio"))
        (*out)->delete_limit = USUAL_DELETE_LIMIT;
    /* The source has taken the value, so its length is no sign of a broken file. */
    if (!property_find(&statement->properties, "max_string_bytes"))
        (*out)->options.max_string_bytes = LARGEST_RECORD;
    return true;
}

bool plan_sync_database(const struct planner *session_planner, const struct statement *statement,
                        struct load_plan **out, struct lade_error *err)
{
    struct planner planner = *session_planner;
    struct database_sync self = { &planner, statement,
                                  .choice =
                                      choice_of_properties(&statement->properties, planner.arena),
                                  .job = ARENA_NEW(planner.arena, struct sync_job) };

    if (!sync_start_database_plan(&planner, statement, self.job, out, err))
        return false;
    self.load = *out;
    planner.environment = self.load->environment;

    if (!find_databases(&self, err))
        return false;
    if (!sync_list_tables(self.source, planner.arena, &self.choice.tables, &self.choice.views, err))
        return false;
    if (!choice_check(&self.choice, self.job->source_database, planner.arena, &self.load->warnings,
                      err))
        return false;
    if (!choice_list(&self.choice, planner.arena, &self.job->source_tables, err))
        return false;
    for (size_t i = 0; i < self.job->source_tables.count; i++) {
        const char *name = self.job->source_tables.items[i];

        if (!add_table(&self, name, err))
            return sync_blame_table(name, err);
    }
    note_views(&self);
    return warn_of_orphaned_copies(&self, err);
}
