/* The clauses of a SYNC that takes only what is new. */
#include <strings.h>

#include "catalog/table/define.h"
#include "inputs/sync/mark.h"
#include "inputs/sync/planning.h"
#include "plan/mapping.h"
#include "types/calendar.h"
#include "types/cast.h"
#include "types/number.h"

#define USUAL_OVERLAP_SECONDS 300
#define USUAL_OVERLAP_UNITS 1000
/* Both passes of the longest time that any zone's clocks repeat each year. */
#define REPEATED_SECONDS (4 * 3600)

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

    if (given && (!sync_is_keyed(sync) || !(is_time || type_is_numeric(type))))
        return error_at(
            err, given->at,
            "\"overlap\" needs a destination with keys, and INCREMENTAL BY a time or a number");
    *out = !sync_is_keyed(sync) ? 0 : is_time ? USUAL_OVERLAP_SECONDS : USUAL_OVERLAP_UNITS;
    return is_time ? property_duration(properties, "overlap", out, err)
                   : property_integer(properties, "overlap", 0, INT64_MAX, out, err);
}

/* One whose values have been converted counts too, as the source may have done that otherwise. */
static bool has_new_column(const struct sync *sync)
{
    for (size_t i = 0; sync->alter && i < sync->alter->change.steps.count; i++)
        if (sync->alter->change.steps.items[i].action == COLUMN_ADD ||
            retype_converts(&sync->alter->change.steps.items[i]))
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

    if (!sync_is_keyed(sync) || !type_is_instant(by->type) || !bound->valid)
        return false;
    for (size_t i = 0; i < keys->count; i++)
        has_datetime_key |= sync_destination_type(sync, keys->items[i])->kind == TYPE_DATETIME;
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
    record->takes_all |= sync_is_keyed(sync) && has_new_column(sync);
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
    const struct ast_expr *text = sync_constant(sync, AST_STRING, buffer_finish(&printed, arena));

    *LIST_PUSH(arena, &cast.args) = text;
    return sync_call(sync, ">=", sync_column(sync, NULL, by->name),
                     arena_copy(arena, &cast, sizeof cast));
}

static bool mentions(const struct ast_expr *node, const char *column)
{
    for (size_t i = 0; i < node->args.count; i++)
        if (node->args.items[i] && mentions(node->args.items[i], column))
            return true;
    return node->kind == AST_COLUMN && strcasecmp(node->name, column) == 0;
}

/* A part of WHERE that tests the mark's column only says how far to read. The rest choose rows. */
struct split_condition {
    const struct ast_expr *range, *choice;
};

static void split_condition(const struct sync *sync, const struct ast_expr *node,
                            struct split_condition *out)
{
    if (node->kind == AST_CALL && strcasecmp(node->name, "and") == 0) {
        for (size_t i = 0; i < node->args.count; i++)
            split_condition(sync, node->args.items[i], out);
    } else if (mentions(node, sync->statement->sync.by.name)) {
        out->range = sync_both(sync, out->range, node);
    } else {
        out->choice = sync_both(sync, out->choice, node);
    }
}

/* A row that has changed so that WHERE no longer takes it must leave the destination. */
static bool remove_leavers(const struct sync *sync, const struct ast_expr *is_new,
                           struct load_plan *load, struct lade_error *err)
{
    struct split_condition where = { 0 };
    struct ast_select leavers = sync->query;

    if (!sync->query.where || sync->creates_destination)
        return true;
    /* Under any other key, a row that stays might have the same. */
    if (!sync_is_keyed(sync) || !sync_keys_differ(sync))
        return true;
    split_condition(sync, sync->query.where, &where);
    if (!where.choice)
        return true;
    leavers.where =
        sync_both(sync, sync_both(sync, is_new, where.range), sync_fails(sync, where.choice));
    return sync_add_removals(sync, &leavers, KEYS_AMONG_ROWS, load, err);
}

bool sync_plan_increment(const struct sync *sync, struct sync_record *record,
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
    if (written->delete_on && !sync_is_keyed(sync))
        return error_at(err, written->delete_on->at,
                        "DELETE ON with INCREMENTAL BY needs a destination with keys");
    if (!find_bound(sync, by, record, &load->warnings, err))
        return false;
    const struct ast_expr *is_new =
        record->takes_all ? NULL : rough_condition(sync, by, record->bound);

    rows.where = sync_both(sync, rows.where, is_new);
    if (written->delete_on)
        sync_add_result(sync, &rows, DELETE_SIGN,
                        sync_call(sync, "istrue", written->delete_on, NULL));
    sync_add_result(sync, &rows, MARK_FIELD, sync_column(sync, NULL, by->name));
    load->options.partial_columns = sync_is_keyed(sync);
    if (!remove_leavers(sync, is_new, load, err) || !sync_add_clause(sync, &rows, load, err))
        return false;
    /* The first run fills its new table directly, as a full sync does. */
    if (sync->creates_destination && sync_is_keyed(sync) && !written->delete_on)
        load->reconciles = load->clauses.items->reconciling.keys_differ = sync_keys_differ(sync);
    return true;
}
