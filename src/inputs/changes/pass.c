/* What a pass finds in the source, and what it takes for granted until it ends. */
#include "base/clock.h"
#include "catalog/label.h"
#include "inputs/changes/running.h"

#define ID_DIGITS 16

void pass_end(struct capture *self)
{
    gatherer_stop(self->pass.gatherer);
    if (self->pass.has_snapshot)
        self->source->methods->end_snapshot(self->source);
    arena_free(&self->pass.arena);
    self->pass = (struct pass){ 0 };
}

bool pass_begin(struct capture *self, struct lade_error *err)
{
    struct pass *pass = &self->pass;

    pass_end(self);
    pass->planner = *self->planner;
    pass->planner.arena = &pass->arena;
    pass->planner.environment.now = clock_now();
    if (!state_read(&self->state, self->target, err))
        return false;
    const char *id = self->state.id ? self->state.id : label_generate(&pass->arena, "");

    pass->subscription = (struct subscription){ arena_printf(&pass->arena, "%.*s", ID_DIGITS, id),
                                                self->spec->properties };
    return true;
}

static void add_field(struct buffer *out, const char *field)
{
    buffer_printf(out, "%zu:%s", strlen(field), field);
}

static void add_version(const struct capture *self, const struct table_version *table,
                        struct buffer *out)
{
    add_field(out, table->name);
    add_field(out, table->whole);
    for (size_t i = 0; i < table->columns.count; i++) {
        if (!self->kind->reads(self, table->name, table->columns.items[i].key))
            continue;
        add_field(out, table->columns.items[i].key);
        add_field(out, table->columns.items[i].value);
    }
}

/* Of the table with that name, or for NULL of all that are read. */
static struct text print_versions(const struct capture *self, const struct table_versions *all,
                                  const char *name, struct arena *arena)
{
    struct buffer out = { 0 };

    for (const struct table_version *table = all->items; table < all->items + all->count; table++)
        if (name ? strcmp(table->name, name) == 0 : self->kind->reads(self, table->name, NULL))
            add_version(self, table, &out);
    return buffer_finish(&out, arena);
}

bool pass_is_outdated(struct capture *self, bool *out, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct table_versions now = { 0 };
    bool ok =
        self->source->log->list_versions(self->source, &self->pass.subscription, &arena, &now, err);

    *out = ok && !text_equal(print_versions(self, &now, NULL, &arena),
                             print_versions(self, &self->pass.versions, NULL, &arena));
    arena_free(&arena);
    return ok;
}

const char *followed_table_print(const struct followed_table *table, struct arena *arena)
{
    return arena_printf(arena, "%s %s", table->version, table->stamp);
}

/* A snapshot alone needs nothing of the log. */
static bool check_source(struct capture *self, struct lade_error *err)
{
    struct pass *pass = &self->pass;
    struct names warnings = { 0 };

    if (offset_kind_of(self->options.offset) == OFFSET_SNAPSHOT) {
        for (size_t i = 0; i < pass->names.count; i++)
            pass->traits[i].has_whole_old_rows = true;
        return true;
    }
    if (!self->source->log->check(self->source, &pass->subscription, &pass->names, &pass->arena,
                                  pass->traits, &warnings, err))
        return false;
    if (!self->state.position)
        capture_warn_of_all(self, &warnings);
    return true;
}

bool pass_check(struct capture *self, struct lade_error *err)
{
    struct pass *pass = &self->pass;
    struct arena *arena = &pass->arena;

    if (!self->source->log->list_versions(self->source, &pass->subscription, arena, &pass->versions,
                                          err))
        return false;
    if (!self->kind->choose(self, err))
        return false;
    const size_t count = pass->names.count;

    pass->traits = ARENA_ARRAY(arena, struct log_traits, count);
    pass->tables = ARENA_ARRAY(arena, struct followed_table, count);
    pass->logged = ARENA_ARRAY(arena, struct log_table, count);
    pass->rules = ARENA_ARRAY(arena, struct change_rule, count);
    for (size_t i = 0; i < count; i++) {
        pass->tables[i] = (struct followed_table){ pass->names.items[i], .stamp = "" };
        pass->logged[i].traits = &pass->traits[i];
    }
    return check_source(self, err);
}

bool pass_plan(struct capture *self, struct lade_error *err)
{
    struct pass *pass = &self->pass;
    struct arena *arena = &pass->arena;

    if (!pass_check(self, err) || !self->kind->plan(self, err))
        return false;
    for (struct followed_table *table = pass->tables; table < pass->tables + pass->names.count;
         table++)
        table->version =
            label_hash(arena, print_versions(self, &pass->versions, table->name, arena).bytes);
    return true;
}
