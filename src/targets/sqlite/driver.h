/* SQLite as a driver of targets/sql, and the creation of the lade_* tables in a file. */
#ifndef LADE_SQLITE_DRIVER_H
#define LADE_SQLITE_DRIVER_H
#include "targets/sqlite/connection.h"

extern const struct sql_driver sqlite_driver;

/* Refuses a newer format. A file that lade has never written to has none. */
bool records_check(struct sql_target *target, struct lade_error *err);
/* The same inside a transaction, which creates the tables if they are absent, or upgrades them. */
bool records_prepare(struct sql_target *target, struct lade_error *err);
#endif
