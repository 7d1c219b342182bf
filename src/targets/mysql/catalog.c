/* What the server's own catalog says of tables. A user who may only SELECT sees all of it. */
#include <strings.h>

#include "targets/mysql/definitions.h"
#include "targets/mysql/layout.h"
#include "targets/mysql/table_text.h"
#include "targets/sql/records.h"

#define TABLES                                                                                     \
    "information_schema.tables WHERE table_schema = DATABASE()"                                    \
    " AND table_type NOT IN ('SEQUENCE', 'TEMPORARY')"

static bool list_where(struct target *target, const char *test, struct arena *arena,
                       struct names *out, struct lade_error *err)
{
    const char *sql = arena_printf(arena, "SELECT table_name FROM " TABLES " AND %s", test);

    *out = (struct names){ 0 };
    if (!my_list(&((struct my_database *)target)->link, sql, arena, out, err))
        return false;
    names_sort(out);
    return true;
}

bool my_list_tables(struct target *target, struct arena *arena, struct names *out,
                    struct lade_error *err)
{
    if (!((struct my_database *)target)->name)
        return my_refuse_without_database(err);
    return list_where(target, "LOWER(table_name) NOT IN (" RECORD_TABLES ")", arena, out, err);
}

bool my_list_views(struct target *target, struct arena *arena, struct names *out,
                   struct lade_error *err)
{
    return list_where(target, "table_type LIKE '%VIEW'", arena, out, err);
}

/* MariaDB's catalog ignores case, unless it can look the name up as a file. */
const char *my_is_named(const struct my_database *database, const char *column, const char *name,
                        struct arena *arena)
{
    const char *string = my_string(arena, name);

    if (database->link.server.folds_table_names)
        return arena_printf(arena, "LOWER(%s) = LOWER(%s)", column, string);
    return arena_printf(arena, "%s = %s AND CAST(%s AS BINARY) = %s", column, string, column,
                        string);
}

static bool query_table(struct my_database *database, const char *select, const char *table,
                        const char *order, struct arena *arena, struct my_result *out,
                        struct lade_error *err)
{
    const char *sql =
        arena_printf(arena, "%s WHERE table_schema = DATABASE() AND %s ORDER BY %s", select,
                     my_is_named(database, "table_name", table, arena), order);

    return my_query(&database->link, sql, arena, out, err);
}

/* MariaDB shows a width with each integer, which means nothing but in tinyint(1) and ZEROFILL. */
static const char *spell_type(const struct my_server *server, const char *shown,
                              const char *charset, const char *collation, struct arena *arena)
{
    const enum my_family family = my_parse_type(shown, arena).family;
    const char *width = strchr(shown, '('), *note = strstr(shown, " /*");

    if (note && family != MY_ENUM && family != MY_SET)
        shown = arena_printf(arena, "%.*s", (int)(note - shown), shown);
    else if ((family == MY_INTEGER || family == MY_YEAR) && width && !strstr(shown, "zerofill") &&
             strcmp(shown, "tinyint(1)") != 0)
        shown = arena_printf(arena, "%.*s%s", (int)(width - shown), shown, strchr(width, ')') + 1);
    if (strcmp(shown, "geomcollection") == 0)
        return "geometrycollection";
    if (!charset || !collation || strcmp(collation, my_collation(server)) == 0)
        return shown;
    return arena_printf(arena, "%s CHARACTER SET %s COLLATE %s", shown, charset, collation);
}

/* The comment may have outlived a change of the type by another program. */
static const char *find_stands_for(const struct my_column *column, struct arena *arena)
{
    if (!text_starts_with(text_of(column->comment), TEXT(STANDS_FOR)))
        return NULL;
    const char *declared = column->comment + strlen(STANDS_FOR);
    const struct my_type *type = &column->type, meant = my_parse_type(declared, arena);
    const bool is_alike = my_is_text(&meant) ? type->family == MY_VARCHAR || type->family == MY_TEXT
                                             : type->family == MY_VARBINARY;

    return is_alike && !meant.collation == !type->collation ? declared : NULL;
}

/* Only the table's own text tells MariaDB's JSON from other text. A view has no such text. */
static bool mark_json(struct my_database *database, const char *table, struct my_columns *columns,
                      struct arena *arena, struct lade_error *err)
{
    struct my_parts parts = { 0 };

    for (size_t i = 0; i < columns->count; i++) {
        struct my_column *column = &columns->items[i];

        if (strcmp(column->declared, "longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin") != 0)
            continue;
        if (!parts.count &&
            !my_read_parts(&database->link, my_name(arena, table), arena, &parts, err))
            return my_is_denied(&database->link);
        const struct my_part *part = my_find_part(&parts, PART_COLUMN, column->name);

        if (part && my_find_unquoted(part->rest, " CHECK (json_valid(")) {
            column->declared = "json";
            column->type = my_parse_type("json", arena);
            column->is_json_text = true;
        }
    }
    return true;
}

bool my_list_all_columns(struct my_database *database, const char *table, struct arena *arena,
                         struct my_columns *out, struct lade_error *err)
{
    enum { NAME, TYPE, CHARSET, COLLATION, NOT_NULL, DEFAULT, EXTRA, COMMENT, IS_GENERATED };
    static const char select[] =
        "SELECT column_name, column_type, character_set_name, collation_name, is_nullable = 'NO',"
        " column_default, COALESCE(extra, ''), column_comment, generation_expression != ''"
        " FROM information_schema.columns";
    const struct my_server *server = &database->link.server;
    struct my_result rows;

    if (!query_table(database, select, table, "ordinal_position", arena, &rows, err))
        return false;
    *out = (struct my_columns){ ARENA_ARRAY(arena, struct my_column, rows.rows), rows.rows };
    for (size_t row = 0; row < rows.rows; row++) {
        struct my_column *column = &out->items[row];
        const char *fallback = my_cell(&rows, row, DEFAULT);

        column->name = my_cell(&rows, row, NAME);
        column->declared =
            spell_type(server, my_cell(&rows, row, TYPE), my_cell(&rows, row, CHARSET),
                       my_cell(&rows, row, COLLATION), arena);
        column->type = my_parse_type(column->declared, arena);
        column->comment = my_cell(&rows, row, COMMENT);
        column->extra = my_cell(&rows, row, EXTRA);
        column->stands_for = find_stands_for(column, arena);
        column->not_null = my_cell_number(&rows, row, NOT_NULL);
        column->has_default = fallback && !(server->is_mariadb && strcmp(fallback, "NULL") == 0);
        column->is_generated = my_cell_number(&rows, row, IS_GENERATED);
        column->is_auto_increment = strstr(column->extra, "auto_increment") != NULL;
    }
    return !server->is_mariadb || mark_json(database, table, out, arena, err);
}

bool my_list_columns(struct my_database *database, const char *table, struct arena *arena,
                     struct my_columns *out, struct lade_error *err)
{
    size_t count = 0;

    if (!my_list_all_columns(database, table, arena, out, err))
        return false;
    for (size_t i = 0; i < out->count; i++)
        if (!my_is_helper(&out->items[i]))
            out->items[count++] = out->items[i];
    out->count = count;
    return true;
}

bool my_find_column(const struct my_columns *columns, const struct table_def *table,
                    const char *name, const struct my_column **out, struct lade_error *err)
{
    for (*out = columns->items; *out < columns->items + columns->count; ++*out)
        if (strcasecmp((*out)->name, name) == 0)
            return true;
    return error_set(err, ERROR_REFUSED, "another program has removed column \"%s\" of \"%s\"",
                     name, table->name);
}

bool my_list_indexes(struct my_database *database, const char *table, struct arena *arena,
                     struct my_indexes *out, struct lade_error *err)
{
    enum { NAME, PLACE, COLUMN, IS_UNIQUE, IS_PREFIX, METHOD };
    static const char select[] =
        "SELECT index_name, seq_in_index, column_name, non_unique = 0,"
        " sub_part IS NOT NULL AND index_comment != '" WHOLE_COLUMNS "', index_type"
        " FROM information_schema.statistics";
    static const char order[] = "CAST(index_name AS BINARY), seq_in_index";
    struct my_result rows;

    *out = (struct my_indexes){ 0 };
    if (!query_table(database, select, table, order, arena, &rows, err))
        return false;
    for (size_t row = 0; row < rows.rows; row++) {
        const char *column = my_cell(&rows, row, COLUMN), *method = my_cell(&rows, row, METHOD);

        if (!out->count || my_cell_number(&rows, row, PLACE) == 1)
            *LIST_PUSH(arena, out) = (struct my_index){ .plain = { my_cell(&rows, row, NAME),
                                                                   .is_unique = my_cell_number(
                                                                       &rows, row, IS_UNIQUE) } };
        struct my_index *index = &out->items[out->count - 1];

        if (column)
            *LIST_PUSH(arena, &index->plain.columns) = column;
        /* MariaDB makes a hash of a unique key that is too long for a tree. */
        if (strcmp(method, "BTREE") != 0)
            index->oddity = strcmp(method, "FULLTEXT") == 0  ? "fulltext"
                            : strcmp(method, "SPATIAL") == 0 ? "spatial"
                                                             : method;
        else if (!column || my_cell_number(&rows, row, IS_PREFIX))
            index->oddity = column ? "prefix" : "functional";
    }
    return true;
}

/* A primary key on prefixes makes the whole columns unique too. */
static void describe_indexes(const struct my_indexes *indexes, struct arena *arena,
                             struct stored_table *out)
{
    struct table_def *table = out->real;

    for (size_t i = 0; i < indexes->count; i++) {
        const struct plain_index *index = &indexes->items[i].plain;

        if (strcmp(index->name, "PRIMARY") == 0)
            table->keys = index->columns;
        else if (out->definition && strcmp(index->name, OWN_UNIQUE_KEY) == 0 && index->is_unique)
            out->has_own_unique_key = true;
        else if (!indexes->items[i].oddity)
            *LIST_PUSH(arena, &table->indexes) = *index;
    }
    table->model_written = table->keys.count > 0;
    table->model = table->keys.count ? MODEL_UNIQUE : MODEL_DUPLICATE;
}

/* A date column of another's may hold zeros, which are read as NULL. */
static void describe_columns(const struct my_columns *columns, struct arena *arena,
                             struct stored_table *out)
{
    struct table_def *table = out->real;

    for (const struct my_column *column = columns->items; column < columns->items + columns->count;
         column++) {
        const bool is_key = names_find(&table->keys, column->name) != NOT_FOUND;
        const bool may_be_zero = my_is_date(&column->type) && !is_key && !out->definition;
        struct column_def def = {
            .name = column->name,
            .not_null = column->not_null && !may_be_zero,
            .is_key = is_key,
            .default_kind = column->has_default || column->is_auto_increment || column->is_generated
                                ? DEFAULT_BY_TARGET
                                : DEFAULT_NONE,
            /* The server alone knows the expression. */
            .generated = column->is_generated ? "NULL" : NULL,
        };

        my_describe_type(column, arena, &def);
        *LIST_PUSH(arena, &table->columns) = def;
    }
}

/* The name as it is written wins over one in another case. */
static bool look_up(struct my_database *database, const char *name, struct arena *arena,
                    struct my_result *out, struct lade_error *err)
{
    static const char select[] = "SELECT table_name, table_type LIKE '%VIEW', engine FROM " TABLES;
    const char *exactly = my_is_named(database, "table_name", name, arena);
    struct names all;

    if (!my_query(&database->link, arena_printf(arena, "%s AND %s", select, exactly), arena, out,
                  err))
        return false;
    if (out->rows)
        return true;
    if (!list_where(&database->base.base, "TRUE", arena, &all, err))
        return false;
    const size_t other = names_find(&all, name);

    if (other == NOT_FOUND)
        return true;
    exactly = my_is_named(database, "table_name", all.items[other], arena);
    return my_query(&database->link, arena_printf(arena, "%s AND %s", select, exactly), arena, out,
                    err);
}

static bool list_constraints(struct my_database *database, struct table_def *table,
                             struct arena *arena, struct lade_error *err)
{
    struct my_parts parts;

    *LIST_PUSH(arena, &table->target_constraints) = "the lengths and ranges of its columns";
    if (!my_read_parts(&database->link, my_name(arena, table->name), arena, &parts, err))
        return my_is_denied(&database->link);
    for (const struct my_part *part = parts.items; part < parts.items + parts.count; part++) {
        const char *title = my_part_title(part, arena);

        if (part->kind == PART_FOREIGN_KEY || part->kind == PART_CHECK)
            *LIST_PUSH(arena, &table->target_constraints) = title;
    }
    return true;
}

static const struct lade_error *refusal_of(const struct table_def *table, const char *engine,
                                           struct arena *arena)
{
    if (!table->is_view && engine && strcasecmp(engine, "InnoDB") == 0)
        return NULL;
    struct lade_error *refusal = ARENA_NEW(arena, struct lade_error);

    if (table->is_view) {
        error_set(refusal, ERROR_UNSUPPORTED, "\"%s\" is a view, which lade can only read in MySQL",
                  table->name);
        error_hint(refusal, "Write to the table beneath it.");
    } else {
        error_set(refusal, ERROR_UNSUPPORTED,
                  "table \"%s\" has the engine %s, which cannot roll a load back", table->name,
                  engine ? engine : "of an unknown name");
        error_hint(refusal, "Have its owner change its engine to InnoDB.");
    }
    return refusal;
}

bool my_find_table(struct target *target, const char *name, struct arena *arena,
                   struct stored_table *out, struct lade_error *err)
{
    struct my_database *database = (struct my_database *)target;
    struct lade_error unfit;
    struct my_result found;
    struct my_columns columns;
    struct my_indexes indexes;

    *out = (struct stored_table){ 0 };
    if (!database->name)
        return my_refuse_without_database(err);
    if (!my_check_name(name, &unfit))
        return true;
    if (!my_look_for_records(database, err) || !look_up(database, name, arena, &found, err))
        return false;
    if (!found.rows)
        return true;
    name = my_cell(&found, 0, 0);
    if (!my_list_columns(database, name, arena, &columns, err) ||
        !my_list_indexes(database, name, arena, &indexes, err) ||
        !my_find_definition(database, name, arena, &out->definition, err))
        return false;
    if (!columns.count)
        return error_set(err, ERROR_REFUSED, "MySQL shows no columns of \"%s\"", name);
    out->real = ARENA_NEW(arena, struct table_def);
    *out->real = (struct table_def){ .name = name,
                                     .foreign = true,
                                     .is_view = my_cell_number(&found, 0, 1) };
    out->refusal = refusal_of(out->real, my_cell(&found, 0, 2), arena);
    describe_indexes(&indexes, arena, out);
    describe_columns(&columns, arena, out);
    return out->definition || out->refusal || list_constraints(database, out->real, arena, err);
}

bool my_look_for_records(struct my_database *database, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct names found;

    if (database->has_records || !database->name)
        return true;
    bool ok = list_where(&database->base.base, "table_name = 'lade_format'", &arena, &found, err);

    if (ok && found.count) {
        ok = sql_records_check_format(&database->base, "database", database->name, err);
        database->has_records = ok;
    }
    arena_free(&arena);
    return ok;
}
