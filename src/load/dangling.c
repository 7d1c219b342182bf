#include "load/dangling.h"

#include <search.h>

#include "types/cast.h"
#include "types/packing.h"

/* The tree's nodes come on top of the bytes. */
#define MOST_KEYS 200000
#define MOST_KEY_BYTES (12 * MiB)

/* The place of the constraint's column among those written, or NOT_FOUND. */
static size_t place_of(const struct write_request *request, const struct constraint *constraint,
                       size_t column)
{
    size_t index = table_find_column(request->table, constraint->columns.items[column]);

    for (size_t place = 0; place < request->column_count; place++)
        if (request->columns[place].index == index)
            return place;
    return NOT_FOUND;
}

static bool can_match_rows(const struct write_request *request, const struct constraint *constraint)
{
    for (size_t i = 0; i < constraint->columns.count; i++)
        if (place_of(request, constraint, i) == NOT_FOUND)
            return false;
    return constraint->dangling_sql != NULL;
}

static int compare_keys(const void *a, const void *b)
{
    return text_compare(*(const struct text *)a, *(const struct text *)b);
}

struct collector {
    struct dangling_keys *keys;
    size_t constraint;
};

/* A key is kept as the number of its constraint, and then its values in the table's types. */
static void add_key(void *context, const struct text *texts)
{
    const struct collector *collector = context;
    struct dangling_keys *keys = collector->keys;
    const struct constraint *constraint = &keys->constraints->items[collector->constraint];
    const struct table_def *table = keys->request->table;
    struct arena scratch = { 0 };
    const struct cast_context cast = { .arena = &scratch };
    struct buffer bytes = { 0 };
    bool is_wanted = keys->count < MOST_KEYS && keys->arena.size < MOST_KEY_BYTES;

    pack_integer(&bytes, collector->constraint);
    for (size_t i = 0; is_wanted && i < constraint->columns.count; i++) {
        const struct type *type =
            table->columns.items[table_find_column(table, constraint->columns.items[i])].type;
        struct value value;

        is_wanted = value_parse(&cast, texts[i], type, &value) == FAULT_NONE;
        key_add(&bytes, type, &value, false, true);
    }
    struct text key = buffer_text(&bytes);

    if (is_wanted && !tfind(&key, &keys->tree, compare_keys)) {
        key = arena_text(&keys->arena, key);
        tsearch(arena_copy(&keys->arena, &key, sizeof key), &keys->tree, compare_keys);
        keys->count++;
    }
    buffer_free(&bytes);
    arena_free(&scratch);
}

bool dangling_collect(struct dangling_keys *keys, struct txn *txn, struct lade_error *err)
{
    for (size_t i = 0; i < keys->constraints->count; i++) {
        const struct constraint *constraint = &keys->constraints->items[i];
        struct collector collector = { keys, i };
        struct dangling_scan scan = { constraint, MOST_KEYS, add_key, &collector };

        if (constraint->side != keys->side || !can_match_rows(keys->request, constraint))
            continue;
        if (!txn->methods->deferred->scan_dangling(txn, &scan, err))
            return false;
    }
    return true;
}

struct filter {
    struct sink base;
    struct sink *inner;
    const struct dangling_keys *keys;
    struct buffer key;
};

static bool breaks(struct filter *self, size_t number, const struct batch *batch, size_t row)
{
    const struct write_request *request = self->keys->request;
    const struct constraint *constraint = &self->keys->constraints->items[number];
    bool deletes = batch->deletes && batch->deletes[row];

    if (constraint->side != (deletes ? SIDE_PARENT : SIDE_CHILD) ||
        !can_match_rows(request, constraint))
        return false;
    self->key.length = 0;
    pack_integer(&self->key, number);
    for (size_t i = 0; i < constraint->columns.count; i++) {
        const struct column *column = &batch->columns[place_of(request, constraint, i)];
        struct value value = column_get(column, row);

        key_add(&self->key, column->type, &value, false, true);
    }
    struct text key = buffer_text(&self->key);

    return tfind(&key, &self->keys->tree, compare_keys) != NULL;
}

static void reject_row(const struct write_request *request, const struct constraint *constraint,
                       const struct batch *batch, size_t row)
{
    struct buffer reason = { 0 };

    buffer_add_string(&reason, "the table refused the row: it breaks ");
    if (constraint->name)
        buffer_printf(&reason, "foreign key %s", constraint->name);
    else
        buffer_add_string(&reason, "a FOREIGN KEY constraint");
    buffer_printf(&reason,
                  constraint->side == SIDE_CHILD ? ", as \"%s\" has no row for"
                                                 : ", as \"%s\" still refers to",
                  constraint->other_table);
    for (size_t i = 0; i < constraint->columns.count; i++) {
        const struct column *column = &batch->columns[place_of(request, constraint, i)];
        struct value value = column_get(column, row);

        buffer_printf(&reason, "%s %s = ", i ? "," : "", constraint->columns.items[i]);
        value_print(&reason, column->type, &value);
    }
    struct reject reject = { batch->origins[row], constraint->columns.items[0],
                             .reason = buffer_string(&reason) };

    request->reject(request->context, batch->input, &reject);
    buffer_free(&reason);
}

static bool write_filtered(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    struct filter *self = (struct filter *)sink;
    const struct constraints *constraints = self->keys->constraints;
    struct batch kept = *batch;

    kept.arena = (struct arena){ 0 };
    kept.columns =
        arena_copy(&kept.arena, batch->columns, batch->column_count * sizeof *batch->columns);
    bool *keep = ARENA_ARRAY(&kept.arena, bool, batch->rows);

    for (size_t row = 0; row < batch->rows; row++) {
        size_t broken = 0;

        while (broken < constraints->count && !breaks(self, broken, batch, row))
            broken++;
        keep[row] = broken == constraints->count;
        if (!keep[row])
            reject_row(self->keys->request, &constraints->items[broken], batch, row);
    }
    batch_keep(&kept, keep);
    if (kept.rows)
        sink_encode(self->inner, &kept);
    bool ok = !kept.rows || self->inner->methods->write(self->inner, &kept, err);

    arena_free(&kept.arena);
    return ok;
}

static bool finish_filtered(struct sink *sink, struct lade_error *err)
{
    return sink_finish(((struct filter *)sink)->inner, err);
}

static void close_filter(struct sink *sink)
{
    struct filter *self = (struct filter *)sink;

    sink_close(self->inner);
    buffer_free(&self->key);
    free(self);
}

void dangling_wrap(const struct dangling_keys *keys, struct sink **sink)
{
    static const struct sink_methods methods = { .write = write_filtered,
                                                 .finish = finish_filtered,
                                                 .close = close_filter };

    if (!keys->count)
        return;
    struct filter *self = memory_new(sizeof *self);

    *self = (struct filter){ { &methods }, *sink, .keys = keys };
    *sink = &self->base;
}

static void leave_to_arena(void *key)
{
    (void)key;
}

void dangling_clear(struct dangling_keys *keys)
{
    tdestroy(keys->tree, leave_to_arena);
    arena_free(&keys->arena);
    keys->tree = NULL;
    keys->count = 0;
}
