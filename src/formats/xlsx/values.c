#include "formats/xlsx/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "types/calendar.h"
#include "types/real.h"
#include "types/spelling.h"

/* A spreadsheet shows and compares so many. The two more that it stores are noise from binary. */
#define SIGNIFICANT_DIGITS 15
/* Numbers with more zeros than these before or after their digits keep an exponent. */
#define MOST_PLAIN_ZEROS 40
#define MILLIS_PER_DAY INT64_C(86400000)
/* As lade counts days, from 1970. */
#define DECEMBER_30_1899 INT64_C(-25569)
#define JANUARY_1_1904 INT64_C(-24107)
#define FALSE_LEAP_DAY 60

/* From the form -1.2500e+03. */
static void add_plain(struct buffer *out, const char *scientific)
{
    const char *mark = strchr(scientific, 'e');
    const int exponent = atoi(mark + 1);
    char digits[REAL_ROOM] = "0";
    int count = 0;

    for (const char *at = scientific; at < mark; at++)
        if (is_digit(*at))
            digits[count++] = *at;
    while (count > 1 && digits[count - 1] == '0')
        count--;
    if (*scientific == '-' && *digits != '0')
        buffer_add_char(out, '-');
    if (abs(exponent) > MOST_PLAIN_ZEROS) {
        buffer_printf(out, "%c%s%.*s%s", *digits, count > 1 ? "." : "", count - 1, digits + 1,
                      mark);
    } else if (exponent < 0) {
        buffer_add_string(out, "0.");
        buffer_add_zeros(out, -exponent - 1);
        buffer_add(out, (struct text){ digits, (size_t)count });
    } else {
        const int whole = MIN(count, exponent + 1);

        buffer_add(out, (struct text){ digits, (size_t)whole });
        buffer_add_zeros(out, exponent + 1 - whole);
        if (whole < count)
            buffer_printf(out, ".%.*s", count - whole, digits + whole);
    }
}

/* A whole number keeps as many digits as it takes to tell it from its neighbours. */
static void add_real(struct buffer *out, double real)
{
    char scientific[REAL_ROOM + 1] = "";
    double read_back;

    const int length =
        snprintf(scientific, sizeof scientific, "%.*e", SIGNIFICANT_DIGITS - 1, real);

    if (fabs(real) >= 1e15 &&
        !(real_from_chars(scientific, scientific + length, false, &read_back) && read_back == real))
        scientific[real_to_chars(scientific, real, false)] = '\0';
    add_plain(out, scientific);
}

/* Whether it is written as add_real() would, or is a whole number of any length. */
static bool is_plain_number(struct text text)
{
    const size_t sign = text.bytes[0] == '-', whole = text_count_digits(text, sign);
    const size_t point = sign + whole;

    if (!whole || (text.bytes[sign] == '0' && (whole > 1 || (sign && point == text.length))))
        return false;
    if (point == text.length)
        return true;
    return text.bytes[point] == '.' && text.length - sign - 1 <= SIGNIFICANT_DIGITS &&
           point + 1 + text_count_digits(text, point + 1) == text.length &&
           text.bytes[text.length - 1] > '0';
}

static bool read_real(struct text text, double *out)
{
    return real_from_chars(text.bytes + (text.bytes[0] == '+'), text.bytes + text.length, false,
                           out) &&
           isfinite(*out);
}

static struct text print_number(struct buffer *out, struct text text, struct number_format format,
                                struct value_spelling spelling)
{
    double real;

    if (!is_plain_number(text)) {
        if (!read_real(text, &real))
            return text;
        add_real(out, real);
        text = buffer_text(out);
    }
    const bool is_short =
        text.length < format.least_digits && text_count_digits(text, 0) == text.length;
    const bool is_doubtful = spelling.doubts_points && point_may_part_thousands(text);

    if (!is_short && !is_doubtful && !spelling.has_decimal_comma)
        return text;
    if (!out->length)
        buffer_add(out, text);
    const size_t length = out->length;
    char *point = memchr(out->bytes, '.', length);

    if (point && spelling.has_decimal_comma)
        *point = ',';
    buffer_add_zeros(out, is_short ? format.least_digits - (int)length : is_doubtful);
    if (is_short) {
        memmove(out->bytes + out->length - length, out->bytes, length);
        memset(out->bytes, '0', out->length - length);
    }
    return buffer_text(out);
}

static void add_two_digits(struct buffer *out, char before, int64_t number)
{
    const char text[] = { before, (char)('0' + number / 10), (char)('0' + number % 10) };

    buffer_add(out, (struct text){ text + !before, sizeof text - !before });
}

static void add_clock(struct buffer *out, int64_t micros)
{
    const int64_t seconds = micros / MICROS_PER_SECOND, fraction = micros % MICROS_PER_SECOND;

    if (seconds / 3600 >= 100)
        buffer_printf(out, "%" PRId64, seconds / 3600 / 100);
    add_two_digits(out, '\0', seconds / 3600 % 100);
    add_two_digits(out, ':', seconds / 60 % 60);
    add_two_digits(out, ':', seconds % 60);
    if (fraction % 1000)
        buffer_printf(out, ".%06" PRId64, fraction);
    else if (fraction)
        buffer_printf(out, ".%03" PRId64, fraction / 1000);
}

/* A time of day is never dropped, whatever the format shows. */
static void add_moment(struct buffer *out, struct civil day, int64_t micros, enum number_kind kind)
{
    add_two_digits(out, '\0', day.year / 100);
    add_two_digits(out, '\0', day.year % 100);
    add_two_digits(out, '-', day.month);
    add_two_digits(out, '-', day.day);
    if (micros || kind != SHOWS_DATE) {
        buffer_add_char(out, ' ');
        add_clock(out, micros);
    }
}

/* Excel's days 0 and 60 are given as it shows them, so that no date column takes them. */
static bool find_day(enum epoch epoch, int64_t serial, struct civil *out)
{
    int64_t date = serial + (epoch == EPOCH_1904 ? JANUARY_1_1904 : DECEMBER_30_1899);

    if (epoch == EPOCH_1900 && (serial == 0 || serial == FALSE_LEAP_DAY)) {
        *out = (struct civil){ .year = 1900, .month = serial ? 2 : 1, .day = serial ? 29 : 0 };
        return true;
    }
    date += epoch == EPOCH_1900 && serial > 0 && serial < FALSE_LEAP_DAY;
    if (date < FIRST_DAY || date > LAST_DAY)
        return false;
    *out = civil_of_date(date);
    return true;
}

/* A spreadsheet keeps times to the millisecond. False if the number is beyond the calendar. */
static bool add_serial(struct buffer *out, enum epoch epoch, double serial, enum number_kind kind)
{
    if (fabs(serial) > 2 * LAST_DAY)
        return false;

    const int64_t millis = llround(serial * MILLIS_PER_DAY);
    const int64_t of_day = (millis % MILLIS_PER_DAY + MILLIS_PER_DAY) % MILLIS_PER_DAY;
    struct civil day;

    /* A time of 1 is the end of a shift at 24:00, and not a day in 1900. */
    if (kind == SHOWS_DURATION || (kind == SHOWS_TIME && llabs(millis) < 2 * MILLIS_PER_DAY)) {
        buffer_add_string(out, millis < 0 ? "-" : "");
        add_clock(out, llabs(millis) * 1000);
        return true;
    }
    if (!find_day(epoch, (millis - of_day) / MILLIS_PER_DAY, &day))
        return false;
    add_moment(out, day, of_day * 1000, kind);
    return true;
}

/* Strict Open XML gives a time all the digits of its double, as in 10:29:59.99999999999745. */
static bool read_clock(struct text text, int64_t *micros)
{
    double seconds;
    uint32_t hours, minutes;

    if (text.length < strlen("10:30:00") || text.bytes[2] != ':' || text.bytes[5] != ':' ||
        !xml_read_count(text_slice(text, 0, 2), &hours) ||
        !xml_read_count(text_slice(text, 3, 5), &minutes) ||
        !read_real(text_slice(text, 6, text.length), &seconds) || seconds < 0 || seconds > 60)
        return false;
    *micros = text.length > strlen("10:30:00.123456") ? llround(seconds * 1e3) * 1000
                                                      : llround(seconds * 1e6);
    *micros += (hours * INT64_C(60) + minutes) * 60 * MICROS_PER_SECOND;
    return true;
}

/* A sheet's times have no zone, though some writers add a Z. What is not understood stays. */
static struct text print_iso(struct buffer *out, struct text stored, enum number_kind kind)
{
    const size_t date_length = strlen("2026-01-31");
    const struct text text =
        text_slice(stored, 0, stored.length - text_ends_with(stored, TEXT("Z")));
    struct civil day = { 0 };
    int64_t micros;

    if (read_clock(text_slice(text, text_starts_with(text, TEXT("T")), text.length), &micros)) {
        add_clock(out, micros);
        return buffer_text(out);
    }
    if (text.length <= date_length || text.bytes[date_length] != 'T' ||
        sscanf(stored.bytes, "%4d-%2d-%2d", &day.year, &day.month, &day.day) != 3 ||
        !civil_is_valid(&day) ||
        !read_clock(text_slice(text, date_length + 1, text.length), &micros))
        return stored;

    const int64_t date = civil_to_date(&day) + micros / MICROS_PER_DAY;

    if (date > LAST_DAY)
        return stored;
    add_moment(out, civil_of_date(date), micros % MICROS_PER_DAY, kind);
    return buffer_text(out);
}

static bool print_typed(struct value_printer *printer, const struct stored_cell *cell,
                        struct value_spelling spelling, struct text *out, struct lade_error *err)
{
    const struct workbook *workbook = printer->workbook;
    struct number_format format = { .kind = SHOWS_NUMBER };
    struct buffer *room = &printer->room;
    double serial;

    if (cell->style < workbook->styles.count)
        format = workbook->styles.items[cell->style];
    else if (cell->style)
        return error_damaged_workbook(err, NULL, "a cell names a style that it lacks");
    if (cell->type == STORED_DATE)
        *out = print_iso(room, cell->text, format.kind);
    else if (format.kind != SHOWS_NUMBER && read_real(cell->text, &serial) &&
             add_serial(room, workbook->epoch, serial, format.kind))
        *out = buffer_text(room);
    else
        *out = print_number(room, cell->text, format, spelling);
    return true;
}

static struct text print_boolean(struct text stored, bool as_number)
{
    if (text_is(stored, "1") || text_is(stored, "true"))
        return as_number ? TEXT("1") : TEXT("true");
    if (text_is(stored, "0") || text_is(stored, "false"))
        return as_number ? TEXT("0") : TEXT("false");
    return stored;
}

bool cell_print(struct value_printer *printer, const struct stored_cell *cell,
                struct value_spelling spelling, struct text *out, struct lade_error *err)
{
    uint32_t index;

    printer->room.length = 0;
    switch (cell->type) {
    case STORED_NUMBER:
    case STORED_DATE:
        return print_typed(printer, cell, spelling, out, err);
    case STORED_SHARED:
        if (!xml_read_count(cell->text, &index))
            return error_damaged_workbook(err, NULL, "a cell's shared string has no number");
        return shared_strings_get(printer->workbook->strings, index, &printer->strings, out, err);
    case STORED_BOOLEAN:
        *out = print_boolean(cell->text, spelling.wants_numbers);
        return true;
    case STORED_FORMULA:
        buffer_add_char(&printer->room, '=');
        buffer_add(&printer->room, cell->text);
        *out = buffer_text(&printer->room);
        return true;
    default:
        *out = cell->text;
        return true;
    }
}

bool row_is_blank(struct value_printer *printer, const struct stored_row *row,
                  const struct range *range, bool *out, struct lade_error *err)
{
    *out = true;
    for (size_t i = 0; *out && i < row->count; i++) {
        struct text text;

        if (!range_has_column(range, row->cells[i].column))
            continue;
        if (!cell_print(printer, &row->cells[i], (struct value_spelling){ 0 }, &text, err))
            return false;
        *out = !text_trim(text).length;
    }
    return true;
}

void value_printer_free(struct value_printer *printer)
{
    string_cache_free(&printer->strings);
    buffer_free(&printer->room);
}
