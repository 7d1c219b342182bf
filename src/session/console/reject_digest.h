/* What the console shows of a load's rejects. It is the same for every user who may see it. */
#ifndef LADE_REJECT_DIGEST_H
#define LADE_REJECT_DIGEST_H
#include "session/statements.h"

#define MOST_REJECT_PARTS 100

/* Rows that can be corrected in one file. */
struct reject_part {
    size_t clause;      /* from 1 */
    const char *source; /* the first of its files */
    const char *format, *kinship;
    uint64_t rows;
    bool shares_clause;
};

struct reject_digest {
    uint64_t kept;
    const char *causes, *rows; /* JSON arrays */
    struct names tables;       /* whose values those hold */
    struct {
        struct reject_part *items;
        size_t count;
    } parts;
    bool has_more_parts;
    const char *other_source; /* of rows that came from no file, or NULL */
};

/* The first call for a load reads all its rejects. The last few digests are kept in memory. */
bool reject_digest_get(const struct command *command, const struct history_entry *load,
                       struct reject_digest *out, struct lade_error *err);
#endif
