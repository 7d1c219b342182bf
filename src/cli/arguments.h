/* The command line. */
#ifndef LADE_ARGUMENTS_H
#define LADE_ARGUMENTS_H
#include "base/names.h"
#include "base/properties.h"

enum output_format { FORMAT_TABLE, FORMAT_JSON, FORMAT_CSV, FORMAT_VERTICAL };

enum command_name {
    COMMAND_HELP,
    COMMAND_VERSION,
    COMMAND_RUN,
    COMMAND_CHECK,
    COMMAND_SUBMIT,
    COMMAND_APPLY,
    COMMAND_LOAD,
    COMMAND_INFER,
    COMMAND_SYNC,
    COMMAND_SERVE,
    COMMAND_TICK,
    COMMAND_STATUS,
    COMMAND_REJECTS,
    COMMAND_REPLAY,
    COMMAND_UNDO,
    COMMAND_SHELL,
    COMMAND_WORK, /* how a scheduler starts its workers */
    COMMAND_SPARK_TASK,
};

/* What follows the command. A script is a path, "-" for standard input, or with -e the SQL itself.
 */
struct operand {
    const char *text;
    bool is_sql;
};

struct arguments {
    enum command_name command;
    const char *home, *database, *output, *source, *clause, *into, *recopy; /* or NULL */
    enum output_format format;
    unsigned threads;
    bool quiet, skip_loaded, watch, create, dry_run, follow, drop, prune;
    const char *http, *mysql, *certificate, *key; /* or NULL */
    int64_t most_connections, idle_seconds, most_body_bytes;
    struct properties variables, properties;
    struct names keys;
    struct {
        struct operand *items;
        size_t count;
    } operands;
};

extern const char usage[];
extern const char *format_names[];

/* Every failure is wrong usage. */
bool arguments_parse(int argc, char **argv, struct arena *arena, struct arguments *out,
                     struct lade_error *err);
#endif
