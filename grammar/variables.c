#include "grammar/variables.h"

#include <inttypes.h>
#include <time.h>

#include "base/limits.h"
#include "types/calendar.h"

#define LARGEST_OFFSET 1000000

/* Days and months move the wall clock, so that yesterday is right when the clocks have changed. */
static const struct unit {
    const char *suffix;
    int seconds, days, months;
} units[] = {
    { "s", .seconds = 1 }, { "min", .seconds = 60 }, { "h", .seconds = 3600 }, { "d", .days = 1 },
    { "w", .days = 7 },    { "mo", .months = 1 },    { "y", .months = 12 },
};

/* `offset` is a sign, a number and a unit. */
static bool move_instant(const struct zone *zone, const char *offset, int64_t *instant)
{
    char *suffix;
    int64_t amount = strtoll(offset, &suffix, 10), wall = zone_to_wall(zone, *instant);

    if (!is_digit(offset[1]) || amount < -LARGEST_OFFSET || amount > LARGEST_OFFSET)
        return false;
    for (const struct unit *unit = units; unit < units + COUNT(units); unit++) {
        if (strcmp(suffix, unit->suffix) != 0)
            continue;
        if (unit->seconds) {
            *instant += amount * unit->seconds * MICROS_PER_SECOND;
            return true;
        }
        if (!datetime_add_months(&wall, amount * unit->months))
            return false;
        wall += amount * unit->days * MICROS_PER_DAY;
        if (!datetime_in_range(wall))
            return false;
        *instant = zone_to_instant(zone, wall);
        return true;
    }
    return false;
}

static void add_time_field(struct buffer *out, char letter, const struct zone *zone,
                           int64_t instant)
{
    const time_t wall = zone_to_wall(zone, instant) / MICROS_PER_SECOND;
    const char format[] = { '%', letter, '\0' };
    struct tm fields;

    if (letter == 's') {
        buffer_printf(out, "%" PRId64, instant / MICROS_PER_SECOND);
        return;
    }
    gmtime_r(&wall, &fields);
    fields.tm_gmtoff = wall - instant / MICROS_PER_SECOND;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    out->length += strftime(buffer_reserve(out, 64), 64, format, &fields);
#pragma GCC diagnostic pop
}

static bool expand_date(const struct script_variables *variables, const char *offset,
                        const char *format, struct buffer *out, struct lade_error *err)
{
    int64_t instant = variables->now - variables->now % MICROS_PER_SECOND;

    if (*offset && !move_instant(variables->zone, offset, &instant)) {
        error_set(err, ERROR_REFUSED, "\"%s\" is not an offset that ${date} can take",
                  text_preview(text_of(offset)).string);
        return error_hint(err, "Write a sign, a number and one of s, min, h, d, w, mo and y, as in "
                               "${date-1d:%%F}.");
    }
    for (const char *c = format; *c; c++) {
        if (*c != '%') {
            buffer_add_char(out, *c);
        } else if (*++c && strchr("aAbBCdDeFgGHIjmMpRsSTuUVwWyYz%", *c)) {
            add_time_field(out, *c, variables->zone, instant);
        } else {
            error_set(err, ERROR_REFUSED, "the date format \"%s\" has an unknown field",
                      text_preview(text_of(format)).string);
            return error_hint(err, "The fields are those of strftime: %%Y %%m %%d %%H %%M %%S.");
        }
    }
    return true;
}

static bool expand_environment(const char *name, struct buffer *out, struct lade_error *err)
{
    const char *value = getenv(name);

    if (!value)
        return error_set(err, ERROR_REFUSED, "the environment variable \"%s\" is not set",
                         text_preview(text_of(name)).string);
    buffer_add_string(out, value);
    return true;
}

static bool expand_named(const struct properties *named, const char *name, struct buffer *out,
                         struct lade_error *err)
{
    const char *value = property_string(named, name);
    struct suggestion suggestion = { .typed = name };
    const struct preview shown = text_preview(text_of(name));

    if (value) {
        buffer_add_string(out, value);
        return true;
    }
    error_set(err, ERROR_REFUSED, "unknown variable \"%s\"", shown.string);
    error_hint(err, "Pass --set %s=VALUE, or write \"$${\" for a literal \"${\".", shown.string);
    for (size_t i = 0; i < named->count; i++)
        suggestion_offer(&suggestion, named->items[i].key);
    return error_suggest(err, &suggestion);
}

/* What stands between the braces. */
static bool expand_one(const struct script_variables *variables, struct text inside,
                       struct buffer *out, struct lade_error *err)
{
    char *name = memcpy(memory_new(inside.length + 1), inside.bytes, inside.length);
    char *colon = strchr(name, ':');
    bool ok;

    if (strncmp(name, "env:", 4) == 0) {
        ok = variables->hides_environment
                 ? error_set(err, ERROR_DENIED,
                             "Access denied: only an administrator may use ${env:...}")
                 : expand_environment(colon + 1, out, err);
    } else if (colon && strncmp(name, "date", 4) == 0 && strchr(":+-", name[4])) {
        *colon = '\0';
        ok = expand_date(variables, name + 4, colon + 1, out, err);
    } else {
        ok = expand_named(&variables->named, name, out, err);
    }
    free(name);
    return ok;
}

static void double_dollars(struct buffer *out, size_t start)
{
    struct buffer tail = { 0 };

    buffer_add(&tail, text_slice(buffer_text(out), start, out->length));
    out->length = start;
    for (size_t i = 0; i < tail.length; i++) {
        if (tail.bytes[i] == '$')
            buffer_add_char(out, '$');
        buffer_add_char(out, tail.bytes[i]);
    }
    buffer_free(&tail);
}

static bool expand(const struct script_variables *variables, struct text text, bool is_template,
                   struct buffer *out, struct lade_error *err)
{
    while (text.length) {
        const bool is_kept = is_template && text_starts_with(text, TEXT("${env:"));
        const size_t start = out->length;
        size_t used = 1;

        if (text_starts_with(text, TEXT("$${"))) {
            buffer_add_string(out, "${");
            used = 3;
        } else if (text_starts_with(text, TEXT("${"))) {
            const char *close = memchr(text.bytes, '}', text.length);

            if (!close) {
                error_set(err, ERROR_REFUSED, "a variable lacks its closing \"}\"");
                return error_hint(err, "For a literal \"${\", write \"$${\".");
            }
            used = (size_t)(close - text.bytes) + 1;
            if (is_kept)
                buffer_add(out, text_slice(text, 0, used));
            else if (!expand_one(variables, text_slice(text, 2, used - 1), out, err))
                return false;
        } else {
            buffer_add_char(out, text.bytes[0]);
        }
        if (is_template && !is_kept && text.bytes[0] == '$')
            double_dollars(out, start);
        if (out->length > MAX_STATEMENT_BYTES)
            return error_set(err, ERROR_LIMIT, "the string expands past the limit of %zu MiB",
                             MAX_STATEMENT_BYTES / MiB);
        text = text_slice(text, used, text.length);
    }
    return true;
}

bool variables_expand(const struct script_variables *variables, struct text text,
                      struct buffer *out, struct lade_error *err)
{
    return expand(variables, text, false, out, err);
}

bool variables_make_template(const struct script_variables *variables, struct text text,
                             struct buffer *out, struct lade_error *err)
{
    return expand(variables, text, true, out, err);
}
