/* Where an incremental SYNC goes on: the mark of its destination, mended if it is wrong. */
#include "inputs/sync/mark.h"
#include "inputs/sync/sync.h"
#include "types/cast.h"

static bool holds_same_values(const struct type *source, const struct type *copy)
{
    if (type_is_temporal(source) && type_is_temporal(copy))
        return (source->kind == TYPE_DATE) == (copy->kind == TYPE_DATE) &&
               source->scale <= copy->scale;
    return type_equal(source, copy) || (type_is_integer(source) && type_is_integer(copy)) ||
           (type_is_string(source) && type_is_string(copy));
}

/* The destination's column that has the values of `by` as they are, or NOT_FOUND. */
static size_t find_copy(const struct sync *sync, const struct column_def *by)
{
    const struct table_def *table = sync->destination.def;

    for (size_t i = 0; i < sync->carried.count; i++) {
        size_t index = table_find_column(table, sync->carried.items[i].name);

        if (sync_origin(sync, i) == by && index != NOT_FOUND &&
            holds_same_values(by->type, table->columns.items[index].type))
            return index;
    }
    return NOT_FOUND;
}

/* Values above the stored mark did not come from this sync. Returns whether one equals it. */
static bool offer_batch(const struct sync *sync, struct batch *batch, const struct value *stored,
                        struct mark *mark)
{
    const struct cast_context context = { &batch->arena, sync->planner->environment.zone };
    struct column values = column_cast(&context, batch->columns, mark->type);
    bool has_stored = false;

    for (size_t row = 0; row < batch->rows; row++) {
        struct value value = column_get(&values, row);
        int order = value_compare(mark->type, &value, stored);

        has_stored |= order == 0;
        if (order <= 0)
            mark_offer(mark, &value);
    }
    return has_stored;
}

/* The values that the destination has tell which rows were taken. */
static bool derive_from_copy(const struct sync *sync, size_t column, struct mark *mark,
                             struct lade_error *err)
{
    const struct scan_request request = { sync->destination.def, &column, .column_count = 1 };
    const struct cancel *cancel = sync->planner->cancel;
    struct mark derived = *mark;
    struct arena kept = { 0 };
    struct source *rows = NULL;
    struct batch *batch = NULL;
    bool has_stored = false;

    derived.value = (struct value){ 0 };
    mark_offer(&derived, &mark->value);
    bool ok = sync->target->methods->scan(sync->target, &request, cancel, &rows, err);

    while (ok) {
        ok = cancel_check(cancel, err) && rows->methods->next(rows, &batch, err);
        if (!ok || !batch)
            break;
        has_stored |= offer_batch(sync, batch, &mark->value, &derived);
        mark_keep_text(&derived, &kept);
        batch_free(batch);
    }
    source_close(rows);
    mark_settle(&derived);
    for (size_t i = 0; i <= derived.outlier_count; i++)
        derived.tallies[i].rows = UNKNOWN_ROWS;
    mark_copy_text(&derived, sync->planner->arena);
    arena_free(&kept);
    /* If someone has deleted the latest rows, a lower mark would bring them back. */
    if (has_stored || (derived.value.valid && mark_is_in_far_future(mark, &mark->value)))
        *mark = derived;
    return ok;
}

/*
 * A mark is in the future if the clock was wrong when it was stored. One without a list of outliers
 * was stored by a release that let the mark follow them.
 */
static bool mend(const struct sync *sync, const struct column_def *by, struct sync_record *record,
                 struct mark *mark, struct lade_error *err)
{
    bool may_be_outlier = !record->printed_outliers && mark->value.valid;
    bool is_future = mark_is_in_future(mark, &mark->value);
    size_t copy = find_copy(sync, by);

    if (is_future && mark->is_keyed) {
        mark->value = (struct value){ 0 };
        record->takes_all = true;
        return true;
    }
    bool is_suspect = mark_is_in_far_future(mark, &mark->value) ||
                      (may_be_outlier && (is_future || type_is_numeric(by->type)));

    if (is_suspect && copy != NOT_FOUND && !derive_from_copy(sync, copy, mark, err))
        return false;
    if (!mark_is_in_far_future(mark, &mark->value))
        return true;
    error_set(err, ERROR_REFUSED,
              "the mark of \"%s\" is in the future, at %s, and \"%s\" does not show which rows it "
              "has had",
              by->name, record->printed_mark, sync->destination.def->name);
    return error_hint(err, "Check this machine's clock. If it is right, sync into a new table, "
                           "which gets all of the source's rows.");
}

/* A computed field, such as now(), may differ each time that its row is read. */
static const bool *list_copied_fields(const struct sync *sync)
{
    bool *is_copied = ARENA_ARRAY(sync->planner->arena, bool, sync->carried.count + 1);

    for (size_t i = 0; i < sync->carried.count; i++)
        is_copied[i] = sync_origin(sync, i);
    return is_copied;
}

static bool has_rows(const struct sync *sync, bool *out, struct lade_error *err)
{
    const struct scan_request request = { .table = sync->destination.def };
    struct source *rows;

    if (!sync->target->methods->scan(sync->target, &request, sync->planner->cancel, &rows, err))
        return false;
    return source_search(rows, NULL, NULL, out, err);
}

static bool refuse_doubling(const struct sync *sync, const struct column_def *by,
                            struct lade_error *err)
{
    error_set(err, ERROR_REFUSED,
              "\"%s\" has no keys, and its last sync was not INCREMENTAL BY \"%s\", so it would "
              "get rows twice",
              sync->destination.def->name, by->name);
    return error_hint(err, AFRESH_HINT);
}

/* Decides whether the stored mark, if any, still tells which rows the destination has. */
static bool check_against_rows(const struct sync *sync, const struct column_def *by,
                               struct sync_record *record, struct names *warnings,
                               struct lade_error *err)
{
    const bool is_keyed = record->mark->is_keyed;
    const bool is_current = sync_is_current(sync, record->mark_url);
    bool is_filled;

    record->takes_all = !record->printed_mark;
    if (!record->printed_mark && (is_keyed || !sync->earlier_columns))
        return true;
    if (!has_rows(sync, &is_filled, err))
        return false;
    if (is_filled)
        return is_keyed || is_current || refuse_doubling(sync, by, err);
    if (is_keyed || !is_current) {
        record->takes_all = true;
    } else if (record->printed_mark && *record->printed_mark) {
        const char *warning = arena_printf(
            sync->planner->arena,
            "\"%s\" is empty, but has had the rows up to %s of \"%s\", and gets only later ones; "
            "after TRUNCATE TABLE it gets all that the source has",
            sync->destination.def->name, record->printed_mark, by->name);

        *LIST_PUSH(sync->planner->arena, warnings) = warning;
    }
    return true;
}

bool sync_recall_mark(const struct sync *sync, const struct column_def *by,
                      struct sync_record *record, struct names *warnings, struct lade_error *err)
{
    struct arena *arena = sync->planner->arena;
    bool is_keyed = sync->destination.def->model == MODEL_UNIQUE;
    struct mark *mark = mark_new(by->type, is_keyed, sync->planner->environment.zone, arena);

    mark->is_summed = list_copied_fields(sync);
    record->mark = mark;
    record->mark_column = by->name;
    record->mark_url = arena_printf(arena, "%s/%s", sync->source_url, by->name);
    record->outliers_url = arena_printf(arena, "%s" OUTLIERS_SUFFIX, record->mark_url);
    record->printed_mark = sync_recall(sync, record->mark_url);
    record->printed_outliers = sync_recall(sync, record->outliers_url);
    if (!check_against_rows(sync, by, record, warnings, err))
        return false;
    if (record->takes_all)
        return true;
    if (!mark_parse(mark, record->printed_mark, record->printed_outliers, arena)) {
        error_set(err, ERROR_REFUSED, "the mark \"%s\" does not fit the type that \"%s\" has now",
                  record->printed_mark, by->name);
        return error_hint(err, AFRESH_HINT);
    }
    return mend(sync, by, record, mark, err);
}
