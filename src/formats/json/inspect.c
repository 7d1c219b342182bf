#include "formats/json/inspect.h"

#include <inttypes.h>

#include "base/limits.h"
#include "formats/json/json_format.h"
#include "formats/json/options.h"

/* Sparse rows show their keys only over time. */
#define SAMPLED_ROWS 1000

struct sample {
    struct arena *arena;
    struct names *names;
    size_t rows_left;
    const struct cancel *cancel;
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

static bool sample_row(struct sample *sample, struct batch *batch, size_t row,
                       struct lade_error *err)
{
    struct json_members members = json_split(&batch->arena, batch->columns[0].texts[row]);
    const struct names *names = sample->names;

    for (size_t i = 0; i < members.count; i++) {
        struct text key = members.items[i].key;

        if (i < names->count && text_equal(key, text_of(names->items[i])))
            continue;
        if (is_new_key(names, &members, key) && !add_key(sample, key, err)) {
            error_hint(err, "Pick the columns with \"jsonpaths\".");
            return error_add_place(err, "line %" PRIu64, batch->origins[row].line);
        }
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

    /* A column is added for a key in any row. */
    struct sample sample = { arena, out, options.extra == EXTRA_ADD ? SIZE_MAX : SAMPLED_ROWS,
                             cancel };

    options.extra = EXTRA_IGNORE;
    return sample_stream(&sample, &options, stream, err);
}
