/* Opens listed files, and the members of those that are archives, one after another. */
#ifndef LADE_INPUTS_H
#define LADE_INPUTS_H
#include "feed/feed.h"
#include "feed/file_list.h"

struct inputs;

struct open_input {
    struct input *input;   /* NULL after the last; it lasts until inputs_close() */
    struct stream *stream; /* decompressed; it lasts until the next input */
    struct text stem;      /* the name without a codec's suffix */
};

/* Borrows all its arguments. It counts what the brokers deliver in *bytes_read. */
struct inputs *inputs_open(const struct file_set *set, const struct file_list *list,
                           _Atomic uint64_t *bytes_read);
/* On failure out->input is the one at fault, if any. */
bool inputs_next(struct inputs *inputs, struct open_input *out, struct lade_error *err);
void inputs_close(struct inputs *inputs);
#endif
