#include "inputs/sync/watermark.h"

#include "base/clock.h"
#include "inputs/sync/mark.h"

/* FNV-1a of each row, summed, so that the order of the rows does not matter. */
static void add_to_tally(struct watermark *self, struct tally *tally, const struct batch *batch,
                         size_t row)
{
    uint64_t hash = UINT64_C(0xCBF29CE484222325);

    self->cell.length = 0;
    for (size_t i = 0; i < batch->column_count; i++) {
        struct value value = column_get(&batch->columns[i], row);

        if (self->next->is_summed[i])
            value_print_json(&self->cell, batch->columns[i].type, &value);
        buffer_add_char(&self->cell, ',');
    }
    for (size_t i = 0; i < self->cell.length; i++)
        hash = (hash ^ (unsigned char)self->cell.bytes[i]) * UINT64_C(0x100000001B3);
    tally->rows++;
    tally->checksum += hash ^ hash >> 32;
}

static bool is_new(struct watermark *self, const struct batch *batch, size_t row,
                   const struct value *value)
{
    const struct sync_record *record = self->record;
    const struct mark *earlier = record->mark;

    if (record->takes_all)
        return true;
    if (earlier->is_keyed)
        return value_compare(earlier->type, value, &record->bound) >= 0;
    size_t place = mark_find(earlier, value);

    if (place == NOT_FOUND)
        return value_compare(earlier->type, value, &earlier->value) > 0;
    /* If the first rows with this value are those that were taken, any further ones are new. */
    struct tally *seen = &self->seen[place];

    if (seen->rows == earlier->tallies[place].rows)
        return seen->checksum == earlier->tallies[place].checksum;
    add_to_tally(self, seen, batch, row);
    return false;
}

/* A source that is being filled again may lack the rows of a value for a while. */
static void keep_unseen_tallies(struct watermark *self)
{
    const struct mark *earlier = self->record->mark;

    for (size_t i = 0; i <= self->next->outlier_count; i++) {
        size_t place = mark_find(earlier, mark_value_at(self->next, i));

        if (!self->next->tallies[i].rows && place != NOT_FOUND)
            self->next->tallies[i] = earlier->tallies[place];
    }
}

static bool finish_mark(struct watermark *self, struct lade_error *err)
{
    const char *column = self->record->mark_column;

    mark_settle(self->next);
    keep_unseen_tallies(self);
    if (!mark_is_in_far_future(self->next, &self->next->value))
        return true;
    error_set(err, ERROR_LIMIT,
              "\"%s\" has more than %d times in the future, which is more than a destination "
              "without keys can keep track of",
              column, MOST_OUTLIERS);
    return error_hint(err, "Add WHERE %s <= now(), and each such row arrives when its time comes.",
                      column);
}

static bool next_batch(struct source *source, struct batch **out, struct lade_error *err)
{
    struct watermark *self = (struct watermark *)source;

    if (!self->rows->methods->next(self->rows, out, err))
        return false;
    if (!*out)
        return finish_mark(self, err);
    struct batch *batch = *out;
    const struct column *values = &batch->columns[batch->column_count - 1];
    bool *is_taken = arena_alloc(&batch->arena, batch->rows);

    for (size_t row = 0; row < batch->rows; row++) {
        struct value value = column_get(values, row);

        is_taken[row] = is_new(self, batch, row, &value);
        mark_offer(self->next, &value);
    }
    /* Only now, so that rows which the same batch has outranked cost nothing. */
    for (size_t row = 0; !self->next->is_keyed && row < batch->rows; row++) {
        struct value value = column_get(values, row);
        size_t place = mark_find(self->next, &value);

        if (place != NOT_FOUND)
            add_to_tally(self, &self->next->tallies[place], batch, row);
    }
    mark_keep_text(self->next, &self->arena);
    batch_keep(batch, is_taken);
    return true;
}

static void close_rows(struct source *source)
{
    source_close(((struct watermark *)source)->rows);
}

struct source *watermark_watch(struct watermark *self, struct source *rows)
{
    static const struct source_methods methods = { .next = next_batch, .close = close_rows };
    const struct mark *earlier = self->record->mark;

    self->base = (struct source){ &methods, rows->columns };
    self->rows = rows;
    self->seen = memory_new((earlier->outlier_count + 1) * sizeof *self->seen);
    self->next = memory_new(sizeof *self->next);
    *self->next = *earlier;
    self->next->has_overflowed = false;
    self->next->tallies[0] = (struct tally){ 0 };
    /* The time of some outliers may have come. */
    self->next->outlier_count = 0;
    for (size_t i = 0; i < earlier->outlier_count; i++)
        mark_offer(self->next, &earlier->outliers[i]);
    return &self->base;
}

static const char *table_of(const struct watermark *self)
{
    return self->record->table;
}

static bool is_unchanged(const struct watermark *self, const char *name, const char *expected)
{
    const struct ledger_entry *stored = sync_state_find(&self->state, name);

    if (stored && expected)
        return strcmp(stored->version, expected) == 0;
    return !stored && !expected;
}

/* The comparison of a compare-and-set. The records stay held until watermark_record() sets. */
bool watermark_claim(struct watermark *self, struct txn *txn, struct lade_error *err)
{
    const struct sync_record *record = self->record;

    if (!txn->target->records->hold_records(txn, table_of(self), err))
        return false;
    if (!sync_state_read(txn->target, table_of(self), &self->state_arena, &self->state, err))
        return false;
    if (!record->mark)
        return true;
    if (is_unchanged(self, record->mark_url, record->printed_mark) &&
        is_unchanged(self, record->outliers_url, record->printed_outliers))
        return true;
    error_set(err, ERROR_UNAVAILABLE, "another SYNC of \"%s\" has finished since this one began",
              table_of(self));
    return error_hint(err, "Run it again, for what is new since then.");
}

static const char *print_value(const struct mark *mark, const struct value *value,
                               struct arena *arena)
{
    struct buffer printed = { 0 };

    if (value->valid)
        value_print(&printed, mark->type, value);
    return buffer_finish(&printed, arena).bytes;
}

bool watermark_record(struct watermark *self, struct txn *txn, uint64_t rows,
                      struct lade_error *err)
{
    const struct sync_record *record = self->record;
    size_t count = 1;

    struct ledger_entry entries[3] = { { table_of(self), record->source_url, record->columns,
                                         .rows = rows, .label = self->plan->label,
                                         .loaded_at = clock_now() } };

    if (record->mark) {
        entries[1] = entries[2] = entries[0];
        entries[1].url = record->mark_url;
        entries[1].version = print_value(self->next, &self->next->value, &self->arena);
        entries[2].url = record->outliers_url;
        entries[2].version = mark_print_outliers(self->next, &self->arena);
        count = 3;
    }
    return sync_state_write(txn, &self->state, entries, count, err);
}

/* One that the last SYNC did not know, and that no difference of zones explains; or NULL. */
static const struct value *find_new_outlier(const struct watermark *self)
{
    const struct sync_record *record = self->record;
    const struct mark *next = self->next;

    for (size_t i = next->outlier_count; i-- > 0;) {
        const struct value *outlier = &next->outliers[i];
        bool is_known = record->printed_outliers && mark_find(record->mark, outlier) != NOT_FOUND;

        if (is_known)
            continue;
        if (type_is_numeric(next->type) || mark_is_plain_text(next, outlier) ||
            mark_is_in_far_future(next, outlier))
            return outlier;
    }
    return NULL;
}

/* A value whose rows are not those that the last SYNC took, in their order; or NULL. */
static const struct value *find_changed_rows(const struct watermark *self)
{
    const struct mark *earlier = self->record->mark;

    for (size_t i = 0; i <= earlier->outlier_count; i++)
        if (self->seen[i].rows && earlier->tallies[i].rows != UNKNOWN_ROWS &&
            self->seen[i].checksum != earlier->tallies[i].checksum)
            return mark_value_at(earlier, i);
    return NULL;
}

const char *watermark_warning(const struct watermark *self, struct arena *arena)
{
    if (!self->next)
        return NULL;
    const char *column = self->record->mark_column;
    const struct value *outlier = find_new_outlier(self);
    const struct value *changed = find_changed_rows(self);

    if (changed)
        return arena_printf(
            arena,
            "the rows in which \"%s\" is %s have changed since the last sync. A "
            "destination without keys cannot tell whether some are new, and got none "
            "of them",
            column, print_value(self->next, changed, arena));
    if (mark_goes_by_plain_text(self->next))
        return arena_printf(
            arena,
            "\"%s\" is compared as text, in which 10 comes before 9, and with no overlap; a new "
            "row that sorts below the mark is missed. A column of numbers or times is safer",
            column);
    if (outlier)
        return arena_printf(arena,
                            "\"%s\" has the value %s, which is %s; the mark stays below it, so "
                            "that later rows still arrive",
                            column, print_value(self->next, outlier, arena),
                            type_is_numeric(self->next->type)         ? "far above the others"
                            : mark_is_plain_text(self->next, outlier) ? "not a time"
                                                                      : "in the future");
    if (self->next->has_overflowed)
        return arena_printf(arena,
                            "\"%s\" has more than %d times in the future; if they are those of "
                            "another zone, name it with the property \"timezone\"",
                            column, MOST_OUTLIERS);
    return NULL;
}

void watermark_free(struct watermark *self)
{
    free(self->next);
    free(self->seen);
    self->next = NULL;
    self->seen = NULL;
    buffer_free(&self->cell);
    arena_free(&self->arena);
    arena_free(&self->state_arena);
}
