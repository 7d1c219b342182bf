/* Rewrites the keys in lade_tombstones as a change leaves the table's key. */
#include "targets/mysql/alter.h"
#include "targets/mysql/definitions.h"
#include "targets/mysql/encode.h"
#include "targets/mysql/layout.h"
#include "targets/mysql/merge.h"
#include "targets/mysql/writing.h"

/* A key is a JSON array of the texts of its parts, where bytes are in hexadecimal. */
static bool convert_key(const void *context, const struct text *cells, struct arena *arena,
                        const char **out, struct lade_error *err)
{
    const struct schema_change *change = context;
    const struct cast_context in_utc = { .arena = arena };
    struct value *news = ARENA_ARRAY(arena, struct value, change->after->keys.count);
    struct names values = { 0 };
    struct value parts;

    (void)err;
    value_parse(&in_utc, cells[0], type_array(arena, type_of(TYPE_STRING)), &parts);
    if (!parts.valid || parts.list.count != change->before->keys.count)
        return true;
    struct value *texts = arena_copy(arena, parts.list.items, parts.list.count * sizeof *texts);

    for (size_t i = 0; i < parts.list.count; i++)
        if (texts[i].valid && type_is_binary(table_key_column(change->before, i)->type))
            texts[i].text = text_of(arena_printf(arena, "\\x%.*s", TEXT_ARG(texts[i].text)));
    if (!schema_change_convert_key(change, &(struct list){ texts, parts.list.count }, arena, news))
        return true;
    for (size_t i = 0; i < change->after->keys.count; i++) {
        const struct type *type = table_key_column(change->after, i)->type;
        const char *literal = my_literal(type, &news[i], arena);

        if (!value_fits_length(type, &news[i], SIZE_MAX))
            return true;
        *LIST_PUSH(arena, &values) = literal;
    }
    *out = arena_printf(arena, "%s, %s", sql_join(&values, ", ", arena),
                        my_string(arena, cells[1].bytes));
    return true;
}

/* The parts pass through columns of their new types, so that their texts are a merge's. */
bool my_convert_deleted_keys(const struct my_alteration *alteration, struct arena *arena,
                             bool *converted, struct lade_error *err)
{
    struct my_database *database = alteration->database;
    const struct table_def *table = alteration->change->after;
    struct names columns = { 0 }, parts = { 0 }, any = { 0 };
    const char *keys;

    *converted = false;
    if (table->model != MODEL_UNIQUE || schema_change_keeps_keys(alteration->change))
        return true;
    if (!my_list(&database->link,
                 arena_printf(arena, "SELECT 1 FROM lade_tombstones WHERE table_name = %s LIMIT 1",
                              my_string(arena, table->name)),
                 arena, &any, err))
        return false;
    if (!any.count)
        return true;

    for (size_t i = 0; i < table->keys.count; i++) {
        const struct my_column *laid =
            &alteration->laid.items[table_find_column(table, table->keys.items[i])];
        const char *name = arena_printf(arena, "k%zu", i);
        const char *column = arena_printf(arena, "%s %s NULL", name,
                                          my_column_type_sql(&database->link.server, laid, arena));
        const char *part = my_key_part(table_key_column(table, i)->type, name, arena);

        *LIST_PUSH(arena, &columns) = column;
        *LIST_PUSH(arena, &parts) = part;
    }
    *LIST_PUSH(arena, &columns) = "sequence longtext";
    if (!my_create_temporary(database, sql_join(&columns, ", ", arena), NULL, arena, &keys, err))
        return false;
    const struct my_rewriting rewriting = {
        arena_printf(arena,
                     "SELECT `key`, sequence FROM lade_tombstones WHERE table_name = %s AND `key`",
                     my_string(arena, table->name)),
        arena_printf(arena, "INSERT INTO %s VALUES ", keys),
        convert_key,
        alteration->change,
    };

    if (!my_rewrite_rows(&database->link, &rewriting, err))
        return false;
    *converted = true;
    return my_run(&database->link,
                  arena_printf(arena,
                               "REPLACE INTO lade_tombstones SELECT %s, %s, sequence FROM %s",
                               my_pending_tombstones(table->name, arena),
                               my_key_of_parts(sql_join(&parts, ", ", arena), arena), keys),
                  err);
}
