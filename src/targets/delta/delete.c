/* Files never change: one that loses rows is removed, and those that it keeps go to a new one. */
#include "targets/delta/files.h"
#include "targets/delta/members.h"

struct deleting {
    struct delta_txn *txn;
    const struct delete_request *request;
    struct metadata metadata;
    struct scan_request whole; /* the request's columns, and then the stored ones */
    uint64_t rows, doomed;     /* of the file at hand */
};

/* What the reader had to alter would be altered for good. */
static bool check_intact(const struct column *columns, size_t count, struct lade_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (columns[i].faults) {
            error_set(err, ERROR_UNSUPPORTED,
                      "a file would have to be rewritten that holds a value which lade has no type "
                      "for, such as NaN");
            return error_hint(err, "Delete these rows with the program that wrote the table.");
        }
    }
    return true;
}

/* Counts the doomed rows. With a writer, it gives that the others. */
static bool filter_batch(struct deleting *self, struct batch *batch, struct file_writer *writer,
                         struct lade_error *err)
{
    size_t tested = self->request->scan.column_count, all = batch->column_count;
    bool *marks = ARENA_ARRAY(&batch->arena, bool, batch->rows);

    batch->column_count = tested;
    if (!self->request->pick(self->request->context, batch, marks, err))
        return false;
    batch->column_count = all;
    self->rows += batch->rows;
    for (size_t row = 0; row < batch->rows; row++) {
        self->doomed += marks[row];
        marks[row] = !marks[row];
    }
    if (!writer)
        return true;
    batch_keep(batch, marks);
    return check_intact(batch->columns + tested, all - tested, err) &&
           file_writer_add(writer,
                           file_rows_encode(&self->metadata, batch->columns + tested, batch->rows,
                                            &batch->arena),
                           err);
}

static bool filter_file(struct deleting *self, const struct data_file *file,
                        struct file_writer *writer, struct lade_error *err)
{
    struct source *rows = NULL;
    struct batch *batch;
    bool ok =
        data_file_read(&self->txn->delta->store, self->txn->main->table->folder, &self->metadata,
                       file, writer ? &self->whole : &self->request->scan, &rows, err);

    self->rows = self->doomed = 0;
    while (ok && (ok = rows->methods->next(rows, &batch, err)) && batch) {
        ok = filter_batch(self, batch, writer, err);
        batch_free(batch);
    }
    source_close(rows);
    return ok;
}

static bool rewrite(struct deleting *self, const struct data_file *file, struct lade_error *err)
{
    struct text values = member_of(file->action, "partitionValues");
    struct file_writer writer = { self->txn, &self->metadata,
                                  .partition_values = values.bytes ? values : TEXT("{}") };
    bool ok = files_check_writable(&self->metadata, err) && filter_file(self, file, &writer, err) &&
              file_writer_finish(&writer, err);

    file_writer_close(&writer);
    return ok;
}

/* The stored columns are read as the log types them, so that they are written back the same. */
static void plan_rewriting(struct deleting *self, struct arena *arena)
{
    const struct scan_request *tested = &self->request->scan;
    const struct table_def *plain = metadata_foreign_table(&self->metadata, "", arena);
    struct table_def *table = ARENA_NEW(arena, struct table_def);
    size_t count = tested->column_count + self->metadata.stored_row.children.count;
    size_t *columns = ARENA_ARRAY(arena, size_t, count);

    for (size_t i = 0; i < count; i++) {
        columns[i] = i;
        *LIST_PUSH(arena, &table->columns) =
            i < tested->column_count
                ? tested->table->columns.items[tested->columns[i]]
                : plain->columns.items[self->metadata.stored[i - tested->column_count]];
    }
    self->whole = (struct scan_request){ table, columns, .column_count = count };
}

bool delta_delete_rows(struct txn *txn, const struct delete_request *request, uint64_t *deleted,
                       struct lade_error *err)
{
    struct deleting self = { (struct delta_txn *)txn, .request = request };
    struct change *change;

    if (!change_open(self.txn, request->scan.table->name, USE_REMOVING, &change, err) ||
        !metadata_read(change_metadata(change), &self.txn->arena, &self.metadata, err))
        return false;
    struct data_files files = change_list_files(self.txn, change);

    plan_rewriting(&self, &self.txn->arena);
    for (size_t i = 0; i < files.count; i++) {
        if (!filter_file(&self, files.items[i], NULL, err) ||
            (self.doomed && self.doomed < self.rows && !rewrite(&self, files.items[i], err)))
            return false;
        if (self.doomed)
            change_remove_file(self.txn, change, files.items[i]);
        *deleted += self.doomed;
    }
    return true;
}
