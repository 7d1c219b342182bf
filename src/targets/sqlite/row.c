/* Applies one row by all the rules of a write request. */
#include <inttypes.h>

#include "targets/sql/merge_rules.h"
#include "targets/sqlite/scan.h"
#include "targets/sqlite/writer.h"

/* A row on its way in, and what is known of its key. */
struct visit {
    struct writer *writer;
    const struct row *row;
    struct arena *arena;
    bool found;
    struct value sequence; /* the greater of the stored row's and the tombstone's */
    struct text tombstone_key;
    bool has_tombstone;
    bool rejected;
    struct {
        struct held_addend *items;
        size_t count;
    } held;
};

static struct value incoming(const struct visit *visit, size_t place)
{
    return column_get(&visit->row->batch->columns[place], visit->row->index);
}

static struct text print_value(struct arena *arena, const struct type *type, struct value value)
{
    struct buffer printed = { 0 };

    value_print(&printed, type, &value);
    return buffer_finish(&printed, arena);
}

/* `place` is the column to blame, or NOT_FOUND. Without anyone to take the row, the write fails. */
static bool reject(struct visit *visit, size_t place, const char *reason, const char *hint,
                   struct lade_error *err)
{
    const struct write_request *request = visit->writer->request;
    struct reject reject = { .origin = row_origin(visit->row), .reason = reason, .hint = hint };

    if (!request->reject)
        return error_set(err, ERROR_DATA, "%s", reason);
    if (place != NOT_FOUND) {
        const struct column_def *column = written_column(visit->writer, place);

        reject.column = column->name;
        reject.value = print_value(visit->arena, column->type, incoming(visit, place));
    }
    request->reject(request->context, row_input(visit->row), &reject);
    visit->rejected = true;
    return true;
}

static bool change_or_reject(struct visit *visit, sqlite3_stmt *statement, struct lade_error *err)
{
    const char *broken;

    if (!writer_change_one(visit->writer, statement, visit->arena, &broken, err))
        return false;
    return !broken ||
           reject(visit, NOT_FOUND,
                  arena_printf(visit->arena, "the table refused the row: %s", broken), NULL, err);
}

static void bind_places(sqlite3_stmt *statement, const struct places *places, const struct row *row)
{
    for (size_t i = 0; i < places->count; i++)
        cell_bind(statement, (int)places->items[i] + 1, &row->cells[places->items[i]]);
}

static struct text key_text(struct visit *visit)
{
    const struct places *keys = &visit->writer->keys;

    if (!visit->tombstone_key.bytes) {
        struct value *values = ARENA_ARRAY(visit->arena, struct value, keys->count);

        for (size_t i = 0; i < keys->count; i++)
            values[i] = incoming(visit, keys->items[i]);
        visit->tombstone_key = tombstone_key(visit->writer->request->table, values, visit->arena);
    }
    return visit->tombstone_key;
}

/* Leaves the lookup standing on the stored row, if there is one. */
static bool look_up(struct visit *visit, struct lade_error *err)
{
    struct writer *writer = visit->writer;
    const struct column_def *sequence = writer->sequence;
    struct value buried;

    bind_places(writer->lookup, &writer->keys, visit->row);
    if (!sql_step(writer->connection, writer->lookup, &visit->found, err))
        return false;
    if (visit->found && sequence &&
        !read_stored(writer->lookup, 0, writer->request->table, sequence, visit->arena,
                     &visit->sequence, err))
        return false;
    if (!writer->has_tombstones)
        return true;
    if (!tombstone_find(&writer->tombstones, key_text(visit), sequence->type, visit->arena, &buried,
                        err))
        return false;
    visit->has_tombstone = buried.valid;
    if (value_compare(sequence->type, &buried, &visit->sequence) > 0)
        visit->sequence = buried;
    return true;
}

static bool comes_too_late(const struct visit *visit)
{
    const struct writer *writer = visit->writer;

    if (writer->request->sequence == NOT_FOUND)
        return false;

    struct value own = incoming(visit, writer->request->sequence);

    return value_compare(writer->sequence->type, &own, &visit->sequence) < 0;
}

static bool bind_merged(struct visit *visit, struct lade_error *err)
{
    const struct writer *writer = visit->writer;

    for (size_t i = 0; i < writer->compared.count; i++) {
        size_t place = writer->compared.items[i];
        const struct column_def *column = written_column(writer, place);
        struct value stored, own = incoming(visit, place), merged;

        if (!read_stored(writer->lookup, i + 1, writer->request->table, column, visit->arena,
                         &stored, err))
            return false;
        if (!value_merge(writer->request->columns[place].merge, column->type, &stored, &own,
                         &merged)) {
            struct held_addend held = { place, stored, own };

            if (type_is_real(column->type))
                return sum_refuse(column, &held, err);
            *LIST_PUSH(visit->arena, &visit->held) = held;
            merged = stored;
        }

        struct cell cell =
            cell_of_value(visit->arena, writer->storages[place], column->type, &merged);

        cell_bind(writer->update, (int)place + 1, &cell);
    }
    return true;
}

static bool update_row(struct visit *visit, struct lade_error *err)
{
    struct writer *writer = visit->writer;

    if (!writer->update)
        return true;
    bind_places(writer->update, &writer->keys, visit->row);
    bind_places(writer->update, &writer->updated, visit->row);
    if (!bind_merged(visit, err))
        return false;
    sqlite3_reset(writer->lookup);
    if (!change_or_reject(visit, writer->update, err))
        return false;
    for (size_t i = 0; !visit->rejected && i < visit->held.count; i++)
        if (!sum_hold_back(writer, visit->row, &visit->held.items[i], err))
            return false;
    return true;
}

/* Once the stored row has the greater sequence value, it stands in for the tombstone. */
static bool lift_tombstone(struct visit *visit, struct lade_error *err)
{
    if (!visit->has_tombstone || visit->rejected || visit->writer->request->sequence == NOT_FOUND)
        return true;
    return tombstone_remove(&visit->writer->tombstones, key_text(visit), err);
}

static bool meet_stored_row(struct visit *visit, struct lade_error *err)
{
    const struct write_request *request = visit->writer->request;
    struct conflict_counts *counts = visit->writer->conflicts;

    if (request->on_conflict == CONFLICT_IGNORE) {
        counts->ignored++;
        return true;
    }
    if (request->on_conflict == CONFLICT_REJECT) {
        counts->rejected++;
        return reject(visit, visit->writer->keys.items[0], CONFLICT_REASON, CONFLICT_HINT, err);
    }
    if (!comes_too_late(visit) && !(update_row(visit, err) && lift_tombstone(visit, err)))
        return false;
    counts->merged += !visit->rejected;
    return true;
}

static bool insert_row(struct visit *visit, struct lade_error *err)
{
    struct writer *writer = visit->writer;

    if (comes_too_late(visit))
        return true;
    if (writer->request->new_key_reason)
        return reject(visit, NOT_FOUND, writer->request->new_key_reason, NULL, err);
    writer->source.rows = visit->row->cells;
    writer->source.row_count = 1;
    return change_or_reject(visit, writer->insert, err) && lift_tombstone(visit, err);
}

static bool delete_row(struct visit *visit, struct lade_error *err)
{
    struct writer *writer = visit->writer;
    size_t place = writer->request->sequence;
    struct value sequence = place == NOT_FOUND ? visit->sequence : incoming(visit, place);

    if (comes_too_late(visit))
        return true;
    sqlite3_reset(writer->lookup);
    bind_places(writer->delete, &writer->keys, visit->row);
    if (visit->found && !change_or_reject(visit, writer->delete, err))
        return false;
    if (!sequence.valid || visit->rejected)
        return true;
    writer->has_tombstones = true;
    return tombstone_put(&writer->tombstones, key_text(visit), writer->sequence->type, &sequence,
                         err);
}

static bool apply(struct visit *visit, struct lade_error *err)
{
    const struct row *row = visit->row;

    if (visit->writer->lookup && !look_up(visit, err))
        return false;
    if (row->batch->deletes && row->batch->deletes[row->index])
        return delete_row(visit, err);
    return visit->found ? meet_stored_row(visit, err) : insert_row(visit, err);
}

bool writer_apply_row(struct writer *writer, const struct row *row, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct visit visit = { .writer = writer, .row = row, .arena = &arena };
    bool ok = apply(&visit, err);

    sqlite3_reset(writer->lookup);
    writer->expects_new = !visit.found;
    if (!ok && writer->sorter && writer->request->locate)
        writer->request->locate(writer->request->context, row_input(row), row_origin(row).line,
                                err);
    else if (!ok && row_origin(row).line)
        error_add_place(err, "line %" PRIu64, row_origin(row).line);
    arena_free(&arena);
    return ok;
}
