#include "targets/postgres/bisect.h"

#include "base/memory.h"

#define ROLL_BACK "ROLLBACK TO lade_range; RELEASE lade_range"

bool bisect_begin_try(struct bisection *self, struct lade_error *err)
{
    return link_run(self->link, "SAVEPOINT lade_range", NONE, err) &&
           meter_start(&self->meter, self->link, err);
}

bool bisect_end_try(struct bisection *self, bool is_applied, struct effect effect, bool *passed,
                    struct lade_error *err)
{
    *passed = is_applied && meter_judge(&self->meter, self->link, effect, err);
    if (*passed && !self->excuses) {
        if (self->counts && effect.counted < effect.expected)
            self->counts->diverted += effect.expected - effect.counted;
        if (self->keep)
            self->keep(self->context);
        return link_run(self->link, "RELEASE lade_range", NONE, err);
    }
    if (!*passed) {
        if (!link_blames_row(self->link))
            return false;
        self->fault = *self->link;
        *passed = self->excuses && self->excuses(self->context, &self->fault);
    }
    return link_run(self->link, ROLL_BACK, NONE, err);
}

static bool measure_baseline(struct bisection *self, struct lade_error *err)
{
    struct effect none;

    if (!bisect_begin_try(self, err))
        return false;
    if (!self->apply(self->context, 0, 0, &none, err))
        return false;
    if (!meter_set_baseline(&self->meter, self->link, err))
        return false;
    return link_run(self->link, ROLL_BACK, NONE, err);
}

static bool try_once(struct bisection *self, uint64_t first, uint64_t end, bool *passed,
                     struct lade_error *err)
{
    struct effect effect = { 0 };

    if (!cancel_check(self->link->cancel, err) || !bisect_begin_try(self, err))
        return false;
    bool is_applied = self->apply(self->context, first, end, &effect, err);

    return bisect_end_try(self, is_applied, effect, passed, err);
}

/* A range that is the first to fall short was not measured, and so gets a second try. */
bool bisect_try(struct bisection *self, uint64_t first, uint64_t end, bool *passed,
                struct lade_error *err)
{
    if (self->meter.state != METER_NEEDS_BASELINE && !try_once(self, first, end, passed, err))
        return false;
    if (self->meter.state != METER_NEEDS_BASELINE)
        return true;
    return measure_baseline(self, err) && try_once(self, first, end, passed, err);
}

/* The range halves after a failure and doubles after a success, so it follows the bad rows'
 * spacing. */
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
