/* Each header is parsed by itself, so that none can reach into another clause. */
#include "inputs/push/headers.h"

#include "catalog/table/define.h"
#include "grammar/parser.h"
#include "inputs/files/input.h"
#include "inputs/insert/input.h"
#include "plan/mapping.h"
#include "plan/named_fields.h"

#define LONGEST_TIMEOUT 259200

static bool blame(struct lade_error *err, const char *header)
{
    return error_add_place(err, "header \"%s\"", header);
}

static struct names split_list(struct arena *arena, const char *list)
{
    struct names names = { 0 };

    for (size_t length; list && (list += strspn(list, ", `"), length = strcspn(list, ", `"));
         list += length)
        *LIST_PUSH(arena, &names) = arena_text(arena, (struct text){ list, length }).bytes;
    return names;
}

static bool read_condition(struct arena *arena, const struct properties *headers,
                           const char *header, const struct ast_expr **out, struct lade_error *err)
{
    const char *value = property_string(headers, header);

    return !value || parse_expression(arena, text_of(value), out, err) || blame(err, header);
}

static bool read_columns(struct arena *arena, const struct properties *headers,
                         const struct table_def *table, struct ast_assignments *out,
                         struct lade_error *err)
{
    const char *listed = property_string(headers, "columns");
    const struct property *header = property_find(headers, "hidden_columns");
    struct names hidden = split_list(arena, header ? header->value : NULL);

    if (listed)
        return parse_columns(arena, text_of(listed), out, err) || blame(err, "columns");
    for (size_t i = 0; hidden.count && i < table->columns.count; i++)
        if (column_is_listed_by_default(&table->columns.items[i]))
            LIST_PUSH(arena, out)->name = table->columns.items[i].name;
    for (size_t i = 0; i < hidden.count; i++) {
        if (!text_is(text_of(hidden.items[i]), DELETE_SIGN) &&
            !text_is(text_of(hidden.items[i]), "__DORIS_SEQUENCE_COL__"))
            return property_refuse(header, DELETE_SIGN " or __DORIS_SEQUENCE_COL__", err);
        LIST_PUSH(arena, out)->name = hidden.items[i];
    }
    return true;
}

static bool list_load_properties(struct arena *arena, const struct properties *headers,
                                 struct properties *out, struct lade_error *err)
{
    static const char *const names[] = { "max_filter_ratio", "strict_mode", "timezone",
                                         "partial_columns",  "on_conflict", "max_record_bytes",
                                         "max_string_bytes", NULL };
    static const char *const modes[] = { "UPSERT", "UPDATE_FIXED_COLUMNS", NULL };
    int64_t timeout = LONGEST_TIMEOUT;
    int is_partial = 0, appends = 0;

    if (!property_choice(headers, "partial_update_new_key_behavior",
                         (const char *[]){ "APPEND", NULL }, &appends, err) ||
        !property_integer(headers, "timeout", 1, LONGEST_TIMEOUT, &timeout, err) ||
        !property_choice(headers, "unique_key_update_mode", modes, &is_partial, err))
        return false;
    properties_pick(out, headers, names, arena);
    *LIST_PUSH(arena, out) = (struct property){ "timeout", .value = arena_digits(arena, timeout) };
    if (is_partial)
        *LIST_PUSH(arena, out) = (struct property){ "partial_columns", .value = "true" };
    return true;
}

/* Connectors send the headers of CSV with JSON too, and Doris passes over them. */
static bool read_data(struct arena *arena, const struct properties *headers,
                      const struct table_def *table, struct ast_data *out, struct lade_error *err)
{
    static const char *const modes[] = {
        [LOAD_APPEND] = "APPEND", [LOAD_MERGE] = "MERGE", [LOAD_DELETE] = "DELETE", NULL
    };
    const char *named = property_string(headers, "format"),
               *temporary = property_string(headers, "temporary_partitions");
    const struct format *format;
    int mode = LOAD_APPEND;

    if (!property_choice(headers, "merge_type", modes, &mode, err) ||
        !property_bool(headers, "negative", &out->negative, err) ||
        !format_find(named, &format, err))
        return false;
    if ((mode == LOAD_MERGE) != (property_find(headers, "delete") != NULL))
        return error_set(err, ERROR_REFUSED,
                         "\"merge_type: MERGE\" and the header \"delete\" need each other");
    out->mode = (enum load_mode)mode;
    out->table.name = table->name;
    out->partitions.names =
        split_list(arena, temporary ? temporary : property_string(headers, "partitions"));
    out->partitions.temporary = temporary && out->partitions.names.count;
    out->format = format->name;
    out->compression = property_string(headers, "compress_type");
    out->order_by = property_string(headers, "function_column.sequence_col");
    if (out->order_by && !*out->order_by) {
        error_set(err, ERROR_SYNTAX, "a name cannot be empty");
        return blame(err, "function_column.sequence_col");
    }
    *LIST_PUSH(arena, &out->paths) = BODY_NAME;
    properties_pick(&out->properties, headers, format->property_names, arena);
    if (clause_adds_columns(out))
        return error_set(err, ERROR_UNSUPPORTED, "a Stream Load cannot add columns to its table");
    return read_columns(arena, headers, table, &out->columns, err) &&
           read_condition(arena, headers, "where", &out->where, err) &&
           read_condition(arena, headers, "delete", &out->delete_on, err);
}

bool stream_load_needs_body(const struct properties *headers)
{
    const char *name = property_string(headers, "format");
    const struct format *format;
    struct lade_error told_by_the_plan;

    return format_find(name, &format, &told_by_the_plan) &&
           (format->is_typed || format->needs_seeking);
}

bool plan_stream_load(const struct planner *planner, const struct ast_name *table,
                      const struct properties *headers, struct load_plan **out,
                      struct lade_error *err)
{
    struct ast_data data = { 0 };
    struct ast_load load = { { table->database, .name = planner->label },
                             { &data, 1 },
                             .comment = property_string(headers, "comment") };
    struct table_ref found;

    return planner_find_table(planner, table, &found, err) &&
           list_load_properties(planner->arena, headers, &load.properties, err) &&
           read_data(planner->arena, headers, found.def, &data, err) &&
           plan_built_load(planner, &load, out, err);
}

bool plan_http_stream(const struct planner *session_planner, const struct statement *insert,
                      const struct properties *headers, struct load_plan **out,
                      struct lade_error *err)
{
    struct planner planner = *session_planner;
    struct properties of_load = { 0 };
    struct load_options options;

    if (!list_load_properties(planner.arena, headers, &of_load, err) ||
        !load_options_of_properties(&of_load, planner.environment.zone, &options, err))
        return false;
    planner.environment.zone = options.zone;
    if (options.partial_columns)
        *LIST_PUSH(planner.arena, &planner.variables) =
            (struct property){ "enable_unique_key_partial_update", .value = "true" };
    properties_pick(&planner.variables, headers,
                    (const char *[]){ "on_conflict", "max_record_bytes", "max_string_bytes", NULL },
                    planner.arena);
    if (!plan_insert(&planner, insert, out, err))
        return false;
    (*out)->comment = property_string(headers, "comment");
    (*out)->options.max_filter_ratio = options.max_filter_ratio;
    (*out)->options.strictness = MAX((*out)->options.strictness, options.strictness);
    (*out)->options.timeout_seconds = options.timeout_seconds;
    return true;
}
