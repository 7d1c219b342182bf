#include "targets/sql/merge.h"

#include <assert.h>

struct merging {
    const struct merge_driver *driver;
    struct staged_merge *merge;
    struct bisection *bisection;
    struct conflict_counts applied; /* by the latest statement, which may yet be rolled back */
    bool is_indexed;
};

bool write_needs_merge(const struct write_request *request, bool judges_keys)
{
    size_t keys = 0;

    for (size_t i = 0; i < request->column_count; i++)
        keys += request->table->columns.items[request->columns[i].index].is_key;
    if (request->table->model == MODEL_DUPLICATE || keys < request->table->keys.count)
        return false;
    /* A new key may yet have a tombstone. */
    if (request->sequence != NOT_FOUND || request->deletes || request->new_key_reason)
        return true;
    return !request->keys_are_new && (request->on_conflict != CONFLICT_REJECT || judges_keys);
}

bool merge_may_reduce(const struct staged_merge *merge)
{
    return !merge->only_inserts &&
           (merge->request->on_conflict == CONFLICT_MERGE || merge->request->deletes);
}

void note_null_keys(const struct write_request *request, const struct batch *batch, bool *has_nulls)
{
    for (size_t i = 0; i < request->column_count; i++)
        has_nulls[i] |= request->table->columns.items[request->columns[i].index].is_key &&
                        memchr(batch->columns[i].valid, 0, batch->rows);
}

static bool reject_row(const struct write_request *request, size_t input,
                       const struct reject *reject, struct lade_error *err)
{
    if (!request->reject)
        return error_set(err, ERROR_DATA, "%s", reject->reason);
    request->reject(request->context, input, reject);
    return true;
}

bool reject_conflict(const struct write_request *request, const struct staged_row *row,
                     struct lade_error *err)
{
    struct reject reject = { row->origin, request->table->keys.items[0], .reason = CONFLICT_REASON,
                             .hint = CONFLICT_HINT };

    if (request->conflicts)
        request->conflicts->rejected++;
    return reject_row(request, row->input, &reject, err);
}

bool reject_by_verdict(const struct write_request *request, const struct staged_row *row,
                       const char *verdict, struct lade_error *err)
{
    struct reject reject = { row->origin, .reason = request->new_key_reason };

    if (strcmp(verdict, "conflict") == 0)
        return reject_conflict(request, row, err);
    if (strcmp(verdict, "unseen") == 0) {
        reject.reason = "the key to delete is not among the rows that the table's policies show";
        reject.hint = "It is absent or hidden, and lade cannot tell which.";
    }
    assert(reject.reason);
    return reject_row(request, row->input, &reject, err);
}

bool reject_by_refusal(const struct write_request *request, const struct staged_row *row,
                       const struct refusal *refusal, struct lade_error *err)
{
    if (!request->reject)
        return false;
    if (refusal->meets_key && request->on_conflict == CONFLICT_REJECT)
        return reject_conflict(request, row, err);
    if (refusal->meets_key && request->on_conflict == CONFLICT_IGNORE && request->conflicts) {
        request->conflicts->ignored++;
        return true;
    }
    struct arena arena = { 0 };
    const size_t column = table_find_column(request->table, refusal->column);
    const struct reject reject = {
        row->origin, column == NOT_FOUND ? NULL : request->table->columns.items[column].name,
        .reason =
            arena_printf(&arena, "the table refused the row: %s", strchr(err->cause, ':') + 2),
        .hint = refusal->hint
    };

    request->reject(request->context, row->input, &reject);
    arena_free(&arena);
    return true;
}

static bool apply(void *context, uint64_t first, uint64_t end, struct effect *effect,
                  struct lade_error *err)
{
    struct merging *self = context;

    assert(first <= end && end <= self->merge->rows);
    return self->driver->apply(self->merge, first, end, &self->applied, effect, err);
}

static void keep(void *context)
{
    const struct merging *self = context;

    if (self->merge->request->conflicts)
        conflict_counts_add(self->merge->request->conflicts, &self->applied);
}

/* A sum that overflows is no fault of the one row, so it fails the load. */
static bool reject_or_fail(const struct merging *self, const struct staged_row *row,
                           const struct row_fault *fault, struct lade_error *err)
{
    const struct write_request *request = self->merge->request;

    if (request->table->model == MODEL_AGGREGATE && self->driver->is_out_of_range(fault)) {
        const struct lade_error reported = *err;

        error_set(err, ERROR_DATA, "a sum is out of range for its column; %s", reported.cause);
        error_hint(err, "Give the column a wider type.");
    } else if (self->merge->may_reject) {
        return self->driver->reject(self->merge, row, fault, err);
    }
    if (request->locate)
        request->locate(request->context, row->input, row->origin.line, err);
    return false;
}

/* The row leaves the stage, since a dry run is followed by another over the same range. */
static bool refuse(void *context, uint64_t place, const struct row_fault *fault,
                   struct lade_error *err)
{
    const struct merging *self = context;
    struct arena arena = { 0 };
    struct staged_row row;
    bool found = false;
    bool ok = self->driver->take_row(self->merge, place, &arena, &row, &found, err);

    /* Without a row, a statement trigger has refused the statement as such. */
    ok = ok && found;
    ok = ok && reject_or_fail(self, &row, fault, err);
    arena_free(&arena);
    return ok;
}

/* Once the stage is read in parts, it needs an index. */
static bool index_stage(struct merging *self, struct lade_error *err)
{
    if (self->is_indexed || !self->driver->index_stage)
        return true;
    self->is_indexed = true;
    return self->driver->index_stage(self->merge, err);
}

static bool apply_in_parts(struct merging *self, uint64_t first, uint64_t end,
                           struct lade_error *err)
{
    const uint64_t most = self->merge->most_rows ? self->merge->most_rows : end;

    for (; first < end; first += most)
        if (!bisect_apply(self->bisection, first, MIN(first + most, end), err))
            return false;
    return true;
}

/* Each suspect goes alone, so that it meets the table as the rows before it have left it. */
static bool apply_around_suspects(struct merging *self, struct lade_error *err)
{
    const uint64_t rows = self->merge->rows;

    if (!index_stage(self, err))
        return false;
    for (uint64_t first = 0, suspect; first < rows; first = suspect + 1) {
        if (!self->driver->next_suspect(self->merge, first, &suspect, err))
            return false;
        assert(first <= suspect && suspect <= rows);
        if (!apply_in_parts(self, first, suspect, err))
            return false;
        if (!bisect_apply(self->bisection, suspect, MIN(suspect + 1, rows), err))
            return false;
    }
    return true;
}

static bool apply_all(struct merging *self, struct lade_error *err)
{
    struct staged_merge *merge = self->merge;
    bool is_done = false, has_suspects = false;

    if (merge->refers_to_itself) {
        if (!index_stage(self, err))
            return false;
        if (!self->driver->apply_self_references(merge, self->bisection, &is_done, err))
            return false;
        if (is_done)
            return true;
    }
    if (!self->driver->list_suspects(merge, &has_suspects, err))
        return false;
    if (has_suspects)
        return apply_around_suspects(self, err);
    if (merge->most_rows)
        return index_stage(self, err) && apply_in_parts(self, 0, merge->rows, err);
    if (!bisect_try(self->bisection, 0, merge->rows, &is_done, err))
        return false;
    if (is_done)
        return true;
    if (!index_stage(self, err))
        return false;
    return bisect(self->bisection, 0, merge->rows, err);
}

bool merge_run(const struct merge_driver *driver, struct staged_merge *merge,
               struct bisection *bisection, struct lade_error *err)
{
    struct merging self = { driver, merge, .bisection = bisection };

    bisection->apply = apply;
    bisection->keep = keep;
    bisection->refuse = refuse;
    bisection->context = &self;
    bisection->counts = merge->request->conflicts;

    bool ok = driver->prepare(merge, err);

    ok = ok && apply_all(&self, err);
    if (ok && !merge->only_inserts)
        ok = driver->scan_refused(merge, err);
    bisection->context = NULL;
    return ok;
}
