#include "query/file_table.h"

#include "feed/field_rules.h"
#include "feed/workers.h"

struct file_source {
    struct source base;
    const struct file_table *table;
    struct feed *feed;
    struct workers *workers;
    struct warnings *warnings;
    enum query_use use;
    bool has_input;
};

static void *type_batch(const void *context, const struct input *input, struct batch *batch)
{
    const struct file_table *table = context;
    struct cast_context cast = { &batch->arena, table->zone };
    size_t count = table->columns.count;
    bool *wanted = ARENA_ARRAY(&batch->arena, bool, count + ORIGIN_FIELDS);

    batch_add_origin_columns(batch, &table->files, input, memset(wanted, true, count));
    field_rules_apply(&table->files, batch);
    batch->column_count = count;
    for (size_t i = 0; i < count; i++) {
        const struct column read = batch->columns[i];

        batch->columns[i] = column_cast_spelt(&cast, field_spelling(&table->files, i), &read,
                                              table->columns.items[i].type);
        column_inherit_faults(&batch->arena, &batch->columns[i], &read);
    }
    return NULL;
}

bool error_missing_files(enum query_use use, const char *missing, struct lade_error *err)
{
    error_set(err, ERROR_NOT_FOUND, "%s, so %s", missing,
              use == QUERY_OVERWRITES ? "the table is not overwritten"
                                      : "the subquery has no answer");
    return error_hint(err, "Correct the path, or run the statement again when the file is there.");
}

static bool report_missing(const struct file_source *self, struct lade_error *err)
{
    struct arena arena = { 0 };
    const char *missing = file_table_describe_missing(self->table, &arena);

    if (query_needs_files(self->use))
        error_missing_files(self->use, missing, err);
    else
        warnings_add(self->warnings, NULL, missing);
    arena_free(&arena);
    return !query_needs_files(self->use);
}

static void count_rows(const struct file_source *self, const struct delivery *delivery)
{
    const struct file_choice *choice = self->table->files.choice;

    if (choice && choice->rows)
        choice->rows[delivery->input->file - self->feed->files->items] += delivery->batch->rows;
}

static bool next_rows(struct source *source, struct batch **out, struct lade_error *err)
{
    struct file_source *self = (struct file_source *)source;
    struct delivery delivery = { 0 };

    if (!self->workers && !workers_start(self->feed, self->table->threads, type_batch, self->table,
                                         &self->workers, err))
        return false;
    while (!delivery.batch && !delivery.is_end) {
        if (!cancel_check(&self->feed->stop, err) || !workers_next(self->workers, &delivery, err))
            return false;
        self->has_input |= delivery.batch || (delivery.input && delivery.input->size);
    }
    *out = delivery.batch;
    /* Only now is it known that an archive has no such member, or that a pipe was empty. */
    if (!*out)
        return (self->has_input && self->feed->bytes_read) || report_missing(self, err);
    count_rows(self, &delivery);
    feed_note_remarks(self->feed, delivery.input, *out);
    /* A line number means nothing to those who do not know its file. */
    (*out)->origins = NULL;
    if (!(*out)->rejects.count)
        return true;
    error_of_reject(err, delivery.input, &delivery.batch->rejects.items[0]);
    batch_free(delivery.batch);
    *out = NULL;
    return false;
}

static void close_rows(struct source *source)
{
    struct file_source *self = (struct file_source *)source;

    workers_stop(self->workers);
    for (size_t i = 0; i < self->feed->warnings.lines.count; i++)
        warnings_add(self->warnings, NULL, self->feed->warnings.lines.items[i]);
    feed_free(self->feed);
    free(self);
}

bool file_table_open(const struct file_table *table, enum query_use use,
                     const struct cancel *cancel, struct warnings *warnings, struct source **out,
                     struct lade_error *err)
{
    static const struct source_methods methods = { .next = next_rows, .close = close_rows };
    struct feed *feed;

    if (!feed_of_files(&table->files, cancel, &feed, err))
        return false;
    struct file_source *self = memory_new(sizeof *self);

    *self = (struct file_source){
        .base = { &methods, table->columns }, table, feed, .warnings = warnings, .use = use
    };
    if (!feed->files->count && !report_missing(self, err)) {
        close_rows(&self->base);
        return false;
    }
    *out = &self->base;
    return true;
}
