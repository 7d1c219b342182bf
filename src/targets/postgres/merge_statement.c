/* The SQL that merges staged rows into a keyed table. */
#include "targets/postgres/merge.h"

/* What becomes of the reduced row r. It may both delete and insert. */
#define DELETES "r.found AND r.is_wiped"
#define UPDATES "r.found AND NOT r.is_wiped"
#define INSERTS "r.deletes = 0 AND (r.is_wiped OR NOT r.found)"

struct wording {
    const struct merge *merge;
    const struct write_request *request;
    struct arena *arena;
    struct buffer sql;
    const char *table, *keys, *match, *tombstone;
    const char *updated, *old_values, *new_values; /* lists, for the columns that a merge changes */
    const struct column_def *sequence;             /* fed or not; NULL if the table has none */
    const char *own_sequence;                      /* its column in the stage, or NULL */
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
        buffer_printf(&texts, "%s%s", keys.length ? ", " : "",
                      key_text_sql(written(self, i)->type, arena_printf(self->arena, "r.c%zu", i),
                                   self->arena));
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

    buffer_printf(sql, "WITH seen AS (SELECT %sr.*, t.ctid IS NOT NULL AS found",
                  self->merge->traits->has_children ? "DISTINCT ON (r.place) " : "");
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

/* The sequence value that a row must reach. A row that is turned down does not raise it. */
static const char *sequence_bar(const struct wording *self)
{
    const struct write_request *request = self->request;

    if (request->on_conflict != CONFLICT_MERGE)
        return "CASE WHEN NOT found OR deletes = 1 THEN floor END";
    return arena_printf(self->arena, "greatest(floor, max(%s)%s OVER earlier)", self->own_sequence,
                        request->new_key_reason ? " FILTER (WHERE found OR deletes = 1)" : "");
}

/* Whether the key is there when the row's turn comes. Late rows have no say in that. */
static const char *existence(const struct wording *self)
{
    if (self->request->new_key_reason)
        return "found AND coalesce(max(deletes) FILTER (WHERE NOT is_late) OVER earlier, 0) = 0";
    if (!self->own_sequence)
        return "coalesce(lag(deletes) OVER earlier = 0, found)";
    /* The last bit of the greatest number tells whether the latest of those rows deleted. */
    return "coalesce(max(2 * place + deletes) FILTER (WHERE NOT is_late) OVER earlier % 2 = 0, "
           "found)";
}

/* A row is late if its key has had a greater sequence value. */
static void add_judged(struct wording *self)
{
    const struct write_request *request = self->request;
    struct buffer *sql = &self->sql;
    const char *late = "false";
    const char *window = arena_printf(self->arena,
                                      "WINDOW earlier AS (PARTITION BY %s ORDER BY place ROWS "
                                      "BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)",
                                      self->keys);

    if (self->own_sequence) {
        const char *bar = sequence_bar(self);

        late = arena_printf(self->arena, "coalesce(%s < %s, %s IS NOT NULL)", self->own_sequence,
                            bar, bar);
    }
    buffer_printf(sql, "timed AS (SELECT *, %s AS is_late FROM seen %s), ", late, window);
    buffer_printf(sql, "placed AS (SELECT *, %s AS existed FROM timed %s), ", existence(self),
                  window);
    buffer_add_string(sql, "judged AS MATERIALIZED (SELECT *, CASE");
    if (request->on_conflict != CONFLICT_MERGE)
        buffer_printf(sql, " WHEN existed AND deletes = 0 THEN '%s'",
                      request->on_conflict == CONFLICT_IGNORE ? "ignore" : "conflict");
    buffer_add_string(sql, " WHEN is_late THEN 'late'");
    if (self->merge->traits->may_hide_rows)
        buffer_add_string(sql, " WHEN deletes = 1 AND NOT existed THEN 'unseen'");
    if (request->new_key_reason)
        buffer_add_string(sql, " WHEN deletes = 0 AND NOT existed THEN 'new'");
    buffer_add_string(sql, " ELSE 'apply' END AS verdict FROM placed), ");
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
    else if ((is_least || rule == MERGE_MAX) && type_is_binary(type)) /* bytea has no min() */
        buffer_printf(&self->sql,
                      "first_value(c%zu) OVER (whole ORDER BY c%zu %s NULLS LAST) AS c%zu, ", place,
                      place, is_least ? "ASC" : "DESC", place);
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

static bool is_updated(const struct wording *self, size_t place)
{
    return self->request->columns[place].merge != MERGE_KEEP &&
           self->request->on_conflict == CONFLICT_MERGE;
}

static void describe_updates(struct wording *self)
{
    struct buffer names = { 0 }, stored = { 0 }, values = { 0 };

    for (size_t i = 0; i < self->request->column_count; i++) {
        const char *comma = names.length ? ", " : "";

        if (!is_updated(self, i))
            continue;
        buffer_printf(&names, "%s%s", comma, name_at(self, i));
        buffer_printf(&stored, "%st.%s", comma, name_at(self, i));
        buffer_printf(&values, "%s%s", comma, merged_value(self, i));
    }
    self->updated = buffer_finish(&names, self->arena).bytes;
    self->old_values = buffer_finish(&stored, self->arena).bytes;
    self->new_values = buffer_finish(&values, self->arena).bytes;
}

/* All of an INSERT up to its FROM. */
static void add_insert(struct wording *self)
{
    struct buffer *sql = &self->sql;

    buffer_printf(sql, "INSERT INTO %s (", self->table);
    for (size_t i = 0; i < self->request->column_count; i++)
        buffer_printf(sql, "%s%s", i ? ", " : "", name_at(self, i));
    buffer_add_string(sql, ") OVERRIDING SYSTEM VALUE SELECT ");
    for (size_t i = 0; i < self->request->column_count; i++)
        buffer_printf(sql, "%sc%zu", i ? ", " : "", i);
}

/* The insert reads the count of the delete, so that it comes after that. */
static void add_changes(struct wording *self)
{
    const struct write_request *request = self->request;
    struct buffer *sql = &self->sql;
    bool is_counted = self->merge->traits->is_special;

    if (request->deletes)
        buffer_printf(sql,
                      "gone AS (DELETE FROM %s t USING reduced r WHERE " DELETES " AND %s "
                      "RETURNING r.place), ",
                      self->table, self->match);
    if (*self->updated)
        buffer_printf(sql,
                      "changed AS (UPDATE %s t SET (%s) = ROW(%s) FROM reduced r WHERE " UPDATES
                      " AND %s%s), ",
                      self->table, self->updated, self->new_values, self->match,
                      is_counted ? " RETURNING r.place" : "");
    buffer_add_string(sql, "added AS (");
    add_insert(self);
    buffer_printf(sql, " FROM reduced r WHERE " INSERTS "%s ORDER BY place%s), ",
                  request->deletes ? " AND (SELECT count(*) FROM gone) >= 0" : "",
                  is_counted ? " RETURNING 1" : "");
}

/*
 * The changes that were due, and those that happened. Only a special table can tell them apart. A
 * trigger may skip an update that would change nothing, and that loses nothing.
 */
static void add_effect(struct wording *self)
{
    const struct table_traits *traits = self->merge->traits;
    struct buffer *sql = &self->sql;

    if (!traits->is_special) {
        buffer_add_string(sql, "0, 0");
        return;
    }
    buffer_printf(sql,
                  "(SELECT count(*) FILTER (WHERE " DELETES ") + count(*) FILTER (WHERE " INSERTS
                  ")%s FROM reduced r), 0",
                  *self->updated ? " + count(*) FILTER (WHERE " UPDATES ")" : "");
    if (self->request->deletes)
        buffer_add_string(sql, " + (SELECT count(DISTINCT place) FROM gone)");
    if (*self->updated) {
        buffer_add_string(sql, " + (SELECT count(DISTINCT place) FROM (TABLE changed");
        if (traits->has_triggers && !traits->has_row_security)
            buffer_printf(sql,
                          " UNION ALL SELECT r.place FROM reduced r JOIN %s t ON %s WHERE " UPDATES
                          " AND ROW(%s)::text = ROW(%s)::text",
                          self->table, self->match, self->old_values, self->new_values);
        buffer_add_string(sql, ") places)");
    }
    buffer_add_string(sql, " + (SELECT count(*) FROM added)");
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

static struct wording start_wording(const struct merge *merge, struct arena *arena)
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
    describe_updates(&self);
    return self;
}

const char *merge_statement(const struct merge *merge, struct arena *arena)
{
    struct wording self = start_wording(merge, arena);

    add_seen(&self);
    add_judged(&self);
    add_reduced(&self);
    add_changes(&self);
    if (self.sequence)
        add_tombstones(&self);
    buffer_printf(&self.sql,
                  "refused AS (INSERT INTO %s_refused SELECT place, verdict, input, line, raw FROM "
                  "judged WHERE verdict IN ('conflict', 'new', 'unseen'))",
                  merge->stage);
    buffer_add_string(&self.sql,
                      " SELECT count(*) FILTER (WHERE deletes = 0 AND existed AND verdict IN "
                      "('apply', 'late')), count(*) FILTER (WHERE verdict = 'ignore'), ");
    add_effect(&self);
    buffer_add_string(&self.sql, " FROM judged");
    return buffer_finish(&self.sql, arena).bytes;
}

const char *insert_statement(const struct merge *merge, struct arena *arena)
{
    struct wording self = start_wording(merge, arena);

    add_insert(&self);
    buffer_printf(&self.sql, " FROM %s WHERE place >= $1 AND place < $2 ORDER BY place",
                  merge->stage);
    return buffer_finish(&self.sql, arena).bytes;
}

static const char *resulting_value(const struct wording *self, const struct pg_column *column)
{
    const char *name = quoted_name(self->arena, column->name);

    for (size_t i = 0; i < self->request->column_count; i++) {
        if (self->merge->columns[i] != column)
            continue;
        if (is_updated(self, i))
            return merged_value(self, i);
        return arena_printf(self->arena, "CASE WHEN t.ctid IS NULL THEN r.c%zu ELSE t.%s END", i,
                            name);
    }
    return arena_printf(self->arena, "t.%s", name);
}

const char *merged_rows_query(const struct merge *merge, struct arena *arena)
{
    struct wording self = start_wording(merge, arena);

    buffer_printf(
        &self.sql,
        "SELECT r.place AS lade_place, (SELECT ROW(%s)::text FROM (SELECT r.*) own) AS lade_key",
        self.keys);
    for (size_t i = 0; i < merge->all_columns->count; i++) {
        const struct pg_column *column = &merge->all_columns->items[i];

        buffer_printf(&self.sql, ", %s AS %s", resulting_value(&self, column),
                      quoted_name(arena, column->name));
    }
    buffer_printf(&self.sql, " FROM %s r LEFT JOIN %s t ON %s WHERE r.deletes = 0", merge->stage,
                  self.table, self.match);
    return buffer_finish(&self.sql, arena).bytes;
}
