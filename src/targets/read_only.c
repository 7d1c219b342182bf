#include "targets/read_only.h"

#include <assert.h>

#include "base/memory.h"

/* It takes the place of the target's own table of methods. */
struct read_only {
    struct target_methods methods;
    char name[];
};

bool target_check_writable(const struct target *target, struct lade_error *err)
{
    if (!target->read_only)
        return true;
    error_set(err, ERROR_REFUSED, "database \"%s\" is a source, which lade only reads",
              target->read_only->name);
    return error_hint(err, "To write there, bind it under another name with CREATE DATABASE and "
                           "the property \"target\".");
}

static bool refuse_begin(struct target *target, const struct cancel *cancel, struct txn **out,
                         struct lade_error *err)
{
    (void)cancel, (void)out;
    return target_check_writable(target, err);
}

void target_make_source(struct target *target, const char *name)
{
    struct read_only *self = memory_new(sizeof *self + strlen(name) + 1);

    assert(!target->read_only);
    strcpy(self->name, name);
    self->methods = *target->methods;
    self->methods.begin = refuse_begin;
    self->methods.execute = NULL;
    self->methods.vacuum = NULL;
    target->methods = &self->methods;
    target->read_only = self;
    target->abilities &= ~(unsigned)ABILITY_VACUUM;
}
