/* SYNC DATABASE to a plan: one load, with the clause of a full SYNC TABLE for each table. */
#include <fnmatch.h>
#include <strings.h>

#include "inputs/sync/planning.h"
#include "inputs/sync/schema.h"

/* Without "max_delete_ratio", a table may shrink to a tenth. */
#define USUAL_DELETE_LIMIT ((struct delete_limit){ { 9, -1 }, .is_net = true })

static const char *const property_names[] = { "include_tables", "exclude_tables", NULL };

struct database_sync {
    const struct planner *planner;
    const struct statement *statement;
    struct target *source, *destination;
    struct names included, excluded; /* patterns */
    struct names tables, views;      /* all that the source has */
    struct sync_job *job;
    struct load_plan *load;
};

static bool matches(const char *pattern, const char *name)
{
    return strcasecmp(pattern, name) == 0 || fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

static bool matches_any(const struct names *patterns, const char *name)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (matches(patterns->items[i], name))
            return true;
    return false;
}

static bool any_matches(const char *pattern, const struct names *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (matches(pattern, names->items[i]))
            return true;
    return false;
}

static bool is_chosen(const struct database_sync *self, const char *name)
{
    return (!self->included.count || matches_any(&self->included, name)) &&
           !matches_any(&self->excluded, name);
}

static void warn(const struct database_sync *self, const char *warning)
{
    *LIST_PUSH(self->planner->arena, &self->load->warnings) = warning;
}

/* A misspelt name would leave a table out, or copy one that was to stay behind. */
static bool check_patterns(const struct database_sync *self, struct lade_error *err)
{
    const struct property *include = property_find(&self->statement->properties, "include_tables");

    if (include && !self->included.count)
        return error_at(err, include->at, "\"include_tables\" names no table");
    for (size_t i = 0; i < self->included.count; i++) {
        const char *pattern = self->included.items[i];

        if (any_matches(pattern, &self->tables))
            continue;
        error_at(err, include->at, "no table of the source matches \"%s\"", pattern);
        if (any_matches(pattern, &self->views))
            return error_hint(err, "A view does. SYNC TABLE copies the rows of a view.");
        return error_suggest_among(err, pattern, &self->tables);
    }
    for (size_t i = 0; i < self->excluded.count; i++) {
        const char *pattern = self->excluded.items[i];

        if (!any_matches(pattern, &self->tables) && !any_matches(pattern, &self->views))
            warn(self, arena_printf(self->planner->arena,
                                    "\"%s\" in \"exclude_tables\" matches no table of the source",
                                    pattern));
    }
    return true;
}

static bool refuse_twins(const char *first, const char *second, struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "the names of the tables \"%s\" and \"%s\" differ only in case",
              first, second);
    return error_hint(err, "lade cannot tell them apart. Rename one, or leave both out with "
                           "\"exclude_tables\".");
}

/* They are sorted, so that two SYNCs take their locks in the same order. */
static bool choose_tables(struct database_sync *self, struct lade_error *err)
{
    struct names *chosen = &self->job->source_tables;

    for (size_t i = 0; i < self->tables.count; i++) {
        const char *name = self->tables.items[i];
        const size_t twin = names_find(chosen, name);

        if (!is_chosen(self, name))
            continue;
        if (twin != NOT_FOUND)
            return refuse_twins(chosen->items[twin], name, err);
        *LIST_PUSH(self->planner->arena, chosen) = name;
    }
    names_sort(chosen);
    if (chosen->count)
        return true;
    if (self->tables.count)
        return error_set(err, ERROR_REFUSED, "\"exclude_tables\" leaves no table to sync");
    error_set(err, ERROR_NOT_FOUND, "the source \"%s\" has no tables", self->job->source_database);
    return error_hint(err, "See whether it names the right database and schema, and whether its "
                           "user may read them.");
}

static void note_uncarried(const struct database_sync *self, const char *subject,
                           const struct names *things)
{
    struct buffer line = { 0 };

    if (!things->count)
        return;
    buffer_add_string(&line, subject);
    for (size_t i = 0; i < things->count; i++)
        buffer_printf(&line, "%s%s", i ? ", " : "", things->items[i]);
    const char *finished = buffer_finish(&line, self->planner->arena).bytes;

    *LIST_PUSH(self->planner->arena, &self->load->uncarried) = finished;
}

static void note_views(const struct database_sync *self)
{
    struct arena *arena = self->planner->arena;
    struct names views = { 0 };

    for (size_t i = 0; i < self->views.count; i++) {
        const char *view = arena_printf(arena, "view \"%s\"", self->views.items[i]);

        if (is_chosen(self, self->views.items[i]))
            *LIST_PUSH(arena, &views) = view;
    }
    note_uncarried(self, "", &views);
}

/* It is said once, when the copy is made. */
static bool note_uncarried_parts(const struct database_sync *self, const struct sync *sync,
                                 struct lade_error *err)
{
    const struct target_methods *methods = self->source->methods;
    struct arena *arena = self->planner->arena;
    struct names parts = { 0 };
    /* Where DDL commits by itself, a run that failed may have made it. */
    const bool is_new = sync->creates_destination ||
                        (!sync->earlier_columns && table_was_copied(sync->destination.def));

    if (!is_new || !methods->list_uncarried)
        return true;
    if (!methods->list_uncarried(self->source, sync->source.def, arena, &parts, err))
        return false;
    note_uncarried(self, arena_printf(arena, "of table \"%s\": ", sync->source.def->name), &parts);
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
    return note_uncarried_parts(self, &sync, err);
}

static bool blame_table(const char *name, struct lade_error *err)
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

        if (!is_chosen(self, name) || names_find(&self->tables, name) != NOT_FOUND)
            continue;
        if (!sync_state_read(self->destination, name, arena, &state, err))
            return false;
        const char *source = self->job->source_database;

        if (!sync_state_find(&state, arena_printf(arena, SYNC_POSITIONS "%s.%s", source, name)))
            continue;
        const char *cause = names_find(&self->views, name) == NOT_FOUND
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

bool plan_sync_database(const struct planner *session_planner, const struct statement *statement,
                        struct load_plan **out, struct lade_error *err)
{
    struct planner planner = *session_planner;
    struct database_sync self = { &planner, statement,
                                  .job = ARENA_NEW(planner.arena, struct sync_job) };

    if (!sync_start_plan(&planner, statement, property_names, self.job, out, err))
        return false;
    self.load = *out;
    self.load->keeps_every_row = true;
    if (!property_find(&statement->properties, "max_delete_ratio"))
        self.load->delete_limit = USUAL_DELETE_LIMIT;
    /* The source has taken the value, so its length is no sign of a broken file. */
    if (!property_find(&statement->properties, "max_string_bytes"))
        self.load->options.max_string_bytes = LARGEST_RECORD;
    planner.environment = self.load->environment;
    self.included =
        names_split(property_string(&statement->properties, "include_tables"), planner.arena);
    self.excluded =
        names_split(property_string(&statement->properties, "exclude_tables"), planner.arena);

    if (!find_databases(&self, err))
        return false;
    if (!sync_list_tables(self.source, planner.arena, &self.tables, &self.views, err))
        return false;
    if (!check_patterns(&self, err) || !choose_tables(&self, err))
        return false;
    for (size_t i = 0; i < self.job->source_tables.count; i++) {
        const char *name = self.job->source_tables.items[i];

        if (!add_table(&self, name, err))
            return blame_table(name, err);
    }
    note_views(&self);
    return warn_of_orphaned_copies(&self, err);
}
