/* Rows whose keys differ need no stage, and go in by INSERT ... ON DUPLICATE KEY UPDATE. */
#ifndef LADE_MYSQL_UPSERT_H
#define LADE_MYSQL_UPSERT_H
#include "targets/mysql/database.h"
#include "targets/mysql/encode.h"

/* *out is what follows the rows in their INSERT; NULL unless that does the same as a merge. */
bool my_plan_upsert(struct my_database *database, const struct my_form *form, struct arena *arena,
                    const char **out, struct lade_error *err);
#endif
