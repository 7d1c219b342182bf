#include "targets/sqlite/tombstones.h"

#include "targets/sqlite/cell.h"
#include "types/cast.h"

#define OF_KEY " FROM lade_tombstones WHERE table_name = ?1 AND key = ?2"

bool tombstones_open(struct tombstones *tombstones, struct connection *connection,
                     const char *table, struct lade_error *err)
{
    tombstones->connection = connection;
    return sql_prepare(connection, "SELECT 1 FROM lade_tombstones WHERE table_name = ?1",
                       WITH(table), &tombstones->any, err) &&
           sql_prepare(connection, "SELECT sequence" OF_KEY, WITH(table), &tombstones->find, err) &&
           sql_prepare(connection, "REPLACE INTO lade_tombstones VALUES (?1, ?2, ?3)", WITH(table),
                       &tombstones->put, err) &&
           sql_prepare(connection, "DELETE" OF_KEY, WITH(table), &tombstones->remove, err);
}

void tombstones_close(struct tombstones *tombstones)
{
    sqlite3_finalize(tombstones->any);
    sqlite3_finalize(tombstones->find);
    sqlite3_finalize(tombstones->put);
    sqlite3_finalize(tombstones->remove);
}

bool tombstones_exist(struct tombstones *tombstones, bool *out, struct lade_error *err)
{
    bool ok = sql_step(tombstones->connection, tombstones->any, out, err);

    sqlite3_reset(tombstones->any);
    return ok;
}

static const struct column_def *key_column(const struct table_def *table, size_t key)
{
    return &table->columns.items[table_find_column(table, table->keys.items[key])];
}

/* A key is printed as an array of the texts of its values. */
static const struct type *key_type(struct arena *arena)
{
    return type_array(arena, type_of(TYPE_STRING));
}

struct text tombstone_key(const struct table_def *table, const struct value *values,
                          struct arena *arena)
{
    struct value *texts = ARENA_ARRAY(arena, struct value, table->keys.count);
    struct value key = { .list = { texts, table->keys.count }, .valid = true };
    struct buffer printed = { 0 };

    for (size_t i = 0; i < table->keys.count; i++) {
        if (!values[i].valid)
            continue;
        printed.length = 0;
        value_print(&printed, key_column(table, i)->type, &values[i]);
        texts[i] = (struct value){ .text = arena_text(arena, buffer_text(&printed)), true };
    }
    printed.length = 0;
    value_print(&printed, key_type(arena), &key);
    return buffer_finish(&printed, arena);
}

static void bind_text(sqlite3_stmt *statement, int parameter, struct text text)
{
    sqlite3_bind_text(statement, parameter, text.bytes, (int)text.length, SQLITE_STATIC);
}

static struct value parse(struct arena *arena, struct text text, const struct type *type)
{
    struct cast_context context = { arena, zone_local() };
    struct value value;

    value_parse(&context, arena_text(arena, text), type, &value);
    return value;
}

static struct text text_of_stored(sqlite3_value *stored)
{
    const char *bytes = (const char *)sqlite3_value_text(stored);

    return (struct text){ bytes, (size_t)sqlite3_value_bytes(stored) };
}

bool tombstone_find(struct tombstones *tombstones, struct text key, const struct type *type,
                    struct arena *arena, struct value *sequence, struct lade_error *err)
{
    bool found;

    bind_text(tombstones->find, 2, key);

    bool ok = sql_step(tombstones->connection, tombstones->find, &found, err);

    *sequence = (struct value){ 0 };
    if (found)
        *sequence = parse(arena, text_of_stored(sqlite3_column_value(tombstones->find, 0)), type);
    sqlite3_reset(tombstones->find);
    return ok;
}

bool tombstone_put(struct tombstones *tombstones, struct text key, const struct type *type,
                   const struct value *sequence, struct lade_error *err)
{
    struct buffer printed = { 0 };

    value_print(&printed, type, sequence);
    bind_text(tombstones->put, 2, key);
    bind_text(tombstones->put, 3, buffer_text(&printed));

    bool ok = sql_apply(tombstones->connection, tombstones->put, err);

    buffer_free(&printed);
    return ok;
}

bool tombstone_remove(struct tombstones *tombstones, struct text key, struct lade_error *err)
{
    bind_text(tombstones->remove, 2, key);
    return sql_apply(tombstones->connection, tombstones->remove, err);
}

bool tombstones_clear(struct connection *connection, const char *table, struct lade_error *err)
{
    return sql_run(connection, "DELETE FROM lade_tombstones WHERE table_name = ?1", WITH(table),
                   err);
}

/* It gives NULL for a key that can no longer come. */
static void convert_key(sqlite3_context *call, int argument_count, sqlite3_value **arguments)
{
    const struct schema_change *change = sqlite3_user_data(call);
    struct arena arena = { 0 };
    struct value old = parse(&arena, text_of_stored(arguments[0]), key_type(&arena));
    struct value *values = ARENA_ARRAY(&arena, struct value, change->after->keys.count);

    (void)argument_count;
    if (old.valid && schema_change_convert_key(change, &old.list, &arena, values)) {
        struct text key = tombstone_key(change->after, values, &arena);

        sqlite3_result_text(call, key.bytes, (int)key.length, SQLITE_TRANSIENT);
    }
    arena_free(&arena);
}

bool tombstones_convert(struct connection *connection, const struct schema_change *change,
                        struct lade_error *err)
{
    /* By way of another name, so that no new key meets an old one. */
    static const char *const steps[] = {
        "DELETE FROM lade_tombstones WHERE table_name = ?1 AND lade_convert_key(key) IS NULL",
        "UPDATE OR REPLACE lade_tombstones SET table_name = 'lade_converted', key = "
        "lade_convert_key(key) WHERE table_name = ?1",
        "UPDATE lade_tombstones SET table_name = ?1 WHERE table_name = 'lade_converted'",
    };
    struct schema_change context = *change;
    bool ok = true;

    if (change->after->model != MODEL_UNIQUE || schema_change_keeps_keys(change))
        return true;
    sqlite3_create_function(connection->db, "lade_convert_key", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                            &context, convert_key, NULL, NULL);
    for (size_t i = 0; ok && i < COUNT(steps); i++)
        ok = sql_run(connection, steps[i], WITH(change->before->name), err);
    sqlite3_create_function(connection->db, "lade_convert_key", 1, SQLITE_UTF8, NULL, NULL, NULL,
                            NULL);
    return ok;
}
