#include "inputs/sync/planning.h"

#include "catalog/label.h"
#include "inputs/sync/shape.h"
#include "plan/mapping.h"

static bool read_options(const struct planner *planner, const struct properties *all,
                         const char *const *own_properties, struct load_plan *load,
                         struct lade_error *err)
{
    static const char *const of_syncs[] = { "max_delete_ratio", NULL };
    static const char *const of_loads[] = { "timeout",          "max_filter_ratio",
                                            "strict_mode",      "timezone",
                                            "priority",         "max_string_bytes",
                                            "max_reject_bytes", NULL };
    const char *const *known[] = { of_loads, of_syncs, own_properties, NULL };
    struct properties others = { 0 };

    for (const char *const *name = of_loads; *name; name++)
        if (property_find(all, *name))
            *LIST_PUSH(planner->arena, &others) = *property_find(all, *name);
    if (!properties_check_known(all, known, err))
        return false;
    if (!load_options_of_properties(&others, planner->environment.zone, &load->options, err))
        return false;
    if (!property_find(all, "strict_mode"))
        load->options.strictness = STRICT_ALL;
    load->options.allow_empty = true;
    load->delete_limit.ratio = (struct number){ 1, 0 };
    return property_ratio(all, "max_delete_ratio", &load->delete_limit.ratio, err);
}

bool sync_start_plan(const struct planner *planner, const struct statement *statement,
                     const char *const *own_properties, struct sync_job *job,
                     struct load_plan **out, struct lade_error *err)
{
    struct arena *arena = planner->arena;
    struct load_plan *load = *out = ARENA_NEW(arena, struct load_plan);
    const char *stem = arena_printf(arena, "sync_%s", statement->name.name);

    *load = (struct load_plan){ .input = &sync_input,
                                .label = planner->label
                                             ? planner->label
                                             : label_for_now(arena, stem, planner->environment.now),
                                .user = planner->user,
                                .statement = arena_text(arena, statement->shown).bytes,
                                .digest = statement_digest(arena, statement),
                                .input_data = job,
                                .environment = planner->environment,
                                .spares_added_columns = true };
    if (!read_options(planner, &statement->properties, own_properties, load, err))
        return false;
    load->environment.zone = load->options.zone;
    return true;
}

struct sync_record *sync_add_record(const struct sync *sync, struct sync_job *job,
                                    struct load_plan *load)
{
    struct arena *arena = sync->planner->arena;
    struct sync_record *record = LIST_PUSH(arena, &job->records);

    *record = (struct sync_record){ sync->destination.def->name, sync->source_url,
                                    .columns = sync->columns };
    load->database = sync->database;
    for (size_t i = 0; i < sync->warnings.count; i++)
        if (names_find(&load->warnings, sync->warnings.items[i]) == NOT_FOUND)
            *LIST_PUSH(arena, &load->warnings) = sync->warnings.items[i];
    return record;
}

const struct ast_expr *sync_constant(const struct sync *sync, enum ast_kind kind, struct text text)
{
    return arena_copy(sync->planner->arena,
                      &(struct ast_expr){ kind, sync->statement->at, .text = text },
                      sizeof(struct ast_expr));
}

void sync_add_result(const struct sync *sync, struct ast_select *query, const char *name,
                     const struct ast_expr *value)
{
    *LIST_PUSH(sync->planner->arena, &query->results) =
        (struct ast_result){ value, name, text_of(name) };
}

bool sync_add_clause(const struct sync *sync, const struct ast_select *query,
                     struct load_plan *load, struct lade_error *err)
{
    struct clause_plan *clause = LIST_PUSH(sync->planner->arena, &load->clauses);
    enum strictness strictness = load->options.strictness;

    clause->table = sync->destination;
    clause->creates_table = sync->creates_destination;
    clause->alter = sync->alter;
    if (!plan_select(sync->planner, query, &clause->input.query, err))
        return false;
    clause->input.fields = *query_plan_columns(clause->input.query);
    /* A strict partial update would take no new keys. */
    load->options.strictness = STRICT_OFF;
    bool ok = plan_mapping(sync->planner, &(struct ast_data){ .at = sync->statement->at }, load,
                           clause, err);

    load->options.strictness = strictness;
    return ok;
}

const struct type *sync_destination_type(const struct sync *sync, const char *name)
{
    const struct table_def *table = sync->destination.def;

    return table->columns.items[table_find_column(table, name)].type;
}

bool sync_is_keyed(const struct sync *sync)
{
    return sync->destination.def->model == MODEL_UNIQUE;
}

const struct ast_expr *sync_fails(const struct sync *sync, const struct ast_expr *condition)
{
    return sync_call(sync, "not", sync_call(sync, "istrue", condition, NULL), NULL);
}

/* Whether two values that the source tells apart in a key are still two in the copy. */
static bool stays_distinct(const struct sync *sync, const struct column_def *origin,
                           const struct type *to)
{
    const struct type *from = origin->type;

    /* Only lade takes NULL for a value of a key. */
    if (sync->source.def->foreign && !origin->not_null)
        return false;
    return type_equal(from, to) || retype_is_widening(from, to) ||
           (type_is_string(from) && type_is_string(to));
}

bool sync_keys_differ(const struct sync *sync)
{
    const struct names *keys = &sync->destination.def->keys;

    if (!shape_has_source_key(sync, sync->destination.def) || sync->source.def->has_heirs)
        return false;
    for (size_t i = 0; i < keys->count; i++) {
        const size_t index = shape_find_carried(sync, keys->items[i]);
        const struct column_def *origin = index == NOT_FOUND ? NULL : sync_origin(sync, index);

        if (origin && !stays_distinct(sync, origin, sync_destination_type(sync, keys->items[i])))
            return false;
    }
    return true;
}

bool plan_sync(const struct planner *planner, const struct statement *statement,
               struct load_plan **out, struct lade_error *err)
{
    if (statement->sync.is_database)
        return plan_sync_database(planner, statement, out, err);
    return plan_sync_table(planner, statement, out, err);
}
