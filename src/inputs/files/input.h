/* Files as the input of a load: LOAD LABEL and LOAD DATA. */
#ifndef LADE_FILES_INPUT_H
#define LADE_FILES_INPUT_H
#include "load/running.h"

/* The plan's input_data is NULL, or the one listed file of a part of "commit_per_file". */
extern const struct input_methods files_input;

/* A pipe, or a server that tells no size, may not give the same bytes twice. */
bool files_can_read_again(const struct load *load);

/* Plans LOAD LABEL and LOAD DATA. */
bool plan_load(const struct planner *planner, const struct statement *statement,
               struct load_plan **out, struct lade_error *err);
/* For a LOAD that lade has put together. It is also printed, for the history and replays. */
bool plan_built_load(const struct planner *planner, const struct ast_load *load,
                     struct load_plan **out, struct lade_error *err);
#endif
