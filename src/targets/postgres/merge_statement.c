/* The SQL that merges staged rows into a keyed table. */
#include "targets/postgres/merge.h"

struct wording {
    const struct merge *merge;
    const struct write_request *request;
    struct arena *arena;
    struct buffer sql;
    const char *table, *keys, *match, *tombstone;
    const struct column_def *sequence; /* fed or not; NULL if the table has none */
    const char *own_sequence;          /* its column in the stage, or NULL */
};

static const struct column_def *written(const struct wording *self, size_t place)
{
    return &self->request->table->columns.items[self->request->columns[place].index];
}

static const char *name_at(const struct wording *self, size_t place)
{
    return quoted_name(self->arena, written(self, place)->name);
}

/* Arrays are equal where their NULLs are, and unlike IS NOT DISTINCT FROM, can be hashed. */
static void describe_keys(struct wording *self)
{
    struct buffer keys = { 0 }, match = { 0 }, texts = { 0 };

    for (size_t i = 0; i < self->request->column_count; i++) {
        if (!written(self, i)->is_key)
            continue;
        buffer_printf(
            &match, self->merge->has_nulls[i] ? "%sARRAY[t.%s] = ARRAY[r.c%zu]" : "%st.%s = r.c%zu",
            keys.length ? " AND " : "", name_at(self, i), i);
        buffer_printf(&texts, "%sr.c%zu::text", keys.length ? ", " : "", i);
        buffer_printf(&keys, "%sc%zu", keys.length ? ", " : "", i);
    }
    self->keys = buffer_finish(&keys, self->arena).bytes;
    self->match = buffer_finish(&match, self->arena).bytes;
    self->tombstone =
        arena_printf(self->arena, "ARRAY[%s]", buffer_finish(&texts, self->arena).bytes);
}

/* `floor` is the sequence value that the key has, stored or deleted. */
static void add_seen(struct wording *self)
{
    struct buffer *sql = &self->sql;

    buffer_add_string(sql, "WITH seen AS (SELECT r.*, t.ctid IS NOT NULL AS found");
    if (self->sequence)
        buffer_printf(sql, ", greatest(t.%s, d.sequence::%s) AS floor",
                      quoted_name(self->arena, self->sequence->name),
                      declaration_of(self->sequence->type, self->arena));
    buffer_printf(sql, " FROM %s r LEFT JOIN %s t ON %s", self->merge->stage, self->table,
                  self->match);
    if (self->sequence)
        buffer_printf(sql, " LEFT JOIN %s.lade_tombstones d ON d.table_name = $3 AND d.key = %s",
                      self->merge->schema->quoted, self->tombstone);
    buffer_add_string(sql, " WHERE r.place >= $1 AND r.place < $2 AND $3::text IS NOT NULL), ");
}

/* A row is late if its key has had a greater sequence value. `existed` is as of just before it. */
static void add_judged(struct wording *self)
{
    const struct write_request *request = self->request;
    const char *own = self->own_sequence, *late = "false";
    const char *existed = request->new_key_reason
                              ? "found AND coalesce(max(deletes) OVER earlier, 0) = 0"
                              : "coalesce(lag(deletes) OVER earlier = 0, found)";
    const char *meeting = request->on_conflict == CONFLICT_MERGE    ? "apply"
                          : request->on_conflict == CONFLICT_IGNORE ? "ignore"
                                                                    : "conflict";
    const char *window = "ORDER BY place ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)";

    if (own) {
        const char *bar =
            request->on_conflict == CONFLICT_MERGE
                ? arena_printf(self->arena, "greatest(floor, max(%s) OVER earlier)", own)
                : "CASE WHEN NOT found OR deletes = 1 THEN floor END";

        late = arena_printf(self->arena, "coalesce(%s < %s, %s IS NOT NULL)", own, bar, bar);
    }
    buffer_printf(
        &self->sql,
        "timed AS (SELECT *, %s AS is_late FROM seen WINDOW earlier AS (PARTITION BY %s %s), ",
        late, self->keys, window);
    buffer_printf(
        &self->sql,
        "placed AS (SELECT *, %s AS existed FROM timed WINDOW earlier AS (PARTITION BY %s%s %s),"
        " judged AS MATERIALIZED (SELECT *, CASE WHEN is_late THEN 'late' WHEN deletes = 1 THEN "
        "'apply' WHEN existed THEN '%s'"
        " ELSE '%s' END AS verdict FROM placed), ",
        existed, self->keys, own ? ", is_late" : "", window, meeting,
        request->new_key_reason ? "new" : "apply");
}

static void add_reduction(struct wording *self, size_t place)
{
    const struct type *type = written(self, place)->type;
    enum merge_rule rule = self->request->columns[place].merge;
    bool is_least = rule == MERGE_MIN;

    if (rule == MERGE_SUM)
        buffer_printf(&self->sql, "sum(c%zu) OVER whole AS c%zu, ", place, place);
    else if (rule == MERGE_REPLACE_IF_NOT_NULL)
        buffer_printf(&self->sql,
                      "first_value(c%zu) OVER (whole ORDER BY c%zu IS NULL, place DESC) AS c%zu, ",
                      place, place, place);
    else if (is_least || rule == MERGE_MAX)
        buffer_printf(&self->sql, "%s(c%zu%s) OVER whole AS c%zu, ",
                      type->kind == TYPE_BOOLEAN ? (is_least ? "bool_and" : "bool_or")
                                                 : (is_least ? "min" : "max"),
                      place, type_is_string(type) ? " COLLATE \"C\"" : "", place);
    else
        buffer_printf(&self->sql, "c%zu, ", place);
}

/* A key is wiped if any of its rows deleted it, whatever came after. */
static void add_reduced(struct wording *self)
{
    buffer_printf(&self->sql, "reduced AS MATERIALIZED (SELECT DISTINCT ON (%s) ", self->keys);
    for (size_t i = 0; i < self->request->column_count; i++)
        add_reduction(self, i);
    buffer_printf(&self->sql,
                  "%splace, deletes, found, max(deletes) OVER whole = 1 AS is_wiped FROM judged "
                  "WHERE verdict = 'apply'"
                  " WINDOW whole AS (PARTITION BY %s) ORDER BY %s, place DESC), ",
                  self->sequence ? "floor, " : "", self->keys, self->keys);
}

static const char *merged_value(const struct wording *self, size_t place)
{
    const char *name = name_at(self, place),
               *collation = type_is_string(written(self, place)->type) ? " COLLATE \"C\"" : "";
    enum merge_rule rule = self->request->columns[place].merge;

    if (rule == MERGE_SUM)
        return arena_printf(self->arena, "coalesce(t.%s + r.c%zu, t.%s, r.c%zu)", name, place, name,
                            place);
    if (rule == MERGE_REPLACE_IF_NOT_NULL)
        return arena_printf(self->arena, "coalesce(r.c%zu, t.%s)", place, name);
    if (rule == MERGE_REPLACE)
        return arena_printf(self->arena, "r.c%zu", place);
    return arena_printf(self->arena, "%s(t.%s, r.c%zu%s)", rule == MERGE_MIN ? "least" : "greatest",
                        name, place, collation);
}

/* The insert reads the count of the delete, so that it comes after that. */
static void add_changes(struct wording *self)
{
    const struct write_request *request = self->request;
    struct buffer *sql = &self->sql, names = { 0 }, values = { 0 }, updates = { 0 };

    for (size_t i = 0; i < request->column_count; i++) {
        buffer_printf(&names, "%s%s", i ? ", " : "", name_at(self, i));
        buffer_printf(&values, "%sc%zu", i ? ", " : "", i);
        if (request->columns[i].merge != MERGE_KEEP && request->on_conflict == CONFLICT_MERGE)
            buffer_printf(&updates, "%s%s = %s", updates.length ? ", " : "", name_at(self, i),
                          merged_value(self, i));
    }
    if (request->deletes)
        buffer_printf(sql,
                      "gone AS (DELETE FROM %s t USING reduced r WHERE r.found AND r.is_wiped AND "
                      "%s RETURNING 1), ",
                      self->table, self->match);
    if (updates.length)
        buffer_printf(sql,
                      "changed AS (UPDATE %s t SET %s FROM reduced r WHERE r.found AND NOT "
                      "r.is_wiped AND %s), ",
                      self->table, buffer_string(&updates), self->match);
    buffer_printf(sql,
                  "added AS (INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM reduced "
                  "WHERE deletes = 0 AND"
                  " (is_wiped OR NOT found)%s ORDER BY place), ",
                  self->table, buffer_string(&names), buffer_string(&values),
                  request->deletes ? " AND (SELECT count(*) FROM gone) >= 0" : "");
    buffer_free(&names);
    buffer_free(&values);
    buffer_free(&updates);
}

/* A stored row with a value of its own stands in for the tombstone. */
static void add_tombstones(struct wording *self)
{
    const char *schema = self->merge->schema->quoted,
               *value = self->own_sequence ? self->own_sequence : "floor";

    buffer_printf(&self->sql,
                  "buried AS (INSERT INTO %s.lade_tombstones SELECT $3, %s, %s::text FROM reduced "
                  "r WHERE %s AND %s IS NOT NULL"
                  " ON CONFLICT (table_name, key) DO UPDATE SET sequence = excluded.sequence), ",
                  schema, self->tombstone, value, self->own_sequence ? "deletes = 1" : "is_wiped",
                  value);
    if (self->own_sequence)
        buffer_printf(&self->sql,
                      "lifted AS (DELETE FROM %s.lade_tombstones d USING reduced r WHERE deletes = "
                      "0 AND d.table_name = $3 AND d.key = %s), ",
                      schema, self->tombstone);
}

const char *merge_statement(const struct merge *merge, struct arena *arena)
{
    const struct write_request *request = merge->request;
    struct wording self = { merge, request, arena,
                            .table = schema_qualify(merge->schema, request->table->name, arena),
                            .sequence = request->unfed_sequence };

    if (request->sequence != NOT_FOUND) {
        self.sequence = written(&self, request->sequence);
        self.own_sequence = arena_printf(arena, "c%zu", request->sequence);
    }
    describe_keys(&self);
    add_seen(&self);
    add_judged(&self);
    add_reduced(&self);
    add_changes(&self);
    if (self.sequence)
        add_tombstones(&self);
    buffer_printf(&self.sql,
                  "refused AS (INSERT INTO %s_refused SELECT place, verdict = 'conflict', input, "
                  "line, raw FROM judged"
                  " WHERE verdict IN ('conflict', 'new')) SELECT count(*) FILTER (WHERE deletes = "
                  "0 AND CASE verdict WHEN 'apply'"
                  " THEN existed WHEN 'late' THEN found END), count(*) FILTER (WHERE verdict = "
                  "'ignore') FROM judged",
                  merge->stage);
    return buffer_finish(&self.sql, arena).bytes;
}
