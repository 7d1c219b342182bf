/* Reads an array as PostgreSQL prints it: {1,NULL,"a b"}, {{1},{2}} or [0:1]={1,2}. */
#ifndef LADE_POSTGRES_ARRAY_TEXT_H
#define LADE_POSTGRES_ARRAY_TEXT_H
#include "types/value.h"

struct array_text {
    struct {
        struct value *items; /* text without its quotes, or NULL; of all dimensions, in order */
        size_t count;
    } elements;
    bool is_plain; /* it has one dimension and states no bounds, like an ARRAY of lade's */
};

/* False if it is malformed. Whether the dimensions agree with each other is left to the server. */
bool array_text_read(struct text text, char delimiter, struct arena *arena, struct array_text *out);
#endif
