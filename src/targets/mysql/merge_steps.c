/* The server's spellings of a staged merge, and the statements that apply a range of rows. */
#include <inttypes.h>
#include <mysqld_error.h>

#include "targets/mysql/merge.h"
#include "targets/mysql/refusal.h"
#include "targets/mysql/writing.h"
#include "targets/sql/records.h"

/*
 * MariaDB computes a running maximum afresh for each row, so a key's rows in one range cost the
 * square of their number. The steps of a range this small also stay in the server's memory.
 */
#define ROWS_IN_A_RANGE 2000

#define LARGEINT_BOUND "170141183460469231731687303715884105728"

static const char *equal_or_both_null(const char *a, const char *b, struct arena *arena)
{
    return arena_printf(arena, "%s <=> %s", a, b);
}

static const char *extreme(bool is_least, const char *a, const char *b, struct arena *arena)
{
    return arena_printf(arena, "coalesce(%s(%s, %s), %s, %s)", is_least ? "least" : "greatest", a,
                        b, a, b);
}

static bool is_address(const struct type *type)
{
    return type->kind == TYPE_IPV4 || type->kind == TYPE_IPV6;
}

/* An address is stored as text, which sorts otherwise. Its number goes before it. */
static const char *sortable(const struct type *type, const char *value, struct arena *arena)
{
    return is_address(type) ? arena_printf(arena, "concat(hex(inet6_aton(%s)), %s)", value, value)
                            : value;
}

static const char *from_sortable(const struct type *type, const char *value, struct arena *arena)
{
    return is_address(type)
               ? arena_printf(arena, "substr(%s, %d)", value, type->kind == TYPE_IPV4 ? 9 : 33)
               : value;
}

static const char *filtered(const char *function, const char *argument, const char *condition,
                            struct arena *arena)
{
    return arena_printf(arena, "%s(CASE WHEN %s THEN %s END)", function, condition,
                        *argument == '*' ? "1" : argument);
}

/* A sequence value is an integer or a time. */
static const char *from_text(const struct type *type, const char *text, struct arena *arena)
{
    return arena_printf(arena, "CAST(%s AS %s)", text,
                        type_is_temporal(type) ? my_declare_type(type, arena) : "decimal(39,0)");
}

const char *my_key_part(const struct type *type, const char *value, struct arena *arena)
{
    /* The text of a FLOAT has only six digits. */
    if (type_is_real(type))
        value = arena_printf(arena, "%s + 0e0", value);
    return arena_printf(arena, type_is_binary(type) ? "hex(%s)" : "CAST(%s AS CHAR)", value);
}

const char *my_key_of_parts(const char *parts, struct arena *arena)
{
    return arena_printf(arena, "CAST(JSON_ARRAY(%s) AS BINARY)", parts);
}

/* A key that has matched is not NULL, unless NULL is among the keys of the stage. */
static const char *stored_marker(const struct merge_text *text)
{
    const struct write_request *request = text->merge->request;

    for (size_t i = 0; i < request->column_count; i++) {
        const struct column_def *column = &request->table->columns.items[request->columns[i].index];

        if (column->is_key && (!text->merge->has_nulls[i] || column->not_null))
            return arena_printf(text->arena, "t.%s", my_name(text->arena, column->name));
    }
    return arena_printf(text->arena, "(SELECT 1 FROM %s t WHERE %s LIMIT 1)", text->merge->table,
                        text->match);
}

const struct merge_text *my_merge_text(const struct my_merge *merge, uint64_t first, uint64_t end,
                                       struct arena *arena)
{
    struct merge_dialect *dialect = ARENA_NEW(arena, struct merge_dialect);
    struct merge_text *text = ARENA_NEW(arena, struct merge_text);

    *dialect = (struct merge_dialect){
        .base = &my_dialect,
        .first = arena_digits(arena, (int64_t)first),
        .end = arena_digits(arena, (int64_t)end),
        .table_name = my_string(arena, merge->base.request->table->name),
        .range_suffix = "",
        .bytewise = "", /* as the collation of lade's tables is */
        .insert_option = "",
        .equal_or_both_null = equal_or_both_null,
        .extreme = extreme,
        .sortable = sortable,
        .from_sortable = from_sortable,
        .filtered = filtered,
        .from_text = from_text,
        .key_part = my_key_part,
        .key_of_parts = my_key_of_parts,
    };
    *text = merge_text_start(dialect, &merge->base, arena);
    dialect->stored_marker = stored_marker(text);
    return text;
}

/* The queries of an empty range give the tables their columns. */
bool my_merge_prepare(struct staged_merge *staged, struct lade_error *err)
{
    static const char key[] = "PRIMARY KEY (place)";
    struct my_merge *merge = (struct my_merge *)staged;
    struct my_database *database = merge->database;
    struct arena *arena = merge->arena;

    staged->most_rows = ROWS_IN_A_RANGE;
    if (staged->only_inserts)
        return true;
    const struct merge_text *text = my_merge_text(merge, 0, 0, arena);

    /* Two merges into one table would each miss the other's new keys. */
    if (!sql_hold_records(&database->txn, staged->request->table->name, err))
        return false;
    if (!my_create_temporary(database, key, merge_text_judge(text), arena, &merge->judged, err))
        return false;
    return my_create_temporary(database, key, merge_text_group(text, merge->judged), arena,
                               &merge->groups, err);
}

/* One range on its way into the table. */
struct steps {
    const struct my_merge *merge;
    struct my_link *link;
    const struct merge_text *text;
    struct arena *arena;
    const char *reduced; /* SQL for its reduced rows, as r */
    bool is_one_row;
};

static bool change(const struct steps *self, const char *sql, struct lade_error *err)
{
    return my_change_rows(self->link, text_of(sql), &(struct my_result){ 0 }, err);
}

/* How many rows of the range come to what. */
enum { MERGED, IGNORED, DELETES, UPDATES, INSERTS };

static bool reduce(const struct steps *self, struct my_result *tally, struct lade_error *err)
{
    const struct my_merge *merge = self->merge;
    const struct merge_text *text = self->text;
    struct arena *arena = self->arena;
    const char *judge =
        arena_printf(arena, "INSERT INTO %s %s", merge->judged, merge_text_judge(text));
    const char *group = arena_printf(arena, "INSERT INTO %s %s", merge->groups,
                                     merge_text_group(text, merge->judged));
    const char *count = arena_printf(
        arena,
        "WITH verdicts (merged, ignored) AS (SELECT %s FROM %s WHERE %s) SELECT * FROM verdicts,"
        " (SELECT sum(" ROW_DELETES "), sum(" ROW_UPDATES "), sum(" ROW_INSERTS
        ") FROM %s) changes",
        merge_text_counts(text), merge->judged, merge_text_in_range(text, ""), self->reduced);

    if (!my_run(self->link, judge, err) || !my_run(self->link, group, err))
        return false;
    return my_query(self->link, count, arena, tally, err);
}

static bool delete_keys(const struct steps *self, struct lade_error *err)
{
    return change(self,
                  arena_printf(self->arena,
                               "DELETE t FROM %s STRAIGHT_JOIN %s t ON %s WHERE " ROW_DELETES,
                               self->reduced, self->merge->base.table, self->text->match),
                  err);
}

/* A row that was there when it was judged may have gone since. In halves, the range sees that. */
static bool check_matched(const struct steps *self, const char *report, int64_t due,
                          struct lade_error *err)
{
    /* The report starts "Rows matched: N", in the server's language. */
    if (!report || strtoll(report + strcspn(report, "0123456789"), NULL, 10) >= due)
        return true;
    if (!self->is_one_row)
        return my_blame_row(self->link, 0, "its key has gone", err);
    return error_set(err, ERROR_ABORTED, "another MySQL session has deleted a row of \"%s\"",
                     self->merge->base.request->table->name);
}

/* The column of a LARGEINT holds more than the type does. */
static bool check_sums(const struct steps *self, struct lade_error *err)
{
    const struct table_def *table = self->merge->base.request->table;

    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column_def *column = &table->columns.items[i];
        struct my_result found;

        if (column->merge != MERGE_SUM || column->type->kind != TYPE_LARGEINT)
            continue;
        const char *sql =
            arena_printf(self->arena,
                         "SELECT 1 FROM %s STRAIGHT_JOIN %s t ON %s WHERE t.%s NOT BETWEEN"
                         " -" LARGEINT_BOUND " AND " LARGEINT_BOUND " - 1 LIMIT 1",
                         self->reduced, self->merge->base.table, self->text->match,
                         my_name(self->arena, column->name));

        if (!my_query(self->link, sql, self->arena, &found, err))
            return false;
        if (found.rows)
            return my_blame_row(self->link, ER_DATA_OUT_OF_RANGE, "it is no LARGEINT", err);
    }
    return true;
}

static bool update_keys(const struct steps *self, int64_t due, struct lade_error *err)
{
    const struct merge_text *text = self->text;
    const char *sql =
        arena_printf(self->arena, "UPDATE %s STRAIGHT_JOIN %s t ON %s SET %s WHERE " ROW_UPDATES,
                     self->reduced, text->merge->table, text->match, text->assignments);
    struct my_result result;

    if (!my_query(self->link, sql, NULL, &result, err))
        return false;
    const char *report = arena_string(self->arena, mysql_info(self->link->session));

    return my_check_warnings(self->link, result.warnings, err) &&
           check_matched(self, report, due, err);
}

static bool insert_keys(const struct steps *self, struct lade_error *err)
{
    return change(self,
                  arena_printf(self->arena, "%s FROM %s WHERE " ROW_INSERTS " ORDER BY place",
                               merge_text_insert(self->text), self->reduced),
                  err);
}

static bool keep_tombstones(const struct steps *self, struct lade_error *err)
{
    const struct merge_text *text = self->text;
    const char *table = text->dialect->table_name;
    const char *bury = arena_printf(
        self->arena, "REPLACE INTO lade_tombstones SELECT %s, %s, %s FROM %s WHERE %s", table,
        text->tombstone, merge_text_buried_value(text), self->reduced, merge_text_buries(text));
    const char *lift = arena_printf(self->arena,
                                    "DELETE d FROM %s STRAIGHT_JOIN lade_tombstones d"
                                    " ON d.table_name = %s AND d.key = %s WHERE deletes = 0",
                                    self->reduced, table, text->tombstone);

    if (text->merge->request->deletes && !change(self, bury, err))
        return false;
    return !text->own_sequence || change(self, lift, err);
}

/* A statement without rows is left out. It would fail for a column that only new keys need. */
static bool merge_range(const struct steps *self, struct conflict_counts *counts,
                        struct lade_error *err)
{
    struct my_result tally;

    if (!reduce(self, &tally, err))
        return false;
    counts->merged = (uint64_t)my_cell_number(&tally, 0, MERGED);
    counts->ignored = (uint64_t)my_cell_number(&tally, 0, IGNORED);
    const int64_t updates = *self->text->assignments ? my_cell_number(&tally, 0, UPDATES) : 0;

    if (my_cell_number(&tally, 0, DELETES) && !delete_keys(self, err))
        return false;
    if (updates && !update_keys(self, updates, err))
        return false;
    if (my_cell_number(&tally, 0, INSERTS) && !insert_keys(self, err))
        return false;
    if (!check_sums(self, err))
        return false;
    return !self->text->sequence || keep_tombstones(self, err);
}

/* Only LOAD DATA can drop a row without an error, so there is no effect to count. */
bool my_merge_apply(struct staged_merge *staged, uint64_t first, uint64_t end,
                    struct conflict_counts *counts, struct effect *effect, struct lade_error *err)
{
    const struct my_merge *merge = (struct my_merge *)staged;
    struct arena arena = { 0 };
    struct steps steps = { merge, &merge->database->link, my_merge_text(merge, first, end, &arena),
                           &arena, .is_one_row = end - first == 1 };
    bool ok;

    *effect = (struct effect){ 0 };
    if (staged->only_inserts) {
        ok = change(&steps, merge_text_insert_range(steps.text), err);
    } else {
        steps.reduced =
            arena_printf(&arena, "(%s) r", merge_text_reduced(steps.text, merge->groups));
        ok = merge_range(&steps, counts, err);
    }
    arena_free(&arena);
    return ok;
}
