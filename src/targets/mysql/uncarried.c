/* What a table has beyond its columns, its key and its plain indexes. */
#include "targets/mysql/table_text.h"
#include "targets/mysql/types.h"

static void add(struct names *out, const char *what, const char *name, struct arena *arena)
{
    const char *item = arena_printf(arena, "%s \"%s\"", what, name);

    *LIST_PUSH(arena, out) = item;
}

static void add_columns(const struct my_columns *columns, const struct my_parts *parts,
                        struct arena *arena, struct names *out)
{
    for (const struct my_column *column = columns->items; column < columns->items + columns->count;
         column++) {
        const struct my_part *part = my_find_part(parts, PART_COLUMN, column->name);

        if (column->is_generated)
            add(out, "generated expression of column", column->name, arena);
        if (column->is_auto_increment)
            add(out, "AUTO_INCREMENT of column", column->name, arena);
        if (column->has_default)
            add(out, "default of column", column->name, arena);
        if (strcasestr(column->extra, "on update"))
            add(out, "ON UPDATE of column", column->name, arena);
        if (part && !column->is_json_text && my_find_unquoted(part->rest, " CHECK ("))
            add(out, "check of column", column->name, arena);
    }
}

bool my_list_uncarried(struct target *target, const struct table_def *table, struct arena *arena,
                       struct names *out, struct lade_error *err)
{
    struct my_database *database = (struct my_database *)target;
    struct my_columns columns;
    struct my_indexes indexes;
    struct my_parts parts;
    struct names triggers = { 0 };

    if (table->is_view)
        return true;
    /* A user who may read only some columns is not shown the table's text. */
    if (!my_read_parts(&database->link, my_name(arena, table->name), arena, &parts, err) &&
        !my_is_denied(&database->link))
        return false;
    if (!my_list_columns(database, table->name, arena, &columns, err) ||
        !my_list_indexes(database, table->name, arena, &indexes, err) ||
        !my_list_triggers(database, table->name, NULL, arena, &triggers, err))
        return false;

    for (const struct my_part *part = parts.items; part < parts.items + parts.count; part++) {
        const char *title = my_part_title(part, arena);

        if (part->kind == PART_FOREIGN_KEY || part->kind == PART_CHECK)
            *LIST_PUSH(arena, out) = title;
    }
    add_columns(&columns, &parts, arena, out);
    for (const struct my_index *index = indexes.items; index < indexes.items + indexes.count;
         index++)
        if (index->oddity && strcmp(index->plain.name, "PRIMARY") != 0)
            add(out, arena_printf(arena, "%s index", index->oddity), index->plain.name, arena);
    for (size_t i = 0; i < triggers.count; i++)
        add(out, "trigger", triggers.items[i], arena);
    if (parts.is_partitioned)
        add(out, "partitioning of", table->name, arena);
    if (parts.is_versioned)
        add(out, "history of", table->name, arena);
    return true;
}
