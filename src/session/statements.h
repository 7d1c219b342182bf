/* The statements that a session dispatches to, and what they share. */
#ifndef LADE_STATEMENTS_H
#define LADE_STATEMENTS_H
#include "session/session.h"

struct session {
    struct arena arena;
    const struct session_settings *settings;
    struct home *home;
    struct catalog *catalog;
    const char *database;
    struct properties variables;
    const struct zone *zone;
};

/* One run of one statement. Its planner's arena dies with it. */
struct command {
    struct session *session;
    const struct statement *statement;
    const struct planner *planner;
};

typedef bool statement_function(const struct command *command, struct lade_error *err);

/* rows.c */
statement_function run_load, run_select;
/* databases.c */
statement_function run_create_database, run_drop_database, run_use, run_show_databases;
/* tables.c */
statement_function run_create_table, run_alter_table, run_drop_table, run_delete;
/* describe.c */
statement_function run_describe, run_describe_function, run_show_tables, run_show_create_table,
    run_show_partitions;
/* resources.c */
statement_function run_create_resource, run_drop_resource, run_show_resources;
/* functions.c */
statement_function run_create_function, run_drop_function, run_show_functions;
/* variables.c */
statement_function run_set, run_show_variables;

/* Runs the plan, or for EXPLAIN shows it. */
bool command_load(const struct command *command, const struct load_plan *plan,
                  struct lade_error *err);
/* Turns the failure that IF EXISTS or IF NOT EXISTS excuses into success. */
bool command_excuses(const struct command *command, enum lade_code code,
                     const struct lade_error *err);

/* Refuses scripts that would remove rows and then stop at a used label, or skip it. */
bool guard_scripts(struct session *session, const struct script_files *scripts,
                   struct lade_error *err);
#endif
