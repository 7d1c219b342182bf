/* Where JSON files have their rows, and the columns of rows that have no keys. */
#ifndef LADE_INFER_JSON_ROWS_H
#define LADE_INFER_JSON_ROWS_H
#include "types/batch.h"
#include "types/json/json.h"

struct inference;

/* It starts zeroed. */
struct json_rows {
    enum { ROWS_ARE_OBJECTS, ROWS_ARE_ARRAYS, ROWS_ARE_VALUES } kind;
    bool may_have_header;
    /* A list of rows that each file's one object holds. */
    struct envelope {
        const char *path, *member; /* to the list, and its first key; NULL if there is none */
        bool is_all;               /* the object holds nothing else */
    } envelope;
};

/* Settles "strip_outer_array" where the reader's verdict on an array would not be right. */
bool json_rows_judge_arrays(struct inference *inference, struct lade_error *err);
/* Whether the error says only that the rows are no objects. If so, their kind is taken from it. */
bool json_rows_take_kind(struct inference *inference, const struct lade_error *err);
/* The cells of a row that was read whole, under the names of their columns. May reject the row. */
struct json_members json_rows_split(const struct inference *inference, struct batch *batch,
                                    size_t row);
/* Takes each batch of such rows in turn, before they are counted. */
void json_rows_gather(struct inference *inference, struct batch *batch);
/* After the last. True if the rows lie in an envelope, so that the files must be studied anew. */
bool json_rows_settle(struct inference *inference);
/* With "flatten", an object whose members have columns needs none itself. */
void json_rows_drop_branches(struct inference *inference);
/* With "explode", the last of the files' columns counts the items. */
void json_rows_add_index(struct inference *inference);
/* Once the types are chosen: tells of those two properties beside the columns that they suit. */
void json_rows_note_nesting(struct inference *inference);
/* Last of all: paths that lade has written list every column, so a LOAD has none to look for. */
void json_rows_drop_adding(struct inference *inference);
#endif
