#include "targets/sql/merge_text.h"

static const struct column_def *written(const struct merge_text *self, size_t column)
{
    const struct write_request *request = self->merge->request;

    return &request->table->columns.items[request->columns[column].index];
}

static const char *name_at(const struct merge_text *self, size_t column)
{
    return sql_quote(self->dialect->base, written(self, column)->name, self->arena);
}

static const char *stored_at(const struct merge_text *self, size_t column)
{
    return arena_printf(self->arena, "t.%s", name_at(self, column));
}

static const char *staged_at(const struct merge_text *self, const char *prefix, size_t column)
{
    return arena_printf(self->arena, "%sc%zu", prefix, column);
}

static void add_part(const struct merge_text *self, struct names *parts, const char *part)
{
    *LIST_PUSH(self->arena, parts) = part;
}

static void describe_keys(struct merge_text *self)
{
    const struct merge_dialect *dialect = self->dialect;
    struct arena *arena = self->arena;
    struct names keys = { 0 }, tests = { 0 }, texts = { 0 };

    for (size_t i = 0; i < self->merge->request->column_count; i++) {
        if (!written(self, i)->is_key)
            continue;
        const char *stored = stored_at(self, i), *staged = staged_at(self, "r.", i);

        add_part(self, &keys, staged_at(self, "", i));
        add_part(self, &tests,
                 self->merge->has_nulls[i] ? dialect->equal_or_both_null(stored, staged, arena)
                                           : arena_printf(arena, "%s = %s", stored, staged));
        add_part(self, &texts, dialect->key_part(written(self, i)->type, staged, arena));
    }
    self->keys = sql_join(&keys, ", ", arena);
    self->match = sql_join(&tests, " AND ", arena);
    self->tombstone = dialect->key_of_parts(sql_join(&texts, ", ", arena), arena);
}

static bool is_updated(const struct merge_text *self, size_t column)
{
    const struct write_request *request = self->merge->request;

    return request->columns[column].merge != MERGE_KEEP && request->on_conflict == CONFLICT_MERGE;
}

static const char *sortable_at(const struct merge_text *self, size_t column, const char *value)
{
    if (!self->dialect->sortable)
        return value;
    return self->dialect->sortable(written(self, column)->type, value, self->arena);
}

static const char *from_sortable_at(const struct merge_text *self, size_t column, const char *value)
{
    if (!self->dialect->from_sortable)
        return value;
    return self->dialect->from_sortable(written(self, column)->type, value, self->arena);
}

/* It must agree with value_merge(). */
static const char *merged_value(const struct merge_text *self, size_t column)
{
    const char *stored = stored_at(self, column), *staged = staged_at(self, "r.", column);
    const enum merge_rule rule = self->merge->request->columns[column].merge;
    struct arena *arena = self->arena;

    if (rule == MERGE_SUM)
        return arena_printf(arena, "coalesce(%s + %s, %s, %s)", stored, staged, stored, staged);
    if (rule == MERGE_REPLACE_IF_NOT_NULL)
        return arena_printf(arena, "coalesce(%s, %s)", staged, stored);
    if (rule == MERGE_REPLACE)
        return staged;
    if (type_is_string(written(self, column)->type))
        staged = arena_printf(arena, "%s%s", staged, self->dialect->bytewise);
    stored = sortable_at(self, column, stored);
    staged = sortable_at(self, column, staged);
    return from_sortable_at(self, column,
                            self->dialect->extreme(rule == MERGE_MIN, stored, staged, arena));
}

static void describe_updates(struct merge_text *self)
{
    struct names names = { 0 }, stored = { 0 }, values = { 0 }, assignments = { 0 };

    for (size_t i = 0; i < self->merge->request->column_count; i++) {
        if (!is_updated(self, i))
            continue;
        add_part(self, &names, name_at(self, i));
        add_part(self, &stored, stored_at(self, i));
        add_part(self, &values, merged_value(self, i));
        add_part(self, &assignments,
                 arena_printf(self->arena, "%s = %s", stored_at(self, i), merged_value(self, i)));
    }
    self->assignments = sql_join(&assignments, ", ", self->arena);
    self->updated = sql_join(&names, ", ", self->arena);
    self->old_values = sql_join(&stored, ", ", self->arena);
    self->new_values = sql_join(&values, ", ", self->arena);
}

struct merge_text merge_text_start(const struct merge_dialect *dialect,
                                   const struct staged_merge *merge, struct arena *arena)
{
    const struct write_request *request = merge->request;
    struct merge_text self = { dialect, merge, arena, .sequence = request->unfed_sequence };

    if (request->sequence != NOT_FOUND) {
        self.sequence = written(&self, request->sequence);
        self.own_sequence = staged_at(&self, "", request->sequence);
    }
    describe_keys(&self);
    describe_updates(&self);
    return self;
}

const char *merge_text_in_range(const struct merge_text *self, const char *prefix)
{
    return arena_printf(self->arena, "%splace >= %s AND %splace < %s", prefix, self->dialect->first,
                        prefix, self->dialect->end);
}

/* Adds `found` to the columns, and `floor`: the sequence value that its key has, stored or deleted.
 */
static const char *seen_query(const struct merge_text *self, const char *columns)
{
    const struct merge_dialect *dialect = self->dialect;
    const struct staged_merge *merge = self->merge;
    struct arena *arena = self->arena;
    struct buffer sql = { 0 };

    buffer_printf(&sql, "%s, %s IS NOT NULL AS found", columns, dialect->stored_marker);
    if (self->sequence) {
        const char *stored =
            arena_printf(arena, "t.%s", sql_quote(dialect->base, self->sequence->name, arena));
        const char *deleted = dialect->from_text(self->sequence->type, "d.sequence", arena);

        buffer_printf(&sql, ", %s AS floor", dialect->extreme(false, stored, deleted, arena));
    }
    buffer_printf(&sql, " FROM %s r LEFT JOIN %s t ON %s", merge->stage, merge->table, self->match);
    if (self->sequence)
        buffer_printf(&sql, " LEFT JOIN %s d ON d.table_name = %s AND d.key = %s",
                      merge->tombstones, dialect->table_name, self->tombstone);
    buffer_printf(&sql, " WHERE %s%s", merge_text_in_range(self, "r."), dialect->range_suffix);
    const char *rest = buffer_finish(&sql, arena).bytes;

    return merge->keys_may_repeat ? dialect->select_one_each("r.place", rest, NULL, arena)
                                  : arena_printf(arena, "SELECT %s", rest);
}

/* The sequence value that a row must reach. A row that is turned down does not raise it. */
static const char *sequence_bar(const struct merge_text *self)
{
    const struct write_request *request = self->merge->request;
    struct arena *arena = self->arena;

    if (request->on_conflict != CONFLICT_MERGE)
        return "CASE WHEN NOT found OR deletes = 1 THEN floor END";
    const char *greatest =
        request->new_key_reason
            ? self->dialect->filtered("max", self->own_sequence, "found OR deletes = 1", arena)
            : arena_printf(arena, "max(%s)", self->own_sequence);

    return self->dialect->extreme(false, "floor", arena_printf(arena, "%s OVER earlier", greatest),
                                  arena);
}

/* A row is late if its key has had a greater sequence value. */
static const char *lateness(const struct merge_text *self)
{
    if (!self->own_sequence)
        return "false";
    const char *bar = sequence_bar(self);

    return arena_printf(self->arena, "coalesce(%s < %s, %s IS NOT NULL)", self->own_sequence, bar,
                        bar);
}

/* Whether the key is there when the row's turn comes. Late rows have no say in that. */
static const char *existence(const struct merge_text *self)
{
    struct arena *arena = self->arena;

    if (self->merge->request->new_key_reason)
        return arena_printf(arena, "found AND coalesce(%s OVER earlier, 0) = 0",
                            self->dialect->filtered("max", "deletes", "NOT is_late", arena));
    if (!self->own_sequence)
        return "coalesce(lag(deletes) OVER earlier = 0, found)";
    /* The last bit of the greatest number tells whether the latest of those rows deleted. */
    return arena_printf(
        arena, "coalesce(%s OVER earlier %% 2 = 0, found)",
        self->dialect->filtered("max", "2 * place + deletes", "NOT is_late", arena));
}

static const char *judged_query(const struct merge_text *self, const char *columns)
{
    const struct write_request *request = self->merge->request;
    struct buffer sql = { 0 };

    buffer_printf(&sql, "SELECT %s, CASE", columns);
    if (request->on_conflict != CONFLICT_MERGE)
        buffer_printf(&sql, " WHEN existed AND deletes = 0 THEN '%s'",
                      request->on_conflict == CONFLICT_IGNORE ? "ignore" : "conflict");
    buffer_add_string(&sql, " WHEN is_late THEN 'late'");
    if (self->merge->may_hide_rows)
        buffer_add_string(&sql, " WHEN deletes = 1 AND NOT existed THEN 'unseen'");
    if (request->new_key_reason)
        buffer_add_string(&sql, " WHEN deletes = 0 AND NOT existed THEN 'new'");
    buffer_add_string(&sql, " ELSE 'apply' END AS verdict FROM placed");
    return buffer_finish(&sql, self->arena).bytes;
}

static const char *last_not_null(const struct merge_text *self, const char *column)
{
    return arena_printf(self->arena, "first_value(%s) OVER (whole ORDER BY %s IS NULL, place DESC)",
                        column, column);
}

/* What all the rows of a key come to in this column. NULL if that is the last row's value. */
static const char *reduction(const struct merge_text *self, size_t column)
{
    const enum merge_rule rule = self->merge->request->columns[column].merge;
    const char *staged = staged_at(self, "", column);

    if (rule == MERGE_SUM)
        return arena_printf(self->arena, "sum(%s) OVER whole", staged);
    if (rule == MERGE_REPLACE_IF_NOT_NULL)
        return last_not_null(self, staged);
    if (rule == MERGE_MIN || rule == MERGE_MAX)
        return self->dialect->window_extreme(rule == MERGE_MIN, written(self, column)->type, staged,
                                             self->arena);
    return NULL;
}

/* A key is wiped if any of its rows deleted it, whatever came after. */
static const char *reduced_query(const struct merge_text *self)
{
    struct buffer sql = { 0 };

    for (size_t i = 0; i < self->merge->request->column_count; i++) {
        const char *value = reduction(self, i);

        if (value)
            buffer_printf(&sql, "%s AS ", value);
        buffer_printf(&sql, "c%zu, ", i);
    }
    buffer_printf(&sql,
                  "%splace, deletes, found, max(deletes) OVER whole = 1 AS is_wiped FROM judged"
                  " WHERE verdict = 'apply' WINDOW whole AS (PARTITION BY %s)",
                  self->sequence ? "floor, " : "", self->keys);
    return self->dialect->select_one_each(self->keys, buffer_finish(&sql, self->arena).bytes,
                                          "place DESC", self->arena);
}

/* A WITH clause that ends with `placed`. */
static const char *placing_queries(const struct merge_text *self, const char *columns)
{
    const char *window = arena_printf(self->arena,
                                      "WINDOW earlier AS (PARTITION BY %s ORDER BY place ROWS "
                                      "BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)",
                                      self->keys);
    struct buffer sql = { 0 };

    buffer_printf(&sql, "WITH seen AS (%s), ", seen_query(self, columns));
    buffer_printf(&sql, "timed AS (SELECT *, %s AS is_late FROM seen %s), ", lateness(self),
                  window);
    buffer_printf(&sql, "placed AS (SELECT *, %s AS existed FROM timed %s)", existence(self),
                  window);
    return buffer_finish(&sql, self->arena).bytes;
}

const char *merge_text_queries(const struct merge_text *self)
{
    const char *materialized = self->dialect->materialized;

    return arena_printf(self->arena, "%s, judged AS %s(%s), reduced AS %s(%s)",
                        placing_queries(self, "r.*"), materialized, judged_query(self, "*"),
                        materialized, reduced_query(self));
}

const char *merge_text_judge(const struct merge_text *self)
{
    struct names columns = { 0 };

    for (size_t i = 0; i < self->merge->request->column_count; i++)
        if (written(self, i)->is_key || i == self->merge->request->sequence)
            add_part(self, &columns, staged_at(self, "r.", i));
    add_part(self, &columns, "r.place, r.deletes");
    return arena_printf(self->arena, "%s %s",
                        placing_queries(self, sql_join(&columns, ", ", self->arena)),
                        judged_query(self, self->sequence ? "place, found, existed, deletes, floor"
                                                          : "place, found, existed, deletes"));
}

/* The aggregate that reduces the column, or NULL if the last row's value stands. */
static const char *aggregate_at(const struct merge_text *self, size_t column)
{
    static const char *const functions[] = {
        [MERGE_REPLACE_IF_NOT_NULL] = "max", /* of values that last_not_null() has made equal */
        [MERGE_SUM] = "sum",
        [MERGE_MIN] = "min",
        [MERGE_MAX] = "max",
    };

    return functions[self->merge->request->columns[column].merge];
}

const char *merge_text_group(const struct merge_text *self, const char *judged)
{
    const struct write_request *request = self->merge->request;
    struct buffer outer = { 0 }, inner = { 0 };

    for (size_t i = 0; i < request->column_count; i++) {
        const char *staged = staged_at(self, "", i);

        if (!aggregate_at(self, i))
            continue;
        const char *value = arena_printf(self->arena, "%s(%s)", aggregate_at(self, i),
                                         sortable_at(self, i, staged));

        buffer_printf(&outer, ", %s AS %s", from_sortable_at(self, i, value), staged);
        if (request->columns[i].merge == MERGE_REPLACE_IF_NOT_NULL)
            buffer_printf(&inner, ", %s AS %s", last_not_null(self, staged), staged);
        else
            buffer_printf(&inner, ", %s", staged);
    }
    if (self->sequence) {
        buffer_add_string(&outer, ", max(floor) AS floor");
        buffer_add_string(&inner, ", floor");
    }
    return arena_printf(
        self->arena,
        "SELECT max(place) AS place, max(found) AS found, max(deletes) = 1 AS is_wiped%s FROM"
        " (SELECT %s, place, found, j.deletes%s FROM %s j JOIN %s s USING (place) WHERE %s"
        " AND verdict = 'apply' WINDOW whole AS (PARTITION BY %s)) applying GROUP BY %s",
        buffer_finish(&outer, self->arena).bytes, self->keys,
        buffer_finish(&inner, self->arena).bytes, judged, self->merge->stage,
        merge_text_in_range(self, "j."), self->keys, self->keys);
}

const char *merge_text_reduced(const struct merge_text *self, const char *groups)
{
    struct names columns = { 0 };

    for (size_t i = 0; i < self->merge->request->column_count; i++)
        add_part(self, &columns, staged_at(self, aggregate_at(self, i) ? "g." : "s.", i));
    if (self->sequence)
        add_part(self, &columns, "floor");
    return arena_printf(self->arena,
                        "SELECT %s, g.place, deletes, found, is_wiped FROM %s g JOIN %s s"
                        " ON s.place = g.place WHERE %s",
                        sql_join(&columns, ", ", self->arena), groups, self->merge->stage,
                        merge_text_in_range(self, "g."));
}

const char *merge_text_buried_value(const struct merge_text *self)
{
    return self->own_sequence ? self->own_sequence : "floor";
}

/* A stored row with a value of its own stands in for the tombstone. */
const char *merge_text_buries(const struct merge_text *self)
{
    return arena_printf(self->arena, "%s AND %s IS NOT NULL",
                        self->own_sequence ? "deletes = 1" : "is_wiped",
                        merge_text_buried_value(self));
}

const char *merge_text_insert(const struct merge_text *self)
{
    struct names names = { 0 }, values = { 0 };

    for (size_t i = 0; i < self->merge->request->column_count; i++) {
        add_part(self, &names, name_at(self, i));
        add_part(self, &values, staged_at(self, "", i));
    }
    return arena_printf(self->arena, "INSERT INTO %s (%s)%s SELECT %s", self->merge->table,
                        sql_join(&names, ", ", self->arena), self->dialect->insert_option,
                        sql_join(&values, ", ", self->arena));
}

const char *merge_text_insert_range(const struct merge_text *self)
{
    return arena_printf(self->arena, "%s FROM %s WHERE %s ORDER BY place", merge_text_insert(self),
                        self->merge->stage, merge_text_in_range(self, ""));
}

const char *merge_text_note_refused(const struct merge_text *self)
{
    return arena_printf(self->arena,
                        "INSERT INTO %s_refused SELECT place, verdict, input, line, raw FROM judged"
                        " WHERE " ROW_IS_REFUSED,
                        self->merge->stage);
}

const char *merge_text_counts(const struct merge_text *self)
{
    static const char merged[] = "deletes = 0 AND existed AND verdict IN ('apply', 'late')";
    struct arena *arena = self->arena;

    return arena_printf(arena, "%s, %s", self->dialect->filtered("count", "*", merged, arena),
                        self->dialect->filtered("count", "*", "verdict = 'ignore'", arena));
}

static const char *result_at(const struct merge_text *self, size_t column)
{
    if (is_updated(self, column))
        return merged_value(self, column);
    return arena_printf(self->arena, "CASE WHEN %s IS NULL THEN r.c%zu ELSE %s END",
                        self->dialect->stored_marker, column, stored_at(self, column));
}

static const char *result_of(const struct merge_text *self, const char *name)
{
    for (size_t i = 0; i < self->merge->request->column_count; i++)
        if (strcmp(written(self, i)->name, name) == 0)
            return result_at(self, i);
    return arena_printf(self->arena, "t.%s", sql_quote(self->dialect->base, name, self->arena));
}

const char *merge_text_results(const struct merge_text *self, const char *extras,
                               const struct names *columns)
{
    struct buffer sql = { 0 };

    buffer_printf(&sql, "SELECT r.place AS lade_place%s", extras);
    for (size_t i = 0; i < columns->count; i++)
        buffer_printf(&sql, ", %s AS %s", result_of(self, columns->items[i]),
                      sql_quote(self->dialect->base, columns->items[i], self->arena));
    buffer_printf(&sql, " FROM %s r LEFT JOIN %s t ON %s WHERE r.deletes = 0", self->merge->stage,
                  self->merge->table, self->match);
    return buffer_finish(&sql, self->arena).bytes;
}
