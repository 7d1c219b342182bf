#include "query/plan/table_functions.h"

#include "query/plan/file_table.h"

static const struct step *stand_in_for_files(struct arena *arena, const struct file_table *table)
{
    struct fields columns = { 0 };

    *LIST_PUSH(arena, &columns) = (struct field){ NO_FILE_COLUMN, type_of(TYPE_STRING) };

    struct step *step = step_rows(arena, columns, NULL, 0);

    step->rows.missing_files = file_table_describe_missing(table, arena);
    return step;
}

/* The columns from the path come last, and no schema types them. */
static const bool *find_untyped(struct arena *arena, const struct ast_from *call,
                                const struct file_table *table)
{
    const struct file_set *files = &table->files;
    const bool has_types = files->format->is_typed || property_find(&call->arguments, "csv_schema");
    bool *is_untyped = ARENA_ARRAY(arena, bool, table->columns.count);

    for (size_t i = 0; i < table->columns.count; i++)
        is_untyped[i] = type_is_string(table->columns.items[i].type) &&
                        (!has_types || i + files->path_columns.count >= table->columns.count);
    return is_untyped;
}

static bool plan_files(const struct planner *planner, const struct ast_from *call,
                       const struct step **out, struct lade_error *err)
{
    struct step *step = step_new(planner->arena, STEP_FILES, NULL);

    if (!plan_file_table(planner, call, &step->files, err))
        return false;
    step->columns = step->files->columns;
    step->is_untyped = find_untyped(planner->arena, call, step->files);
    *out = step->columns.count ? step : stand_in_for_files(planner->arena, step->files);
    return true;
}

static bool plan_status(const struct planner *planner, const struct ast_from *call,
                        const struct step **out, struct lade_error *err)
{
    static const char *const of_loads[] = { "database", "label", NULL };
    static const char *const of_jobs[] = { "type", NULL }, *const types[] = { "insert", NULL };
    const char *const *const known[] = { strstr(call->function, "loads") ? of_loads : of_jobs,
                                         NULL };
    struct step *step = step_new(planner->arena, STEP_STATUS, NULL);
    int type;

    step->columns = status_table_columns(call->function, planner->arena);
    step->status = (struct status_request){ call->function,
                                            home_folder(catalog_home(planner->catalog)),
                                            planner->environment.zone,
                                            property_string(&call->arguments, "database"),
                                            property_string(&call->arguments, "label"),
                                            planner->rights,
                                            home_is_dry_run(catalog_home(planner->catalog)) };
    *out = step;
    return properties_check_known(&call->arguments, known, err) &&
           property_choice(&call->arguments, "type", types, &type, err);
}

/* Only the database knows the columns, so it is asked now. The rows come from a second call. */
static bool plan_native(const struct planner *planner, const struct ast_from *call,
                        const struct step **out, struct lade_error *err)
{
    static const char *const known[] = { "catalog", "query", NULL };
    struct step *step = step_new(planner->arena, STEP_NATIVE, NULL);
    struct target *target;
    struct source *rows;

    step->native.database = property_string(&call->arguments, "catalog");
    step->native.sql = property_string(&call->arguments, "query");
    if (!properties_check_known(&call->arguments, (const char *const *[]){ known, NULL }, err))
        return false;
    if (!step->native.database || !step->native.sql)
        return error_at(err, call->at, "query() needs a \"catalog\" and a \"query\"");
    if (!planner_find_engine(planner, step->native.database, &target, err))
        return false;
    if (!target->methods->query)
        return error_set(err, ERROR_UNSUPPORTED, "a %s target has no SQL of its own", target->kind);
    if (!target->methods->query(target, step->native.sql, planner->cancel, &rows, err))
        return false;
    for (size_t i = 0; i < rows->columns.count; i++)
        *LIST_PUSH(planner->arena, &step->columns) =
            (struct field){ arena_string(planner->arena, rows->columns.items[i].name),
                            type_copy(rows->columns.items[i].type, planner->arena) };
    source_close(rows);
    *out = step;
    return true;
}

static bool plan_numbers(const struct planner *planner, const struct ast_from *call,
                         const struct step **out, struct lade_error *err)
{
    static const char *const known[] = { "number", NULL };
    struct step *step = step_new(planner->arena, STEP_NUMBERS, NULL);
    int64_t count = -1;

    if (!properties_check_known(&call->arguments, (const char *const *[]){ known, NULL }, err))
        return false;
    if (!property_integer(&call->arguments, "number", 0, INT64_MAX, &count, err))
        return false;
    if (count < 0) {
        error_at(err, call->at, "numbers() needs the property \"number\"");
        return error_hint(err, "For 0 to 9, write numbers(\"number\" = \"10\").");
    }
    *LIST_PUSH(planner->arena, &step->columns) = (struct field){ "number", type_of(TYPE_BIGINT) };
    step->rows.count = (size_t)count;
    *out = step;
    return true;
}

/* A streaming job puts a table in its place before it plans. */
static bool refuse_stream(const struct planner *planner, const struct ast_from *call,
                          const struct step **out, struct lade_error *err)
{
    (void)planner, (void)out;
    error_at(err, call->at,
             "only a streaming job can read cdc_stream(), as the first table in FROM");
    return error_hint(
        err,
        "Write CREATE JOB name ON STREAMING DO INSERT INTO ... SELECT ... FROM cdc_stream(...).");
}

static const struct {
    const char *name;
    table_function *plan;
} table_functions[] = {
    { "s3", plan_files },        { "hdfs", plan_files },
    { "local", plan_files },     { "http_stream", plan_files },
    { "loads", plan_status },    { "stream_loads", plan_status },
    { "jobs", plan_status },     { "tasks", plan_status },
    { "query", plan_native },    { "cdc_stream", refuse_stream },
    { "numbers", plan_numbers },
};

bool plan_table_function(const struct planner *planner, const struct ast_from *call,
                         const struct step **out, struct lade_error *err)
{
    struct buffer known = { 0 };

    for (size_t i = 0; i < COUNT(table_functions); i++)
        if (strcmp(call->function, table_functions[i].name) == 0)
            return table_functions[i].plan(planner, call, out, err) || error_locate(err, call->at);
    for (size_t i = 0; i < COUNT(table_functions); i++)
        buffer_printf(&known, "%s%s()", i ? ", " : "", table_functions[i].name);
    error_at(err, call->at, "there is no table function %s()", call->function);
    return error_hint(err, "Those that exist are %s.", buffer_finish(&known, planner->arena).bytes);
}
