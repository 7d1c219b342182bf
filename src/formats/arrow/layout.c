#include "formats/arrow/layout.h"

#include <inttypes.h>
#include <strings.h>

#include "formats/arrow/decode.h"
#include "formats/arrow/durations.h"
#include "formats/extra_columns.h"
#include "types/cast.h"

#define NAMES_IN_HINT 8

struct field_layout {
    size_t column; /* among the file's, and later among those that are read; or NOT_FOUND */
    struct shape shape;
};

struct file_layout {
    atomic_size_t holders;
    struct arena arena;
    const struct read_request *request;
    struct arrow_field read; /* the struct of the columns that are read */
    struct field_layout *fields;
    struct names extra_members; /* which the columns that they feed lack */
};

struct rows_piece {
    struct source base;
    struct file_layout *layout;
    struct block *rows; /* until it is decoded */
};

static struct field_need need_of(const struct read_request *request, size_t field)
{
    return request->needs ? request->needs[field] : (struct field_need){ .is_needed = true };
}

static bool check_unambiguous(const struct arrow_field *columns, size_t found, const char *name,
                              struct lade_error *err)
{
    bool is_exact = strcmp(columns->children.items[found].name, name) == 0;

    for (size_t i = found + 1; i < columns->children.count; i++) {
        if ((is_exact ? strcmp : strcasecmp)(columns->children.items[i].name, name) == 0) {
            error_set(err, ERROR_DATA, "the file has two columns that could be \"%s\"", name);
            return error_hint(err, "Columns are found by name. Spell it as the file does, if they "
                                   "differ in case.");
        }
    }
    return true;
}

static bool error_unlike(struct arena *arena, const struct field *field, const struct type *stored,
                         struct lade_error *err)
{
    error_set(err, ERROR_DATA,
              "column \"%s\" is %s in this file, which does not fit the %s that "
              "the statement was planned with",
              field->name, type_name(arena, stored), type_name(arena, field->type));
    return error_hint(err, "Expressions take their types from the first file. Load the files whose "
                           "types differ in a statement of their own.");
}

static bool shape_column(const struct arrow_field *column, const char *name,
                         const struct type *goal, struct arena *arena, struct shape *out,
                         struct lade_error *err)
{
    if (shape_of_field(column, goal, arena, out, err))
        return true;
    error_add_place(err, "column \"%s\"", name);
    return error_hint(err, "Leave it out, by naming the others in a column list.");
}

static bool lay_out_field(struct file_layout *layout, size_t index, bool is_table_data,
                          const struct arrow_field *columns, struct lade_error *err)
{
    const struct field *field = &layout->request->fields.items[index];
    const struct type *destination = need_of(layout->request, index).destination;
    const struct type *goal = destination ? destination : field->type;
    struct field_layout *found = &layout->fields[index];

    if (!check_unambiguous(columns, found->column, field->name, err))
        return false;
    if (!shape_column(&columns->children.items[found->column], field->name, goal, &layout->arena,
                      &found->shape, err))
        return false;
    durations_apply_unit(&layout->request->properties, field->name, &found->shape);
    const struct type *stored = found->shape.type;

    if (!destination)
        return (cast_exists(stored, goal) && (is_table_data || !type_is_temporal(goal) ||
                                              type_is_instant(stored) == type_is_instant(goal))) ||
               error_unlike(&layout->arena, field, stored, err);
    shape_list_left_out(&found->shape, &columns->children.items[found->column], field->name,
                        &layout->arena, &layout->extra_members);
    if (cast_exists(stored, goal))
        return true;
    error_set(err, ERROR_DATA, "column \"%s\" is %s in the file, which cannot become %s",
              field->name, type_name(&layout->arena, stored), type_name(&layout->arena, goal));
    return error_hint(err, "Change the table's column, or convert the value in SET.");
}

static void add_names(struct buffer *out, const struct names *names)
{
    for (size_t i = 0; i < MIN(names->count, NAMES_IN_HINT); i++)
        buffer_printf(out, "%s\"%s\"", i ? ", " : "",
                      text_preview(text_of(names->items[i])).string);
    if (names->count > NAMES_IN_HINT)
        buffer_printf(out, " and %zu more", names->count - NAMES_IN_HINT);
}

static bool error_no_field(const struct arrow_field *columns, const struct names *missing,
                           struct arena *arena, struct lade_error *err)
{
    struct buffer wanted = { 0 }, offered = { 0 };
    struct names names = { 0 };

    for (size_t i = 0; i < columns->children.count; i++)
        *LIST_PUSH(arena, &names) = columns->children.items[i].name;
    add_names(&wanted, missing);
    add_names(&offered, &names);
    error_set(err, ERROR_DATA, "the file has none of the columns %s",
              buffer_finish(&wanted, arena).bytes);
    return error_hint(err,
                      "Columns are found by name, and it has %s. Name those in the column "
                      "list, and assign them in SET.",
                      buffer_finish(&offered, arena).bytes);
}

bool file_layout_review_members(const struct file_layout *layout, struct buffer *warning,
                                struct lade_error *err)
{
    const enum extra_columns rule = extra_members_rule(layout->request);
    const size_t count = layout->extra_members.count;
    struct buffer names = { 0 };

    if (!count || rule == EXTRA_IGNORE)
        return true;
    add_names(&names, &layout->extra_members);
    if (rule == EXTRA_FAIL) {
        extra_columns_refuse("the file", "member", buffer_string(&names), count, err);
    } else {
        buffer_add_string(warning, warning->length ? "\n" : "");
        extra_members_warn(warning, buffer_string(&names), count);
    }
    buffer_free(&names);
    return rule != EXTRA_FAIL;
}

static void keep_wanted(struct file_layout *layout, const struct arrow_field *columns,
                        const bool *wanted)
{
    size_t *places = ARENA_ARRAY(&layout->arena, size_t, columns->children.count);

    for (size_t i = 0; i < columns->children.count; i++) {
        places[i] = layout->read.children.count;
        if (wanted[i])
            *LIST_PUSH(&layout->arena, &layout->read.children) = columns->children.items[i];
    }
    for (size_t i = 0; i < layout->request->fields.count; i++)
        if (layout->fields[i].column != NOT_FOUND)
            layout->fields[i].column = places[layout->fields[i].column];
}

bool file_layout_make(const struct read_request *request, bool is_table_data,
                      const struct arrow_field *columns, struct arena *arena, bool *wanted,
                      struct buffer *warning, struct file_layout **out, struct lade_error *err)
{
    struct file_layout *layout = *out = memory_new(sizeof *layout);
    struct names missing = { 0 };

    *layout = (struct file_layout){ 1, *arena, .request = request };
    *arena = (struct arena){ 0 };
    layout->fields = ARENA_ARRAY(&layout->arena, struct field_layout, request->fields.count);
    for (size_t i = 0; i < request->fields.count; i++) {
        const char *name = request->fields.items[i].name;
        bool is_needed = need_of(request, i).is_needed;
        size_t column = layout->fields[i].column =
            is_needed ? arrow_find_child(columns, name) : NOT_FOUND;

        if (column != NOT_FOUND &&
            !(wanted[column] = lay_out_field(layout, i, is_table_data, columns, err)))
            return false;
        if (column == NOT_FOUND && is_needed && !(request->uses && request->uses[i].is_optional))
            *LIST_PUSH(&layout->arena, &missing) = name;
    }
    keep_wanted(layout, columns, wanted);
    if (!missing.count || is_table_data)
        return true;
    if (!layout->read.children.count && !request->ragged)
        return error_no_field(columns, &missing, &layout->arena, err);
    buffer_add_string(warning, "there is no column ");
    add_names(warning, &missing);
    buffer_add_string(warning, ", so the rows got the default or NULL");
    return true;
}

bool file_layout_shape_whole(struct file_layout *layout, const struct arrow_field *column,
                             struct shape *out, struct lade_error *err)
{
    return shape_column(column, column->name, NULL, &layout->arena, out, err);
}

struct file_layout *file_layout_hold(struct file_layout *layout)
{
    layout->holders++;
    return layout;
}

void file_layout_release(struct file_layout *layout)
{
    if (!layout || atomic_fetch_sub(&layout->holders, 1) > 1)
        return;
    arena_free(&layout->arena);
    free(layout);
}

static struct column absent_column(const struct read_request *request, size_t field,
                                   struct batch *batch)
{
    const struct type *type = request->fields.items[field].type;
    struct value value = { 0 };

    if (!need_of(request, field).is_needed)
        return (struct column){ 0 };
    if (request->defaults && request->defaults[field].valid)
        value_parse(&(struct cast_context){ .arena = &batch->arena }, request->defaults[field].text,
                    type, &value);
    return column_repeat(&batch->arena, type, &value, batch->rows);
}

static bool conform(const struct field *field, struct column *column, struct batch *batch,
                    struct lade_error *err)
{
    struct column cast =
        column_cast(&(struct cast_context){ .arena = &batch->arena }, column, field->type);

    for (size_t row = 0; cast.faults && row < cast.rows; row++) {
        /* Where the file had more digits than any type of lade's, they are counted as altered. */
        if (cast.faults[row] > column_fault(column, row)) {
            error_unlike(&batch->arena, field, column->type, err);
            return error_add_place(err, "row %" PRIu64, batch->origins[row].line);
        }
    }
    column_inherit_faults(&batch->arena, &cast, column);
    *column = cast;
    return true;
}

static size_t size_of_value(const struct type *type, const struct value *value)
{
    size_t size = type_layout(type) == LAYOUT_TEXT ? value->text.length : 1;

    for (size_t i = 0; type_is_nested(type) && i < value->list.count; i++)
        size += size_of_value(type_of_item(type, i), &value->list.items[i]);
    return size;
}

bool error_long_row(size_t limit, struct lade_error *err)
{
    error_set(err, ERROR_LIMIT, "a row is longer than the limit of %zu bytes", limit);
    return error_hint(err, "The property \"max_record_bytes\" raises it.");
}

static bool check_sizes(const struct batch *batch, size_t limit, struct lade_error *err)
{
    for (size_t row = 0; batch->block->size > limit && row < batch->rows; row++) {
        size_t size = 0;

        for (const struct column *c = batch->columns; c < batch->columns + batch->column_count;
             c++) {
            struct value value = c->type ? column_get(c, row) : (struct value){ 0 };

            size += value.valid ? size_of_value(c->type, &value) : 0;
        }
        if (size > limit) {
            error_long_row(limit, err);
            return error_add_place(err, "row %" PRIu64, batch->origins[row].line);
        }
    }
    return true;
}

static void reject_bad_text(const struct fields *fields, struct batch *batch)
{
    bool *keep = memset(arena_alloc(&batch->arena, batch->rows), true, batch->rows);

    for (size_t i = 0; i < fields->count; i++) {
        for (size_t row = 0; batch->columns[i].faults && row < batch->rows; row++) {
            if (batch->columns[i].faults[row] != FAULT_NOT_UTF8 || !keep[row])
                continue;
            const struct reject reject = {
                { batch->origins[row].line,
                  typed_row_print(fields, batch->columns, row, &batch->arena) },
                .reason = arena_printf(&batch->arena, "a string in column \"%s\" is not UTF-8",
                                       fields->items[i].name),
                .hint = "The rejected row shows its bytes in hexadecimal.",
            };

            *LIST_PUSH(&batch->arena, &batch->rejects) = reject;
            keep[row] = false;
        }
    }
    batch_keep(batch, keep);
}

bool file_layout_decode(const struct file_layout *layout, const struct arrow_array *all,
                        uint64_t rows_before, struct batch *batch, struct lade_error *err)
{
    const struct read_request *request = layout->request;

    batch->rows = all->length;
    batch->origins = arena_alloc(&batch->arena, batch->rows * sizeof *batch->origins);
    for (size_t row = 0; row < batch->rows; row++)
        batch->origins[row] = (struct origin){ .line = rows_before + row + 1 };
    for (size_t i = 0; i < request->fields.count; i++) {
        const struct field_layout *field = &layout->fields[i];
        struct column *column = &batch->columns[i];

        if (field->column == NOT_FOUND) {
            *column = absent_column(request, i, batch);
            continue;
        }
        *column = arrow_decode(&field->shape, &all->children[field->column], &batch->arena);
        /* The batch outlives the layout. */
        if (need_of(request, i).destination)
            column->type = type_copy(column->type, &batch->arena);
        else if (!conform(&request->fields.items[i], column, batch, err))
            return false;
    }
    if (batch->block && !check_sizes(batch, request->max_record_bytes, err))
        return false;
    reject_bad_text(&request->fields, batch);
    return true;
}

static bool next_batch(struct source *source, struct batch **out, struct lade_error *err)
{
    struct rows_piece *self = (struct rows_piece *)source;

    *out = NULL;
    if (!self->rows)
        return true;
    struct batch *batch = batch_new(source->columns.count);
    const char *at = self->rows->bytes;
    const uint64_t rows_before = wire_take_word(&at);
    const struct arrow_array all = wire_take_array(&at, &self->layout->read, &batch->arena);

    batch->block = self->rows;
    self->rows = NULL;
    if (file_layout_decode(self->layout, &all, rows_before, batch, err))
        *out = batch;
    else
        batch_free(batch);
    return *out != NULL;
}

static void close_piece(struct source *source)
{
    struct rows_piece *self = (struct rows_piece *)source;

    block_release(self->rows);
    file_layout_release(self->layout);
    free(self);
}

struct source *file_layout_piece(struct file_layout *layout, struct block *rows)
{
    static const struct source_methods methods = { .next = next_batch, .close = close_piece };
    struct rows_piece *self = memory_new(sizeof *self);

    *self = (struct rows_piece){ { &methods, layout->request->fields },
                                 file_layout_hold(layout),
                                 rows };
    return &self->base;
}
