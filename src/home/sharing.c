#include "home/sharing.h"

#include "base/clock.h"
#include "base/group_commit.h"
#include "home/state.h"

/* Work that was stopped still has to record that. */
#define GRACE_MICROS (400 * MICROS_PER_MILLI)

struct home_request {
    struct commit_request base;
    struct home *home;
    home_write_function *write;
    void *context;
    struct lade_error *err;
    bool ok;
    bool was_put_off; /* nothing was written, since one of its group stopped the wait */
};

static void write_all(struct commit_request *first, const struct cancel *any)
{
    struct home *home = ((struct home_request *)first)->home;
    const struct cancel *own = home_heed(home, any);
    struct lade_error err;
    bool ok = state_begin(home, &err);
    const bool was_put_off = !ok && (err.code == ERROR_CANCELLED || err.code == ERROR_TIMEOUT);

    /* A write cannot be repeated, so from here on nobody may stop another's. */
    home_heed(home, first->next ? NULL : own);
    for (struct commit_request *request = first; ok && request; request = request->next) {
        struct home_request *self = (struct home_request *)request;

        self->ok = self->write(home, self->context, self->err);
        /* SQLite may have rolled back. */
        if (!self->ok && self->err->code == ERROR_IO) {
            err = *self->err;
            ok = false;
        }
    }
    ok = state_end(home, ok, &err);
    home_heed(home, own);
    for (struct commit_request *request = first; !ok && request; request = request->next) {
        struct home_request *self = (struct home_request *)request;

        self->ok = false;
        self->was_put_off = was_put_off;
        *self->err = err;
    }
}

bool home_write_shared(struct home *home, home_write_function *write, void *context,
                       struct lade_error *err)
{
    /* The home's own token will follow that of the group, and so cannot be part of it. */
    const struct cancel *heeded = home_cancel(home)->parent;
    struct grace grace;
    struct home_request request = { { home_folder(home), write_all,
                                      .cancel = grace_start(&grace, heeded, GRACE_MICROS) },
                                    home,
                                    write,
                                    context,
                                    .err = err };

    do {
        request.was_put_off = false;
        if (!cancel_check(request.base.cancel, err) || !group_commit_join(&request.base, err))
            return error_add_place(err, "waiting for \"%s/state.db\"", home_folder(home));
    } while (request.was_put_off);
    return request.ok;
}
