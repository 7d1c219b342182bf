#include "targets/dry_run.h"

#include <search.h>
#include <strings.h>

enum change_kind {
    CHANGE_CREATE = 1 << 0,
    CHANGE_REDEFINE = 1 << 1,
    CHANGE_DROP = 1 << 2,
    CHANGE_TRUNCATE = 1 << 3,
    CHANGE_POSITION = 1 << 4,
    CHANGE_LABEL = 1 << 5,
    CHANGE_FILE = 1 << 6,
    CHANGE_NO_FILES = 1 << 7,
    CHANGE_DELETE = 1 << 8,
    CHANGE_ROWS = 1 << 9,     /* that a scan does not show: written, or hidden by an ALTER */
    CHANGE_UNKNOWN = 1 << 10, /* by SQL of the database's own */
};

#define CHANGES_OF_DEFINITION (CHANGE_CREATE | CHANGE_REDEFINE | CHANGE_DROP)
#define CHANGES_THAT_EMPTY (CHANGE_CREATE | CHANGE_TRUNCATE)
#define CHANGES_THAT_REMOVE_ROWS (CHANGES_THAT_EMPTY | CHANGE_DROP | CHANGE_DELETE)

struct change {
    enum change_kind kind;
    const char *name; /* of the table or label */
    const char *definition;
    struct position position;  /* has no bytes if it is forgotten */
    struct label_record label; /* has no label if it is forgotten; with no name, all are */
    struct ledger_entry file;  /* has no version if it is forgotten */
};

/* The log is read from its end, and rolling back cuts it. */
struct dry_run {
    struct target base;
    struct target_methods methods;
    struct target *real;
    struct txn txn;
    struct arena arena;
    struct {
        struct change *items;
        size_t count;
    } log;
    size_t committed; /* how much of the log */
};

static struct dry_run *dry_run_of(struct txn *txn)
{
    return (struct dry_run *)txn->target;
}

static struct change *log_change(struct txn *txn, enum change_kind kind, const char *name)
{
    struct dry_run *self = dry_run_of(txn);
    struct change *change = LIST_PUSH(&self->arena, &self->log);

    *change = (struct change){ .kind = kind, .name = arena_string(&self->arena, name) };
    return change;
}

/* The table's last change of one of the `kinds` among the first `count`, or NULL. */
static const struct change *last_change(const struct dry_run *self, size_t count, const char *table,
                                        unsigned kinds)
{
    while (count--) {
        const struct change *change = &self->log.items[count];

        if ((change->kind & kinds) && strcasecmp(change->name, table) == 0)
            return change;
    }
    return NULL;
}

static bool list_tables(struct target *target, struct arena *arena, struct names *out,
                        struct lade_error *err)
{
    struct dry_run *self = (struct dry_run *)target;
    struct names real = { 0 };

    if (self->real && !self->real->methods->list_tables(self->real, arena, &real, err))
        return false;
    *out = (struct names){ 0 };
    for (size_t i = 0; i < real.count; i++) {
        if (!last_change(self, self->log.count, real.items[i], CHANGES_OF_DEFINITION))
            *LIST_PUSH(arena, out) = real.items[i];
    }
    for (size_t i = 0; i < self->log.count; i++) {
        const struct change *change = &self->log.items[i];

        if (change->definition &&
            change == last_change(self, self->log.count, change->name, CHANGES_OF_DEFINITION))
            *LIST_PUSH(arena, out) = arena_string(arena, change->name);
    }
    names_sort(out);
    return true;
}

static bool find_table(struct target *target, const char *name, struct arena *arena,
                       struct stored_table *out, struct lade_error *err)
{
    struct dry_run *self = (struct dry_run *)target;
    const struct change *change = last_change(self, self->log.count, name, CHANGES_OF_DEFINITION);

    if (!change && self->real)
        return self->real->methods->find_table(self->real, name, arena, out, err);
    *out = (struct stored_table){ .definition =
                                      change ? arena_string(arena, change->definition) : NULL };
    return true;
}

static void hint_table(struct target *target, const char *name, struct lade_error *err)
{
    struct target *real = ((struct dry_run *)target)->real;

    if (real && real->methods->hint_table)
        real->methods->hint_table(real, name, err);
}

static bool list_views(struct target *target, struct arena *arena, struct names *out,
                       struct lade_error *err)
{
    struct target *real = ((struct dry_run *)target)->real;

    *out = (struct names){ 0 };
    return !real || !real->methods->list_views || real->methods->list_views(real, arena, out, err);
}

static bool choose_type(struct target *target, const struct column_origin *origin,
                        struct arena *arena, struct column_def *copy, struct lade_error *err)
{
    struct target *real = ((struct dry_run *)target)->real;

    return !real || !real->methods->choose_type ||
           real->methods->choose_type(real, origin, arena, copy, err);
}

static bool widen_own_types(struct target *target, struct table_def *table,
                            const struct cancel *cancel, struct lade_error *err)
{
    struct dry_run *self = (struct dry_run *)target;

    return last_change(self, self->log.count, table->name, CHANGES_THAT_EMPTY) ||
           self->real->methods->widen_own_types(self->real, table, cancel, err);
}

static bool survey(struct target *target, struct table_def *table, bool widens,
                   const struct cancel *cancel, struct lade_error *err)
{
    struct dry_run *self = (struct dry_run *)target;

    return last_change(self, self->log.count, table->name, CHANGES_THAT_EMPTY) ||
           self->real->methods->survey(self->real, table, widens, cancel, err);
}

/* Those whose own rows the dry run has removed no longer count. */
static bool list_referrers(struct target *target, const struct table_def *table,
                           struct arena *arena, struct referrers *out, struct lade_error *err)
{
    struct dry_run *self = (struct dry_run *)target;
    struct referrers real = { 0 };

    *out = (struct referrers){ 0 };
    if (!self->real || !self->real->methods->list_referrers ||
        last_change(self, self->log.count, table->name, CHANGES_THAT_EMPTY))
        return true;
    if (!self->real->methods->list_referrers(self->real, table, arena, &real, err))
        return false;
    for (size_t i = 0; i < real.count; i++)
        if (!last_change(self, self->log.count, real.items[i].table, CHANGES_THAT_REMOVE_ROWS))
            *LIST_PUSH(arena, out) = real.items[i];
    return true;
}

static struct label_record copy_label(const struct label_record *record, struct arena *arena)
{
    struct label_record copy = *record;

    copy.label = arena_string(arena, record->label);
    copy.attempt = arena_string(arena, record->attempt);
    copy.digest = arena_string(arena, record->digest);
    return copy;
}

static bool find_label(struct target *target, const char *label, struct arena *arena,
                       struct label_record *out, struct lade_error *err)
{
    struct dry_run *self = (struct dry_run *)target;

    for (size_t i = self->log.count; i--;) {
        const struct change *change = &self->log.items[i];

        if (change->kind == CHANGE_LABEL && (!*change->name || strcmp(change->name, label) == 0)) {
            *out = copy_label(&change->label, arena);
            return true;
        }
    }
    *out = (struct label_record){ 0 };
    return !self->real || self->real->records->find_label(self->real, label, arena, out, err);
}

/* As the log names whoever has a position. */
static const char *owner_of(const char *table)
{
    return table ? table : "";
}

/* Whether the position has not been seen before. The caller goes from the latest to the earliest.
 */
static bool decide(struct names *decided, const char *name, struct arena *arena)
{
    for (size_t i = 0; i < decided->count; i++)
        if (strcmp(decided->items[i], name) == 0)
            return false;
    *LIST_PUSH(arena, decided) = name;
    return true;
}

static bool find_positions(struct target *target, const struct position_query *query,
                           struct arena *arena, struct positions *out, struct lade_error *err)
{
    struct dry_run *self = (struct dry_run *)target;
    struct positions real = { 0 };
    struct names decided = { 0 };
    const struct change *change;

    for (size_t count = self->log.count;
         (change = last_change(self, count, owner_of(query->table), CHANGE_POSITION | CHANGE_DROP));
         count = (size_t)(change - self->log.items)) {
        const struct position *logged = &change->position;

        if (change->kind == CHANGE_DROP)
            return true;
        bool is_named = query->is_prefix
                            ? text_starts_with(text_of(logged->name), text_of(query->name))
                            : strcmp(logged->name, query->name) == 0;

        if (is_named && decide(&decided, logged->name, arena) && logged->value.bytes)
            *LIST_PUSH(arena, out) =
                (struct position){ query->table, arena_string(arena, logged->name),
                                   arena_text(arena, logged->value) };
    }
    if (self->real && !self->real->records->find_positions(self->real, query, arena, &real, err))
        return false;
    for (size_t i = 0; i < real.count; i++)
        if (decide(&decided, real.items[i].name, arena))
            *LIST_PUSH(arena, out) = real.items[i];
    return true;
}

/* The log is read from its end, so the first entry that is offered for a file is its last. */
struct ledger_view {
    const struct ledger_scan *scan;
    void *decided; /* a tree of URLs */
};

static int compare_urls(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void keep_url(void *url)
{
    (void)url;
}

static void visit_if_undecided(void *context, const struct ledger_entry *entry)
{
    const struct ledger_view *view = context;

    if (entry->version && !tfind(entry->url, &view->decided, compare_urls))
        view->scan->visit(view->scan->context, entry);
}

/* Nothing in a dry run scans by label. */
static bool scan_ledger(struct target *target, const struct ledger_scan *scan,
                        struct lade_error *err)
{
    struct dry_run *self = (struct dry_run *)target;
    struct ledger_view view = { .scan = scan };
    struct ledger_scan real = { scan->table, scan->prefix, NULL, visit_if_undecided, &view };
    const struct change *change;

    for (size_t count = self->log.count;
         (change =
              last_change(self, count, scan->table, CHANGE_FILE | CHANGE_NO_FILES | CHANGE_DROP)) &&
         change->kind == CHANGE_FILE;
         count = (size_t)(change - self->log.items)) {
        if (text_starts_with(text_of(change->file.url), text_of(scan->prefix)))
            visit_if_undecided(&view, &change->file);
        tsearch(change->file.url, &view.decided, compare_urls);
    }
    bool ok = change || !self->real || self->real->records->scan_ledger(self->real, &real, err);

    tdestroy(view.decided, keep_url);
    return ok;
}

static bool next_of_nothing(struct source *source, struct batch **out, struct lade_error *err)
{
    (void)source, (void)err;
    *out = NULL;
    return true;
}

static void close_nothing(struct source *source)
{
    free(source->columns.items);
    free(source);
}

/* Of the table as the first `count` changes left it. */
static bool scan_after(struct dry_run *self, size_t count, const struct scan_request *request,
                       const struct cancel *cancel, struct source **out, struct lade_error *err)
{
    static const struct source_methods nothing = { .next = next_of_nothing,
                                                   .close = close_nothing };

    if (self->real && !last_change(self, count, request->table->name, CHANGES_THAT_EMPTY))
        return self->real->methods->scan(self->real, request, cancel, out, err);

    struct fields columns = { memory_new(request->column_count * sizeof(struct field)), 0 };

    for (; columns.count < request->column_count; columns.count++) {
        const struct column_def *column =
            &request->table->columns.items[request->columns[columns.count]];

        columns.items[columns.count] = (struct field){ column->name, column->type };
    }
    *out = memory_new(sizeof **out);
    **out = (struct source){ &nothing, columns };
    return true;
}

static bool scan(struct target *target, const struct scan_request *request,
                 const struct cancel *cancel, struct source **out, struct lade_error *err)
{
    struct dry_run *self = (struct dry_run *)target;

    return scan_after(self, self->committed, request, cancel, out, err);
}

static bool begin_snapshot(struct target *target, const struct names *tables,
                           const struct cancel *cancel, struct lade_error *err)
{
    struct dry_run *self = (struct dry_run *)target;
    struct names real = { 0 };

    for (size_t i = 0; i < tables->count; i++)
        if (!last_change(self, self->log.count, tables->items[i], CHANGE_CREATE))
            *LIST_PUSH(&self->arena, &real) = tables->items[i];
    return self->real->methods->begin_snapshot(self->real, &real, cancel, err);
}

static void end_snapshot(struct target *target)
{
    struct target *real = ((struct dry_run *)target)->real;

    real->methods->end_snapshot(real);
}

static bool list_uncarried(struct target *target, const struct table_def *table,
                           struct arena *arena, struct names *out, struct lade_error *err)
{
    struct dry_run *self = (struct dry_run *)target;
    struct target *real = self->real;

    if (!real || last_change(self, self->log.count, table->name, CHANGE_CREATE))
        return true;
    return !real->methods->list_uncarried ||
           real->methods->list_uncarried(real, table, arena, out, err);
}

static bool finish_label(struct txn *txn, const struct label_record *record, struct lade_error *err)
{
    (void)err;
    log_change(txn, CHANGE_LABEL, record->label)->label =
        copy_label(record, &dry_run_of(txn)->arena);
    return true;
}

static bool claim_label(struct txn *txn, const struct label_record *record, struct lade_error *err)
{
    struct label_record found;

    if (!find_label(txn->target, record->label, &dry_run_of(txn)->arena, &found, err))
        return false;
    return found.label ? error_label_used(err, record->label) : finish_label(txn, record, err);
}

static bool forget_labels(struct txn *txn, const char *label, struct lade_error *err)
{
    (void)err;
    log_change(txn, CHANGE_LABEL, label ? label : "");
    return true;
}

static bool hold_records(struct txn *txn, const char *table, struct lade_error *err)
{
    (void)txn, (void)table, (void)err;
    return true;
}

static bool hold_table(struct txn *txn, const struct table_def *table, bool alone,
                       struct lade_error *err)
{
    (void)alone;
    return hold_records(txn, table->name, err);
}

static bool record_files(struct txn *txn, const struct ledger_entry *entries, size_t count,
                         struct lade_error *err)
{
    (void)err;
    for (size_t i = 0; i < count; i++)
        log_change(txn, CHANGE_FILE, entries[i].table)->file =
            ledger_entry_copy(&entries[i], &dry_run_of(txn)->arena);
    return true;
}

static bool forget_files(struct txn *txn, const char *table, const struct names *urls,
                         struct lade_error *err)
{
    if (!urls)
        log_change(txn, CHANGE_NO_FILES, table);
    for (size_t i = 0; urls && i < urls->count; i++)
        record_files(txn, &(struct ledger_entry){ .table = table, .url = urls->items[i] }, 1, err);
    return true;
}

static void log_definition(struct txn *txn, enum change_kind kind, const char *table,
                           const char *definition)
{
    log_change(txn, kind, table)->definition = arena_string(&dry_run_of(txn)->arena, definition);
}

static bool create_table(struct txn *txn, const struct table_def *table, const char *definition,
                         struct lade_error *err)
{
    (void)err;
    log_definition(txn, CHANGE_CREATE, table->name, definition);
    return true;
}

/*
 * The real target, if its word on a change to the table holds: the table is still the real one, and
 * none was dropped that could have been in the way.
 */
static struct target *judge_of(struct txn *txn, const char *table)
{
    const struct dry_run *self = dry_run_of(txn);

    for (size_t i = 0; i < self->log.count; i++)
        if (self->log.items[i].kind == CHANGE_DROP)
            return NULL;
    return last_change(self, self->log.count, table, CHANGE_CREATE) ? NULL : self->real;
}

/* The real rows have other columns from here on, so the table counts as empty. */
static bool alter_table(struct txn *txn, const struct schema_change *change, struct lade_error *err)
{
    struct target *judge = judge_of(txn, change->before->name);

    if (judge && judge->methods->check_alter && !judge->methods->check_alter(judge, change, err))
        return false;
    log_definition(txn, change->steps.count ? CHANGE_CREATE : CHANGE_REDEFINE, change->before->name,
                   change->definition);
    if (change->steps.count)
        log_change(txn, CHANGE_ROWS, change->before->name);
    return true;
}

static bool truncate_table(struct txn *txn, const struct table_def *table, enum removal removal,
                           struct lade_error *err)
{
    struct target *judge = judge_of(txn, table->name);

    if (judge && judge->methods->check_removal &&
        !judge->methods->check_removal(judge, table, removal, err))
        return false;
    log_change(txn, removal == REMOVE_FOR_DROP ? CHANGE_DROP : CHANGE_TRUNCATE, table->name);
    return true;
}

static bool drop_table(struct txn *txn, const struct table_def *table, struct lade_error *err)
{
    return truncate_table(txn, table, REMOVE_FOR_DROP, err);
}

static bool put_position(struct txn *txn, const struct position *position, struct lade_error *err)
{
    struct change *change = log_change(txn, CHANGE_POSITION, owner_of(position->table));
    struct arena *arena = &dry_run_of(txn)->arena;

    (void)err;
    change->position.name = arena_string(arena, position->name);
    if (position->value.bytes)
        change->position.value = arena_text(arena, position->value);
    return true;
}

/* Counts the rows that would go. Later scans still see them. */
static bool delete_rows(struct txn *txn, const struct delete_request *request, uint64_t *deleted,
                        struct lade_error *err)
{
    struct dry_run *self = dry_run_of(txn);
    struct source *source = NULL;
    struct target *judge = judge_of(txn, request->scan.table->name);
    struct batch *batch;

    if (judge && judge->methods->check_delete &&
        !judge->methods->check_delete(judge, request->scan.table, err))
        return false;
    bool ok = scan_after(self, self->log.count, &request->scan, NULL, &source, err);

    while (ok && (ok = source->methods->next(source, &batch, err)) && batch) {
        bool *doomed = ARENA_ARRAY(&batch->arena, bool, batch->rows);

        ok = request->pick(request->context, batch, doomed, err);
        for (size_t row = 0; row < batch->rows; row++)
            *deleted += doomed[row];
        batch_free(batch);
    }
    source_close(source);
    log_change(txn, CHANGE_DELETE, request->scan.table->name);
    return ok;
}

static bool discard(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    (void)sink, (void)batch, (void)err;
    return true;
}

static void close_sink(struct sink *sink)
{
    free(sink);
}

static bool open_sink(struct txn *txn, const struct write_request *request, struct sink **out,
                      struct lade_error *err)
{
    static const struct sink_methods discarding = { .write = discard, .close = close_sink };
    struct target *judge = judge_of(txn, request->table->name);

    if (judge && judge->methods->check_write && !judge->methods->check_write(judge, request, err))
        return false;
    log_change(txn, CHANGE_ROWS, request->table->name);
    *out = memory_new(sizeof **out);
    (*out)->methods = &discarding;
    return true;
}

static bool commit(struct txn *txn, struct lade_error *err)
{
    (void)err;
    dry_run_of(txn)->committed = dry_run_of(txn)->log.count;
    return true;
}

static void roll_back(struct txn *txn)
{
    dry_run_of(txn)->log.count = dry_run_of(txn)->committed;
}

static bool begin(struct target *target, const struct cancel *cancel, struct txn **out,
                  struct lade_error *err)
{
    *out = &((struct dry_run *)target)->txn;
    return cancel_check(cancel, err);
}

/* It sees the real tables, and none of the changes. */
static bool query(struct target *target, const char *sql, const struct cancel *cancel,
                  struct source **out, struct lade_error *err)
{
    struct target *real = ((struct dry_run *)target)->real;

    if (!real)
        return error_set(err, ERROR_NOT_FOUND, "only a run can query a database that is new");
    return real->methods->query(real, sql, cancel, out, err);
}

static bool execute(struct target *target, const char *sql, const struct cancel *cancel,
                    struct lade_error *err)
{
    struct dry_run *self = (struct dry_run *)target;

    (void)sql;
    log_change(&self->txn, CHANGE_UNKNOWN, "");
    self->committed = self->log.count;
    return cancel_check(cancel, err);
}

static void close_dry_run(struct target *target)
{
    struct dry_run *self = (struct dry_run *)target;

    target_close(self->real);
    arena_free(&self->arena);
    free(self);
}

bool dry_run_is_outdated(const struct target *target, const struct table_def *table)
{
    const struct dry_run *self = (const struct dry_run *)target;
    const unsigned of_rows = CHANGE_ROWS | CHANGE_DELETE;

    if (target->methods->close != close_dry_run)
        return false;
    for (size_t i = self->committed; i--;) {
        const struct change *change = &self->log.items[i];

        if (change->kind == CHANGE_UNKNOWN)
            return true;
        /* A view may read any table, and the real one sees not even those that were emptied. */
        if (!table || table->is_view) {
            if (change->kind & (of_rows | CHANGES_THAT_REMOVE_ROWS))
                return true;
        } else if (change->kind & (of_rows | CHANGES_THAT_EMPTY) &&
                   strcasecmp(change->name, table->name) == 0) {
            return change->kind & of_rows;
        }
    }
    return false;
}

struct target *dry_run_new(struct target *real)
{
    static const struct target_methods target_methods = {
        .list_tables = list_tables,
        .list_views = list_views,
        .find_table = find_table,
        .hint_table = hint_table,
        .choose_type = choose_type,
        .list_referrers = list_referrers,
        .list_uncarried = list_uncarried,
        .scan = scan,
        .begin = begin,
        .close = close_dry_run,
    };
    static const struct record_methods record_methods = {
        .find_label = find_label,
        .claim_label = claim_label,
        .finish_label = finish_label,
        .forget_labels = forget_labels,
        .hold_records = hold_records,
        .scan_ledger = scan_ledger,
        .record_files = record_files,
        .forget_files = forget_files,
        .find_positions = find_positions,
        .put_position = put_position,
    };
    static const struct txn_methods txn_methods = {
        .hold_table = hold_table,
        .create_table = create_table,
        .drop_table = drop_table,
        .truncate_table = truncate_table,
        .alter_table = alter_table,
        .delete_rows = delete_rows,
        .write = open_sink,
        .commit = commit,
        .close = roll_back,
    };
    struct dry_run *self = memory_new(sizeof *self);

    self->methods = target_methods;
    self->methods.declare_type = real ? real->methods->declare_type : NULL;
    self->methods.check_name = real ? real->methods->check_name : NULL;
    self->methods.query = !real || real->methods->query ? query : NULL;
    self->methods.execute = !real || real->methods->execute ? execute : NULL;
    if (real && real->methods->begin_snapshot) {
        self->methods.begin_snapshot = begin_snapshot;
        self->methods.end_snapshot = end_snapshot;
    }
    self->methods.widen_own_types = real && real->methods->widen_own_types ? widen_own_types : NULL;
    self->methods.survey = real && real->methods->survey ? survey : NULL;
    self->base.methods = &self->methods;
    self->base.records = &record_methods;
    self->real = real;
    self->txn = (struct txn){ &txn_methods, &self->base };
    return &self->base;
}
