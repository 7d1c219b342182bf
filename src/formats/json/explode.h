/*
 * The property "explode": a record is read once for each item of an array.
 *
 * Each item is written out twice, in a block of its batch. The row has it in the array's place, and
 * is read like any other. The origin has it in an array of its own, with its index beside that, so
 * that wherever the row is rejected later, what is kept reads as that row alone.
 */
#ifndef LADE_JSON_EXPLODE_H
#define LADE_JSON_EXPLODE_H
#include "formats/json/framer.h"

struct exploder;

/* What the records so far have shown of the path. */
struct explode_tally {
    bool is_missed, is_met;
};

struct exploder *exploder_new(const struct json_options *options);
/* The record is padded, and lasts until exploder_fill() returns true. False if it is not JSON. */
bool exploder_take(struct exploder *exploder, const struct origin *origin, enum record_kind kind);
/* Adds the record's rows and rejects to a batch. False if that is full before the record is done.
 */
bool exploder_fill(struct exploder *exploder);
/* Ends the batch that was being filled. *out is NULL if nothing was added. */
bool exploder_finish(struct exploder *exploder, struct batch **out, struct lade_error *err);
struct explode_tally exploder_tally(const struct exploder *exploder);
void exploder_free(struct exploder *exploder);

/* Whether the record of a reject is the origin of one item. */
bool explode_is_origin(const struct json_options *options, struct text raw);
/* Whether such an origin has its row at json_root, and is not that row itself. */
bool explode_origin_has_root(const struct json_options *options, struct text raw);
#endif
