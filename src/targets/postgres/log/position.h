/* A place in the write-ahead log, with the history of which it is a part. */
#ifndef LADE_POSTGRES_POSITION_H
#define LADE_POSTGRES_POSITION_H
#include <inttypes.h>

#include "targets/postgres/link.h"

/* As the server writes an LSN. */
#define LSN_FORMAT "%" PRIX32 "/%" PRIX32
#define LSN_ARG(lsn) (uint32_t)((lsn) >> 32), (uint32_t)(lsn)

struct wal_position {
    uint64_t lsn;
    uint64_t system; /* the identifier that initdb chose, which standbys and backups share */
    uint64_t timeline;
};

/* Of a result. NULL is 0. */
uint64_t cell_lsn(const PGresult *result, int row, int column);
/* Only "lsn" must be there. The other members keep their values if the JSON lacks them. */
bool wal_position_parse(const char *json, struct wal_position *out, struct lade_error *err);
const char *wal_position_print(const struct wal_position *position, struct arena *arena);
/* How far the log is on disk, which is as far as a walsender reads. */
bool wal_find_end(struct link *link, struct wal_position *out, struct lade_error *err);
/* Fails with ERROR_NOT_FOUND unless the log that has this end has passed through the position. */
bool wal_check_history(const struct link *link, const struct wal_position *position,
                       const struct wal_position *end, struct lade_error *err);
#endif
