/* How a load behaves: from the PROPERTIES of a LOAD, or the session's variables for an INSERT. */
#ifndef LADE_OPTIONS_H
#define LADE_OPTIONS_H
#include "targets/target.h"
#include "types/zone.h"

enum strictness {
    STRICT_OFF,
    STRICT_ON,  /* filters a row whose source field does not convert to its column */
    STRICT_ALL, /* filters a row with any altered value */
};

#define CONFLICT_BY_TABLE (-1)

struct load_options {
    int64_t timeout_seconds;
    struct number max_filter_ratio;
    enum strictness strictness;
    const struct zone *zone;
    bool partial_columns;
    bool overwrite, allow_empty;
    int on_conflict; /* enum on_conflict, or CONFLICT_BY_TABLE */
    size_t max_record_bytes, max_string_bytes;
};

/* `zone` is the one to take if the properties name none. */
bool load_options_of_properties(const struct properties *properties, const struct zone *zone,
                                struct load_options *out, struct lade_error *err);
/* It also checks the variables, and so serves SET. */
bool load_options_of_variables(const struct properties *variables, const struct zone *zone,
                               struct load_options *out, struct lade_error *err);
/* Appends every variable with the value that it has until SET changes it. */
void variables_list_defaults(const struct zone *zone, struct arena *arena, struct properties *out);
void load_options_print(struct buffer *out, const struct load_options *options);
#endif
