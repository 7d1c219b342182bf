/* lade's own publication, which lists the tables whose changes the slot sends. */
#ifndef LADE_POSTGRES_PUBLICATION_H
#define LADE_POSTGRES_PUBLICATION_H
#include "targets/postgres/schema.h"

/* Has it list exactly these. If it is not there, that is ERROR_NOT_FOUND unless `may_create`. */
bool publication_set_tables(struct schema *schema, const char *name, const struct names *tables,
                            bool may_create, struct lade_error *err);
/* `table` is SQL. */
bool publication_remove_table(struct schema *schema, const char *name, const char *table,
                              struct lade_error *err);
/* If it is there. */
bool publication_drop(struct schema *schema, const char *name, struct lade_error *err);
#endif
