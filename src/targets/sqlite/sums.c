/*
 * Only a sum's total must fit its column. An addend that would take it out of range on the way is
 * held back, and all such addends of a key are added after the last row.
 */
#include <inttypes.h>

#include "targets/sql/merge_rules.h"
#include "targets/sqlite/scan.h"
#include "targets/sqlite/writer.h"
#include "types/packing.h"

#define SORTER_BYTES (4 * MiB)

/* The held addends of one key and column. */
struct total {
    struct arena arena;
    struct text identity; /* the packed place and keys */
    size_t place;
    struct cell *key;
    /* It wraps around, and `carry` counts how often it has done so upward, less downward. */
    int128 sum;
    int64_t carry;
    struct held_addend first;
    size_t input;
    uint64_t line;
};

bool sum_refuse(const struct column_def *column, const struct held_addend *held,
                struct lade_error *err)
{
    struct arena arena = { 0 };
    struct buffer terms = { 0 };

    value_print(&terms, column->type, &held->stored);
    buffer_add_string(&terms, " and ");
    value_print(&terms, column->type, &held->addend);
    error_set(err, ERROR_DATA, "the sum of %s is out of range for %s column \"%s\"",
              buffer_string(&terms), type_name(&arena, column->type), column->name);
    buffer_free(&terms);
    arena_free(&arena);
    return error_hint(err, "Give the column a wider type.");
}

bool sum_hold_back(struct writer *writer, const struct row *row, const struct held_addend *held,
                   struct lade_error *err)
{
    const struct type *type = written_column(writer, held->place)->type;
    struct buffer record = { 0 };

    pack_integer(&record, held->place);
    for (size_t i = 0; i < writer->keys.count; i++) {
        const struct column *column = &row->batch->columns[writer->keys.items[i]];
        struct value value = column_get(column, row->index);

        pack_value(&record, column->type, &value, FAULT_NONE);
    }
    size_t identity_length = record.length;

    pack_value(&record, type, &held->stored, FAULT_NONE);
    pack_value(&record, type, &held->addend, FAULT_NONE);
    pack_integer(&record, row_input(row));
    pack_integer(&record, row_origin(row).line);
    if (!writer->held_addends)
        writer->held_addends = sorter_new(SORTER_BYTES);
    struct text bytes = buffer_text(&record);
    bool ok = sorter_add(writer->held_addends, text_slice(bytes, 0, identity_length), bytes, err);

    buffer_free(&record);
    return ok;
}

static void add_to(struct total *total, const struct type *type, const struct value *value)
{
    int128 addend = type_layout(type) == LAYOUT_INTEGER ? value->integer : value->wide;

    if (__builtin_add_overflow(total->sum, addend, &total->sum))
        total->carry += addend > 0 ? 1 : -1;
}

static bool value_of_total(const struct total *total, const struct type *type, struct value *out)
{
    const struct value zero = { .valid = true };
    struct value sum = { .valid = true };

    if (type_layout(type) != LAYOUT_INTEGER)
        sum.wide = total->sum;
    else if (__builtin_add_overflow(total->sum, 0, &sum.integer))
        return false;
    return !total->carry && value_merge(MERGE_SUM, type, &zero, &sum, out);
}

static void start_total(const struct writer *writer, struct text record, struct total *total)
{
    struct arena *arena = &total->arena;
    const char *packed = record.bytes;

    total->place = (size_t)unpack_integer(&packed);
    total->key = ARENA_ARRAY(arena, struct cell, writer->keys.count);
    for (size_t i = 0; i < writer->keys.count; i++) {
        size_t place = writer->keys.items[i];
        const struct type *type = written_column(writer, place)->type;
        struct value value;

        unpack_value(&packed, type, arena, &value);
        total->key[i] = cell_of_value(arena, writer->storages[place], type, &value);
    }
    const struct type *type = written_column(writer, total->place)->type;

    total->identity = arena_text(arena, text_slice(record, 0, (size_t)(packed - record.bytes)));
    unpack_value(&packed, type, arena, &total->first.stored);
    unpack_value(&packed, type, arena, &total->first.addend);
    total->input = (size_t)unpack_integer(&packed);
    total->line = (uint64_t)unpack_integer(&packed);
}

static void add_record(const struct writer *writer, struct text record, struct total *total)
{
    const struct type *type = written_column(writer, total->place)->type;
    const char *packed = record.bytes + total->identity.length;
    struct value stored, addend;

    unpack_value(&packed, type, &total->arena, &stored);
    unpack_value(&packed, type, &total->arena, &addend);
    add_to(total, type, &addend);
}

static void bind_key(const struct writer *writer, const struct total *total,
                     sqlite3_stmt *statement)
{
    for (size_t i = 0; i < writer->keys.count; i++)
        cell_bind(statement, (int)writer->keys.items[i] + 1, &total->key[i]);
}

static bool add_stored(struct writer *writer, struct total *total, struct lade_error *err)
{
    const struct column_def *column = written_column(writer, total->place);
    struct value stored = { 0 };
    size_t compared = 0;
    bool found;

    while (writer->compared.items[compared] != total->place)
        compared++;
    bind_key(writer, total, writer->lookup);
    bool ok = sql_step(writer->connection, writer->lookup, &found, err);

    if (ok && found)
        ok = read_stored(writer->lookup, compared + 1, writer->request->table, column,
                         &total->arena, &stored, err);
    sqlite3_reset(writer->lookup);
    if (stored.valid)
        add_to(total, column->type, &stored);
    return ok;
}

static bool store_total(struct writer *writer, struct total *total, struct lade_error *err)
{
    const struct column_def *column = written_column(writer, total->place);
    sqlite3_stmt *update = NULL;
    struct value sum;
    const char *broken;

    if (!add_stored(writer, total, err))
        return false;
    if (!value_of_total(total, column->type, &sum))
        return sum_refuse(column, &total->first, err);
    if (!writer_prepare_update(writer, &(struct places){ &total->place, 1 }, &update, err))
        return false;
    struct cell cell =
        cell_of_value(&total->arena, writer->storages[total->place], column->type, &sum);

    bind_key(writer, total, update);
    cell_bind(update, (int)total->place + 1, &cell);
    bool ok = writer_change_one(writer, update, &total->arena, &broken, err);

    sqlite3_finalize(update);
    if (ok && broken)
        return error_set(err, ERROR_DATA, "the table refused the sum of column \"%s\": %s",
                         column->name, broken);
    return ok;
}

bool sums_finish(struct writer *writer, struct lade_error *err)
{
    const struct write_request *request = writer->request;
    struct text record = { 0 };
    bool ok = !writer->held_addends || sorter_next(writer->held_addends, &record, err);

    while (ok && record.bytes) {
        struct total total = { 0 };

        start_total(writer, record, &total);
        while (ok && record.bytes && text_starts_with(record, total.identity)) {
            add_record(writer, record, &total);
            ok = cancel_check(writer->connection->cancel, err) &&
                 sorter_next(writer->held_addends, &record, err);
        }
        if (ok && !store_total(writer, &total, err)) {
            if (request->locate)
                request->locate(request->context, total.input, total.line, err);
            else
                error_add_place(err, "line %" PRIu64, total.line);
            ok = false;
        }
        arena_free(&total.arena);
        ok = ok && cancel_check(writer->connection->cancel, err);
    }
    return ok;
}
