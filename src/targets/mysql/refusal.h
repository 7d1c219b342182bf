/*
 * Finds the rows that the server refuses, and makes rejects of them. A warning is a refusal too:
 * that is how the server tells of a value that it clipped or rounded, and under LOAD DATA LOCAL of
 * a row that it dropped.
 */
#ifndef LADE_MYSQL_REFUSAL_H
#define LADE_MYSQL_REFUSAL_H
#include "targets/mysql/database.h"
#include "targets/sql/merge.h"

struct my_bisection {
    struct bisection base;
    struct my_link *link;
};

/* In the link's open transaction. The caller sets the callbacks. */
struct my_bisection my_bisection_new(struct my_link *link);

/* Runs a statement that changes rows. It fails, and blames a row, if there was a warning. */
bool my_change_rows(struct my_link *link, struct text sql, struct my_result *out,
                    struct lade_error *err);
/* The same for a statement that has just run. */
bool my_check_warnings(struct my_link *link, unsigned count, struct lade_error *err);
/* Fails as if the server had refused a row with the error of this number. */
bool my_blame_row(struct my_link *link, unsigned code, const char *reason, struct lade_error *err);

bool my_is_out_of_range(const struct row_fault *fault);
/* For the error in *err and `fault`. If `is_staged`, the server calls the columns c0, c1 and so on.
 */
bool my_reject(const struct write_request *request, const struct staged_row *row,
               const struct row_fault *fault, bool is_staged, struct lade_error *err);
#endif
