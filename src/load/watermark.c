#include "load/watermark.h"

#include "base/clock.h"
#include "load/ledger.h"

static bool next_batch(struct source *source, struct batch **out, struct lade_error *err)
{
    struct watermark *self = (struct watermark *)source;
    const struct sync_record *record = self->plan->sync;

    if (!self->rows->methods->next(self->rows, out, err))
        return false;
    if (!*out)
        return true;
    struct batch *batch = *out;
    const struct column *marks = &batch->columns[batch->column_count - 1];
    bool *is_new = arena_alloc(&batch->arena, batch->rows);
    struct value highest = self->highest;
    struct arena kept = { 0 };

    for (size_t row = 0; row < batch->rows; row++) {
        struct value value = column_get(marks, row);

        is_new[row] = record->takes_all ||
                      value_compare(marks->type, &value, &record->bound) >= !record->takes_bound;
        if (value_compare(marks->type, &value, &highest) > 0)
            highest = value;
    }
    self->highest = value_copy(marks->type, &highest, &kept);
    arena_free(&self->arena);
    self->arena = kept;
    batch_keep(batch, is_new);
    return true;
}

static void close_rows(struct source *source)
{
    source_close(((struct watermark *)source)->rows);
}

struct source *watermark_watch(struct watermark *self, struct source *rows)
{
    static const struct source_methods methods = { next_batch, close_rows };

    self->base = (struct source){ &methods, rows->columns };
    self->rows = rows;
    self->highest = self->plan->sync->mark;
    return &self->base;
}

static const char *table_of(const struct watermark *self)
{
    return self->plan->clauses.items->table.def->name;
}

bool watermark_claim(struct watermark *self, struct txn *txn, struct lade_error *err)
{
    const struct sync_record *record = self->plan->sync;
    struct ledger_entry stored = { 0 };
    struct arena arena = { 0 };

    if (!record)
        return true;
    bool ok = txn->methods->hold_records(txn, table_of(self), err) &&
              (!record->mark_url ||
               ledger_find(txn->target, table_of(self), record->mark_url, &arena, &stored, err));

    if (ok &&
        (stored.version && record->printed_mark ? strcmp(stored.version, record->printed_mark) != 0
                                                : stored.version != record->printed_mark)) {
        error_set(err, ERROR_UNAVAILABLE,
                  "another SYNC of \"%s\" has finished since this one began", table_of(self));
        ok = error_hint(err, "Run it again, for what is new since then.");
    }
    arena_free(&arena);
    return ok;
}

bool watermark_record(struct watermark *self, struct txn *txn, uint64_t rows,
                      struct lade_error *err)
{
    const struct sync_record *record = self->plan->sync;
    const struct fields *fields = &self->base.columns;
    struct buffer mark = { 0 };

    if (!record)
        return true;
    if (self->highest.valid)
        value_print(&mark, fields->items[fields->count - 1].type, &self->highest);

    struct ledger_entry entries[2] = { { table_of(self), record->source_url, record->columns,
                                         .rows = rows, .label = self->plan->label,
                                         .loaded_at = clock_now() } };

    entries[1] = entries[0];
    entries[1].url = record->mark_url;
    entries[1].version = buffer_string(&mark);
    bool ok = txn->methods->record_files(txn, entries, record->mark_url ? 2 : 1, err);

    buffer_free(&mark);
    return ok;
}

void watermark_free(struct watermark *self)
{
    arena_free(&self->arena);
}
