/* Stream Load: a load whose input a client sends, and what clients then ask about it. */
#ifndef LADE_PUSH_H
#define LADE_PUSH_H
#include "session/session.h"

/* It outlives the push. */
struct push_request {
    struct ast_name table;     /* without a name, the header "sql" has an INSERT */
    struct properties headers; /* none is empty */
    uint64_t announced_bytes;  /* or 0 */
};

/* What is known of it so far. */
struct push_outcome {
    const char *label;
    int64_t transaction; /* or -1 */
    bool is_two_phase, is_grouped;
    const char *holder_state; /* of the load that has the label already, or NULL */
    struct row_counts counts;
    uint64_t bytes;
    const char *error_log,
        *first_reject; /* if rows were filtered: a path of the HTTP port, and why */
    struct names warnings;
};

struct push;

/* Checks the headers and takes the label. It must be closed even if this fails. */
bool push_begin(struct session *session, const struct push_request *request, struct push **out,
                struct lade_error *err);
bool push_add(struct push *push, struct text bytes, struct lade_error *err);
/* Any thread may ask, between push_begin() and push_end(). */
bool push_should_stop(const struct push *push);
/* After a push_begin() that succeeded. It loads the body, unless *err says why that is not whole.
 */
bool push_end(struct push *push, bool is_whole, struct lade_error *err);
const struct push_outcome *push_outcome(const struct push *push);
void push_close(struct push *push);

/* As get_load_state has it. */
bool session_find_label_state(struct session *session, const char *database, const char *label,
                              const char **out, struct lade_error *err);
/* The second phase, for the TxnId, or if that is NULL the label. The messages are Doris's. */
bool session_decide(struct session *session, const char *database, const char *label,
                    const char *id, bool commits, int64_t *decided, struct lade_error *err);
/* `file` is what the path of an error log ends with, and all the right that it takes. */
bool session_print_error_log(struct session *session, const char *file, struct buffer *out,
                             struct lade_error *err);
#endif
