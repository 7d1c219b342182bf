#include "pipeline/preview.h"

#include "types/number.h"

const struct type *range_type(const struct type *type)
{
    return type_layout(type) == LAYOUT_TEXT || type_is_nested(type) ? type_of(TYPE_BIGINT) : type;
}

static void stretch(struct column_range *range, const struct type *type, struct value value)
{
    if (!value.valid)
        return;
    if (!range->least.valid || value_compare(type, &value, &range->least) < 0)
        range->least = value;
    if (value_compare(type, &value, &range->most) > 0)
        range->most = value;
}

static inline int64_t magnitude_at(const struct column *column, enum layout layout, size_t row)
{
    if (layout == LAYOUT_LIST)
        return (int64_t)column->lists[row].count / (column->type->kind == TYPE_MAP ? 2 : 1);
    return layout == LAYOUT_TEXT ? (int64_t)column->texts[row].length : column->integers[row];
}

static void measure_integers(const struct column *column, struct column_range *range)
{
    enum layout layout = type_layout(column->type);
    int64_t least = INT64_MAX, most = INT64_MIN;

    for (size_t row = 0; row < column->rows; row++) {
        if (column->valid[row]) {
            least = MIN(least, magnitude_at(column, layout, row));
            most = MAX(most, magnitude_at(column, layout, row));
        }
    }
    range->least = (struct value){ .integer = least, .valid = least <= most };
    range->most = (struct value){ .integer = most, .valid = least <= most };
}

static void measure_decimals(const struct column *column, struct column_range *range)
{
    int128 least = powers_of_ten[MAX_DECIMAL_DIGITS], most = -least;

    for (size_t row = 0; row < column->rows; row++) {
        if (column->valid[row]) {
            least = MIN(least, column->wides[row]);
            most = MAX(most, column->wides[row]);
        }
    }
    range->least = (struct value){ .wide = least, .valid = least <= most };
    range->most = (struct value){ .wide = most, .valid = least <= most };
}

struct column_range *preview_measure(struct batch *batch)
{
    struct column_range *ranges =
        ARENA_ARRAY(&batch->arena, struct column_range, batch->column_count);

    for (size_t i = 0; i < batch->column_count; i++) {
        const struct column *column = &batch->columns[i];

        if (memchr(column->valid, 0, column->rows))
            for (size_t row = 0; row < column->rows; row++)
                ranges[i].nulls += !column->valid[row];
        if (type_layout(range_type(column->type)) == LAYOUT_INTEGER)
            measure_integers(column, &ranges[i]);
        else if (column->type->kind == TYPE_DECIMAL)
            measure_decimals(column, &ranges[i]);
        else
            for (size_t row = 0; row < column->rows; row++)
                stretch(&ranges[i], column->type, column_get(column, row));
    }
    return ranges;
}

static const char *print_cell(const struct column *column, size_t row, struct arena *arena)
{
    struct value value = column_get(column, row);
    struct buffer text = { 0 };

    if (!value.valid)
        return NULL;
    value_print(&text, column->type, &value);

    const char *cell = arena_string(arena, text_preview(buffer_text(&text)).string);

    buffer_free(&text);
    return cell;
}

void preview_add(struct clause_preview *preview, const struct batch *batch,
                 const struct column_range *ranges, struct arena *arena)
{
    size_t width = batch->column_count;

    if (!preview->ranges)
        preview->ranges = ARENA_ARRAY(arena, struct column_range, width);
    for (size_t i = 0; i < width; i++) {
        const struct type *type = range_type(batch->columns[i].type);

        preview->ranges[i].nulls += ranges[i].nulls;
        stretch(&preview->ranges[i], type, ranges[i].least);
        stretch(&preview->ranges[i], type, ranges[i].most);
    }
    for (size_t row = 0; row < batch->rows && preview->cells.count < PREVIEW_ROWS * width; row++)
        for (size_t i = 0; i < width && !(batch->deletes && batch->deletes[row]); i++)
            *LIST_PUSH(arena, &preview->cells) = print_cell(&batch->columns[i], row, arena);
}
