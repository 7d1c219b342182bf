/* What becomes of the rows written to a target. */
#include "tests/unit/targets_fixture.h"
#include "types/number.h"
#include "types/write.h"

#define INT type_of(TYPE_INT)
#define STRING type_of(TYPE_STRING)

TEST(each_type_has_its_stored_form_and_reads_back)
{
    struct fixture f;

    fixture_open(&f);

    const struct {
        const struct type *type;
        const char *text, *stored;
    } cases[] = {
        { type_of(TYPE_BOOLEAN), "1", "1" },
        { type_of(TYPE_TINYINT), "-128", "-128" },
        { type_of(TYPE_BIGINT), "-9223372036854775808", "-9223372036854775808" },
        { type_of(TYPE_LARGEINT), "-170141183460469231731687303715884105728",
          "'-170141183460469231731687303715884105728'" },
        { type_decimal(&f.arena, 15, 2), "-9999999999999.99", "-9999999999999.99" },
        { type_decimal(&f.arena, 16, 2), "1.50", "'1.50'" },
        { type_of(TYPE_FLOAT), "0.5", "0.5" },
        { type_of(TYPE_DOUBLE), "0.1", "0.1" },
        { type_of(TYPE_DATE), "0000-01-01", "'0000-01-01'" },
        { type_datetime(0), "9999-12-31 23:59:59", "'9999-12-31 23:59:59'" },
        { type_datetime(6), "1969-12-31 23:59:59.000010", "'1969-12-31 23:59:59.000010'" },
        { STRING, "00420", "'00420'" },
        { STRING, "\\N", "NULL" },
        { type_of(TYPE_JSON), "1.10", "'1.10'" },
        { type_of(TYPE_IPV4), "10.0.0.1", "'10.0.0.1'" },
        { type_of(TYPE_IPV6), "2001:db8::1", "'2001:db8::1'" },
        { type_array(&f.arena, STRING), "[\"a\", null]", "'[\"a\", null]'" },
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct table_def *table = fixture_define(&f, "t", MODEL_DUPLICATE, TYPES(cases[i].type));
        struct write_request request = fixture_request(&f, table, MERGE_KEEP);

        CHECK(fixture_create(&f, table) && fixture_write(&f, &request, cases[i].text));
        CHECK_TEXT(cases[i].text, fixture_sql(&f, "SELECT quote(c0) FROM t"), cases[i].stored);
        CHECK_TEXT(cases[i].text, fixture_scan(&f, table), cases[i].text);
        CHECK(f.txn->methods->drop_table(f.txn, table, &f.err));
    }
    fixture_close(&f);
}

TEST(short_decimals_keep_every_digit_as_reals)
{
    struct fixture f;
    uint64_t seed = 1;

    fixture_open(&f);
    for (int scale = 0; scale <= 15; scale++) {
        struct table_def *table =
            fixture_define(&f, arena_printf(&f.arena, "t%d", scale), MODEL_DUPLICATE,
                           TYPES(type_decimal(&f.arena, 15, scale)));
        struct write_request request = fixture_request(&f, table, MERGE_KEEP);
        struct buffer rows = { 0 };

        for (int i = 0; i < 2000; i++) {
            int128 units = random_below(&seed, (uint64_t)powers_of_ten[i % 3 ? 15 : i % 16]);
            char text[WRITE_ROOM];
            const char *end = write_decimal(text, i % 2 ? units : -units, scale);

            buffer_printf(&rows, "%s%.*s", i ? ";" : "", (int)(end - text), text);
        }
        CHECK(fixture_create(&f, table) && fixture_write(&f, &request, buffer_string(&rows)));
        fixture_commit(&f);
        CHECK_CASE(table->name, text_equal(fixture_scan(&f, table), buffer_text(&rows)));
        buffer_free(&rows);
    }
    fixture_close(&f);
}

TEST(a_value_of_another_type_fails_the_scan)
{
    struct fixture f;

    fixture_open(&f);

    const struct {
        const struct type *type;
        const char *stored, *read; /* NULL if it fails */
    } cases[] = {
        { type_of(TYPE_TINYINT), "127", "127" },
        { type_of(TYPE_TINYINT), "128", NULL },
        { type_of(TYPE_BOOLEAN), "2", NULL },
        { INT, "1.5", NULL },
        { INT, "'x'", NULL },
        { INT, "x'31'", NULL },
        { type_decimal(&f.arena, 3, 2), "0.1 + 0.2", "0.30" },
        { type_decimal(&f.arena, 3, 2), "0.305", NULL },
        { type_decimal(&f.arena, 3, 2), "10", NULL },
        { type_decimal(&f.arena, 30, 2), "'1.005'", NULL },
        { type_of(TYPE_FLOAT), "1e39", NULL },
        { type_of(TYPE_DATE), "'2024-02-29 00:00:00'", "2024-02-29" },
        { type_of(TYPE_DATE), "'2024-02-29 00:00:01'", NULL },
        { type_of(TYPE_DATE), "'2023-02-29'", NULL },
        { type_datetime(0), "'2024-02-29 00:00:00.5'", NULL },
        { type_of(TYPE_JSON), "'{'", NULL },
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct table_def *table = fixture_define(&f, "t", MODEL_DUPLICATE, TYPES(cases[i].type));

        CHECK(fixture_create(&f, table));
        fixture_sql(&f, arena_printf(&f.arena, "INSERT INTO t VALUES (%s)", cases[i].stored));

        struct text got = fixture_scan(&f, table);

        if (cases[i].read)
            CHECK_TEXT(cases[i].stored, got, cases[i].read);
        else
            CHECK_CASE(cases[i].stored, strstr(got.bytes, "which is not a valid") != NULL);
        CHECK(f.txn->methods->drop_table(f.txn, table, &f.err));
    }
    fixture_close(&f);
}

TEST(merge_rules)
{
    struct fixture f;

    fixture_open(&f);

    const struct {
        enum merge_rule rule;
        const struct type *type;
        const char *rows, *result; /* NULL if line 2 overflows */
    } cases[] = {
        { MERGE_REPLACE, INT, "1,1;2,2;1,\\N", "1,\\N;2,2" },
        { MERGE_REPLACE, INT, "\\N,1;0,2;\\N,3", "\\N,3;0,2" },
        { MERGE_KEEP, INT, "1,1;1,2", "1,1" },
        { MERGE_REPLACE_IF_NOT_NULL, INT, "1,1;1,2;1,\\N", "1,2" },
        { MERGE_SUM, INT, "1,\\N;1,2;1,\\N;1,3;2,\\N;2,\\N", "1,5;2,\\N" },
        { MERGE_SUM, type_of(TYPE_TINYINT), "1,100;1,27", "1,127" },
        { MERGE_SUM, type_of(TYPE_TINYINT), "1,100;1,28", NULL },
        { MERGE_SUM, type_of(TYPE_BIGINT), "1,-9223372036854775808;1,-1", NULL },
        { MERGE_SUM, type_of(TYPE_LARGEINT), "1,9223372036854775807;1,1", "1,9223372036854775808" },
        { MERGE_SUM, type_of(TYPE_LARGEINT), "1,170141183460469231731687303715884105727;1,1",
          NULL },
        { MERGE_SUM, type_decimal(&f.arena, 2, 1), "1,0.1;1,0.2;1,9.6", "1,9.9" },
        { MERGE_SUM, type_decimal(&f.arena, 2, 1), "1,-9.9;1,-0.1", NULL },
        { MERGE_SUM, type_of(TYPE_FLOAT), "1,3e38;1,3e38", NULL },
        { MERGE_MIN, type_of(TYPE_LARGEINT), "1,10;1,9;1,\\N;2,-1;2,-2", "1,9;2,-2" },
        { MERGE_MAX, type_decimal(&f.arena, 30, 1), "1,\\N;1,9.5;1,10.0;1,2", "1,10.0" },
        { MERGE_MAX, STRING, "1,b;1,a;2,a;2,b", "1,b;2,b" },
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct table_def *table =
            fixture_define(&f, "t", MODEL_AGGREGATE, TYPES(INT, cases[i].type));
        struct write_request request = fixture_request(&f, table, cases[i].rule);
        bool written = fixture_create(&f, table) && fixture_write(&f, &request, cases[i].rows);

        fixture_commit(&f);
        if (cases[i].result)
            CHECK_TEXT(cases[i].rows, fixture_scan(&f, table), cases[i].result);
        else
            CHECK_CASE(cases[i].rows, !written && strcmp(f.err.place, "line 2") == 0);
        CHECK(f.txn->methods->drop_table(f.txn, table, &f.err));
    }
    fixture_close(&f);
}

TEST(deletes_and_sequences)
{
    static const struct {
        size_t sequence;
        const char *first, *second, *result;
    } cases[] = {
        { NOT_FOUND, "1,1;2,2;!1,0;3,3", "!2,0;2,9;!7,0", "3,3;2,9" },
        { 1, "1,5;1,4", "1,3", "1,5" },
        { 1, "1,\\N;2,1", "1,0;2,\\N", "1,0;2,1" },
        { 1, "1,5;2,5", "!1,4;!2,5", "1,5" },
        { 1, "1,5;!1,7;1,6", "1,6;2,1", "2,1" },
        { 1, "!1,7;!1,3;!\\N,7", "1,6;\\N,6", "" },
        { 1, "!1,7", "1,7;1,6", "1,7" },
    };
    struct fixture f;

    fixture_open(&f);
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct table_def *table = fixture_define(&f, "t", MODEL_UNIQUE, TYPES(INT, INT));
        struct write_request request = fixture_request(&f, table, MERGE_REPLACE);

        request.sequence = cases[i].sequence;
        CHECK(fixture_create(&f, table) && fixture_write(&f, &request, cases[i].first) &&
              fixture_write(&f, &request, cases[i].second));
        fixture_commit(&f);
        CHECK_TEXT(cases[i].first, fixture_scan(&f, table), cases[i].result);
        CHECK(f.txn->methods->drop_table(f.txn, table, &f.err));
    }
    fixture_close(&f);
}

TEST(a_write_without_the_sequence_leaves_it_in_force)
{
    struct fixture f;

    fixture_open(&f);

    struct table_def *table = fixture_define(&f, "t", MODEL_UNIQUE, TYPES(INT, STRING, INT));
    struct write_request whole = fixture_request(&f, table, MERGE_REPLACE), partial = whole;

    whole.sequence = 2;
    partial.column_count = 2;
    partial.unfed_sequence = &table->columns.items[2];
    CHECK(fixture_create(&f, table) && fixture_write(&f, &whole, "1,a,5;2,a,5;!3,a,5"));
    CHECK(fixture_write(&f, &partial, "1,b;!2,b;3,b"));
    CHECK(fixture_write(&f, &whole, "1,c,4;2,c,4;3,c,4"));
    fixture_commit(&f);
    CHECK_TEXT("rows", fixture_scan(&f, table), "1,b,5;3,b,\\N");

    CHECK(f.txn->methods->truncate_table(f.txn, table, REMOVE_FOR_TRUNCATE, &f.err));
    CHECK(fixture_write(&f, &whole, "2,d,1"));
    fixture_commit(&f);
    CHECK_TEXT("after truncating", fixture_scan(&f, table), "2,d,1");
    fixture_close(&f);
}

TEST(conflicts_are_counted)
{
    static const struct {
        enum on_conflict on_conflict;
        const char *new_key_reason, *result, *rejected;
        struct conflict_counts counts;
    } cases[] = {
        { CONFLICT_MERGE, NULL, "1,c;2,d", "", { .merged = 2 } },
        { CONFLICT_IGNORE, NULL, "1,a;2,b", "", { .ignored = 2 } },
        { CONFLICT_REJECT, NULL, "1,a;2,b", "2 3 ", { .rejected = 2 } },
        { CONFLICT_MERGE, "new", "1,c", "1 3 ", { .merged = 1 } },
    };

    for (size_t i = 0; i < 2 * COUNT(cases); i++) {
        struct fixture f;

        fixture_open(&f);

        struct table_def *table = fixture_define(&f, "t", MODEL_UNIQUE, TYPES(INT, STRING));
        struct write_request request = fixture_request(&f, table, MERGE_REPLACE);

        table->columns.items[0].not_null = i % 2;
        CHECK(fixture_create(&f, table) && fixture_write(&f, &request, "1,a"));
        request.on_conflict = cases[i / 2].on_conflict;
        request.new_key_reason = cases[i / 2].new_key_reason;
        CHECK(fixture_write(&f, &request, "2,b;1,c;2,d"));
        fixture_commit(&f);
        CHECK_TEXT("rows", fixture_scan(&f, table), cases[i / 2].result);
        CHECK_TEXT("rejected", buffer_text(&f.rejected), cases[i / 2].rejected);
        CHECK(memcmp(&f.conflicts, &cases[i / 2].counts, sizeof f.conflicts) == 0);
        fixture_close(&f);
    }
}

static const struct table_def *describe(struct fixture *f, const char *sql)
{
    struct stored_table stored = { 0 };

    CHECK_TEXT(sql, fixture_sql(f, sql), "");
    CHECK(f->target->methods->find_table(f->target, "T", &f->arena, &stored, &f->err));
    return stored.real;
}

TEST(foreign_tables_reject_the_rows_they_would_refuse_or_change)
{
    static const struct {
        const char *sql, *rows, *stored, *rejected;
    } cases[] = {
        { "CREATE TABLE t (a INT CHECK (a > 0))", "1;0;2;-1", "1;2", "2 4 " },
        { "CREATE TABLE t (a INT UNIQUE ON CONFLICT IGNORE)", "1;1;2", "1;2", "2 " },
        { "CREATE TABLE t (a INT UNIQUE ON CONFLICT ROLLBACK)", "1;1;2", "1;2", "2 " },
        { "CREATE TABLE t (a INTEGER PRIMARY KEY)", "5;\\N;\\N", "5;6;7", "" },
        { "CREATE TABLE p (a INTEGER PRIMARY KEY); INSERT INTO p VALUES (1);"
          "CREATE TABLE t (a INT REFERENCES p)",
          "1;2;\\N", "1;NULL", "2 " },
        { "CREATE TABLE t (a INT PRIMARY KEY, up INT REFERENCES t)", "1,2;2,2;3,2", "1;2;3", "" },
        { "CREATE TABLE t (a INT); CREATE TRIGGER x BEFORE INSERT ON t WHEN new.a = 2 "
          "BEGIN SELECT RAISE(IGNORE); END",
          "1;2;3", "1;3", "2 " },
        { "CREATE TABLE t (a INT); CREATE TRIGGER x AFTER INSERT ON t WHEN new.a = 2 "
          "BEGIN SELECT RAISE(FAIL, 'no'); END",
          "1;2;3", "1;3", "2 " },
        { "CREATE TABLE t (a INT); CREATE TABLE seen (a UNIQUE); CREATE TRIGGER x AFTER INSERT "
          "ON t BEGIN INSERT OR IGNORE INTO seen VALUES (new.a); END",
          "1;1", "1;1", "" },
        { "CREATE TABLE t (a STRING)", "x;420;1.5", "'x';420;1.5", "" },
        { "CREATE TABLE t (a DECIMAL(30,2))", "1.50;9007199254740993", "1.5;9007199254740993", "" },
        { "CREATE TABLE t (a DATETIME)", "2024-1-2 3:04;2024-1-2 3:04:05.6",
          "'2024-01-02 03:04:00';'2024-01-02 03:04:05.600000'", "" },
        { "CREATE TABLE t (a BLOB) STRICT", "A", "X'41'", "" },
        { "CREATE TABLE t (a ANY) STRICT", "007", "'007'", "" },
        { "CREATE TABLE t (a)", "007", "'007'", "" },
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct fixture f;

        fixture_open(&f);

        struct write_request request =
            fixture_request(&f, describe(&f, cases[i].sql), MERGE_REPLACE);

        CHECK_CASE(cases[i].sql, fixture_write(&f, &request, cases[i].rows));
        CHECK_TEXT(cases[i].sql, fixture_sql(&f, "SELECT quote(a) FROM t"), cases[i].stored);
        CHECK_TEXT(cases[i].sql, buffer_text(&f.rejected), cases[i].rejected);
        fixture_close(&f);
    }
}

TEST(a_trigger_that_ends_the_transaction_fails_the_write)
{
    struct fixture f;

    fixture_open(&f);

    const struct table_def *table =
        describe(&f, "CREATE TABLE t (a INT); CREATE TRIGGER x AFTER INSERT ON t WHEN new.a = 2 "
                     "BEGIN SELECT RAISE(ROLLBACK, 'no'); END");
    struct write_request request = fixture_request(&f, table, MERGE_REPLACE);

    CHECK(!fixture_write(&f, &request, "1;2;3") && strstr(f.err.place, "line 2"));
    CHECK_TEXT("rows", fixture_scan(&f, table), "");
    fixture_close(&f);
}

static bool pick_even(void *context, struct batch *batch, bool *doomed, struct lade_error *err)
{
    (void)context, (void)err;
    for (size_t row = 0; row < batch->rows; row++)
        doomed[row] = batch->columns[0].integers[row] % 2 == 0;
    return true;
}

TEST(picked_rows_are_deleted_whatever_tells_them_apart)
{
    static const char *const tables[] = {
        "(a INT, b)",
        "(a INT, rowid)",
        "(a INT, b, PRIMARY KEY (b, a)) WITHOUT ROWID",
    };

    for (size_t i = 0; i < COUNT(tables); i++) {
        struct fixture f;
        uint64_t deleted = 0;

        fixture_open(&f);

        const char *sql = arena_printf(&f.arena,
                                       "CREATE TABLE t %s; WITH n (i) AS (SELECT 1 UNION SELECT "
                                       "i + 1 FROM n LIMIT 20000) INSERT INTO t SELECT i, 7 FROM n",
                                       tables[i]);
        struct delete_request request = {
            .scan = { .table = describe(&f, sql), .columns = &(size_t){ 0 }, .column_count = 1 },
            .pick = pick_even,
        };

        CHECK(f.txn->methods->delete_rows(f.txn, &request, &deleted, &f.err) && deleted == 10000);
        CHECK_TEXT(tables[i], fixture_sql(&f, "SELECT count(*), sum(a % 2) FROM t"), "10000,10000");
        fixture_close(&f);
    }
}
