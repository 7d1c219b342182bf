#include "infer/nanoseconds.h"

#include <strings.h>

#include "feed/workers.h"
#include "infer/fit.h"
#include "infer/naming.h"

#define NANOSECOND_DIGITS 9

static bool is_finer_than_micros(struct text time)
{
    const char *point = memchr(time.bytes, '.', time.length);

    return point &&
           text_count_digits(time, (size_t)(point - time.bytes) + 1) == NANOSECOND_DIGITS &&
           memcmp(point + 1 + MAX_DATETIME_SCALE, "000", 3) != 0;
}

/* Gives, for each column, whether it has such a time. */
static void *study_times(const void *context, const struct input *input, struct batch *batch)
{
    bool *is_finer = ARENA_ARRAY(&batch->arena, bool, batch->column_count);

    (void)context;
    (void)input;
    for (size_t i = 0; i < batch->column_count; i++) {
        const struct column *column = &batch->columns[i];

        for (size_t row = 0; !is_finer[i] && row < batch->rows; row++)
            is_finer[i] = column->valid[row] && is_finer_than_micros(column->texts[row]);
    }
    return is_finer;
}

static bool read_times(const struct inference *inference, const struct fields *times,
                       bool *is_finer, struct lade_error *err)
{
    const struct planner *planner = inference->planner;
    struct field_use *uses = ARENA_ARRAY(planner->arena, struct field_use, times->count);
    struct file_set files = inference->files;
    struct feed *feed = NULL;
    struct workers *workers = NULL;
    struct delivery delivery = { 0 };

    for (size_t i = 0; i < times->count; i++)
        uses[i].is_optional = true;
    files.request.fields = *times;
    files.request.uses = uses;
    files.request.properties = (struct properties){ 0 };
    properties_append(&files.request.properties, &inference->files.request.properties,
                      planner->arena);
    properties_set(&files.request.properties,
                   (struct property){ "extra_columns", .value = "ignore" }, planner->arena);
    bool ok = files.format->configure(&files.request, planner->arena, &files.options, err) &&
              feed_of_files(&files, planner->cancel, &feed, err) &&
              workers_start(feed, planner->threads, study_times, NULL, &workers, err);

    while (ok && !delivery.is_end) {
        delivery.batch = NULL;
        ok = cancel_check(planner->cancel, err) && workers_next(workers, &delivery, err);
        for (size_t i = 0; ok && delivery.batch && i < delivery.batch->column_count; i++)
            is_finer[i] |= ((const bool *)delivery.result)[i];
        batch_free(delivery.batch);
    }
    workers_stop(workers);
    feed_free(feed);
    return ok;
}

static bool may_be_rounded(const struct column_remarks *remarks, const struct field *field)
{
    for (size_t i = 0; type_is_temporal(field->type) && i < remarks->count; i++)
        if (strcasecmp(remarks->items[i].name, field->name) == 0)
            return remarks->items[i].has_nanoseconds;
    return false;
}

bool nanoseconds_keep(struct inference *inference, const struct column_remarks *remarks,
                      struct fields *fields, struct lade_error *err)
{
    struct arena *arena = inference->planner->arena;
    size_t *places = ARENA_ARRAY(arena, size_t, fields->count);
    bool *is_finer = ARENA_ARRAY(arena, bool, fields->count);
    struct fields times = { 0 };
    struct names texts = { 0 };

    if (!inference->holds_to_rules || fit_takes_altered_values(inference))
        return true;
    for (size_t i = 0; i < fields->count; i++) {
        if (!may_be_rounded(remarks, &fields->items[i]))
            continue;
        places[times.count] = i;
        *LIST_PUSH(arena, &times) = (struct field){ fields->items[i].name, type_of(TYPE_STRING) };
    }
    if (times.count && !read_times(inference, &times, is_finer, err))
        return false;
    for (size_t i = 0; i < times.count; i++) {
        if (!is_finer[i])
            continue;
        fields->items[places[i]].type = type_of(TYPE_STRING);
        *LIST_PUSH(arena, &texts) = naming_column_of(inference, times.items[i].name, arena);
    }
    naming_note(inference, "times stay text, which keeps their nanoseconds, in", &texts);
    if (texts.count && !inference->table)
        inference_offer(inference, "they may be rounded to microseconds", "strict_mode", "true");
    return true;
}
