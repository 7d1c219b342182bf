#include "targets/sql/bisect.h"

#include <assert.h>

#include "base/memory.h"

bool bisect_begin_try(struct bisection *self, struct lade_error *err)
{
    return self->driver->savepoint(self, SAVEPOINT_SET, err);
}

static bool keep_range(struct bisection *self, struct effect effect, struct lade_error *err)
{
    if (self->counts && effect.counted < effect.expected)
        self->counts->diverted += effect.expected - effect.counted;
    if (self->keep)
        self->keep(self->context);
    return self->driver->savepoint(self, SAVEPOINT_RELEASE, err);
}

bool bisect_end_try(struct bisection *self, bool is_applied, struct effect effect, bool *passed,
                    struct lade_error *err)
{
    *passed = is_applied && self->driver->check_effect(self, effect, err);
    if (*passed && !self->excuses)
        return keep_range(self, effect, err);
    if (!*passed) {
        if (!self->driver->blames_row(self, &self->fault))
            return false;
        *passed = self->excuses && self->excuses(self->context, &self->fault);
    }
    return self->driver->savepoint(self, SAVEPOINT_ROLL_BACK, err);
}

static bool needs_baseline(const struct bisection *self)
{
    return self->driver->needs_baseline && self->driver->needs_baseline(self);
}

static bool measure_baseline(struct bisection *self, struct lade_error *err)
{
    struct effect none;

    if (!bisect_begin_try(self, err))
        return false;
    if (!self->apply(self->context, 0, 0, &none, err))
        return false;
    if (!self->driver->set_baseline(self, err))
        return false;
    assert(!needs_baseline(self));
    return self->driver->savepoint(self, SAVEPOINT_ROLL_BACK, err);
}

static bool try_once(struct bisection *self, uint64_t first, uint64_t end, bool *passed,
                     struct lade_error *err)
{
    struct effect effect = { 0 };

    if (!cancel_check(self->cancel, err) || !bisect_begin_try(self, err))
        return false;
    bool is_applied = self->apply(self->context, first, end, &effect, err);

    return bisect_end_try(self, is_applied, effect, passed, err);
}

/* A range that is the first to fall short was not measured, and so gets a second try. */
bool bisect_try(struct bisection *self, uint64_t first, uint64_t end, bool *passed,
                struct lade_error *err)
{
    if (!needs_baseline(self) && !try_once(self, first, end, passed, err))
        return false;
    if (!needs_baseline(self))
        return true;
    return measure_baseline(self, err) && try_once(self, first, end, passed, err);
}

/* The range halves after a failure and doubles after a success, as the bad rows are spaced. */
bool bisect(struct bisection *self, uint64_t first, uint64_t end, struct lade_error *err)
{
    for (uint64_t size = (end - first + 1) / 2; first < end;) {
        bool passed;

        size = MIN(size, end - first);
        if (!bisect_try(self, first, first + size, &passed, err))
            return false;
        if (passed) {
            first += size;
            size *= 2;
        } else if (size > 1) {
            size = (size + 1) / 2;
        } else if (!self->refuse(self->context, first++, &self->fault, err)) {
            return false;
        }
    }
    return true;
}

bool bisect_apply(struct bisection *self, uint64_t first, uint64_t end, struct lade_error *err)
{
    bool passed;

    if (first == end)
        return true;
    if (!bisect_try(self, first, end, &passed, err))
        return false;
    if (passed)
        return true;
    if (end - first == 1)
        return self->refuse(self->context, first, &self->fault, err);
    return bisect(self, first, end, err);
}
