/* A load's rejects in the console: shown by cause, downloaded, and replayed from an upload. */
#ifndef LADE_CONSOLE_REJECTS_H
#define LADE_CONSOLE_REJECTS_H
#include "brokers/body.h"
#include "session/session.h"

/* Rows that can be corrected in one file. What is 0 or NULL may be, if that leaves no choice. */
struct part_choice {
    int64_t load, clause;
    const char *source; /* it stands for all the files whose rejects can share one with its own */
    int64_t confirm;    /* not 0 if an upload is meant to have another number of rows */
};

/* Appends a JSON object. */
bool console_print_rejects(struct session *session, int64_t load, struct buffer *out,
                           struct lade_error *err);
/* Gives a file without a name, which the caller closes, and a name that is safe to offer for it. */
bool console_export_rejects(struct session *session, const struct part_choice *choice,
                            struct arena *arena, int *descriptor, const char **name,
                            struct lade_error *err);
/* Refuses what it can before the upload has come. Else it opens *out, which the caller closes. */
bool console_begin_replay(struct session *session, const struct part_choice *choice,
                          uint64_t announced_bytes, struct body *out, struct lade_error *err);
/* With the rights of the session's user, and no others. Appends the JSON member "load". */
bool console_replay(struct session *session, const struct part_choice *choice,
                    const struct body *body, struct buffer *out, struct lade_error *err);
#endif
