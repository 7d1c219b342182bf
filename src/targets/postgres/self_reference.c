/*
 * The server tests a foreign key at the end of each statement, so rows that refer to later ones
 * must go in together. Bad rows are therefore found by dry runs, and taken out of the stage, until
 * the statement passes for all that are left.
 *
 * An action such as ON DELETE CASCADE also runs at the end, and would hit rows that came after the
 * delete. So a statement ends after each delete whose key a later row refers to.
 */
#include <assert.h>
#include <inttypes.h>

#include "targets/postgres/dependents.h"
#include "targets/postgres/merge.h"
#include "targets/postgres/refusal.h"

#define NO_PARENT "23503"
#define EXCLUDED "23P01"

/* A foreign key whose columns the stage has, on both sides. */
struct self_key {
    const char *name;
    bool acts_on_delete;
    bool sees_all_rows; /* lade can tell which keys are stored */
    /* Conditions on the staged rows c, p and o, and the stored row t. */
    const char *is_set;        /* c refers to something */
    const char *staged_parent; /* c refers to the key of p */
    const char *stored_parent; /* c refers to the key of t */
    const char *stored_child;  /* t refers to the key of p */
    const char *same_staged;   /* o has the key of p */
    const char *same_stored;   /* o has the key of t */
};

struct search {
    const struct merge *merge;
    struct link *link;
    struct arena arena;
    struct {
        struct self_key *items;
        size_t count;
    } keys;
    struct bisection *real;
    struct link_bisection dry;
    uint64_t first, end; /* the rows of the current statement */
    uint64_t refused;
    bool is_alone; /* the dry run's ranges go without the rows before them */
};

static size_t place_of(const struct merge *merge, const char *name)
{
    for (size_t i = 0; i < merge->base.request->column_count; i++)
        if (strcmp(merge->columns[i]->name, name) == 0)
            return i;
    return NOT_FOUND;
}

static void add_equality(const char **condition, const char *left, const char *right,
                         struct arena *arena)
{
    *condition = arena_printf(arena, "%s%s%s = %s", *condition ? *condition : "",
                              *condition ? " AND " : "", left, right);
}

/* The rows from `first` up to `end` are its pairs of columns. */
static void add_key(struct search *self, const PGresult *pairs, int first, int end)
{
    struct arena *arena = &self->arena;
    struct self_key key = { .name = arena_string(arena, cell_string(pairs, first, 0)),
                            .sees_all_rows = cell_number(pairs, first, 3),
                            .acts_on_delete = cell_number(pairs, first, 4),
                            .is_set = "c.deletes = 0" };

    for (int row = first; row < end; row++) {
        const char *from = cell_string(pairs, row, 1), *to = cell_string(pairs, row, 2);
        size_t child = place_of(self->merge, from), parent = place_of(self->merge, to);

        if (child == NOT_FOUND || parent == NOT_FOUND)
            return;
        const char *c_from = arena_printf(arena, "c.c%zu", child);
        const char *p_to = arena_printf(arena, "p.c%zu", parent);
        const char *o_to = arena_printf(arena, "o.c%zu", parent);
        const char *t_from = arena_printf(arena, "t.%s", quoted_name(arena, from));
        const char *t_to = arena_printf(arena, "t.%s", quoted_name(arena, to));

        key.is_set = arena_printf(arena, "%s AND %s IS NOT NULL", key.is_set, c_from);
        add_equality(&key.staged_parent, c_from, p_to, arena);
        add_equality(&key.stored_parent, c_from, t_to, arena);
        add_equality(&key.stored_child, t_from, p_to, arena);
        add_equality(&key.same_staged, o_to, p_to, arena);
        add_equality(&key.same_stored, o_to, t_to, arena);
    }
    *LIST_PUSH(arena, &self->keys) = key;
}

static bool list_keys(struct search *self, const char *table, struct lade_error *err)
{
    static const char sql[] = WITH_TABLES_BELOW
        "SELECT DISTINCT ON (conname, n) conname, child.attname, parent.attname,"
        " id = $1::regclass AND has_table_privilege(id, 'SELECT') AND NOT row_security_active(id),"
        " confdeltype NOT IN ('a', 'r')"
        " FROM below JOIN pg_constraint ON conrelid = id AND confrelid = id AND NOT "
        "condeferred,"
        " generate_subscripts(conkey, 1) n, pg_attribute child, pg_attribute parent"
        " WHERE child.attrelid = id AND child.attnum = conkey[n]"
        " AND parent.attrelid = id AND parent.attnum = confkey[n] ORDER BY conname, n, 4 DESC";
    PGresult *pairs;

    if (!link_query(self->link, sql, PASS(table), &pairs, err))
        return false;
    for (int first = 0, end = 0; first < PQntuples(pairs); first = end) {
        while (end < PQntuples(pairs) &&
               strcmp(cell_string(pairs, end, 0), cell_string(pairs, first, 0)) == 0)
            end++;
        add_key(self, pairs, first, end);
    }
    PQclear(pairs);
    return true;
}

static bool find_forward_reference(struct search *self, bool *found, struct lade_error *err)
{
    const char *stage = self->merge->base.stage, *row = NULL;

    if (!link_run(self->link, arena_printf(&self->arena, "ANALYZE %s", stage), NONE, err))
        return false;
    for (size_t i = 0; !row && i < self->keys.count; i++) {
        const struct self_key *key = &self->keys.items[i];
        /* With count(), the planner cannot bet on an early match and loop within a loop. */
        const char *sql =
            arena_printf(&self->arena,
                         "SELECT nullif(count(*), 0) FROM %s c WHERE %s AND EXISTS"
                         " (SELECT FROM %s p WHERE %s AND p.deletes = 0 AND p.place > c.place)",
                         stage, key->is_set, stage, key->staged_parent);

        if (!link_string(self->link, sql, NONE, &self->arena, &row, err))
            return false;
    }
    *found = row != NULL;
    return true;
}

/* Declares the cursor lade_ends, of the places where statements end. */
static bool list_ends(struct search *self, struct lade_error *err)
{
    const char *stage = self->merge->base.stage;
    struct buffer sql = { 0 };

    buffer_printf(
        &sql, "SET LOCAL cursor_tuple_fraction = 1; DECLARE lade_ends CURSOR FOR SELECT %" PRIu64,
        self->merge->base.rows);
    for (size_t i = 0; self->merge->base.request->deletes && i < self->keys.count; i++) {
        const struct self_key *key = &self->keys.items[i];

        if (key->acts_on_delete)
            buffer_printf(&sql,
                          " UNION SELECT place + 1 FROM %s p WHERE deletes = 1 AND EXISTS"
                          " (SELECT FROM %s c WHERE %s AND %s AND c.place > p.place)",
                          stage, stage, key->is_set, key->staged_parent);
    }
    buffer_add_string(&sql, " ORDER BY 1");
    return link_run(self->link, buffer_finish(&sql, &self->arena).bytes, NONE, err);
}

static bool next_statement(struct search *self, struct lade_error *err)
{
    PGresult *row;

    if (!link_query(self->link, "FETCH lade_ends", NONE, &row, err))
        return false;
    self->first = self->end;
    self->end = (uint64_t)cell_number(row, 0, 0);
    assert(self->end > self->first);
    PQclear(row);
    return true;
}

static const struct self_key *broken_key(const struct search *self, const struct row_fault *fault)
{
    for (size_t i = 0; strcmp(fault->state, NO_PARENT) == 0 && i < self->keys.count; i++)
        if (strcmp(self->keys.items[i].name, fault->constraint) == 0)
            return &self->keys.items[i];
    return NULL;
}

static bool apply(void *context, uint64_t first, uint64_t end, struct effect *effect,
                  struct lade_error *err)
{
    const struct bisection *real = ((struct search *)context)->real;

    return real->apply(real->context, first, end, effect, err);
}

static bool refuse(void *context, uint64_t place, const struct row_fault *fault,
                   struct lade_error *err)
{
    struct search *self = context;

    self->refused++;
    return self->real->refuse(self->real->context, place, fault, err);
}

/* A range may lack its parents. In a merge, an earlier row may also free a unique value for it. */
static bool excuses(void *context, const struct row_fault *fault)
{
    const struct search *self = context;
    bool frees_values = merge_may_reduce(&self->merge->base);
    bool is_taken = strcmp(fault->state, NOT_UNIQUE) == 0 || strcmp(fault->state, EXCLUDED) == 0;

    return broken_key(self, fault) || (self->is_alone && frees_values && is_taken);
}

/*
 * Refuses the rows that the query selects, until there are none: each row that goes may leave
 * others without their parent. The query reads `part`, the statement's rows, and `last`, those of
 * them that no later row for their key undoes. *err says why.
 */
static bool refuse_selected(struct search *self, const struct self_key *key, const char *select,
                            struct lade_error *err)
{
    struct buffer sql = { 0 };
    bool ok = true;

    /* The planner expects few rows of these joins, and would loop within a loop. */
    buffer_add_string(&sql, "SAVEPOINT lade_select; SET LOCAL enable_nestloop = off; ");
    buffer_printf(&sql,
                  "WITH part AS NOT MATERIALIZED (SELECT * FROM %s WHERE place >= %" PRIu64
                  " AND place < %" PRIu64 "),",
                  self->merge->base.stage, self->first, self->end);
    buffer_printf(&sql,
                  " last AS NOT MATERIALIZED (SELECT * FROM part p WHERE NOT EXISTS (SELECT FROM"
                  " part o WHERE %s AND o.place > p.place AND o.deletes != p.deletes)),"
                  " selected AS MATERIALIZED (%s) TABLE selected ORDER BY 1 LIMIT 50000",
                  key->same_staged, select);
    for (bool has_more = true; ok && has_more;) {
        PGresult *places = NULL;

        ok = link_query(self->link, buffer_string(&sql), NONE, &places, err) &&
             link_run(self->link, "ROLLBACK TO lade_select; RELEASE lade_select", NONE, err);
        for (int row = 0; ok && row < PQntuples(places); row++)
            ok = refuse(self, (uint64_t)cell_number(places, row, 0), &self->real->fault, err);
        has_more = PQntuples(places);
        PQclear(places);
    }
    buffer_free(&sql);
    return ok;
}

/* First the deletes of keys that other stored rows refer to, then the rows without a parent. */
static bool refuse_dangling(struct search *self, const struct self_key *key, const char *table,
                            struct lade_error *err)
{
    struct arena *arena = &self->arena;
    const char *stored =
        arena_printf(arena, "%s%s t", self->merge->traits->has_children ? "ONLY " : "", table);
    const char *deletes = arena_printf(
        arena,
        "SELECT place FROM last p WHERE deletes = 1 AND EXISTS (SELECT FROM %s WHERE %s"
        " AND NOT EXISTS (SELECT FROM part o WHERE %s))",
        stored, key->stored_child, key->same_stored);
    const char *orphans = arena_printf(
        arena,
        "SELECT place FROM part c WHERE %s AND NOT EXISTS (SELECT FROM last p WHERE p.deletes = 0"
        " AND %s) AND NOT EXISTS (SELECT FROM %s WHERE %s AND NOT EXISTS (SELECT FROM part o WHERE"
        " o.deletes = 1 AND %s))",
        key->is_set, key->staged_parent, stored, key->stored_parent, key->same_stored);

    if (!key->sees_all_rows)
        return true;
    if (self->merge->base.request->deletes && !refuse_selected(self, key, deletes, err))
        return false;
    return refuse_selected(self, key, orphans, err);
}

/* Finds the shortest run from the start that fails, and refuses its last row. */
static bool refuse_first_conflict(struct search *self, struct lade_error *err)
{
    struct row_fault fault = self->real->fault;
    struct lade_error why = *err;
    uint64_t passing = self->first, failing = self->end;

    self->is_alone = false;
    while (failing - passing > 1) {
        uint64_t middle = passing + (failing - passing) / 2;
        bool passed;

        if (!bisect_try(&self->dry.base, self->first, middle, &passed, err))
            return false;
        if (passed) {
            passing = middle;
        } else {
            failing = middle;
            fault = self->dry.base.fault;
            why = *err;
        }
    }
    *err = why;
    /* A missing parent hides that a row was ignored, so the search would blame the wrong row. */
    return !fault_is_no_effect(&fault) && refuse(self, passing, &fault, err);
}

/* After the whole has failed with *err. If no row can be blamed, so does this. */
static bool refuse_some(struct search *self, const char *table, struct lade_error *err)
{
    const struct self_key *key = broken_key(self, &self->real->fault);
    const struct lade_error why = *err;

    self->refused = 0;
    if (key)
        return refuse_dangling(self, key, table, err) && self->refused;
    self->is_alone = true;
    if (!bisect(&self->dry.base, self->first, self->end, err))
        return false;
    *err = why;
    return self->refused || refuse_first_conflict(self, err);
}

static bool apply_together(struct search *self, const char *table, struct lade_error *err)
{
    for (bool passed; bisect_try(self->real, self->first, self->end, &passed, err);) {
        if (passed)
            return true;
        if (!refuse_some(self, table, err))
            return false;
    }
    return false;
}

static bool run_search(struct search *self, bool *is_done, struct lade_error *err)
{
    const struct merge *merge = self->merge;
    const char *table = merge->base.table;
    bool refers_forward;

    if (!list_keys(self, table, err) || !find_forward_reference(self, &refers_forward, err))
        return false;
    if (!list_ends(self, err) || !next_statement(self, err))
        return false;
    *is_done = refers_forward || self->end < merge->base.rows;
    while (*is_done) {
        bool ok = refers_forward ? apply_together(self, table, err)
                                 : bisect_apply(self->real, self->first, self->end, err);

        if (!ok)
            return false;
        if (self->end == merge->base.rows)
            break;
        if (!next_statement(self, err))
            return false;
    }
    return link_run(self->link, "CLOSE lade_ends", NONE, err);
}

bool self_reference_apply(struct staged_merge *staged, struct bisection *bisection, bool *is_done,
                          struct lade_error *err)
{
    const struct merge *merge = (struct merge *)staged;
    struct search self = { merge, &merge->schema->link, .real = bisection };

    self.dry = link_bisection_new(self.link);
    self.dry.base.apply = apply;
    self.dry.base.refuse = refuse;
    self.dry.base.excuses = excuses;
    self.dry.base.context = &self;
    bool ok = run_search(&self, is_done, err);

    arena_free(&self.arena);
    return ok;
}
