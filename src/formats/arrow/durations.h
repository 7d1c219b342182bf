/* A duration is a count of its file's unit, unless "duration_unit.COLUMN" names another. */
#ifndef LADE_ARROW_DURATIONS_H
#define LADE_ARROW_DURATIONS_H
#include "formats/arrow/shape.h"
#include "formats/format.h"

/* Refuses a unit that is none, and a column that is not among the request's fields. */
bool durations_check_properties(const struct read_request *request, struct lade_error *err);
/* Has the durations in the field, at any depth, counted in the unit that is stated for it. */
void durations_apply_unit(const struct properties *properties, const char *field,
                          struct shape *shape);
/* Adds the units of the durations and the times of day in the shape, at any depth. */
void durations_list_units(const struct shape *shape, struct column_remark *remark);
#endif
