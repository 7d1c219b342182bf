#include "inputs/sync/replacing.h"

#include <strings.h>

#include "catalog/table/define.h"

static bool is_carried(const struct sync *sync, const char *name)
{
    for (size_t i = 0; i < sync->carried.count; i++)
        if (strcasecmp(sync->carried.items[i].name, name) == 0)
            return true;
    return false;
}

static bool has_uncarried_columns(const struct sync *sync)
{
    const struct column_defs *columns = &sync->destination.def->columns;

    for (size_t i = 0; i < columns->count; i++)
        if (column_is_listed_by_default(&columns->items[i]) &&
            !is_carried(sync, columns->items[i].name))
            return true;
    return false;
}

/* Whether a column of the real table has values that only another program gives it. */
static bool is_of_others(const struct sync *sync, const struct column_def *real)
{
    const struct table_def *table = sync->destination.def;

    if (real->generated || is_carried(sync, real->name))
        return false;
    return table->foreign || table_find_column(table, real->name) == NOT_FOUND;
}

/* Emptying such a table would lose values, or break or change the rows that refer to it. */
static bool is_shared(const struct sync *sync, bool *out, struct lade_error *err)
{
    const struct table_def *real = sync->destination.real;
    struct target *target = sync->target;
    struct referrers referrers = { 0 };

    if (real && target->methods->list_referrers &&
        !target->methods->list_referrers(target, real, sync->planner->arena, &referrers, err))
        return false;
    *out = sync->destination.def->foreign || has_uncarried_columns(sync) || referrers.count ||
           (real && real->has_heirs);
    for (size_t i = 0; real && i < real->columns.count; i++)
        *out |= is_of_others(sync, &real->columns.items[i]);
    return true;
}

static bool has_value(const void *context, struct batch *batch, bool *found, struct lade_error *err)
{
    (void)context, (void)err;
    *found = memchr(batch->columns->valid, 1, batch->rows) != NULL;
    return true;
}

static bool holds_values(const struct sync *sync, size_t column, bool *out, struct lade_error *err)
{
    const struct scan_request request = { sync->destination.real, &column, .column_count = 1 };
    struct source *rows;

    if (!sync->target->methods->scan(sync->target, &request, sync->planner->cancel, &rows, err))
        return false;
    return source_search(rows, has_value, NULL, out, err);
}

/* Without a key, nothing tells which new row a stored value belongs to. */
static bool check_overwrite(const struct sync *sync, struct load_plan *load, struct lade_error *err)
{
    const struct table_def *real = sync->destination.real;
    struct arena *arena = sync->planner->arena;

    for (size_t i = 0; real && i < real->columns.count; i++) {
        const struct column_def *column = &real->columns.items[i];
        bool has_values;

        if (!is_of_others(sync, column))
            continue;
        if (!holds_values(sync, i, &has_values, err))
            return false;
        if (!has_values)
            continue;
        if (column->default_kind == DEFAULT_NONE) {
            error_set(
                err, ERROR_REFUSED,
                "the SYNC would empty column \"%s\" of \"%s\", which another program has filled",
                column->name, real->name);
            return error_hint(err, "Only a destination with a key keeps such values. If they may "
                                   "go, TRUNCATE the table first.");
        }
        const char *warning = arena_printf(
            arena, "\"%s\" has no key, so the SYNC sets its column \"%s\" back to its default",
            real->name, column->name);

        *LIST_PUSH(arena, &load->warnings) = warning;
    }
    return true;
}

bool sync_choose_replacing(const struct sync *sync, struct load_plan *load, struct lade_error *err)
{
    const bool is_keyed = sync->destination.def->model == MODEL_UNIQUE;
    bool updates = false;

    if (is_keyed && !is_shared(sync, &updates, err))
        return false;
    load->options.partial_columns = updates;
    load->options.overwrite = !updates;
    return is_keyed || check_overwrite(sync, load, err);
}
