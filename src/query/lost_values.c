#include "query/lost_values.h"

struct watch {
    struct source base;
    struct source *rows;
    bool *is_watched; /* for each column */
    enum fault least;
    struct warnings *warnings; /* NULL for a guard */
};

bool is_zero_date(const struct column *column, size_t row)
{
    return type_is_temporal(column->type) && !column->valid[row] &&
           column_fault(column, row) == FAULT_ROUNDED;
}

static const char *describe(const char *name, const struct column *column, size_t row,
                            struct arena *arena)
{
    struct text verbatim = column_verbatim(column, row);

    if (is_zero_date(column, row))
        return arena_printf(arena, "column \"%s\" holds a zero or impossible date", name);
    if (!verbatim.bytes)
        return arena_printf(arena, "a value of column \"%s\" %s", name,
                            fault_describe(column_fault(column, row)));
    return arena_printf(arena, "column \"%s\" holds \"%s\", which lade cannot hold as %s", name,
                        text_preview(verbatim).string, type_name(arena, column->type));
}

/* The source applies a comparison with a constant itself, so such a value never gets here. */
static bool hint_way_round(const char *name, const struct type *type, struct lade_error *err)
{
    const char *const hint = "A filter, join, group or limit would take it for another value. Read "
                             "it through a view that casts the column to text.";

    if (!type_is_temporal(type) && !type_is_numeric(type))
        return error_hint(err, "%s", hint);
    return error_hint(err, "%s Or leave out the rows above a bound, as with WHERE %s <= %s.", hint,
                      name, type_is_temporal(type) ? "now()" : "999999");
}

static bool look_at_column(const struct watch *self, struct batch *batch, size_t index,
                           struct lade_error *err)
{
    const struct column *column = &batch->columns[index];
    const char *name = self->base.columns.items[index].name;
    struct arena *arena = &batch->arena;

    for (size_t row = 0; column->faults && self->is_watched[index] && row < batch->rows; row++) {
        if (column_fault(column, row) < self->least && !is_zero_date(column, row))
            continue;
        if (self->warnings) {
            const char *outcome = !column->valid[row]                          ? "as NULL"
                                  : column_fault(column, row) == FAULT_ROUNDED ? "rounded"
                                                                               : "with NULL in it";

            warnings_add(self->warnings, NULL,
                         arena_printf(arena, "%s; each such value is read %s",
                                      describe(name, column, row, arena), outcome));
            self->is_watched[index] = false;
        } else if (column_verbatim(column, row).bytes) {
            error_set(err, ERROR_DATA, "%s", describe(name, column, row, arena));
            return hint_way_round(name, column->type, err);
        }
    }
    return true;
}

static bool next_raw(struct source *source, struct batch **out, struct lade_error *err)
{
    return source_next_raw(((struct watch *)source)->rows, out, err);
}

/* A guard changes nothing here. One that warns does, but only the rows of a load are shared out. */
static bool convert(const struct source *source, struct batch *batch, struct lade_error *err)
{
    const struct watch *self = (const struct watch *)source;
    bool ok = source_convert(self->rows, batch, err);

    for (size_t i = 0; ok && i < source->columns.count; i++)
        ok = look_at_column(self, batch, i, err);
    return ok;
}

static void close_watch(struct source *source)
{
    struct watch *self = (struct watch *)source;

    source_close(self->rows);
    free(self->is_watched);
    free(self);
}

static struct source *watch(struct source *rows, bool *is_watched, enum fault least,
                            struct warnings *warnings)
{
    static const struct source_methods methods = { source_next_converted, close_watch, next_raw,
                                                   .convert = convert };
    struct watch *self = memory_new(sizeof *self);

    *self = (struct watch){ { &methods, rows->columns }, rows, is_watched, least, warnings };
    return &self->base;
}

struct source *lost_values_warn(struct source *rows, bool only_nulls, struct warnings *warnings)
{
    bool *all = memset(memory_new(rows->columns.count + 1), true, rows->columns.count);

    return watch(rows, all, only_nulls ? FAULT_SYNTAX : FAULT_ROUNDED, warnings);
}

struct source *lost_values_guard(struct source *rows, bool *decides)
{
    return watch(rows, decides, FAULT_ROUNDED, NULL);
}

enum fault lost_values_find(const struct column *values, const bool *wanted, enum fault least)
{
    for (size_t row = 0; least && values->faults && row < values->rows; row++)
        if (column_fault(values, row) >= least && (!wanted || wanted[row]) &&
            !is_zero_date(values, row))
            return column_fault(values, row);
    return FAULT_NONE;
}

bool lost_values_hint(enum fault fault, struct lade_error *err)
{
    const char *remedy = fault == FAULT_ROUNDED
                             ? "If the rounding is wanted, say so with round()."
                             : "Correct it, or leave its row out by a test of its text.";

    return error_hint(err, "Under strict_mode it cannot choose, join, group or order rows. %s",
                      remedy);
}
