#include "inputs/changes/state.h"

#include <stddef.h>

#include "catalog/label.h"
#include "targets/positions.h"
#include "types/json/json.h"

#define TABLES_SUFFIX "#tables"
#define MEMBER(name, is_number)                                                                    \
    {                                                                                              \
#name, offsetof(struct capture_state, name), is_number                                     \
    }

static const struct member {
    const char *key;
    size_t offset;
    bool is_number;
} members[] = {
    MEMBER(id, false),         MEMBER(position, false),    MEMBER(label, false),
    MEMBER(wants_copy, true),  MEMBER(edits, true),        MEMBER(batches, true),
    MEMBER(rows, true),        MEMBER(bytes, true),        MEMBER(altered, true),
    MEMBER(source_time, true), MEMBER(committed_at, true),
};

static struct text print_object(const struct properties *pairs, struct arena *arena)
{
    struct buffer json = { 0 };

    buffer_add_char(&json, '{');
    for (size_t i = 0; i < pairs->count; i++) {
        buffer_add_string(&json, i ? "," : "");
        buffer_add_json(&json, text_of(pairs->items[i].key));
        buffer_add_char(&json, ':');
        buffer_add_json(&json, text_of(pairs->items[i].value));
    }
    buffer_add_char(&json, '}');
    return buffer_finish(&json, arena);
}

static bool parse_object(struct text json, struct arena *arena, struct properties *out)
{
    *out = (struct properties){ 0 };
    if (!json.bytes)
        return true;
    if (!json_compact(arena, json, &json) || json_kind_of(json) != JSON_OBJECT)
        return false;
    const struct json_members all = json_split(arena, json);

    for (size_t i = 0; i < all.count; i++) {
        const struct property pair = {
            arena_text(arena, all.items[i].key).bytes,
            .value = arena_text(arena, json_unquote(arena, all.items[i].json)).bytes
        };

        *LIST_PUSH(arena, out) = pair;
    }
    return true;
}

/* The first position has a hash of the second, so that one comparison covers both. */
static void print_state(const struct capture_state *self, struct arena *arena, struct text *first,
                        struct text *second)
{
    struct properties pairs = { 0 };

    *first = *second = (struct text){ 0 };
    if (!self->id)
        return;
    *second = print_object(&self->tables, arena);
    for (const struct member *member = members; member < members + COUNT(members); member++) {
        const void *place = (const char *)self + member->offset;
        const char *value = member->is_number ? arena_digits(arena, *(const int64_t *)place)
                                              : *(const char *const *)place;

        if (value)
            *LIST_PUSH(arena, &pairs) = (struct property){ member->key, .value = value };
    }
    const char *hash = label_hash(arena, second->bytes);

    *LIST_PUSH(arena, &pairs) = (struct property){ "tables", .value = hash };
    *first = print_object(&pairs, arena);
}

static bool parse_state(struct capture_state *self)
{
    struct properties pairs;

    if (!parse_object(self->stored, &self->arena, &pairs))
        return false;
    for (const struct member *member = members; member < members + COUNT(members); member++) {
        void *place = (char *)self + member->offset;
        const char *value = property_string(&pairs, member->key);

        if (member->is_number)
            *(int64_t *)place = value ? strtoll(value, NULL, 10) : 0;
        else
            *(const char **)place = value;
    }
    return !self->id || parse_object(self->stored_tables, &self->arena, &self->tables);
}

static const char *name_of_tables(const struct capture_state *self, struct arena *arena)
{
    return arena_printf(arena, "%s" TABLES_SUFFIX, self->name);
}

bool state_read(struct capture_state *self, struct target *target, struct lade_error *err)
{
    struct arena *arena = &self->arena;

    arena_free(arena);
    *self = (struct capture_state){ .name = self->name };
    if (!position_find(target, NULL, self->name, arena, &self->stored, err))
        return false;
    if (!position_find(target, NULL, name_of_tables(self, arena), arena, &self->stored_tables, err))
        return false;
    return parse_state(self) ||
           error_set(err, ERROR_DATA, "the position \"%s\" in lade_positions is damaged",
                     self->name);
}

bool state_check(const struct capture_state *self, struct target *target, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct text now;
    bool ok = position_find(target, NULL, self->name, &arena, &now, err);

    if (ok && !text_equal(now, self->stored))
        ok = error_set(err, ERROR_UNAVAILABLE,
                       "another process has changed the position in the target");
    arena_free(&arena);
    return ok;
}

bool state_claim(const struct capture_state *self, struct txn *txn, struct lade_error *err)
{
    if (!txn->target->records->hold_records(txn, self->name, err))
        return false;
    return state_check(self, txn->target, err);
}

bool state_write(const struct capture_state *self, struct txn *txn, struct lade_error *err)
{
    const struct record_methods *records = txn->target->records;
    struct arena arena = { 0 };
    struct position first = { .name = self->name },
                    second = { .name = name_of_tables(self, &arena) };

    print_state(self, &arena, &first.value, &second.value);
    bool ok = records->put_position(txn, &first, err);

    if (ok && !text_equal(second.value, self->stored_tables))
        ok = records->put_position(txn, &second, err);
    arena_free(&arena);
    return ok;
}

void state_settle(struct capture_state *self)
{
    struct capture_state settled = { .name = self->name };

    print_state(self, &settled.arena, &settled.stored, &settled.stored_tables);
    parse_state(&settled);
    arena_free(&self->arena);
    *self = settled;
}

bool state_commit(struct capture_state *self, struct target *target, const struct cancel *cancel,
                  struct lade_error *err)
{
    struct txn *txn = NULL;
    bool ok = target->methods->begin(target, cancel, &txn, err) && state_claim(self, txn, err) &&
              state_write(self, txn, err) && txn->methods->commit(txn, err);

    txn_close(txn);
    if (ok)
        state_settle(self);
    return ok;
}
