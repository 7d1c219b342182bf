/* Writes rows: straight into their table, or where they must be merged or ordered, into a stage. */
#include "targets/mysql/bulk.h"
#include "targets/mysql/layout.h"
#include "targets/mysql/loader.h"
#include "targets/mysql/merge.h"
#include "targets/mysql/upsert.h"
#include "targets/mysql/writing.h"

struct writer {
    struct sink base;
    struct arena arena;
    struct my_columns all_columns;
    struct my_form form;
    struct my_loader loader;
    struct my_merge merge; /* its stage is NULL if rows go straight in */
    const char *upsert;    /* what then follows them, if they may meet stored keys */
    bool *has_nulls;
};

static void encode(const struct sink *sink, struct batch *batch)
{
    const struct my_form *form = &((const struct writer *)sink)->form;
    const struct my_rows rows = (form->is_bulk ? my_bulk_encode_rows : my_encode_rows)(form, batch);

    batch->encoded = arena_copy(&batch->arena, &rows, sizeof rows);
}

static bool stage_rows(struct writer *self, const struct batch *batch, struct lade_error *err)
{
    const struct my_rows *rows = batch->encoded;
    struct held_rows *held = &self->loader.held;

    note_null_keys(self->form.request, batch, self->has_nulls);
    for (size_t row = 0, start = 0; row < batch->rows; start = rows->ends[row++]) {
        const struct staged_row staged = { batch->input, origin_of_row(batch, row) };
        uint64_t origin;

        if (!my_keep_origin(&self->merge, &staged, &origin, err))
            return false;
        const uint64_t extras[] = { batch->deletes && batch->deletes[row], origin,
                                    self->merge.base.rows++ };

        buffer_add(&held->bytes, (struct text){ rows->bytes + start, rows->ends[row] - start });
        my_encode_extras(&self->form, extras, COUNT(extras), &held->bytes);
        held_rows_note(held, staged.input, staged.origin);
    }
    return true;
}

static bool write_batch(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    struct writer *self = (struct writer *)sink;
    const struct my_rows *rows = batch->encoded;

    if (!batch->rows)
        return true;
    if (!self->merge.base.stage)
        held_rows_add_batch(&self->loader.held, batch, rows->bytes, rows->ends);
    else if (!stage_rows(self, batch, err))
        return false;
    return my_loader_send(&self->loader, err);
}

static bool finish(struct sink *sink, struct lade_error *err)
{
    struct writer *self = (struct writer *)sink;

    if (!my_loader_flush(&self->loader, err))
        return false;
    return !self->merge.base.rows || my_merge_run(&self->merge, err);
}

static void close_writer(struct sink *sink)
{
    struct writer *self = (struct writer *)sink;

    held_rows_free(&self->loader.held);
    scratch_close(self->merge.origins);
    arena_free(&self->arena);
    free(self);
}

/* To LOAD DATA no columns means all, and MySQL's makes up a value for one that needs it. */
static bool suits_upload(const struct writer *self)
{
    const size_t count = self->form.request->column_count;

    for (size_t i = 0; i < self->all_columns.count; i++) {
        const struct my_column *column = &self->all_columns.items[i];
        bool has_value = !column->not_null || column->has_default || column->is_auto_increment ||
                         column->is_generated;

        for (size_t written = 0; written < count; written++)
            has_value |= self->form.columns[written] == column;
        if (!has_value)
            return false;
    }
    return count > 0;
}

static bool choose_form(struct writer *self, struct my_database *database, struct lade_error *err)
{
    const struct write_request *request = self->form.request;
    const struct table_def *table = request->table;
    const struct my_column **columns =
        ARENA_ARRAY(&self->arena, const struct my_column *, request->column_count);

    self->form.columns = columns;
    if (!my_list_columns(database, table->name, &self->arena, &self->all_columns, err))
        return false;
    for (size_t i = 0; i < request->column_count; i++)
        if (!my_find_column(&self->all_columns, table,
                            table->columns.items[request->columns[i].index].name, &columns[i], err))
            return false;
    return !suits_upload(self) || my_takes_uploads(&database->link, &self->form.is_upload, err);
}

/* A unique index takes any number of rows with a NULL, where lade has one key. */
bool my_needs_merge(const struct write_request *request)
{
    return write_needs_merge(request, !my_has_primary_key(request->table));
}

/* A user who cannot have a stage may still add rows, whose parents must then come first. */
static bool stage_if_needed(struct writer *self, struct my_database *database,
                            struct lade_error *err)
{
    const struct write_request *request = self->form.request;
    struct my_merge *merge = &self->merge;

    self->has_nulls = ARENA_ARRAY(&self->arena, bool, request->column_count);
    *merge = (struct my_merge){ .database = database,
                                .arena = &self->arena,
                                .all_columns = &self->all_columns,
                                .columns = self->form.columns };
    if (!my_list_self_keys(database, request, &self->arena, &merge->self_keys, err))
        return false;
    merge->base = (struct staged_merge){
        .request = request,
        .table = my_name(&self->arena, request->table->name),
        .tombstones = "lade_tombstones",
        .has_nulls = self->has_nulls,
        .only_inserts = !my_needs_merge(request),
        .may_reject = true,
        .refers_to_itself = merge->self_keys.count > 0,
    };
    if (merge->base.only_inserts && !merge->base.refers_to_itself)
        return true;
    if (!merge->base.refers_to_itself &&
        !my_plan_upsert(database, &self->form, &self->arena, &self->upsert, err))
        return false;
    if (self->upsert) {
        self->form.is_upload = false;
        return true;
    }
    if (my_create_stage(merge, err))
        return true;
    merge->base.stage = NULL;
    return merge->base.only_inserts && my_is_denied(&database->link);
}

static const char *loading_statement(struct writer *self)
{
    const struct staged_merge *staged = &self->merge.base;
    struct arena *arena = &self->arena;
    struct names names = { 0 };

    self->form.has_extras = staged->stage != NULL;
    if (staged->stage)
        names = my_stage_columns(&self->merge, arena);
    for (size_t i = 0; !staged->stage && i < staged->request->column_count; i++) {
        const char *name = my_name(arena, self->form.columns[i]->name);

        *LIST_PUSH(arena, &names) = name;
    }
    self->form.is_bulk = !staged->stage && my_suits_bulk(&self->form, &self->merge.database->link);
    if (self->form.is_bulk) {
        self->form.is_upload = false;
        return my_bulk_statement(staged->table, &names, arena);
    }
    return my_form_statement(&self->form, staged->stage ? staged->stage : staged->table, &names,
                             arena);
}

bool my_write(struct txn *txn, const struct write_request *request, struct sink **out,
              struct lade_error *err)
{
    static const struct sink_methods methods = { encode, write_batch, finish, close_writer };
    struct my_database *database = my_database_of(txn);

    if (!my_check_write(txn->target, request, err))
        return false;
    struct writer *self = memory_new(sizeof *self);

    self->base.methods = &methods;
    self->form.request = request;
    if (!choose_form(self, database, err) || !stage_if_needed(self, database, err)) {
        close_writer(&self->base);
        return false;
    }
    self->loader =
        (struct my_loader){ &database->link, &self->form, .statement = loading_statement(self),
                            .upsert = self->upsert };
    *out = &self->base;
    return true;
}
