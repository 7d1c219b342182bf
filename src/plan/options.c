#include "plan/options.h"

#include <inttypes.h>
#include <strings.h>

#include "base/limits.h"
#include "types/number.h"

#define LONGEST_TIMEOUT INT32_MAX

static const char *const strictness_names[] = { "false", "true", "all", NULL };
static const char *const conflict_names[] = { "overwrite", "ignore", "reject", NULL };
static const char *const priority_names[] = { "HIGH", "NORMAL", "LOW", NULL };
static const char *const changed_names[] = { "fail", "skip", "append", "replace", NULL };

static struct load_options default_options(const struct zone *zone)
{
    return (struct load_options){ .timeout_seconds = 14400,
                                  .zone = zone,
                                  .on_conflict = CONFLICT_BY_TABLE,
                                  .max_record_bytes = DEFAULT_MAX_RECORD_BYTES,
                                  .max_string_bytes = DEFAULT_MAX_STRING_BYTES,
                                  .max_reject_bytes = DEFAULT_MAX_REJECT_BYTES,
                                  .priority = PRIORITY_NORMAL };
}

bool property_ratio(const struct properties *properties, const char *key, struct number *ratio,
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
                                            "max_reject_bytes", NULL };

static bool read_shared(const struct properties *properties, struct load_options *out,
                        struct lade_error *err)
{
    int64_t reject_bytes = (int64_t)out->max_reject_bytes;
    bool ok = property_choice(properties, "on_conflict", conflict_names, &out->on_conflict, err) &&
              read_size(properties, "max_record_bytes", &out->max_record_bytes, err) &&
              read_size(properties, "max_string_bytes", &out->max_string_bytes, err) &&
              property_integer(properties, "max_reject_bytes", 0, INT64_MAX, &reject_bytes, err);

    out->max_reject_bytes = (size_t)reject_bytes;
    return ok;
}

/* All but the first three need the first. The last can do with "after_load". */
static const char *const ledger_names[] = { "skip_loaded_files", "source_column",
                                            "after_load",        "commit_per_file",
                                            "on_changed_file",   "expect_new_within",
                                            "min_file_age",      NULL };

static bool check_ledger(const struct properties *properties, const struct load_options *options,
                         struct lade_error *err)
{
    const struct ledger_options *ledger = &options->ledger;

    for (const char *const *name = ledger_names + 3; *name && !ledger->skips_loaded; name++)
        if (property_find(properties, *name) &&
            !(ledger->after_load && !strcmp(*name, "min_file_age")))
            return error_at(err, property_find(properties, *name)->at,
                            "\"%s\" needs \"skip_loaded_files\"=\"true\"", *name);
    if (ledger->commits_per_file && options->overwrite)
        return error_at(err, property_find(properties, "commit_per_file")->at,
                        "with \"commit_per_file\", each file would overwrite the one before");
    if (ledger->on_changed != CHANGED_REPLACE || ledger->source_column)
        return true;
    error_at(err, property_find(properties, "on_changed_file")->at,
             "a file's rows cannot be replaced, since nothing tells which rows are its own");
    return error_hint(err, "Give the table a STRING column for each row's file, and name it in the "
                           "property \"source_column\".");
}

static bool read_after_load(const struct properties *properties, struct ledger_options *out,
                            struct lade_error *err)
{
    const struct property *property = property_find(properties, "after_load");
    const size_t verb = strlen("move:");

    if (!property)
        return true;
    if (text_is(text_of(property->value), "delete")) {
        out->after_load = AFTER_LOAD_DELETE;
        return true;
    }
    if (strncasecmp(property->value, "move:", verb) != 0 || !property->value[verb] ||
        is_blank(property->value[verb]))
        return property_refuse(property, "\"delete\", or \"move:\" and a folder", err);
    out->after_load = AFTER_LOAD_MOVE;
    out->move_to = property->value + verb;
    return true;
}

static bool read_ledger(const struct properties *properties, struct load_options *out,
                        struct lade_error *err)
{
    struct ledger_options *ledger = &out->ledger;
    int on_changed = CHANGED_FAIL;
    bool ok = property_bool(properties, "skip_loaded_files", &ledger->skips_loaded, err) &&
              property_bool(properties, "commit_per_file", &ledger->commits_per_file, err) &&
              property_choice(properties, "on_changed_file", changed_names, &on_changed, err) &&
              property_duration(properties, "expect_new_within", &ledger->expect_new_within, err) &&
              property_duration(properties, "min_file_age", &ledger->min_file_age, err);

    ledger->on_changed = (enum on_changed)on_changed;
    ledger->source_column = property_string(properties, "source_column");
    ledger->states_on_changed = property_find(properties, "on_changed_file");
    return ok && read_after_load(properties, ledger, err) && check_ledger(properties, out, err);
}

static bool read_spelling(const struct properties *properties, struct load_options *out,
                          struct lade_error *err)
{
    const struct property *exceptions = property_find(properties, "strict_spelling_except");

    out->strict_spelling = exceptions != NULL;
    if (!property_bool(properties, "strict_spelling", &out->strict_spelling, err))
        return false;
    if (exceptions && !out->strict_spelling)
        return error_at(
            err, exceptions->at,
            "\"strict_spelling_except\" has no effect with \"strict_spelling\"=\"false\"");
    out->spelling_exceptions = exceptions ? exceptions->value : NULL;
    return true;
}

bool load_keeps_spelling(const struct load_options *options, const char *column)
{
    const size_t length = strlen(column);

    for (const char *at = options->spelling_exceptions; at; at = strchr(at, ',')) {
        at += strspn(at, ", ");
        if (strncasecmp(at, column, length) == 0 && (!at[length] || at[length] == ','))
            return false;
    }
    return options->strict_spelling;
}

bool load_options_of_properties(const struct properties *properties, const struct zone *zone,
                                struct load_options *out, struct lade_error *err)
{
    static const char *const names[] = { "timeout",
                                         "max_filter_ratio",
                                         "strict_mode",
                                         "timezone",
                                         "partial_columns",
                                         "overwrite",
                                         "allow_empty",
                                         "priority",
                                         "nan_as_null",
                                         "strict_spelling",
                                         "strict_spelling_except",
                                         NULL };
    /* These steer a Doris cluster and never change the rows. */
    static const char *const tuning[] = { "exec_mem_limit",        "load_mem_limit",
                                          "load_parallelism",      "send_batch_parallelism",
                                          "load_to_single_tablet", "memtable_on_sink_node",
                                          "enable_profile",        NULL };
    int strictness = STRICT_OFF, priority = PRIORITY_NORMAL;

    *out = default_options(zone);
    bool ok =
        properties_check_known(
            properties, (const char *const *[]){ names, shared_names, ledger_names, tuning, NULL },
            err) &&
        property_integer(properties, "timeout", 1, LONGEST_TIMEOUT, &out->timeout_seconds, err) &&
        property_ratio(properties, "max_filter_ratio", &out->max_filter_ratio, err) &&
        property_choice(properties, "strict_mode", strictness_names, &strictness, err) &&
        read_spelling(properties, out, err) && read_zone(properties, "timezone", &out->zone, err) &&
        property_bool(properties, "partial_columns", &out->partial_columns, err) &&
        property_bool(properties, "overwrite", &out->overwrite, err) &&
        property_bool(properties, "allow_empty", &out->allow_empty, err) &&
        property_bool(properties, "nan_as_null", &out->nan_as_null, err) &&
        property_choice(properties, "priority", priority_names, &priority, err) &&
        read_shared(properties, out, err) && read_ledger(properties, out, err);

    out->priority = (enum priority)priority;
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
                                         "strict_mode",
                                         "time_zone",
                                         NULL };
    struct number ratio = { 1, 0 };
    bool strict = true;
    int strictness = STRICT_OFF;

    *out = default_options(zone);
    bool ok =
        variables_check_known(variables, (const char *const *[]){ names, shared_names, NULL },
                              err) &&
        property_bool(variables, "enable_insert_strict", &strict, err) &&
        property_bool(variables, "enable_unique_key_partial_update", &out->partial_columns, err) &&
        property_ratio(variables, "insert_max_filter_ratio", &ratio, err) &&
        property_integer(variables, "insert_timeout", 1, LONGEST_TIMEOUT, &out->timeout_seconds,
                         err) &&
        property_choice(variables, "strict_mode", strictness_names, &strictness, err) &&
        read_zone(variables, "time_zone", &out->zone, err) && read_shared(variables, out, err);

    if (!strict)
        out->max_filter_ratio = ratio;
    out->strictness = (enum strictness)strictness;
    out->allow_empty = true;
    return ok;
}

int64_t load_timeout_of(const struct properties *properties, const char *key)
{
    int64_t seconds = default_options(NULL).timeout_seconds;
    struct lade_error reported_with_the_options;

    if (!property_integer(properties, key, 1, LONGEST_TIMEOUT, &seconds,
                          &reported_with_the_options))
        return default_options(NULL).timeout_seconds;
    return seconds;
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
        { "max_reject_bytes", arena_printf(arena, "%zu", usual.max_reject_bytes) },
        { "max_string_bytes", arena_printf(arena, "%zu", usual.max_string_bytes) },
        { "on_conflict", "" },
        { "strict_mode", "false" },
        { "time_zone", zone_name(zone) },
    };

    for (size_t i = 0; i < COUNT(pairs); i++)
        *LIST_PUSH(arena, out) = (struct property){ .key = pairs[i][0], .value = pairs[i][1] };
}

const char *load_options_terms(const struct load_options *options, struct arena *arena)
{
    struct buffer terms = { 0 };

    buffer_printf(
        &terms, "cluster:N/A; timeout(s):%" PRId64 "; max_filter_ratio:", options->timeout_seconds);
    number_print(&terms, options->max_filter_ratio);
    buffer_printf(&terms, "%s; priority:%s", strchr(buffer_string(&terms), '.') ? "" : ".0",
                  priority_names[options->priority]);
    return buffer_finish(&terms, arena).bytes;
}

void load_options_print(struct buffer *out, const struct load_options *options)
{
    buffer_printf(out, "strict_mode %s, max_filter_ratio ", strictness_names[options->strictness]);
    number_print(out, options->max_filter_ratio);
    buffer_printf(out, ", timeout %" PRId64 " s, timezone %s", options->timeout_seconds,
                  zone_name(options->zone));
    if (options->on_conflict != CONFLICT_BY_TABLE)
        buffer_printf(out, ", on_conflict %s", conflict_names[options->on_conflict]);
    if (options->strict_spelling)
        buffer_add_string(out, ", strict_spelling");
    if (options->spelling_exceptions)
        buffer_printf(out, " except (%s)", options->spelling_exceptions);
    if (options->partial_columns)
        buffer_add_string(out, ", partial_columns");
    if (options->nan_as_null)
        buffer_add_string(out, ", nan_as_null");
    if (options->overwrite)
        buffer_add_string(out, ", overwrite");
    if (options->ledger.skips_loaded)
        buffer_printf(out, ", skip_loaded_files, on_changed_file %s%s",
                      changed_names[options->ledger.on_changed],
                      options->ledger.commits_per_file ? ", commit_per_file" : "");
    if (options->ledger.after_load)
        buffer_printf(out, ", after_load %s", options->ledger.move_to ? "move" : "delete");
}
