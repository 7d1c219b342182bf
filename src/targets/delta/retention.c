#include "targets/delta/retention.h"

#include <ctype.h>
#include <math.h>

#include "base/memory.h"
#include "targets/delta/metadata.h"

#define LONGEST_RETENTION_SECONDS (1000 * 366 * 86400.0)

/* Months and years are as long as they can be, since too long a time loses nothing. */
static const struct {
    const char *name;
    double seconds;
} units[] = {
    { "nanosecond", 1e-9 },  { "microsecond", 1e-6 }, { "millisecond", 1e-3 },
    { "second", 1 },         { "minute", 60 },        { "hour", 3600 },
    { "day", 86400 },        { "week", 7 * 86400 },   { "month", 31 * 86400 },
    { "year", 366 * 86400 },
};

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t\r\n'");
}

static struct text take_word(const char **at)
{
    struct text word = { *at, 0 };

    while (isalpha((unsigned char)word.bytes[word.length]))
        word.length++;
    *at = skip_blanks(*at + word.length);
    return word;
}

/* In seconds; 0 if it is no unit. */
static double length_of(struct text unit)
{
    unit.length -= path_has_suffix(unit, "s");
    for (size_t i = 0; i < COUNT(units); i++)
        if (text_is(unit, units[i].name))
            return units[i].seconds;
    return 0;
}

bool retention_parse(const char *interval, int64_t *seconds)
{
    const char *at = skip_blanks(interval);
    struct text first = take_word(&at);
    double sum = 0;

    if (first.length && !text_is(first, "interval"))
        return false;
    do {
        char *end;
        double count = strtod(at, &end);
        bool has_count = end > at && count >= 0;

        at = skip_blanks(end);
        double length = length_of(take_word(&at));

        if (!has_count || length == 0)
            return false;
        sum += count * length;
    } while (*at);
    *seconds = (int64_t)ceil(MIN(sum, LONGEST_RETENTION_SECONDS));
    return true;
}

bool retention_read(struct text metadata, int64_t *seconds, struct lade_error *err)
{
    struct arena arena = { 0 };
    const char *interval = metadata_property(metadata, RETENTION_KEY, &arena);
    bool ok = !interval || retention_parse(interval, seconds);

    if (!ok) {
        error_set(err, ERROR_REFUSED,
                  "the table's " RETENTION_KEY " is \"%s\", which is no interval",
                  text_preview(text_of(interval)).string);
        error_hint(err, "Set it to one such as \"interval 30 days\".");
    }
    arena_free(&arena);
    return ok;
}
