/* The server's spellings of a staged merge, and the one statement that applies its rows. */
#include "targets/postgres/merge.h"
#include "targets/sql/merge_text.h"

#define BYTEWISE " COLLATE \"C\""

/* Arrays are equal where their NULLs are, and unlike IS NOT DISTINCT FROM, can be hashed. */
static const char *equal_or_both_null(const char *a, const char *b, struct arena *arena)
{
    return arena_printf(arena, "ARRAY[%s] = ARRAY[%s]", a, b);
}

static const char *extreme(bool is_least, const char *a, const char *b, struct arena *arena)
{
    return arena_printf(arena, "%s(%s, %s)", is_least ? "least" : "greatest", a, b);
}

/* Neither bytea nor boolean has min() and max(). */
static const char *window_extreme(bool is_least, const struct type *type, const char *column,
                                  struct arena *arena)
{
    if (type_is_binary(type))
        return arena_printf(arena, "first_value(%s) OVER (whole ORDER BY %s %s NULLS LAST)", column,
                            column, is_least ? "ASC" : "DESC");
    if (type->kind == TYPE_BOOLEAN)
        return arena_printf(arena, "%s(%s) OVER whole", is_least ? "bool_and" : "bool_or", column);
    return arena_printf(arena, "%s(%s%s) OVER whole", is_least ? "min" : "max", column,
                        type_is_string(type) ? BYTEWISE : "");
}

static const char *filtered(const char *function, const char *argument, const char *condition,
                            struct arena *arena)
{
    return arena_printf(arena, "%s(%s) FILTER (WHERE %s)", function, argument, condition);
}

static const char *select_one_each(const char *group, const char *rest, const char *order,
                                   struct arena *arena)
{
    return arena_printf(arena, "SELECT DISTINCT ON (%s) %s%s", group, rest,
                        order ? arena_printf(arena, " ORDER BY %s, %s", group, order) : "");
}

static const char *from_text(const struct type *type, const char *text, struct arena *arena)
{
    return arena_printf(arena, "%s::%s", text, declaration_of(type, arena));
}

static const char *key_of_parts(const char *parts, struct arena *arena)
{
    return arena_printf(arena, "ARRAY[%s]", parts);
}

static const struct merge_dialect dialect = {
    .base = &postgres_dialect,
    .first = "$1",
    .end = "$2",
    .table_name = "$3",
    /* The server must know each parameter's type, also where no tombstone uses this one. */
    .range_suffix = " AND $3::text IS NOT NULL",
    .stored_marker = "t.ctid",
    .materialized = "MATERIALIZED ",
    .bytewise = BYTEWISE,
    .insert_option = " OVERRIDING SYSTEM VALUE",
    .equal_or_both_null = equal_or_both_null,
    .extreme = extreme,
    .window_extreme = window_extreme,
    .filtered = filtered,
    .select_one_each = select_one_each,
    .from_text = from_text,
    .key_part = key_text_sql,
    .key_of_parts = key_of_parts,
};

/* The insert reads the count of the delete, so that it comes after that. */
static void add_changes(struct buffer *sql, const struct merge_text *text, bool is_counted)
{
    const struct write_request *request = text->merge->request;
    const char *table = text->merge->table;

    if (request->deletes)
        buffer_printf(sql,
                      "gone AS (DELETE FROM %s t USING reduced r WHERE " ROW_DELETES " AND %s "
                      "RETURNING r.place), ",
                      table, text->match);
    if (*text->updated)
        buffer_printf(sql,
                      "changed AS (UPDATE %s t SET (%s) = ROW(%s) FROM reduced r WHERE " ROW_UPDATES
                      " AND %s%s), ",
                      table, text->updated, text->new_values, text->match,
                      is_counted ? " RETURNING r.place" : "");
    buffer_printf(sql, "added AS (%s FROM reduced r WHERE " ROW_INSERTS "%s ORDER BY place%s), ",
                  merge_text_insert(text),
                  request->deletes ? " AND (SELECT count(*) FROM gone) >= 0" : "",
                  is_counted ? " RETURNING 1" : "");
}

/*
 * The changes that were due, and those that happened. Only a special table can tell them apart. A
 * trigger may skip an update that would change nothing, and that loses nothing.
 */
static void add_effect(struct buffer *sql, const struct merge_text *text,
                       const struct table_traits *traits)
{
    if (!traits->is_special) {
        buffer_add_string(sql, "0, 0");
        return;
    }
    buffer_printf(sql,
                  "(SELECT count(*) FILTER (WHERE " ROW_DELETES
                  ") + count(*) FILTER (WHERE " ROW_INSERTS ")%s FROM reduced r), 0",
                  *text->updated ? " + count(*) FILTER (WHERE " ROW_UPDATES ")" : "");
    if (text->merge->request->deletes)
        buffer_add_string(sql, " + (SELECT count(DISTINCT place) FROM gone)");
    if (*text->updated) {
        buffer_add_string(sql, " + (SELECT count(DISTINCT place) FROM (TABLE changed");
        if (traits->has_triggers && !traits->has_row_security)
            buffer_printf(
                sql,
                " UNION ALL SELECT r.place FROM reduced r JOIN %s t ON %s WHERE " ROW_UPDATES
                " AND ROW(%s)::text = ROW(%s)::text",
                text->merge->table, text->match, text->old_values, text->new_values);
        buffer_add_string(sql, ") places)");
    }
    buffer_add_string(sql, " + (SELECT count(*) FROM added)");
}

static void add_tombstones(struct buffer *sql, const struct merge_text *text)
{
    const char *tombstones = text->merge->tombstones;

    buffer_printf(sql,
                  "buried AS (INSERT INTO %s SELECT $3, %s, %s::text FROM reduced r"
                  " WHERE %s"
                  " ON CONFLICT (table_name, key) DO UPDATE SET sequence = excluded.sequence), ",
                  tombstones, text->tombstone, merge_text_buried_value(text),
                  merge_text_buries(text));
    if (text->own_sequence)
        buffer_printf(sql,
                      "lifted AS (DELETE FROM %s d USING reduced r"
                      " WHERE deletes = 0 AND d.table_name = $3 AND d.key = %s), ",
                      tombstones, text->tombstone);
}

const char *merge_statement(const struct merge *merge, struct arena *arena)
{
    const struct merge_text text = merge_text_start(&dialect, &merge->base, arena);
    struct buffer sql = { 0 };

    buffer_printf(&sql, "%s, ", merge_text_queries(&text));
    add_changes(&sql, &text, merge->traits->is_special);
    if (text.sequence)
        add_tombstones(&sql, &text);
    buffer_printf(&sql, "refused AS (%s) SELECT %s, ", merge_text_note_refused(&text),
                  merge_text_counts(&text));
    add_effect(&sql, &text, merge->traits);
    buffer_add_string(&sql, " FROM judged");
    return buffer_finish(&sql, arena).bytes;
}

const char *insert_statement(const struct merge *merge, struct arena *arena)
{
    const struct merge_text text = merge_text_start(&dialect, &merge->base, arena);

    return merge_text_insert_range(&text);
}

const char *merged_rows_query(const struct merge *merge, struct arena *arena)
{
    const struct merge_text text = merge_text_start(&dialect, &merge->base, arena);
    const char *key = arena_printf(
        arena, ", (SELECT ROW(%s)::text FROM (SELECT r.*) own) AS lade_key", text.keys);
    struct names names = { 0 };

    for (size_t i = 0; i < merge->all_columns->count; i++)
        *LIST_PUSH(arena, &names) = merge->all_columns->items[i].name;
    return merge_text_results(&text, key, &names);
}
