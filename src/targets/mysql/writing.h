/* The methods that change rows, and what they need of a transaction. */
#ifndef LADE_MYSQL_WRITING_H
#define LADE_MYSQL_WRITING_H
#include "targets/mysql/database.h"

/* transaction.c */
bool my_begin_transaction(struct target *target, const struct cancel *cancel, struct txn **out,
                          struct lade_error *err);
bool my_commit(struct txn *txn, struct lade_error *err);
void my_end_transaction(struct txn *txn);
/* Makes a table that goes with the transaction, of `columns` and those of an optional SELECT. */
bool my_create_temporary(struct my_database *database, const char *columns, const char *select,
                         struct arena *arena, const char **name, struct lade_error *err);

/* locks.c */
bool my_hold_table(struct txn *txn, const struct table_def *table, bool alone,
                   struct lade_error *err);
bool my_lock(struct sql_target *target, const char *name, struct lade_error *err);

/* driver.c */
extern const struct sql_driver my_driver;

/* Before a transaction, since DDL would commit it. Whatever is there already stays. */
bool my_create_records(struct my_database *database, const struct cancel *cancel,
                       struct lade_error *err);

/* rights.c */
bool my_check_write(struct target *target, const struct write_request *request,
                    struct lade_error *err);
bool my_check_delete(struct target *target, const struct table_def *table, struct lade_error *err);

/* sink.c */
bool my_needs_merge(const struct write_request *request);
bool my_write(struct txn *txn, const struct write_request *request, struct sink **out,
              struct lade_error *err);

/* delete.c */
bool my_delete_rows(struct txn *txn, const struct delete_request *request, uint64_t *deleted,
                    struct lade_error *err);
/* Where the table refers to itself, rows go before those that they refer to. */
bool my_delete_all(struct my_link *link, const struct table_def *table, struct lade_error *err);

/* foreign_keys.c */
bool my_defer_foreign_keys(struct txn *txn, struct lade_error *err);
bool my_check_foreign_keys(struct txn *txn, const struct names *tables, struct lade_error *err);
/* Has the server test them again. */
bool my_restore_foreign_keys(struct my_database *database, struct lade_error *err);
#endif
