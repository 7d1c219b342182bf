#include "pipeline/row_hash.h"

#include <math.h>
#include <pthread.h>
#include <sys/random.h>
#include <xxhash.h>

#include "types/packing.h"

/* What comes before the bytes of a cell. */
enum cell_tag { CELL_NULL, CELL_VALUE, CELL_VERBATIM, CELL_UNREADABLE };

static uint64_t seed;

static void choose_seed(void)
{
    if (getrandom(&seed, sizeof seed, 0) != sizeof seed)
        abort();
}

static void add_columns(struct row_hasher *self, const struct clause_plan *clause, bool are_keys,
                        struct arena *arena)
{
    const bool has_keys = clause->table.def->model == MODEL_UNIQUE;

    for (size_t i = 0; i < clause->write.column_count; i++) {
        const struct column_plan *column = &clause->columns[clause->write.columns[i].index];

        if (column->fed && are_keys == (column->def->is_key || !has_keys))
            *LIST_PUSH(arena, &self->columns) = (struct hashed_column){ i, column->def->type };
    }
}

struct row_hasher row_hasher_of_clause(const struct clause_plan *clause, struct arena *arena)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct row_hasher self = { .keeps_minus_zero = !clause->drops_nan };

    pthread_once(&once, choose_seed);
    add_columns(&self, clause, true, arena);
    self.key_count = self.columns.count;
    add_columns(&self, clause, false, arena);
    return self;
}

static bool keeps_values(const struct column_def *before, const struct column_def *after)
{
    if (!type_equal(before->type, after->type))
        return retype_is_widening(before->type, after->type);
    return !before->declared || !after->declared || !strcmp(before->declared, after->declared);
}

struct row_hasher row_hasher_of_table(const struct clause_plan *clause,
                                      const struct table_def *table, enum hashed_part part,
                                      const struct zone *zone, struct arena *arena)
{
    struct row_hasher self = row_hasher_of_clause(clause, arena);
    size_t *scanned = ARENA_ARRAY(arena, size_t, self.columns.count);

    self.zone = zone;
    self.scan = (struct scan_request){ table, scanned, .takes_verbatim = true };
    if (part == HASH_KEYS)
        self.columns.count = self.key_count;
    for (size_t i = 0; i < self.columns.count; i++) {
        struct hashed_column *column = &self.columns.items[i];
        const struct column_def *written =
            clause->columns[clause->write.columns[column->place].index].def;
        const size_t index = table_find_column(table, written->name);

        column->place = index == NOT_FOUND ? NOT_FOUND : self.scan.column_count;
        if (index == NOT_FOUND)
            continue;
        scanned[self.scan.column_count++] = index;
        self.matches_nothing |= !keeps_values(&table->columns.items[index], written);
    }
    return self;
}

/* The column as it will be once its table has been altered. */
static struct column as_written(const struct row_hasher *self, const struct hashed_column *hashed,
                                struct batch *batch)
{
    const struct cast_context context = { &batch->arena, self->zone };

    if (hashed->place == NOT_FOUND)
        return column_repeat(&batch->arena, hashed->type, &(struct value){ 0 }, batch->rows);
    const struct column *stored = &batch->columns[hashed->place];

    if (!self->scan.table || type_equal(stored->type, hashed->type))
        return *stored;
    struct column cast = column_new(&batch->arena, hashed->type, batch->rows);

    cast.verbatim = stored->verbatim;
    column_inherit_faults(&batch->arena, &cast, stored);
    for (size_t row = 0; row < batch->rows; row++) {
        struct value value = column_get(stored, row);

        value_cast(&context, stored->type, &value, hashed->type, &value);
        column_set(&cast, row, &value);
    }
    return cast;
}

static inline char *add_tag(struct buffer *out, enum cell_tag tag, size_t size)
{
    char *at = out->capacity - out->length > size ? out->bytes + out->length
                                                  : buffer_reserve(out, 1 + size);

    *at = (char)tag;
    out->length += 1 + size;
    return at + 1;
}

static inline void add_bytes(struct buffer *out, enum cell_tag tag, const void *bytes, size_t size)
{
    memcpy(add_tag(out, tag, size), bytes, size);
}

static inline void add_text(struct buffer *out, enum cell_tag tag, struct text text)
{
    char *at = add_tag(out, tag, sizeof text.length + text.length);

    memcpy(at, &text.length, sizeof text.length);
    if (text.length)
        memcpy(at + sizeof text.length, text.bytes, text.length);
}

static double as_stored_real(const struct row_hasher *self, double real)
{
    if (isnan(real))
        return NAN;
    return real == 0 && !self->keeps_minus_zero ? 0 : real;
}

/* No two values give the same bytes, and none gives the start of another's. */
__attribute__((always_inline)) static inline void
add_cell(const struct row_hasher *self, struct buffer *out, const struct column *column, size_t row)
{
    const enum layout layout = type_layout(column->type);

    if (column->verbatim && column->verbatim[row].bytes) {
        add_text(out, CELL_VERBATIM, column->verbatim[row]);
    } else if (column_fault(column, row) && self->scan.table) {
        buffer_add_char(out, CELL_UNREADABLE);
    } else if (!column->valid[row]) {
        buffer_add_char(out, CELL_NULL);
    } else if (layout == LAYOUT_TEXT) {
        add_text(out, CELL_VALUE, column->texts[row]);
    } else if (layout == LAYOUT_INTEGER) {
        add_bytes(out, CELL_VALUE, &column->integers[row], sizeof(int64_t));
    } else if (layout == LAYOUT_WIDE) {
        add_bytes(out, CELL_VALUE, &column->wides[row], sizeof(int128));
    } else if (layout == LAYOUT_REAL) {
        const double real = as_stored_real(self, column->reals[row]);

        add_bytes(out, CELL_VALUE, &real, sizeof real);
    } else {
        const struct value value = column_get(column, row);

        buffer_add_char(out, CELL_VALUE);
        pack_value(out, column->type, &value, FAULT_NONE);
    }
}

static struct hash hash_of(const struct buffer *bytes, bool matches_nothing)
{
    const XXH128_hash_t hash =
        XXH3_128bits_withSeed(bytes->bytes, bytes->length, seed + matches_nothing);

    return (struct hash){ hash.low64, hash.high64 };
}

struct row_hash *row_hasher_run(const struct row_hasher *self, struct batch *batch)
{
    const size_t count = self->columns.count;
    struct row_hash *hashes = arena_alloc(&batch->arena, batch->rows * sizeof *hashes);
    struct column *columns = ARENA_ARRAY(&batch->arena, struct column, count);
    struct buffer bytes = { 0 };

    for (size_t i = 0; i < count; i++)
        columns[i] = as_written(self, &self->columns.items[i], batch);
    for (size_t row = 0; row < batch->rows; row++) {
        size_t i = 0;

        bytes.length = 0;
        for (; i < self->key_count; i++)
            add_cell(self, &bytes, &columns[i], row);
        hashes[row].row = hashes[row].key = hash_of(&bytes, false);
        for (; i < count; i++)
            add_cell(self, &bytes, &columns[i], row);
        if (count > self->key_count)
            hashes[row].row = hash_of(&bytes, self->matches_nothing);
    }
    buffer_free(&bytes);
    return hashes;
}
