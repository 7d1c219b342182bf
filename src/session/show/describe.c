/* What tables there are, and what they look like. */
#include <ctype.h>
#include <inttypes.h>

#include "catalog/table/census.h"
#include "grammar/lexer.h"
#include "grammar/print.h"
#include "query/plan/select.h"
#include "session/show/listing.h"

bool run_show_tables(const struct command *command, struct lade_error *err)
{
    struct arena *arena = command->planner->arena;
    struct names names = { 0 }, views = { 0 };
    struct target *target;
    const char *database;

    if (!planner_find_database(command->planner, &command->statement->name, &database, &target,
                               err) ||
        !target->methods->list_tables(target, arena, &names, err))
        return false;
    if (command->statement->all && target->methods->list_views &&
        !target->methods->list_views(target, arena, &views, err))
        return false;
    struct listing listing =
        listing_start(command, CELLS(arena_printf(arena, "Tables_in_%s", database),
                                     command->statement->all ? "Table_type" : NULL, NULL));

    for (size_t i = 0; i < names.count; i++)
        if (rights_see(command->planner->rights, database, names.items[i]))
            listing_add_row(&listing,
                            CELLS(names.items[i], names_find(&views, names.items[i]) == NOT_FOUND
                                                      ? "BASE TABLE"
                                                      : "VIEW"));
    return listing_show(&listing, err);
}

static const char *default_of(struct arena *arena, const struct column_def *column)
{
    switch (column->default_kind) {
    case DEFAULT_TEXT:
        return arena_text(arena, column->default_text).bytes;
    case DEFAULT_CURRENT_DATE:
        return "CURRENT_DATE";
    case DEFAULT_CURRENT_TIMESTAMP:
        return column->default_scale
                   ? arena_printf(arena, "CURRENT_TIMESTAMP(%d)", column->default_scale)
                   : "CURRENT_TIMESTAMP";
    case DEFAULT_BY_TARGET:
        return "(by the target)";
    default:
        return NULL;
    }
}

static const char *extra_of(const struct column_def *column)
{
    if (column->auto_increment)
        return "AUTO_INCREMENT";
    if (column->generated)
        return "STORED GENERATED";
    return column->on_update_now ? "ON UPDATE CURRENT_TIMESTAMP" : merge_rule_name(column->merge);
}

static bool show_columns(const struct command *command, const struct column_defs *columns,
                         struct lade_error *err)
{
    struct arena *arena = command->planner->arena;
    bool is_full = command->statement->all;
    struct listing listing = listing_start(
        command, is_full ? CELLS("Field", "Type", "Collation", "Null", "Key", "Default", "Extra",
                                 "Privileges", "Comment", NULL)
                         : CELLS("Field", "Type", "Null", "Key", "Default", "Extra", NULL));

    for (size_t i = 0; i < columns->count; i++) {
        const struct column_def *column = &columns->items[i];
        const char *type = type_name(arena, column->type), *usual = default_of(arena, column);

        if (column->hidden)
            continue;
        listing_add_row(
            &listing,
            is_full ? CELLS(column->name, type, type_is_string(column->type) ? "utf8mb4_bin" : NULL,
                            column->not_null ? "NO" : "YES", column->is_key ? "YES" : "NO", usual,
                            extra_of(column), "", column->comment ? column->comment : "")
                    : CELLS(column->name, type, column->not_null ? "No" : "Yes",
                            column->is_key ? "true" : "false", usual, extra_of(column)));
    }
    return listing_show(&listing, err);
}

bool run_describe(const struct command *command, struct lade_error *err)
{
    struct table_ref table;

    return planner_find_table(command->planner, &command->statement->name, &table, err) &&
           show_columns(command, &table.def->columns, err);
}

bool run_describe_function(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    const struct ast_expr star = { .kind = AST_STAR, .at = statement->at };
    struct ast_result result = { .value = &star };
    struct ast_from from = { .function = statement->name.name,
                             .arguments = statement->properties,
                             .at = statement->name.at };
    const struct ast_select select = { statement->at, .results = { &result, 1 },
                                       .from = { &from, 1 } };
    const struct query_plan *plan;
    struct column_defs columns = { 0 };

    if (!plan_select(command->planner, &select, &plan, err))
        return false;
    const struct fields *fields = query_plan_columns(plan);

    for (size_t i = 0; i < fields->count; i++)
        *LIST_PUSH(command->planner->arena, &columns) =
            (struct column_def){ .name = fields->items[i].name, .type = fields->items[i].type };
    return show_columns(command, &columns, err);
}

bool run_show_index(const struct command *command, struct lade_error *err)
{
    struct listing listing =
        listing_start(command, CELLS("Table", "#Non_unique", "Key_name", "#Seq_in_index",
                                     "Column_name", "Collation", "#Cardinality", "#Sub_part",
                                     "Packed", "Null", "Index_type", "Comment", NULL));
    struct table_ref table;

    if (!planner_find_table(command->planner, &command->statement->name, &table, err))
        return false;
    for (size_t i = 0; i < table.def->storage.indexes.count; i++) {
        const struct index_def *index = &table.def->storage.indexes.items[i];

        for (size_t c = 0; c < index->columns.count; c++)
            listing_add_row(&listing, CELLS(table.def->name, "1", index->name,
                                            arena_digits(command->planner->arena, (int64_t)c + 1),
                                            index->columns.items[c], NULL, NULL, NULL, NULL, "",
                                            index->method, index->comment));
    }
    return listing_show(&listing, err);
}

/* SQLAlchemy reads a table's columns from this, and knows types only in lower case. */
static void lower_types(struct buffer *sql)
{
    struct lexer lexer = lexer_start(NULL, buffer_text(sql));
    bool is_type = false;

    for (struct token token; (token = lexer_next(&lexer)).text.length;) {
        char *word = sql->bytes + (token.text.bytes - sql->bytes);

        for (size_t i = 0; is_type && i < token.text.length; i++)
            word[i] = (char)tolower((unsigned char)word[i]);
        is_type = token.at.column == 3 && word[0] == '`';
    }
}

bool run_show_create_table(const struct command *command, struct lade_error *err)
{
    struct listing listing = listing_start(command, CELLS("Table", "Create Table", NULL));
    struct buffer sql = { 0 };
    struct table_ref table;

    if (!planner_find_table(command->planner, &command->statement->name, &table, err))
        return false;
    print_table(&sql, table.def);
    if (command->session->settings->connection)
        lower_types(&sql);
    listing_add_row(&listing,
                    CELLS(table.def->name, buffer_finish(&sql, command->planner->arena).bytes));
    return listing_show(&listing, err);
}

static bool count_rows(const struct planner *planner, const char *database, struct census *census,
                       struct lade_error *err)
{
    struct target *target;
    struct source *rows = NULL;
    struct batch *batch;
    bool ok = catalog_target(planner->catalog, database, &target, err) &&
              target->methods->scan(target, &census->map->scan, planner->cancel, &rows, err);

    while (ok && (ok = rows->methods->next(rows, &batch, err)) && batch) {
        ok = census_add(census, batch->columns, batch->rows, err) &&
             cancel_check(planner->cancel, err);
        batch_free(batch);
    }
    source_close(rows);
    return ok;
}

static void list_partition(struct listing *listing, const struct partition_key *key,
                           struct partition_def partition, uint64_t rows)
{
    struct arena *arena = listing->command->planner->arena;
    struct buffer columns = { 0 }, range = { 0 };

    for (size_t i = 0; i < key->count; i++)
        buffer_printf(&columns, "%s%s", i ? ", " : "", key_column(key, i)->name);
    if (key->count)
        print_partition_values(&range, &partition);
    listing_add_row(listing, CELLS(partition.name, buffer_finish(&columns, arena).bytes,
                                   buffer_finish(&range, arena).bytes,
                                   arena_printf(arena, "%" PRIu64, rows)));
}

bool run_show_partitions(const struct command *command, struct lade_error *err)
{
    struct listing listing =
        listing_start(command, CELLS("PartitionName", "PartitionKey", "Range", "RowCount", NULL));
    const struct partition_map *map;
    struct table_ref table;

    if (!planner_find_table(command->planner, &command->statement->name, &table, err) ||
        !partition_map_make(command->planner, table.def, &map, err))
        return false;
    struct census census = census_start(map);
    bool ok = count_rows(command->planner, table.database, &census, err);

    for (size_t i = 0; i < map->declared.count; i++)
        list_partition(&listing, &map->key, map->declared.items[i], census.declared_rows[i]);
    for (size_t i = 0; i < census.found.count; i++)
        list_partition(&listing, &map->key, census_describe(&census, &census.found.items[i]),
                       census.found.items[i].rows);
    ok = ok && listing_show(&listing, err);
    census_free(&census);
    return ok;
}
