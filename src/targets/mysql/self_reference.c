/*
 * The server tests a foreign key for each row as it goes in. So where a row refers to a later one,
 * that is moved before it. Only the first row of a key moves, which keeps each key's rows in order.
 * Rows that refer to each other in a circle have no such order, and are refused.
 */
#include <inttypes.h>

#include "base/paged.h"
#include "targets/mysql/inserter.h"
#include "targets/mysql/merge.h"
#include "targets/mysql/writing.h"

#define PAGE_ROWS 20000

static size_t staged_number(const struct write_request *request, const char *name)
{
    const size_t index = table_find_column(request->table, name);

    for (size_t i = 0; i < request->column_count; i++)
        if (request->columns[i].index == index)
            return i;
    return NOT_FOUND;
}

bool my_list_self_keys(struct my_database *database, const struct write_request *request,
                       struct arena *arena, struct my_self_keys *out, struct lade_error *err)
{
    const char *sql = arena_printf(
        arena,
        "SELECT constraint_name, column_name, referenced_column_name"
        " FROM information_schema.key_column_usage WHERE table_schema = DATABASE() AND %s"
        " AND referenced_table_schema = table_schema AND referenced_table_name = table_name"
        " ORDER BY 1",
        my_is_named(database, "table_name", request->table->name, arena));
    struct my_result pairs;

    if (!my_query(&database->link, sql, arena, &pairs, err))
        return false;
    for (size_t first = 0, end = 0; first < pairs.rows; first = end) {
        struct my_self_key key = { 0 };
        bool is_whole = true;

        for (; end < pairs.rows && !strcmp(my_cell(&pairs, end, 0), my_cell(&pairs, first, 0));
             end++) {
            const struct my_reference pair = { staged_number(request, my_cell(&pairs, end, 1)),
                                               staged_number(request, my_cell(&pairs, end, 2)) };

            is_whole = is_whole && pair.from != NOT_FOUND && pair.to != NOT_FOUND;
            *LIST_PUSH(arena, &key.pairs) = pair;
        }
        if (is_whole)
            *LIST_PUSH(arena, out) = key;
    }
    return true;
}

/* What is known of a place. A place stands as its number plus one, so that 0 is none. */
struct node {
    uint64_t is_seen;
    uint64_t waiter;    /* the row that is to follow once this one has its new place */
    uint64_t parents[]; /* for each foreign key */
};

struct ordering {
    struct my_merge *merge;
    struct my_link *link;
    struct arena *arena;
    struct paged *nodes;
    size_t node_size;
    bool refers_forward;
};

static struct node *node_at(const struct ordering *self, uint64_t place)
{
    paged_pass(1);
    return (struct node *)((char *)self->nodes->bytes + place * self->node_size);
}

/* Makes a table of the first row with each value, and gives the test that c refers to its row p. */
static bool list_parents(const struct ordering *self, const struct my_self_key *key,
                         const char **table, const char **match, struct lade_error *err)
{
    struct arena *arena = self->arena;
    struct names from = { 0 }, to = { 0 };

    for (size_t i = 0; i < key->pairs.count; i++) {
        const char *child = arena_printf(arena, "c%zu", key->pairs.items[i].from);
        const char *parent = arena_printf(arena, "c%zu", key->pairs.items[i].to);

        *LIST_PUSH(arena, &from) = child;
        *LIST_PUSH(arena, &to) = parent;
    }
    const char *values = sql_join(&to, ", ", arena);
    /* The last bit tells whether that row deletes. */
    const char *select =
        arena_printf(arena, "SELECT min(2 * place + deletes) AS turn, %s FROM %s GROUP BY %s",
                     values, self->merge->base.stage, values);

    *match = arena_printf(arena, "(%s) = (%s) AND turn %% 2 = 0",
                          sql_quote_list(&my_dialect, "c.", &from, arena),
                          sql_quote_list(&my_dialect, "p.", &to, arena));
    return my_create_temporary(self->merge->database,
                               arena_printf(arena, "PRIMARY KEY (turn), KEY (%s)", values), select,
                               arena, table, err);
}

static bool read_references(struct ordering *self, size_t key, struct lade_error *err)
{
    const struct staged_merge *staged = &self->merge->base;
    const char *parents, *match;
    bool ok = list_parents(self, &self->merge->self_keys.items[key], &parents, &match, err);

    for (uint64_t first = 0; ok && first < staged->rows; first += PAGE_ROWS) {
        struct arena arena = { 0 };
        struct my_result page;
        const char *sql =
            arena_printf(&arena,
                         "SELECT place, turn DIV 2 FROM %s c STRAIGHT_JOIN %s p ON %s WHERE"
                         " deletes = 0 AND place >= %" PRIu64 " AND place < %" PRIu64,
                         staged->stage, parents, match, first, first + PAGE_ROWS);

        ok = my_query(self->link, sql, &arena, &page, err);
        for (size_t row = 0; ok && row < page.rows; row++) {
            const uint64_t child = (uint64_t)my_cell_number(&page, row, 0);
            const uint64_t parent = (uint64_t)my_cell_number(&page, row, 1);

            node_at(self, child)->parents[key] = parent + 1;
            self->refers_forward |= parent > child;
        }
        arena_free(&arena);
    }
    return ok;
}

static uint64_t unseen_parent(const struct ordering *self, const struct node *node)
{
    for (size_t key = 0; key < self->merge->self_keys.count; key++)
        if (node->parents[key] && !node_at(self, node->parents[key] - 1)->is_seen)
            return node->parents[key];
    return 0;
}

/* Depth first: a row gets its new place once all that it refers to have theirs. */
static bool write_order(const struct ordering *self, const char *moves, struct lade_error *err)
{
    struct my_inserter inserter = { self->link, .head = arena_printf(
                                                    self->arena, "INSERT INTO %s VALUES ", moves) };
    struct buffer move = { 0 };
    uint64_t next_place = 0;
    bool ok = true;

    for (uint64_t start = 0; ok && start < self->merge->base.rows; start++) {
        for (uint64_t at = node_at(self, start)->is_seen ? 0 : start + 1; ok && at;) {
            struct node *node = node_at(self, at - 1);

            node->is_seen = true;
            const uint64_t parent = unseen_parent(self, node);

            if (parent) {
                node_at(self, parent - 1)->waiter = at;
                at = parent;
                continue;
            }
            move.length = 0;
            buffer_printf(&move, "%" PRIu64 ",%" PRIu64, next_place++, at - 1);
            ok = my_inserter_add(&inserter, buffer_text(&move), err);
            at = node->waiter;
        }
    }
    buffer_free(&move);
    return my_inserter_finish(&inserter, ok, err);
}

static bool restage(const struct ordering *self, struct lade_error *err)
{
    struct my_merge *merge = self->merge;
    struct arena *arena = self->arena;
    struct names columns = my_stage_columns(merge, arena);
    const char *old_stage = merge->base.stage, *names = sql_join(&columns, ", ", arena), *moves;

    if (!my_create_temporary(merge->database, "new_place bigint PRIMARY KEY, old_place bigint",
                             NULL, arena, &moves, err))
        return false;
    if (!write_order(self, moves, err) || !my_create_stage(merge, err))
        return false;
    columns.items[names_find(&columns, "place")] = "new_place";
    return my_run(self->link,
                  arena_printf(arena,
                               "INSERT INTO %s (%s) SELECT %s FROM %s STRAIGHT_JOIN %s"
                               " ON place = old_place",
                               merge->base.stage, names, sql_join(&columns, ", ", arena), moves,
                               old_stage),
                  err);
}

bool my_put_parents_first(struct staged_merge *staged, struct bisection *bisection, bool *is_done,
                          struct lade_error *err)
{
    struct my_merge *merge = (struct my_merge *)staged;
    struct ordering self = { merge, &merge->database->link, merge->arena,
                             .node_size =
                                 sizeof(struct node) + merge->self_keys.count * sizeof(uint64_t) };
    bool ok = paged_open(staged->rows * self.node_size, &self.nodes, err);

    (void)bisection;
    *is_done = false;
    for (size_t key = 0; ok && key < merge->self_keys.count; key++)
        ok = read_references(&self, key, err);
    if (ok && self.refers_forward)
        ok = restage(&self, err);
    paged_close(self.nodes);
    return ok;
}
