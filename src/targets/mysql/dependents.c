/*
 * What other people have built on a table, and which a change to it would break or take along. The
 * server lets a view or a trigger break without a word.
 */
#include "targets/mysql/alter.h"
#include "targets/mysql/layout.h"

/* A name may stand in their text with or without quotes, so this errs on the side of finding it. */
static const char *mentions(const char *text, const char *name, struct arena *arena)
{
    struct buffer pattern = { 0 };

    buffer_add_string(&pattern, "(?i)(?<![0-9a-z_])");
    buffer_add_escaped(&pattern, name, "\\^$.|?*+()[]{}");
    buffer_add_string(&pattern, "(?![0-9a-z_])");
    return arena_printf(arena, "CONVERT(%s USING utf8mb4) COLLATE utf8mb4_bin REGEXP %s", text,
                        my_string(arena, buffer_finish(&pattern, arena).bytes));
}

bool my_list_triggers(struct my_database *database, const char *table, const char *column,
                      struct arena *arena, struct names *out, struct lade_error *err)
{
    const char *sql =
        arena_printf(arena,
                     "SELECT trigger_name FROM information_schema.triggers"
                     " WHERE event_object_schema = DATABASE() AND %s AND %s ORDER BY 1",
                     my_is_named(database, "event_object_table", table, arena),
                     column ? mentions("action_statement", column, arena) : "TRUE");

    return my_list(&database->link, sql, arena, out, err);
}

/* Those of this database. The server spells each table of a view with its database. */
static bool list_views_of(struct my_database *database, const char *table, const char *column,
                          struct arena *arena, struct names *out, struct lade_error *err)
{
    const char *spelt =
        arena_printf(arena, "%s.%s", my_name(arena, database->name), my_name(arena, table));
    const char *sql = arena_printf(
        arena,
        "SELECT table_name FROM information_schema.views WHERE"
        " table_schema = DATABASE() AND INSTR(view_definition, %s) AND %s",
        my_string(arena, spelt), column ? mentions("view_definition", column, arena) : "TRUE");

    return my_list(&database->link, sql, arena, out, err);
}

/* A row for each column of each foreign key that refers to the table. */
enum { CHILD_SCHEMA, CHILD, CONSTRAINT, PLACE, CHILD_COLUMN, OWN_COLUMN };

static bool find_references(struct my_database *database, const char *table, struct arena *arena,
                            struct my_result *out, struct lade_error *err)
{
    const char *sql = arena_printf(
        arena,
        "SELECT NULLIF(CAST(table_schema AS BINARY), CAST(DATABASE() AS BINARY)), table_name,"
        " constraint_name, ordinal_position, column_name, referenced_column_name"
        " FROM information_schema.key_column_usage WHERE %s AND %s"
        " ORDER BY 1, CAST(table_name AS BINARY), 3, 4",
        my_is_named(database, "referenced_table_schema", database->name, arena),
        my_is_named(database, "referenced_table_name", table, arena));

    return my_query(&database->link, sql, arena, out, err);
}

static const char *child_of(const struct my_result *rows, size_t row, bool is_sql,
                            struct arena *arena)
{
    const char *schema = my_cell(rows, row, CHILD_SCHEMA), *table = my_cell(rows, row, CHILD);

    if (is_sql)
        table = my_name(arena, table);
    return schema ? arena_printf(arena, "%s.%s", is_sql ? my_name(arena, schema) : schema, table)
                  : table;
}

static const char *title_of_reference(const struct my_result *rows, size_t row, struct arena *arena)
{
    return arena_printf(arena, "foreign key \"%s\" of table \"%s\"", my_cell(rows, row, CONSTRAINT),
                        child_of(rows, row, false, arena));
}

/* Takes the rows of one foreign key, from *row on. */
static bool read_referrer(struct my_link *link, const struct my_result *rows, size_t *row,
                          struct arena *arena, struct referrer *out, struct lade_error *err)
{
    static const char *const actions[] = { "CASCADE", "SET NULL" };
    const char *child = child_of(rows, *row, true, arena), *name = my_cell(rows, *row, CONSTRAINT);
    struct names theirs = { 0 }, ours = { 0 };
    struct my_parts parts;

    *out = (struct referrer){ .table = child_of(rows, *row, false, arena) };
    do {
        *LIST_PUSH(arena, &theirs) = my_cell(rows, *row, CHILD_COLUMN);
        *LIST_PUSH(arena, &ours) = my_cell(rows, *row, OWN_COLUMN);
    } while (my_cell_number(rows, ++*row, PLACE) > 1);

    if (!my_read_parts(link, child, arena, &parts, err) && !my_is_denied(link))
        return false;
    const struct my_part *key = my_find_part(&parts, PART_FOREIGN_KEY, name);

    out->action = key ? NULL : "of a kind that this user cannot see";
    for (size_t i = 0; key && i < COUNT(actions); i++)
        if (my_find_unquoted(key->rest, arena_printf(arena, " ON DELETE %s", actions[i])))
            out->action = actions[i];
    const char *select = arena_printf(arena, "SELECT %s FROM %s",
                                      sql_quote_list(&my_dialect, "", &theirs, arena), child);

    if (!my_run(link, arena_printf(arena, "%s LIMIT 0", select), err))
        return my_is_denied(link);
    out->condition =
        arena_printf(arena, "(%s) IN (%s)", sql_quote_list(&my_dialect, "", &ours, arena), select);
    return true;
}

bool my_list_referrers(struct target *target, const struct table_def *table, struct arena *arena,
                       struct referrers *out, struct lade_error *err)
{
    struct my_database *database = (struct my_database *)target;
    struct my_link *link = &database->link;
    struct my_result rows;
    bool has_action = false;

    *out = (struct referrers){ 0 };
    if (!find_references(database, table->name, arena, &rows, err))
        return false;
    for (size_t row = 0; row < rows.rows;) {
        struct referrer referrer;

        if (!read_referrer(link, &rows, &row, arena, &referrer, err))
            return false;
        *LIST_PUSH(arena, out) = referrer;
        has_action |= referrer.action != NULL;
    }
    if (!has_action || !link->in_transaction)
        return true;
    /* Whoever adds a referring row locks the row referred to, which this holds up. Readers pass. */
    return my_run(link,
                  arena_printf(arena, "SELECT COUNT(*) FROM %s%s FOR UPDATE",
                               my_name(arena, table->name),
                               my_has_primary_key(table) ? " USE INDEX ()" : ""),
                  err);
}

static bool check_droppable(struct my_database *database, const char *table, struct arena *arena,
                            struct lade_error *err)
{
    const char *dependent = NULL;
    struct names views = { 0 };
    struct my_result rows;

    if (!find_references(database, table, arena, &rows, err) ||
        !list_views_of(database, table, NULL, arena, &views, err))
        return false;
    if (views.count)
        dependent = arena_printf(arena, "view %s", views.items[0]);
    for (size_t row = 0; row < rows.rows; row++)
        if (strcmp(child_of(&rows, row, false, arena), table) != 0)
            dependent = title_of_reference(&rows, row, arena);
    if (!dependent)
        return true;
    error_set(err, ERROR_REFUSED, "cannot drop table \"%s\": %s depends on it", table, dependent);
    return error_hint(err, "Change or drop that first, with the target's own tools.");
}

bool my_check_removal(struct target *target, const struct table_def *table, enum removal removal,
                      struct lade_error *err)
{
    struct arena arena = { 0 };
    const bool ok = removal != REMOVE_FOR_DROP ||
                    check_droppable((struct my_database *)target, table->name, &arena, err);

    arena_free(&arena);
    return ok;
}

/* Whether it stands in the way of a column that is dropped, or whose values are converted. */
static bool part_needs(const struct my_alteration *alteration, const struct my_part *part,
                       const struct column_change *step, struct arena *arena)
{
    if (!my_find_unquoted(part->rest, my_name(arena, step->name)))
        return false;
    if (part->kind == PART_COLUMN)
        return !text_is(text_of(part->name), step->name);
    if (part->kind != PART_INDEX)
        return true;
    for (size_t i = 0; i < alteration->indexes.count; i++) {
        const struct my_index *index = &alteration->indexes.items[i];

        if (strcmp(index->plain.name, part->name) == 0)
            return !my_is_own_key(alteration, index) && !my_drops_index(alteration, index) &&
                   (step->action == COLUMN_DROP || index->oddity);
    }
    return true;
}

/* *out stays NULL if nothing depends on the column as it is. */
static bool find_dependent(const struct my_alteration *alteration, const struct column_change *step,
                           struct arena *arena, const char **out, struct lade_error *err)
{
    struct my_database *database = alteration->database;
    const char *table = alteration->change->before->name;
    const bool converts = my_step_converts(step);
    struct names triggers = { 0 }, views = { 0 };
    struct my_result rows = { 0 };

    if (step->action == COLUMN_DROP || converts) {
        for (size_t i = 0; i < alteration->parts.count; i++)
            if (part_needs(alteration, &alteration->parts.items[i], step, arena))
                *out = my_part_title(&alteration->parts.items[i], arena);
        if (!find_references(database, table, arena, &rows, err))
            return false;
    }
    for (size_t row = 0; row < rows.rows; row++)
        if (text_is(text_of(my_cell(&rows, row, OWN_COLUMN)), step->name))
            *out = title_of_reference(&rows, row, arena);
    /* A conversion updates each row, which any trigger may notice. */
    if (!my_list_triggers(database, table, converts ? NULL : step->name, arena, &triggers, err))
        return false;
    if (!converts && !list_views_of(database, table, step->name, arena, &views, err))
        return false;
    if (triggers.count || views.count)
        *out = arena_printf(arena, "%s %s", views.count ? "view" : "trigger",
                            (views.count ? views : triggers).items[0]);
    return true;
}

bool my_check_dependents(const struct my_alteration *alteration, struct arena *arena,
                         struct lade_error *err)
{
    const struct schema_change *change = alteration->change;

    for (size_t i = 0; i < change->steps.count; i++) {
        const struct column_change *step = &change->steps.items[i];
        const char *dependent = NULL;

        if (step->action == COLUMN_ADD ||
            (step->action == COLUMN_RETYPE && !my_step_converts(step)))
            continue;
        if (!find_dependent(alteration, step, arena, &dependent, err))
            return false;
        if (dependent)
            return error_column_in_use(err, change, step, dependent);
    }
    return true;
}
