/* Writes rows: straight into their table, or where COPY cannot do that, into a stage. */
#include "targets/postgres/copier.h"
#include "targets/postgres/merge.h"
#include "targets/postgres/refusal.h"

struct writer {
    struct sink base;
    struct arena arena;
    struct table_traits traits;
    struct pg_columns all_columns;
    struct row_form form;
    struct row_form copied;    /* that of the latest batch, which may be text all the same */
    const char *statements[2]; /* the COPY in text, and in binary */
    struct copier copier;
    struct merge merge; /* its stage is NULL if rows go straight in */
    bool *has_nulls;
};

static void encode(const struct sink *sink, struct batch *batch)
{
    struct encoded_rows rows = encode_rows(&((const struct writer *)sink)->form, batch);

    batch->encoded = arena_copy(&batch->arena, &rows, sizeof rows);
}

static void stage_rows(struct writer *self, const struct batch *batch)
{
    const struct encoded_rows *rows = batch->encoded;
    struct buffer *out = &self->copier.held.bytes;

    note_null_keys(self->merge.base.request, batch, self->has_nulls);
    for (size_t row = 0, start = 0; row < batch->rows; start = rows->ends[row++]) {
        struct origin origin = origin_of_row(batch, row);
        const uint64_t extras[] = { self->merge.base.rows++, batch->deletes && batch->deletes[row],
                                    batch->input, origin.line };

        buffer_add(out, (struct text){ rows->bytes + start, rows->ends[row] - start });
        for (size_t i = 0; i < COUNT(extras); i++)
            encode_number(&self->copied, extras[i], out);
        encode_last_bytes(&self->copied, self->merge.base.may_reject ? origin.raw : TEXT(""), out);
        held_rows_note(&self->copier.held, batch->input, origin);
    }
}

static void copy_in_form(struct writer *self, bool is_binary)
{
    self->copied = self->form;
    self->copied.is_binary = is_binary;
    self->copier.sql = self->statements[is_binary];
}

static bool write_batch(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    struct writer *self = (struct writer *)sink;
    const struct encoded_rows *rows = batch->encoded;

    if (!batch->rows)
        return true;
    if (rows->is_binary != self->copied.is_binary) {
        if (!copier_flush(&self->copier, err))
            return false;
        copy_in_form(self, rows->is_binary);
    }
    if (self->merge.base.stage)
        stage_rows(self, batch);
    else
        held_rows_add_batch(&self->copier.held, batch, rows->bytes, rows->ends);
    return copier_send(&self->copier, err);
}

static bool finish(struct sink *sink, struct lade_error *err)
{
    struct writer *self = (struct writer *)sink;

    if (!copier_flush(&self->copier, err))
        return false;
    return !self->merge.base.rows || postgres_merge(&self->merge, err);
}

static void close_writer(struct sink *sink)
{
    struct writer *self = (struct writer *)sink;

    copier_close(&self->copier);
    arena_free(&self->arena);
    free(self);
}

/* A role that cannot have a stage may still add rows, whose parents must then come first. */
static bool needs_one_statement(const struct table_traits *traits)
{
    return traits->refers_to_itself && traits->can_stage;
}

/* Where rows must go in together, the merge finds the keys that are there much sooner. */
static bool needs_merge(const struct write_request *request, const struct table_traits *traits)
{
    return write_needs_merge(request,
                             needs_one_statement(traits) && traits->is_readable && !traits->rule);
}

/* COPY refuses row security and most views, passes over rules, and may take several statements. */
static bool takes_copy(const struct table_traits *traits)
{
    return !traits->has_row_security && !traits->is_view && !traits->insert_rule &&
           !needs_one_statement(traits);
}

/* Whether the table can refuse a row that lade has checked against its own definition. */
static bool may_reject(const struct writer *self)
{
    const struct write_request *request = self->copier.request;
    const struct table_def *table = request->table;

    for (size_t i = 0; i < request->column_count; i++) {
        const struct column_def *column = &table->columns.items[request->columns[i].index];

        if (column->declared || (self->form.columns[i]->not_null && !column->not_null))
            return true;
    }
    return table->foreign || self->traits.is_special || self->traits.has_constraints ||
           self->all_columns.count != table->columns.count ||
           request->on_conflict == CONFLICT_REJECT || request->new_key_reason;
}

static bool choose_form(struct writer *self, struct lade_error *err)
{
    const struct write_request *request = self->copier.request;
    const struct pg_column **columns =
        ARENA_ARRAY(&self->arena, const struct pg_column *, request->column_count);
    struct pg_columns *all = &self->all_columns;

    self->form = (struct row_form){ columns, request->column_count, .is_binary = true };
    if (!list_columns(self->copier.schema, request->table->name, &self->arena, all, err))
        return false;
    for (size_t i = 0; i < request->column_count; i++) {
        if (!find_column(all, request->table, request->columns[i].index, &columns[i], err))
            return false;
        self->form.is_binary &= can_encode_in_binary(
            columns[i], request->table->columns.items[request->columns[i].index].type);
    }
    return true;
}

static bool aim_at_stage(struct writer *self, bool merges, struct buffer *copy,
                         struct lade_error *err)
{
    struct schema *schema = self->copier.schema;
    const char *stage = arena_printf(&self->arena, "pg_temp.lade_stage_%u", ++schema->stages);
    struct buffer create = { 0 };

    self->has_nulls = ARENA_ARRAY(&self->arena, bool, self->form.count);
    self->form.extra_count = STAGE_EXTRA_COUNT;
    self->merge = (struct merge){ .schema = schema,
                                  .arena = &self->arena,
                                  .traits = &self->traits,
                                  .all_columns = &self->all_columns,
                                  .columns = self->form.columns };
    self->merge.base = (struct staged_merge){
        .request = self->copier.request,
        .table = schema_qualify(schema, self->copier.request->table->name, &self->arena),
        .stage = stage,
        .tombstones = arena_printf(&self->arena, "%s.lade_tombstones", schema->quoted),
        .has_nulls = self->has_nulls,
        .only_inserts = !merges,
        .may_reject = may_reject(self),
        .keys_may_repeat = self->traits.has_children,
        .may_hide_rows = self->traits.may_hide_rows,
        .refers_to_itself = self->traits.refers_to_itself,
    };
    buffer_add_string(copy, stage);
    buffer_printf(&create, "CREATE TEMPORARY TABLE %s (", stage);
    for (size_t i = 0; i < self->form.count; i++)
        buffer_printf(&create, "c%zu %s, ", i, self->form.columns[i]->declared);
    buffer_printf(
        &create,
        STAGE_EXTRAS
        ") ON COMMIT DROP; CREATE TEMPORARY TABLE %s_refused"
        " (place bigint, verdict text, input bigint, line bigint, raw bytea) ON COMMIT DROP",
        stage);
    return schema_run_verbatim(schema, buffer_finish(&create, &self->arena).bytes, NONE, NULL,
                               err) ||
           (err->code == ERROR_IO &&
            error_hint(err, "These rows go through a temporary table, so the role needs the right "
                            "TEMPORARY on the database."));
}

static bool aim_at_table(struct writer *self, struct buffer *copy, struct lade_error *err)
{
    const struct table_def *table = self->copier.request->table;
    const char *name = schema_qualify(self->copier.schema, table->name, &self->arena);

    buffer_add_string(copy, name);
    for (size_t i = 0; i < self->form.count; i++)
        buffer_printf(copy, "%s%s", i ? ", " : " (",
                      quoted_name(&self->arena, self->form.columns[i]->name));
    buffer_add_char(copy, ')');
    return list_key_constraints(self->copier.schema, table, &self->arena,
                                &self->copier.key_constraints, err);
}

/* The server takes no rules in a statement that changes a table in several ways. */
static bool check_writable(const struct write_request *request, const struct table_traits *traits,
                           struct lade_error *err)
{
    if (!traits->rule || !needs_merge(request, traits))
        return true;
    error_set(err, ERROR_UNSUPPORTED,
              "keys cannot be merged into \"%s\", which has the rule \"%s\"", request->table->name,
              traits->rule);
    return error_hint(err, "With \"on_conflict\"=\"reject\", rows for new keys can be added.");
}

bool postgres_check_write(struct target *target, const struct write_request *request,
                          struct lade_error *err)
{
    struct arena arena = { 0 };
    struct table_traits traits;
    bool ok = traits_find((struct schema *)target, request->table, &arena, &traits, err) &&
              check_writable(request, &traits, err);

    arena_free(&arena);
    return ok;
}

static bool aim(struct writer *self, struct buffer *copy, struct lade_error *err)
{
    const struct write_request *request = self->copier.request;

    if (!traits_find(self->copier.schema, request->table, &self->arena, &self->traits, err))
        return false;
    if (!check_writable(request, &self->traits, err))
        return false;
    bool merges = needs_merge(request, &self->traits);

    if (merges || !takes_copy(&self->traits))
        return aim_at_stage(self, merges, copy, err);
    return aim_at_table(self, copy, err);
}

bool postgres_write(struct txn *txn, const struct write_request *request, struct sink **out,
                    struct lade_error *err)
{
    static const struct sink_methods methods = { encode, write_batch, finish, close_writer };
    struct writer *self = memory_new(sizeof *self);
    struct buffer copy = { 0 };

    self->base.methods = &methods;
    self->copier = (struct copier){ schema_of(txn), request, .form = &self->copied };
    buffer_add_string(&copy, "COPY ");
    bool ok = choose_form(self, err) && aim(self, &copy, err);

    for (size_t i = 0; i < COUNT(self->statements); i++)
        self->statements[i] = arena_printf(&self->arena, "%s FROM STDIN (FORMAT %s)",
                                           buffer_string(&copy), i ? "binary" : "text");
    buffer_free(&copy);
    copy_in_form(self, self->form.is_binary);
    if (ok)
        *out = &self->base;
    else
        close_writer(&self->base);
    return ok;
}
