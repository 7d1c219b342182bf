#include "home/browsing.h"

#include <assert.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/memory.h"
#include "home/state.h"

/* How many loads one look may take from an index, if it must read them, and if not. */
#define MOST_TESTED 250
#define MOST_COUNTED 1000
/* Those of one state, table or user may lie far apart, so that each costs a page of the file. */
#define MOST_SCATTERED_TESTED 120
/* SQLite merges at most 500 queries. */
#define MOST_SOURCES 400

static_assert(MOST_TESTED > MOST_LOADS_ON_A_PAGE, "one look must be able to fill a page");

struct look {
    struct home *home;
    const struct load_filter *filter;
    struct arena *arena;
    struct names readable; /* the databases whose loads the user sees, unless that is all */
    bool sees_all;
    struct names sources; /* each a FROM and a WHERE that an index answers in the order of ids */
    struct buffer tests;  /* what the sources leave open, each after an AND */
    int64_t lowest, highest;
    size_t most_tested;
};

/* The ids that have passed, in the order of the look. */
struct finds {
    struct names ids;
    int64_t stopped_at; /* 0 if the look came to the end */
};

static const char *quoted(struct arena *arena, const char *string)
{
    struct buffer sql = { 0 };

    buffer_add_quoted(&sql, text_of(string), '\'');
    return buffer_finish(&sql, arena).bytes;
}

static const char *joined(struct arena *arena, const struct names *parts, const char *between)
{
    struct buffer all = { 0 };

    for (size_t i = 0; i < parts->count; i++)
        buffer_printf(&all, "%s%s", i ? between : "", parts->items[i]);
    return buffer_finish(&all, arena).bytes;
}

static bool query(const struct look *look, const char *sql, struct names *cells,
                  struct lade_error *err)
{
    const struct load_filter *filter = look->filter;

    return state_query(look->home,
                       SQL(sql, filter->database, filter->table, filter->job, filter->label,
                           filter->label_part, filter->word,
                           filter->rights ? filter->rights->identity : NULL),
                       look->arena, cells, err);
}

/* As SQL. */
static bool list_readable(struct home *home, const struct rights *rights, struct arena *arena,
                          struct names *out, struct lade_error *err)
{
    struct names all = { 0 };

    if (!state_query(home, SQL("SELECT database FROM loaded_tables WHERE name = ''"), arena, &all,
                     err))
        return false;
    for (size_t i = 0; i < all.count; i++) {
        const char *database = quoted(arena, all.items[i]);

        if (rights_hold(rights, PRIVILEGE_SELECT, all.items[i], NULL))
            *LIST_PUSH(arena, out) = database;
    }
    return true;
}

static void add_source(struct look *look, const char *source)
{
    *LIST_PUSH(look->arena, &look->sources) = source;
}

static void expect_scatter(struct look *look)
{
    look->most_tested = MAX(MOST_SCATTERED_TESTED, look->filter->limit + 1);
}

/* The first condition that has an index gives the source, and the others are tested. */
static void require(struct look *look, const char *source, const char *test)
{
    if (source && !look->sources.count)
        add_source(look, source);
    else
        buffer_printf(&look->tests, " AND %s", test);
}

static void require_word(struct look *look)
{
    static const char *const cancelled[] = { "failed", "cancelled", "undone" };
    const char *word = look->filter->word;
    const bool is_any = strcmp(word, "CANCELLED") == 0;

    if (strcmp(word, "finished") == 0) {
        require(look, NULL, "state = 'FINISHED'");
        return;
    }
    if (strcmp(word, ANY_ENDED) == 0) {
        require(look, NULL, "ended_at IS NOT NULL");
        return;
    }
    if (look->sources.count) {
        require(look, NULL, is_any ? "state = ?6" : "word = ?6");
        return;
    }
    for (size_t i = 0; i < COUNT(cancelled); i++)
        if (is_any || strcmp(word, cancelled[i]) == 0)
            add_source(look, arena_printf(look->arena,
                                          "loads INDEXED BY cancelled_loads"
                                          " WHERE state = 'CANCELLED' AND word = '%s'",
                                          cancelled[i]));
    if (look->sources.count)
        expect_scatter(look);
    else
        add_source(look, "loads INDEXED BY open_loads WHERE " LOAD_IS_OPEN " AND word = ?6");
}

static bool require_table(struct look *look, struct lade_error *err)
{
    const struct load_filter *filter = look->filter;
    struct names databases = { 0 };

    if (!filter->database && !look->sources.count &&
        !query(look, "SELECT quote(database) FROM loaded_tables WHERE name = ?2", &databases, err))
        return false;
    if (filter->database)
        *LIST_PUSH(look->arena, &databases) = "?1";
    if (look->sources.count || databases.count > MOST_SOURCES) {
        require(look, NULL,
                "EXISTS (SELECT 1 FROM load_tables WHERE database = ifnull(?1, loads.database)"
                " AND name = ?2 AND id = loads.id)");
        return true;
    }
    expect_scatter(look);
    for (size_t i = 0; i < databases.count; i++)
        add_source(look, arena_printf(look->arena, "load_tables WHERE database = %s AND name = ?2",
                                      databases.items[i]));
    if (!databases.count)
        add_source(look, "loads WHERE FALSE");
    return true;
}

static void require_sight(struct look *look)
{
    if (look->sources.count || look->readable.count > MOST_SOURCES) {
        require(look, NULL,
                arena_printf(look->arena, "(user = ?7 OR database IN (%s))",
                             joined(look->arena, &look->readable, ", ")));
        return;
    }
    expect_scatter(look);
    add_source(look, "loads INDEXED BY loads_by_user WHERE user = ?7");
    for (size_t i = 0; i < look->readable.count; i++)
        add_source(look, arena_printf(look->arena, "load_tables WHERE database = %s AND name = ''",
                                      look->readable.items[i]));
}

/* The sums know between which ids the loads of each quarter of an hour lie. */
static bool require_period(struct look *look, struct lade_error *err)
{
    const int64_t since = look->filter->since, until = look->filter->until, now = clock_now();
    const char *bounds = arena_printf(
        look->arena,
        "SELECT min(first_id), max(last_id) FROM (SELECT first_id, last_id FROM loaded_tables"
        " CROSS JOIN volumes USING (database, name) WHERE loaded_tables.name = '' AND quarter >= "
        "%" PRId64 " / " QUARTER_MICROS " AND quarter < %" PRId64 " / " QUARTER_MICROS
        " UNION ALL SELECT id, id FROM loads WHERE " LOAD_IS_OPEN " AND %d)",
        since, until, since <= now && now < until);
    struct names ids = { 0 };

    if (!query(look, bounds, &ids, err))
        return false;
    look->lowest = number_in(ids.items[0]);
    look->highest = number_in(ids.items[1]);
    require(look, NULL,
            arena_printf(look->arena,
                         "ifnull(ended_at, %" PRId64 ") BETWEEN %" PRId64 " AND %" PRId64, now,
                         since, until - 1));
    return true;
}

/* The conditions that are likely to leave the fewest loads come first. */
static bool plan_look(struct look *look, struct lade_error *err)
{
    const struct load_filter *filter = look->filter;

    look->sees_all = rights_hold(filter->rights, PRIVILEGE_SELECT, filter->database, NULL);
    if (!look->sees_all && !filter->database &&
        !list_readable(look->home, filter->rights, look->arena, &look->readable, err))
        return false;
    if (filter->label)
        require(look, "loads INDEXED BY loads_by_label WHERE label = ?4", "label = ?4");
    if (filter->job)
        require(look, "loads INDEXED BY loads_by_job WHERE job = ?3", "job = ?3");
    if (!look->sees_all && !look->readable.count)
        require_sight(look);
    if (filter->word)
        require_word(look);
    if (filter->table && !require_table(look, err))
        return false;
    if (filter->database && !filter->table)
        require(look, "load_tables WHERE database = ?1 AND name = ''", "database = ?1");
    if (!look->sees_all && look->readable.count)
        require_sight(look);
    if (filter->label_part)
        require(look, NULL, "instr(label, ?5)");
    if (!look->sources.count)
        add_source(look, "loads WHERE TRUE");
    return !filter->until || require_period(look, err);
}

/* It goes down from below `before`, or else up from above `after`. */
static bool find(struct look *look, int64_t before, int64_t after, size_t most, struct finds *out,
                 struct lade_error *err)
{
    const int64_t lowest = MAX(look->lowest, after ? after + 1 : 0);
    const int64_t highest = MIN(look->highest, before ? before - 1 : INT64_MAX);
    struct buffer sql = { 0 };
    struct names cells = { 0 };

    buffer_printf(&sql, "SELECT count(*), %s(found), group_concat(", after ? "max" : "min");
    if (look->tests.length)
        buffer_printf(&sql, "(SELECT id FROM loads WHERE id = found%s)",
                      buffer_string(&look->tests));
    else
        buffer_add_string(&sql, "found");
    buffer_add_string(&sql, ") FROM (");
    for (size_t i = 0; i < look->sources.count; i++)
        buffer_printf(&sql, "%sSELECT id AS found FROM %s AND id BETWEEN %" PRId64 " AND %" PRId64,
                      i ? " UNION " : "", look->sources.items[i], lowest, highest);
    buffer_printf(&sql, " ORDER BY 1 %s LIMIT %zu)", after ? "ASC" : "DESC", most);
    if (!query(look, buffer_finish(&sql, look->arena).bytes, &cells, err))
        return false;
    out->ids = names_split(cells.items[2], look->arena);
    out->stopped_at = (size_t)number_in(cells.items[0]) == most ? number_in(cells.items[1]) : 0;
    return true;
}

/* Unless all are to be counted anyway, a short look comes first, as most loads may pass. */
static bool find_page(struct look *look, struct finds *out, struct lade_error *err)
{
    const struct load_filter *filter = look->filter;
    const bool is_counted = filter->wants_total && !filter->before && !filter->after;

    if (!look->tests.length)
        return find(look, filter->before, filter->after, filter->limit + 1, out, err);
    if (!is_counted) {
        if (!find(look, filter->before, filter->after,
                  MIN(2 * filter->limit + 1, look->most_tested), out, err))
            return false;
        if (out->ids.count > filter->limit || !out->stopped_at)
            return true;
    }
    return find(look, filter->before, filter->after, look->most_tested, out, err);
}

/*
 * A part of a label has no index, but its start has. So where the latest loads hold no match, the
 * page offers older ones whose label starts so.
 */
static bool find_by_start(struct look *look, struct finds *finds, struct lade_error *err)
{
    struct look other = { look->home, look->filter, look->arena, .highest = INT64_MAX };

    /* With a source in place, every condition becomes a test. */
    add_source(&other, "");
    const bool ok = plan_look(&other, err);
    const char *sql =
        arena_printf(look->arena,
                     "SELECT id FROM loads WHERE id IN (SELECT id FROM loads WHERE label >= ?5"
                     " AND label < ?5 || x'FF' ORDER BY label DESC LIMIT %zu)%s ORDER BY id DESC",
                     look->filter->limit, buffer_string(&other.tests));

    buffer_free(&other.tests);
    return ok && query(look, sql, &finds->ids, err);
}

static bool count_all(struct look *look, const struct finds *on_page, struct load_page *out,
                      struct lade_error *err)
{
    const bool is_first = !look->filter->before && !look->filter->after;
    struct finds all = *on_page;

    if (!(is_first && (look->tests.length || !all.stopped_at)) &&
        !find(look, 0, 0, look->tests.length ? look->most_tested : MOST_COUNTED, &all, err))
        return false;
    out->total = (int64_t)MAX(all.ids.count, on_page->ids.count);
    out->is_total_exact = !all.stopped_at;
    return true;
}

static bool browse(struct look *look, struct load_page *out, struct lade_error *err)
{
    const struct load_filter *filter = look->filter;
    struct finds finds;

    if (!plan_look(look, err))
        return false;
    if (!find_page(look, &finds, err))
        return false;
    if (filter->label_part && !finds.ids.count && finds.stopped_at && !filter->before &&
        !filter->after && !find_by_start(look, &finds, err))
        return false;
    if (filter->wants_total && !count_all(look, &finds, out, err))
        return false;

    const bool is_full = finds.ids.count > filter->limit;
    const int64_t onward =
        is_full ? number_in(finds.ids.items[filter->limit - 1]) : finds.stopped_at;

    finds.ids.count = MIN(finds.ids.count, filter->limit);
    out->older = filter->after ? filter->after + 1 : onward;
    out->newer = filter->after ? onward : filter->before ? filter->before - 1 : 0;
    const struct history_search chosen = { .ids = joined(look->arena, &finds.ids, ","),
                                           .among = NEWEST_LOADS,
                                           .rights = filter->rights };

    return !finds.ids.count || history_list(look->home, &chosen, look->arena, &out->loads, err);
}

bool history_browse(struct home *home, const struct load_filter *filter, struct arena *arena,
                    struct load_page *out, struct lade_error *err)
{
    struct look look = { home, filter, arena, .highest = INT64_MAX, .most_tested = MOST_TESTED };

    assert(filter->limit && filter->limit <= MOST_LOADS_ON_A_PAGE);
    assert(!(filter->before && filter->after) && filter->after < INT64_MAX);
    *out = (struct load_page){ 0 };
    const bool ok = browse(&look, out, err);

    buffer_free(&look.tests);
    return ok;
}

bool history_list_failures(struct home *home, const struct rights *rights, int64_t since,
                           size_t limit, struct arena *arena, struct standing_failures *out,
                           struct lade_error *err)
{
    static const char select[] = "SELECT ended_at, id, count FROM failures WHERE ended_at > ?1";
    struct names readable = { 0 }, cells = { 0 };
    const bool sees_all = rights_hold(rights, PRIVILEGE_SELECT, NULL, NULL);
    struct buffer sql = { 0 };

    *out = (struct standing_failures){ 0 };
    if (!sees_all && !list_readable(home, rights, arena, &readable, err))
        return false;
    buffer_printf(&sql, "%s%s", select, sees_all ? "" : " AND user = ?2");
    if (readable.count > MOST_SOURCES)
        buffer_printf(&sql, " UNION %s AND database IN (%s)", select,
                      joined(arena, &readable, ","));
    else
        for (size_t i = 0; i < readable.count; i++)
            buffer_printf(&sql, " UNION %s AND database = %s", select, readable.items[i]);
    buffer_printf(&sql, " ORDER BY 1 DESC, 2 DESC LIMIT %zu", limit);
    if (!state_query(home,
                     SQL(buffer_finish(&sql, arena).bytes, arena_digits(arena, since),
                         rights ? rights->identity : NULL),
                     arena, &cells, err))
        return false;
    for (size_t i = 0; i < cells.count; i += 3)
        *LIST_PUSH(arena, out) = (struct standing_failure){ number_in(cells.items[i + 1]),
                                                            number_in(cells.items[i + 2]) };
    return true;
}
