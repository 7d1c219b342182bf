#include "formats/json/inspect.h"

#include <inttypes.h>

#include "base/limits.h"
#include "formats/json/flatten.h"
#include "formats/json/json_format.h"
#include "formats/json/options.h"

/* Sparse rows show their keys only over time. */
#define SAMPLED_ROWS 1000

struct sample {
    struct arena *arena;
    struct names *names;
    size_t rows_left;
    const struct cancel *cancel;
    bool flattens;
    struct flat_sighting *sightings; /* for each name */
};

static void name_paths(const struct json_options *options, struct arena *arena, struct names *out)
{
    for (size_t i = 0; i < options->paths.count; i++) {
        const struct json_path *path = &options->paths.items[i];
        const char *name = path->count ? path->items[path->count - 1].key.bytes : NULL;

        if (!name || !*name)
            name = arena_printf(arena, "c%zu", i + 1);
        while (names_find(out, name) != NOT_FOUND)
            name = arena_printf(arena, "%s_%zu", name, i + 1);
        *LIST_PUSH(arena, out) = name;
    }
}

/* Keys that differ only in case are one field, unless a row has both. */
static bool is_new_key(const struct names *names, const struct json_members *row, struct text key)
{
    const char *twin = NULL;

    for (size_t i = 0; i < names->count; i++) {
        if (!text_is(key, names->items[i]))
            continue;
        if (text_equal(key, text_of(names->items[i])))
            return false;
        twin = names->items[i];
    }
    for (size_t i = 0; twin && i < row->count; i++)
        if (text_equal(row->items[i].key, text_of(twin)))
            return true;
    return !twin;
}

static bool add_key(struct sample *sample, struct text key, struct lade_error *err)
{
    if (memchr(key.bytes, '\0', key.length))
        return error_set(err, ERROR_DATA, "the key \"%s\" holds NUL, so it cannot name a column",
                         text_preview(key).string);
    if (sample->names->count == MAX_COLUMNS)
        return error_set(err, ERROR_LIMIT, "the rows have more keys than the limit of %d columns",
                         MAX_COLUMNS);
    *LIST_PUSH(sample->arena, sample->names) = arena_text(sample->arena, key).bytes;
    return true;
}

/* Of a key that is among the names, perhaps in another case. */
static size_t find_key(const struct names *names, struct text key)
{
    size_t found = 0;

    for (size_t i = 0; i < names->count; i++) {
        if (text_equal(key, text_of(names->items[i])))
            return i;
        if (text_is(key, names->items[i]))
            found = i;
    }
    return found;
}

/* A table gets no column for a null, which may stand for an object whose members it has. */
static void drop_branches(const struct sample *sample, bool adds_columns)
{
    struct names *names = sample->names;
    size_t kept = 0;

    for (size_t i = 0; i < names->count; i++)
        if (adds_columns ? sample->sightings[i].has_value
                         : flat_sighting_needs_column(sample->sightings[i]))
            names->items[kept++] = names->items[i];
    names->count = kept;
}

static bool sample_row(struct sample *sample, struct batch *batch, size_t row,
                       struct lade_error *err)
{
    const struct text json = batch->columns[0].texts[row];
    const struct json_members members =
        sample->flattens ? json_split_flat(&batch->arena, json) : json_split(&batch->arena, json);
    const struct names *names = sample->names;

    for (size_t i = 0; i < members.count; i++) {
        struct text key = members.items[i].key;
        const bool is_in_place = i < names->count && text_equal(key, text_of(names->items[i]));

        if (!is_in_place && is_new_key(names, &members, key) && !add_key(sample, key, err)) {
            error_hint(err, "Pick the columns with \"jsonpaths\".");
            return error_add_place(err, "line %" PRIu64, batch->origins[row].line);
        }
        if (sample->flattens)
            flat_sighting_add(&sample->sightings[is_in_place ? i : find_key(names, key)],
                              members.items[i].json);
    }
    return true;
}

/* A query fails at its first reject. Without names it would not get that far, so fail here. */
static bool sample_batch(struct sample *sample, struct batch *batch, struct lade_error *err)
{
    for (size_t row = 0; row < batch->rows && sample->rows_left; row++, sample->rows_left--)
        if (!sample_row(sample, batch, row, err))
            return false;
    if (sample->names->count || !batch->rejects.count)
        return true;

    const struct reject *reject = &batch->rejects.items[0];

    error_set(err, ERROR_DATA, "%s", reject->reason);
    if (reject->hint)
        error_hint(err, "%s", reject->hint);
    return error_add_place(err, "line %" PRIu64, reject->origin.line);
}

static bool sample_piece(struct sample *sample, struct source *piece, struct lade_error *err)
{
    struct batch *batch;
    bool ok = true;

    while (ok && sample->rows_left && (ok = piece->methods->next(piece, &batch, err)) && batch) {
        ok = sample_batch(sample, batch, err) && cancel_check(sample->cancel, err);
        batch_free(batch);
    }
    return ok;
}

static bool sample_stream(struct sample *sample, const struct json_options *options,
                          struct stream *stream, struct lade_error *err)
{
    struct reader *reader = NULL;
    struct source *piece;
    bool ok = json_format.open(options, stream, sample->cancel, &reader, err);

    while (ok && sample->rows_left && (ok = reader->methods->next_piece(reader, &piece, err)) &&
           piece) {
        ok = sample_piece(sample, piece, err);
        source_close(piece);
    }
    reader_close(reader);
    return ok;
}

bool json_inspect(const void *configured, struct stream *stream, const struct cancel *cancel,
                  struct arena *arena, struct names *out, struct lade_error *err)
{
    struct json_options options = *(const struct json_options *)configured;
    struct read_request request = *options.request;

    *out = (struct names){ 0 };
    if (options.paths.count) {
        name_paths(&options, arena, out);
        return true;
    }

    /* The file is read with one field, which holds the whole row. */
    request.fields = (struct fields){ &(struct field){ "row", type_of(TYPE_STRING) }, 1 };
    options.request = &request;
    options.fields = &(struct json_field){ .key = NOT_FOUND };
    options.index_field = NOT_FOUND;

    /* A column is added for a key in any row. */
    const bool adds_columns = options.extra == EXTRA_ADD;
    struct flat_sighting sightings[MAX_COLUMNS] = { 0 };
    struct sample sample = {
        arena, out, adds_columns ? SIZE_MAX : SAMPLED_ROWS, cancel, options.flattens, sightings
    };

    options.extra = EXTRA_IGNORE;
    if (!sample_stream(&sample, &options, stream, err))
        return false;
    if (options.flattens)
        drop_branches(&sample, adds_columns);
    return true;
}
