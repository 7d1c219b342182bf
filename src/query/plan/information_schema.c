#include "query/plan/information_schema.h"

#include <ctype.h>

#include "home/registry.h"

#define CATALOG "internal"
#define ROW(...) ((const char *[]){ __VA_ARGS__ })

enum depth { SCHEMATA, TABLES, COLUMNS };

struct survey {
    const struct planner *planner;
    enum depth depth;
    struct fields columns;
    struct {
        struct value *items;
        size_t count;
    } cells;
};

/* Those past COLUMNS are empty, as in Doris, but drivers ask. */
static const char *names[] = { "schemata",
                               "tables",
                               "columns",
                               "statistics",
                               "key_column_usage",
                               "table_constraints",
                               "referential_constraints",
                               "routines",
                               "views" };
/* A "#" marks a number. */
static const char *const headings[COUNT(names)][24] = {
    { "CATALOG_NAME", "SCHEMA_NAME", "DEFAULT_CHARACTER_SET_NAME", "DEFAULT_COLLATION_NAME" },
    { "TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME", "TABLE_TYPE", "ENGINE", "TABLE_COMMENT" },
    { "TABLE_CATALOG",
      "TABLE_SCHEMA",
      "TABLE_NAME",
      "COLUMN_NAME",
      "#ORDINAL_POSITION",
      "COLUMN_DEFAULT",
      "IS_NULLABLE",
      "DATA_TYPE",
      "#CHARACTER_MAXIMUM_LENGTH",
      "#NUMERIC_PRECISION",
      "#NUMERIC_SCALE",
      "#DATETIME_PRECISION",
      "COLUMN_TYPE",
      "COLUMN_KEY",
      "EXTRA",
      "COLUMN_COMMENT",
      "#CHARACTER_OCTET_LENGTH",
      "CHARACTER_SET_NAME",
      "COLLATION_NAME",
      "#COLUMN_SIZE",
      "#DECIMAL_DIGITS",
      "GENERATION_EXPRESSION" },
    { "TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME", "#NON_UNIQUE", "INDEX_SCHEMA", "INDEX_NAME",
      "#SEQ_IN_INDEX", "COLUMN_NAME", "COLLATION", "#CARDINALITY", "#SUB_PART", "NULLABLE",
      "INDEX_TYPE", "COMMENT" },
    { "CONSTRAINT_CATALOG", "CONSTRAINT_SCHEMA", "CONSTRAINT_NAME", "TABLE_CATALOG", "TABLE_SCHEMA",
      "TABLE_NAME", "COLUMN_NAME", "#ORDINAL_POSITION", "#POSITION_IN_UNIQUE_CONSTRAINT",
      "REFERENCED_TABLE_SCHEMA", "REFERENCED_TABLE_NAME", "REFERENCED_COLUMN_NAME" },
    { "CONSTRAINT_CATALOG", "CONSTRAINT_SCHEMA", "CONSTRAINT_NAME", "TABLE_SCHEMA", "TABLE_NAME",
      "CONSTRAINT_TYPE" },
    { "CONSTRAINT_CATALOG", "CONSTRAINT_SCHEMA", "CONSTRAINT_NAME", "UNIQUE_CONSTRAINT_SCHEMA",
      "UNIQUE_CONSTRAINT_NAME", "UPDATE_RULE", "DELETE_RULE", "TABLE_NAME",
      "REFERENCED_TABLE_NAME" },
    { "SPECIFIC_NAME", "ROUTINE_CATALOG", "ROUTINE_SCHEMA", "ROUTINE_NAME", "ROUTINE_TYPE",
      "ROUTINE_DEFINITION", "ROUTINE_COMMENT" },
    { "TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME", "VIEW_DEFINITION" },
};

static void add_row(struct survey *survey, const char *const *cells)
{
    for (size_t i = 0; i < survey->columns.count; i++) {
        struct value *value = LIST_PUSH(survey->planner->arena, &survey->cells);

        value->valid = cells[i] != NULL;
        if (value->valid && type_is_string(survey->columns.items[i].type))
            value->text = text_of(cells[i]);
        else if (value->valid)
            value->integer = strtoll(cells[i], NULL, 10);
    }
}

static void add_column(struct survey *survey, const struct table_ref *table, size_t index)
{
    static const char *const keys[] = {
        [MODEL_DUPLICATE] = "DUP", [MODEL_UNIQUE] = "UNI", [MODEL_AGGREGATE] = "AGG"
    };
    const struct column_def *column = &table->def->columns.items[index];
    const struct type *type = column->type;
    struct arena *arena = survey->planner->arena;
    const char *upper = type_name(arena, type);
    char *spelt = arena_copy(arena, upper, strlen(upper) + 1);
    bool is_decimal = type->kind == TYPE_DECIMAL, is_text = type_is_string(type);
    const char *length = type->length ? arena_digits(arena, (int64_t)type->length) : NULL;
    const char *precision = is_decimal ? arena_digits(arena, type->precision) : NULL;

    for (char *c = spelt; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    add_row(survey,
            ROW(CATALOG, table->database, table->def->name, column->name,
                arena_digits(arena, (int64_t)index + 1),
                column->default_kind == DEFAULT_TEXT ? arena_text(arena, column->default_text).bytes
                                                     : NULL,
                column->not_null ? "NO" : "YES",
                type->kind == TYPE_STRING
                    ? "varchar"
                    : arena_text(arena, (struct text){ spelt, strcspn(spelt, "(<") }).bytes,
                length, precision, is_decimal ? arena_digits(arena, type->scale) : NULL,
                type_has_time(type) ? arena_digits(arena, type->scale) : NULL, spelt,
                column->is_key ? keys[table->def->model] : "",
                column->auto_increment ? "auto_increment" : "",
                column->comment ? column->comment : "", length, is_text ? "utf8mb4" : NULL,
                is_text ? "utf8mb4_bin" : NULL, is_decimal ? precision : length,
                is_decimal || type_has_time(type) ? arena_digits(arena, type->scale) : NULL,
                column->generated ? column->generated : ""));
}

static void add_table(struct survey *survey, const struct table_ref *table)
{
    if (survey->depth == TABLES)
        add_row(survey, ROW(CATALOG, table->database, table->def->name,
                            table->def->is_view ? "VIEW" : "BASE TABLE", "Doris",
                            table->def->comment ? table->def->comment : ""));
    for (size_t i = 0; survey->depth == COLUMNS && i < table->def->columns.count; i++)
        if (!table->def->columns.items[i].hidden)
            add_column(survey, table, i);
}

/* A table that lade cannot read is left out, but a target that does not answer is an error. */
static bool add_database(struct survey *survey, const char *database, struct lade_error *err)
{
    const struct planner *planner = survey->planner;
    struct names tables = { 0 };
    struct target *target;
    struct table_ref table;

    if (survey->depth == SCHEMATA) {
        add_row(survey, ROW(CATALOG, database, "utf8mb4", "utf8mb4_bin"));
        return true;
    }
    /* Such as a target of "lade sync" whose file is gone, or whose password was not kept. */
    if (!catalog_target(planner->catalog, database, &target, err))
        return err->code == ERROR_NOT_FOUND || err->code == ERROR_REFUSED ||
               err->code == ERROR_DENIED;
    if (!target->methods->list_tables(target, planner->arena, &tables, err))
        return false;
    for (size_t i = 0; i < tables.count; i++) {
        if (planner_find_table(planner, &(struct ast_name){ database, .name = tables.items[i] },
                               &table, err))
            add_table(survey, &table);
        else if (error_is_transient(err) || err->code == ERROR_IO)
            return false;
    }
    return true;
}

bool is_information_schema(const struct ast_name *table)
{
    return table->database && text_is(text_of(table->database), "information_schema");
}

bool plan_information_schema(const struct planner *planner, const struct ast_name *table,
                             const struct step **out, struct lade_error *err)
{
    size_t depth = names_find(&(struct names){ names, COUNT(names) }, table->name);
    struct survey survey = { planner, .depth = (enum depth)depth };
    struct names databases = { 0 };

    if (depth == NOT_FOUND)
        return error_at(
            err, table->at,
            "information_schema has no table \"%s\"; it has SCHEMATA, TABLES and COLUMNS",
            table->name);
    for (const char *const *name = headings[depth]; *name; name++)
        *LIST_PUSH(planner->arena, &survey.columns) =
            (struct field){ *name + (**name == '#'),
                            type_of(**name == '#' ? TYPE_BIGINT : TYPE_STRING) };
    if (!home_list_databases(catalog_home(planner->catalog), planner->arena, &databases, err))
        return false;
    for (size_t i = 0; depth <= COLUMNS && i < databases.count; i++)
        if (rights_see(planner->rights, databases.items[i], NULL) &&
            !add_database(&survey, databases.items[i], err))
            return false;
    *out = step_rows(planner->arena, survey.columns, survey.cells.items,
                     survey.cells.count / survey.columns.count);
    return true;
}
