/* What the properties of a capture mean. */
#ifndef LADE_CAPTURE_OPTIONS_H
#define LADE_CAPTURE_OPTIONS_H
#include "inputs/changes/capture.h"
#include "inputs/sync/choice.h"

enum offset_kind {
    OFFSET_INITIAL,  /* a snapshot, and then the log */
    OFFSET_SNAPSHOT, /* and nothing more */
    OFFSET_IN_LOG,
};

/* "table.NAME.target_table" and "table.NAME.exclude_columns" */
struct table_options {
    const struct property *first; /* that names the table */
    const char *table, *target_table;
    struct names excluded_columns;
};

struct capture_options {
    const char *offset;
    struct names warnings; /* for whoever creates it */
    /* Of a mirror. */
    struct table_choice choice;
    struct {
        struct table_options *items;
        size_t count;
    } tables;
    bool ignores_new_columns;
    struct properties of_sync; /* for its loads */
    /* Of a stream. */
    const char *table;
    bool has_delete_sign;
};

/* `of_log` are the further properties that the source's log knows. */
bool capture_options_read(const struct capture_spec *spec, const char *const *of_log,
                          struct arena *arena, struct capture_options *out, struct lade_error *err);
/* Never NULL. */
const struct table_options *capture_options_of_table(const struct capture_options *options,
                                                     const char *table);
enum offset_kind offset_kind_of(const char *offset);
#endif
