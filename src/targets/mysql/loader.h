/*
 * Sends encoded rows to a table, a few megabytes to a statement. No statement stays open between
 * calls, so the link is free for others, and the server never waits for lade's input.
 */
#ifndef LADE_MYSQL_LOADER_H
#define LADE_MYSQL_LOADER_H
#include "targets/mysql/encode.h"
#include "targets/sql/held_rows.h"

/* It starts zeroed but for the first four. */
struct my_loader {
    struct my_link *link;
    const struct my_form *form;
    const char *statement; /* from my_form_statement() */
    const char *upsert;    /* optional: from my_plan_upsert() */
    struct held_rows held;
};

/* Whether the server takes LOAD DATA LOCAL. MySQL does not, unless it is told to. */
bool my_takes_uploads(struct my_link *link, bool *out, struct lade_error *err);
/* Flushes, if enough rows have been added to `held`. */
bool my_loader_send(struct my_loader *loader, struct lade_error *err);
/* Then all rows are in the table, or rejected. */
bool my_loader_flush(struct my_loader *loader, struct lade_error *err);
#endif
