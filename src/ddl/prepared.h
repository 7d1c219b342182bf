/* A load that is prepared in two phases has a claim on its table, until it commits or aborts. */
#ifndef LADE_DDL_PREPARED_H
#define LADE_DDL_PREPARED_H
#include "catalog/catalog.h"

/* Fails if a load is prepared for the table, or for NULL for any in the database. */
bool check_none_prepared(struct catalog *catalog, const char *database, const char *table,
                         struct lade_error *err);
#endif
