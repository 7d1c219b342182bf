#include "formats/arrow/durations.h"

#include "formats/column_properties.h"

static bool read_unit(const struct properties *properties, const struct property *property,
                      int *unit, struct lade_error *err)
{
    return property_choice(properties, property->key, time_unit_names, unit, err);
}

static bool names_a_field(const struct read_request *request, struct property property)
{
    const struct properties alone = { &property, 1 };

    for (size_t i = 0; i < request->fields.count; i++)
        if (column_property_find(&alone, DURATION_UNIT, request->fields.items[i].name))
            return true;
    return false;
}

bool durations_check_properties(const struct read_request *request, struct lade_error *err)
{
    const struct text prefix = TEXT(DURATION_UNIT ".");

    for (size_t i = 0; i < request->properties.count; i++) {
        const struct property *property = &request->properties.items[i];
        const struct text key = text_of(property->key);
        int unit;

        if (!text_is(text_slice(key, 0, MIN(key.length, prefix.length)), prefix.bytes))
            continue;
        if (!read_unit(&request->properties, property, &unit, err))
            return false;
        /* There are no fields yet while the files are asked for theirs. */
        if (request->fields.count && !names_a_field(request, *property))
            return error_at(err, property->at, "property \"%s\" names no field of the files",
                            text_preview(key).string);
    }
    return true;
}

static void set_wanted_digits(struct shape *shape, int digits)
{
    if (shape->storage == STORED_DURATION)
        shape->wanted_digits = digits;
    for (size_t i = 0; shape->members && i < shape->type->members.count; i++)
        set_wanted_digits(&shape->members[i], digits);
}

void durations_apply_unit(const struct properties *properties, const char *field,
                          struct shape *shape)
{
    const struct property *property = column_property_find(properties, DURATION_UNIT, field);
    struct lade_error reported_by_the_check;
    int unit;

    if (property && read_unit(properties, property, &unit, &reported_by_the_check))
        set_wanted_digits(shape, DIGITS_PER_UNIT * unit);
}

void durations_list_units(const struct shape *shape, struct column_remark *remark)
{
    const unsigned unit = 1u << shape->unit_digits / DIGITS_PER_UNIT;

    if (shape->storage == STORED_DURATION)
        remark->duration_units |= unit;
    if (shape->is_time_of_day)
        remark->time_units |= unit;
    for (size_t i = 0; shape->members && i < shape->type->members.count; i++)
        durations_list_units(&shape->members[i], remark);
}
