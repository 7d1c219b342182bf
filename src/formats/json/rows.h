/* Parses records and picks the fields out of them. One thread at a time may use it. */
#ifndef LADE_JSON_ROWS_H
#define LADE_JSON_ROWS_H
#include "formats/json/framer.h"

struct row_maker;

/* Its records will lie in `all`, which is padded and must last until row_maker_free(). */
struct row_maker *row_maker_new(const struct json_options *options, struct text all);
/*
 * Adds the record to the batch, which has room, as a row or a reject. Returns false if the reject
 * is for not being valid JSON.
 */
bool row_maker_add(struct row_maker *maker, struct batch *batch, const struct origin *origin,
                   enum record_kind kind);
/* Likewise for a valid, padded row that is not the text of its origin. */
void row_maker_add_row(struct row_maker *maker, struct batch *batch, const struct origin *origin,
                       struct text row);
/* Fails once a row has had a key that no field takes, if the options say so. */
bool row_maker_check_extras(const struct row_maker *maker, struct lade_error *err);
void row_maker_free(struct row_maker *maker);
#endif
