#include "plan/sync/schema.h"

#include <strings.h>

#include "grammar/print.h"
#include "plan/sync/sync.h"
#include "plan/table/alter.h"
#include "plan/table/derive.h"

static size_t find_carried(const struct sync *sync, const char *name)
{
    for (size_t i = 0; i < sync->carried.count; i++)
        if (strcasecmp(sync->carried.items[i].name, name) == 0)
            return i;
    return NOT_FOUND;
}

/* Those that the property names, else the source's own, under the names that they are carried by.
 */
static bool choose_keys(const struct sync *sync, struct names *keys, struct lade_error *err)
{
    const struct property *named = property_find(&sync->statement->properties, "keys");
    const struct table_def *source = sync->source.def;
    struct arena *arena = sync->planner->arena;

    for (const char *at = named ? named->value : ""; *(at += strspn(at, ", "));
         at += strcspn(at, ",")) {
        const char *name =
            arena_text(arena, text_trim((struct text){ at, strcspn(at, ",") })).bytes;

        if (find_carried(sync, name) == NOT_FOUND)
            return error_at(err, named->at,
                            "the key \"%s\" is not among the columns that are carried", name);
        *LIST_PUSH(arena, keys) = name;
    }
    for (size_t k = 0; !named && source->model != MODEL_DUPLICATE && k < source->keys.count; k++) {
        size_t i = 0;

        while (i < sync->carried.count &&
               !(sync_origin(sync, i) &&
                 strcasecmp(sync_origin(sync, i)->name, source->keys.items[k]) == 0))
            i++;
        if (i == sync->carried.count) {
            error_at(err, sync->statement->at,
                     "the source's key column \"%s\" is not carried as it is",
                     source->keys.items[k]);
            return error_hint(err, "Name the destination's in the property \"keys\"; an empty one "
                                   "gives a table without.");
        }
        *LIST_PUSH(arena, keys) = sync->carried.items[i].name;
    }
    return true;
}

static void add_column(struct buffer *sql, const char *before, const struct field *field,
                       bool not_null)
{
    buffer_add_string(sql, before);
    print_name(sql, field->name);
    buffer_add_char(sql, ' ');
    type_print(sql, field->type);
    buffer_add_string(sql, not_null ? " NOT NULL" : "");
}

static void add_table(struct buffer *sql, const char *verb, const struct sync *sync)
{
    buffer_add_string(sql, verb);
    print_name(sql, sync->database);
    buffer_add_char(sql, '.');
    print_name(sql, sync->statement->name.name);
}

/* The keys must come first. */
static bool write_create(const struct sync *sync, struct buffer *sql, struct lade_error *err)
{
    struct names keys = { 0 };
    const char *before = " (";

    if (!choose_keys(sync, &keys, err))
        return false;
    add_table(sql, "CREATE TABLE IF NOT EXISTS ", sync);
    for (size_t n = 0; n < keys.count + sync->carried.count; n++) {
        size_t i = n < keys.count ? find_carried(sync, keys.items[n]) : n - keys.count;

        if (n >= keys.count && names_find(&keys, sync->carried.items[i].name) != NOT_FOUND)
            continue;
        add_column(sql, before, &sync->carried.items[i],
                   sync_origin(sync, i) && sync_origin(sync, i)->not_null);
        before = ", ";
    }
    buffer_add_string(sql, keys.count ? ") UNIQUE KEY " : ")");
    if (keys.count)
        print_names(sql, &keys);
    return true;
}

static bool refuse_change(const struct sync *sync, const struct field *field, const char *was,
                          struct lade_error *err)
{
    const char *type = type_name(sync->planner->arena, field->type),
               *table = sync->destination.def->name;

    if (was)
        error_set(err, ERROR_REFUSED,
                  "column \"%s\" has changed from %s to %s in the source, and \"%s\" cannot follow",
                  field->name, was, type, table);
    else
        error_set(err, ERROR_REFUSED, "the source has a column \"%s\", which \"%s\" lacks",
                  field->name, table);
    if (sync->destination.def->foreign)
        return error_hint(err, "lade did not create that table. Change it with the target's own "
                               "tools, or list the columns to carry.");
    return error_hint(
        err, "Cast the column to its old type in SET, or drop the destination and sync it afresh.");
}

/* A column to which the user gave another type than the source's keeps it. */
static bool write_alter(const struct sync *sync, struct buffer *sql, struct lade_error *err)
{
    const struct table_def *table = sync->destination.def;
    struct arena *arena = sync->planner->arena;

    for (size_t i = 0; i < sync->carried.count; i++) {
        const struct field *field = &sync->carried.items[i];
        size_t index = table_find_column(table, field->name);
        const struct column_def *column = index == NOT_FOUND ? NULL : &table->columns.items[index];
        const char *was = column ? sync_earlier_type(sync, field->name) : NULL;
        const struct type *stored = column ? storable_type(arena, column->type) : NULL;

        if (column &&
            (!was || type_equal(stored, field->type) || strcmp(was, type_name(arena, stored)) != 0))
            continue;
        if (table->foreign || (column && !type_can_become(column->type, field->type)))
            return refuse_change(sync, field, was, err);
        if (!sql->length)
            add_table(sql, "ALTER TABLE ", sync);
        else
            buffer_add_char(sql, ',');
        add_column(sql, column ? " MODIFY COLUMN " : " ADD COLUMN ", field,
                   column && column->not_null);
    }
    return true;
}

bool plan_sync_schema(const struct planner *planner, const struct statement *statement,
                      const char **sql, struct lade_error *err)
{
    struct buffer text = { 0 };
    struct sync sync;
    bool ok =
        sync_study(planner, statement, &sync, err) &&
        (sync.destination.def ? write_alter(&sync, &text, err) : write_create(&sync, &text, err));

    *sql = text.length ? arena_string(planner->arena, buffer_string(&text)) : NULL;
    buffer_free(&text);
    return ok;
}
