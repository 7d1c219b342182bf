#include "plan/options.h"

#include <inttypes.h>

#include "base/limits.h"
#include "types/number.h"

#define LONGEST_TIMEOUT INT32_MAX
/* SQLite's limit on a row. */
#define LARGEST_RECORD 1000000000

static const char *const strictness_names[] = { "false", "true", "all", NULL };
static const char *const conflict_names[] = { "overwrite", "ignore", "reject", NULL };

static struct load_options default_options(const struct zone *zone)
{
    return (struct load_options){ .timeout_seconds = 14400,
                                  .zone = zone,
                                  .on_conflict = CONFLICT_BY_TABLE,
                                  .max_record_bytes = DEFAULT_MAX_RECORD_BYTES,
                                  .max_string_bytes = DEFAULT_MAX_STRING_BYTES };
}

static bool read_ratio(const struct properties *properties, const char *key, struct number *ratio,
                       struct lade_error *err)
{
    const struct property *property = property_find(properties, key);

    if (!property || (number_parse(text_of(property->value), ratio) <= FAULT_ROUNDED &&
                      ratio->digits >= 0 && number_compare(*ratio, (struct number){ 1, 0 }) <= 0))
        return true;
    return property_refuse(property, "a number from 0 to 1", err);
}

static bool read_zone(const struct properties *properties, const char *key,
                      const struct zone **zone, struct lade_error *err)
{
    const struct property *property = property_find(properties, key);

    return !property || (*zone = zone_find(text_of(property->value))) ||
           property_refuse(property, "a zone such as \"Europe/Oslo\" or \"+02:00\"", err);
}

static bool read_size(const struct properties *properties, const char *key, size_t *size,
                      struct lade_error *err)
{
    int64_t bytes = (int64_t)*size;
    bool ok = property_integer(properties, key, 1, LARGEST_RECORD, &bytes, err);

    *size = (size_t)bytes;
    return ok;
}

/* What both a LOAD and the session can set, under the same names. */
static const char *const shared_names[] = { "on_conflict", "max_record_bytes", "max_string_bytes",
                                            NULL };

static bool read_shared(const struct properties *properties, struct load_options *out,
                        struct lade_error *err)
{
    return property_choice(properties, "on_conflict", conflict_names, &out->on_conflict, err) &&
           read_size(properties, "max_record_bytes", &out->max_record_bytes, err) &&
           read_size(properties, "max_string_bytes", &out->max_string_bytes, err);
}

bool load_options_of_properties(const struct properties *properties, const struct zone *zone,
                                struct load_options *out, struct lade_error *err)
{
    static const char *const names[] = { "timeout",         "max_filter_ratio",
                                         "strict_mode",     "timezone",
                                         "partial_columns", "overwrite",
                                         "allow_empty",     NULL };
    /* These steer a Doris cluster and never change the rows. */
    static const char *const tuning[] = { "priority",
                                          "exec_mem_limit",
                                          "load_mem_limit",
                                          "load_parallelism",
                                          "send_batch_parallelism",
                                          "load_to_single_tablet",
                                          "memtable_on_sink_node",
                                          "enable_profile",
                                          NULL };
    int strictness = STRICT_OFF;

    *out = default_options(zone);
    bool ok =
        properties_check_known(properties,
                               (const char *const *[]){ names, shared_names, tuning, NULL }, err) &&
        property_integer(properties, "timeout", 1, LONGEST_TIMEOUT, &out->timeout_seconds, err) &&
        read_ratio(properties, "max_filter_ratio", &out->max_filter_ratio, err) &&
        property_choice(properties, "strict_mode", strictness_names, &strictness, err) &&
        read_zone(properties, "timezone", &out->zone, err) &&
        property_bool(properties, "partial_columns", &out->partial_columns, err) &&
        property_bool(properties, "overwrite", &out->overwrite, err) &&
        property_bool(properties, "allow_empty", &out->allow_empty, err) &&
        read_shared(properties, out, err);

    out->strictness = (enum strictness)strictness;
    return ok;
}

bool load_options_of_variables(const struct properties *variables, const struct zone *zone,
                               struct load_options *out, struct lade_error *err)
{
    static const char *const names[] = { "enable_insert_strict",
                                         "enable_unique_key_partial_update",
                                         "insert_max_filter_ratio",
                                         "insert_timeout",
                                         "time_zone",
                                         NULL };
    struct number ratio = { 1, 0 };
    bool strict = true;

    *out = default_options(zone);
    bool ok =
        properties_check_known(variables, (const char *const *[]){ names, shared_names, NULL },
                               err) &&
        property_bool(variables, "enable_insert_strict", &strict, err) &&
        property_bool(variables, "enable_unique_key_partial_update", &out->partial_columns, err) &&
        read_ratio(variables, "insert_max_filter_ratio", &ratio, err) &&
        property_integer(variables, "insert_timeout", 1, LONGEST_TIMEOUT, &out->timeout_seconds,
                         err) &&
        read_zone(variables, "time_zone", &out->zone, err) && read_shared(variables, out, err);

    if (!strict)
        out->max_filter_ratio = ratio;
    out->allow_empty = true;
    return ok;
}

void variables_list_defaults(const struct zone *zone, struct arena *arena, struct properties *out)
{
    struct load_options usual = default_options(zone);
    const char *const pairs[][2] = {
        { "enable_insert_strict", "true" },
        { "enable_unique_key_partial_update", "false" },
        { "insert_max_filter_ratio", "1" },
        { "insert_timeout", arena_printf(arena, "%" PRId64, usual.timeout_seconds) },
        { "max_record_bytes", arena_printf(arena, "%zu", usual.max_record_bytes) },
        { "max_string_bytes", arena_printf(arena, "%zu", usual.max_string_bytes) },
        { "on_conflict", "" },
        { "time_zone", zone_name(zone) },
    };

    for (size_t i = 0; i < COUNT(pairs); i++)
        *LIST_PUSH(arena, out) = (struct property){ .key = pairs[i][0], .value = pairs[i][1] };
}

void load_options_print(struct buffer *out, const struct load_options *options)
{
    buffer_printf(out, "strict_mode %s, max_filter_ratio ", strictness_names[options->strictness]);
    number_print(out, options->max_filter_ratio);
    buffer_printf(out, ", timeout %" PRId64 " s, timezone %s", options->timeout_seconds,
                  zone_name(options->zone));
    if (options->on_conflict != CONFLICT_BY_TABLE)
        buffer_printf(out, ", on_conflict %s", conflict_names[options->on_conflict]);
    if (options->partial_columns)
        buffer_add_string(out, ", partial_columns");
    if (options->overwrite)
        buffer_add_string(out, ", overwrite");
}
