#include "infer/remarks.h"

#include <strings.h>

#include "formats/column_properties.h"
#include "infer/fit.h"
#include "infer/naming.h"

static void add_name(struct buffer *list, const char *name)
{
    buffer_printf(list, "%s\"%s\"", list->length ? ", " : "", text_preview(text_of(name)).string);
}

static void note_list(struct inference *inference, const char *opening, struct buffer *list)
{
    struct arena *arena = inference->planner->arena;

    if (list->length)
        *LIST_PUSH(arena, &inference->notes) =
            arena_printf(arena, "%s: %s", opening, buffer_string(list));
    buffer_free(list);
}

static void remove_field(struct fields *fields, const char *name)
{
    size_t kept = 0;

    for (size_t i = 0; i < fields->count; i++)
        if (strcasecmp(fields->items[i].name, name) != 0)
            fields->items[kept++] = fields->items[i];
    fields->count = kept;
}

/* The finest that any file has, so that none is rounded. */
static const char *settle_unit(struct inference *inference, const struct column_remark *remark)
{
    const struct property *stated =
        column_property_find(&inference->files.request.properties, DURATION_UNIT, remark->name);
    size_t finest = 0;

    if (stated)
        return NULL;
    while (remark->duration_units >> (finest + 1))
        finest++;
    inference_settle(inference,
                     column_property_name(inference->planner->arena, DURATION_UNIT, remark->name),
                     time_unit_names[finest]);
    return time_unit_names[finest];
}

/* That of the column which the field feeds, or NULL if it feeds none. */
static const struct type *type_when_loaded(const struct inference *inference,
                                           const struct fields *fields, const char *name)
{
    if (inference->table) {
        const char *key = naming_column_of(inference, name, inference->planner->arena);
        const struct column_def *column = fit_find_column(inference, key);

        if (column || !fit_takes_new_columns(inference))
            return column ? column->type : NULL;
    }
    for (size_t i = 0; i < fields->count; i++)
        if (strcasecmp(fields->items[i].name, name) == 0)
            return fields->items[i].type;
    return NULL;
}

static bool mixes_zones(const struct column_remark *remark)
{
    return remark->has_instants && remark->has_wall_times;
}

/* Values that another file's type, or the table's, makes something else of. */
static void note_changed_kinds(struct inference *inference, const struct column_remarks *remarks,
                               const struct fields *fields)
{
    struct buffer booleans = { 0 }, times = { 0 };

    for (size_t i = 0; i < remarks->count; i++) {
        const struct column_remark *remark = &remarks->items[i];
        const struct type *type = type_when_loaded(inference, fields, remark->name);

        if (type && remark->has_booleans && type_is_string(type))
            add_name(&booleans, remark->name);
        if (type && mixes_zones(remark) && type_is_instant(type) && !inference->table &&
            !inference_states(inference, "timezone"))
            add_name(&times, remark->name);
    }
    note_list(inference, "true and false become the text 1 and 0", &booleans);
    note_list(inference,
              arena_printf(inference->planner->arena,
                           "only some files have zones, so the times of the others are taken to "
                           "be in %s, unless the property \"timezone\" names another zone",
                           zone_name(inference->planner->environment.zone)),
              &times);
}

void remarks_settle(struct inference *inference, const struct column_remarks *remarks,
                    struct fields *fields)
{
    struct buffer unreadable = { 0 }, durations = { 0 }, times = { 0 };

    for (size_t i = 0; i < remarks->count; i++) {
        const struct column_remark *remark = &remarks->items[i];

        if (remark->refusal) {
            remove_field(fields, remark->name);
            add_name(&unreadable, remark->name);
            buffer_printf(&unreadable, " (%s)", remark->refusal);
            continue;
        }
        const char *unit = remark->duration_units ? settle_unit(inference, remark) : NULL;

        if (unit) {
            add_name(&durations, remark->name);
            buffer_printf(&durations, " in %s", unit);
        }
        if (mixes_zones(remark))
            *LIST_PUSH(inference->planner->arena, &inference->mixed_fields) = remark->name;
        if (__builtin_popcount(remark->time_units) > 1)
            add_name(&times, remark->name);
    }
    note_list(inference, "not loaded", &unreadable);
    note_list(inference, "durations are counted", &durations);
    note_list(inference, "times of day are text, whose decimals differ between the files", &times);
    if (inference->holds_to_rules)
        note_changed_kinds(inference, remarks, fields);
}
