/* Parses records and picks the fields out of them. One thread at a time may use it. */
#ifndef LADE_JSON_ROWS_H
#define LADE_JSON_ROWS_H
#include "formats/json/framer.h"

struct row_maker;

/* The text of all the records that it is given must last until row_maker_free(). */
struct row_maker *row_maker_new(const struct json_options *options);
/*
 * Adds the record to the batch, which has room, as a row or a reject. Returns false if the reject
 * is for not being valid JSON.
 */
bool row_maker_add(struct row_maker *maker, struct batch *batch, struct origin origin,
                   enum record_kind kind);
void row_maker_free(struct row_maker *maker);
#endif
