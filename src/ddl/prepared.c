#include "ddl/prepared.h"

#include <strings.h>

#include "home/history.h"

bool check_none_prepared(struct catalog *catalog, const char *database, const char *table,
                         struct lade_error *err)
{
    const struct history_search search = { database, .among = OPEN_LOADS,
                                           .state = load_state_name(LOAD_PREPARED) };
    struct history_entries prepared = { 0 };
    struct arena arena = { 0 };
    bool ok = history_list(catalog_home(catalog), &search, &arena, &prepared, err);

    for (const struct history_entry *load = prepared.items; ok && prepared.count--; load++) {
        if (table && strcasecmp(table, load->table) != 0)
            continue;
        error_set(err, ERROR_REFUSED,
                  "load \"%s\" is prepared for table \"%s\", as transaction [%s]", load->label,
                  load->table, load->attempt);
        ok = error_hint(err, "Wait for its commit, or abort it with CANCEL LOAD.");
    }
    arena_free(&arena);
    return ok;
}
