#include "ddl/column_steps.h"

#include <strings.h>

#include "catalog/table/define.h"
#include "catalog/table/drift.h"

/* The columns of `before` and `after`, and what must happen to each in the real table. */
struct comparison {
    const struct step_planning *planning;
    struct schema_change *change;
    const struct table_def *real;
    struct arena *arena;
    size_t *heirs;           /* for each old column: the new one that continues it, or NOT_FOUND */
    const char **real_names; /* for each old column: its name in the real table, or NULL */
};

static void add_step(struct comparison *self, struct column_change step)
{
    *LIST_PUSH(self->arena, &self->change->steps) = step;
}

static void note_done(struct comparison *self, const char *column, const char *deed)
{
    const char *warning = arena_printf(
        self->arena,
        "another program has %s column \"%s\" of \"%s\" already, so lade only takes note of it",
        deed, column, self->change->before->name);

    *LIST_PUSH(self->arena, self->planning->warnings) = warning;
}

/* The real column of that name in any case, unless it is one of the old definition's. */
static const struct column_def *find_added(const struct comparison *self, const char *name)
{
    size_t index = table_find_column(self->real, name);

    if (index == NOT_FOUND)
        return NULL;
    const struct column_def *column = &self->real->columns.items[index];

    for (size_t i = 0; i < self->change->before->columns.count; i++)
        if (self->real_names[i] && strcmp(self->real_names[i], column->name) == 0)
            return NULL;
    return column;
}

static bool has_type(const struct comparison *self, const char *name,
                     const struct column_def *column)
{
    const struct column_def *real = drift_real_column(self->real, name);

    if (real->declared && column->declared)
        return strcmp(real->declared, column->declared) == 0;
    return !real->declared || drift_type_matches(self->planning->target, real, column->type);
}

static bool is_unchanged(const struct comparison *self, const struct column_def *before,
                         const struct column_def *after)
{
    const struct target *target = self->planning->target;

    if (!type_equal(before->type, after->type) || before->not_null != after->not_null)
        return false;
    if (!target->methods->declare_type || (!before->declared && !after->declared))
        return true;
    return !(after->native && after->native->is_pending) &&
           strcmp(column_declaration(target, before, self->arena),
                  column_declaration(target, after, self->arena)) == 0;
}

/* A column that is gone must be one that the statement drops, or renames as the table has it. */
static bool find_real_names(struct comparison *self, struct lade_error *err)
{
    const struct column_defs *old = &self->change->before->columns;

    for (size_t i = 0; i < old->count; i++)
        if (drift_real_column(self->real, old->items[i].name))
            self->real_names[i] = old->items[i].name;
    for (size_t i = 0; i < old->count; i++) {
        if (self->real_names[i])
            continue;
        if (self->heirs[i] == NOT_FOUND) {
            note_done(self, old->items[i].name, "dropped");
            continue;
        }
        const char *new_name = self->change->after->columns.items[self->heirs[i]].name;
        const struct column_def *added = find_added(self, new_name);

        if (!added || strcmp(added->name, new_name) != 0)
            return drift_refuse_removed(self->planning->table, old->items[i].name, err);
        self->real_names[i] = new_name;
        note_done(self, old->items[i].name, "renamed");
    }
    return true;
}

static bool plan_retypes(struct comparison *self, struct lade_error *err)
{
    const struct column_defs *old = &self->change->before->columns;

    for (size_t i = 0; i < old->count; i++) {
        if (self->heirs[i] == NOT_FOUND)
            continue;
        const struct column_def *before = &old->items[i];
        const struct column_def *after = &self->change->after->columns.items[self->heirs[i]];
        const char *name = self->real_names[i];

        if (is_unchanged(self, before, after))
            continue;
        if (has_type(self, name, before) && name == before->name) {
            add_step(self, (struct column_change){ COLUMN_RETYPE, name, .before = before,
                                                   .after = after });
        } else if (has_type(self, name, after) && !has_type(self, name, before)) {
            note_done(self, name, "modified");
        } else {
            error_set(err, ERROR_REFUSED,
                      "cannot modify column \"%s\": another program has changed it, to %s %s",
                      before->name, name, drift_real_column(self->real, name)->declared);
            return error_hint(err, "Change it with the target's own tools.");
        }
    }
    return true;
}

static void plan_drops(struct comparison *self)
{
    const struct column_defs *old = &self->change->before->columns;

    for (size_t i = 0; i < old->count; i++)
        if (self->heirs[i] == NOT_FOUND && self->real_names[i])
            add_step(self, (struct column_change){ COLUMN_DROP, self->real_names[i],
                                                   .before = &old->items[i] });
}

static bool refuse_taken(const struct comparison *self, const struct column_def *added,
                         struct lade_error *err)
{
    return error_set(
        err, ERROR_REFUSED,
        "table \"%s\" has a column \"%s\" already, of type %s, which another program added",
        self->change->before->name, added->name, added->declared);
}

/* Where one column takes another's old name, it goes by way of a third. */
static bool plan_renames(struct comparison *self, struct lade_error *err)
{
    const struct table_def *old = self->change->before;
    const size_t first = self->change->steps.count;

    for (size_t i = 0; i < old->columns.count; i++) {
        if (self->heirs[i] == NOT_FOUND)
            continue;
        const struct column_def *after = &self->change->after->columns.items[self->heirs[i]];
        const char *next = after->name;

        if (strcmp(self->real_names[i], after->name) == 0)
            continue;
        if (find_added(self, after->name))
            return refuse_taken(self, find_added(self, after->name), err);
        if (table_find_column(old, after->name) != NOT_FOUND)
            next = arena_printf(self->arena, "lade_renamed_%zu", i);
        add_step(self, (struct column_change){ COLUMN_RENAME, self->real_names[i], next,
                                               &old->columns.items[i], .after = after });
    }
    for (size_t i = first, end = self->change->steps.count; i < end; i++) {
        const struct column_change step = self->change->steps.items[i];

        if (step.new_name != step.after->name)
            add_step(self, (struct column_change){ COLUMN_RENAME, step.new_name, step.after->name,
                                                   step.before, .after = step.after });
    }
    return true;
}

static bool adopt(struct comparison *self, const struct column_def *column,
                  const struct column_def *added, struct lade_error *err)
{
    if (!self->planning->adopts_columns) {
        refuse_taken(self, added, err);
        return error_hint(err, "Rename that column. Or, to let loads write over its values, tell "
                               "lade of it with ALTER TABLE ... ADD COLUMN.");
    }
    if (strcmp(added->name, column->name) != 0 || !has_type(self, added->name, column) ||
        column->is_key || added->generated || (column->not_null && !added->not_null)) {
        refuse_taken(self, added, err);
        return error_hint(
            err, "For lade to take it over, give it the same name, type and NOT NULL, and no KEY.");
    }
    note_done(self, column->name, "added");
    return true;
}

static bool plan_adds(struct comparison *self, struct lade_error *err)
{
    const struct column_defs *new = &self->change->after->columns;

    for (size_t i = 0; i < new->count; i++) {
        if (self->change->sources[i] != NOT_FOUND)
            continue;
        struct column_change step = { COLUMN_ADD, new->items[i].name, .after = &new->items[i] };
        const struct column_def *added = find_added(self, step.name);

        if (added && !adopt(self, step.after, added, err))
            return false;
        if (added)
            continue;
        if (!column_default(self->planning->planner, step.after, &step.fill, err))
            return false;
        add_step(self, step);
    }
    return true;
}

/* Added columns have NOT_FOUND, which is greater than any index. A hidden one may be anywhere. */
static bool is_reordered(const struct schema_change *change)
{
    for (size_t i = 1; i < change->after->columns.count; i++)
        if (change->sources[i] < change->sources[i - 1] && !change->after->columns.items[i].hidden)
            return true;
    return false;
}

bool plan_column_steps(const struct step_planning *planning, struct schema_change *change,
                       struct lade_error *err)
{
    struct arena *arena = planning->planner->arena;
    const size_t count = change->before->columns.count;
    struct comparison self = { planning,
                               change,
                               .real =
                                   planning->table->real ? planning->table->real : change->before,
                               .arena = arena,
                               .heirs = ARENA_ARRAY(arena, size_t, count),
                               .real_names = ARENA_ARRAY(arena, const char *, count) };
    bool keeps_a_column = false;

    for (size_t i = 0; i < count; i++)
        self.heirs[i] = NOT_FOUND;
    for (size_t i = 0; i < change->after->columns.count; i++) {
        if (change->sources[i] != NOT_FOUND) {
            self.heirs[change->sources[i]] = i;
            keeps_a_column = true;
        }
    }
    change->reorders = is_reordered(change);
    if (!find_real_names(&self, err) || !plan_retypes(&self, err))
        return false;
    /* Drops come first, to free their names; but a table must have a column at every step. */
    if (keeps_a_column)
        plan_drops(&self);
    if (!plan_renames(&self, err) || !plan_adds(&self, err))
        return false;
    if (!keeps_a_column)
        plan_drops(&self);
    return true;
}
