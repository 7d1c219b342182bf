/* The small results of SHOW, DESC and EXPLAIN, whose cells are given as text. */
#ifndef LADE_LISTING_H
#define LADE_LISTING_H
#include "session/statements.h"

struct listing {
    const struct command *command;
    struct fields columns;
    const char *title; /* as struct result has them */
    bool is_record, is_count;
    size_t matched_column; /* by the statement's LIKE */
    struct names cells;    /* row after row; NULL is NULL */
};

/* `headings` ends with NULL. One that starts with "#" is that of a number. */
struct listing listing_start(const struct command *command, const char *const *headings);
/* Takes a cell for each column. The cells must last until the listing is shown. */
void listing_add_row(struct listing *listing, const char *const *cells);
/* Shows the rows that pass the statement's LIKE or WHERE, or all if it has neither. */
bool listing_show(const struct listing *listing, struct lade_error *err);
bool listing_show_names(const struct command *command, const char *heading,
                        const struct names *names, struct lade_error *err);

/* One number under a heading. */
bool listing_show_count(const struct command *command, const char *heading, uint64_t count,
                        struct lade_error *err);

#define CELLS(...) ((const char *[]){ __VA_ARGS__ })
#endif
