/* The keys that a foreign key did not find, and a sink that rejects the rows which caused that. */
#ifndef LADE_DANGLING_H
#define LADE_DANGLING_H
#include "targets/deferred.h"

/* For the foreign keys on one side of one write. It starts zeroed but for the first three. */
struct dangling_keys {
    const struct write_request *request;
    const struct constraints *constraints;
    enum constraint_side side;
    struct arena arena;
    void *tree; /* of tsearch() */
    size_t count;
};

/* Adds those that dangle now, as far as a fixed amount of memory holds them. */
bool dangling_collect(struct dangling_keys *keys, struct txn *txn, struct lade_error *err);
/* Rejects each row that refers to one of the keys or deletes it. The new sink owns the old. */
void dangling_wrap(const struct dangling_keys *keys, struct sink **sink);
/* Leaves the keys empty and ready. */
void dangling_clear(struct dangling_keys *keys);
#endif
