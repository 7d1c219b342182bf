/*
 * Creates the destination, or has it follow its source. Only what a SYNC made follows, and never
 * what the user has chosen. So each SYNC leaves notes of what it made, for the next to go by.
 */
#include "inputs/sync/schema.h"

#include "catalog/table/define.h"
#include "catalog/table/drift.h"
#include "ddl/alter_rules.h"
#include "grammar/print.h"
#include "inputs/sync/shape.h"

/* What a note starts with. Then comes the name of a column, or the names of several. */
#define NOTE_TYPE "="     /* the column has the type that a SYNC gave it, which follows */
#define NOTE_NOT_NULL "!" /* because the source's is */
#define NOTE_LOST "-"     /* the source no longer has the column */
#define NOTE_KEY "+key"   /* the destination has the source's key */
#define NOTE_INDEX "+index"
#define NOTE_UNIQUE "+unique"

static const char *list_of(const struct sync *sync, const struct names *names)
{
    struct buffer list = { 0 };

    print_names(&list, names);
    return buffer_finish(&list, sync->planner->arena).bytes;
}

/* Both lade's type and the database's, since neither tells all of the other. */
static const char *spell_type(const struct sync *sync, const struct column_def *column)
{
    struct arena *arena = sync->planner->arena;
    const char *declared = column_declaration(sync->target, column, arena);

    return arena_printf(arena, "%s %s", type_name(arena, column->type), declared ? declared : "");
}

static const char *note_of_index(const struct plain_index *index)
{
    return index->is_unique ? NOTE_UNIQUE : NOTE_INDEX;
}

static void note_column(struct sync *sync, const struct column_def *column)
{
    sync_add_note(sync, NOTE_TYPE, column->name, spell_type(sync, column));
    if (column->not_null)
        sync_add_note(sync, NOTE_NOT_NULL, column->name, "");
}

static void note_indexes(struct sync *sync, const struct plain_indexes *indexes)
{
    for (size_t i = 0; i < indexes->count; i++)
        sync_add_note(sync, note_of_index(&indexes->items[i]),
                      list_of(sync, &indexes->items[i].columns), "");
}

static bool has_key_of_source(const struct sync *sync, const struct table_def *table)
{
    return table->model == MODEL_UNIQUE && !property_find(&sync->statement->properties, "keys") &&
           shape_is_unique(sync, &table->keys);
}

/* A column of the source is read as it is stored only if each of its copies can take it so. */
static void read_as_stored(const struct sync *sync, bool is_wanted)
{
    const struct table_def *table = sync->destination.def;

    for (size_t i = 0; i < sync->carried.count; i++) {
        const struct column_def *origin = sync_origin(sync, i);
        const size_t index = table_find_column(table, sync->carried.items[i].name);

        if (origin && index != NOT_FOUND && table->columns.items[index].as_stored == is_wanted)
            sync->source.def->columns.items[origin - sync->source.def->columns.items].as_stored =
                is_wanted;
    }
}

static bool has_own_type(const struct sync *sync, const struct column_def *column)
{
    struct arena *arena = sync->planner->arena;

    return column->declared &&
           !drift_type_matches(sync->target, column, storable_type(arena, column->type));
}

static bool add_column(struct sync *sync, size_t index, struct table_def *table,
                       struct lade_error *err)
{
    struct column_def *column = LIST_PUSH(sync->planner->arena, &table->columns);

    if (!shape_column(sync, index, table, column, &sync->warnings, err))
        return false;
    if (has_own_type(sync, column))
        table->comment = COPIED_TABLE_COMMENT;
    note_column(sync, column);
    return true;
}

/* SYNC TABLE puts the key first, as CREATE TABLE must. SYNC DATABASE keeps the source's order. */
static bool add_columns(struct sync *sync, struct table_def *table, struct lade_error *err)
{
    struct names first = table->keys;

    if (sync->statement->sync.is_database)
        first.count = 0;
    for (size_t i = 0; i < first.count; i++)
        if (!add_column(sync, shape_find_carried(sync, first.items[i]), table, err))
            return false;
    for (size_t i = 0; i < sync->carried.count; i++)
        if (names_find(&first, sync->carried.items[i].name) == NOT_FOUND &&
            !add_column(sync, i, table, err))
            return false;
    return true;
}

static bool plan_creation(struct sync *sync, struct lade_error *err)
{
    const struct planner *planner = sync->planner;
    const struct target_methods *methods = sync->target->methods;
    struct table_def *table = ARENA_NEW(planner->arena, struct table_def);

    *table = (struct table_def){ sync->statement->name.name, .at = sync->statement->at };
    if (!rights_check(planner->rights, PRIVILEGE_CREATE, sync->database, table->name, err))
        return false;
    if (methods->check_name && !methods->check_name(table->name, err))
        return false;
    if (!shape_keys(sync, &table->keys, err))
        return false;
    table->comment = sync->statement->sync.is_database ? COPIED_TABLE_COMMENT : NULL;
    table->model_written = table->keys.count > 0;
    table->model = table->keys.count ? MODEL_UNIQUE : MODEL_DUPLICATE;
    table->indexes = shape_indexes(sync, &table->keys);
    if (!add_columns(sync, table, err) || !table_define(planner, table, err))
        return false;
    note_indexes(sync, &table->indexes);
    if (has_key_of_source(sync, table))
        sync_add_note(sync, NOTE_KEY, list_of(sync, &table->keys), "");
    sync->creates_destination = true;
    sync->destination = (struct table_ref){ .database = sync->database, .def = table };
    return true;
}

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

/* Rows that differ only in the rest of the source's new key would become one, without a word. */
static bool check_key(const struct following *self, struct lade_error *err)
{
    struct sync *sync = self->sync;
    const struct table_def *table = self->table;
    const char *key = list_of(sync, &table->keys);

    if (has_key_of_source(sync, table)) {
        sync_add_note(sync, NOTE_KEY, key, "");
        return true;
    }
    if (table->model != MODEL_UNIQUE || property_find(&sync->statement->properties, "keys"))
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
    if (!type_equal(type, wanted->type))
        return type_is_string(type) == type_is_string(wanted->type) &&
               type_has_time(type) == type_has_time(wanted->type) &&
               retype_is_widening(wanted->type, type);
    if (!type_is_string(type) || !wanted->declared || !*wanted->declared)
        return false;
    return !has_own_type(sync, column) || is_longer(column->declared, wanted->declared);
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

static bool follow_column(struct following *self, const struct field *field,
                          struct column_def *column, const struct column_def *wanted,
                          const struct names *remarks, struct lade_error *err)
{
    struct sync *sync = self->sync;
    const char *noted = sync_find_note(sync, NOTE_TYPE, field->name);

    take_real_type(sync, column, wanted);
    const char *spelling = spell_type(sync, column);
    const bool is_alike = strcmp(spelling, spell_type(sync, wanted)) == 0;
    const bool is_own = is_alike || self->is_all_own ||
                        (noted ? !strcmp(noted, spelling) : is_due_to_follow(self, column, field));
    const bool differs = is_own && !is_alike && !is_wider(sync, column, wanted);
    const bool had_not_null = self->is_all_own || sync_find_note(sync, NOTE_NOT_NULL, field->name);
    struct column_def after = *column;

    if (differs && (self->table->foreign || !type_can_follow(column->type, wanted->type)))
        return refuse_change(sync, field, sync_earlier_type(sync, field->name), err);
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
        sync_add_note(sync, NOTE_TYPE, field->name, spell_type(sync, &after));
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
    note_column(sync, &wanted);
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
    struct column_def after = *column;

    warn(sync, arena_printf(sync->planner->arena,
                            "the source no longer has the column \"%s\"; it stays in \"%s\" until "
                            "you drop it, but its values are no longer kept up to date",
                            column->name, self->table->name));
    sync_add_note(sync, NOTE_LOST, column->name, "");
    after.not_null = false;
    if (column->not_null && column->default_kind == DEFAULT_NONE && !column->auto_increment &&
        !self->table->foreign)
        add_step(self, ALTER_MODIFY_COLUMN, &after);
}

static bool was_carried(const struct sync *sync, const struct plain_index *index)
{
    return sync_find_note(sync, note_of_index(index), list_of(sync, &index->columns));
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
    note_indexes(sync, wanted);
}

static bool plan_following(struct sync *sync, struct lade_error *err)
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

static void append_notes(struct sync *sync)
{
    struct buffer lines = { 0 };

    buffer_add_string(&lines, sync->columns);
    for (size_t i = 0; i < sync->notes.count; i++)
        buffer_add_string(&lines, sync->notes.items[i]);
    sync->columns = buffer_finish(&lines, sync->planner->arena).bytes;
}

bool sync_plan_schema(struct sync *sync, struct lade_error *err)
{
    /* The load's own check says why not. */
    if (sync->destination.def && sync->destination.refusal)
        return true;
    if (!(sync->destination.def ? plan_following(sync, err) : plan_creation(sync, err)))
        return false;
    read_as_stored(sync, true);
    read_as_stored(sync, false);
    append_notes(sync);
    return true;
}
