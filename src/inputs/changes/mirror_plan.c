/* A mirror's tables: which they are, what becomes of their copies, and how their changes fold. */
#include <strings.h>

#include "catalog/label.h"
#include "ddl/change.h"
#include "grammar/print.h"
#include "inputs/changes/mirror.h"
#include "inputs/sync/renames.h"
#include "inputs/sync/schema.h"
#include "load/table_order.h"

/* A copy is given all the time that it needs, unless "timeout" says otherwise. */
#define USUAL_TIMEOUT_SECONDS (INT64_C(365) * 24 * 3600)

static bool reads(const struct capture *self, const char *table, const char *column)
{
    if (!column)
        return choice_includes(&self->options.choice, table);
    return names_find(&capture_options_of_table(&self->options, table)->excluded_columns, column) ==
           NOT_FOUND;
}

static const char *name_of_copy(const struct capture *self, const char *table)
{
    const char *name = capture_options_of_table(&self->options, table)->target_table;

    return name ? name : table;
}

static bool check_table_options(const struct capture *self, struct lade_error *err)
{
    const struct names *names = &self->pass.names;

    for (size_t i = 0; i < self->options.tables.count; i++) {
        const struct table_options *options = &self->options.tables.items[i];

        if (!self->state.position && names_find(names, options->table) == NOT_FOUND) {
            error_at(err, options->first->at, "\"%s\" names no table that is followed",
                     options->first->key);
            return error_suggest_among(err, options->table, names);
        }
        for (size_t k = 0; options->target_table && k < names->count; k++)
            if (strcasecmp(names->items[k], options->table) != 0 &&
                strcasecmp(name_of_copy(self, names->items[k]), options->target_table) == 0)
                return error_at(err, options->first->at,
                                "\"%s\" and \"%s\" would both be copied to \"%s\"", options->table,
                                names->items[k], options->target_table);
    }
    return true;
}

/* Once it runs, a table may well be dropped that a pattern names. */
static bool choose(struct capture *self, struct lade_error *err)
{
    struct pass *pass = &self->pass;
    struct table_choice choice = self->options.choice;
    struct names warnings = { 0 };

    for (size_t i = 0; i < pass->versions.count; i++)
        *LIST_PUSH(&pass->arena, &choice.tables) = pass->versions.items[i].name;
    if (!self->state.position &&
        !choice_check(&choice, self->spec->source, &pass->arena, &warnings, err))
        return false;
    capture_warn_of_all(self, &warnings);
    return choice_list(&choice, &pass->arena, &pass->names, err) && check_table_options(self, err);
}

const char *mirror_stamp(const struct sync_state *state, struct arena *arena)
{
    struct names labels = { 0 };
    struct buffer all = { 0 };

    for (size_t i = 0; i < state->count; i++)
        *LIST_PUSH(arena, &labels) = state->items[i].label ? state->items[i].label : "";
    names_sort(&labels);
    print_names(&all, &labels);
    return label_hash(arena, buffer_finish(&all, arena).bytes);
}

static bool is_same_set(const struct names *a, const struct names *b)
{
    for (size_t i = 0; i < a->count; i++)
        if (names_find(b, a->items[i]) == NOT_FOUND)
            return false;
    return a->count == b->count;
}

static bool refuse_key(const struct sync *sync, const struct log_traits *traits,
                       struct lade_error *err)
{
    struct buffer keys = { 0 };

    print_names(&keys, &traits->keys);
    error_set(err, ERROR_REFUSED, "the log tells rows apart %s%s, and \"%s\" has %s",
              traits->keys.count ? "by " : "only by all their values",
              traits->keys.count ? buffer_string(&keys) : "", sync->destination.def->name,
              sync_is_keyed(sync) ? "another key" : "no key");
    buffer_free(&keys);
    return error_hint(err, "Rename that table with the target's own tools, so that it keeps its "
                           "rows and lade makes a new one.");
}

/*
 * Without a key in common, an update is a delete and an insert. That needs the whole old row, and
 * would lose what others have added to a row that has a key.
 */
static bool make_rule(const struct sync *sync, const struct reconciling *reconciling,
                      const struct log_traits *traits, struct change_rule *out,
                      struct lade_error *err)
{
    const struct names *keys = &sync->destination.def->keys;
    const bool is_keyed = sync_is_keyed(sync),
               by_key = is_keyed && is_same_set(keys, &traits->keys);
    bool *is_key = ARENA_ARRAY(sync->planner->arena, bool, sync->carried.count);
    bool *is_kept = ARENA_ARRAY(sync->planner->arena, bool, sync->carried.count);

    if (!by_key && !traits->has_whole_old_rows)
        return refuse_key(sync, traits, err);
    if (!by_key && is_keyed && (reconciling->is_shared || !reconciling->keys_differ))
        return refuse_key(sync, traits, err);
    for (size_t i = 0; i < sync->carried.count; i++) {
        is_kept[i] = !is_keyed || names_find(keys, sync->carried.items[i].name) != NOT_FOUND;
        is_key[i] = !by_key || is_kept[i];
    }
    *out = (struct change_rule){ by_key ? FOLD_BY_KEY : FOLD_BY_ROW, is_key, is_kept,
                                 .replaces_rows = !by_key || reconciling->replaces_rows,
                                 .needs_exact_snapshot = !by_key };
    return true;
}

static struct scan_request scan_of(const struct sync *sync)
{
    size_t *columns = ARENA_ARRAY(sync->planner->arena, size_t, sync->carried.count);

    for (size_t i = 0; i < sync->carried.count; i++)
        columns[i] = (size_t)(sync_origin(sync, i) - sync->source.def->columns.items);
    return (struct scan_request){ sync->source.def, columns, sync->carried.count,
                                  .takes_verbatim = true };
}

static struct sync_wishes wishes_for(struct capture *self, size_t index)
{
    struct pass *pass = &self->pass;
    const char *name = pass->names.items[index];
    const struct names *unsent = &pass->traits[index].unsent;
    const struct names *excluded =
        &capture_options_of_table(&self->options, name)->excluded_columns;
    struct sync_wishes wishes = { .omits_new_columns = self->options.ignores_new_columns };

    for (size_t i = 0; i < excluded->count; i++)
        *LIST_PUSH(&pass->arena, &wishes.omitted_columns) = excluded->items[i];
    for (size_t i = 0; i < unsent->count; i++) {
        *LIST_PUSH(&pass->arena, &wishes.omitted_columns) = unsent->items[i];
        capture_warn(self, "column \"%s\" of \"%s\" is not copied, as the log leaves it out",
                     unsent->items[i], name);
    }
    for (size_t i = 0; i < pass->versions.count; i++)
        if (strcmp(pass->versions.items[i].name, name) == 0)
            wishes.column_ids = pass->versions.items[i].column_ids;
    return wishes;
}

static bool carries_new_column(const struct sync *sync)
{
    const struct table_def *copy = sync->destination.def;

    for (size_t i = 0; copy && i < sync->carried.count; i++)
        if (table_find_column(copy, sync->carried.items[i].name) == NOT_FOUND)
            return true;
    return !copy;
}

/* If it is misspelt, or has been renamed, a column would be copied that was to stay behind. */
static bool check_excluded(const struct capture *self, const struct sync *sync,
                           struct lade_error *err)
{
    const struct table_def *source = sync->source.def;
    const struct table_options *options = capture_options_of_table(&self->options, source->name);
    const struct names *excluded = &options->excluded_columns;

    if (self->state.position && !carries_new_column(sync))
        return true;
    for (size_t i = 0; i < excluded->count; i++) {
        if (table_find_column(source, excluded->items[i]) != NOT_FOUND)
            continue;
        table_refuse_column(source, excluded->items[i], options->first->at, err);
        if (self->state.position)
            error_hint(err, "Give its new name in \"exclude_columns\", or take it out there if it "
                            "has been dropped.");
        return false;
    }
    return true;
}

/* It commits by itself, which is safe: the rows stay true of the position under either name. */
static bool rename_columns(struct capture *self, const struct sync *sync,
                           const struct ast_alterations *renames, struct lade_error *err)
{
    struct change_outcome outcome;
    struct alter_plan *alter;

    if (!plan_alter(sync->planner, &sync->destination, renames, ALTER_BY_SYNC, &alter, err))
        return false;
    const struct table_change change = { TABLE_ALTER, sync->destination, .alter = alter };

    if (!table_change_commit(sync->planner, &change, &outcome, err))
        return false;
    for (size_t i = 0; i < renames->count; i++)
        capture_warn(self, "column \"%s\" of \"%s\" is renamed to \"%s\", as in the source",
                     renames->items[i].name, sync->destination.def->name,
                     renames->items[i].new_name);
    return true;
}

static bool study(struct capture *self, size_t index, const struct statement *statement,
                  struct sync *out, struct lade_error *err)
{
    const struct sync_wishes wishes = wishes_for(self, index);

    if (!sync_study_with(&self->pass.planner, statement, wishes, out, err))
        return false;
    if (!check_excluded(self, out, err))
        return false;
    const struct ast_alterations renames = renames_list(out);

    if (!renames.count)
        return true;
    if (!rename_columns(self, out, &renames, err))
        return false;
    return sync_study_with(&self->pass.planner, statement, wishes, out, err);
}

static bool plan_table(struct capture *self, size_t index, struct statement statement,
                       struct lade_error *err)
{
    struct pass *pass = &self->pass;
    struct mirror_plans *plans = pass->plans;
    struct followed_table *table = &pass->tables[index];
    const struct log_traits *traits = &pass->traits[index];
    struct sync *sync = &plans->syncs[index];

    statement.sync.source = (struct ast_name){ self->spec->source, .name = table->name };
    statement.name =
        (struct ast_name){ self->spec->database, .name = name_of_copy(self, table->name) };
    if (!study(self, index, arena_copy(&pass->arena, &statement, sizeof statement), sync, err))
        return false;
    if (sync->destination.def && !mirror_check_owner(self, sync->destination.def->name, err))
        return false;
    sync->keys = traits->has_whole_old_rows ? NULL : &traits->keys;
    if (!sync_plan_schema(sync, err))
        return false;
    /* What a copy has just failed to alter, such as an index, another copy would not either. */
    table->is_stale = sync->creates_destination || (sync->alter && !self->has_just_copied);
    table->stamp = mirror_stamp(&sync->state, &pass->arena);
    sync_add_record(sync, &plans->job, plans->load);
    if (!sync_plan_whole(sync, plans->load, err))
        return false;
    if (!sync_note_uncarried(sync, self->source, plans->load, err))
        return false;
    pass->logged[index].scan = scan_of(sync);
    return offset_kind_of(self->options.offset) == OFFSET_SNAPSHOT ||
           make_rule(sync, &plans->load->clauses.items[index].reconciling, traits,
                     &pass->rules[index], err);
}

static bool plan(struct capture *self, struct lade_error *err)
{
    struct pass *pass = &self->pass;
    struct mirror_plans *plans = pass->plans = ARENA_NEW(&pass->arena, struct mirror_plans);
    const struct statement statement = { .kind = STATEMENT_SYNC,
                                         .shown = text_of(self->spec->statement),
                                         .name.name = self->spec->database,
                                         .properties = self->options.of_sync,
                                         .sync = { .source.name = self->spec->source,
                                                   .is_database = true } };

    plans->syncs = ARENA_ARRAY(&pass->arena, struct sync, pass->names.count);
    if (!sync_start_database_plan(&pass->planner, &statement, &plans->job, &plans->load, err))
        return false;
    pass->planner.environment = plans->load->environment;
    if (!property_find(&statement.properties, "timeout"))
        plans->load->options.timeout_seconds = USUAL_TIMEOUT_SECONDS;
    /* After the first copy, the log itself would delete as much. */
    if (self->state.position || self->state.wants_copy)
        plans->load->delete_limit = (struct delete_limit){ .ratio = { 1, 0 } };
    for (size_t i = 0; i < pass->names.count; i++)
        if (!plan_table(self, i, statement, err))
            return sync_blame_table(pass->names.items[i], err);
    capture_warn_of_all(self, &plans->load->warnings);
    return true;
}

struct reference {
    struct followed_table *parent, *child;
};

struct references {
    struct reference *items;
    size_t count;
};

static bool list_references(struct capture *self, size_t parent, struct references *out,
                            struct lade_error *err)
{
    struct pass *pass = &self->pass;
    const struct sync *syncs = ((const struct mirror_plans *)pass->plans)->syncs;
    const struct table_def *real = syncs[parent].destination.real;
    struct referrers referrers = { 0 };

    if (real &&
        !self->target->methods->list_referrers(self->target, real, &pass->arena, &referrers, err))
        return false;
    for (const struct referrer *referrer = referrers.items; referrers.count--; referrer++)
        for (size_t i = 0; i < pass->names.count; i++)
            if (referrer_is_of(referrer, syncs[i].destination.def->name))
                *LIST_PUSH(&pass->arena, out) =
                    (struct reference){ &pass->tables[parent], &pass->tables[i] };
    return true;
}

/* A load copies its tables before it changes the others, which no foreign key between them allows.
 */
static bool spread_staleness(struct capture *self, struct lade_error *err)
{
    const struct pass *pass = &self->pass;
    struct references references = { 0 };
    size_t stale = 0;

    for (size_t i = 0; i < pass->names.count; i++)
        stale += pass->tables[i].is_stale;
    if (!stale || stale == pass->names.count || !self->target->methods->list_referrers)
        return true;
    for (size_t i = 0; i < pass->names.count; i++)
        if (!list_references(self, i, &references, err))
            return false;
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        for (struct reference *each = references.items; each < references.items + references.count;
             each++)
            if (each->parent->is_stale != each->child->is_stale)
                has_spread = each->parent->is_stale = each->child->is_stale = true;
    }
    return true;
}

const struct capture_kind mirror_kind = { choose, reads, plan, spread_staleness,
                                          mirror_plan_batch };
