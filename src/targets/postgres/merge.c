#include "targets/postgres/merge.h"

#include "targets/postgres/refusal.h"
#include "targets/postgres/replica_identity.h"
#include "targets/sql/records.h"

#define OUT_OF_RANGE "22003"

struct merging {
    const struct merge *merge;
    struct link *link;
    struct arena arena;
    const char *statement;
    struct conflict_counts applied; /* by the latest statement, which may yet be rolled back */
    struct names key_constraints;   /* listed once a row is refused */
    bool is_indexed;
};

static bool insert_range(const struct merging *self, const char *first, const char *end,
                         struct effect *effect, struct lade_error *err)
{
    struct arena arena = { 0 };
    const char *count = arena_printf(
        &arena, "SELECT count(*) FROM %s WHERE place >= $1 AND place < $2", self->merge->stage);
    PGresult *staged = NULL, *inserted = NULL;
    bool ok = link_query(self->link, count, PASS(first, end), &staged, err) &&
              link_query(self->link, self->statement, PASS(first, end), &inserted, err);

    if (ok)
        *effect = (struct effect){ .expected = (uint64_t)cell_number(staged, 0, 0),
                                   .counted = rows_affected(inserted) };
    PQclear(staged);
    PQclear(inserted);
    arena_free(&arena);
    return ok;
}

static bool merge_range(struct merging *self, const char *first, const char *end,
                        struct effect *effect, struct lade_error *err)
{
    PGresult *counts;

    if (!link_query(self->link, self->statement,
                    PASS(first, end, self->merge->request->table->name), &counts, err))
        return false;
    self->applied.merged = (uint64_t)cell_number(counts, 0, 0);
    self->applied.ignored = (uint64_t)cell_number(counts, 0, 1);
    effect->expected = (uint64_t)cell_number(counts, 0, 2);
    effect->counted = (uint64_t)cell_number(counts, 0, 3);
    PQclear(counts);
    return true;
}

/* Once the stage is read in parts, it needs an index. That must be made outside any savepoint. */
static bool index_stage(struct merging *self, struct lade_error *err)
{
    if (self->is_indexed)
        return true;
    self->is_indexed = true;
    return link_run(self->link,
                    arena_printf(&self->arena, "CREATE INDEX ON %s (place)", self->merge->stage),
                    NONE, err);
}

static bool apply(void *context, uint64_t first, uint64_t end, struct effect *effect,
                  struct lade_error *err)
{
    struct merging *self = context;
    const struct merge *merge = self->merge;
    struct arena arena = { 0 };
    const char *from = arena_digits(&arena, (int64_t)first),
               *to = arena_digits(&arena, (int64_t)end);
    bool ok = merge->only_inserts ? insert_range(self, from, to, effect, err)
                                  : merge_range(self, from, to, effect, err);

    effect->may_be_routed = merge->traits->has_triggers || merge->traits->insert_rule;
    if (!ok && !link_blames_row(self->link))
        hint_grants(merge->schema, merge->request->table->name, err);
    arena_free(&arena);
    return ok;
}

static void keep(void *context)
{
    const struct merging *self = context;

    if (self->merge->request->conflicts)
        conflict_counts_add(self->merge->request->conflicts, &self->applied);
}

/* The row's input, line and record are its first three columns. */
static struct origin origin_at(const PGresult *rows, int row, struct arena *arena)
{
    size_t length;
    unsigned char *raw = PQunescapeBytea((const unsigned char *)cell_string(rows, row, 2), &length);
    struct origin origin = { (uint64_t)cell_number(rows, row, 1),
                             arena_text(arena, (struct text){ (char *)raw, length }) };

    PQfreemem(raw);
    return origin;
}

static bool is_sum_overflow(const struct write_request *request, const struct link *fault)
{
    return request->table->model == MODEL_AGGREGATE &&
           (strcmp(fault->state, OUT_OF_RANGE) == 0 ||
            text_starts_with(text_of(fault->constraint), TEXT("lade: ")));
}

static bool fail_at_row(const struct write_request *request, const PGresult *row,
                        const struct link *fault, struct lade_error *err)
{
    if (is_sum_overflow(request, fault)) {
        struct lade_error server = *err;

        error_set(err, ERROR_DATA, "a sum is out of range for its column; %s", server.cause);
        error_hint(err, "Give the column a wider type.");
    }
    if (request->locate)
        request->locate(request->context, (size_t)cell_number(row, 0, 0),
                        (uint64_t)cell_number(row, 0, 1), err);
    return false;
}

/* The row leaves the stage, since a dry run is followed by another over the same range. */
static bool refuse(void *context, uint64_t place, const struct link *fault, struct lade_error *err)
{
    struct merging *self = context;
    const struct merge *merge = self->merge;
    const struct write_request *request = merge->request;
    struct arena arena = { 0 };
    const char *take = arena_printf(
        &arena, "DELETE FROM %s WHERE place = $1 RETURNING input, line, raw", merge->stage);
    PGresult *row = NULL;
    bool ok = link_query(self->link, take, PASS(arena_digits(&arena, (int64_t)place)), &row, err);

    if (ok && !self->key_constraints.count)
        ok = list_key_constraints(merge->schema, request->table, &self->arena,
                                  &self->key_constraints, err);
    /* Without a row, a statement trigger has refused the statement as such. */
    if (ok && !PQntuples(row))
        ok = false;
    else if (ok && (!merge->may_reject || is_sum_overflow(request, fault)))
        ok = fail_at_row(request, row, fault, err);
    else if (ok)
        ok = reject_refused(request, &self->key_constraints, (size_t)cell_number(row, 0, 0),
                            origin_at(row, 0, &arena), fault, err);
    PQclear(row);
    arena_free(&arena);
    return ok;
}

static bool pass_on_row(const struct write_request *request, const PGresult *page, int row,
                        struct lade_error *err)
{
    struct arena arena = { 0 };
    const char *verdict = cell_string(page, row, 3);
    size_t input = (size_t)cell_number(page, row, 0);
    struct reject reject = { origin_at(page, row, &arena), .reason = request->new_key_reason };

    if (strcmp(verdict, "unseen") == 0) {
        reject.reason = "the key to delete is not among the rows that the table's policies show";
        reject.hint = "It is absent or hidden, and lade cannot tell which.";
    }
    bool ok = strcmp(verdict, "conflict") == 0 ? reject_conflict(request, input, reject.origin, err)
                                               : reject_row(request, input, &reject, err);

    arena_free(&arena);
    return ok;
}

/* Those that the merge statement itself has turned down. */
static bool pass_on_rejects(struct merging *self, struct lade_error *err)
{
    const char *declare = arena_printf(&self->arena,
                                       "DECLARE lade_refused CURSOR FOR SELECT input, line, raw, "
                                       "verdict FROM %s_refused ORDER BY place",
                                       self->merge->stage);
    bool ok = link_run(self->link, declare, NONE, err);

    for (bool has_more = true; ok && has_more;) {
        PGresult *page = NULL;

        ok = link_query(self->link, "FETCH 256 FROM lade_refused", NONE, &page, err);
        for (int row = 0; ok && row < PQntuples(page); row++)
            ok = pass_on_row(self->merge->request, page, row, err);
        has_more = PQntuples(page);
        PQclear(page);
    }
    return ok && link_run(self->link, "CLOSE lade_refused", NONE, err);
}

/* With a NULL key no index may help, and then a loop within a loop would never end. */
static bool prepare_merge(struct merging *self, struct lade_error *err)
{
    const struct merge *merge = self->merge;
    const struct write_request *request = merge->request;
    bool has_null_key = false;

    for (size_t i = 0; i < request->column_count; i++)
        has_null_key |= merge->has_nulls[i];
    /* Two merges into one table would each miss the other's new keys. */
    if (!sql_hold_records(&merge->schema->txn, request->table->name, err))
        return false;
    if ((request->on_conflict == CONFLICT_MERGE || request->deletes) &&
        !replica_identity_ensure(merge->schema, request->table, err))
        return false;
    return link_run(self->link,
                    arena_printf(&self->arena,
                                 "ANALYZE %s; SET LOCAL enable_nestloop = %s; SET LOCAL work_mem = "
                                 "'64MB'",
                                 merge->stage, has_null_key ? "off" : "DEFAULT"),
                    NONE, err);
}

/* Each suspect goes alone, so that it meets the table as the rows before it have left it. */
static bool apply_around_suspects(struct merging *self, struct bisection *bisection,
                                  struct lade_error *err)
{
    const struct merge *merge = self->merge;
    const char *next_sql = arena_printf(
        &self->arena, "SELECT min(place) FROM %s_suspects WHERE place >= $1", merge->stage);

    for (uint64_t first = 0; first < merge->rows;) {
        struct arena arena = { 0 };
        PGresult *row = NULL;
        bool ok =
            link_query(self->link, next_sql, PASS(arena_digits(&arena, (int64_t)first)), &row, err);
        uint64_t suspect = cell_string(row, 0, 0) ? (uint64_t)cell_number(row, 0, 0) : merge->rows;
        uint64_t end = MIN(suspect + 1, merge->rows);

        PQclear(row);
        arena_free(&arena);
        if (!ok || !bisect_apply(bisection, first, suspect, err))
            return false;
        if (!bisect_apply(bisection, suspect, end, err))
            return false;
        first = end;
    }
    return true;
}

static bool apply_all(struct merging *self, struct lade_error *err)
{
    const struct merge *merge = self->merge;
    struct bisection bisection = {
        self->link, apply, keep, refuse, .context = self, .counts = merge->request->conflicts
    };
    bool is_done = false, has_suspects = false;

    if (merge->traits->refers_to_itself) {
        if (!index_stage(self, err) || !self_reference_apply(merge, &bisection, &is_done, err))
            return false;
        if (is_done)
            return true;
    }
    if (!suspects_list(merge, &has_suspects, err))
        return false;
    if (has_suspects)
        return index_stage(self, err) && apply_around_suspects(self, &bisection, err);
    if (!bisect_try(&bisection, 0, merge->rows, &is_done, err))
        return false;
    return is_done || (index_stage(self, err) && bisect(&bisection, 0, merge->rows, err));
}

bool merge_run(const struct merge *merge, struct lade_error *err)
{
    struct merging self = { merge, .link = &merge->schema->link };
    bool ok;

    if (merge->only_inserts) {
        self.statement = insert_statement(merge, &self.arena);
        ok = apply_all(&self, err);
    } else {
        self.statement = merge_statement(merge, &self.arena);
        ok = prepare_merge(&self, err) && apply_all(&self, err) && pass_on_rejects(&self, err);
    }
    arena_free(&self.arena);
    return ok;
}
