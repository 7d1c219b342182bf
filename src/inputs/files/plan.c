/* LOAD LABEL and LOAD DATA to a plan. */
#include <strings.h>

#include "base/limits.h"
#include "base/utf8.h"
#include "brokers/options.h"
#include "catalog/label.h"
#include "catalog/table/define.h"
#include "ddl/alter_plan.h"
#include "feed/field_rules.h"
#include "formats/json/options.h"
#include "grammar/print.h"
#include "inputs/files/after_load.h"
#include "inputs/files/input.h"
#include "plan/load_plan.h"
#include "plan/mapping.h"
#include "plan/named_fields.h"
#include "plan/typed_fields.h"

static bool add_field(struct arena *arena, struct fields *fields, const char *name,
                      struct location at, struct lade_error *err)
{
    if (fields->count == MAX_COLUMNS)
        return error_at(err, at, "a load may name at most %d fields", MAX_COLUMNS);
    for (size_t i = 0; i < fields->count; i++)
        if (strcasecmp(fields->items[i].name, name) == 0)
            return error_at(err, at, "duplicate column \"%s\" in the column list", name);
    *LIST_PUSH(arena, fields) = (struct field){ name, type_of(TYPE_STRING) };
    return true;
}

static bool files_name_fields(const struct ast_data *data)
{
    const struct format *format = clause_format(data);

    return format->goes_by_name || format->is_typed;
}

/* The fields that the files hold: those of the column list, else the table's columns. */
static bool list_file_fields(struct arena *arena, const struct ast_data *data,
                             const struct table_def *table, const char *source_column,
                             struct fields *out, struct lade_error *err)
{
    for (size_t i = 0; i < data->columns.count; i++) {
        const struct ast_assignment *column = &data->columns.items[i];

        if (!column->value && !add_field(arena, out, column->name, column->at, err))
            return false;
    }
    if (out->count)
        return true;
    if (data->path_columns.count && !files_name_fields(data)) {
        error_at(err, data->at, "COLUMNS FROM PATH needs a column list");
        return error_hint(err,
                          "Name the file's own fields before it: (a, b) COLUMNS FROM PATH ...");
    }
    for (size_t i = 0; i < table->columns.count; i++)
        if (column_is_listed_by_default(&table->columns.items[i]) &&
            !(source_column && strcasecmp(table->columns.items[i].name, source_column) == 0))
            *LIST_PUSH(arena, out) =
                (struct field){ table->columns.items[i].name, type_of(TYPE_STRING) };
    return true;
}

static bool list_defaults(const struct planner *planner, const struct table_def *table,
                          struct read_request *request, struct lade_error *err)
{
    struct value *defaults = ARENA_ARRAY(planner->arena, struct value, request->fields.count);

    request->defaults = defaults;
    for (size_t i = 0; i < request->fields.count; i++) {
        size_t index = table_find_column(table, request->fields.items[i].name);

        if (index != NOT_FOUND &&
            !column_default_text(planner, &table->columns.items[index], &defaults[i], err))
            return false;
    }
    return true;
}

static bool list_input_fields(struct arena *arena, const struct file_set *files,
                              const struct table_def *table, struct fields *out,
                              struct lade_error *err)
{
    static const struct {
        const char *name;
        enum type_kind type;
    } origins[] = { { FILE_NAME_FIELD, TYPE_STRING }, { LINE_NUMBER_FIELD, TYPE_BIGINT } };

    for (size_t i = 0; i < files->request.fields.count; i++)
        *LIST_PUSH(arena, out) = files->request.fields.items[i];
    for (size_t i = 0; i < files->path_columns.count; i++)
        if (!add_field(arena, out, files->path_columns.items[i], files->request.at, err))
            return error_hint(err, "Name a path column in COLUMNS FROM PATH alone.");
    for (size_t i = 0; i < COUNT(origins); i++) {
        /* A column of that name belongs to the user, and so does a field. */
        bool is_taken = table_find_column(table, origins[i].name) != NOT_FOUND;

        for (size_t f = 0; f < files->request.fields.count; f++)
            is_taken |= strcasecmp(files->request.fields.items[f].name, origins[i].name) == 0;
        *LIST_PUSH(arena, out) =
            (struct field){ is_taken ? "" : origins[i].name, type_of(origins[i].type) };
    }
    return true;
}

/* Adds `column = __FILE__` to the clause's SET. */
static bool assign_source(struct arena *arena, const char *column, const struct table_def *table,
                          struct ast_data *data, struct lade_error *err)
{
    size_t index = table_find_column(table, column);
    struct ast_expr *file = ARENA_NEW(arena, struct ast_expr);
    struct ast_assignments set = { 0 };

    if (index == NOT_FOUND)
        return table_refuse_column(table, column, data->at, err);
    const struct column_def *def = &table->columns.items[index];

    if (!type_is_string(def->type) || (table->model == MODEL_AGGREGATE && !def->is_key)) {
        error_at(err, data->at, "column \"%s\" cannot be the \"source_column\"", def->name);
        return error_hint(err, "It must be a STRING or VARCHAR, and in an AGGREGATE table a key.");
    }
    for (size_t i = 0; i < data->columns.count; i++)
        if (strcasecmp(data->columns.items[i].name, column) == 0)
            return error_at(err, data->columns.items[i].at,
                            "\"%s\" is the \"source_column\", which no field can feed", column);
    for (size_t i = 0; i < data->set.count; i++)
        *LIST_PUSH(arena, &set) = data->set.items[i];
    *file = (struct ast_expr){ AST_COLUMN, data->at, .name = FILE_NAME_FIELD };
    *LIST_PUSH(arena, &set) = (struct ast_assignment){ def->name, file, data->at };
    data->set = set;
    return true;
}

static void take_alter(const struct planner *planner, struct clause_plan *clause)
{
    for (size_t i = 0; i < planner->alters.count; i++) {
        if (strcmp(planner->alters.items[i]->before.def->name, clause->table.def->name) == 0) {
            clause->alter = planner->alters.items[i];
            clause->table = clause->alter->after;
        }
    }
}

static bool plan_clause(const struct planner *planner, const struct ast_data *data,
                        const struct ast_storage *storage, struct load_plan *load,
                        struct lade_error *err)
{
    struct clause_plan *clause = LIST_PUSH(planner->arena, &load->clauses);
    struct file_set *files = ARENA_NEW(planner->arena, struct file_set);

    *files = (struct file_set){ .patterns = data->paths,
                                .body = planner->body,
                                .path_columns = data->path_columns,
                                .request = { .at = data->at,
                                             .column_separator = data->column_separator,
                                             .line_delimiter = data->line_delimiter,
                                             .properties = data->properties,
                                             .max_record_bytes = load->options.max_record_bytes } };
    files->may_be_empty = load->options.ledger.skips_loaded;
    files->request.is_strict = load->options.strictness == STRICT_ALL;
    clause->input.files = files;
    clause->number = load->clauses.count - 1;
    if (!planner_find_table(planner, &data->table, &clause->table, err))
        return false;
    if (strcmp(clause->table.database, load->database) != 0)
        return error_at(err, data->table.at,
                        "table \"%s\" is in database \"%s\", but the label is in \"%s\"",
                        data->table.name, clause->table.database, load->database);
    take_alter(planner, clause);
    const struct table_def *table = clause->table.def;
    const char *source_column = load->options.ledger.source_column;
    struct ast_data rules = *data;

    if ((source_column && !assign_source(planner->arena, source_column, table, &rules, err)) ||
        !list_file_fields(planner->arena, data, table, source_column, &files->request.fields, err))
        return false;
    if (files_name_fields(data))
        named_fields_complete(data, table, planner->arena, &files->request);
    else
        named_fields_take_added(data, table, planner->arena, &files->request.fields);
    json_request_index(&files->request, planner->arena);
    return list_defaults(planner, table, &files->request, err) &&
           file_set_choose_storage(planner, storage, files, err) &&
           file_set_complete(planner, files, data->format, data->compression, NULL, err) &&
           typed_fields_learn(planner, data, files, err) &&
           field_rules_settle(files, planner->arena, err) &&
           list_input_fields(planner->arena, files, table, &clause->input.fields, err) &&
           plan_mapping(planner, &rules, load, clause, err) &&
           typed_fields_settle(planner->arena, clause, &files->request, err);
}

/* LOAD DATA has one list of properties, for the load and for its file. */
static bool part_properties(struct arena *arena, struct ast_load *load, struct lade_error *err)
{
    struct ast_data *data = arena_copy(arena, load->data.items, sizeof *data);
    struct properties all = { 0 };
    const struct format *format;

    if (!format_find(data->format, &format, err))
        return false;
    if (clause_format(data)->open_sheet)
        format = clause_format(data);
    properties_append(&all, &data->properties, arena);
    properties_append(&all, &load->properties, arena);
    load->data.items = data;
    load->properties = data->properties = (struct properties){ 0 };
    for (size_t i = 0; i < all.count; i++) {
        bool is_file_key = keys_hold(format->property_names, all.items[i].key) ||
                           strcasecmp(all.items[i].key, "compress_type") == 0;
        struct properties *list = is_file_key ? &data->properties : &load->properties;

        *LIST_PUSH(arena, list) = all.items[i];
    }
    return true;
}

bool plan_built_load(const struct planner *planner, const struct ast_load *load,
                     struct load_plan **out, struct lade_error *err)
{
    struct statement statement = { .kind = STATEMENT_LOAD, .load = *load };
    struct buffer sql = { 0 };

    if (!label_check(load->label.name, load->label.at, err))
        return false;
    print_load(&sql, load);
    statement.expanded = statement.shown = buffer_finish(&sql, planner->arena);
    /* The history keeps this text, and a replay has to parse it. */
    if (!utf8_is_valid(statement.shown)) {
        error_set(err, ERROR_SYNTAX, "a setting of the load is not valid UTF-8");
        return error_hint(err, "Send it as UTF-8. In a separator, write any other byte as \\xNN.");
    }
    return plan_load(planner, arena_copy(planner->arena, &statement, sizeof statement), out, err);
}

bool plan_load(const struct planner *session_planner, const struct statement *statement,
               struct load_plan **out, struct lade_error *err)
{
    struct planner planner = *session_planner;
    struct ast_load ast = statement->load;
    struct load_plan *load = *out = ARENA_NEW(planner.arena, struct load_plan);
    struct target *target;

    if (statement->kind == STATEMENT_LOAD_DATA) {
        if (!part_properties(planner.arena, &ast, err))
            return false;
        ast.label = (struct ast_name){ .name = label_generate(planner.arena, "load_data_"),
                                       .at = statement->at };
    }
    if (!ast.label.database)
        ast.label.database = ast.data.items[0].table.database;
    *load = (struct load_plan){ .input = &files_input,
                                .label = ast.label.name,
                                .user = planner.user,
                                .comment = ast.comment,
                                .statement = arena_text(planner.arena, statement->shown).bytes,
                                .digest = statement_digest(planner.arena, statement) };
    if (!label_check(load->label, ast.label.at, err) ||
        !planner_find_database(&planner, &ast.label, &load->database, &target, err) ||
        !load_options_of_properties(&ast.properties, planner.environment.zone, &load->options, err))
        return false;
    for (size_t i = 0; i < ast.data.count; i++)
        if (clause_format(&ast.data.items[i])->goes_by_name &&
            !property_find(&ast.properties, "strict_mode"))
            load->options.strictness = STRICT_ALL;
    if (planner.label)
        load->label = planner.label;
    else if (load->options.ledger.skips_loaded)
        load->label = label_for_now(planner.arena, load->label, planner.environment.now);
    if (!plan_spark(&planner, statement, &ast.storage, &load->spark, err))
        return false;
    planner.database = load->database;
    planner.environment.zone = load->options.zone;
    load->environment = planner.environment;
    for (size_t i = 0; i < ast.data.count; i++)
        if (!plan_clause(&planner, &ast.data.items[i], &ast.storage, load, err))
            return false;
    if (load->options.ledger.after_load && !after_load_check_plan(load, err))
        return false;
    return !load->spark || spark_check_load(load, target, err);
}
