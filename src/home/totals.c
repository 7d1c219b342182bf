#include "home/totals.h"

#include "home/state.h"

bool home_list_totals(struct home *home, int64_t since, struct arena *arena, struct totals *out,
                      struct lade_error *err)
{
    static const char sum[] =
        "SELECT hour * 3600000000 * (?1 + 0 > 0), database, state, sum(loads), sum(bytes),"
        " sum(loaded), sum(filtered), sum(unselected) FROM totals"
        " WHERE hour >= ?1 / 3600000000 GROUP BY 1, 2, 3";
    struct names cells = { 0 };

    *out = (struct totals){ 0 };
    if (!state_query(home, SQL(sum, arena_digits(arena, since)), arena, &cells, err))
        return false;
    for (size_t i = 0; i < cells.count; i += 8) {
        const char **cell = cells.items + i;

        *LIST_PUSH(arena, out) =
            (struct total){ number_in(cell[0]),
                            cell[1],
                            cell[2],
                            (uint64_t)number_in(cell[3]),
                            (uint64_t)number_in(cell[4]),
                            { (uint64_t)number_in(cell[5]), (uint64_t)number_in(cell[6]),
                              .unselected = (uint64_t)number_in(cell[7]) } };
    }
    return true;
}
