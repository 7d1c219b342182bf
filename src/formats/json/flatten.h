/* The property "flatten": the members of nested objects, under names such as address_city. */
#ifndef LADE_JSON_FLATTEN_H
#define LADE_JSON_FLATTEN_H
#include "types/json/json.h"

#define FLAT_JOINT '_'

struct flat_member {
    struct text name; /* decoded */
    struct text json;
    size_t end;     /* the members within it follow it, up to this index */
    bool is_hidden; /* it is an object, and another member has its name */
};

/* An object is listed too, before its members, so that a field can still take it whole. */
struct flat_row {
    struct flat_member *items;
    size_t count;
    struct text clash; /* a name that two values have; `bytes` is NULL if there is none */
    bool is_too_large; /* so the list is not complete */
};

/* Of a valid object, which may hold blanks. It borrows from that, and from the arena. */
struct flat_row json_flatten(struct arena *arena, struct text object);
/* Why the row is filtered, or NULL if it is not. */
const char *flat_row_fault(const struct flat_row *row, struct arena *arena);
/* Like json_split(), with all that a field could take. */
struct json_members json_split_flat(struct arena *arena, struct text object);

/* What the rows have had under one name. It starts zeroed. */
struct flat_sighting {
    bool has_members, has_value;
};

void flat_sighting_add(struct flat_sighting *sighting, struct text json);
/* Not if the name has only had nulls and objects, whose members get the columns. */
bool flat_sighting_needs_column(struct flat_sighting sighting);

/* Whether a member of an object called `outer` could have the name. Case is ignored. */
bool flat_name_is_within(struct text name, struct text outer);
#endif
