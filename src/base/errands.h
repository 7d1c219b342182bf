/*
 * Work that is cheaper done for several threads at once, such as a commit. Whichever thread finds
 * nobody at work runs the errands of all that wait for the same place.
 */
#ifndef LADE_ERRANDS_H
#define LADE_ERRANDS_H
#include <stdbool.h>

/* First member of each kind of errand. */
struct errand {
    const char *place;
    /* It is given a list that starts with the calling thread's own errand. */
    void (*run_all)(struct errand *first);
    struct errand *next;
    bool is_done;
};

/* Needs the first two members, and returns once some thread has run the errand. */
void errand_run(struct errand *errand);
#endif
