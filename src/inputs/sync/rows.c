/* SYNC TABLE to a plan: one query for the rows, and before it perhaps one for the keys that have
 * gone. */
#include "catalog/label.h"
#include "catalog/table/define.h"
#include "inputs/sync/input.h"
#include "inputs/sync/mark.h"
#include "inputs/sync/replacing.h"
#include "inputs/sync/schema.h"
#include "plan/mapping.h"
#include "types/calendar.h"
#include "types/cast.h"
#include "types/number.h"

#define MARK_FIELD "__MARK__"
#define USUAL_OVERLAP_SECONDS 300
#define USUAL_OVERLAP_UNITS 1000
/* Both passes of the longest time that any zone's clocks repeat each year. */
#define REPEATED_SECONDS (4 * 3600)

static bool read_options(const struct sync *sync, struct load_options *out, struct lade_error *err)
{
    static const char *const of_loads[] = { "timeout",          "max_filter_ratio",
                                            "strict_mode",      "timezone",
                                            "priority",         "max_string_bytes",
                                            "max_reject_bytes", NULL };
    const struct properties *all = &sync->statement->properties;
    struct properties others = { 0 };

    for (const char *const *name = of_loads; *name; name++)
        if (property_find(all, *name))
            *LIST_PUSH(sync->planner->arena, &others) = *property_find(all, *name);
    if (!properties_check_known(all, (const char *const *[]){ of_loads, sync_property_names, NULL },
                                err) ||
        !load_options_of_properties(&others, sync->planner->environment.zone, out, err))
        return false;
    if (!property_find(all, "strict_mode"))
        out->strictness = STRICT_ALL;
    out->allow_empty = true;
    return true;
}

static const struct ast_expr *constant(const struct sync *sync, enum ast_kind kind,
                                       struct text text)
{
    return arena_copy(sync->planner->arena,
                      &(struct ast_expr){ kind, sync->statement->at, .text = text },
                      sizeof(struct ast_expr));
}

static void add_result(const struct sync *sync, struct ast_select *query, const char *name,
                       const struct ast_expr *value)
{
    *LIST_PUSH(sync->planner->arena, &query->results) =
        (struct ast_result){ value, name, text_of(name) };
}

static bool add_clause(const struct sync *sync, const struct ast_select *query,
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

static const struct type *destination_type(const struct sync *sync, const char *name)
{
    const struct table_def *table = sync->destination.def;

    return table->columns.items[table_find_column(table, name)].type;
}

/* A DATETIME of the hour that repeats would never equal the later of its two instants. */
static const struct ast_expr *as_stored_key(const struct sync *sync, const char *name,
                                            const struct ast_expr *value)
{
    struct ast_expr cast = { AST_CAST, sync->statement->at, .type = destination_type(sync, name) };

    if (cast.type->kind != TYPE_DATETIME)
        return value;
    *LIST_PUSH(sync->planner->arena, &cast.args) = value;
    return arena_copy(sync->planner->arena, &cast, sizeof cast);
}

/* SELECT the keys, TRUE FROM destination d LEFT JOIN (the rows) s ON the keys WHERE s is absent */
static bool add_removals(const struct sync *sync, const struct ast_select *rows,
                         struct load_plan *load, struct lade_error *err)
{
    const struct table_def *table = sync->destination.def;
    const struct ast_expr *truth = constant(sync, AST_BOOLEAN, TEXT("1"));
    struct arena *arena = sync->planner->arena;
    struct ast_select gone = {
        rows->at, .where = sync_call(sync, "isnull", sync_column(sync, "s", MARK_FIELD), NULL)
    };
    struct ast_select *present = arena_copy(arena, rows, sizeof *rows);
    struct ast_from join = { .subquery = present, .alias = "s", .join = JOIN_LEFT, .at = rows->at };

    present->results.items = NULL;
    present->results.count = 0;
    add_result(sync, present, MARK_FIELD, truth);
    for (size_t i = 0; i < rows->results.count; i++) {
        const char *name = rows->results.items[i].alias;

        if (names_find(&table->keys, name) == NOT_FOUND)
            continue;
        add_result(sync, present, name, as_stored_key(sync, name, rows->results.items[i].value));
        add_result(sync, &gone, name, sync_column(sync, "d", name));
        join.on = sync_both(
            sync, join.on,
            sync_call(sync, "<=>", sync_column(sync, "d", name), sync_column(sync, "s", name)));
    }
    add_result(sync, &gone, DELETE_SIGN, truth);
    *LIST_PUSH(arena, &gone.from) =
        (struct ast_from){ sync->statement->name, .alias = "d", .at = rows->at };
    *LIST_PUSH(arena, &gone.from) = join;
    return add_clause(sync, &gone, load, err);
}

static bool is_keyed(const struct sync *sync)
{
    return sync->destination.def->model == MODEL_UNIQUE;
}

/* Afterwards the destination has the source's rows, and no others. */
static bool plan_whole(const struct sync *sync, struct load_plan *load, struct lade_error *err)
{
    const struct ast_expr *flag = sync->statement->sync.delete_on;
    struct ast_select rows = sync->query;

    if (flag)
        rows.where = sync_both(sync, rows.where,
                               sync_call(sync, "not", sync_call(sync, "istrue", flag, NULL), NULL));
    if (!sync_choose_replacing(sync, load, err))
        return false;
    return (load->options.overwrite || add_removals(sync, &rows, load, err)) &&
           add_clause(sync, &rows, load, err);
}

/* The result is written as the time was, up to its seconds, so that the two compare as text. */
static struct value step_back_text(struct text written, int64_t seconds, struct arena *arena)
{
    const struct type *type = type_datetime(0);
    const size_t date = strlen("YYYY-MM-DD"), minute = strlen("YYYY-MM-DD hh:mm");
    size_t length = written.length < minute ? date : minute;
    struct buffer printed = { 0 };
    struct value time = { 0 };

    if (written.length >= minute + strlen(":ss") && written.bytes[minute] == ':')
        length += strlen(":ss");
    value_parse(&(struct cast_context){ 0 }, (struct text){ written.bytes, length }, type, &time);
    time.integer -= seconds * MICROS_PER_SECOND;
    if (!time.valid || !datetime_in_range(time.integer))
        return (struct value){ 0 };
    value_print(&printed, type, &time);
    if (length > date)
        printed.bytes[date] = written.bytes[date];
    printed.length = length;
    return (struct value){ .text = buffer_finish(&printed, arena), .valid = true };
}

/* A value that falls out of the type's range is NULL, which is no bound. */
static struct value step_back(const struct type *type, struct value value, int64_t amount,
                              struct arena *arena)
{
    const struct cast_context context = { .arena = arena };

    if (type_is_temporal(type)) {
        value.integer -=
            type->kind == TYPE_DATE ? (amount + 86399) / 86400 : amount * MICROS_PER_SECOND;
        value.valid &= datetime_in_range(type->kind == TYPE_DATE ? value.integer * MICROS_PER_DAY
                                                                 : value.integer);
    } else if (type_is_string(type) && value.valid && amount) {
        value = step_back_text(value.text, amount, arena);
    } else if (type_is_numeric(type)) {
        value_cast(&context, type, &value, type_of(TYPE_NUMBER), &value);
        value.valid = value.valid && number_subtract(value.number, (struct number){ amount, 0 },
                                                     &value.number) <= FAULT_ROUNDED;
        value_cast(&context, type_of(TYPE_NUMBER), &value, type, &value);
    }
    return value;
}

static bool read_overlap(const struct sync *sync, const struct type *type, int64_t *out,
                         struct lade_error *err)
{
    const struct properties *properties = &sync->statement->properties;
    const struct property *given = property_find(properties, "overlap");
    const bool is_time = type_is_temporal(type) || type_is_string(type);

    if (given && (!is_keyed(sync) || !(is_time || type_is_numeric(type))))
        return error_at(
            err, given->at,
            "\"overlap\" needs a destination with keys, and INCREMENTAL BY a time or a number");
    *out = !is_keyed(sync) ? 0 : is_time ? USUAL_OVERLAP_SECONDS : USUAL_OVERLAP_UNITS;
    return is_time ? property_duration(properties, "overlap", out, err)
                   : property_integer(properties, "overlap", 0, INT64_MAX, out, err);
}

static bool has_new_column(const struct sync *sync)
{
    for (size_t i = 0; sync->alter && i < sync->alter->change.steps.count; i++)
        if (sync->alter->change.steps.items[i].action == COLUMN_ADD)
            return true;
    for (size_t i = 0; i < sync->carried.count; i++)
        if (!sync_earlier_type(sync, sync->carried.items[i].name))
            return true;
    return false;
}

/*
 * Whether the bound may part two instants that are one DATETIME key in the destination. The load
 * notices that only if it reads both.
 */
static bool splits_repeated_hour(const struct sync *sync, const struct column_def *by,
                                 const struct value *bound)
{
    const struct names *keys = &sync->destination.def->keys;
    const struct zone *zone = sync->planner->environment.zone;
    bool has_datetime_key = false;

    if (!is_keyed(sync) || !type_is_instant(by->type) || !bound->valid)
        return false;
    for (size_t i = 0; i < keys->count; i++)
        has_datetime_key |= destination_type(sync, keys->items[i])->kind == TYPE_DATETIME;
    return has_datetime_key && zone_repeats(zone, zone_to_wall(zone, bound->integer));
}

static bool find_bound(const struct sync *sync, const struct column_def *by,
                       struct sync_record *record, struct names *warnings, struct lade_error *err)
{
    int64_t overlap;

    if (!read_overlap(sync, by->type, &overlap, err))
        return false;
    if (!sync_recall_mark(sync, by, record, warnings, err))
        return false;
    /* Old rows have a value in a new column too, which only a table with keys can take. */
    record->takes_all |= is_keyed(sync) && has_new_column(sync);
    if (mark_is_plain_text(record->mark, &record->mark->value))
        overlap = 0;
    record->bound = step_back(by->type, record->mark->value, overlap, sync->planner->arena);
    if (splits_repeated_hour(sync, by, &record->bound))
        record->bound = step_back(by->type, record->bound, REPEATED_SECONDS, sync->planner->arena);
    return true;
}

/* It only spares the source some work. */
static const struct ast_expr *rough_condition(const struct sync *sync, const struct column_def *by,
                                              struct value bound)
{
    struct arena *arena = sync->planner->arena;
    struct ast_expr cast = { AST_CAST, sync->statement->at, .type = by->type };
    struct buffer printed = { 0 };

    if (!bound.valid)
        return NULL;
    value_print(&printed, by->type, &bound);
    const struct ast_expr *text = constant(sync, AST_STRING, buffer_finish(&printed, arena));

    *LIST_PUSH(arena, &cast.args) = text;
    return sync_call(sync, ">=", sync_column(sync, NULL, by->name),
                     arena_copy(arena, &cast, sizeof cast));
}

static bool plan_increment(const struct sync *sync, struct sync_record *record,
                           struct load_plan *load, struct lade_error *err)
{
    const struct ast_sync *written = &sync->statement->sync;
    size_t index = table_find_column(sync->source.def, written->by.name);
    struct ast_select rows = sync->query;

    if (index == NOT_FOUND)
        return table_refuse_column(sync->source.def, written->by.name, written->by.at, err);
    const struct column_def *by = &sync->source.def->columns.items[index];

    if (type_is_nested(by->type) || type_is_json(by->type))
        return error_at(err, written->by.at, "the values of \"%s\" have no order to go by",
                        by->name);
    if (written->delete_on && !is_keyed(sync))
        return error_at(err, written->delete_on->at,
                        "DELETE ON with INCREMENTAL BY needs a destination with keys");
    if (!find_bound(sync, by, record, &load->warnings, err))
        return false;
    if (!record->takes_all)
        rows.where = sync_both(sync, rows.where, rough_condition(sync, by, record->bound));
    if (written->delete_on)
        add_result(sync, &rows, DELETE_SIGN, sync_call(sync, "istrue", written->delete_on, NULL));
    add_result(sync, &rows, MARK_FIELD, sync_column(sync, NULL, by->name));
    load->options.partial_columns = is_keyed(sync);
    return add_clause(sync, &rows, load, err);
}

bool plan_sync(const struct planner *session_planner, const struct statement *statement,
               struct load_plan **out, struct lade_error *err)
{
    struct planner planner = *session_planner;
    struct sync_record *record = ARENA_NEW(planner.arena, struct sync_record);
    struct load_plan *load = *out = ARENA_NEW(planner.arena, struct load_plan);
    const struct property *overlap = property_find(&statement->properties, "overlap");
    struct sync sync;

    if (statement->sync.is_database)
        return error_at(err, statement->at, "SYNC DATABASE is not supported");
    if (!sync_study(&planner, statement, &sync, err) || !sync_plan_schema(&sync, err))
        return false;
    *record = (struct sync_record){ sync.source_url, .columns = sync.columns };
    *load = (struct load_plan){ .input = &sync_input,
                                .database = sync.database,
                                .label = planner.label
                                             ? planner.label
                                             : label_for_now(planner.arena,
                                                             arena_printf(planner.arena, "sync_%s",
                                                                          statement->name.name),
                                                             planner.environment.now),
                                .user = planner.user,
                                .statement = arena_text(planner.arena, statement->shown).bytes,
                                .digest = statement_digest(planner.arena, statement),
                                .input_data = record,
                                .spares_added_columns = true };
    if (overlap && !statement->sync.by.name)
        return error_at(err, overlap->at, "\"overlap\" needs INCREMENTAL BY");
    if (!read_options(&sync, &load->options, err))
        return false;
    planner.environment.zone = load->options.zone;
    load->environment = planner.environment;
    return statement->sync.by.name ? plan_increment(&sync, record, load, err)
                                   : plan_whole(&sync, load, err);
}
