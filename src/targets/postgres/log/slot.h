/* The logical replication slot, for which the server keeps its log. */
#ifndef LADE_POSTGRES_SLOT_H
#define LADE_POSTGRES_SLOT_H
#include "targets/postgres/log/position.h"

/* It is zeroed if there is none. */
struct slot {
    bool exists;
    bool is_suitable; /* it decodes this database with pgoutput, and sends only what is committed */
    bool is_lost;     /* the server has invalidated it */
    uint64_t restart_lsn, confirmed_lsn;
    int64_t process;  /* that uses it; 0 for none */
    char holder[256]; /* that process, for messages */
};

bool slot_find(struct link *link, const char *name, struct slot *out, struct lade_error *err);
/* Both fail with ERROR_NOT_FOUND if the log is not kept; the second also if not from there on. */
bool slot_check_kept(struct link *link, const char *name, struct lade_error *err);
bool slot_check_start(struct link *link, const char *name, uint64_t lsn, struct lade_error *err);
/* Waits a little for whoever uses it, who may have just been killed. Then the error names them. */
bool slot_await_free(struct link *link, const char *name, const struct cancel *cancel,
                     struct lade_error *err);
/* Unless it is there, and is not lost. It waits for the transactions that are writing. */
bool slot_create(struct link *link, const char *name, struct lade_error *err);
/* If it is there. */
bool slot_drop(struct link *link, const char *name, struct lade_error *err);
#endif
