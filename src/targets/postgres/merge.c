#include "targets/postgres/merge.h"

#include "targets/postgres/refusal.h"
#include "targets/sql/records.h"

#define OUT_OF_RANGE "22003"

static bool prepare(struct staged_merge *staged, struct lade_error *err)
{
    struct merge *merge = (struct merge *)staged;
    const struct write_request *request = staged->request;
    bool has_null_key = false;

    if (staged->only_inserts) {
        merge->statement = insert_statement(merge, merge->arena);
        return true;
    }
    merge->statement = merge_statement(merge, merge->arena);
    /* Two merges into one table would each miss the other's new keys. */
    if (!sql_hold_records(&merge->schema->txn, request->table->name, err))
        return false;
    if ((request->on_conflict == CONFLICT_MERGE || request->deletes) &&
        !replica_identity_ensure(merge->schema, request->table, err))
        return false;
    /* With a NULL key no index may help, and then a loop within a loop would never end. */
    for (size_t i = 0; i < request->column_count; i++)
        has_null_key |= staged->has_nulls[i];
    const char *tune = arena_printf(
        merge->arena, "ANALYZE %s; SET LOCAL enable_nestloop = %s; SET LOCAL work_mem = '64MB'",
        staged->stage, has_null_key ? "off" : "DEFAULT");

    return link_run(&merge->schema->link, tune, NONE, err);
}

static bool insert_range(const struct merge *merge, const char *first, const char *end,
                         struct effect *effect, struct lade_error *err)
{
    struct link *link = &merge->schema->link;
    struct arena arena = { 0 };
    const char *count = arena_printf(
        &arena, "SELECT count(*) FROM %s WHERE place >= $1 AND place < $2", merge->base.stage);
    PGresult *staged = NULL, *inserted = NULL;
    bool ok = link_query(link, count, PASS(first, end), &staged, err);

    ok = ok && link_query(link, merge->statement, PASS(first, end), &inserted, err);
    if (ok)
        *effect = (struct effect){ .expected = (uint64_t)cell_number(staged, 0, 0),
                                   .counted = rows_affected(inserted) };
    PQclear(staged);
    PQclear(inserted);
    arena_free(&arena);
    return ok;
}

static bool merge_range(const struct merge *merge, const char *first, const char *end,
                        struct conflict_counts *counts, struct effect *effect,
                        struct lade_error *err)
{
    PGresult *row;

    if (!link_query(&merge->schema->link, merge->statement,
                    PASS(first, end, merge->base.request->table->name), &row, err))
        return false;
    counts->merged = (uint64_t)cell_number(row, 0, 0);
    counts->ignored = (uint64_t)cell_number(row, 0, 1);
    effect->expected = (uint64_t)cell_number(row, 0, 2);
    effect->counted = (uint64_t)cell_number(row, 0, 3);
    PQclear(row);
    return true;
}

static bool apply(struct staged_merge *staged, uint64_t first, uint64_t end,
                  struct conflict_counts *counts, struct effect *effect, struct lade_error *err)
{
    const struct merge *merge = (struct merge *)staged;
    struct arena arena = { 0 };
    const char *from = arena_digits(&arena, (int64_t)first),
               *to = arena_digits(&arena, (int64_t)end);
    bool ok = staged->only_inserts ? insert_range(merge, from, to, effect, err)
                                   : merge_range(merge, from, to, counts, effect, err);

    effect->may_be_routed = merge->traits->has_triggers || merge->traits->insert_rule;
    if (!ok && !link_blames_row(&merge->schema->link))
        hint_grants(merge->schema, staged->request->table->name, err);
    arena_free(&arena);
    return ok;
}

static bool index_stage(struct staged_merge *staged, struct lade_error *err)
{
    const struct merge *merge = (struct merge *)staged;

    return link_run(&merge->schema->link,
                    arena_printf(merge->arena, "CREATE INDEX ON %s (place)", staged->stage), NONE,
                    err);
}

/* The row's input, line and record are its first three columns. */
static struct staged_row row_at(const PGresult *rows, int row, struct arena *arena)
{
    size_t length;
    unsigned char *raw = PQunescapeBytea((const unsigned char *)cell_string(rows, row, 2), &length);
    struct origin origin = { (uint64_t)cell_number(rows, row, 1),
                             arena_text(arena, (struct text){ (char *)raw, length }) };

    PQfreemem(raw);
    return (struct staged_row){ (size_t)cell_number(rows, row, 0), origin };
}

static bool take_row(struct staged_merge *staged, uint64_t place, struct arena *arena,
                     struct staged_row *out, bool *found, struct lade_error *err)
{
    struct merge *merge = (struct merge *)staged;
    const char *take = arena_printf(
        arena, "DELETE FROM %s WHERE place = $1 RETURNING input, line, raw", staged->stage);
    PGresult *row;

    if (!link_query(&merge->schema->link, take, PASS(arena_digits(arena, (int64_t)place)), &row,
                    err))
        return false;
    *found = PQntuples(row) > 0;
    if (*found)
        *out = row_at(row, 0, arena);
    PQclear(row);
    if (merge->key_constraints.count)
        return true;
    return list_key_constraints(merge->schema, staged->request->table, merge->arena,
                                &merge->key_constraints, err);
}

/* lade's own CHECKs bound the sums that the server keeps in a wider type. */
static bool is_out_of_range(const struct row_fault *fault)
{
    return strcmp(fault->state, OUT_OF_RANGE) == 0 ||
           text_starts_with(text_of(fault->constraint), TEXT("lade: "));
}

static bool reject(struct staged_merge *staged, const struct staged_row *row,
                   const struct row_fault *fault, struct lade_error *err)
{
    return reject_refused(staged->request, &((struct merge *)staged)->key_constraints, row, fault,
                          err);
}

static bool reject_page(const struct write_request *request, const PGresult *page,
                        struct lade_error *err)
{
    bool ok = true;

    for (int i = 0; ok && i < PQntuples(page); i++) {
        struct arena arena = { 0 };
        const struct staged_row row = row_at(page, i, &arena);

        ok = reject_by_verdict(request, &row, cell_string(page, i, 3), err);
        arena_free(&arena);
    }
    return ok;
}

static bool scan_refused(struct staged_merge *staged, struct lade_error *err)
{
    const struct merge *merge = (struct merge *)staged;
    struct link *link = &merge->schema->link;
    const char *declare = arena_printf(merge->arena,
                                       "DECLARE lade_refused CURSOR FOR SELECT input, line, raw, "
                                       "verdict FROM %s_refused ORDER BY place",
                                       staged->stage);
    bool ok = link_run(link, declare, NONE, err);

    for (bool has_more = true; ok && has_more;) {
        PGresult *page = NULL;

        ok = link_query(link, "FETCH 256 FROM lade_refused", NONE, &page, err);
        ok = ok && reject_page(staged->request, page, err);
        has_more = PQntuples(page);
        PQclear(page);
    }
    return ok && link_run(link, "CLOSE lade_refused", NONE, err);
}

bool postgres_merge(struct merge *merge, struct lade_error *err)
{
    static const struct merge_driver driver = {
        .prepare = prepare,
        .apply = apply,
        .index_stage = index_stage,
        .take_row = take_row,
        .is_out_of_range = is_out_of_range,
        .reject = reject,
        .scan_refused = scan_refused,
        .list_suspects = suspects_list,
        .next_suspect = suspects_next,
        .apply_self_references = self_reference_apply,
    };
    struct link_bisection bisection = link_bisection_new(&merge->schema->link);

    return merge_run(&driver, &merge->base, &bisection.base, err);
}
