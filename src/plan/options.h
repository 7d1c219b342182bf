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

/* For the planner of a CHECK or ASSERT. These store nothing, so rounding is no fault in them. */
static inline enum fault least_refused_in_checks(enum strictness strictness)
{
    return strictness == STRICT_OFF ? FAULT_NONE : FAULT_SYNTAX;
}

#define CONFLICT_BY_TABLE (-1)
/* The most that "max_record_bytes" and "max_string_bytes" can be: SQLite's limit on a row. */
#define LARGEST_RECORD 1000000000

enum priority { PRIORITY_HIGH, PRIORITY_NORMAL, PRIORITY_LOW };

/* How a LOAD uses the ledger. Times are in seconds, and 0 if they are not set. */
struct ledger_options {
    bool skips_loaded, commits_per_file;
    enum on_changed { CHANGED_FAIL, CHANGED_SKIP, CHANGED_APPEND, CHANGED_REPLACE } on_changed;
    int64_t expect_new_within, min_file_age;
    const char *source_column; /* or NULL */
    bool states_on_changed;
    enum after_load { AFTER_LOAD_KEEP, AFTER_LOAD_DELETE, AFTER_LOAD_MOVE } after_load;
    const char *move_to; /* the folder of AFTER_LOAD_MOVE, as it was written; else NULL */
};

struct load_options {
    int64_t timeout_seconds;
    struct number max_filter_ratio;
    enum strictness strictness;
    bool strict_spelling;
    const char *spelling_exceptions; /* columns, parted by commas; or NULL */
    const struct zone *zone;
    bool partial_columns;
    bool nan_as_null; /* a NaN that the target cannot store is altered, however strict the load */
    bool previews;    /* its account keeps the first rows, and the range of each column */
    bool overwrite, allow_empty;
    int on_conflict; /* enum on_conflict, or CONFLICT_BY_TABLE */
    size_t max_record_bytes, max_string_bytes, max_reject_bytes;
    enum priority priority;
    struct ledger_options ledger;
};

/* From 0 to 1. Like property_integer(), it leaves *ratio as it is if the key is absent. */
bool property_ratio(const struct properties *properties, const char *key, struct number *ratio,
                    struct lade_error *err);
/* `zone` is the one to take if the properties name none. */
bool load_options_of_properties(const struct properties *properties, const struct zone *zone,
                                struct load_options *out, struct lade_error *err);
/* It also checks the variables, and so serves SET. */
bool load_options_of_variables(const struct properties *variables, const struct zone *zone,
                               struct load_options *out, struct lade_error *err);
/* In seconds. A value that is absent or wrong gives the default. */
int64_t load_timeout_of(const struct properties *properties, const char *key);
/* Appends every variable with the value that it has until SET changes it. */
void variables_list_defaults(const struct zone *zone, struct arena *arena, struct properties *out);
/* Whether a value of the column must print back as the text that was read. */
bool load_keeps_spelling(const struct load_options *options, const char *column);
/* The column TaskInfo of SHOW LOAD. */
const char *load_options_terms(const struct load_options *options, struct arena *arena);
void load_options_print(struct buffer *out, const struct load_options *options);
#endif
