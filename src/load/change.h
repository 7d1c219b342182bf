/* A change to one table that reads no input and needs no label. */
#ifndef LADE_CHANGE_H
#define LADE_CHANGE_H
#include "plan/planner.h"

struct table_change {
    struct table_ref before;       /* its `def` is NULL to create the table */
    const struct table_def *after; /* NULL to drop it */
    bool removes_all_rows;
};

/* All of it, or nothing. Creating a table that is there fails with ERROR_EXISTS. */
bool table_change_commit(const struct planner *planner, const struct table_change *change,
                         struct lade_error *err);
#endif
