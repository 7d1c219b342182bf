#include "targets/postgres/merge.h"

#include "targets/postgres/copier.h"
#include "targets/postgres/sifting.h"

struct merging {
    const struct merge *merge;
    struct link *link;
    struct arena arena;
    const char *statement;
};

bool merge_may_reject(const struct write_request *request)
{
    return request->table->foreign || request->on_conflict == CONFLICT_REJECT ||
           request->new_key_reason;
}

static bool apply(void *context, uint64_t first, uint64_t end, struct lade_error *err)
{
    const struct merging *self = context;
    const struct write_request *request = self->merge->request;
    struct arena arena = { 0 };
    PGresult *counts = NULL;
    bool ok = link_query(self->link, self->statement,
                         PASS(arena_digits(&arena, (int64_t)first),
                              arena_digits(&arena, (int64_t)end), request->table->name),
                         &counts, err) ||
              hint_grants(self->merge->schema, request->table->name, err);

    if (ok && request->conflicts) {
        request->conflicts->merged += (uint64_t)cell_number(counts, 0, 0);
        request->conflicts->ignored += (uint64_t)cell_number(counts, 0, 1);
    }
    PQclear(counts);
    arena_free(&arena);
    return ok;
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

/* In a table of lade's own, only a sum that overflows is expected here, and that fails the load. */
static bool refuse(void *context, uint64_t place, const struct link *fault, struct lade_error *err)
{
    const struct merging *self = context;
    const struct write_request *request = self->merge->request;
    struct arena arena = { 0 };
    PGresult *row = NULL;
    bool ok = link_query(self->link,
                         arena_printf(&arena, "SELECT input, line, raw FROM %s WHERE place = $1",
                                      self->merge->stage),
                         PASS(arena_digits(&arena, (int64_t)place)), &row, err);
    size_t input = (size_t)cell_number(row, 0, 0);

    if (ok && merge_may_reject(request)) {
        ok = reject_refused(request, input, origin_at(row, 0, &arena), fault, err);
    } else if (ok) {
        if (request->table->model == MODEL_AGGREGATE) {
            struct lade_error server = *err;

            error_set(err, ERROR_DATA, "a sum is out of range for its column; %s", server.cause);
            error_hint(err, "Give the column a wider type.");
        }
        if (request->locate)
            request->locate(request->context, input, (uint64_t)cell_number(row, 0, 1), err);
        ok = false;
    }
    PQclear(row);
    arena_free(&arena);
    return ok;
}

static bool pass_on_page(const struct write_request *request, const PGresult *page,
                         struct lade_error *err)
{
    for (int row = 0; row < PQntuples(page); row++) {
        struct arena arena = { 0 };
        bool is_conflict = cell_number(page, row, 3);
        struct reject reject = { origin_at(page, row, &arena),
                                 is_conflict ? request->table->keys.items[0] : NULL,
                                 .reason = is_conflict ? CONFLICT_REASON : request->new_key_reason,
                                 .hint = is_conflict ? CONFLICT_HINT : NULL };

        if (request->conflicts)
            request->conflicts->rejected += is_conflict;
        if (request->reject)
            request->reject(request->context, (size_t)cell_number(page, row, 0), &reject);
        arena_free(&arena);
        if (!request->reject)
            return error_set(err, ERROR_DATA, "%s", reject.reason);
    }
    return true;
}

static bool pass_on_rejects(struct merging *self, struct lade_error *err)
{
    const char *declare = arena_printf(&self->arena,
                                       "DECLARE lade_refused CURSOR FOR SELECT input, line, raw, "
                                       "is_conflict FROM %s_refused ORDER BY place",
                                       self->merge->stage);
    bool ok = link_run(self->link, declare, NONE, err);

    for (bool has_more = true; ok && has_more;) {
        PGresult *page = NULL;

        ok = link_query(self->link, "FETCH 256 FROM lade_refused", NONE, &page, err) &&
             pass_on_page(self->merge->request, page, err);
        has_more = PQntuples(page);
        PQclear(page);
    }
    return ok && link_run(self->link, "CLOSE lade_refused", NONE, err);
}

/* With a NULL key no index may help, and then a loop within a loop would never end. */
static bool prepare(struct merging *self, struct lade_error *err)
{
    const struct merge *merge = self->merge;
    bool has_null_key = false;

    for (size_t i = 0; i < merge->request->column_count; i++)
        has_null_key |= merge->has_nulls[i];
    return link_run(self->link,
                    arena_printf(&self->arena,
                                 "ANALYZE %s; SET LOCAL enable_nestloop = %s; SET LOCAL work_mem = "
                                 "'64MB'; " SIFTING_SAVEPOINT,
                                 merge->stage, has_null_key ? "off" : "DEFAULT"),
                    NONE, err);
}

bool merge_run(const struct merge *merge, struct lade_error *err)
{
    struct merging self = { merge, .link = &merge->schema->link };
    const struct sifting sifting = { self.link, apply, refuse, &self };

    self.statement = merge_statement(merge, &self.arena);
    /* Two merges into one table would each miss the other's new keys. */
    bool ok = postgres_hold_records(&merge->schema->txn, merge->request->table->name, err) &&
              prepare(&self, err);
    bool is_whole = ok && apply(&self, 0, merge->rows, err);

    ok =
        ok && settle_savepoint(self.link, is_whole, err) &&
        (is_whole ||
         (link_run(self.link, arena_printf(&self.arena, "CREATE INDEX ON %s (place)", merge->stage),
                   NONE, err) &&
          sift(&sifting, merge->rows, err))) &&
        pass_on_rejects(&self, err);
    arena_free(&self.arena);
    return ok;
}
