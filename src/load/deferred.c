/*
 * All rows are written behind a savepoint, and then the constraints are checked. If a foreign key
 * fails, the target lists the keys that dangle, and the next attempt goes without the rows that
 * refer to them. That may leave other rows without their parent, so it can take several attempts.
 */
#include "load/deferred.h"

#include <assert.h>
#include <endian.h>

#include "base/sorter.h"
#include "load/dangling.h"
#include "load/writing.h"
#include "types/packing.h"

#define REJECT_SORTER_BYTES MiB
/* The search is given up once it has gone past both. */
#define MOST_ATTEMPTS 16
#define MOST_ROWS_WRITTEN 20000000

/* What the attempts have in common, for one write. */
struct retried_write {
    struct spooled_write *write;
    struct write_request request; /* the write's, with callbacks that lead here */
    struct conflict_counts conflicts;
    struct dangling_keys dangling[2]; /* for SIDE_CHILD and SIDE_PARENT */
    bool has_failed;                  /* to keep a reject */
    struct lade_error failure;
};

struct search {
    struct txn *txn;
    const struct deferred_methods *methods;
    const struct cancel *cancel;
    struct retried_write *writes;
    size_t count;
    bool is_immediate; /* the constraints that allow it are tested with each statement */
    uint64_t attempts, rows_written;
};

/* Only a row that deletes can be blamed for a parent that is missing. */
static bool can_blame_rows(const struct write_request *request, const struct constraint *constraint)
{
    return constraint->side != SIDE_PARENT || request->deletes;
}

bool deferred_find(struct txn *txn, struct spooled_write *writes, size_t count, struct arena *arena,
                   bool *found, struct lade_error *err)
{
    *found = false;
    for (struct spooled_write *write = writes; txn->methods->deferred && count--; write++) {
        struct constraints all = { 0 };

        if (!txn->methods->deferred->list(txn, write->request.table, arena, &all, err))
            return false;
        for (size_t i = 0; i < all.count; i++) {
            if (!can_blame_rows(&write->request, &all.items[i]))
                continue;
            *LIST_PUSH(arena, &write->constraints) = all.items[i];
            *found |= all.items[i].is_deferred;
        }
    }
    return true;
}

static void pack_text(struct buffer *out, struct text text)
{
    struct value value = { .text = text, .valid = text.bytes != NULL };

    pack_value(out, type_of(TYPE_STRING), &value, FAULT_NONE);
}

static void pack_string(struct buffer *out, const char *string)
{
    pack_text(out, string ? text_of(string) : (struct text){ 0 });
}

/* It ends in a NUL. */
static struct text unpack_text(const char **packed, struct arena *arena)
{
    struct value value;

    unpack_value(packed, type_of(TYPE_STRING), arena, &value);
    return value.valid ? arena_text(arena, value.text) : (struct text){ 0 };
}

static void keep_reject(void *context, size_t input, const struct reject *reject)
{
    struct retried_write *self = context;
    const uint64_t order[] = { htobe64(input), htobe64(reject->origin.line) };
    struct buffer record = { 0 };

    pack_integer(&record, input);
    pack_integer(&record, reject->origin.line);
    pack_text(&record, reject->origin.raw);
    pack_string(&record, reject->column);
    pack_text(&record, reject->value);
    pack_string(&record, reject->reason);
    pack_string(&record, reject->hint);
    if (!self->has_failed)
        self->has_failed =
            !sorter_add(self->write->rejects, (struct text){ (const char *)order, sizeof order },
                        buffer_text(&record), &self->failure);
    buffer_free(&record);
}

bool deferred_pass_on_rejects(struct spooled_write *write, const struct cancel *cancel,
                              struct lade_error *err)
{
    for (struct text record;
         cancel_check(cancel, err) && sorter_next(write->rejects, &record, err);) {
        const char *packed = record.bytes;
        struct arena arena = { 0 };
        struct reject reject;

        if (!packed)
            return true;
        size_t input = (size_t)unpack_integer(&packed);

        reject.origin.line = (uint64_t)unpack_integer(&packed);
        reject.origin.raw = unpack_text(&packed, &arena);
        reject.column = unpack_text(&packed, &arena).bytes;
        reject.value = unpack_text(&packed, &arena);
        reject.reason = unpack_text(&packed, &arena).bytes;
        reject.hint = unpack_text(&packed, &arena).bytes;
        write->request.reject(write->request.context, input, &reject);
        arena_free(&arena);
    }
    return false;
}

static void locate(void *context, size_t input, uint64_t line, struct lade_error *err)
{
    const struct write_request *request = &((struct retried_write *)context)->write->request;

    request->locate(request->context, input, line, err);
}

static void watch_for_dangling(void *context, struct sink **sink)
{
    struct retried_write *self = context;

    dangling_wrap(&self->dangling[SIDE_CHILD], sink);
    dangling_wrap(&self->dangling[SIDE_PARENT], sink);
}

static bool write_one(struct search *search, struct retried_write *self, struct lade_error *err)
{
    struct spooled_write *write = self->write;
    const struct table_write attempt = { search->txn,    &self->request,     write->clause,
                                         search->cancel, watch_for_dangling, self };

    sorter_free(write->rejects);
    write->rejects = sorter_new(REJECT_SORTER_BYTES);
    self->conflicts = (struct conflict_counts){ 0 };
    bool ok = table_write_spool(&attempt, write->spool, err);

    search->rows_written += spool_count_rows(write->spool);
    if (ok && self->has_failed)
        *err = self->failure;
    return ok && !self->has_failed;
}

/* A foreign key may be waiting for a later row of its own table, or for a later write. */
static bool can_be_immediate(const struct search *search, const struct constraint *constraint)
{
    if (!constraint->name)
        return false;
    return constraint->side == SIDE_NONE || (search->count == 1 && !constraint->refers_to_itself);
}

static bool attempt(struct search *search, struct lade_error *err)
{
    search->attempts++;
    if (!search->methods->savepoint(search->txn, SAVEPOINT_SET, err))
        return false;
    for (size_t i = 0; i < search->count; i++) {
        const struct constraints *constraints = &search->writes[i].write->constraints;

        for (size_t c = 0; c < constraints->count; c++) {
            const struct constraint *constraint = &constraints->items[c];
            bool is_immediate = search->is_immediate && can_be_immediate(search, constraint);

            if (!search->methods->set_timing(search->txn, constraint, is_immediate, err))
                return false;
        }
    }
    for (size_t i = 0; i < search->count; i++)
        if (!write_one(search, &search->writes[i], err))
            return false;
    return true;
}

static bool collect_keys(struct search *search, enum constraint_side side, bool *has_learnt,
                         struct lade_error *err)
{
    for (size_t i = 0; i < search->count; i++) {
        struct dangling_keys *keys = &search->writes[i].dangling[side];
        size_t known = keys->count;

        if (!dangling_collect(keys, search->txn, err))
            return false;
        *has_learnt |= keys->count > known;
    }
    return true;
}

static bool turn_immediate(struct search *search)
{
    if (search->is_immediate)
        return false;
    for (size_t i = 0; i < search->count; i++) {
        const struct constraints *constraints = &search->writes[i].write->constraints;

        for (size_t c = 0; c < constraints->count; c++)
            search->is_immediate |= can_be_immediate(search, &constraints->items[c]);
    }
    return search->is_immediate;
}

/*
 * After a violation: finds what the next attempt can do better. A delete is blamed only if its key
 * dangles without the load's own rows that refer to it. Once it is rejected, those are sound again.
 */
static bool learn(struct search *search, bool *has_learnt, struct lade_error *err)
{
    *has_learnt = false;
    if (search->attempts >= MOST_ATTEMPTS && search->rows_written >= MOST_ROWS_WRITTEN)
        return true;
    if (!collect_keys(search, SIDE_CHILD, has_learnt, err))
        return false;
    if (*has_learnt)
        return true;
    if (!collect_keys(search, SIDE_PARENT, has_learnt, err))
        return false;
    for (size_t i = 0; *has_learnt && i < search->count; i++)
        dangling_clear(&search->writes[i].dangling[SIDE_CHILD]);
    if (!*has_learnt)
        *has_learnt = turn_immediate(search);
    return true;
}

static bool run_search(struct search *search, struct lade_error *err)
{
    while (attempt(search, err)) {
        bool has_learnt;

        if (search->methods->check(search->txn, err))
            return search->methods->savepoint(search->txn, SAVEPOINT_RELEASE, err);
        if (err->code != ERROR_DATA || !learn(search, &has_learnt, err) || !has_learnt)
            return false;
        if (!search->methods->savepoint(search->txn, SAVEPOINT_ROLL_BACK, err))
            return false;
    }
    return false;
}

bool deferred_write(struct txn *txn, struct spooled_write *writes, size_t count,
                    const struct cancel *cancel, struct lade_error *err)
{
    struct search search = { txn, txn->methods->deferred, cancel,
                             memory_new(count * sizeof *search.writes), .count = count };

    for (size_t i = 0; i < count; i++) {
        struct retried_write *self = &search.writes[i];

        assert(writes[i].spool && writes[i].request.reject && writes[i].request.conflicts);
        self->write = &writes[i];
        self->request = writes[i].request;
        self->request.reject = keep_reject;
        self->request.locate = locate;
        self->request.context = self;
        self->request.conflicts = &self->conflicts;
        for (enum constraint_side side = SIDE_CHILD; side <= SIDE_PARENT; side++)
            self->dangling[side] =
                (struct dangling_keys){ &self->request, &writes[i].constraints, .side = side };
    }
    bool ok = run_search(&search, err);

    for (size_t i = 0; i < count; i++) {
        if (ok)
            conflict_counts_add(writes[i].request.conflicts, &search.writes[i].conflicts);
        dangling_clear(&search.writes[i].dangling[SIDE_CHILD]);
        dangling_clear(&search.writes[i].dangling[SIDE_PARENT]);
    }
    free(search.writes);
    return ok;
}

void deferred_free(struct spooled_write *write)
{
    sorter_free(write->rejects);
}

bool deferred_check(struct txn *txn, struct lade_error *err)
{
    return !txn->methods->deferred || txn->methods->deferred->check(txn, err);
}
