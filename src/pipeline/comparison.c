/*
 * The stored rows are read a little ahead of the new ones, and equal rows cancel out in a window.
 * The hashes of all others are sorted by key on disk, and judged key by key at the end. Meanwhile
 * the new rows among them wait in a spool, as candidates for the write.
 */
#include "pipeline/comparison.h"

#include <assert.h>
#include <endian.h>

#include "base/sorter.h"
#include "feed/workers.h"
#include "pipeline/hash_window.h"

#define UNMATCHED_SORTER_BYTES (16 * MiB)
#define CHOSEN_SORTER_BYTES (4 * MiB)
#define STORED_ROW UINT64_MAX

/* A row that has met no equal in the window. */
struct unmatched {
    struct row_hash hash;
    uint64_t candidate; /* its place in the spool, or STORED_ROW */
};

struct comparison {
    struct sink base;
    struct comparison_request request;
    struct difference *difference;
    struct arena arena;
    struct row_hasher of_new, of_stored;
    bool has_keys;
    bool cancels; /* an equal row settles it, since no other row can have a say about that key */

    struct feed *stored;
    struct workers *readers; /* NULL once all stored rows have been read */
    struct hash_window window;
    struct sorter *unmatched;
    struct spool *candidates;
    uint64_t new_rows, candidate_count;
    struct sorter *chosen; /* the places of the candidates that are to be written */
};

/* Under one key the stored rows come first, and then the new ones in their order. */
static bool set_aside(struct comparison *self, const struct row_hash *hash, uint64_t candidate,
                      struct lade_error *err)
{
    const struct unmatched row = { *hash, candidate };
    char key[sizeof hash->key + 1];

    memcpy(key, &hash->key, sizeof hash->key);
    key[sizeof hash->key] = candidate != STORED_ROW;
    return sorter_add(self->unmatched, (struct text){ key, sizeof key },
                      (struct text){ (const char *)&row, sizeof row }, err);
}

static void *hash_stored(const void *context, const struct input *input, struct batch *batch)
{
    (void)input;
    return row_hasher_run(context, batch);
}

static bool take_stored(struct comparison *self, const struct row_hash *hashes, size_t count,
                        struct lade_error *err)
{
    self->difference->stored_rows += count;
    for (size_t row = 0; row < count; row++) {
        struct row_hash leaving = hashes[row];

        hash_window_prefetch(&self->window, hashes, count, row);
        if (self->cancels && !hash_window_add(&self->window, &hashes[row], &leaving))
            continue;
        if (!set_aside(self, &leaving, STORED_ROW, err))
            return false;
    }
    return true;
}

static void stop_reading(struct comparison *self)
{
    workers_stop(self->readers);
    self->readers = NULL;
}

static bool read_stored(struct comparison *self, uint64_t up_to, struct lade_error *err)
{
    while (self->readers && self->difference->stored_rows < up_to) {
        struct delivery delivery;

        if (!workers_next(self->readers, &delivery, err))
            return false;
        bool ok = !delivery.batch || take_stored(self, delivery.result, delivery.batch->rows, err);

        batch_free(delivery.batch);
        if (delivery.is_end)
            stop_reading(self);
        if (!ok || !cancel_check(self->request.cancel, err))
            return false;
    }
    return true;
}

static void hash_new(const struct sink *sink, struct batch *batch)
{
    batch->encoded = row_hasher_run(&((const struct comparison *)sink)->of_new, batch);
}

static bool compare_batch(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    struct comparison *self = (struct comparison *)sink;
    const struct row_hash *hashes = batch->encoded;
    uint32_t *candidates = memory_new(batch->rows * sizeof *candidates);
    size_t count = 0;

    self->new_rows += batch->rows;
    bool ok = read_stored(self, self->new_rows + HASH_WINDOW_LEAD, err);

    for (uint32_t row = 0; ok && row < batch->rows; row++) {
        hash_window_prefetch(&self->window, hashes, batch->rows, row);
        if (hash_window_take(&self->window, &hashes[row]))
            continue;
        candidates[count++] = row;
        ok = set_aside(self, &hashes[row], self->candidate_count++, err);
    }
    if (ok && count && !self->candidates)
        ok = spool_create(&self->request.clause->write, NULL, NULL, &self->candidates, err);
    if (ok && count)
        ok = spool_add_rows(self->candidates, batch, candidates, count, err);
    free(candidates);
    return ok;
}

/* The unmatched rows of one key, as far as they have been read. */
struct key_group {
    struct hash key;
    uint64_t stored;
    struct hash stored_row;
    bool stored_rows_differ; /* among themselves: only in a key that is NULL */
    bool has_new;
    struct unmatched last_new;
};

static bool choose(struct comparison *self, uint64_t candidate, struct lade_error *err)
{
    const uint64_t place = htobe64(candidate);
    const struct text bytes = { (const char *)&place, sizeof place };

    return sorter_add(self->chosen, bytes, bytes, err);
}

static bool add_to_group(struct comparison *self, struct key_group *group,
                         const struct unmatched *row, struct lade_error *err)
{
    if (row->candidate == STORED_ROW) {
        assert(!group->has_new);
        group->stored_rows_differ |= group->stored && !hash_equal(group->stored_row, row->hash.row);
        group->stored_row = row->hash.row;
        group->stored++;
    } else if (self->has_keys) {
        /* Of several rows with one key, the last is the one that a write would leave. */
        self->difference->outranked += group->has_new;
        group->has_new = true;
        group->last_new = *row;
    } else if (group->stored) {
        group->stored--;
    } else {
        self->difference->counts.inserted++;
        return choose(self, row->candidate, err);
    }
    return true;
}

static bool judge_group(struct comparison *self, const struct key_group *group,
                        struct lade_error *err)
{
    struct difference *difference = self->difference;

    if (!group->has_new) {
        difference->counts.deleted += group->stored;
        return !group->stored || stale_rows_add(&difference->stale, group->key, group->stored, err);
    }
    if (!group->stored) {
        difference->counts.inserted++;
        return choose(self, group->last_new.candidate, err);
    }
    if (!group->stored_rows_differ && hash_equal(group->stored_row, group->last_new.hash.row))
        return true;
    difference->counts.updated++;
    if (self->request.clause->reconciling.replaces_rows &&
        !stale_rows_add(&difference->stale, group->key, group->stored, err))
        return false;
    return choose(self, group->last_new.candidate, err);
}

static bool judge_unmatched(struct comparison *self, struct lade_error *err)
{
    struct key_group group = { 0 };

    for (uint64_t count = 0;; count++) {
        struct unmatched row;
        struct text record;

        if (count % 4096 == 0 && !cancel_check(self->request.cancel, err))
            return false;
        if (!sorter_next(self->unmatched, &record, err))
            return false;
        if (!record.bytes)
            return judge_group(self, &group, err);
        memcpy(&row, record.bytes, sizeof row);
        if (!hash_equal(row.hash.key, group.key)) {
            if (!judge_group(self, &group, err))
                return false;
            group = (struct key_group){ .key = row.hash.key };
        }
        if (!add_to_group(self, &group, &row, err))
            return false;
    }
}

/* Copies the chosen candidates to a spool of their own. */
struct chooser {
    struct sink base;
    struct sorter *chosen;
    struct spool *out;
    uint64_t place, next_chosen;
};

static bool find_next_chosen(struct chooser *self, struct lade_error *err)
{
    uint64_t place = UINT64_MAX;
    struct text record;

    if (!sorter_next(self->chosen, &record, err))
        return false;
    if (record.bytes)
        memcpy(&place, record.bytes, sizeof place);
    self->next_chosen = be64toh(place);
    return true;
}

static bool copy_chosen(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    struct chooser *self = (struct chooser *)sink;
    uint32_t *rows = memory_new(batch->rows * sizeof *rows);
    size_t count = 0;
    bool ok = true;

    while (ok && self->next_chosen < self->place + batch->rows) {
        rows[count++] = (uint32_t)(self->next_chosen - self->place);
        ok = find_next_chosen(self, err);
    }
    self->place += batch->rows;
    if (ok && count)
        ok = spool_add_rows(self->out, batch, rows, count, err);
    free(rows);
    return ok;
}

static bool keep_chosen(struct comparison *self, uint64_t count, struct lade_error *err)
{
    static const struct sink_methods methods = { .write = copy_chosen };
    struct difference *difference = self->difference;
    struct chooser chooser = { { &methods }, .chosen = self->chosen };

    if (!sink_finish(spool_sink(self->candidates), err))
        return false;
    if (count == self->candidate_count) {
        difference->rows = self->candidates;
        self->candidates = NULL;
        return true;
    }
    if (!spool_create(&self->request.clause->write, NULL, NULL, &difference->rows, err))
        return false;
    chooser.out = difference->rows;
    if (!find_next_chosen(&chooser, err))
        return false;
    if (!spool_drain(self->candidates, &chooser.base, self->request.cancel, err))
        return false;
    assert(chooser.next_chosen == UINT64_MAX);
    return sink_finish(spool_sink(difference->rows), err);
}

static bool finish_comparison(struct sink *sink, struct lade_error *err)
{
    struct comparison *self = (struct comparison *)sink;
    struct change_counts *counts = &self->difference->counts;

    if (!read_stored(self, UINT64_MAX, err))
        return false;
    for (struct row_hash hash; hash_window_pop(&self->window, &hash);)
        if (!set_aside(self, &hash, STORED_ROW, err))
            return false;
    hash_window_free(&self->window);
    if (!judge_unmatched(self, err))
        return false;
    const uint64_t chosen = counts->inserted + counts->updated;

    assert(chosen <= self->candidate_count);
    counts->unchanged = self->new_rows - chosen;
    return !chosen || keep_chosen(self, chosen, err);
}

static void close_comparison(struct sink *sink)
{
    struct comparison *self = (struct comparison *)sink;

    stop_reading(self);
    feed_free(self->stored);
    hash_window_free(&self->window);
    sorter_free(self->unmatched);
    sorter_free(self->chosen);
    spool_close(self->candidates);
    arena_free(&self->arena);
    free(self);
}

static bool start_reading(struct comparison *self, struct lade_error *err)
{
    const struct comparison_request *request = &self->request;
    struct target *target = request->target;
    struct source *rows;

    self->of_stored = row_hasher_of_table(request->clause, request->stored, HASH_ROWS,
                                          request->zone, &self->arena);
    if (!target->methods->scan(target, &self->of_stored.scan, request->cancel, &rows, err))
        return false;
    self->stored = feed_of_source("the table", rows);
    return workers_start(self->stored, request->threads, hash_stored, &self->of_stored,
                         &self->readers, err);
}

bool comparison_open(const struct comparison_request *request, struct difference *difference,
                     struct sink **out, struct lade_error *err)
{
    static const struct sink_methods methods = { hash_new, compare_batch, finish_comparison,
                                                 close_comparison };
    const struct clause_plan *clause = request->clause;
    struct comparison *self = memory_new(sizeof *self);

    assert(!clause->write.deletes && clause->write.sequence == NOT_FOUND);
    *self = (struct comparison){ { &methods }, *request, .difference = difference };
    self->of_new = row_hasher_of_clause(clause, &self->arena);
    self->has_keys = clause->table.def->model == MODEL_UNIQUE;
    self->cancels = !self->has_keys ||
                    (clause->reconciling.keys_differ && table_keys_differ(clause->table.def));
    self->unmatched = sorter_new(UNMATCHED_SORTER_BYTES);
    self->chosen = sorter_new(CHOSEN_SORTER_BYTES);
    if (request->stored && !start_reading(self, err)) {
        close_comparison(&self->base);
        return false;
    }
    *out = &self->base;
    return true;
}

void difference_free(struct difference *difference)
{
    spool_close(difference->rows);
    difference->rows = NULL;
    stale_rows_free(&difference->stale);
}
