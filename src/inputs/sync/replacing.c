/* The clauses of a full SYNC, and how they replace the destination's rows. */
#include "catalog/table/define.h"
#include "inputs/sync/planning.h"
#include "inputs/sync/shape.h"

static bool is_carried(const struct sync *sync, const char *name)
{
    return shape_find_carried(sync, name) != NOT_FOUND;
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

static bool has_referrers(const struct sync *sync, bool *out, struct lade_error *err)
{
    const struct table_def *real = sync->destination.real;
    struct target *target = sync->target;
    struct referrers referrers = { 0 };

    if (real && target->methods->list_referrers &&
        !target->methods->list_referrers(target, real, sync->planner->arena, &referrers, err))
        return false;
    *out = referrers.count > 0;
    return true;
}

/* Whether a row that is deleted and inserted again could lose values. */
static bool is_shared(const struct sync *sync)
{
    const struct table_def *real = sync->destination.real;

    for (size_t i = 0; real && i < real->columns.count; i++)
        if (is_of_others(sync, &real->columns.items[i]))
            return true;
    return sync->destination.def->foreign || has_uncarried_columns(sync) ||
           (real && real->has_heirs);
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
            arena,
            "\"%s\" has no key, so the SYNC sets its column \"%s\" back to its default in "
            "the rows that it replaces",
            real->name, column->name);

        *LIST_PUSH(arena, &load->warnings) = warning;
    }
    return true;
}

/* Whether two rows that swap their values could be refused, if they are updated in turn. */
static bool may_have_unique_values(const struct table_def *real)
{
    for (size_t i = 0; real && i < real->indexes.count; i++)
        if (real->indexes.items[i].is_unique)
            return true;
    return real && real->target_constraints.count;
}

/* Rows are deleted before an ALTER, so old values that the new type refuses are then gone. */
static bool converts_values(const struct sync *sync)
{
    const struct alter_plan *alter = sync->statement->sync.is_database ? sync->alter : NULL;

    for (size_t i = 0; alter && i < alter->change.steps.count; i++)
        if (retype_converts(&alter->change.steps.items[i]))
            return true;
    return false;
}

/* Why the rows cannot be compared, and only those written that differ; or NULL. */
static const char *reason_to_write_all(const struct sync *sync, bool is_referred_to)
{
    const struct table_def *table = sync->destination.def;

    if (!(sync->target->abilities & ABILITY_MERGE))
        return arena_printf(sync->planner->arena, "is in a %s target", sync->target->kind);
    if (table_sequence_column(table) != NOT_FOUND)
        return "has a sequence column";
    /* An overwrite knows not to set off an ON DELETE action for a row that has only changed. */
    if (is_referred_to && !sync_is_keyed(sync) && !sync->statement->sync.is_database)
        return "has no key, and is referred to";
    return table->is_view ? "is a view" : NULL;
}

static bool write_all(const struct sync *sync, const struct ast_select *rows, bool updates,
                      const char *reason, struct load_plan *load, struct lade_error *err)
{
    const struct statement *statement = sync->statement;
    const struct property *limit = property_find(&statement->properties, "max_delete_ratio");
    const char *name = sync->destination.def->name;

    if (statement->sync.is_database) {
        error_set(err, ERROR_REFUSED, "SYNC DATABASE cannot write to \"%s\", which %s", name,
                  reason);
        return error_hint(err, "Copy it with SYNC TABLE, and name it in \"exclude_tables\".");
    }
    if (limit)
        return error_at(err, limit->at, "\"max_delete_ratio\" cannot guard \"%s\", which %s", name,
                        reason);
    load->options.partial_columns = updates;
    load->options.overwrite = !updates;
    if (updates && !sync_add_removals(sync, rows, KEYS_NOT_AMONG_ROWS, load, err))
        return false;
    return sync_add_clause(sync, rows, load, err);
}

static bool write_differences(const struct sync *sync, const struct ast_select *rows, bool updates,
                              struct load_plan *load, struct lade_error *err)
{
    const bool is_keyed = sync_is_keyed(sync);

    load->reconciles = true;
    /* It is read only while the clause is planned. */
    load->options.partial_columns = is_keyed;
    if (!sync_add_clause(sync, rows, load, err))
        return false;
    load->options.partial_columns = false;
    load->clauses.items[load->clauses.count - 1].reconciling = (struct reconciling){
        .keys_differ = is_keyed && sync_keys_differ(sync),
        .is_shared = updates,
        .replaces_rows = is_keyed && !updates &&
                         (may_have_unique_values(sync->destination.real) || converts_values(sync)),
    };
    return true;
}

/* Only a query for the source's keys can tell a filtered row from one that is gone. */
static bool needs_the_keys(const struct sync *sync, const struct load_plan *load)
{
    const struct statement *statement = sync->statement;

    return load->options.max_filter_ratio.digits && !statement->sync.is_database &&
           !property_find(&statement->properties, "max_delete_ratio");
}

bool sync_plan_whole(const struct sync *sync, struct load_plan *load, struct lade_error *err)
{
    const struct ast_expr *flag = sync->statement->sync.delete_on;
    struct ast_select rows = sync->query;
    bool is_referred_to;

    if (flag)
        rows.where = sync_both(sync, rows.where, sync_fails(sync, flag));
    if (!has_referrers(sync, &is_referred_to, err))
        return false;
    if (!sync_is_keyed(sync) && !check_overwrite(sync, load, err))
        return false;
    const bool updates = sync_is_keyed(sync) && (is_referred_to || is_shared(sync));
    const char *reason = reason_to_write_all(sync, is_referred_to);

    if (reason || (updates && needs_the_keys(sync, load)))
        return write_all(sync, &rows, updates, reason, load, err);
    return write_differences(sync, &rows, updates, load, err);
}
