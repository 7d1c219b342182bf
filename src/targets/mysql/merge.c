/* The stage, and the way back from a staged row to its record. */
#include "targets/mysql/merge.h"

#include <inttypes.h>

#include "targets/mysql/refusal.h"
#include "targets/mysql/writing.h"

#define PAGE_ROWS 5000

/* In the scratch file, before the record. */
struct origin_head {
    uint64_t input, line, length;
};

/* The outer join gives each column the type and collation of the table's, and lets it be NULL. */
bool my_create_stage(struct my_merge *merge, struct lade_error *err)
{
    const struct write_request *request = merge->base.request;
    struct arena *arena = merge->arena;
    struct buffer select = { 0 };

    buffer_add_string(&select, "SELECT 0 AS place, 0 AS deletes, 0 AS origin");
    for (size_t i = 0; i < request->column_count; i++)
        buffer_printf(&select, ", t.%s AS c%zu",
                      my_name(arena, request->table->columns.items[request->columns[i].index].name),
                      i);
    buffer_printf(&select, " FROM (SELECT 1) one LEFT JOIN %s t ON FALSE LIMIT 0",
                  merge->base.table);
    return my_create_temporary(merge->database,
                               "place bigint PRIMARY KEY, deletes tinyint, origin bigint",
                               buffer_finish(&select, arena).bytes, arena, &merge->base.stage, err);
}

struct names my_stage_columns(const struct my_merge *merge, struct arena *arena)
{
    static const char *const extras[] = { "deletes", "origin", "place" };
    struct names names = { 0 };

    for (size_t i = 0; i < merge->base.request->column_count; i++) {
        const char *name = arena_printf(arena, "c%zu", i);

        *LIST_PUSH(arena, &names) = name;
    }
    for (size_t i = 0; i < COUNT(extras); i++)
        *LIST_PUSH(arena, &names) = extras[i];
    return names;
}

bool my_keep_origin(struct my_merge *merge, const struct staged_row *row, uint64_t *out,
                    struct lade_error *err)
{
    const struct origin_head head = { row->input, row->origin.line, row->origin.raw.length };

    if (!merge->origins && !scratch_open(&merge->origins, err))
        return false;
    *out = scratch_size(merge->origins);
    return scratch_append(merge->origins, (struct text){ (const char *)&head, sizeof head }, err) &&
           scratch_append(merge->origins, row->origin.raw, err);
}

static bool read_origin(const struct my_merge *merge, int64_t origin, struct arena *arena,
                        struct staged_row *out, struct lade_error *err)
{
    struct origin_head head;

    if (!scratch_read(merge->origins, (uint64_t)origin, &head, sizeof head, err))
        return false;
    char *raw = arena_alloc(arena, head.length + 1);

    *out = (struct staged_row){ head.input, { head.line, { raw, head.length } } };
    return scratch_read(merge->origins, (uint64_t)origin + sizeof head, raw, head.length, err);
}

/* The row may stay, since no range is applied twice. */
static bool take_row(struct staged_merge *staged, uint64_t place, struct arena *arena,
                     struct staged_row *out, bool *found, struct lade_error *err)
{
    const struct my_merge *merge = (struct my_merge *)staged;
    const char *sql =
        arena_printf(arena, "SELECT origin FROM %s WHERE place = %" PRIu64, staged->stage, place);
    struct my_result row;

    if (!my_query(&merge->database->link, sql, arena, &row, err))
        return false;
    *found = row.rows > 0;
    return !*found || read_origin(merge, my_cell_number(&row, 0, 0), arena, out, err);
}

static bool reject(struct staged_merge *staged, const struct staged_row *row,
                   const struct row_fault *fault, struct lade_error *err)
{
    return my_reject(staged->request, row, fault, false, err);
}

static bool reject_page(const struct my_merge *merge, const struct my_result *page,
                        struct lade_error *err)
{
    bool ok = true;

    for (size_t i = 0; ok && i < page->rows; i++) {
        struct arena arena = { 0 };
        struct staged_row row;

        ok = read_origin(merge, my_cell_number(page, i, 1), &arena, &row, err);
        ok = ok && reject_by_verdict(merge->base.request, &row, my_cell(page, i, 2), err);
        arena_free(&arena);
    }
    return ok;
}

/* The verdicts of a range that failed were rolled back with it. */
static bool scan_refused(struct staged_merge *staged, struct lade_error *err)
{
    const struct my_merge *merge = (struct my_merge *)staged;
    const struct write_request *request = staged->request;
    bool ok = true, has_more = request->on_conflict == CONFLICT_REJECT || request->new_key_reason;

    for (int64_t last = -1; ok && has_more;) {
        struct arena arena = { 0 };
        struct my_result page;
        const char *sql = arena_printf(
            &arena,
            "SELECT j.place, origin, verdict FROM %s j STRAIGHT_JOIN %s s ON s.place = j.place"
            " WHERE j.place > %" PRId64 " AND " ROW_IS_REFUSED " ORDER BY j.place LIMIT %d",
            merge->judged, staged->stage, last, PAGE_ROWS);

        ok = my_query(&merge->database->link, sql, &arena, &page, err);
        ok = ok && reject_page(merge, &page, err);
        has_more = page.rows == PAGE_ROWS;
        last = my_cell_number(&page, PAGE_ROWS - 1, 0);
        arena_free(&arena);
    }
    return ok;
}

bool my_merge_run(struct my_merge *merge, struct lade_error *err)
{
    static const struct merge_driver driver = {
        .prepare = my_merge_prepare,
        .apply = my_merge_apply,
        .take_row = take_row,
        .is_out_of_range = my_is_out_of_range,
        .reject = reject,
        .scan_refused = scan_refused,
        .list_suspects = my_list_suspects,
        .next_suspect = my_next_suspect,
        .apply_self_references = my_put_parents_first,
    };
    struct my_bisection bisection = my_bisection_new(&merge->database->link);

    return merge_run(&driver, &merge->base, &bisection.base, err);
}
