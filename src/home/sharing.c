#include "home/sharing.h"

#include "base/group_commit.h"
#include "home/state.h"

struct home_request {
    struct commit_request base;
    struct home *home;
    home_write_function *write;
    void *context;
    struct lade_error *err;
    bool ok;
};

static void write_all(struct commit_request *first)
{
    struct home *home = ((struct home_request *)first)->home;
    struct lade_error err;
    bool ok = state_begin(home, &err);

    for (struct commit_request *request = first; ok && request; request = request->next) {
        struct home_request *self = (struct home_request *)request;

        self->ok = self->write(home, self->context, self->err);
        /* SQLite may have rolled back. */
        if (!self->ok && self->err->code == ERROR_IO) {
            err = *self->err;
            ok = false;
        }
    }
    if (state_end(home, ok, &err))
        return;
    for (struct commit_request *request = first; request; request = request->next) {
        ((struct home_request *)request)->ok = false;
        *((struct home_request *)request)->err = err;
    }
}

bool home_write_shared(struct home *home, home_write_function *write, void *context,
                       struct lade_error *err)
{
    struct home_request request = {
        { home_folder(home), .run_all = write_all }, home, write, context, err, false
    };

    group_commit_join(&request.base);
    return request.ok;
}
