/* A position in the binary log, and its JSON. */
#ifndef LADE_BINLOG_POSITION_H
#define LADE_BINLOG_POSITION_H
#include "base/error.h"
#include "targets/mysql/binlog/gtids.h"

/* Each file starts with four bytes of magic. */
#define FIRST_EVENT_OFFSET 4

/* They mean something only to the server that wrote the file. */
struct binlog_coordinates {
    char file[256]; /* empty if they are not known */
    uint64_t offset;
    uint32_t file_created; /* tells the file from another of its name; 0 if it is not known */
};

struct server_identity {
    uint32_t id;
    char uuid[40]; /* MariaDB has none */
};

/*
 * It lies after all that is before the coordinates, and after all that is among the GTIDs. A zeroed
 * one is ready, and is ended with gtids_free().
 */
struct binlog_position {
    struct binlog_coordinates at;
    struct server_identity server;
    struct gtids gtids;
    bool has_gtids;   /* they alone say where it is, on any server of the same history */
    uint32_t seconds; /* when the transaction before it was logged; 0 if that is not known */
};

/* Fails unless it has a file with an offset, or GTIDs. */
bool binlog_position_parse(const char *json, struct binlog_position *out, struct lade_error *err);
const char *binlog_position_print(const struct binlog_position *position, struct arena *arena);

/* False if the name is too long. */
bool binlog_set_file(struct binlog_coordinates *at, struct text file);
/* Orders files of one server by their numbers. It is 0 also for names that differ before those. */
int binlog_compare_files(const char *a, const char *b);
/* A file of another series counts as earlier, so `b` must be in the latest series. */
bool binlog_is_before(const struct binlog_coordinates *a, const struct binlog_coordinates *b);
bool is_same_server(const struct server_identity *a, const struct server_identity *b);
#endif
