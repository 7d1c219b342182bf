#include "load/numbering.h"

#include "targets/positions.h"

#define POSITION "auto_increment"

struct numbering {
    struct sink base;
    struct sink *inner;
    struct txn *txn;
    const char *table;
    const struct column_def *def;
    size_t column;
    int64_t last; /* the greatest so far, given or loaded, so that no number is given twice */
};

static bool number_column(struct numbering *self, const struct column *given, struct column *out,
                          struct lade_error *err)
{
    for (size_t row = 0; row < given->rows; row++) {
        if (given->valid[row]) {
            self->last = MAX(self->last, given->integers[row]);
        } else if (self->last < INT64_MAX) {
            self->last++;
        } else {
            return error_set(err, ERROR_LIMIT, "AUTO_INCREMENT column \"%s\" has no numbers left",
                             self->def->name);
        }
        out->integers[row] = given->valid[row] ? given->integers[row] : self->last;
        out->valid[row] = true;
    }
    return true;
}

/* The numbers are only known here, so this is also where the rows are encoded. */
static bool write_numbered(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    struct numbering *self = (struct numbering *)sink;
    struct batch numbered = *batch;

    numbered.arena = (struct arena){ 0 };
    numbered.columns =
        arena_copy(&numbered.arena, batch->columns, batch->column_count * sizeof *batch->columns);
    numbered.columns[self->column] = column_new(&numbered.arena, self->def->type, batch->rows);
    bool ok =
        number_column(self, &batch->columns[self->column], &numbered.columns[self->column], err);

    if (ok)
        sink_encode(self->inner, &numbered);
    ok = ok && self->inner->methods->write(self->inner, &numbered, err);
    arena_free(&numbered.arena);
    return ok;
}

static bool finish_numbered(struct sink *sink, struct lade_error *err)
{
    struct numbering *self = (struct numbering *)sink;

    return sink_finish(self->inner, err) &&
           counter_set(self->txn, self->table, POSITION, self->last, err);
}

static void close_numbered(struct sink *sink)
{
    sink_close(((struct numbering *)sink)->inner);
    free(sink);
}

bool numbering_wrap(struct txn *txn, const struct write_request *write, struct sink **sink,
                    struct lade_error *err)
{
    static const struct sink_methods methods = { .write = write_numbered,
                                                 .finish = finish_numbered,
                                                 .close = close_numbered };

    for (size_t i = 0; i < write->column_count; i++) {
        const struct column_def *def = &write->table->columns.items[write->columns[i].index];

        if (!def->auto_increment)
            continue;
        struct numbering *self = memory_new(sizeof *self);

        *self = (struct numbering){
            { &methods }, *sink, txn, write->table->name, def, i, def->auto_increment_start - 1
        };
        *sink = &self->base;
        return txn->target->records->hold_records(txn, self->table, err) &&
               counter_find(txn->target, self->table, POSITION, &self->last, err);
    }
    return true;
}
