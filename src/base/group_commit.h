/*
 * Work that is cheaper done for several threads at once, such as a commit. Whichever thread finds
 * nobody at work runs the requests of all that wait for the same place.
 */
#ifndef LADE_GROUP_COMMIT_H
#define LADE_GROUP_COMMIT_H
#include "base/cancel.h"

/* First member of each kind of request. */
struct commit_request {
    const char *place;
    /*
     * It is given a list that starts with the calling thread's own request. The token stops
     * when that of any request does: the others must then be left fit for another try.
     */
    void (*run_all)(struct commit_request *first, const struct cancel *any);
    const struct cancel *cancel;
    struct commit_request *next;
    bool is_done;
};

/* Needs the first three members. It fails if the request is cancelled before any thread runs it. */
bool group_commit_join(struct commit_request *request, struct lade_error *err);
#endif
