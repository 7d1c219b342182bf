#include "formats/json/framer.h"

#include "formats/json/diagnosis.h"
#include "formats/json/lines.h"

/* A holder on a line shorter than this can be rejected as a line. Longer ones are streamed. */
#define LONGEST_HOLDER_LINE MiB
/* How far past the longest record a step may look for what follows it. */
#define LOOKAHEAD (64 * KiB)
/* More than a usual chunk can hold. One that has grown around a long record may hold millions. */
#define MOST_HELD_RECORDS (256 * 1024)
#define STEPS_PER_CANCEL_CHECK 4096

/* Each step returns whether it was taken. If not, the framer has failed or needs more text. */
static bool step(struct framer *framer);

static struct view look(const struct framer *framer, size_t from, size_t limit)
{
    size_t left = framer->text.length - from;

    return (struct view){
        .text = { framer->text.bytes + from, MIN(left, limit) },
        .reaches_end = framer->is_last && left <= limit,
        .is_full = left > limit,
    };
}

static struct view look_for_record(const struct framer *framer, size_t from)
{
    return look(framer, from, framer->options->request->max_record_bytes + LOOKAHEAD);
}

static size_t offset_of(const struct framer *framer, struct text part)
{
    return (size_t)(part.bytes - framer->text.bytes);
}

/* Failures */

static bool fail_at(struct framer *framer, size_t at)
{
    framer->has_failed = true;
    framer->at = at;
    return false;
}

static bool check_cancel(struct framer *framer)
{
    return cancel_check(framer->cancel, &framer->error) || fail_at(framer, framer->at);
}

static bool fail_too_long(struct framer *framer, struct text record)
{
    const struct json_options *options = framer->options;
    bool may_hold_rows = !options->strips_array && (record.bytes[0] == '[' || options->root.count);

    error_set(&framer->error, ERROR_LIMIT, "a record is longer than the limit of %zu bytes",
              options->request->max_record_bytes);
    error_hint(&framer->error, "Raise the property \"max_record_bytes\".%s",
               may_hold_rows ? " Or is it an array of rows? " STRIP_HINT : "");
    return fail_at(framer, offset_of(framer, record));
}

static bool fail_damaged(struct framer *framer, size_t at, const char *cause)
{
    error_set(&framer->error, ERROR_DATA, "the outer JSON array is damaged: %s", cause);
    error_hint(&framer->error, "Mend the file. The rows after the damage cannot be told apart, so "
                               "\"max_filter_ratio\" does not apply.");
    return fail_at(framer, at);
}

static bool fail_cut(struct framer *framer)
{
    error_set(&framer->error, ERROR_DATA, "the input ends inside its outer JSON array");
    error_hint(&framer->error, "The file was cut short. Copy or export it again.");
    return fail_at(framer, framer->text.length);
}

static bool fail_invalid(struct framer *framer, struct text value)
{
    struct json_diagnosis diagnosis = json_diagnose(value);

    fail_damaged(framer, offset_of(framer, value) + diagnosis.offset, diagnosis.cause);
    if (diagnosis.hint)
        error_hint(&framer->error, "%s", diagnosis.hint);
    if (diagnosis.flaw == JSON_TOO_DEEP)
        error_set(&framer->error, ERROR_LIMIT, "an element of the outer JSON array is refused: %s",
                  diagnosis.cause);
    return error_add_place(&framer->error, "path %s", diagnosis.path.string);
}

/* For a step that ran out of text. */
static bool put_off(struct framer *framer, struct view view)
{
    if (view.is_full)
        return fail_too_long(framer, view.text);
    return view.reaches_end && fail_cut(framer);
}

static bool is_valid(struct text value)
{
    struct json_outline outline = { 0 };

    return json_check(value, &outline);
}

bool framer_vet_element(struct framer *framer, struct text element)
{
    return is_valid(element) || !json_is_damaged(element) || fail_invalid(framer, element);
}

bool framer_vet_records(struct framer *framer, size_t first)
{
    for (size_t i = first; i < framer->records.count; i++) {
        const struct json_record *record = &framer->records.items[i];

        if ((record->kind == RECORD_ELEMENT || record->kind == RECORD_UNDER_ROOT) &&
            !framer_vet_element(framer, record->raw))
            return false;
    }
    return true;
}

/* Moving on */

static void add_record(struct framer *framer, struct text raw, enum record_kind kind)
{
    if (framer->records.count == framer->records.capacity) {
        framer->records.capacity = MAX(2 * framer->records.capacity, 1024);
        framer->records.items = memory_resize(
            framer->records.items, framer->records.capacity * sizeof *framer->records.items);
    }
    framer->records.items[framer->records.count++] =
        (struct json_record){ raw, framer->line_breaks, kind };
}

static bool take_record(struct framer *framer, struct text raw, size_t line_breaks,
                        enum record_kind kind)
{
    if (raw.length > framer->options->request->max_record_bytes)
        return fail_too_long(framer, raw);
    add_record(framer, raw, kind);
    framer->at = offset_of(framer, raw) + raw.length;
    framer->line_breaks += (uint32_t)line_breaks;
    return true;
}

static void advance_to(struct framer *framer, size_t at)
{
    framer->line_breaks += (uint32_t)count_line_breaks(text_slice(framer->text, framer->at, at));
    framer->at = at;
}

static bool take_punctuation(struct framer *framer, enum place next)
{
    framer->at++;
    framer->mode.place = (uint8_t)next;
    return true;
}

/* Inside a holder */

/* Finds the end of the value at `at` in the view. */
static inline bool measure_inside(struct framer *framer, struct view view, size_t at,
                                  struct json_extent *extent)
{
    struct text rest = text_slice(view.text, at, view.text.length);

    if (!rest.length)
        return put_off(framer, view);
    *extent = json_measure(rest);
    if (extent->ending == JSON_OPEN)
        return put_off(framer, view);
    return extent->ending == JSON_CLOSED ||
           fail_invalid(framer, text_slice(rest, 0, extent->length));
}

static bool close_bracket(struct framer *framer)
{
    union framer_mode *mode = &framer->mode;

    if (framer->text.bytes[framer->at] == '}') {
        if (--mode->depth == 0 && !mode->has_records)
            add_record(framer, TEXT(""), RECORD_WITHOUT_ROOT);
    } else if (!mode->has_records) {
        add_record(framer, TEXT("[]"), RECORD_EMPTY_ARRAY);
        mode->has_records = true;
    }
    mode->is_past_root = true;
    return take_punctuation(framer, mode->depth ? AFTER_MEMBER : AFTER_HOLDER);
}

static bool open_bracket(struct framer *framer)
{
    bool is_object = framer->text.bytes[framer->at] == '{';

    framer->mode.depth += is_object;
    return take_punctuation(framer, is_object ? BEFORE_MEMBER : BEFORE_ELEMENT);
}

static bool step_element(struct framer *framer)
{
    struct view view = look_for_record(framer, framer->at);
    struct json_extent extent = { 0 };

    if (!measure_inside(framer, view, 0, &extent))
        return false;
    framer->mode.has_records = true;
    framer->mode.place = AFTER_ELEMENT;
    return take_record(framer, text_slice(view.text, 0, extent.length), extent.line_breaks,
                       framer->mode.depth ? RECORD_UNDER_ROOT : RECORD_ELEMENT);
}

/* Sets *value_at to where the value of the member that starts the view begins. */
static bool read_key(struct framer *framer, struct view view, bool *is_on_path, size_t *value_at)
{
    struct json_extent extent = { 0 };

    if (view.text.bytes[0] != '"')
        return fail_damaged(framer, framer->at, "a key is missing");
    if (!measure_inside(framer, view, 0, &extent))
        return false;

    struct text key = text_slice(view.text, 0, extent.length);
    size_t colon = json_skip_blanks(view.text, key.length);

    *value_at = json_skip_blanks(view.text, colon + 1);
    if (*value_at >= view.text.length)
        return put_off(framer, view);
    if (!is_valid(key))
        return fail_invalid(framer, key);
    if (view.text.bytes[colon] != ':')
        return fail_damaged(framer, framer->at + colon, "a colon is missing");

    struct arena arena = { 0 };
    const struct json_step *wanted = &framer->options->root.items[framer->mode.depth - 1];

    *is_on_path = !framer->mode.is_past_root && text_equal(json_unquote(&arena, key), wanted->key);
    arena_free(&arena);
    return true;
}

static bool step_member(struct framer *framer)
{
    struct view view = look_for_record(framer, framer->at);
    struct json_extent extent = { 0 };
    bool is_on_path = false, ends_path = framer->mode.depth == framer->options->root.count;
    size_t value_at = 0;

    if (!read_key(framer, view, &is_on_path, &value_at))
        return false;
    if (is_on_path && view.text.bytes[value_at] == (ends_path ? '[' : '{')) {
        advance_to(framer, framer->at + value_at);
        return open_bracket(framer);
    }
    if (!measure_inside(framer, view, value_at, &extent))
        return false;

    struct text value = text_slice(view.text, value_at, value_at + extent.length);

    framer->mode.place = AFTER_MEMBER;
    framer->mode.is_past_root |= is_on_path;
    if (is_on_path && ends_path) {
        framer->mode.has_records = true;
        advance_to(framer, framer->at + value_at);
        return take_record(framer, value, extent.line_breaks, RECORD_UNDER_ROOT);
    }
    advance_to(framer, offset_of(framer, value) + value.length);
    return framer_vet_element(framer, value);
}

static bool step_in_holder(struct framer *framer)
{
    enum place place = framer->mode.place;
    bool in_array = place == BEFORE_ELEMENT || place == AFTER_ELEMENT;

    advance_to(framer, json_skip_blanks(framer->text, framer->at));
    if (framer->at == framer->text.length)
        return framer->is_last && place != AFTER_HOLDER && fail_cut(framer);

    char c = framer->text.bytes[framer->at];

    if (place == AFTER_HOLDER) {
        framer->mode.bits = 0;
        return json_is_opener(c) || fail_damaged(framer, framer->at, "there is more after its end");
    }
    if (c == (in_array ? ']' : '}'))
        return close_bracket(framer);
    if (place == BEFORE_ELEMENT)
        return step_element(framer);
    if (place == BEFORE_MEMBER)
        return step_member(framer);
    if (c != ',')
        return fail_damaged(framer, framer->at, "a comma is missing");
    return take_punctuation(framer, in_array ? BEFORE_ELEMENT : BEFORE_MEMBER);
}

/* Between documents */

/* A document is taken as whole only if its line ends with it, or goes on with another. */
enum fit { FIT_WHOLE, FIT_BROKEN, FIT_UNDECIDED };

static inline enum fit fit_document(struct view view, struct json_extent *extent)
{
    struct text text = view.text;

    if (!json_is_opener(text.bytes[0]))
        return FIT_BROKEN;
    *extent = json_measure(text);
    if (extent->ending == JSON_BROKEN)
        return FIT_BROKEN;

    for (size_t at = extent->length; at < text.length; at++) {
        if (text.bytes[at] == '\n' || json_is_opener(text.bytes[at]))
            return FIT_WHOLE;
        if (!json_is_blank(text.bytes[at]))
            return FIT_BROKEN;
    }
    if (!view.reaches_end)
        return FIT_UNDECIDED;
    return extent->ending == JSON_CLOSED ? FIT_WHOLE : FIT_BROKEN;
}

static bool take_document(struct framer *framer, struct text raw, size_t line_breaks)
{
    framer->mode = (union framer_mode){ .follows_line = line_breaks == 0 };
    return take_record(framer, raw, line_breaks, RECORD_DOCUMENT);
}

/* A line that holds a lone number or string comes this way too, and parses. */
static bool step_broken(struct framer *framer, size_t start)
{
    struct view view = look_for_record(framer, start);
    size_t length = json_broken_length(view, start - framer->at);

    /* Finding that it is broken may have taken a look far past its end. */
    if (!check_cancel(framer))
        return false;
    if (length == UNDECIDED)
        return put_off(framer, view);

    struct text raw = text_slice(view.text, 0, length);
    return take_document(framer, raw, count_line_breaks(raw));
}

/* Takes the elements of the array at json_root in place of the document, if it has any there. */
static bool take_indexed_root(struct framer *framer, struct text document, size_t line_breaks)
{
    const struct json_options *options = framer->options;
    struct arena arena = { 0 };
    struct json_cursor cursor = { 0 };
    bool has_array = document.length <= options->request->max_record_bytes && is_valid(document) &&
                     json_find(&arena, document, &options->root, &cursor.json) &&
                     json_kind_of(cursor.json) == JSON_ARRAY;

    arena_free(&arena);
    if (!has_array)
        return take_document(framer, document, line_breaks);
    framer->elements = cursor;
    framer->document_end = offset_of(framer, document) + document.length;
    framer->mode = (union framer_mode){ .follows_line = line_breaks == 0 };
    return true;
}

static bool step_indexed_element(struct framer *framer)
{
    bool is_first = framer->elements.at == 0;
    struct json_member element;

    if (json_next_member(&framer->elements, &element)) {
        advance_to(framer, offset_of(framer, element.json));
        add_record(framer, element.json, RECORD_UNDER_ROOT);
        return true;
    }
    if (is_first)
        add_record(framer, framer->elements.json, RECORD_EMPTY_ARRAY);
    advance_to(framer, framer->document_end);
    framer->elements = (struct json_cursor){ 0 };
    return true;
}

static bool step_document(struct framer *framer, size_t start)
{
    struct view view = look_for_record(framer, start);
    struct json_extent extent = { 0 };
    enum fit fit = fit_document(view, &extent);
    struct text raw = text_slice(view.text, 0, extent.length);

    if (fit == FIT_UNDECIDED)
        return put_off(framer, view);
    /* Brackets may pair up by chance between two broken lines, with good ones in between. */
    if (fit == FIT_BROKEN || (extent.line_breaks && !json_is_pretty(raw) && !is_valid(raw)))
        return step_broken(framer, start);
    if (framer->options->root_has_index && framer->options->strips_array)
        return take_indexed_root(framer, raw, extent.line_breaks);
    return take_document(framer, raw, extent.line_breaks);
}

static bool open_holder(struct framer *framer, size_t start)
{
    framer->at = start;
    framer->mode.bits = 0;
    return open_bracket(framer);
}

/* Frames a holder that is all in sight on one line. */
static bool take_whole_holder(struct framer *framer, struct text holder)
{
    struct text all = framer->text;
    bool is_last = framer->is_last;
    size_t start = offset_of(framer, holder);

    framer->text.length = start + holder.length;
    framer->is_last = true;
    open_holder(framer, start);
    while (step(framer))
        ;
    framer->text = all;
    framer->is_last = is_last;
    if (framer->has_failed)
        return false;

    struct json_record *last = &framer->records.items[framer->records.count - 1];
    if (last->kind == RECORD_WITHOUT_ROOT)
        last->raw = holder;
    framer->mode = (union framer_mode){ .follows_line = true };
    return true;
}

/* A line yields all of its rows, or is one reject. */
static bool take_holder_line(struct framer *framer, struct text holder)
{
    size_t first = framer->records.count;

    if (take_whole_holder(framer, holder) && framer_vet_records(framer, first))
        return true;
    if (framer->error.code == ERROR_LIMIT && is_valid(holder))
        return false;
    framer->has_failed = false;
    framer->records.count = first;
    return take_document(framer, holder, 0);
}

static bool step_holder(struct framer *framer, size_t start)
{
    struct view view = look(framer, start, LONGEST_HOLDER_LINE);
    struct json_extent extent = { 0 };
    enum fit fit = fit_document(view, &extent);
    struct text holder = text_slice(view.text, 0, extent.length);
    bool follows_line = framer->mode.follows_line;

    if (fit == FIT_WHOLE && extent.line_breaks)
        return open_holder(framer, start);
    if (fit == FIT_WHOLE && follows_line)
        return take_holder_line(framer, holder);
    if (!view.is_full && !view.reaches_end)
        return false;
    if (fit == FIT_UNDECIDED && extent.ending == JSON_OPEN && extent.line_breaks > 1)
        return open_holder(framer, start);
    if (json_is_line_among_others(view, follows_line))
        return fit == FIT_WHOLE ? take_holder_line(framer, holder) : step_broken(framer, start);
    return fit == FIT_WHOLE ? take_whole_holder(framer, holder) : open_holder(framer, start);
}

/* An array that cannot be a row. If it is long, it is surely the whole file, so say so at once. */
static bool step_unwanted_array(struct framer *framer, size_t start)
{
    struct view view = look(framer, start, LONGEST_HOLDER_LINE);

    if (json_measure(view.text).ending != JSON_OPEN || view.reaches_end)
        return step_document(framer, start);
    if (!view.is_full)
        return false;
    error_set(&framer->error, ERROR_DATA, "the input is a JSON array, not an object");
    error_hint(&framer->error, STRIP_HINT);
    return fail_at(framer, start);
}

static bool step_between_documents(struct framer *framer)
{
    const struct json_options *options = framer->options;
    size_t start = framer->at;

    /* The blanks that indent a document are taken only with it. */
    for (; start < framer->text.length && json_is_blank(framer->text.bytes[start]); start++) {
        if (framer->text.bytes[start] == '\n' || start - framer->at == LOOKAHEAD)
            advance_to(framer, start + 1);
    }
    if (start == framer->text.length)
        return false;

    char c = framer->text.bytes[start];

    if ((c == '[' && options->strips_array) || (c == '{' && options->objects_hold_rows))
        return step_holder(framer, start);
    if (c == '[' && options->documents_are_objects && !framer->mode.follows_line)
        return step_unwanted_array(framer, start);
    return step_document(framer, start);
}

static bool step(struct framer *framer)
{
    if (framer->elements.json.bytes)
        return step_indexed_element(framer);
    return framer->mode.place == BETWEEN_DOCUMENTS ? step_between_documents(framer)
                                                   : step_in_holder(framer);
}

void framer_resume(struct framer *framer)
{
    framer->records.count = 0;
    framer->is_paused = false;
    for (size_t steps = 1; !framer->is_paused && step(framer); steps++) {
        if (steps % STEPS_PER_CANCEL_CHECK == 0 && !check_cancel(framer))
            return;
        framer->is_paused = framer->records.count >= MOST_HELD_RECORDS;
    }
}

void framer_run(struct framer *framer, struct text text, bool is_last, union framer_mode mode)
{
    framer->text = text;
    framer->is_last = is_last;
    framer->mode = mode;
    framer->at = framer->line_breaks = 0;
    framer->elements = (struct json_cursor){ 0 };
    framer->has_failed = false;
    framer_resume(framer);
}
