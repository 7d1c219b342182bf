#include "formats/xlsx/footer.h"

#include <inttypes.h>

#include "formats/csv/footer.h"

bool footer_hold_back(const struct xlsx_options *options, struct value_printer *printer,
                      struct stored_rows *rows, struct held_rows *held, struct lade_error *err)
{
    const uint32_t height = (uint32_t)MAX(options->csv.footer_lines, 1);
    const size_t count = rows->count;
    uint32_t last = 0;

    *held = (struct held_rows){ 0 };
    for (; rows->count; rows->count--) {
        struct stored_row *row = &rows->items[rows->count - 1];
        bool is_blank;

        if (last && last - row->number >= height)
            break;
        if (!row_is_blank(printer, row, &options->range, &is_blank, err))
            return false;
        if (is_blank)
            row->count = 0;
        else if (!last)
            last = row->number;
    }
    for (size_t i = rows->count; i < count; i++) {
        if (!rows->items[i].count)
            continue;
        const struct stored_row copy = stored_row_copy(&rows->items[i], &held->arena);

        *LIST_PUSH(&held->arena, &held->rows) = copy;
    }
    return true;
}

bool footer_check_totals(const struct xlsx_options *options, struct value_printer *printer,
                         const struct stored_row *last, struct lade_error *err)
{
    struct text first = { 0 };
    bool adds_up = false;

    for (size_t i = 0; i < last->count; i++) {
        if (!range_has_column(&options->range, last->cells[i].column))
            continue;
        adds_up |= last->cells[i].is_total;
        if (!first.length &&
            !cell_print(printer, &last->cells[i], (struct value_spelling){ 0 }, &first, err))
            return false;
        first = text_trim(first);
    }
    if (!adds_up && !is_word_for_totals(first))
        return true;
    error_totals(err, first);
    return error_add_place(err, "row %" PRIu32, last->number);
}
