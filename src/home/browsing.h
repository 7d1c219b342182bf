/*
 * The history a page at a time. Each look follows the index that suits its filter best, and tests
 * only so many loads, so its cost has a bound. The page says where the look ended.
 */
#ifndef LADE_BROWSING_H
#define LADE_BROWSING_H
#include "home/history.h"

#define MOST_LOADS_ON_A_PAGE 200
/* In place of a word. */
#define ANY_ENDED "ended"

/* Members that are NULL or 0 do not narrow the search. */
struct load_filter {
    const struct rights *rights; /* of whoever looks */
    const char *database, *table, *job, *label, *label_part;
    const char *word;      /* as an entry has it, or "CANCELLED" for the three of that state */
    int64_t since, until;  /* of their end, at quarters of an hour. An open load ends now */
    int64_t before, after; /* an id; at most one of the two */
    size_t limit;
    bool wants_total;
};

struct load_page {
    struct history_entries loads; /* the newest first */
    int64_t older, newer;         /* for `before` and `after`; 0 if there are no more */
    int64_t total;                /* on all pages, at least */
    bool is_total_exact;
};

bool history_browse(struct home *home, const struct load_filter *filter, struct arena *arena,
                    struct load_page *out, struct lade_error *err);

/* A failed load after which none of its label, or of its job, has finished. */
struct standing_failure {
    int64_t id, count;
};

struct standing_failures {
    struct standing_failure *items;
    size_t count;
};

/* The latest first. */
bool history_list_failures(struct home *home, const struct rights *rights, int64_t since,
                           size_t limit, struct arena *arena, struct standing_failures *out,
                           struct lade_error *err);
#endif
