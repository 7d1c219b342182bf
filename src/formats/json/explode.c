#include "formats/json/explode.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "formats/json/flatten.h"
#include "formats/json/parent.h"
#include "formats/json/rows.h"
#include "types/json/parser.h"

#define BLOCK_BYTES (512 * KiB)
#define LONGEST_DOUBLED_ROW (64 * KiB)
/*
 * Repeating a long parent with each of many items would take quadratic time. One that is longer
 * than the first of these is cut down to what the fields need, once its copies pass the second.
 */
#define LONGEST_REPEATED_PARENT (4 * KiB)
#define MOST_REPEATED_BYTES MiB
#define MOST_INDEX_DIGITS 18
#define INDEX_MEMBER "],\"" FIRST_INDEX_KEY "\":"

/* What a record gives in place of items. */
enum flaw {
    FLAW_NONE,
    FLAW_UNREADABLE,
    FLAW_WRONG_ROW,
    FLAW_NO_ARRAY,
    FLAW_OTHER_CASE,
    FLAW_BAD_INDEX
};

struct exploder {
    const struct json_options *options;
    struct explode_tally tally;
    struct json_outline outline;
    /* The record at hand. */
    struct origin origin;
    enum record_kind kind;
    enum flaw flaw;
    struct nest nest;
    struct parent parent;
    bool is_cut_down;
    size_t repeated_bytes;
    struct json_cursor cursor;
    struct text item; /* the next; zeroed after the last */
    int64_t index;    /* its own */
    /* The batch at hand, or NULL. */
    struct batch *batch;
    struct row_maker *maker;
    size_t room, used; /* for rows and rejects together; of its block */
};

struct exploder *exploder_new(const struct json_options *options)
{
    struct exploder *self = memory_new(sizeof *self);

    self->options = options;
    return self;
}

void exploder_free(struct exploder *self)
{
    if (!self)
        return;
    row_maker_free(self->maker);
    batch_free(self->batch);
    parent_free(&self->parent);
    free(self->outline.members);
    free(self);
}

struct explode_tally exploder_tally(const struct exploder *self)
{
    return self->tally;
}

/* Taking a record */

/*
 * Sets the array and the first index, as far as the row has them. Of equal keys the first wins.
 * Returns whether a key differs from the array's only in its case.
 */
static bool find_array(const struct json_options *options, struct nest *nest, struct arena *scratch)
{
    const struct json_path to_holder = { options->explode.items, options->explode.count - 1 };
    const struct text wanted = options->explode.items[to_holder.count].key;
    struct json_cursor cursor = { 0 };
    struct json_member member;
    bool has_other_case = false;

    if (!json_find(scratch, nest->row, &to_holder, &cursor.json) ||
        json_kind_of(cursor.json) != JSON_OBJECT)
        return false;
    while (json_next_member(&cursor, &member)) {
        const struct text key = json_unescape(scratch, member.key);

        if (!nest->array.bytes && text_equal(key, wanted))
            nest->array = member.json;
        else if (!nest->first_index.bytes && text_equal(key, TEXT(FIRST_INDEX_KEY)))
            nest->first_index = member.json;
        else if (key.length == wanted.length)
            has_other_case |= strncasecmp(key.bytes, wanted.bytes, key.length) == 0;
    }
    return has_other_case;
}

static bool read_first_index(struct text json, int64_t *out)
{
    *out = 1;
    if (!json.bytes)
        return true;
    if (json.length > MOST_INDEX_DIGITS || text_count_digits(json, 0) != json.length)
        return false;
    /* A comma, a blank or a bracket follows it. */
    *out = strtoll(json.bytes, NULL, 10);
    return *out > 0;
}

static void take_next_item(struct exploder *self)
{
    struct json_member member;

    self->item = json_next_member(&self->cursor, &member) ? member.json : (struct text){ 0 };
}

static enum flaw open_array(struct exploder *self, struct arena *scratch)
{
    const struct json_options *options = self->options;
    const bool starts_with_key = options->explode.items[0].kind == JSON_STEP_KEY;
    struct nest *nest = &self->nest;

    if (self->kind != RECORD_UNDER_ROOT &&
        !json_find(scratch, nest->record, &options->root, &nest->row))
        return FLAW_UNREADABLE;
    if (json_kind_of(nest->row) != (starts_with_key ? JSON_OBJECT : JSON_ARRAY))
        return FLAW_WRONG_ROW;
    if (find_array(options, nest, scratch) && !nest->array.bytes)
        return FLAW_OTHER_CASE;
    self->tally.is_missed |= !nest->array.bytes;
    self->tally.is_met |= nest->array.bytes != NULL;
    if (!nest->array.bytes || json_kind_of(nest->array) == JSON_NULL)
        return FLAW_NONE;
    if (json_kind_of(nest->array) != JSON_ARRAY)
        return FLAW_NO_ARRAY;
    if (!read_first_index(nest->first_index, &self->index))
        return FLAW_BAD_INDEX;
    self->cursor = (struct json_cursor){ .json = nest->array };
    take_next_item(self);
    if (self->item.bytes)
        parent_take_whole(&self->parent, nest);
    return FLAW_NONE;
}

bool exploder_take(struct exploder *self, const struct origin *origin, enum record_kind kind)
{
    struct arena scratch = { 0 };

    assert(self->flaw == FLAW_NONE && !self->item.bytes);
    self->origin = *origin;
    self->kind = kind;
    self->nest = (struct nest){ .record = origin->raw, .row = origin->raw };
    self->is_cut_down = false;
    self->repeated_bytes = 0;
    self->flaw = FLAW_UNREADABLE;
    if (kind == RECORD_EMPTY_ARRAY || kind == RECORD_WITHOUT_ROOT)
        return true;
    if (!json_parse_padded(origin->raw, &self->outline))
        return false;
    self->flaw = open_array(self, &scratch);
    arena_free(&scratch);
    return true;
}

/* Filling a batch */

static void start_batch(struct exploder *self, size_t bytes)
{
    const struct fields *fields = &self->options->request->fields;
    struct batch *batch;

    self->room = batch_capacity(fields->count);
    self->used = 0;
    self->batch = batch = batch_new_typed(fields, self->room);
    batch->block = block_new(MAX(bytes, BLOCK_BYTES));
    batch->origins = arena_alloc(&batch->arena, self->room * sizeof *batch->origins);
    for (size_t i = 0; i < batch->column_count; i++)
        batch->columns[i].padded = true;
    /* The records have been checked, so it need not look at their encoding. */
    self->maker = row_maker_new(self->options, TEXT(""));
}

/* Whether the batch has room for a row or reject of so many bytes. */
static bool make_room(struct exploder *self, size_t bytes)
{
    if (!self->batch)
        start_batch(self, bytes);
    return self->room > 0 && bytes <= self->batch->block->size - self->used;
}

/* Origins on one line are ordered by address, so all of a batch go into its block in turn. */
static struct text write_parts(struct exploder *self, const struct text *parts, size_t count)
{
    struct block *block = self->batch->block;
    const size_t start = self->used;

    for (size_t i = 0; i < count; i++) {
        assert(parts[i].length <= block->size - self->used);
        memcpy(block->bytes + self->used, parts[i].bytes, parts[i].length);
        self->used += parts[i].length;
    }
    /* What is read past a value's end is then never uninitialised. */
    memset(block->bytes + self->used, 0, BLOCK_PADDING);
    return (struct text){ block->bytes + start, self->used - start };
}

static const char *name_kind(struct text json)
{
    static const char *const names[] = {
        [JSON_NULL] = "null",       [JSON_BOOLEAN] = "a boolean", [JSON_NUMBER] = "a number",
        [JSON_STRING] = "a string", [JSON_ARRAY] = "an array",    [JSON_OBJECT] = "an object",
    };

    return names[json_kind_of(json)];
}

static void reject_flawed(struct exploder *self, const struct origin *origin)
{
    const struct json_options *options = self->options;
    struct batch *batch = self->batch;
    struct reject reject = { .origin = *origin };

    if (self->flaw == FLAW_NO_ARRAY) {
        reject.reason = arena_printf(&batch->arena, "the value at %s is %s, not an array",
                                     options->explode_text, name_kind(self->nest.array));
        reject.hint = "Even a single item must stand in brackets.";
    } else if (self->flaw == FLAW_OTHER_CASE) {
        reject.reason = arena_printf(&batch->arena, "the record has the key of %s in another case",
                                     options->explode_text);
        reject.hint = "A path matches keys exactly.";
    } else if (self->flaw == FLAW_BAD_INDEX) {
        reject.reason = "the key \"" FIRST_INDEX_KEY "\" does not hold a whole number from 1";
    } else {
        reject.reason =
            arena_printf(&batch->arena, "the row is %s, not an array", name_kind(self->nest.row));
    }
    *LIST_PUSH(&batch->arena, &batch->rejects) = reject;
}

static bool add_flawed(struct exploder *self)
{
    if (!make_room(self, self->origin.raw.length))
        return false;

    const struct origin origin = { self->origin.line, write_parts(self, &self->origin.raw, 1) };
    const size_t rows_before = self->batch->rows;

    if (self->flaw == FLAW_UNREADABLE ||
        (self->flaw == FLAW_WRONG_ROW && self->options->rows_are_objects))
        row_maker_add(self->maker, self->batch, &origin, self->kind);
    else
        reject_flawed(self, &origin);
    assert(self->batch->rows == rows_before);
    self->room--;
    self->flaw = FLAW_NONE;
    return true;
}

/* Of the latest row. As text, it is taken from the row's origin. */
static void set_index(struct exploder *self, size_t digits)
{
    struct batch *batch = self->batch;
    struct column *column = &batch->columns[self->options->index_field];
    const size_t row = batch->rows - 1;
    const struct text raw = batch->origins[row].raw;
    const size_t end = raw.length - self->parent.after.length;

    if (type_is_string(column->type))
        column->texts[row] = text_slice(raw, end - digits, end);
    else
        column->integers[row] = self->index;
    column->valid[row] = true;
}

/* The parts of the two texts that are written for an item. */
struct forms {
    struct text row[3], origin[6];
    size_t row_length, origin_length;
};

static struct forms forms_of_item(const struct exploder *self, struct text digits)
{
    const struct parent *parent = &self->parent;
    const struct text before = buffer_text(&parent->before), after = buffer_text(&parent->after);
    struct forms forms = {
        .row = { text_slice(before, parent->row_start, before.length), self->item,
                 text_slice(after, 0, after.length - parent->row_tail) },
        .origin = { before, TEXT("["), self->item, TEXT(INDEX_MEMBER), digits, after },
    };

    for (size_t i = 0; i < COUNT(forms.row); i++)
        forms.row_length += forms.row[i].length;
    for (size_t i = 0; i < COUNT(forms.origin); i++)
        forms.origin_length += forms.origin[i].length;
    return forms;
}

static void add_row(struct exploder *self, struct text row, struct text raw)
{
    row_maker_add_row(self->maker, self->batch, &(struct origin){ self->origin.line, raw }, row);
    self->room--;
}

static void add_side_by_side(struct exploder *self, const struct forms *forms)
{
    const struct text row = write_parts(self, forms->row, COUNT(forms->row));

    add_row(self, row, write_parts(self, forms->origin, COUNT(forms->origin)));
}

/* Points the latest row's values to where they will lie once the origin has replaced the row. */
static void move_values(struct exploder *self, const struct forms *forms, struct text row)
{
    const size_t item_start = forms->row[0].length, item_end = item_start + self->item.length;
    const size_t parent_length = self->parent.before.length + self->parent.after.length;
    struct batch *batch = self->batch;

    for (size_t i = 0; i < batch->column_count; i++) {
        struct column *column = &batch->columns[i];

        if (i == self->options->index_field || !column->valid[batch->rows - 1])
            continue;

        struct text *value = &column->texts[batch->rows - 1];
        const size_t start = (uintptr_t)value->bytes - (uintptr_t)row.bytes;
        const size_t end = start + value->length;

        if (start >= row.length || end <= item_start)
            continue;
        if (start >= item_end) {
            value->bytes += forms->origin_length - parent_length - self->item.length;
        } else if (start >= item_start && end <= item_end) {
            value->bytes += strlen("[");
        } else {
            *value = arena_text(&batch->arena, *value);
            column->padded = false;
        }
    }
}

/* So that a long record is in the batch only once, its origin is written over its row. */
static void add_in_one_place(struct exploder *self, const struct forms *forms)
{
    const size_t start = self->used, rows_before = self->batch->rows;
    const struct text raw = { self->batch->block->bytes + start, forms->origin_length };

    self->used += self->parent.row_start;

    const struct text row = write_parts(self, forms->row, COUNT(forms->row));

    add_row(self, row, raw);
    if (self->batch->rows > rows_before)
        move_values(self, forms, row);
    self->used = start;
    write_parts(self, forms->origin, COUNT(forms->origin));
    /* The maker still points into the row, so it can take no other. */
    self->room = 0;
}

static bool add_item(struct exploder *self)
{
    char spelling[MOST_INDEX_DIGITS + sizeof "0"];
    const struct text digits = { spelling, (size_t)sprintf(spelling, "%" PRId64, self->index) };
    const struct forms forms = forms_of_item(self, digits);
    const bool is_long = forms.row_length > LONGEST_DOUBLED_ROW;

    if (!make_room(self, forms.origin_length + (is_long ? 0 : forms.row_length)))
        return false;

    const size_t rows_before = self->batch->rows;

    if (is_long)
        add_in_one_place(self, &forms);
    else
        add_side_by_side(self, &forms);
    if (self->batch->rows > rows_before && self->options->index_field != NOT_FOUND)
        set_index(self, digits.length);
    self->index++;
    self->repeated_bytes += self->parent.before.length + self->parent.after.length;
    take_next_item(self);
    return true;
}

static bool should_cut_down(const struct exploder *self)
{
    return !self->is_cut_down && self->repeated_bytes > MOST_REPEATED_BYTES &&
           self->parent.before.length + self->parent.after.length > LONGEST_REPEATED_PARENT;
}

/* The first item has had the whole parent, so the keys that no field takes have been noticed. */
static void cut_down_parent(struct exploder *self)
{
    struct arena scratch = { 0 };
    struct flat_row flat = { 0 };

    if (self->options->flattens && json_kind_of(self->nest.row) == JSON_OBJECT)
        flat = json_flatten(&scratch, self->nest.row);
    parent_take_needed(&self->parent, &self->nest, self->options, flat.clash);
    self->is_cut_down = true;
    arena_free(&scratch);
}

bool exploder_fill(struct exploder *self)
{
    if (self->flaw != FLAW_NONE)
        return add_flawed(self);
    while (self->item.bytes) {
        if (should_cut_down(self))
            cut_down_parent(self);
        if (!add_item(self))
            return false;
    }
    return true;
}

bool exploder_finish(struct exploder *self, struct batch **out, struct lade_error *err)
{
    *out = NULL;
    if (!self->batch)
        return true;
    if (!row_maker_check_extras(self->maker, err))
        return false;
    row_maker_free(self->maker);
    batch_set_rows(self->batch, self->batch->rows);
    *out = self->batch;
    self->maker = NULL;
    self->batch = NULL;
    return true;
}

bool explode_is_origin(const struct json_options *options, struct text raw)
{
    return options->explode.count &&
           memmem(raw.bytes, raw.length, INDEX_MEMBER, strlen(INDEX_MEMBER)) &&
           json_check(raw, &(struct json_outline){ 0 });
}

bool explode_origin_has_root(const struct json_options *options, struct text raw)
{
    struct arena scratch = { 0 };
    struct nest nest = { 0 };

    if (json_find(&scratch, raw, &options->root, &nest.row))
        find_array(options, &nest, &scratch);
    arena_free(&scratch);
    return nest.first_index.bytes;
}
