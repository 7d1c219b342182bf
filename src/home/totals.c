#include "home/totals.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "home/state.h"
#include "types/calendar.h"

bool home_list_totals(struct home *home, struct arena *arena, struct totals *out,
                      struct lade_error *err)
{
    static const char list[] = "SELECT database, state, loads, bytes, loaded, filtered, unselected"
                               " FROM totals ORDER BY 1, 2";
    struct names cells = { 0 };

    *out = (struct totals){ 0 };
    if (!state_query(home, SQL(list), arena, &cells, err))
        return false;
    for (size_t i = 0; i < cells.count; i += 7) {
        const char **cell = cells.items + i;

        *LIST_PUSH(arena, out) =
            (struct total){ cell[0],
                            cell[1],
                            (uint64_t)number_in(cell[2]),
                            (uint64_t)number_in(cell[3]),
                            { (uint64_t)number_in(cell[4]), (uint64_t)number_in(cell[5]),
                              .unselected = (uint64_t)number_in(cell[6]) } };
    }
    return true;
}

#define REJECTS_WHERE(condition)                                                                   \
    "ifnull((SELECT rejects FROM volumes WHERE database = t.database AND name = t.name" condition  \
    " ORDER BY quarter DESC LIMIT 1), 0)"

bool home_list_loaded_tables(struct home *home, const char *database, const char *name,
                             struct arena *arena, struct loaded_tables *out, struct lade_error *err)
{
    static const char list[] =
        "SELECT database, name, loaded_at, last_with_rejects, "
        "iif(last_with_rejects, " REJECTS_WHERE("") " - " REJECTS_WHERE(
            " AND quarter < ?3 / " QUARTER_MICROS) ", 0),"
                                                   " database IN (SELECT name FROM databases) AND "
                                                   "(loaded_at OR EXISTS (SELECT 1 FROM"
                                                   " load_tables WHERE database = t.database AND "
                                                   "name = t.name)) FROM loaded_tables AS t"
                                                   " WHERE database = ifnull(?1, database) AND "
                                                   "name = ifnull(?2, name) ORDER BY 1, 2";
    struct names cells = { 0 };

    *out = (struct loaded_tables){ 0 };
    if (!state_query(home,
                     SQL(list, database, name, arena_digits(arena, clock_now() - MICROS_PER_DAY)),
                     arena, &cells, err))
        return false;
    for (size_t i = 0; i < cells.count; i += 6) {
        const char **cell = cells.items + i;

        *LIST_PUSH(arena, out) = (struct loaded_table){
            cell[0],           cell[1], number_in(cell[2]), number_in(cell[3]), number_in(cell[4]),
            number_in(cell[5])
        };
    }
    return true;
}

/* A replay takes the place of the rows that it reads, and what it rejects counts as its own. */
bool home_count_replayed(struct home *home, const struct loaded_table *table, struct arena *arena,
                         int64_t *out, struct lade_error *err)
{
    static const char count[] =
        "SELECT sum(min(rows, (SELECT filtered FROM loads INDEXED BY loads_by_label WHERE label ="
        " origin AND database = ?1 AND state = 'FINISHED' AND ended_at >= ?3 / " QUARTER_MICROS
        " * " QUARTER_MICROS "))) FROM (SELECT substr(label, 1, length(label) - 16) AS origin,"
        " sum(ifnull(loaded, 0) + ifnull(filtered, 0) + ifnull(unselected, 0)) AS rows FROM"
        " (SELECT * FROM loads INDEXED BY replays WHERE " LOAD_IS_REPLAY " AND database = ?1 AND"
        " ended_at >= ?3 - " QUARTER_MICROS " ORDER BY ended_at DESC LIMIT 200) WHERE state ="
        " 'FINISHED' AND table_name = ?2 COLLATE NOCASE GROUP BY 1)";
    const char *since = arena_digits(arena, clock_now() - MICROS_PER_DAY);
    struct names cells = { 0 };

    if (!state_query(home, SQL(count, table->database, table->name, since), arena, &cells, err))
        return false;
    *out = number_in(cells.items[0]);
    return true;
}

bool home_add_volumes(struct home *home, const struct loaded_table *table, struct volume *periods,
                      size_t count, struct lade_error *err)
{
    static const char sums_before[] =
        "SELECT loads, failed, loaded, filtered FROM json_each(?3) LEFT JOIN volumes"
        " ON database = ?1 AND name = ?2 AND quarter = (SELECT max(quarter) FROM volumes"
        " WHERE database = ?1 AND name = ?2 AND quarter < value / " QUARTER_MICROS ") ORDER BY key";
    struct arena arena = { 0 };
    struct buffer starts = { 0 };
    struct names cells = { 0 };

    for (size_t i = 0; i <= count; i++)
        buffer_printf(&starts, "%c%" PRId64, i ? ',' : '[', periods[i].start);
    buffer_add_char(&starts, ']');
    const char *instants = buffer_finish(&starts, &arena).bytes;
    const bool ok = state_query(home, SQL(sums_before, table->database, table->name, instants),
                                &arena, &cells, err);

    for (size_t i = 0; ok && i < count; i++) {
        const char **before = cells.items + 4 * i, **after = before + 4;

        periods[i].loads += number_in(after[0]) - number_in(before[0]);
        periods[i].failed_loads += number_in(after[1]) - number_in(before[1]);
        periods[i].loaded += number_in(after[2]) - number_in(before[2]);
        periods[i].filtered += number_in(after[3]) - number_in(before[3]);
    }
    arena_free(&arena);
    return ok;
}
