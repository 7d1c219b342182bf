/*
 * MariaDB runs a prepared INSERT for many rows that come in binary, in one packet. That takes it a
 * fifth less time than LOAD DATA, whose text it reads byte by byte.
 */
#ifndef LADE_MYSQL_BULK_H
#define LADE_MYSQL_BULK_H
#include "targets/mysql/encode.h"
#include "targets/mysql/link.h"

/* Only where each row is sure to fit in a packet, and no value is the server's own text. */
bool my_suits_bulk(const struct my_form *form, const struct my_link *link);
/* Both as their namesakes in encode.h. */
struct my_rows my_bulk_encode_rows(const struct my_form *form, struct batch *batch);
const char *my_bulk_statement(const char *table, const struct names *names, struct arena *arena);
bool my_bulk_insert(struct my_link *link, const struct my_form *form, const char *statement,
                    struct text rows, struct my_result *out, struct lade_error *err);
#endif
