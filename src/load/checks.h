/* What a load asks beside its rows: its subqueries before them, and its assertions after them. */
#ifndef LADE_LOAD_CHECKS_H
#define LADE_LOAD_CHECKS_H
#include "load/running.h"

/*
 * Once the input is open, and before the transaction, for whose locks a subquery could wait. A load
 * that is a part of another shares its answers.
 */
bool load_run_subqueries(struct load *load, struct lade_error *err);
/* Once the feeds are closed. */
void load_release_subqueries(struct load *load);
/* Once the target has taken or refused every row. */
bool load_check_assertions(struct load *load, struct lade_error *err);
#endif
