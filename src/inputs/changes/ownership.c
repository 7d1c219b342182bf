/* Two mirrors into one table would erase each other's rows in turn, so a copy names its mirror. */
#include "inputs/changes/mirror.h"
#include "targets/positions.h"

/* A position of the copy: the name of the mirror's state, a line feed, and the source's table. */
#define OWNER "mirror"

bool mirror_own_table(const struct capture *self, struct txn *txn, const char *table,
                      const char *copy, struct lade_error *err)
{
    struct buffer owner = { 0 };

    buffer_printf(&owner, "%s\n%s", self->state.name, table);
    const struct position position = { .table = copy, .name = OWNER, .value = buffer_text(&owner) };
    const bool ok = txn->target->records->put_position(txn, &position, err);

    buffer_free(&owner);
    return ok;
}

static bool refuse(const struct capture_state *other, const char *copy, struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "another mirror, \"%s\", keeps \"%s\" up to date already",
              other->name, copy);
    return error_hint(err,
                      "Choose another target, or another name with \"table.NAME.target_table\", "
                      "or drop that mirror.");
}

bool mirror_check_owner(struct capture *self, const char *copy, struct lade_error *err)
{
    struct arena *arena = &self->pass.arena;
    struct text owner;

    if (!position_find(self->target, copy, OWNER, arena, &owner, err))
        return false;
    const char *end = owner.bytes ? memchr(owner.bytes, '\n', owner.length) : NULL;

    if (!end)
        return true;
    const size_t length = (size_t)(end - owner.bytes);
    const char *table = arena_text(arena, text_slice(owner, length + 1, owner.length)).bytes;
    struct capture_state other = { .name = arena_text(arena, text_slice(owner, 0, length)).bytes };

    if (strcmp(other.name, self->state.name) == 0)
        return true;
    bool ok = state_read(&other, self->target, err);

    if (ok && property_find(&other.tables, table))
        ok = refuse(&other, copy, err);
    arena_free(&other.arena);
    return ok;
}
