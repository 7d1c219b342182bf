#include "targets/mysql/definitions.h"

#include "targets/mysql/types.h"
#include "targets/positions.h"
#include "targets/sql/records.h"

/* The position has a line with the table's shape, one that is NEW_KEYS or empty, and the
 * definition. */
#define PENDING "pending definition"
#define NEW_KEYS "new keys"

struct pending {
    const char *definition; /* NULL if there is none */
    bool holds, has_new_keys;
};

static const char *is_of_table(const struct my_database *database, const char *table,
                               struct arena *arena)
{
    if (!database->link.server.folds_table_names)
        return arena_printf(arena, "name = %s", my_string(arena, table));
    return arena_printf(arena, "LOWER(CONVERT(name USING utf8mb4) COLLATE utf8mb4_bin) = LOWER(%s)",
                        my_string(arena, table));
}

/* The columns, those of a conversion too, and the indexes. It has no line break. */
static bool find_shape(struct my_database *database, const char *table, struct arena *arena,
                       struct text *out, struct lade_error *err)
{
    struct buffer shape = { 0 }, encoded = { 0 };
    struct my_columns columns;
    struct my_indexes indexes;

    if (!my_list_all_columns(database, table, arena, &columns, err) ||
        !my_list_indexes(database, table, arena, &indexes, err))
        return false;
    for (size_t i = 0; i < columns.count; i++)
        buffer_printf(&shape, "%s %s %d,", columns.items[i].name, columns.items[i].declared,
                      columns.items[i].not_null);
    for (size_t i = 0; i < indexes.count; i++)
        buffer_printf(&shape, "(%s)", sql_join(&indexes.items[i].plain.columns, ",", arena));
    buffer_add_percent_encoded(&encoded, buffer_finish(&shape, arena), " ,()_");
    *out = buffer_finish(&encoded, arena);
    return true;
}

static const char *pending_key(const struct my_database *database, const char *table,
                               struct arena *arena)
{
    char *key = arena_copy(arena, table, strlen(table) + 1);

    for (char *at = key; database->link.server.folds_table_names && *at; at++)
        *at = *at >= 'A' && *at <= 'Z' ? *at | 0x20 : *at;
    return key;
}

static bool find_pending(struct my_database *database, const char *table, struct arena *arena,
                         struct pending *out, struct lade_error *err)
{
    struct text stored, shape;

    *out = (struct pending){ 0 };
    if (!position_find(&database->base.base, pending_key(database, table, arena), PENDING, arena,
                       &stored, err))
        return false;
    const char *second = stored.bytes ? strchr(stored.bytes, '\n') : NULL;
    const char *third = second ? strchr(second + 1, '\n') : NULL;

    if (!third)
        return true;
    if (!find_shape(database, table, arena, &shape, err))
        return false;
    out->holds = !text_equal(shape, text_slice(stored, 0, (size_t)(second - stored.bytes)));
    out->has_new_keys = third > second + 1;
    out->definition = third + 1;
    return true;
}

static bool put_pending(struct my_database *database, const char *table, struct text value,
                        struct arena *arena, struct lade_error *err)
{
    const struct position position = { pending_key(database, table, arena), PENDING, value };

    return database->base.base.records->put_position(&database->txn, &position, err);
}

const char *my_pending_tombstones(const char *table, struct arena *arena)
{
    return arena_printf(arena, "CONCAT('lade_', SHA2(%s, 256))", my_string(arena, table));
}

static bool forget_keys(struct my_database *database, const char *name, struct arena *arena,
                        struct lade_error *err)
{
    return my_run(&database->link,
                  arena_printf(arena, "DELETE FROM lade_tombstones WHERE table_name = %s", name),
                  err);
}

static bool forget_pending(struct my_database *database, const char *table, struct arena *arena,
                           struct lade_error *err)
{
    return forget_keys(database, my_pending_tombstones(table, arena), arena, err) &&
           put_pending(database, table, (struct text){ 0 }, arena, err);
}

bool my_find_definition(struct my_database *database, const char *table, struct arena *arena,
                        const char **out, struct lade_error *err)
{
    struct my_result found;
    struct pending pending;

    *out = NULL;
    if (!database->has_records)
        return true;
    if (!find_pending(database, table, arena, &pending, err))
        return false;
    if (pending.holds) {
        *out = pending.definition;
        return true;
    }
    if (!my_query(&database->link,
                  arena_printf(arena, "SELECT definition FROM lade_tables WHERE %s",
                               is_of_table(database, table, arena)),
                  arena, &found, err))
        return false;
    *out = my_cell(&found, 0, 0);
    return true;
}

bool my_store_definition(struct my_database *database, const char *table, const char *definition,
                         struct arena *arena, struct lade_error *err)
{
    const char *forget = arena_printf(arena, "DELETE FROM lade_tables WHERE %s",
                                      is_of_table(database, table, arena));
    const char *store =
        arena_printf(arena, "INSERT INTO lade_tables (name, definition) VALUES (%s, %s)",
                     my_string(arena, table), my_string(arena, definition));

    return my_run(&database->link, forget, err) &&
           (!definition || my_run(&database->link, store, err)) &&
           forget_pending(database, table, arena, err);
}

bool my_store_pending(struct my_database *database, const char *table, const char *definition,
                      bool has_new_keys, struct arena *arena, struct lade_error *err)
{
    struct text shape;

    if (!find_shape(database, table, arena, &shape, err))
        return false;
    const char *value =
        arena_printf(arena, "%s\n%s\n%s", shape.bytes, has_new_keys ? NEW_KEYS : "", definition);

    return put_pending(database, table, text_of(value), arena, err);
}

static bool adopt(struct my_database *database, const char *table, const struct pending *pending,
                  struct arena *arena, struct lade_error *err)
{
    const char *name = my_string(arena, table);
    const char *move =
        arena_printf(arena, "UPDATE lade_tombstones SET table_name = %s WHERE table_name = %s",
                     name, my_pending_tombstones(table, arena));

    if (pending->has_new_keys &&
        !(forget_keys(database, name, arena, err) && my_run(&database->link, move, err)))
        return false;
    return my_store_definition(database, table, pending->definition, arena, err);
}

bool my_adopt_pending(struct my_database *database, const char *table, struct arena *arena,
                      struct lade_error *err)
{
    struct pending pending;

    if (!find_pending(database, table, arena, &pending, err))
        return false;
    return !pending.definition || adopt(database, table, &pending, arena, err);
}

/* Of several loads that find one, only the first may move its keys. */
bool my_settle_pending(struct my_database *database, const char *table, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct pending pending;
    bool ok = find_pending(database, table, &arena, &pending, err);

    if (ok && pending.definition)
        ok = sql_hold_records(&database->txn, table, err) &&
             find_pending(database, table, &arena, &pending, err);
    if (ok && pending.holds)
        ok = adopt(database, table, &pending, &arena, err);
    else if (ok && pending.definition)
        ok = forget_pending(database, table, &arena, err);
    arena_free(&arena);
    return ok;
}
