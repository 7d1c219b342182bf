/* Each action builds the syntax tree of its statement, and so has that statement's rights. */
#include "session/actions.h"

#include <inttypes.h>

#include "load/recovery.h"
#include "session/statements.h"

bool session_is_admin(struct session *session, bool *out, struct lade_error *err)
{
    struct call call;

    if (!call_start(&call, session, NULL, "/", err))
        return call_end(&call, false);
    *out = rights_hold(call.planner.rights, PRIVILEGE_ADMIN, NULL, NULL);
    return call_end(&call, true);
}

static bool command_find_load_by_id(const struct command *command, int64_t id,
                                    struct history_entry *out, struct lade_error *err)
{
    const struct planner *planner = command->planner;
    const struct history_search search = { .id = id, .rights = planner->rights };
    struct history_entries found;

    recover_orphans_briefly(planner->catalog, NULL, planner->cancel);
    if (!history_list(command->session->home, &search, planner->arena, &found, err))
        return false;
    if (!found.count)
        return error_set(err, ERROR_NOT_FOUND, "the history has no load %" PRId64, id);
    *out = found.items[0];
    return true;
}

bool session_check_load(struct session *session, int64_t id, const char *label,
                        struct lade_error *err)
{
    struct history_entry load;
    struct call call;

    if (!call_start(&call, session, NULL, "/", err))
        return call_end(&call, false);
    if (id)
        return call_end(&call, command_find_load_by_id(&call.command, id, &load, err));
    /* What it refuses is a label that several databases have, of which the page offers a choice. */
    return call_end(&call, command_find_load(&call.command, label, &load, err) ||
                               err->code == ERROR_REFUSED);
}
