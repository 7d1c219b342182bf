/* Whatever changes a table goes through, the folded ones lead to the same rows. */
#include "inputs/changes/fold.h"

#include "base/scratch.h"
#include "inputs/changes/cells.h"
#include "tests/lib/test.h"

#define KEYS 3000
#define WIDTH 3

/* A row has a key, a small value and a large one. A value of 0 is NULL. */
struct row {
    bool exists;
    unsigned small, large;
};

struct trial {
    uint64_t seed;
    size_t key_bytes, large_bytes;
    struct fold *fold;
    struct change_set *set;
    struct row source[KEYS], copy[KEYS];
};

static struct text cell_of(unsigned number, size_t size, struct arena *arena)
{
    if (!number)
        return (struct text){ 0 };
    char *bytes = arena_zeroed(arena, size + sizeof number);

    memcpy(bytes + size, &number, sizeof number);
    return (struct text){ bytes, size + sizeof number };
}

static unsigned number_in(struct text cell)
{
    unsigned number = 0;

    if (cell.bytes)
        memcpy(&number, cell.bytes + cell.length - sizeof number, sizeof number);
    return number;
}

static struct text *cells_of(const struct trial *trial, size_t key, struct arena *arena)
{
    const struct row *row = &trial->source[key];
    const struct text cells[WIDTH] = { cell_of((unsigned)key + 1, trial->key_bytes, arena),
                                       cell_of(row->small, row->small % 20, arena),
                                       cell_of(row->large, trial->large_bytes, arena) };

    return arena_copy(arena, cells, sizeof cells);
}

static struct log_event change_something(struct trial *trial, struct arena *arena)
{
    const size_t key = random_below(&trial->seed, KEYS), other = random_below(&trial->seed, KEYS);
    const uint64_t choice = random_below(&trial->seed, 10);
    struct row *row = &trial->source[key];
    const struct text *old = row->exists ? cells_of(trial, key, arena) : NULL;

    if (random_below(&trial->seed, 10000) == 0) {
        memset(trial->source, 0, sizeof trial->source);
        return (struct log_event){ .kind = LOG_TRUNCATE };
    }
    if (old && choice < 2) {
        row->exists = false;
        return (struct log_event){ LOG_DELETE, .old_row = old };
    }
    if (old && choice < 4 && !trial->source[other].exists) {
        trial->source[other] = *row;
        row->exists = false;
        return (struct log_event){ LOG_UPDATE, 0, old, .new_row = cells_of(trial, other, arena) };
    }
    const bool keeps_large = old && choice < 8;

    *row = (struct row){ true, (unsigned)random_below(&trial->seed, 50),
                         keeps_large ? row->large : (unsigned)random_below(&trial->seed, 50) };
    struct text *cells = cells_of(trial, key, arena);

    if (keeps_large)
        cells[2] = (struct text){ NULL, ABSENT_CELL };
    return (struct log_event){ old ? LOG_UPDATE : LOG_INSERT, .new_row = cells };
}

/* Returns whether the copy had the key exactly if the part takes that for granted. */
static bool apply_row(struct trial *trial, const struct part *part, const char **packed)
{
    struct row *row;

    ++*packed;
    row = &trial->copy[number_in(cell_unpack(packed)) - 1];
    const bool is_as_expected = row->exists == (part->kind != PART_INSERTS);

    row->exists = part->kind != PART_DELETES;
    if (part->has[1])
        row->small = number_in(cell_unpack(packed));
    if (part->has[2])
        row->large = number_in(cell_unpack(packed));
    return is_as_expected;
}

static bool apply_part(struct trial *trial, const struct part *part)
{
    struct lade_error err;
    bool ok = true;

    for (const struct chunk *chunk = part->chunks.items;
         chunk < part->chunks.items + part->chunks.count; chunk++) {
        char *bytes = memory_new(chunk->size);
        const char *packed = bytes;

        ok &= scratch_read(trial->set->file, chunk->offset, bytes, chunk->size, &err);
        for (size_t i = 0; ok && i < chunk->rows; i++)
            ok = apply_row(trial, part, &packed);
        free(bytes);
    }
    return ok;
}

static bool is_equal(const struct row *a, const struct row *b)
{
    return a->exists == b->exists && (!a->exists || (a->small == b->small && a->large == b->large));
}

static bool run_batch(struct trial *trial, size_t changes, bool *is_full)
{
    struct lade_error err;
    bool ok = true;

    for (size_t i = 0; ok && i < changes; i++) {
        struct arena arena = { 0 };
        const struct log_event event = change_something(trial, &arena);

        ok = fold_add(trial->fold, &event, trial->set, &err);
        arena_free(&arena);
    }
    *is_full |= fold_is_full(trial->fold);
    ok = ok && !trial->set->has_gaps && fold_drain(trial->fold, trial->set, NULL, &err);
    if (trial->set->tables->is_truncated)
        memset(trial->copy, 0, sizeof trial->copy);
    for (const struct part *part = trial->set->tables->parts; ok && part;
         part = part->next_of_table)
        ok = apply_part(trial, part);
    for (size_t key = 0; ok && key < KEYS; key++)
        ok = is_equal(&trial->source[key], &trial->copy[key]);
    return ok;
}

TEST(folded_changes_lead_to_the_same_rows)
{
    static const struct {
        const char *name;
        size_t key_bytes, large_bytes;
        bool replaces_rows, overflows;
    } cases[] = {
        { "in memory", 0, 8, false, false },
        { "with rows replaced", 0, 8, true, false },
        { "with keys that are hashed", 300, 8, false, false },
        { "on disk", 0, 16000, false, true },
    };
    static const bool is_key[WIDTH] = { true };
    const struct log_table table = { .scan.column_count = WIDTH };
    const struct log_request request = { .tables = &table, .table_count = 1 };

    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct change_rule rule = { FOLD_BY_KEY, is_key, is_key,
                                          .replaces_rows = cases[i].replaces_rows };
        struct trial *trial = memory_new(sizeof *trial);
        bool is_full = false;

        trial->seed = i + 1;
        trial->key_bytes = cases[i].key_bytes;
        trial->large_bytes = cases[i].large_bytes;
        trial->fold = fold_new(&request, &rule);
        for (size_t changes = 1; changes < 30000; changes *= 3) {
            trial->set = change_set_new(&request);
            CHECK_CASE(cases[i].name, run_batch(trial, changes, &is_full));
            change_set_free(trial->set);
        }
        CHECK_CASE(cases[i].name, is_full == cases[i].overflows);
        fold_free(trial->fold);
        free(trial);
    }
}
