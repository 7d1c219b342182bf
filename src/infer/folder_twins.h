/* Some writers keep a partition's column in its files too. Only the rows show whether they did. */
#ifndef LADE_FOLDER_TWINS_H
#define LADE_FOLDER_TWINS_H
#include "infer/inference.h"

/* A folder's key, and the column of the files that has the same name. */
struct folder_twin {
    const char *key;
    size_t column;
    bool differs; /* in some row */
};

struct folder_twins {
    struct folder_twin *items;
    size_t count;
};

/* Sets `differs`. It reads the files once more, unless there are no twins. */
bool folder_twins_compare(const struct inference *inference, struct folder_twins *twins,
                          struct lade_error *err);
#endif
