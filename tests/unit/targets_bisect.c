/* The search for refused rows, over a driver that keeps its table in memory. */
#include "targets/sql/bisect.h"
#include "tests/lib/test.h"

#define MOST_ROWS 200

struct table {
    struct bisection base;
    bool is_bad[MOST_ROWS];
    uint64_t stored[MOST_ROWS], refused[MOST_ROWS];
    size_t stored_count, refused_count, saved_count;
    bool has_savepoint, is_down;
};

static bool savepoint(struct bisection *bisection, enum savepoint_step step, struct lade_error *err)
{
    struct table *self = (struct table *)bisection;

    (void)err;
    CHECK(self->has_savepoint == (step != SAVEPOINT_SET));
    self->has_savepoint = step == SAVEPOINT_SET;
    if (step == SAVEPOINT_ROLL_BACK)
        self->stored_count = self->saved_count;
    self->saved_count = self->stored_count;
    return true;
}

static bool blames_row(struct bisection *bisection, struct row_fault *out)
{
    *out = (struct row_fault){ .state = "23514" };
    return !((struct table *)bisection)->is_down;
}

static bool check_effect(struct bisection *bisection, struct effect effect, struct lade_error *err)
{
    (void)bisection, (void)err;
    return CHECK(effect.counted == effect.expected);
}

/* The rows before a bad one stay, until the savepoint takes them back. */
static bool apply(void *context, uint64_t first, uint64_t end, struct effect *effect,
                  struct lade_error *err)
{
    struct table *self = context;

    for (uint64_t row = first; row < end; row++) {
        if (self->is_bad[row])
            return error_set(err, ERROR_DATA, "a bad row");
        self->stored[self->stored_count++] = row;
    }
    *effect = (struct effect){ .expected = end - first, .counted = end - first };
    return true;
}

static bool refuse(void *context, uint64_t row, const struct row_fault *fault,
                   struct lade_error *err)
{
    struct table *self = context;

    (void)err;
    CHECK_TEXT("the fault", text_of(fault->state), "23514");
    self->refused[self->refused_count++] = row;
    return true;
}

static void table_open(struct table *self)
{
    static const struct bisect_driver driver = { savepoint, blames_row,
                                                 .check_effect = check_effect };

    *self = (struct table){
        .base = { .driver = &driver, .apply = apply, .refuse = refuse, .context = self }
    };
}

TEST(bisection_stores_or_refuses_each_row_once_and_in_order)
{
    uint64_t seed = 1;

    for (int round = 0; round < 300; round++) {
        const uint64_t rows = random_below(&seed, MOST_ROWS + 1);
        const uint64_t spacing = 1 + random_below(&seed, 40);
        size_t stored = 0, refused = 0;
        struct lade_error err;
        struct table table;

        table_open(&table);
        for (uint64_t row = 0; row < rows; row++)
            table.is_bad[row] = random_below(&seed, spacing) == 0;
        CHECK(bisect_apply(&table.base, 0, rows, &err));
        for (uint64_t row = 0; row < rows; row++)
            CHECK(row == (table.is_bad[row] ? table.refused[refused++] : table.stored[stored++]));
        CHECK(stored == table.stored_count && refused == table.refused_count);
        CHECK(!table.has_savepoint);
    }
}

TEST(bisection_refuses_no_row_for_a_failure_of_the_database)
{
    struct lade_error err;
    struct table table;

    table_open(&table);
    table.is_bad[5] = table.is_down = true;
    CHECK(!bisect_apply(&table.base, 0, 10, &err));
    CHECK(table.refused_count == 0);
}
