#include "targets/postgres/sifting.h"

#include "base/memory.h"

bool settle_savepoint(struct link *link, bool ok, struct lade_error *err)
{
    return (ok || link_blames_row(link)) &&
           link_run(link, ok ? "RELEASE lade_run" : "ROLLBACK TO lade_run; RELEASE lade_run", NONE,
                    err);
}

/* The run halves after a failure and doubles after a success, so its size follows their distance.
 */
bool sift(const struct sifting *sifting, uint64_t count, struct lade_error *err)
{
    struct link *link = sifting->link;

    for (uint64_t first = 0, size = count / 2 + 1; first < count;) {
        size = MIN(size, count - first);
        if (!cancel_check(link->cancel, err) || !link_run(link, SIFTING_SAVEPOINT, NONE, err))
            return false;
        bool ok = sifting->apply(sifting->context, first, first + size, err);
        const struct link fault = *link;

        if (!settle_savepoint(link, ok, err) ||
            (!ok && size == 1 && !sifting->refuse(sifting->context, first, &fault, err)))
            return false;
        first += ok || size == 1 ? size : 0;
        size = ok ? 2 * size : (size + 1) / 2;
    }
    return true;
}
