/* What clients of Stream Load ask about a load afterwards. */
#include <inttypes.h>
#include <openssl/crypto.h>

#include "jobs/cancelling.h"
#include "load/rejects.h"
#include "load/two_phase.h"
#include "session/push.h"
#include "session/statements.h"

#define ERROR_LOG_LINES 1000

static bool find(struct call *call, struct session *session, const char *database,
                 const char *label, const char *id, struct history_entry *out,
                 struct lade_error *err)
{
    return call_start(call, session, NULL, "/", err) &&
           rights_check_sight(call->planner.rights, database, NULL, err) &&
           transaction_find(&call->planner, database, label, id, out, err);
}

bool session_find_label_state(struct session *session, const char *database, const char *label,
                              const char **out, struct lade_error *err)
{
    static const char *const states[] = { [LOAD_PENDING] = "PREPARE",
                                          [LOAD_LOADING] = "PREPARE",
                                          [LOAD_PREPARED] = "PRECOMMITTED",
                                          [LOAD_FINISHED] = "VISIBLE",
                                          [LOAD_CANCELLED] = "ABORTED" };
    struct history_entry load = { 0 };
    struct call call;
    bool ok = find(&call, session, database, label, NULL, &load, err);

    *out = load.label ? states[load.state] : "UNKNOWN";
    return call_end(&call, ok);
}

static bool refuse_state(const struct history_entry *load, bool commits, struct lade_error *err)
{
    int64_t id = transaction_id(load);

    if (load->state == LOAD_CANCELLED)
        return error_set(err, ERROR_REFUSED,
                         "transaction [%" PRId64 "] is already aborted. abort reason: %s", id,
                         load->error);
    return error_set(err, ERROR_REFUSED, "transaction [%" PRId64 "] is %s", id,
                     load->state != LOAD_FINISHED ? "prepare, not pre-committed."
                     : commits                    ? "already visible, not pre-committed."
                                                  : "already VISIBLE, could not abort.");
}

static bool decide(const struct planner *planner, struct history_entry *load, bool commits,
                   struct lade_error *err)
{
    if (!rights_check(planner->rights, PRIVILEGE_LOAD, load->database, load->table, err))
        return false;
    if (load->state == LOAD_LOADING && load->client && load->id && !commits)
        return load_cancel(planner->catalog, load->id, false, planner->cancel, err);
    if (load->state != LOAD_PREPARED)
        return refuse_state(load, commits, err);
    if (commits ? !transaction_commit(planner, load, err)
                : !transaction_abort(planner->catalog, load, "User Abort", planner->cancel, err))
        return false;
    return commits == (load->state == LOAD_FINISHED) || refuse_state(load, commits, err);
}

bool session_decide(struct session *session, const char *database, const char *label,
                    const char *id, bool commits, int64_t *decided, struct lade_error *err)
{
    struct history_entry load = { 0 };
    struct call call;
    bool ok = find(&call, session, database, label, id, &load, err) &&
              (load.label || error_set(err, ERROR_NOT_FOUND, "transaction [%s] not found",
                                       text_preview(text_of(id ? id : label)).string)) &&
              decide(&call.planner, &load, commits, err);

    *decided = transaction_id(&load);
    return call_end(&call, ok);
}

struct error_log {
    struct buffer *out;
    size_t lines;
};

static bool print_reject(void *context, const struct kept_reject *kept, struct lade_error *err)
{
    struct error_log *log = context;
    struct text raw = kept->reject.origin.raw;

    buffer_printf(log->out, "Reason: %s. src line [", kept->reject.reason);
    buffer_add(log->out, (struct text){ raw.bytes, MIN(raw.length, 4 * KiB) });
    buffer_add_string(log->out, "]; \n");
    return ++log->lines < ERROR_LOG_LINES || error_set(err, ERROR_LIMIT, "the log is full");
}

static bool has_key(const struct history_entries *found, const char *key)
{
    const char *own = found->count ? found->items->error_key : NULL;

    return own && strlen(own) == strlen(key) && CRYPTO_memcmp(own, key, strlen(key)) == 0;
}

bool session_print_error_log(struct session *session, const char *file, struct buffer *out,
                             struct lade_error *err)
{
    struct error_log log = { .out = out };
    struct history_entries found = { 0 };
    struct arena arena = { 0 };
    char *rest;
    int64_t id = strtoll(file, &rest, 10);
    bool ok =
        (id <= 0 || *rest != '_' ||
         history_list(session->home, &(struct history_search){ .id = id }, &arena, &found, err)) &&
        (has_key(&found, rest + (*rest != '\0')) ||
         error_set(err, ERROR_NOT_FOUND, "there is no such error log")) &&
        (rejects_read(history_file(session->home, found.items, REJECTS_SUFFIX, &arena), &arena,
                      print_reject, &log, err) ||
         log.lines == ERROR_LOG_LINES);

    arena_free(&arena);
    return ok;
}
