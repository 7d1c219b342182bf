/* A target in a temporary folder, and rows written as text: "1,a;2,\N". */
#ifndef LADE_TESTS_TARGETS_FIXTURE_H
#define LADE_TESTS_TARGETS_FIXTURE_H
#include "targets/target.h"
#include "tests/lib/test.h"

struct fixture {
    struct arena arena;
    const char *folder, *path, *url;
    struct target *target;
    struct txn *txn;
    struct lade_error err;
    struct buffer rejected; /* the lines, each followed by a blank */
    struct conflict_counts conflicts;
};

/* It leaves a transaction open. */
void fixture_open(struct fixture *fixture);
/* Commits, and begins again. */
void fixture_commit(struct fixture *fixture);
void fixture_close(struct fixture *fixture);

/* The columns are named c0, c1 and so on, and the first is the key. `types` ends with NULL. */
#define TYPES(...) ((const struct type *const[]){ __VA_ARGS__, NULL })
struct table_def *fixture_define(struct fixture *fixture, const char *name, enum table_model model,
                                 const struct type *const *types);
bool fixture_create(struct fixture *fixture, const struct table_def *table);

/* Of every column, with one rule for those that are not keys. */
struct write_request fixture_request(struct fixture *fixture, const struct table_def *table,
                                     enum merge_rule rule);
/* In one batch. A row that starts with '!' deletes its key. */
bool fixture_write(struct fixture *fixture, const struct write_request *request, const char *rows);
/* The committed rows, or the cause of the failure. */
struct text fixture_scan(struct fixture *fixture, const struct table_def *table);
/* Runs SQL as another program would. It gives the rows, or SQLite's error. */
struct text fixture_sql(struct fixture *fixture, const char *sql);
#endif
