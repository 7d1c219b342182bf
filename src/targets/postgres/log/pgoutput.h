/* Parses what a walsender streams: keepalives, and version 1 of pgoutput with values as text. */
#ifndef LADE_POSTGRES_PGOUTPUT_H
#define LADE_POSTGRES_PGOUTPUT_H
#include "targets/change_log.h"

/* The server allows a table no more. */
#define PGOUTPUT_MOST_COLUMNS 1600

/* By the letters that the protocol gives them. */
enum pgoutput_kind {
    PGOUTPUT_KEEPALIVE = 'k',
    PGOUTPUT_BEGIN = 'B',
    PGOUTPUT_COMMIT = 'C',
    PGOUTPUT_ORIGIN = 'O',
    PGOUTPUT_TYPE = 'Y',
    PGOUTPUT_RELATION = 'R',
    PGOUTPUT_INSERT = 'I',
    PGOUTPUT_UPDATE = 'U',
    PGOUTPUT_DELETE = 'D',
    PGOUTPUT_TRUNCATE = 'T',
};

/* As in pg_class.relreplident. */
enum replica_identity {
    IDENTITY_DEFAULT = 'd',
    IDENTITY_NOTHING = 'n',
    IDENTITY_FULL = 'f',
    IDENTITY_INDEX = 'i',
};

struct pgoutput_column {
    const char *name;
    uint32_t type;
    int32_t modifier;
    bool is_key; /* so an old row has it */
};

/* Its cells are as in a log_event. One is absent if it is stored out of line, and is unchanged. */
struct pgoutput_tuple {
    bool is_sent;
    size_t count;
    struct text cells[PGOUTPUT_MOST_COLUMNS];
};

/* It is large, and meant to be used again. Only the members for its kind are set. */
struct pgoutput_message {
    enum pgoutput_kind kind;
    /*
     * Of a keepalive, how far the server has read. Of a begin, where the commit's record starts. Of
     * a commit, where that ends.
     */
    uint64_t lsn;
    int64_t committed_at; /* in microseconds since 2000 */
    bool wants_reply;
    uint32_t relation;
    enum replica_identity identity;
    size_t count; /* of a relation's columns, or of the relations that are truncated */
    const char *truncated;
    struct pgoutput_tuple old_row, new_row;
    struct pgoutput_column columns[PGOUTPUT_MOST_COLUMNS];
};

/* False if the bytes are not exactly one such message. *out borrows from them. */
bool pgoutput_parse(struct text bytes, struct pgoutput_message *out);
uint32_t pgoutput_truncated(const struct pgoutput_message *message, size_t index);
#endif
