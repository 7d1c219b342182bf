/* The staged rows that a constraint of the table's may refuse at their turn in a merge. */
#include <inttypes.h>

#include "targets/mysql/merge.h"
#include "targets/mysql/writing.h"

struct listing {
    struct my_merge *merge;
    struct my_link *link;
    struct arena *arena;
    struct names keys; /* of the table */
    const char *rows;  /* SQL for each staged row as the table would hold it, as x */
    struct names selects;
};

static void add_select(struct listing *self, const char *select)
{
    *LIST_PUSH(self->arena, &self->selects) = select;
}

static const char *merged_rows(const struct my_merge *merge, struct arena *arena)
{
    const struct merge_text *text = my_merge_text(merge, 0, 0, arena);
    struct names names = { 0 };

    for (size_t i = 0; i < merge->all_columns->count; i++)
        *LIST_PUSH(arena, &names) = merge->all_columns->items[i].name;
    return arena_printf(arena, "(%s) x", merge_text_results(text, "", &names));
}

/* MySQL shows the clause as it would stand in a string. */
static const char *unescaped(const char *clause, struct arena *arena)
{
    struct buffer out = { 0 };

    for (; *clause; clause++) {
        clause += clause[0] == '\\' && clause[1];
        buffer_add_char(&out, *clause);
    }
    return buffer_finish(&out, arena).bytes;
}

static bool add_checks(struct listing *self, struct lade_error *err)
{
    static const char of_mariadb[] = "SELECT check_clause FROM information_schema.check_constraints"
                                     " WHERE constraint_schema = DATABASE()";
    static const char of_mysql[] =
        "SELECT check_clause FROM information_schema.table_constraints"
        " JOIN information_schema.check_constraints USING (constraint_schema, constraint_name)"
        " WHERE table_schema = DATABASE() AND constraint_type = 'CHECK'";
    const bool is_mariadb = self->link->server.is_mariadb;
    struct arena *arena = self->arena;
    const char *sql = arena_printf(arena, "%s AND %s", is_mariadb ? of_mariadb : of_mysql,
                                   my_is_named(self->merge->database, "table_name",
                                               self->merge->base.request->table->name, arena));
    struct names clauses = { 0 };

    if (!my_list(self->link, sql, arena, &clauses, err))
        return false;
    for (size_t i = 0; i < clauses.count; i++)
        add_select(
            self, arena_printf(arena, "SELECT lade_place FROM %s WHERE NOT (%s)", self->rows,
                               is_mariadb ? clauses.items[i] : unescaped(clauses.items[i], arena)));
    return true;
}

/* The stage takes NULL anywhere. */
static void add_required_columns(struct listing *self)
{
    const struct table_def *table = self->merge->base.request->table;
    const struct write_request *request = self->merge->base.request;

    for (size_t i = 0; i < request->column_count; i++) {
        const struct column_def *column = &table->columns.items[request->columns[i].index];

        if (self->merge->columns[i]->not_null && !column->not_null)
            add_select(self, arena_printf(self->arena, "SELECT lade_place FROM %s WHERE %s IS NULL",
                                          self->rows, my_name(self->arena, column->name)));
    }
}

/* A row is suspect if another key has its value, in the table or in the stage. */
static void add_unique_index(struct listing *self, const struct names *columns)
{
    struct arena *arena = self->arena;
    const char *values = sql_quote_list(&my_dialect, "x.", columns, arena);
    const char *keys = sql_quote_list(&my_dialect, "x.", &self->keys, arena);

    add_select(self, arena_printf(arena,
                                  "SELECT lade_place FROM %s STRAIGHT_JOIN %s u ON (%s) = (%s)"
                                  " WHERE NOT ((%s) <=> (%s))",
                                  self->rows, self->merge->base.table, values,
                                  sql_quote_list(&my_dialect, "u.", columns, arena), keys,
                                  sql_quote_list(&my_dialect, "u.", &self->keys, arena)));
    add_select(self,
               arena_printf(arena,
                            "SELECT lade_place FROM (SELECT lade_place, count(*) OVER (PARTITION BY"
                            " %s) != count(*) OVER (PARTITION BY %s, %s) AS is_shared FROM %s"
                            " WHERE (%s) = (%s)) marked WHERE is_shared",
                            values, values, keys, self->rows, values, values));
}

/* An index that includes the whole key cannot set rows of different keys against each other. */
static bool add_unique_indexes(struct listing *self, struct lade_error *err)
{
    struct my_indexes indexes;

    if (!my_list_indexes(self->merge->database, self->merge->base.request->table->name, self->arena,
                         &indexes, err))
        return false;
    for (const struct my_index *index = indexes.items; indexes.count--; index++) {
        size_t keys = 0;

        for (size_t i = 0; i < self->keys.count; i++)
            keys += names_find(&index->plain.columns, self->keys.items[i]) != NOT_FOUND;
        if (index->plain.is_unique && index->plain.columns.count && keys < self->keys.count)
            add_unique_index(self, &index->plain.columns);
    }
    return true;
}

/*
 * A clause may fail for some row, or be shown in a way that does not parse. Then it gives no
 * suspects, and tests what the rows of each key come to.
 */
static bool run_selects(struct listing *self, bool *found, struct lade_error *err)
{
    struct my_merge *merge = self->merge;

    if (self->selects.count && !my_create_temporary(merge->database, "place bigint PRIMARY KEY",
                                                    NULL, merge->arena, &merge->suspects, err))
        return false;
    for (size_t i = 0; i < self->selects.count; i++) {
        const char *sql = arena_printf(self->arena, "INSERT IGNORE INTO %s %s", merge->suspects,
                                       self->selects.items[i]);
        struct my_result result;

        if (my_query(self->link, sql, NULL, &result, err))
            *found |= result.affected > 0;
        else if (!self->link->code || error_is_transient(err) || !self->link->session)
            return false;
    }
    return true;
}

bool my_list_suspects(struct staged_merge *staged, bool *found, struct lade_error *err)
{
    struct my_merge *merge = (struct my_merge *)staged;
    struct arena arena = { 0 };
    struct listing self = { merge, &merge->database->link, &arena,
                            .keys = staged->request->table->keys };

    *found = false;
    if (!merge_may_reduce(staged))
        return true;
    self.rows = merged_rows(merge, &arena);
    add_required_columns(&self);
    /* A delete may cascade to any row of the table, and may need those before it to have gone. */
    if (staged->refers_to_itself && staged->request->deletes)
        add_select(&self,
                   arena_printf(&arena, "SELECT place FROM %s WHERE deletes = 1", staged->stage));
    const bool ok =
        add_checks(&self, err) && add_unique_indexes(&self, err) && run_selects(&self, found, err);

    arena_free(&arena);
    return ok;
}

bool my_next_suspect(struct staged_merge *staged, uint64_t first, uint64_t *out,
                     struct lade_error *err)
{
    const struct my_merge *merge = (struct my_merge *)staged;
    struct arena arena = { 0 };
    const char *sql = arena_printf(
        &arena, "SELECT coalesce(min(place), %" PRIu64 ") FROM %s WHERE place >= %" PRIu64,
        staged->rows, merge->suspects, first);
    struct my_result row;
    const bool ok = my_query(&merge->database->link, sql, &arena, &row, err);

    *out = (uint64_t)my_cell_number(&row, 0, 0);
    arena_free(&arena);
    return ok;
}
