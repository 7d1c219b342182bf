#include "plan/spark.h"

#include <strings.h>

#include "catalog/resource.h"
#include "plan/load_plan.h"

#define FOR_FILES "broker."

static bool has_prefix(const char *key, const char *prefix)
{
    return strncasecmp(key, prefix, strlen(prefix)) == 0;
}

bool resource_is_spark(const struct properties *resource)
{
    const char *type = property_string(resource, "type");

    return type && strcasecmp(type, "spark") == 0;
}

static bool read_settings(const struct properties *properties, struct spark_plan *out,
                          struct lade_error *err)
{
    static const char *const only_client[] = { "client", NULL };
    int mode;

    out->submit = property_string(properties, "lade.spark_submit");
    out->program = property_string(properties, "lade.program");
    if (!property_find(properties, "spark.master")) {
        error_set(err, ERROR_REFUSED, "a Spark resource needs the property \"spark.master\"");
        return error_hint(err, "For example: \"spark.master\" = \"spark://host:7077\".");
    }
    return property_choice(properties, "spark.submit.deployMode", only_client, &mode, err) &&
           property_integer(properties, "lade.task_bytes", 1, INT64_MAX, &out->task_bytes, err);
}

bool spark_check_resource(const struct properties *resource, struct lade_error *err)
{
    /* The last two are for the files that Doris's Spark Load leaves between its steps. */
    static const char *const known[] = { "type",
                                         "spark.*",
                                         "lade.spark_submit",
                                         "lade.program",
                                         "lade.task_bytes",
                                         "resource",
                                         FOR_FILES "*",
                                         "broker",
                                         "working_dir",
                                         NULL };

    return properties_check_known(resource, (const char *const *[]){ known, NULL }, err) &&
           read_settings(resource, &(struct spark_plan){ 0 }, err);
}

/* In the statement, a key for the files needs no prefix. */
static void part_properties(const struct properties *given, bool is_resource, struct arena *arena,
                            struct properties *own, struct ast_storage *storage)
{
    for (size_t i = 0; i < given->count; i++) {
        struct property property = given->items[i];
        bool is_for_files = has_prefix(property.key, FOR_FILES);

        property.key += is_for_files ? strlen(FOR_FILES) : 0;
        is_for_files |= !is_resource && !has_prefix(property.key, "spark.") &&
                        !has_prefix(property.key, "lade.") &&
                        strcasecmp(property.key, "resource") != 0;
        *LIST_PUSH(arena, is_for_files ? &storage->properties : own) = property;
    }
}

bool plan_spark(const struct planner *planner, const struct statement *statement,
                struct ast_storage *storage, const struct spark_plan **out, struct lade_error *err)
{
    const struct ast_storage written = *storage;
    struct arena *arena = planner->arena;
    struct properties stored = { 0 }, own = { 0 };

    if (written.kind != STORAGE_RESOURCE)
        return true;
    if (!resource_find(planner, written.name, &stored, err))
        return error_locate(err, written.at);
    if (!resource_is_spark(&stored))
        return true;
    struct spark_plan *spark = ARENA_NEW(arena, struct spark_plan);

    *out = spark;
    *spark = (struct spark_plan){ written.name, .statement = statement->expanded,
                                  .database = planner->database, .folder = planner->folder };
    *storage = (struct ast_storage){ .at = written.at };
    part_properties(&stored, true, arena, &own, storage);
    part_properties(&written.properties, false, arena, &own, storage);
    storage->name = property_string(&own, "resource");
    storage->kind = storage->name ? STORAGE_RESOURCE : STORAGE_BROKER;
    for (size_t i = 0; i < own.count; i++)
        if (has_prefix(own.items[i].key, "spark."))
            *LIST_PUSH(arena, &spark->settings) = own.items[i];
    /* A setting can name any program to run. */
    return ((!written.properties.count ||
             rights_check_admin(planner->rights, "add properties to a resource", err)) &&
            spark_check_resource(&own, err) && read_settings(&own, spark, err)) ||
           error_locate(err, written.at);
}

static const char *objection_to(const struct load_plan *load, const struct clause_plan *clause)
{
    const struct column_defs *columns = &clause->table.def->columns;

    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i].auto_increment)
            return "number an AUTO_INCREMENT column";
    if (clause->assertions.count)
        return "have an ASSERT";
    if (clause->subqueries->count)
        return "have a subquery";
    return clause->overwritten_where_loaded        ? "overwrite PARTITION (*)"
           : load->options.ledger.commits_per_file ? "\"commit_per_file\""
                                                   : NULL;
}

bool spark_check_load(const struct load_plan *load, const struct target *target,
                      struct lade_error *err)
{
    for (size_t i = 0; i < load->clauses.count; i++) {
        const char *objection = objection_to(load, &load->clauses.items[i]);

        if (objection) {
            error_set(err, ERROR_UNSUPPORTED, "a load on Spark cannot %s", objection);
            return error_hint(err, "Run it on this machine, without the Spark resource.");
        }
    }
    return target_check_abilities(target, ABILITY_SHARED_FILES, err);
}
