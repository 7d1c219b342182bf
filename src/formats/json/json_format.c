#include "formats/json/json_format.h"

#include <inttypes.h>

#include "formats/chunks.h"
#include "formats/encoding.h"
#include "formats/json/explode.h"
#include "formats/json/inspect.h"
#include "formats/json/lines.h"
#include "formats/json/rows.h"

/* What the pieces of a file have found at the path of "explode". The last to end looks at it. */
struct path_watch {
    atomic_size_t holders;
    atomic_size_t unfinished; /* pieces, and one more until the last is cut */
    atomic_bool is_missed, is_met;
};

struct json_reader {
    struct reader base;
    const struct json_options *options;
    const struct cancel *cancel;
    struct stream *decoded; /* or NULL */
    struct chunker *chunker;
    struct path_watch *watch; /* only with "explode" */
};

struct json_piece {
    struct source base;
    struct chunk *chunk;
    struct framer framer;
    struct row_maker *maker; /* NULL until the chunk is framed */
    size_t records_done;
    /* Only with "explode". The first stands for the maker, and the second is NULL at the end. */
    struct exploder *exploder;
    struct path_watch *watch;
};

/* After the last `separator` that stands between a closing bracket and an opening one, or 0. */
static size_t find_last_gap(struct text bytes, char separator)
{
    for (const char *at = bytes.bytes + bytes.length;
         (at = memrchr(bytes.bytes, separator, (size_t)(at - bytes.bytes)));) {
        size_t before = (size_t)(at - bytes.bytes), cut = before + 1;
        size_t after = json_skip_blanks(bytes, cut);

        while (before && json_is_blank(bytes.bytes[before - 1]))
            before--;
        if (after < bytes.length && json_is_opener(bytes.bytes[after]) && before &&
            json_is_closer(bytes.bytes[before - 1]))
            return cut;
        /* Going over a run of blank lines once for each of them would take quadratic time. */
        at = bytes.bytes + before;
    }
    return 0;
}

static size_t guess_end(const void *configured, struct text bytes)
{
    const struct json_options *options = configured;
    size_t end = find_last_gap(bytes, '\n');

    return end || !options->strips_array ? end : find_last_gap(bytes, ',');
}

/* A chunk that was cut after a comma most likely starts after one too. */
static union framer_mode guess_mode(const struct json_options *options, const struct chunk *chunk)
{
    uint32_t depth = options->objects_hold_rows ? (uint32_t)options->root.count : 0;

    if (chunk->is_first)
        return (union framer_mode){ 0 };
    if (text_ends_with(chunk->bytes, TEXT(",")))
        return (union framer_mode){ .place = BEFORE_ELEMENT, .has_records = true, .depth = depth };
    return (union framer_mode){ .follows_line = !text_ends_with(chunk->bytes, TEXT("\n}\n")) };
}

static bool report_failure(const struct json_piece *piece, struct lade_error *err)
{
    const struct framer *framer = &piece->framer;
    const struct scan_state *start = &piece->chunk->start;
    uint64_t line = start->lines + count_line_breaks(text_slice(framer->text, 0, framer->at)) + 1;

    *err = framer->error;
    return error_add_place(err, "line %" PRIu64 ", offset %" PRIu64 " of the input", line,
                           start->offset + framer->at);
}

/* Follows each run of the framer that counts. */
static bool accept_records(struct json_piece *piece, struct lade_error *err)
{
    struct chunk *chunk = piece->chunk;
    struct framer *framer = &piece->framer;

    if (framer->has_failed) {
        if (!cancel_check(framer->cancel, err))
            return false;
        /* What led the framer astray may lie in an earlier element. */
        framer_vet_records(framer, 0);
        return report_failure(piece, err);
    }
    piece->records_done = 0;
    if (!framer->is_paused)
        chunk_pass_on(chunk, framer->at, chunk->start.lines + framer->line_breaks,
                      framer->mode.bits);
    return true;
}

static bool frame(struct json_piece *piece, struct lade_error *err)
{
    struct chunk *chunk = piece->chunk;
    struct framer *framer = &piece->framer;
    union framer_mode guess = guess_mode(framer->options, chunk);
    bool grew;

    framer_run(framer, chunk->bytes, chunk->is_last, guess);
    if (!chunk_settle(chunk, &grew, err))
        return false;
    if (grew || chunk->start.mode != guess.bits)
        framer_run(framer, chunk->bytes, chunk->is_last, (union framer_mode){ chunk->start.mode });
    return accept_records(piece, err);
}

static bool start_rows(struct json_piece *piece, struct lade_error *err)
{
    const struct framer *framer = &piece->framer;

    if (!frame(piece, err))
        return false;

    const struct text bytes = piece->chunk->bytes;
    size_t length = framer->is_paused ? bytes.length : framer->at;

    piece->maker = row_maker_new(framer->options, text_slice(bytes, 0, length));
    return true;
}

static bool resume_if_done(struct json_piece *piece, struct lade_error *err)
{
    if (!piece->framer.is_paused || piece->records_done < piece->framer.records.count)
        return true;
    framer_resume(&piece->framer);
    return accept_records(piece, err);
}

static struct origin origin_of(const struct json_piece *piece, const struct json_record *record)
{
    return (struct origin){ piece->chunk->start.lines + record->line_breaks + 1, record->raw };
}

/* For a record that is not valid. */
static bool check_damage(struct json_piece *piece, const struct json_record *record,
                         struct lade_error *err)
{
    return record->kind == RECORD_DOCUMENT || framer_vet_element(&piece->framer, record->raw) ||
           report_failure(piece, err);
}

static bool fill_batch(struct json_piece *piece, struct batch *batch, size_t count,
                       struct lade_error *err)
{
    batch->block = block_hold(piece->chunk->block);
    batch->origins = arena_alloc(&batch->arena, count * sizeof *batch->origins);
    for (size_t i = 0; i < batch->column_count; i++)
        batch->columns[i].padded = true;

    while (count--) {
        const struct json_record *record = &piece->framer.records.items[piece->records_done++];
        struct origin origin = origin_of(piece, record);

        if (!row_maker_add(piece->maker, batch, &origin, record->kind) &&
            !check_damage(piece, record, err))
            return false;
    }
    batch_set_rows(batch, batch->rows);
    return row_maker_check_extras(piece->maker, err);
}

static bool piece_next(struct source *source, struct batch **out, struct lade_error *err)
{
    struct json_piece *piece = (struct json_piece *)source;

    *out = NULL;
    if (!piece->maker && !start_rows(piece, err))
        return false;
    if (!resume_if_done(piece, err))
        return false;

    size_t left = piece->framer.records.count - piece->records_done;
    size_t count = MIN(left, batch_capacity(source->columns.count));
    if (!count)
        return true;

    struct batch *batch = batch_new_typed(&source->columns, count);
    if (!fill_batch(piece, batch, count, err)) {
        batch_free(batch);
        return false;
    }
    *out = batch;
    return true;
}

static void watch_release(struct path_watch *watch)
{
    if (watch && atomic_fetch_sub(&watch->holders, 1) == 1)
        free(watch);
}

/* A misspelt path would load nothing without a word. Returns a batch with that warning, or NULL. */
static struct batch *end_watch(struct json_piece *piece)
{
    const struct explode_tally tally = exploder_tally(piece->exploder);
    struct path_watch *watch = piece->watch;

    if (tally.is_missed)
        watch->is_missed = true;
    if (tally.is_met)
        watch->is_met = true;

    const bool is_last = atomic_fetch_sub(&watch->unfinished, 1) == 1;
    const bool warns = is_last && watch->is_missed && !watch->is_met;

    watch_release(watch);
    piece->watch = NULL;
    if (!warns)
        return NULL;

    struct batch *batch = batch_new_typed(&piece->base.columns, 1);
    const char *warning = arena_printf(&batch->arena, "no record has %s, so there are no rows",
                                       piece->framer.options->explode_text);

    batch->origins = ARENA_NEW(&batch->arena, struct origin);
    LIST_PUSH(&batch->arena, &batch->remarks)->text = warning;
    batch_set_rows(batch, 0);
    return batch;
}

/* Until the batch is full, or the piece has no more records. */
static bool explode_records(struct json_piece *piece, struct lade_error *err)
{
    struct framer *framer = &piece->framer;

    while (exploder_fill(piece->exploder)) {
        if (!resume_if_done(piece, err))
            return false;
        if (piece->records_done == framer->records.count)
            break;

        const struct json_record *record = &framer->records.items[piece->records_done++];
        const struct origin origin = origin_of(piece, record);

        if (!exploder_take(piece->exploder, &origin, record->kind) &&
            !check_damage(piece, record, err))
            return false;
    }
    return true;
}

static bool piece_next_items(struct source *source, struct batch **out, struct lade_error *err)
{
    struct json_piece *piece = (struct json_piece *)source;

    *out = NULL;
    if (!piece->exploder) {
        if (!frame(piece, err))
            return false;
        piece->exploder = exploder_new(piece->framer.options);
    }
    if (!explode_records(piece, err) || !exploder_finish(piece->exploder, out, err))
        return false;
    if (!*out && piece->watch)
        *out = end_watch(piece);
    return true;
}

static void piece_close(struct source *source)
{
    struct json_piece *piece = (struct json_piece *)source;

    row_maker_free(piece->maker);
    exploder_free(piece->exploder);
    watch_release(piece->watch);
    free(piece->framer.records.items);
    chunk_close(piece->chunk);
    free(piece);
}

static bool next_piece(struct reader *reader, struct source **out, struct lade_error *err)
{
    static const struct source_methods methods = { .next = piece_next, .close = piece_close };
    static const struct source_methods exploding = { .next = piece_next_items,
                                                     .close = piece_close };
    struct json_reader *self = (struct json_reader *)reader;
    struct chunk *chunk;

    *out = NULL;
    if (!chunker_next(self->chunker, &chunk, err))
        return false;
    if (!chunk)
        return true;

    struct json_piece *piece = memory_new(sizeof *piece);

    piece->base = (struct source){ &methods, self->options->request->fields };
    piece->chunk = chunk;
    piece->framer.options = self->options;
    piece->framer.cancel = self->cancel;
    if (self->watch) {
        piece->base.methods = &exploding;
        piece->watch = self->watch;
        piece->watch->holders++;
        piece->watch->unfinished += !chunk->is_last;
    }
    *out = &piece->base;
    return true;
}

static void close_reader(struct reader *reader)
{
    chunker_close(((struct json_reader *)reader)->chunker);
    stream_close(((struct json_reader *)reader)->decoded);
    watch_release(((struct json_reader *)reader)->watch);
    free(reader);
}

static bool open_reader(const void *options, struct stream *stream, const struct cancel *cancel,
                        struct reader **out, struct lade_error *err)
{
    static const struct reader_methods methods = { next_piece, close_reader };
    const struct json_options *json = options;
    struct stream *decoded;

    if (!encoding_open(json->encoding, stream, &decoded, err))
        return false;

    struct json_reader *self = memory_new(sizeof *self);

    self->base.methods = &methods;
    self->options = json;
    self->cancel = cancel;
    self->decoded = decoded;
    self->chunker =
        chunker_open(decoded ? decoded : stream, json->request->chunk_bytes, guess_end, json);
    if (json->explode.count) {
        self->watch = memory_new(sizeof *self->watch);
        self->watch->holders = self->watch->unfinished = 1;
    }
    *out = &self->base;
    return true;
}

static void frame_file(const void *options, struct buffer *head)
{
    (void)options, (void)head;
}

/* Whether it starts with the key of the root, as a row does that is wrapped by itself. */
static bool holds_root(const struct json_options *options, struct text raw)
{
    const struct json_step *first = options->root.items;
    struct buffer key = { 0 };

    if (explode_is_origin(options, raw))
        return explode_origin_has_root(options, raw);
    if (first->kind != JSON_STEP_KEY)
        return text_starts_with(raw, TEXT("["));
    buffer_add_json(&key, first->key);
    bool found = memmem(raw.bytes, raw.length, key.bytes, key.length);

    buffer_free(&key);
    return found;
}

/* An element goes back into an array of its own, at the place where the root finds that. */
static void frame_record(const void *context, struct text raw, struct buffer *before,
                         struct buffer *after)
{
    const struct json_options *options = context;
    bool is_element = options->strips_array &&
                      !(options->documents_are_objects && text_starts_with(raw, TEXT("[")));
    size_t depth =
        is_element && options->root.count && !holds_root(options, raw) ? options->root.count : 0;

    for (const struct json_step *step = options->root.items;
         depth && step < options->root.items + depth; step++) {
        buffer_add_char(before, step->kind == JSON_STEP_KEY ? '{' : '[');
        for (size_t i = 0; step->kind == JSON_STEP_INDEX && i < step->index; i++)
            buffer_add_string(before, "null,");
        if (step->kind == JSON_STEP_KEY) {
            buffer_add_json(before, step->key);
            buffer_add_char(before, ':');
        }
    }
    buffer_add_string(before, is_element ? "[" : "");
    buffer_add_string(after, is_element ? "]" : "");
    while (depth--)
        buffer_add_char(after, options->root.items[depth].kind == JSON_STEP_KEY ? '}' : ']');
    buffer_add_char(after, '\n');
}

const struct format json_format = {
    .name = "json",
    .suffixes = (const char *const[]){ ".json", ".jsonl", ".ndjson", NULL },
    .property_names = json_property_names,
    .has_json_records = true,
    .configure = json_configure,
    .describe = json_describe,
    .open = open_reader,
    .inspect = json_inspect,
    .frame_file = frame_file,
    .frame_record = frame_record,
};
