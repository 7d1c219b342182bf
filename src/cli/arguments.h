/* The command line. */
#ifndef LADE_ARGUMENTS_H
#define LADE_ARGUMENTS_H
#include "base/names.h"
#include "base/properties.h"

enum output_format { FORMAT_TABLE, FORMAT_JSON, FORMAT_CSV };

/* A script: a path, "-" for standard input, or with -e the SQL itself. */
struct script_argument {
    const char *text;
    bool is_sql;
};

struct arguments {
    enum { COMMAND_HELP, COMMAND_VERSION, COMMAND_RUN, COMMAND_CHECK } command;
    const char *home, *database; /* or NULL */
    enum output_format format;
    unsigned threads;
    bool quiet, skip_loaded;
    struct properties variables;
    struct {
        struct script_argument *items;
        size_t count;
    } scripts;
};

extern const char usage[];

/* Every failure is wrong usage. */
bool arguments_parse(int argc, char **argv, struct arena *arena, struct arguments *out,
                     struct lade_error *err);
#endif
