/*
 * Most rows differ from the one before only in their values. So the text around the values of the
 * last parsed object is kept, and a row that repeats it, with a valid value in each gap, is valid
 * and has the same keys. Any other row, and any doubt, goes to the parser.
 */
#ifndef LADE_JSON_SHAPE_H
#define LADE_JSON_SHAPE_H
#include "types/json/parser.h"

/* Starts zeroed. It points into the rows that it is given. */
struct shape {
    struct json_outline outline; /* of the latest row */
    /* What stands before each value, and after the last. None while there is no shape. */
    struct text *joints;
    size_t joint_count, joint_capacity;
};

/* Both take a padded value without outer blanks, and on success leave it in the outline. */

/* Whether it has the shape. It must be known to be UTF-8. */
bool shape_match(struct shape *shape, struct text row);
/* Whether it is valid JSON, whose shape this then becomes. */
bool shape_learn(struct shape *shape, struct text row);

void shape_free(struct shape *shape);
#endif
