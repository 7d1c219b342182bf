/*
 * Work that is cheaper done for several threads at once, such as a commit. Whichever thread finds
 * nobody at work runs the requests of all that wait for the same place.
 */
#ifndef LADE_GROUP_COMMIT_H
#define LADE_GROUP_COMMIT_H
#include <stdbool.h>

/* First member of each kind of request. */
struct commit_request {
    const char *place;
    /* It is given a list that starts with the calling thread's own request. */
    void (*run_all)(struct commit_request *first);
    struct commit_request *next;
    bool is_done;
};

/* Needs the first two members, and returns once some thread has run the request. */
void group_commit_join(struct commit_request *request);
#endif
