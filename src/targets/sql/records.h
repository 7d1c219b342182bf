/* The lade_* tables of a SQL target: their format, and the labels, files and positions in them. */
#ifndef LADE_SQL_RECORDS_H
#define LADE_SQL_RECORDS_H
#include "base/buffer.h"
#include "targets/sql/driver.h"

#define SQL_FORMAT_VERSION 2

/* The statements that create the tables, and their names. Both are marked as for a statement. */
struct names sql_records_ddl(const struct sql_driver *driver, struct arena *arena);
struct names sql_records_tables(struct arena *arena);
/* Those that bring the tables from format 1 to this program's. */
struct names sql_records_upgrade(const struct sql_driver *driver, struct arena *arena);
/* Reads the format, and refuses a newer one than this program's. The tables are there. The message
 * calls the target by `kind` and `name`. */
bool sql_records_check_format(struct sql_target *target, const char *kind, const char *name,
                              struct lade_error *err);

/* For a struct sql_target. */
extern const struct record_methods sql_record_methods;
/* Its hold_records(), for the writes that take the same lock. */
bool sql_hold_records(struct txn *txn, const char *table, struct lade_error *err);
#endif
