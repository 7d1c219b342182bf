/* Targets, their transactions, and what they record beside the rows. */
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "targets/positions.h"
#include "tests/unit/targets_fixture.h"

#define INT type_of(TYPE_INT)

TEST(urls_resolve_or_are_refused_without_their_secrets)
{
    static const struct {
        const char *url, *resolved, *cause;
    } cases[] = {
        { "sqlite:a.db", "sqlite:/jobs/a.db", NULL },
        { "sqlite:/a.db", "sqlite:/a.db", NULL },
        { "sqlite:", NULL, "the target's URL has no path" },
#ifndef WITHOUT_LIBPQ
        { "postgresql://u:secret@h/d", "postgresql://u:secret@h/d#6462", NULL },
        { "postgresql://u:secret@h/d?no=1", NULL, "the target's URL is not one that libpq takes" },
#endif
        { "delta:./a//lake", "delta:/jobs/a/lake/", NULL },
        { "delta:hdfs://h/lake", NULL,
          "a Delta target is a folder on this machine, in S3 or in Azure" },
        { "oracle://u:secret@h/d", NULL, "the target's URL is of no known kind" },
    };
    struct arena arena = { 0 };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct lade_error err;
        const char *url;

        if (target_resolve_url(&(struct target_binding){ cases[i].url, "db", .folder = "/jobs" },
                               &arena, &url, &err))
            CHECK_TEXT(cases[i].url, text_of(url), cases[i].resolved);
        else
            CHECK_TEXT(cases[i].url, text_of(err.cause), cases[i].cause);
    }
    arena_free(&arena);
}

/* Rolls back, and goes on with a dry run over the same file. */
static void start_dry_run(struct fixture *f)
{
    txn_close(f->txn);
    target_close(f->target);
    CHECK(target_open(f->url, TARGET_DRY_RUN, NULL, &f->target, &f->err) &&
          f->target->methods->begin(f->target, NULL, &f->txn, &f->err));
}

static void roll_back(struct fixture *f)
{
    txn_close(f->txn);
    CHECK(f->target->methods->begin(f->target, NULL, &f->txn, &f->err));
}

static struct text table_names(struct fixture *f)
{
    struct buffer joined = { 0 };
    struct names names = { 0 };

    CHECK(f->target->methods->list_tables(f->target, &f->arena, &names, &f->err));
    for (size_t i = 0; i < names.count; i++)
        buffer_printf(&joined, "%s ", names.items[i]);
    return buffer_finish(&joined, &f->arena);
}

static struct text definition_of(struct fixture *f, const char *name)
{
    struct stored_table stored = { 0 };

    CHECK(f->target->methods->find_table(f->target, name, &f->arena, &stored, &f->err));
    return text_of(stored.definition ? stored.definition : "none");
}

static int64_t position_of(struct fixture *f, const char *name)
{
    int64_t value = -1;

    CHECK(counter_find(f->target, "T", name, &value, &f->err));
    return value;
}

static void on_both_targets(void (*body)(struct fixture *))
{
    for (int is_dry_run = 0; is_dry_run < 2; is_dry_run++) {
        struct fixture f;

        fixture_open(&f);
        if (is_dry_run)
            start_dry_run(&f);
        body(&f);
        fixture_close(&f);
    }
}

static void try_labels(struct fixture *f)
{
    struct label_record record = { "l", "attempt", "digest", 7, { 1, 2, 3, 4 }, 5 }, found;

    CHECK(f->txn->target->records->claim_label(f->txn, &record, &f->err));
    roll_back(f);
    CHECK(f->target->records->find_label(f->target, "l", &f->arena, &found, &f->err));
    CHECK(!found.label);

    CHECK(f->txn->target->records->claim_label(f->txn, &record, &f->err));
    CHECK(f->txn->target->records->finish_label(f->txn, &record, &f->err));
    fixture_commit(f);
    CHECK(f->target->records->find_label(f->target, "l", &f->arena, &found, &f->err));
    CHECK(found.finished_at == 7 && !memcmp(&found.counts, &record.counts, sizeof found.counts));
    CHECK_TEXT("attempt", text_of(found.attempt), "attempt");
    CHECK(!f->txn->target->records->claim_label(f->txn, &record, &f->err));
    CHECK(f->err.code == ERROR_LABEL_USED);
}

TEST(a_label_is_used_once_it_commits)
{
    on_both_targets(try_labels);
}

static void try_tables(struct fixture *f)
{
    const struct txn_methods *txn = f->txn->methods;
    struct table_def *table = fixture_define(f, "t", MODEL_UNIQUE, TYPES(INT));
    const struct schema_change change = { table, table, "second", .sources = (size_t[]){ 0 } };

    CHECK(fixture_create(f, table));
    CHECK(fixture_create(f, fixture_define(f, "a`\"b", MODEL_UNIQUE, TYPES(INT))));
    CHECK(counter_set(f->txn, "t", "x", 1, &f->err) && counter_set(f->txn, "t", "x", 2, &f->err) &&
          counter_set(f->txn, "t", "y", 3, &f->err));
    CHECK(txn->alter_table(f->txn, &change, &f->err));
    CHECK_TEXT("redefined", definition_of(f, "T"), "second");

    CHECK(txn->truncate_table(f->txn, table, REMOVE_FOR_TRUNCATE, &f->err));
    fixture_commit(f);
    CHECK_TEXT("committed", definition_of(f, "t"), "second");
    CHECK_TEXT("listed", table_names(f), "a`\"b t ");
    CHECK(position_of(f, "x") == 2 && position_of(f, "z") == -1);

    CHECK(txn->drop_table(f->txn, table, &f->err));
    CHECK_TEXT("dropped", definition_of(f, "t"), "none");
    CHECK(position_of(f, "x") == -1);
    roll_back(f);
    CHECK_TEXT("back again", table_names(f), "a`\"b t ");
}

TEST(tables_and_positions_follow_the_transaction)
{
    on_both_targets(try_tables);
}

static bool moves(struct fixture *f, const char *table, struct text from, struct text to)
{
    bool is_moved = false;

    CHECK(position_move(f->txn, &(struct position){ table, "p", to }, from, &is_moved, &f->err));
    return is_moved;
}

static void try_moves(struct fixture *f)
{
    const struct text values[] = { TEXT("7"),
                                   TEXT("007"),
                                   TEXT(""),
                                   TEXT("a\0%41#\xFF"),
                                   TEXT("-9223372036854775807"),
                                   TEXT("-9223372036854775808"),
                                   TEXT("9223372036854775808"),
                                   TEXT("-5"),
                                   { 0 },
                                   TEXT("0/16B3") };
    const char *const owners[] = { "t", NULL };

    CHECK(fixture_create(f, fixture_define(f, "t", MODEL_DUPLICATE, TYPES(INT))));
    for (size_t owner = 0; owner < COUNT(owners); owner++) {
        struct text now = { 0 };

        for (size_t i = 0; i < COUNT(values); now = values[i++]) {
            CHECK(!moves(f, owners[owner], values[i], TEXT("wrong")));
            CHECK(moves(f, owners[owner], now, values[i]));
            fixture_commit(f);
            CHECK(moves(f, owners[owner], values[i], TEXT("rolled back")));
            roll_back(f);
        }
    }
}

TEST(a_position_holds_any_bytes_and_moves_only_from_where_it_stands)
{
    on_both_targets(try_moves);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

TEST(so_does_a_position_in_a_delta_log)
{
    struct fixture f;

    fixture_open(&f);
    const char *lake = arena_printf(&f.arena, "%s/lake/", f.folder);

    txn_close(f.txn);
    target_close(f.target);
    /* Without rows the Arrow program is never run, so any program can stand for it. */
    setenv("LADE_ARROW", "/bin/false", true);
    CHECK(target_open(arena_printf(&f.arena, "delta:%s", lake), TARGET_CREATE, NULL, &f.target,
                      &f.err));
    unsetenv("LADE_ARROW");
    CHECK(f.target->methods->begin(f.target, NULL, &f.txn, &f.err));
    try_moves(&f);
    CHECK(nftw(lake, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
    fixture_close(&f);
}

TEST(a_rebuild_keeps_deleted_keys_and_what_other_programs_added)
{
    struct fixture f;

    fixture_open(&f);

    struct table_def *table = fixture_define(&f, "t", MODEL_UNIQUE, TYPES(INT, INT));
    struct table_def *after = fixture_define(&f, "t", MODEL_UNIQUE, TYPES(type_of(TYPE_DATE), INT));
    struct column_change step = { COLUMN_RETYPE, "c0", .before = table->columns.items,
                                  .after = after->columns.items };
    const struct schema_change change = { table, after, "after", (size_t[]){ 0, 1 },
                                          .steps = { &step, 1 } };
    struct write_request request = fixture_request(&f, table, MERGE_REPLACE);

    request.sequence = 1;
    CHECK(fixture_create(&f, table) && fixture_write(&f, &request, "!20240229,5"));
    fixture_sql(&f, "CREATE INDEX mine ON t (c1); CREATE VIEW v AS SELECT * FROM t");
    CHECK(f.txn->methods->alter_table(f.txn, &change, &f.err));
    request.table = after;
    CHECK(fixture_write(&f, &request, "2024-02-29,4;2024-03-01,4"));
    CHECK_TEXT("view", fixture_sql(&f, "SELECT * FROM v"), "2024-03-01,4");
    CHECK_TEXT("index", fixture_sql(&f, "SELECT name FROM pragma_index_info('mine')"), "c1");
    fixture_close(&f);
}

TEST(a_scan_sees_what_is_committed_and_a_dry_run_commits_nothing)
{
    struct fixture f;

    fixture_open(&f);

    struct table_def *table = fixture_define(&f, "t", MODEL_DUPLICATE, TYPES(INT));
    struct write_request request = fixture_request(&f, table, MERGE_KEEP);

    CHECK(fixture_create(&f, table) && fixture_write(&f, &request, "1"));
    fixture_commit(&f);
    for (int round = 0; round < 2; round++) {
        CHECK(f.txn->methods->truncate_table(f.txn, table, REMOVE_FOR_TRUNCATE, &f.err));
        CHECK(fixture_write(&f, &request, "2"));
        CHECK_TEXT("uncommitted", fixture_scan(&f, table), "1");
        start_dry_run(&f);
    }
    CHECK(f.txn->methods->truncate_table(f.txn, table, REMOVE_FOR_TRUNCATE, &f.err));
    fixture_commit(&f);
    CHECK_TEXT("in the dry run", fixture_scan(&f, table), "");
    CHECK_TEXT("in the file", fixture_sql(&f, "SELECT * FROM t"), "1");
    fixture_close(&f);
}

TEST(only_creating_makes_a_missing_file)
{
    struct fixture f;
    struct target *target;

    fixture_open(&f);
    txn_close(f.txn);
    CHECK(target_destroy(f.url, NULL, &f.err));
    CHECK(!f.target->methods->begin(f.target, NULL, &f.txn, &f.err));
    CHECK(strstr(f.err.cause, "has been removed") != NULL);
    CHECK(!target_open(f.url, TARGET_EXISTING, NULL, &target, &f.err) &&
          f.err.code == ERROR_NOT_FOUND);

    f.txn = NULL;
    start_dry_run(&f);
    CHECK(fixture_create(&f, fixture_define(&f, "t", MODEL_DUPLICATE, TYPES(INT))));
    fixture_commit(&f);
    CHECK(access(f.path, F_OK) != 0);
    fixture_close(&f);
}

TEST(a_second_writer_waits_until_it_is_cancelled)
{
    struct fixture f;
    struct target *other = NULL;
    struct txn *txn = NULL;

    fixture_open(&f);

    struct cancel cancel = { .deadline = clock_steady() + 30 * MICROS_PER_MILLI };

    CHECK(target_open(f.url, TARGET_EXISTING, NULL, &other, &f.err));
    CHECK(!other->methods->begin(other, &cancel, &txn, &f.err) && f.err.code == ERROR_TIMEOUT);
    txn_close(f.txn);
    f.txn = NULL;
    CHECK(other->methods->begin(other, NULL, &txn, &f.err));
    txn_close(txn);
    target_close(other);
    fixture_close(&f);
}
