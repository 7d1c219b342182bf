#include "pipeline/reasons.h"

#include <math.h>

#include "brokers/options.h"
#include "formats/column_properties.h"
#include "formats/excel_text.h"
#include "plan/load_plan.h"
#include "query/lost_values.h"
#include "targets/target.h"
#include "types/binary.h"
#include "types/cast.h"

#define CHECK_START "CHECK "
#define CHECK_END " is false"

static struct reject start_reject(struct arena *arena, struct cell cell)
{
    struct reject reject = { .column = cell.def->name };
    struct value raw = column_get(cell.raw, cell.row);
    struct buffer text = { 0 };

    if (raw.valid && type_is_binary(cell.raw->type))
        raw.text = binary_to_text(raw.text, arena);
    if (column_verbatim(cell.raw, cell.row).bytes) {
        reject.value = column_verbatim(cell.raw, cell.row);
    } else if (raw.valid && type_layout(cell.raw->type) == LAYOUT_TEXT) {
        reject.value = raw.text.length ? raw.text : TEXT("");
    } else if (raw.valid) {
        value_print(&text, cell.raw->type, &raw);
        reject.value = buffer_finish(&text, arena);
    }
    return reject;
}

static bool may_state(struct cell cell, const char *property)
{
    return cell.files && keys_hold(cell.files->format->property_names, property);
}

/* For the cell's field alone, so that following a hint changes no other column. */
static const char *quote(struct arena *arena, struct cell cell, const char *key, const char *value)
{
    return column_property_quote(arena, key, cell.field, value);
}

static const char *hint_for_number(struct arena *arena, struct cell cell, struct text value)
{
    unsigned styles = number_styles_of(value, arena);
    const struct number_style *style = &number_styles[styles ? __builtin_ctz(styles) : 0];

    if (!styles)
        return strpbrk(text_preview(value).string, "0123456789")
                   ? "A number has no currency, unit or brackets, and its minus is a hyphen before "
                     "it. In SET, replace() respells one."
                   : NULL;
    if (!may_state(cell, "decimal_separator"))
        return styles & 1 ? NULL
                          : "Write numbers as 1234.5, or respell them with replace() in SET.";
    if (point_may_part_thousands(value))
        return column_hint_for_mark(arena, cell.field, '.');
    if (style->decimal == ',' && !style->thousands && styles & 1 << 2)
        return column_hint_for_mark(arena, cell.field, ',');
    const char *decimal = quote(arena, cell, "decimal_separator", (char[]){ style->decimal, 0 });

    if (style->thousands)
        return arena_printf(
            arena, "Add the data properties %s and %s.", decimal,
            quote(arena, cell, "thousands_separator", (char[]){ style->thousands, 0 }));
    if (style->decimal == ',')
        return arena_printf(arena, "Add the data property %s.", decimal);
    if (memchr(value.bytes, '.', value.length) && cell.spelling &&
        cell.spelling->numbers.decimal == ',')
        return "It has a decimal point, but \"decimal_separator\" is a comma.";
    return NULL;
}

static bool ends_in_full_year(const char *date)
{
    size_t end = strcspn(date, " T");

    return end >= 4 && strspn(date + end - 4, "0123456789") == 4;
}

static const char *hint_for_date(struct arena *arena, struct cell cell, struct text value)
{
    const char *shown = arena_string(arena, text_preview(value).string);
    size_t digits = strspn(shown, "0123456789");

    if (digits == 5)
        return "If a spreadsheet counted those days, save them as dates, or use "
               "days_add('1899-12-30', ...) in SET.";
    if (!may_state(cell, "date_format"))
        return "Write dates as 2026-01-31, or read another spelling with str_to_date().";
    if (cell.spelling && cell.spelling->dates)
        return "It is no real date, or is not written as the property \"date_format\" says.";
    if (digits == 4)
        return "It is no real date, or it needs the data property \"date_format\".";

    char gap = digits && (shown[digits] == '.' || shown[digits] == '-') ? shown[digits] : '/';
    char year = ends_in_full_year(shown) ? 'Y' : 'y';

    const char *days_first = arena_printf(arena, "%%d%c%%m%c%%%c", gap, gap, year);
    const char *months_first = arena_printf(arena, "%%m%c%%d%c%%%c", gap, gap, year);

    return arena_printf(arena, "Say how dates are written, with a data property such as %s or %s.",
                        quote(arena, cell, "date_format", days_first),
                        quote(arena, cell, "date_format", months_first));
}

/* The field keeps the words that it has already. */
static const char *hint_for_null_word(struct arena *arena, struct cell cell, struct text word)
{
    if (!cell.field)
        return "If that means NULL, say so with nullif().";
    struct null_words words = column_null_words(&cell.files->request.properties, cell.field, arena);

    *LIST_PUSH(arena, &words) = word;
    return arena_printf(arena, "If that means NULL, add the data property %s.",
                        quote(arena, cell, "null_format", null_words_print(&words, arena)));
}

/* The usual causes of a value that does not convert. */
static const char *hint_for(struct arena *arena, struct cell cell, struct text value,
                            enum fault fault)
{
    value = text_trim(value);
    if (fault == FAULT_RANGE && column_verbatim(cell.raw, cell.row).bytes &&
        !number_styles_of(value, arena))
        return NATIVE_TYPE_HINT;
    if (fault == FAULT_RANGE)
        return "Give the column a wider type.";
    if (fault == FAULT_ROUNDED && type_is_instant(cell.def->type))
        return "The column has too few digits, or the load's time zone skips that time.";
    if (fault == FAULT_ROUNDED && type_is_string(cell.def->type))
        return "The column's type does not keep this text as it is written.";
    if (fault == FAULT_ROUNDED)
        return "Give the column more digits, or round on purpose with round() or CAST.";
    if (value.length == 0 && !may_state(cell, "empty_field_as_null"))
        return "If empty text means NULL, say so with nullif().";
    if (value.length == 0)
        return "If an empty field means NULL, add the data property "
               "\"empty_field_as_null\"=\"true\".";
    if (text_is(value, cell.def->name))
        return "That looks like a header; FORMAT AS \"csv_with_names\" skips it.";
    if (may_state(cell, "unquote_excel_text") &&
        excel_text_unquote(&(struct text){ value.bytes, value.length }, arena))
        return "That is how a spreadsheet marks text. To take what it holds, add the data property "
               "\"unquote_excel_text\"=\"true\".";
    if (value.bytes[0] == '"')
        return "If fields are quoted, add the data property \"enclose\"=\"\\\"\".";
    if (may_state(cell, "null_format.*") && stands_for_null(value))
        return hint_for_null_word(arena, cell, value);
    if (type_is_temporal(cell.def->type))
        return hint_for_date(arena, cell, value);
    return type_is_numeric(cell.def->type) ? hint_for_number(arena, cell, value) : NULL;
}

/* Whether the value converts, and only the target is in the way. */
static bool is_unstorable(struct arena *arena, struct cell cell, enum fault fault)
{
    struct value raw = column_get(cell.raw, cell.row), cast;

    return cell.def->storable && fault == FAULT_SYNTAX &&
           value_cast(&(struct cast_context){ .arena = arena }, cell.raw->type, &raw,
                      cell.def->type, &cast) <= FAULT_ROUNDED;
}

/* 0 if the cell has none. */
static double real_of(struct arena *arena, struct cell cell)
{
    struct value value = column_get(cell.raw, cell.row);

    if (!type_is_real(cell.def->type))
        return 0;
    value_cast(&(struct cast_context){ .arena = arena }, cell.raw->type, &value, cell.def->type,
               &value);
    return value.valid ? value.real : 0;
}

bool cell_is_lost_nan(struct arena *arena, struct cell cell)
{
    return !isfinite(real_of(arena, cell));
}

static const char *type_name_of(struct arena *arena, const struct column_def *def)
{
    return def->native && def->native->rounds ? def->declared : type_name(arena, def->type);
}

static bool is_typed(struct cell cell)
{
    return cell.files && cell.files->format->is_typed;
}

struct reject reason_of_fault(struct arena *arena, struct cell cell)
{
    struct reject reject = start_reject(arena, cell);
    enum fault fault = column_fault(cell.cast, cell.row);
    bool is_verbatim = column_verbatim(cell.raw, cell.row).bytes;

    if (!reject.value.bytes || (column_fault(cell.raw, cell.row) == fault && !is_verbatim)) {
        reject.value = (struct text){ 0 };
        reject.reason = arena_printf(arena, "a value on the way to column \"%s\" %s",
                                     cell.def->name, fault_describe(fault));
        if (is_zero_date(cell.raw, cell.row)) {
            reject.reason = arena_printf(
                arena, "a zero or impossible date became NULL in column \"%s\"", cell.def->name);
            reject.hint = "To keep them, read the column through a view that casts it to CHAR.";
        }
        if (fault == FAULT_ROUNDED && type_is_numeric(cell.raw->type))
            reject.hint =
                "If the rounding is wanted, say so with round(). A quotient has four more "
                "decimal places than its dividend, which CAST can widen.";
        if (fault == FAULT_ROUNDED && type_has_time(cell.raw->type) && is_typed(cell))
            reject.hint = "DATETIME keeps microseconds. A STRING column keeps nanoseconds, and "
                          "\"strict_mode\"=\"true\" lets them be rounded.";
        if (fault == FAULT_RANGE && is_typed(cell))
            reject.hint = "No column holds a year outside 0 to 9999.";
        if (fault == FAULT_SYNTAX && may_state(cell, "decimal_separator"))
            reject.hint = "The data properties \"decimal_separator\", \"thousands_separator\" and "
                          "\"date_format\" say how the file writes numbers and dates.";
        return reject;
    }
    if (cell_is_lost_nan(arena, cell)) {
        reject.reason =
            arena_printf(arena, "the target cannot store %s in column \"%s\"",
                         isnan(real_of(arena, cell)) ? "NaN" : "infinity", cell.def->name);
        reject.hint = hint_for(arena, cell, reject.value, fault);
        return reject;
    }
    if (is_unstorable(arena, cell, fault)) {
        reject.reason =
            arena_printf(arena, "value \"%s\" would not read back the same from column \"%s\"",
                         text_preview(reject.value).string, cell.def->name);
        reject.hint =
            "The target would make a rounded or respelt number of it. Declare the column as TEXT.";
        return reject;
    }
    const char *verb = fault == FAULT_ROUNDED ? "loses digits in"
                       : fault == FAULT_RANGE ? "is out of range for"
                                              : "does not convert to";

    reject.reason =
        arena_printf(arena, "value \"%s\" %s %s column \"%s\"", text_preview(reject.value).string,
                     verb, type_name_of(arena, cell.def), cell.def->name);
    reject.hint = hint_for(arena, cell, reject.value, fault);
    return reject;
}

struct reject reason_of_spelling(struct arena *arena, struct cell cell)
{
    struct reject reject = start_reject(arena, cell);

    reject.reason = arena_printf(arena, "value \"%s\" would not stay the same in %s column \"%s\"",
                                 text_preview(reject.value).string, type_name_of(arena, cell.def),
                                 cell.def->name);
    reject.hint = "Give the column a type that keeps it, such as STRING. If the value may be "
                  "respelt, name the column in the property \"strict_spelling_except\".";
    return reject;
}

struct reject reason_of_null(struct arena *arena, struct cell cell)
{
    struct reject reject = { .column = cell.def->name };

    if (column_fault(cell.cast, cell.row) > FAULT_ROUNDED) {
        reject = reason_of_fault(arena, cell);
        reject.reason = arena_printf(arena, "%s, and the column is NOT NULL", reject.reason);
    } else {
        reject.reason =
            arena_printf(arena, "column \"%s\" is NOT NULL, but the value is NULL", cell.def->name);
        reject.hint = "A DEFAULT never replaces a NULL; ifnull() in SET does.";
    }
    return reject;
}

struct reject reason_of_length(struct arena *arena, struct cell cell, size_t max_string_bytes)
{
    struct reject reject = start_reject(arena, cell);
    const struct type *type = cell.def->type;

    reject.reason =
        arena_printf(arena, "value \"%s\" is too long for %s column \"%s\"",
                     text_preview(reject.value).string, type_name(arena, type), cell.def->name);
    reject.hint = "Lengths count bytes. Widen the column, or cut the value with left() in SET.";
    if (!type_is_nested(type) && !type->length)
        reject.hint = arena_printf(
            arena, "A %s holds %zu bytes; the property \"max_string_bytes\" raises that.",
            type_name(arena, type), max_string_bytes);
    if (!type_is_nested(type))
        reject.reason =
            arena_printf(arena, "%s: %zu bytes", reject.reason, cell.cast->texts[cell.row].length);
    return reject;
}

struct reject reason_of_partition(struct arena *arena, struct cell cell)
{
    struct reject reject = start_reject(arena, cell);

    reject.reason =
        arena_printf(arena, "no partition for this row, whose \"%s\" is %s", cell.def->name,
                     reject.value.bytes ? text_preview(reject.value).string : "NULL");
    reject.hint = "Add one with ALTER TABLE ... ADD PARTITION, or widen the PARTITION clause.";
    return reject;
}

struct reject reason_of_check(struct arena *arena, const struct check_plan *check,
                              const struct column *operands, size_t row, const struct zone *zone)
{
    struct reject reject = { 0 };
    struct buffer reason = { 0 };

    if (check->column) {
        reject = start_reject(arena, (struct cell){ check->column->def, operands, .row = row });
        reject.field = check->column->field;
    }
    buffer_add_string(&reason, CHECK_START);
    condition_describe(&check->written, &reason);
    buffer_add_string(&reason, CHECK_END);
    operands_describe(&check->operands, operands, row, zone, &reason);
    reject.reason = buffer_finish(&reason, arena).bytes;
    return reject;
}

size_t reason_check_length(const char *reason)
{
    const char *end = strstr(reason, CHECK_END);

    return end && text_starts_with(text_of(reason), TEXT(CHECK_START)) ? (size_t)(end - reason) : 0;
}

struct reject reason_in_condition(struct arena *arena, const char *keyword, enum fault fault)
{
    return (struct reject){ .reason = arena_printf(arena, "a value in %s %s", keyword,
                                                   fault_describe(fault)) };
}
