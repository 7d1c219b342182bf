#include "home/sharing.h"

#include "base/errands.h"
#include "home/state.h"

struct home_errand {
    struct errand base;
    struct home *home;
    home_write_function *write;
    void *context;
    struct lade_error *err;
    bool ok;
};

static void write_all(struct errand *first)
{
    struct home *home = ((struct home_errand *)first)->home;
    struct lade_error err;
    bool ok = state_begin(home, &err);

    for (struct errand *errand = first; ok && errand; errand = errand->next) {
        struct home_errand *self = (struct home_errand *)errand;

        self->ok = self->write(home, self->context, self->err);
        /* SQLite may have rolled back. */
        if (!self->ok && self->err->code == ERROR_IO) {
            err = *self->err;
            ok = false;
        }
    }
    if (state_end(home, ok, &err))
        return;
    for (struct errand *errand = first; errand; errand = errand->next) {
        ((struct home_errand *)errand)->ok = false;
        *((struct home_errand *)errand)->err = err;
    }
}

bool home_write_shared(struct home *home, home_write_function *write, void *context,
                       struct lade_error *err)
{
    struct home_errand errand = {
        { home_folder(home), .run_all = write_all }, home, write, context, err, false
    };

    errand_run(&errand.base);
    return errand.ok;
}
