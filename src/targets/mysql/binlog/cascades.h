/* The actions of foreign keys change rows that the log says nothing of. */
#ifndef LADE_BINLOG_CASCADES_H
#define LADE_BINLOG_CASCADES_H
#include "targets/mysql/binlog/lexer.h"
#include "targets/mysql/database.h"

/* A change of a parent that may reach a child, perhaps through other tables. */
struct cascade {
    struct qualified_name parent;
    const char *column; /* that is updated; NULL for a delete */
    size_t child;       /* among the tables that were asked about */
};

struct cascades {
    struct cascade *items; /* in the order of their children */
    size_t count;
};

bool cascades_list(struct my_database *database, const struct names *children, struct arena *arena,
                   struct cascades *out, struct lade_error *err);
#endif
