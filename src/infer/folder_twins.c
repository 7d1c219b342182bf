#include "infer/folder_twins.h"

#include "feed/path_columns.h"
#include "feed/workers.h"
#include "types/cast.h"

struct comparison {
    const struct folder_twins *twins;
    bool reads_only_twins;
};

static bool is_spelt(const struct column *column, size_t row, struct text spelling,
                     struct buffer *scratch)
{
    const struct value value = column_get(column, row);

    if (!value.valid)
        return text_equal(spelling, TEXT(NULL_IN_PATH));
    scratch->length = 0;
    value_print(scratch, column->type, &value);
    return text_equal(buffer_text(scratch), spelling);
}

static bool repeats_folder(const struct input *input, const char *key, struct batch *batch,
                           const struct column *column)
{
    struct buffer scratch = { 0 };
    struct text value = { 0 };
    size_t row = 0;

    path_find_value(input->name, key, &value);
    path_decode_value(&value, &batch->arena);
    while (row < batch->rows && is_spelt(column, row, value, &scratch))
        row++;
    buffer_free(&scratch);
    return row == batch->rows;
}

/* Gives, for each twin, whether it differs. */
static void *compare_batch(const void *context, const struct input *input, struct batch *batch)
{
    const struct comparison *comparison = context;
    bool *differs = ARENA_ARRAY(&batch->arena, bool, comparison->twins->count);

    for (size_t i = 0; batch->rows && i < comparison->twins->count; i++) {
        const struct folder_twin *twin = &comparison->twins->items[i];
        const size_t field = comparison->reads_only_twins ? i : twin->column;

        differs[i] = !repeats_folder(input, twin->key, batch, &batch->columns[field]);
    }
    return differs;
}

/* The fields of text may go by position, so all are listed. */
static struct fields list_fields(const struct inference *inference,
                                 const struct comparison *comparison)
{
    struct arena *arena = inference->planner->arena;
    const struct inferred_column *columns = inference->columns.items;
    struct fields fields = { 0 };

    for (size_t i = 0; comparison->reads_only_twins && i < comparison->twins->count; i++) {
        const struct inferred_column *column = &columns[comparison->twins->items[i].column];

        *LIST_PUSH(arena, &fields) = (struct field){ column->field, column->type };
    }
    for (size_t i = 0; !comparison->reads_only_twins && i < inference->columns.count; i++)
        *LIST_PUSH(arena, &fields) = (struct field){ columns[i].field, type_of(TYPE_STRING) };
    return fields;
}

bool folder_twins_compare(const struct inference *inference, struct folder_twins *twins,
                          struct lade_error *err)
{
    const struct planner *planner = inference->planner;
    const struct comparison comparison = { twins, inference->files.format->is_typed };
    const struct property ignore_others = { "extra_columns", .value = "ignore" };
    struct file_set files = inference->files;
    struct feed *feed = NULL;
    struct workers *workers = NULL;
    struct delivery delivery = { 0 };

    if (!twins->count)
        return true;
    files.request.fields = list_fields(inference, &comparison);
    files.request.properties = (struct properties){ 0 };
    properties_append(&files.request.properties, &inference->files.request.properties,
                      planner->arena);
    *LIST_PUSH(planner->arena, &files.request.properties) = ignore_others;
    bool ok = files.format->configure(&files.request, planner->arena, &files.options, err) &&
              feed_of_files(&files, planner->cancel, &feed, err) &&
              workers_start(feed, planner->threads, compare_batch, &comparison, &workers, err);

    while (ok && !delivery.is_end) {
        delivery.batch = NULL;
        ok = cancel_check(planner->cancel, err) && workers_next(workers, &delivery, err);
        for (size_t i = 0; ok && delivery.batch && i < twins->count; i++)
            twins->items[i].differs |= ((const bool *)delivery.result)[i];
        batch_free(delivery.batch);
    }
    workers_stop(workers);
    feed_free(feed);
    return ok;
}
