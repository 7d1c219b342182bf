/*
 * The headers become a LOAD LABEL, which the history shows and a replay runs again. Each is parsed
 * by itself and printed back, so that none can reach into another clause.
 */
#include "plan/headers.h"

#include "grammar/parser.h"
#include "grammar/print.h"
#include "plan/label.h"
#include "plan/mapping.h"
#include "plan/named_fields.h"

#define LONGEST_TIMEOUT 259200

struct translation {
    struct arena *arena;
    const struct properties *headers;
    const struct table_def *table;
    struct buffer sql;
};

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

static void add_string(struct translation *self, const char *header, const char *clause)
{
    const char *value = property_string(self->headers, header);

    if (value) {
        buffer_printf(&self->sql, " %s ", clause);
        print_string(&self->sql, text_of(value));
    }
}

static void add_partitions(struct translation *self, const char *header, const char *clause)
{
    struct names names = split_list(self->arena, property_string(self->headers, header));

    if (names.count) {
        buffer_printf(&self->sql, " %s ", clause);
        print_names(&self->sql, &names);
    }
}

static bool add_condition(struct translation *self, const char *header, const char *clause,
                          struct lade_error *err)
{
    const char *value = property_string(self->headers, header);
    const struct ast_expr *condition;

    if (!value)
        return true;
    if (!parse_expression(self->arena, text_of(value), &condition, err))
        return blame(err, header);
    buffer_printf(&self->sql, " %s ", clause);
    print_expression(&self->sql, condition);
    return true;
}

static bool list_with_hidden(struct translation *self, struct ast_assignments *out,
                             struct lade_error *err)
{
    const struct property *header = property_find(self->headers, "hidden_columns");
    struct names hidden = split_list(self->arena, header ? header->value : NULL);

    for (size_t i = 0; hidden.count && i < self->table->columns.count; i++)
        if (column_is_listed_by_default(&self->table->columns.items[i]))
            LIST_PUSH(self->arena, out)->name = self->table->columns.items[i].name;
    for (size_t i = 0; i < hidden.count; i++) {
        if (!text_is(text_of(hidden.items[i]), DELETE_SIGN) &&
            !text_is(text_of(hidden.items[i]), "__DORIS_SEQUENCE_COL__"))
            return property_refuse(header, DELETE_SIGN " or __DORIS_SEQUENCE_COL__", err);
        LIST_PUSH(self->arena, out)->name = hidden.items[i];
    }
    return true;
}

static bool add_columns(struct translation *self, struct lade_error *err)
{
    const char *value = property_string(self->headers, "columns");
    struct ast_assignments columns = { 0 };

    if (value ? !parse_columns(self->arena, text_of(value), &columns, err)
              : !list_with_hidden(self, &columns, err))
        return value && blame(err, "columns");
    for (size_t i = 0; i < columns.count; i++) {
        buffer_add_string(&self->sql, i ? ", " : " (");
        print_name(&self->sql, columns.items[i].name);
        if (columns.items[i].value) {
            buffer_add_string(&self->sql, " = ");
            print_expression(&self->sql, columns.items[i].value);
        }
    }
    buffer_add_string(&self->sql, columns.count ? ")" : "");
    return true;
}

static void pick(struct arena *arena, const struct properties *headers, const char *const *names,
                 struct properties *out)
{
    for (; *names; names++)
        if (property_find(headers, *names))
            *LIST_PUSH(arena, out) = *property_find(headers, *names);
}

static void add_properties(struct translation *self, const struct properties *properties)
{
    if (properties->count) {
        buffer_add_string(&self->sql, " PROPERTIES ");
        print_properties(&self->sql, properties);
    }
}

static bool list_load_properties(struct arena *arena, const struct properties *headers,
                                 struct properties *out, struct lade_error *err)
{
    static const char *const names[] = { "max_filter_ratio", "strict_mode", "timezone",
                                         "partial_columns",  "on_conflict", "max_record_bytes",
                                         "max_string_bytes", NULL };
    static const char *const modes[] = { "UPSERT", "UPDATE_FIXED_COLUMNS", NULL };
    int64_t timeout = LONGEST_TIMEOUT;
    int is_partial = 0;

    if (!property_integer(headers, "timeout", 1, LONGEST_TIMEOUT, &timeout, err) ||
        !property_choice(headers, "unique_key_update_mode", modes, &is_partial, err))
        return false;
    pick(arena, headers, names, out);
    *LIST_PUSH(arena, out) = (struct property){ "timeout", .value = arena_digits(arena, timeout) };
    if (is_partial)
        *LIST_PUSH(arena, out) = (struct property){ "partial_columns", .value = "true" };
    return true;
}

/* Connectors send the headers of CSV with JSON too, and Doris passes over them. */
static bool add_data(struct translation *self, struct lade_error *err)
{
    static const char *const merges[] = { "APPEND", "MERGE", "DELETE", NULL };
    const char *named = property_string(self->headers, "format");
    const char *sequence = property_string(self->headers, "function_column.sequence_col");
    struct properties of_format = { 0 };
    const struct format *format;
    bool is_negative = false;
    int merge = 0;

    if (!property_choice(self->headers, "merge_type", merges, &merge, err) ||
        !property_bool(self->headers, "negative", &is_negative, err) ||
        !format_find(named ? named : "csv", &format, err))
        return false;
    buffer_printf(&self->sql, "%s DATA INFILE (\"" BODY_NAME "\") %sINTO TABLE ", merges[merge],
                  is_negative ? "NEGATIVE " : "");
    print_name(&self->sql, self->table->name);
    add_partitions(self, "partitions", "PARTITION");
    add_partitions(self, "temporary_partitions", "TEMPORARY PARTITION");
    buffer_printf(&self->sql, " FORMAT AS \"%s\"", format->name);
    add_string(self, "compress_type", "COMPRESS_TYPE AS");
    if (!add_columns(self, err) || !add_condition(self, "where", "WHERE", err) ||
        !add_condition(self, "delete", "DELETE ON", err))
        return false;
    if (sequence) {
        buffer_add_string(&self->sql, " ORDER BY ");
        print_name(&self->sql, sequence);
    }
    pick(self->arena, self->headers, format->property_names, &of_format);
    add_properties(self, &of_format);
    return true;
}

bool stream_load_needs_body(const struct properties *headers)
{
    const char *name = property_string(headers, "format");
    const struct format *format;
    struct lade_error told_by_the_plan;

    return name && format_find(name, &format, &told_by_the_plan) && format->open_typed;
}

bool plan_stream_load(const struct planner *planner, const struct ast_name *table,
                      const struct properties *headers, struct load_plan **out,
                      struct lade_error *err)
{
    struct translation self = { planner->arena, .headers = headers };
    struct properties of_load = { 0 };
    struct table_ref found;
    struct script script;

    if (!label_check(planner->label, table->at, err) ||
        !planner_find_table(planner, table, &found, err) ||
        !list_load_properties(planner->arena, headers, &of_load, err))
        return false;
    self.table = found.def;
    buffer_add_string(&self.sql, "LOAD LABEL ");
    print_string(&self.sql, text_of(found.database));
    buffer_printf(&self.sql, ".%s (", planner->label);
    bool ok = add_data(&self, err);

    buffer_add_char(&self.sql, ')');
    add_properties(&self, &of_load);
    add_string(&self, "comment", "COMMENT");
    struct text sql = buffer_finish(&self.sql, planner->arena);

    return ok && parse_script(planner->arena, NULL, sql, NULL, &script, err) &&
           (!clause_adds_columns(script.items->load.data.items) ||
            error_set(err, ERROR_UNSUPPORTED, "a Stream Load cannot add columns to its table")) &&
           plan_load(planner, script.items, out, err);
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
    pick(planner.arena, headers,
         (const char *[]){ "on_conflict", "max_record_bytes", "max_string_bytes", NULL },
         &planner.variables);
    if (!plan_insert(&planner, insert, out, err))
        return false;
    (*out)->comment = property_string(headers, "comment");
    (*out)->options.max_filter_ratio = options.max_filter_ratio;
    (*out)->options.strictness = options.strictness;
    (*out)->options.timeout_seconds = options.timeout_seconds;
    return true;
}
