/* Words a change as one ALTER TABLE, which the server carries out whole or not at all. */
#include <strings.h>

#include "targets/mysql/alter.h"
#include "targets/mysql/encode.h"
#include "targets/mysql/layout.h"

/* Between exact numbers, and from those to text, the server's casts are lade's. */
bool my_step_converts(const struct column_change *step)
{
    if (!retype_converts(step))
        return false;
    const struct type *from = step->before->type, *to = step->after->type;
    const bool is_exact = type_is_integer(from) || from->kind == TYPE_DECIMAL;

    if (type_is_string(to))
        return !is_exact && !type_is_string(from);
    return !(is_exact && to->kind == TYPE_DECIMAL) &&
           !(type_is_integer(from) && type_is_integer(to));
}

bool my_is_own_key(const struct my_alteration *self, const struct my_index *index)
{
    return self->change->before->model != MODEL_DUPLICATE &&
           (strcmp(index->plain.name, "PRIMARY") == 0 ||
            strcmp(index->plain.name, OWN_UNIQUE_KEY) == 0);
}

bool my_drops_index(const struct my_alteration *self, const struct my_index *index)
{
    for (size_t i = 0; i < self->change->dropped_indexes.count; i++)
        if (strcasecmp(self->change->dropped_indexes.items[i].name, index->plain.name) == 0)
            return true;
    return false;
}

static void add_action(struct names *actions, const char *action, struct arena *arena)
{
    *LIST_PUSH(arena, actions) = action;
}

static const char *column_sql(const struct my_alteration *self, const struct my_column *column,
                              struct arena *arena)
{
    return my_column_sql(&self->database->link.server, column, arena);
}

/* A column without a step has its new name already, perhaps by another program's doing. */
static bool find_fate(struct my_alteration *self, size_t index, struct arena *arena,
                      struct lade_error *err)
{
    const struct schema_change *change = self->change;
    const struct column_def *column = &change->after->columns.items[index];
    struct my_fate *fate = &self->fates[index];
    const char *old_name = NULL;

    for (size_t i = 0; i < change->steps.count; i++) {
        const struct column_change *step = &change->steps.items[i];

        if (step->after != column)
            continue;
        if (step->action == COLUMN_ADD)
            fate->add = step;
        if (step->action == COLUMN_RETYPE)
            fate->retype = step;
        old_name = old_name ? old_name : step->name;
    }
    if (!my_check_name(column->name, err))
        return false;
    if (fate->retype && my_step_converts(fate->retype))
        fate->helper = my_name(arena, arena_printf(arena, HELPER_PREFIX "%zu", index));
    return fate->add || my_find_column(&self->columns, change->before,
                                       old_name ? old_name : column->name, &fate->old, err);
}

/* A new type would bring the table's collation in place of one that somebody chose. */
static struct my_column start_column(const struct column_def *column, const struct my_fate *fate,
                                     struct arena *arena)
{
    const struct column_change *retype = fate->retype;
    struct my_column start = my_plain_column(column, arena);

    if (fate->old &&
        (!retype || (!column->declared && type_equal(retype->before->type, column->type) &&
                     !retype->before->declared))) {
        start = *fate->old;
        start.name = column->name;
    } else if (fate->old && !column->declared && my_is_text(&start.type)) {
        my_take_collation(&start, &fate->old->type, arena);
    }
    start.not_null = fate->old ? fate->old->not_null &&
                                     (!retype || column->not_null || !retype->before->not_null)
                               : column->not_null;
    return start;
}

/* The index of the new column that continues the real one of this name, or NOT_FOUND. */
static size_t find_heir(const struct my_alteration *self, const char *name)
{
    for (size_t i = 0; i < self->laid.count; i++)
        if (self->fates[i].old && strcasecmp(self->fates[i].old->name, name) == 0)
            return i;
    return NOT_FOUND;
}

/* False if it has a column that the new definition lacks. */
static bool rename_index(const struct my_alteration *self, const struct my_index *index,
                         struct arena *arena, struct plain_index *out)
{
    *out = (struct plain_index){ index->plain.name, .is_unique = index->plain.is_unique };
    for (size_t i = 0; i < index->plain.columns.count; i++) {
        const size_t heir = find_heir(self, index->plain.columns.items[i]);

        if (heir == NOT_FOUND)
            return false;
        *LIST_PUSH(arena, &out->columns) = self->laid.items[heir].name;
    }
    return true;
}

/* The new definition, with the indexes that the table will have. */
static struct table_def table_after(const struct my_alteration *self, struct arena *arena)
{
    struct table_def table = *self->change->after;

    table.indexes = (struct plain_indexes){ 0 };
    for (size_t i = 0; i < self->change->added_indexes.count; i++)
        *LIST_PUSH(arena, &table.indexes) = self->change->added_indexes.items[i];
    for (size_t i = 0; i < self->indexes.count; i++) {
        const struct my_index *index = &self->indexes.items[i];
        struct plain_index kept;

        if (!index->oddity && !my_is_own_key(self, index) && !my_drops_index(self, index) &&
            rename_index(self, index, arena, &kept))
            *LIST_PUSH(arena, &table.indexes) = kept;
    }
    return table;
}

/* The default, comment and the like that somebody gave the column. A new type would drop them. */
static const char *attributes_of(const struct my_alteration *self, const struct my_column *old,
                                 struct arena *arena)
{
    static const char *const starts[] = {
        " DEFAULT ", " AUTO_INCREMENT", " ON UPDATE ", " INVISIBLE", " /*!", " COMMENT ", " CHECK ("
    };
    const struct my_part *part = my_find_part(&self->parts, PART_COLUMN, old->name);
    const char *text = part ? part->rest : "", *start = text + strlen(text), *end = start;

    for (size_t i = 0; i < COUNT(starts); i++) {
        const char *found = my_find_unquoted(text, starts[i]);

        start = found && found < start ? found : start;
    }
    const char *own = old->stands_for     ? my_find_unquoted(start, " COMMENT ")
                      : old->is_json_text ? my_find_unquoted(start, " CHECK (")
                                          : NULL;

    return arena_printf(arena, "%.*s", (int)((own ? own : end) - start), start);
}

/* Only in parentheses does MySQL take a default for a TEXT. */
static const char *fit_default(const struct my_column *column, const char *attributes,
                               struct arena *arena)
{
    const char *word = my_find_unquoted(attributes, " DEFAULT ");

    if (!word || !my_is_open_ended(&column->type) || !is_one_of(word[strlen(" DEFAULT ")], "'x"))
        return attributes;
    const char *value = word + strlen(" DEFAULT "), *end = my_find_unquoted(value, " ");

    end = end ? end : value + strlen(value);
    return arena_printf(arena, "%.*s(%.*s)%s", (int)(value - attributes), attributes,
                        (int)(end - value), value, end);
}

static void plan_addition(struct my_alteration *self, size_t index, struct arena *arena)
{
    const struct my_column *column = &self->laid.items[index];
    const struct column_change *step = self->fates[index].add;
    const char *plain =
        arena_printf(arena, "%s %s", my_name(arena, column->name), column_sql(self, column, arena));
    const char *fill = "", *place = "";

    if (step->fill.valid) {
        fill =
            arena_printf(arena, " DEFAULT %s", my_literal(step->after->type, &step->fill, arena));
        add_action(&self->afterwards, arena_printf(arena, "MODIFY %s", plain), arena);
    }
    if (self->change->reorders)
        place =
            index ? arena_printf(arena, " AFTER %s", my_name(arena, column[-1].name)) : " FIRST";
    add_action(&self->actions,
               arena_printf(arena, "ADD %s%s%s", plain, fit_default(column, fill, arena), place),
               arena);
}

static bool plan_column(struct my_alteration *self, size_t index, struct arena *arena,
                        struct lade_error *err)
{
    const struct my_fate *fate = &self->fates[index];
    const struct my_column *column = &self->laid.items[index], *old = fate->old;

    if (fate->add) {
        plan_addition(self, index, arena);
        return true;
    }
    const char *from = my_name(arena, old->name), *to = my_name(arena, column->name);

    if (!fate->helper &&
        strcmp(column_sql(self, old, arena), column_sql(self, column, arena)) == 0) {
        if (strcmp(from, to) != 0)
            add_action(&self->actions, arena_printf(arena, "RENAME COLUMN %s TO %s", from, to),
                       arena);
        return true;
    }
    if (old->is_generated || !self->parts.count)
        return error_set(err, ERROR_REFUSED, "cannot modify column \"%s\": the server computes it",
                         old->name);
    if (fate->helper)
        add_action(&self->actions, arena_printf(arena, "DROP COLUMN %s", from), arena);
    add_action(&self->actions,
               arena_printf(arena, "CHANGE %s %s %s%s", fate->helper ? fate->helper : from, to,
                            column_sql(self, column, arena),
                            fit_default(column, attributes_of(self, old, arena), arena)),
               arena);
    return true;
}

/* It goes with a column that is replaced, and needs a prefix of one that becomes a TEXT. */
static bool must_rebuild(const struct my_alteration *self, const struct my_index *index)
{
    for (size_t i = 0; i < index->plain.columns.count; i++) {
        const size_t heir = find_heir(self, index->plain.columns.items[i]);

        if (heir == NOT_FOUND)
            continue;
        const struct my_type *old = &self->fates[heir].old->type,
                             *new = &self->laid.items[heir].type;

        if (self->fates[heir].helper || my_is_open_ended(old) != my_is_open_ended(new) ||
            (new->bytes > old->bytes &&new->bytes > MOST_KEY_BYTES / index->plain.columns.count))
            return true;
    }
    return false;
}

static void plan_indexes(struct my_alteration *self, const struct table_def *table,
                         struct arena *arena)
{
    const struct schema_change *change = self->change;
    bool adds_key = schema_change_redefines_key(change);
    struct plain_indexes added = { 0 };
    struct names taken = { 0 };

    for (size_t i = 0; i < self->indexes.count; i++) {
        const struct my_index *index = &self->indexes.items[i];
        const bool is_key = my_is_own_key(self, index);
        bool drops = my_drops_index(self, index);
        struct plain_index again;

        if (is_key) {
            drops = adds_key = adds_key || must_rebuild(self, index);
        } else if (!drops && !index->oddity && must_rebuild(self, index) &&
                   rename_index(self, index, arena, &again)) {
            *LIST_PUSH(arena, &added) = again;
            drops = true;
        }
        if (drops)
            add_action(&self->actions,
                       arena_printf(arena, "DROP INDEX %s", my_name(arena, index->plain.name)),
                       arena);
        else
            *LIST_PUSH(arena, &taken) = index->plain.name;
    }
    if (adds_key)
        add_action(&self->actions, arena_printf(arena, "ADD %s", my_key_sql(table, arena)), arena);
    for (size_t i = 0; i < change->added_indexes.count; i++)
        *LIST_PUSH(arena, &added) = change->added_indexes.items[i];
    for (size_t i = 0; i < added.count; i++)
        add_action(&self->actions,
                   arena_printf(arena, "ADD %s",
                                my_index_sql(table, &self->laid, &added.items[i], &taken, arena)),
                   arena);
}

bool my_plan_alteration(struct my_alteration *self, struct arena *arena, struct lade_error *err)
{
    const struct schema_change *change = self->change;
    const size_t count = change->after->columns.count;

    /* A kill between the ALTER and the commit of the rows would lose them all. */
    if (change->empties)
        return error_rows_in_use(err, change, "MySQL's way of committing each ALTER TABLE");
    self->table = my_name(arena, change->before->name);
    if (!my_list_columns(self->database, change->before->name, arena, &self->columns, err) ||
        !my_list_indexes(self->database, change->before->name, arena, &self->indexes, err) ||
        !my_read_parts(&self->database->link, self->table, arena, &self->parts, err) ||
        !my_check_dependents(self, arena, err))
        return false;

    self->fates = ARENA_ARRAY(arena, struct my_fate, count);
    self->laid = (struct my_columns){ ARENA_ARRAY(arena, struct my_column, count), count };
    for (size_t i = 0; i < count; i++) {
        if (!find_fate(self, i, arena, err))
            return false;
        self->laid.items[i] =
            start_column(&change->after->columns.items[i], &self->fates[i], arena);
    }
    const struct table_def table = table_after(self, arena);

    if (!my_fit_columns(&table, &self->laid, arena, err))
        return false;
    for (size_t i = 0; i < change->steps.count; i++)
        if (change->steps.items[i].action == COLUMN_DROP)
            add_action(&self->actions,
                       sql_column_action(&my_dialect, &change->steps.items[i], NULL, arena), arena);
    for (size_t i = 0; i < count; i++)
        if (!plan_column(self, i, arena, err))
            return false;
    plan_indexes(self, &table, arena);
    return true;
}
