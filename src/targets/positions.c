#include "targets/positions.h"

#include <assert.h>
#include <inttypes.h>

#include "base/buffer.h"
#include "brokers/url.h"

#define SPARED "/:._-@=,() "

bool position_find(struct target *target, const char *table, const char *name, struct arena *arena,
                   struct text *out, struct lade_error *err)
{
    const struct position_query query = { table, name, .is_prefix = false };
    struct positions found = { 0 };

    if (!target->records->find_positions(target, &query, arena, &found, err))
        return false;
    assert(found.count <= 1);
    *out = found.count ? found.items->value : (struct text){ 0 };
    return true;
}

bool position_move(struct txn *txn, const struct position *next, struct text expected,
                   bool *is_moved, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct text now;
    bool ok = position_find(txn->target, next->table, next->name, &arena, &now, err);

    *is_moved = ok && (now.bytes && expected.bytes ? text_equal(now, expected)
                                                   : now.bytes == expected.bytes);
    arena_free(&arena);
    if (!*is_moved)
        return ok;
    return txn->target->records->put_position(txn, next, err);
}

bool positions_forget(struct txn *txn, const char *table, const char *prefix,
                      struct lade_error *err)
{
    const struct record_methods *records = txn->target->records;
    const struct position_query query = { table, prefix, .is_prefix = true };
    struct positions found = { 0 };
    struct arena arena = { 0 };
    bool ok = records->find_positions(txn->target, &query, &arena, &found, err);

    for (size_t i = 0; ok && i < found.count; i++)
        ok = records->put_position(txn, &(struct position){ table, .name = found.items[i].name },
                                   err);
    arena_free(&arena);
    return ok;
}

bool counter_find(struct target *target, const char *table, const char *name, int64_t *value,
                  struct lade_error *err)
{
    struct arena arena = { 0 };
    struct text digits;
    bool ok = position_find(target, table, name, &arena, &digits, err);

    if (ok && digits.bytes)
        *value = strtoll(digits.bytes, NULL, 10);
    arena_free(&arena);
    return ok;
}

bool counter_set(struct txn *txn, const char *table, const char *name, int64_t value,
                 struct lade_error *err)
{
    struct arena arena = { 0 };
    const struct position position = { table, name, text_of(arena_digits(&arena, value)) };
    bool ok = txn->target->records->put_position(txn, &position, err);

    arena_free(&arena);
    return ok;
}

struct stored_position position_encode(struct text value, struct arena *arena)
{
    const int64_t number = strtoll(arena_text(arena, value).bytes, NULL, 10);
    struct buffer bytes = { 0 };

    if (number > POSITION_IN_BYTES && text_equal(value, text_of(arena_digits(arena, number))))
        return (struct stored_position){ .number = number };
    buffer_add_percent_encoded(&bytes, value, SPARED);
    return (struct stored_position){ POSITION_IN_BYTES, buffer_finish(&bytes, arena).bytes };
}

/* Unlike a URL, a position may hold NUL. */
struct text position_decode(struct stored_position stored, struct arena *arena)
{
    struct buffer value = { 0 };

    if (stored.number != POSITION_IN_BYTES)
        return text_of(arena_digits(arena, stored.number));
    for (const char *at = stored.bytes; at && *at; at++) {
        if (at[0] == '%' && at[1] && at[2]) {
            buffer_add_char(&value, (char)(hex_digit(at[1]) * 16 + hex_digit(at[2])));
            at += 2;
        } else {
            buffer_add_char(&value, *at);
        }
    }
    return buffer_finish(&value, arena);
}

/* "ROWS,TIME,LABEL,CONTENT". Only the content may hold a comma. */
struct text sync_position_print(const struct ledger_entry *entry, struct arena *arena)
{
    struct buffer value = { 0 };

    buffer_printf(&value, "%" PRIu64 ",%" PRId64 ",", entry->rows, entry->loaded_at);
    buffer_add_percent_encoded(&value, text_of(entry->label ? entry->label : ""), "-_:.");
    buffer_printf(&value, ",%s", entry->version);
    return buffer_finish(&value, arena);
}

static const char *take_field(const char **at, struct arena *arena)
{
    const struct text field = { *at, strcspn(*at, ",") };

    *at += field.length + (field.bytes[field.length] == ',');
    return url_decode(arena, field, '+');
}

struct ledger_entry sync_position_parse(const struct position *position, struct arena *arena)
{
    struct ledger_entry entry = { position->table, .url = position->name };
    const char *at = position->value.bytes;

    entry.rows = strtoull(take_field(&at, arena), NULL, 10);
    entry.loaded_at = strtoll(take_field(&at, arena), NULL, 10);
    entry.label = take_field(&at, arena);
    if (!*entry.label)
        entry.label = NULL;
    entry.version = at;
    return entry;
}
