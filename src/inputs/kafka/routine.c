#include "inputs/kafka/routine.h"

#include <errno.h>

#include "brokers/options.h"
#include "catalog/label.h"
#include "catalog/resource.h"
#include "formats/column_properties.h"
#include "grammar/parser.h"
#include "inputs/files/input.h"
#include "plan/named_fields.h"
#include "types/cast.h"

static const char *const own_names[] = { "format",
                                         "max_batch_interval",
                                         "max_batch_rows",
                                         "max_batch_size",
                                         "max_error_number",
                                         "max_filter_ratio",
                                         NULL };
static const char *const load_names[] = { "strict_mode",      "timezone",
                                          "partial_columns",  "on_conflict",
                                          "max_record_bytes", "max_string_bytes",
                                          "max_reject_bytes", NULL };
static const char *const csv_names[] = { "column_separator",
                                         "enclose",
                                         "escape",
                                         "trim_double_quotes",
                                         "empty_field_as_null",
                                         "null_format",
                                         "trim",
                                         "date_format",
                                         "decimal_separator",
                                         "thousands_separator",
                                         "pad_short_rows",
                                         "unquote_excel_text",
                                         COLUMN_NUMBER_PROPERTIES,
                                         NULL };
static const char *const any_format_names[] = { COLUMN_TEXT_PROPERTIES, NULL };
static const char *const json_names[] = {
    "jsonpaths",   "json_root",  "strip_outer_array", "num_as_string", "boolean_as_string",
    "fuzzy_parse", "absent_key", "extra_columns",     "explode",       "flatten",
    NULL
};
/* These steer a Doris cluster and never change the rows. */
static const char *const tuning_names[] = {
    "desired_concurrent_number", "exec_mem_limit", "send_batch_parallelism",
    "load_to_single_tablet",     "workload_group", NULL
};

bool routine_read_limits(const struct properties *properties, struct routine_limits *out,
                         struct lade_error *err)
{
    const char *const *const known[] = { own_names,        load_names,   csv_names, json_names,
                                         any_format_names, tuning_names, NULL };

    *out = (struct routine_limits){ 60, 20000000, INT64_C(1) << 30, 0, { 1, 0 } };
    return properties_check_known(properties, known, err) &&
           property_integer(properties, "max_batch_interval", 1, INT32_MAX, &out->interval_seconds,
                            err) &&
           property_integer(properties, "max_batch_rows", 1, INT64_MAX / 10, &out->rows, err) &&
           property_integer(properties, "max_batch_size", 1, INT64_C(10) << 30, &out->bytes, err) &&
           property_integer(properties, "max_error_number", 0, INT64_MAX, &out->errors, err) &&
           property_ratio(properties, "max_filter_ratio", &out->ratio, err);
}

static bool read_count(struct text text, int64_t most, struct arena *arena, int64_t *out)
{
    char *end;

    errno = 0;
    *out = strtoll(arena_text(arena, text).bytes, &end, 10);
    return text.length && is_digit(text.bytes[0]) && !*end && !errno && *out <= most;
}

static bool read_start(const struct planner *planner, const struct zone *zone,
                       const struct property *property, struct text text, struct kafka_start *out,
                       struct lade_error *err)
{
    struct value time = { 0 };

    *out = (struct kafka_start){ .kind = text_is(text, "OFFSET_BEGINNING") ? START_AT_BEGINNING
                                         : text_is(text, "OFFSET_END")     ? START_AT_END
                                                                           : START_AT_OFFSET };
    if (out->kind != START_AT_OFFSET || read_count(text, INT64_MAX, planner->arena, &out->value))
        return true;
    value_parse(&(struct cast_context){ .arena = planner->arena, .zone = zone }, text,
                type_datetime(3), &time);
    *out = (struct kafka_start){ START_AT_INSTANT,
                                 time.valid ? zone_to_instant(zone, time.integer) : 0 };
    return time.valid ||
           property_refuse(property, "OFFSET_BEGINNING, OFFSET_END, an offset or a time", err);
}

static struct text next_item(const char **list)
{
    struct text item = { *list, strcspn(*list, ",") };

    *list = item.bytes[item.length] ? item.bytes + item.length + 1 : NULL;
    return text_trim(item);
}

static bool read_partitions(const struct planner *planner, const struct zone *zone,
                            const struct properties *source, struct kafka_source *out,
                            struct lade_error *err)
{
    const struct property *partitions = property_find(source, "kafka_partitions"),
                          *offsets = property_find(source, "kafka_offsets");
    const char *starts = offsets ? offsets->value : NULL;
    int64_t number;

    for (const char *list = partitions ? partitions->value : NULL; list;) {
        bool is_new = read_count(next_item(&list), INT32_MAX, planner->arena, &number);

        for (size_t i = 0; i < out->partitions.count; i++)
            is_new &= out->partitions.items[i].partition != number;
        if (!is_new)
            return property_refuse(partitions, "a list of different numbers", err);
        LIST_PUSH(planner->arena, &out->partitions)->partition = (int32_t)number;
    }
    out->starts = ARENA_ARRAY(planner->arena, struct kafka_start, out->partitions.count);
    for (size_t i = 0; i < out->partitions.count; i++) {
        out->starts[i] = out->usual_start;
        if (offsets && !starts)
            return property_refuse(offsets, "a list as long as \"kafka_partitions\"", err);
        if (offsets &&
            !read_start(planner, zone, offsets, next_item(&starts), &out->starts[i], err))
            return false;
    }
    return !starts || property_refuse(offsets, "a list as long as \"kafka_partitions\"", err);
}

/* Any other could name a file, a plug-in or a host, weaken the resource's login, or take memory. */
static bool check_reach(const struct planner *planner, const struct properties *source,
                        struct lade_error *err)
{
    static const char *const harmless[] = { "resource",
                                            "kafka_topic",
                                            "kafka_partitions",
                                            "kafka_offsets",
                                            KAFKA_DEFAULT_OFFSETS,
                                            "property.group.id",
                                            "property.client.id",
                                            "property.sasl.username",
                                            "property.sasl.password",
                                            NULL };

    for (size_t i = 0; i < source->count; i++) {
        if (!keys_hold(harmless, source->items[i].key) &&
            !rights_check_admin(planner->rights,
                                arena_printf(planner->arena, "set \"%s\"", source->items[i].key),
                                err))
            return error_hint(err,
                              "Name a Kafka resource that you were granted, with \"resource\".");
    }
    return true;
}

static bool join_resource(const struct planner *planner, const struct properties *source,
                          struct properties *out, struct lade_error *err)
{
    const struct property *resource = property_find(source, "resource");

    if (resource && !resource_find(planner, resource->value, out, err))
        return false;
    if (resource && !text_is(text_of(property_string(out, "type")), "kafka"))
        return property_refuse(resource, "a resource of the type \"kafka\"", err);
    properties_append(out, source, planner->arena);
    return true;
}

bool routine_read_source(const struct planner *planner, const struct routine *routine,
                         struct kafka_source *out, struct lade_error *err)
{
    static const char *const names[] = {
        "resource",      "kafka_broker_list",     "kafka_topic", "kafka_partitions",
        "kafka_offsets", KAFKA_CLIENT_PREFIX "*", NULL
    };
    const char *zone_named = property_string(&routine->properties, "timezone");
    const struct zone *zone = zone_named ? zone_find(text_of(zone_named)) : NULL;
    const struct properties *source = &routine->source;

    *out = (struct kafka_source){ .topic = property_string(source, "kafka_topic"),
                                  .usual_start.kind = START_AT_END };
    zone = zone ? zone : planner->environment.zone;
    if (!properties_check_known(source, (const char *const *[]){ names, NULL }, err) ||
        !check_reach(planner, source, err) || !join_resource(planner, source, &out->client, err) ||
        !kafka_check_properties(&out->client, err))
        return false;
    out->names_group = property_find(&out->client, "property.group.id");
    if (!out->names_group)
        *LIST_PUSH(planner->arena, &out->client) =
            (struct property){ "property.group.id",
                               .value = arena_printf(planner->arena, "%s_%s", routine->name,
                                                     routine->key) };
    if (!out->topic || !*out->topic || strchr(out->topic, ','))
        return error_set(err, ERROR_REFUSED, "the property \"kafka_topic\" must name one topic");
    const struct property *usual = property_find(&out->client, KAFKA_DEFAULT_OFFSETS);

    return (!usual ||
            read_start(planner, zone, usual, text_of(usual->value), &out->usual_start, err)) &&
           read_partitions(planner, zone, source, out, err);
}

bool routine_recall(const struct routine *routine, struct arena *arena, struct ast_load *out,
                    struct lade_error *err)
{
    struct script script;

    if (!parse_script(arena, NULL, text_of(routine->definition), NULL, &script, err))
        return false;
    *out = script.items->load;
    out->properties = routine->properties;
    out->storage.properties = routine->source;
    return true;
}

/* Doris prints the properties of both formats, with these values, and its users copy that. */
static bool check_unused(const struct properties *properties, const char *const *names,
                         const char *format, struct lade_error *err)
{
    for (size_t i = 0; i < properties->count; i++) {
        const struct property *property = &properties->items[i];

        if (keys_hold(names, property->key) && *property->value &&
            !text_is(text_of(property->value), "false"))
            return error_at(err, property->at, "\"%s\" is not a property of the format %s",
                            property->key, format);
    }
    return true;
}

bool plan_routine_batch(const struct planner *outer, const struct routine *routine,
                        struct load_plan **out, struct lade_error *err)
{
    static const char *const formats[] = { "csv", "json", NULL };
    static const struct body no_file;
    struct planner planner = *outer;
    struct properties all = { 0 };
    struct ast_load load;
    int is_json = false;

    /* The plan may outlive the routine's strings, so it gets copies. */
    for (size_t i = 0; i < routine->properties.count; i++) {
        const struct property *property = &routine->properties.items[i];

        if (*property->value)
            *LIST_PUSH(planner.arena, &all) =
                (struct property){ arena_string(planner.arena, property->key),
                                   .value = arena_string(planner.arena, property->value) };
    }
    if (!routine_recall(routine, planner.arena, &load, err) ||
        !property_choice(&all, "format", formats, &is_json, err) ||
        !check_unused(&all, is_json ? csv_names : json_names, formats[is_json], err))
        return false;
    struct ast_data *data = load.data.items;

    load.label = (struct ast_name){ arena_string(planner.arena, routine->database),
                                    .name = label_for_now(planner.arena, routine->name,
                                                          planner.environment.now) };
    load.storage = (struct ast_storage){ 0 };
    load.properties = (struct properties){ 0 };
    *LIST_PUSH(planner.arena, &load.properties) =
        (struct property){ "max_filter_ratio", .value = "1" };
    properties_pick(&load.properties, &all, load_names, planner.arena);
    properties_pick(&data->properties, &all, is_json ? json_names : csv_names, planner.arena);
    properties_pick(&data->properties, &all, any_format_names, planner.arena);
    if (clause_adds_columns(data))
        return error_set(err, ERROR_UNSUPPORTED, "a Routine Load cannot add columns to its table");
    *LIST_PUSH(planner.arena, &data->paths) = "<messages>";
    data->format = formats[is_json];
    planner.body = &no_file;
    if (!plan_built_load(&planner, &load, out, err))
        return false;
    (*out)->input = &kafka_input;
    return true;
}
