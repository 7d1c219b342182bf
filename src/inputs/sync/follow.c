/* Has a destination follow its source: its columns, their types and NOT NULLs, and its indexes. */
#include "catalog/table/drift.h"
#include "inputs/sync/notes.h"
#include "inputs/sync/schema.h"
#include "inputs/sync/shape.h"

struct following {
    struct sync *sync;
    struct table_def *table; /* the destination's definition, in a copy that may be changed */
    bool is_all_own; /* a SYNC DATABASE made it, and its notes went with a TRUNCATE or a failure */
    struct ast_alterations alterations;
};

static void add_step(struct following *self, int kind, const struct column_def *column)
{
    const struct location at = self->sync->statement->at;

    *LIST_PUSH(self->sync->planner->arena, &self->alterations) =
        (struct ast_alteration){ kind, at, .column = *column };
}

static void warn(struct sync *sync, const char *warning)
{
    *LIST_PUSH(sync->planner->arena, &sync->warnings) = warning;
}

static bool has_key_of_user(const struct sync *sync, const struct table_def *table)
{
    for (size_t i = 0; i < table->keys.count; i++) {
        const size_t index = shape_find_carried(sync, table->keys.items[i]);

        if (index != NOT_FOUND && !sync_origin(sync, index))
            return true;
    }
    return property_find(&sync->statement->properties, "keys");
}

/* Rows that differ only in the rest of the source's new key would become one, without a word. */
static bool check_key(const struct following *self, struct lade_error *err)
{
    struct sync *sync = self->sync;
    const struct table_def *table = self->table;
    const char *key = notes_list(sync, &table->keys);

    if (shape_has_source_key(sync, table)) {
        sync_add_note(sync, NOTE_KEY, key, "");
        return true;
    }
    if (table->model != MODEL_UNIQUE || has_key_of_user(sync, table))
        return true;
    if (!self->is_all_own && !sync_find_note(sync, NOTE_KEY, key))
        return true;
    error_set(err, ERROR_REFUSED, "\"%s\" has the key %s, which is no longer that of the source",
              table->name, key);
    return error_hint(err,
                      "Nothing was changed. Rename \"%s\" with the target's own tools, so that it "
                      "keeps its rows and the next sync makes a new one.",
                      table->name);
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
        return error_hint(err,
                          "lade did not create that table. Change it with the target's own "
                          "tools, or %s.",
                          sync->statement->sync.is_database ? "name it in \"exclude_tables\""
                                                            : "list the columns to carry");
    if (sync->statement->sync.is_database)
        return error_hint(err, "Rename that table with the target's own tools, so that it keeps "
                               "its rows and the next sync makes a new one.");
    return error_hint(err, "Cast the column to its old type in SET, or sync into a new table.");
}

/* Whether the source's type has changed, and the column had that which went with the old one. */
static bool is_due_to_follow(const struct following *self, const struct column_def *column,
                             const struct field *field)
{
    struct arena *arena = self->sync->planner->arena;
    const char *was = sync_earlier_type(self->sync, field->name);
    const struct type *stored = storable_type(arena, column->type);

    return was && !type_equal(stored, field->type) && strcmp(was, type_name(arena, stored)) == 0;
}

/* Of varchar(20) and varchar(10), say. */
static bool is_longer(const char *declared, const char *other)
{
    const size_t name = strcspn(declared, "(");
    char *rest, *other_rest;

    if (!declared[name] || strncmp(declared, other, name + 1) != 0)
        return false;
    return strtol(declared + name + 1, &rest, 10) > strtol(other + name + 1, &other_rest, 10) &&
           strcmp(rest, other_rest) == 0 && strcasestr(declared, "var");
}

/*
 * Whether the column takes all that the wanted one would. It then stays as it is, since it may
 * still hold values that the source got rid of before it narrowed its own.
 */
static bool is_wider(const struct sync *sync, const struct column_def *column,
                     const struct column_def *wanted)
{
    const struct type *type = column->type;
    const char *was = sync_earlier_type(sync, column->name);

    if (sync->is_surveyed && (type_is_string(type) || type_is_binary(type)))
        return type_is_binary(type) || !type_is_binary(wanted->type);
    if (type_is_string(type) && type_is_numeric(wanted->type))
        return was && text_starts_with(text_of(was), TEXT("DECIMAL"));
    /* Most types of a database's own hold less than lade's type for them, as an unsigned one does.
     */
    if (!type_equal(type, wanted->type) && shape_has_own_type(sync, column) &&
        strcmp(column->declared, "numeric") != 0)
        return false;
    if (!type_equal(type, wanted->type))
        return type_is_string(type) == type_is_string(wanted->type) &&
               type_has_time(type) == type_has_time(wanted->type) &&
               retype_is_widening(wanted->type, type);
    if (!type_is_string(type) || !wanted->declared || !*wanted->declared)
        return false;
    return !shape_has_own_type(sync, column) || is_longer(column->declared, wanted->declared);
}

/* So that it takes all that its type in the database does, such as an infinite date. */
static void take_real_type(const struct sync *sync, struct column_def *column,
                           const struct column_def *wanted)
{
    const struct table_def *table = sync->destination.real;
    const struct column_def *real = table ? drift_real_column(table, column->name) : NULL;

    if (!wanted->as_stored || !real || !type_equal(real->type, column->type))
        return;
    /* Another program may write a key in another form, and only a whole copy removes that. */
    if (sync->destination.def->foreign && column->is_key && !sync->statement->sync.is_database)
        return;
    column_take_type(column, real);
    column->as_stored = strcmp(real->declared, wanted->declared) == 0;
}

/* Nothing tells on which clock the source has read its instants, so every row must come again. */
static bool can_follow(const struct following *self, const struct type *from, const struct type *to)
{
    if (self->sync->statement->sync.by.name && type_is_instant(from) && to->kind == TYPE_DATETIME)
        return false;
    return !self->table->foreign && type_can_follow(from, to);
}

static bool follow_column(struct following *self, const struct field *field,
                          struct column_def *column, const struct column_def *wanted,
                          const struct names *remarks, struct lade_error *err)
{
    struct sync *sync = self->sync;
    const char *noted = sync_find_note(sync, NOTE_TYPE, field->name);

    take_real_type(sync, column, wanted);
    /* A dry run keeps only the definition of a table that it has made. */
    if (!sync->destination.real && wanted->declared && noted &&
        strcmp(noted, notes_spell_type(sync, wanted)) == 0)
        column_take_type(column, wanted);
    const char *spelling = notes_spell_type(sync, column);
    const bool is_alike = strcmp(spelling, notes_spell_type(sync, wanted)) == 0;
    const bool is_own = is_alike || self->is_all_own ||
                        (noted ? !strcmp(noted, spelling) : is_due_to_follow(self, column, field));
    const bool differs = is_own && !is_alike && !is_wider(sync, column, wanted);
    const bool had_not_null = self->is_all_own || sync_find_note(sync, NOTE_NOT_NULL, field->name);
    struct column_def after = *column;
    const char *was = sync_earlier_type(sync, field->name);

    if (!was)
        was = type_name(sync->planner->arena, column->type);
    if (differs && !can_follow(self, column->type, wanted->type))
        return refuse_change(sync, field, was, err);
    if (self->table->foreign)
        return true;
    const bool is_retyped = differs || (is_alike && wanted->native && wanted->native->is_pending);

    if (is_retyped)
        column_take_type(&after, wanted);
    for (size_t i = 0; differs && i < remarks->count; i++)
        warn(sync, remarks->items[i]);
    after.not_null &= wanted->not_null || !had_not_null;
    if (is_retyped || after.not_null != column->not_null)
        add_step(self, ALTER_MODIFY_COLUMN, &after);
    if (is_own)
        sync_add_note(sync, NOTE_TYPE, field->name, notes_spell_type(sync, &after));
    if (after.not_null && wanted->not_null)
        sync_add_note(sync, NOTE_NOT_NULL, field->name, "");
    return true;
}

static bool follow_carried(struct following *self, size_t index, const struct table_def *shape,
                           struct lade_error *err)
{
    struct sync *sync = self->sync;
    const struct field *field = &sync->carried.items[index];
    const size_t place = table_find_column(self->table, field->name);
    struct names remarks = { 0 };
    struct column_def wanted;

    if (place == NOT_FOUND && self->table->foreign)
        return refuse_change(sync, field, NULL, err);
    if (!shape_column(sync, index, shape, &wanted, place == NOT_FOUND ? &sync->warnings : &remarks,
                      err))
        return false;
    if (place != NOT_FOUND)
        return follow_column(self, field, &self->table->columns.items[place], &wanted, &remarks,
                             err);
    wanted.not_null = false;
    add_step(self, ALTER_ADD_COLUMN, &wanted);
    notes_add_column(sync, &wanted);
    return true;
}

static bool is_lost(const struct following *self, const struct column_def *column)
{
    const struct sync *sync = self->sync;

    if (shape_find_carried(sync, column->name) != NOT_FOUND ||
        table_find_column(sync->source.def, column->name) != NOT_FOUND)
        return false;
    return sync_earlier_type(sync, column->name) || sync_find_note(sync, NOTE_LOST, column->name) ||
           self->is_all_own;
}

/* No SYNC drops a column. Each says that its values are stale, for as long as it is there. */
static void release_column(struct following *self, const struct column_def *column)
{
    struct sync *sync = self->sync;
    const char *noted = sync_find_note(sync, NOTE_TYPE, column->name);
    struct column_def after = *column;

    warn(sync, arena_printf(sync->planner->arena,
                            "the source no longer has the column \"%s\"; it stays in \"%s\" until "
                            "you drop it, but its values are no longer kept up to date",
                            column->name, self->table->name));
    sync_add_note(sync, NOTE_LOST, column->name, "");
    /* A column of that name may come back, with a type that this one must then follow. */
    if (noted)
        sync_add_note(sync, NOTE_TYPE, column->name, noted);
    after.not_null = false;
    if (column->not_null && column->default_kind == DEFAULT_NONE && !column->auto_increment &&
        !self->table->foreign)
        add_step(self, ALTER_MODIFY_COLUMN, &after);
}

static bool was_carried(const struct sync *sync, const struct plain_index *index)
{
    return sync_find_note(sync, notes_sign_of_index(index), notes_list(sync, &index->columns));
}

/* An index that the user has given the copy stays. */
static void compare_indexes(const struct following *self, const struct plain_indexes *wanted,
                            struct plain_indexes *dropped, struct plain_indexes *added)
{
    struct sync *sync = self->sync;
    struct arena *arena = sync->planner->arena;

    if (!sync->statement->sync.is_database || self->table->foreign || !sync->destination.real)
        return;
    const struct plain_indexes *real = &sync->destination.real->indexes;

    for (size_t i = 0; i < real->count; i++)
        if (was_carried(sync, &real->items[i]) && !indexes_find_like(wanted, &real->items[i]))
            *LIST_PUSH(arena, dropped) = real->items[i];
    for (size_t i = 0; i < wanted->count; i++)
        if (!indexes_find_like(real, &wanted->items[i]))
            *LIST_PUSH(arena, added) = wanted->items[i];
    notes_add_indexes(sync, wanted);
}

bool sync_plan_following(struct sync *sync, struct lade_error *err)
{
    struct arena *arena = sync->planner->arena;
    struct following self = { sync, table_with_own_columns(sync->destination.def, arena),
                              .is_all_own = sync->statement->sync.is_database &&
                                            !sync->earlier_columns &&
                                            table_was_copied(sync->destination.def) };
    const struct table_def shape = { .keys = self.table->keys,
                                     .indexes = shape_indexes(sync, &self.table->keys) };
    struct plain_indexes dropped = { 0 }, added = { 0 };
    struct alter_plan *alter;

    sync->destination.def = self.table;
    if (!check_key(&self, err))
        return false;
    for (size_t i = 0; i < sync->carried.count; i++)
        if (!follow_carried(&self, i, &shape, err))
            return false;
    for (size_t i = 0; i < self.table->columns.count; i++)
        if (is_lost(&self, &self.table->columns.items[i]))
            release_column(&self, &self.table->columns.items[i]);
    compare_indexes(&self, &shape.indexes, &dropped, &added);
    if (!self.alterations.count && !dropped.count && !added.count)
        return true;

    if (!plan_alter(sync->planner, &sync->destination, &self.alterations, ALTER_BY_SYNC, &alter,
                    err))
        return false;
    alter->change.dropped_indexes = dropped;
    alter->new_indexes = added;
    /* A full sync brings every row again, whatever its new type has made of it. */
    alter->must_keep_values = sync->statement->sync.by.name != NULL;
    sync->alter = alter;
    sync->destination = alter->after;
    return true;
}
