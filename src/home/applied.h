/* The jobs and resources that "lade apply" has made, and so may remove. A DROP ends an entry. */
#ifndef LADE_APPLIED_H
#define LADE_APPLIED_H
#include "base/names.h"
#include "home/home.h"

#define APPLIED_JOB "job"
#define APPLIED_RESOURCE "resource"

struct applied {
    const char *kind, *name;
    const char *file;  /* the absolute path of the one that last defined it */
    const char *peers; /* those of all that were applied with it, each between two line breaks */
};

struct applied_list {
    struct applied *items;
    size_t count;
};

bool home_list_applied(struct home *home, struct arena *arena, struct applied_list *out,
                       struct lade_error *err);
/* In place of all that it has. */
bool home_put_applied(struct home *home, const struct applied_list *all, struct lade_error *err);

/* A digest of all that statements have defined. Running loads and jobs does not change it. */
bool home_digest_definitions(struct home *home, struct arena *arena, const char **out,
                             struct lade_error *err);
#endif
