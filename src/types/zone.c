#include "types/zone.h"

#include <ctype.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "types/calendar.h"
#include "types/zone_rules.h"

#define LONGEST_NAME 63
#define MACHINE_FILE "/etc/localtime"
/* Stands for the machine's zone where that is a copy, which does not tell its name. */
#define MACHINE_NAME "localtime"

struct zone {
    const struct zone *next;        /* in its bucket */
    const struct zone_rules *rules; /* NULL for a fixed offset */
    int64_t offset;
    char name[LONGEST_NAME + 1];
};

static const struct zone utc = { .name = "UTC" };

/*
 * Zones are only ever added, so readers take no lock. Data cannot make it grow past one entry for
 * each offset and each file of the database.
 */
static const struct zone *_Atomic buckets[256];
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;

static const struct zone *_Atomic *bucket_of(const char *name)
{
    size_t hash = 0;

    for (; *name; name++)
        hash = hash * 31 + (unsigned char)*name;
    return &buckets[hash % COUNT(buckets)];
}

static const struct zone *recall(const char *name)
{
    const struct zone *zone = *bucket_of(name);

    while (zone && strcmp(zone->name, name) != 0)
        zone = zone->next;
    return zone;
}

/* From the file at `path`, or without one at a fixed offset. */
static const struct zone *add(const char *name, const char *path, int64_t offset)
{
    pthread_mutex_lock(&adding);
    const struct zone *known = recall(name);
    const struct zone_rules *rules = !known && path ? zone_rules_load(path) : NULL;

    if (!known && (rules || !path)) {
        struct zone *zone = memory_new(sizeof *zone);

        *zone = (struct zone){ .next = *bucket_of(name), .rules = rules, .offset = offset };
        strcpy(zone->name, name);
        *bucket_of(name) = known = zone;
    }
    pthread_mutex_unlock(&adding);
    return known;
}

static const struct zone *at_offset(int minutes)
{
    int hour = abs(minutes) / 60, minute = abs(minutes) % 60;
    char name[] = { minutes < 0 ? '-' : '+',
                    (char)('0' + hour / 10),
                    (char)('0' + hour % 10),
                    ':',
                    (char)('0' + minute / 10),
                    (char)('0' + minute % 10),
                    '\0' };
    const struct zone *zone = recall(name);

    return zone ? zone : add(name, NULL, minutes * 60 * MICROS_PER_SECOND);
}

/* Of one or two digits; otherwise too large for any offset. */
static int small_number(struct text digits)
{
    int number = 0;

    if (digits.length < 1 || digits.length > 2)
        return MOST_OFFSET_MINUTES;
    for (size_t i = 0; i < digits.length; i++)
        number =
            is_digit(digits.bytes[i]) ? number * 10 + digits.bytes[i] - '0' : MOST_OFFSET_MINUTES;
    return number;
}

/* +2, +02, +0200, +2:00 or +02:00 */
static const struct zone *find_offset(struct text name)
{
    size_t end = name.length, hours_end = end;

    if (end > 3 && name.bytes[end - 3] == ':')
        hours_end = end - 3;
    else if (end == 5)
        hours_end = 3;
    int minute = hours_end < end ? small_number(text_slice(name, end - 2, end)) : 0;
    int minutes = 60 * small_number(text_slice(name, 1, hours_end)) + minute;

    if (minute >= 60 || minutes > MOST_OFFSET_MINUTES)
        return NULL;
    return at_offset(name.bytes[0] == '-' ? -minutes : minutes);
}

/* Each part starts with a capital, so a name cannot leave the database or spell a file two ways. */
static bool is_database_name(struct text name)
{
    bool starts_part = true;

    for (size_t i = 0; i < name.length; i++) {
        unsigned char c = (unsigned char)name.bytes[i];

        if (c > 'z' || !(starts_part ? isupper(c) : isalnum(c) || (c && strchr("/_+-", c))))
            return false;
        starts_part = c == '/';
    }
    return !starts_part;
}

static const struct zone *find_named(struct text text)
{
    bool is_machine = text_equal(text, TEXT(MACHINE_NAME));
    char name[LONGEST_NAME + 1], path[PATH_MAX] = MACHINE_FILE;
    struct stat status;

    if (text.length > LONGEST_NAME || !(is_machine || is_database_name(text)))
        return NULL;
    *(char *)mempcpy(name, text.bytes, text.length) = '\0';
    const struct zone *zone = recall(name);

    if (zone)
        return zone;
    const char *folder = getenv("TZDIR");

    if (!is_machine)
        snprintf(path, sizeof path, "%s/%s",
                 folder && *folder == '/' ? folder : "/usr/share/zoneinfo", name);
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? add(name, path, 0) : NULL;
}

const struct zone *zone_find(struct text name)
{
    if (name.length && (name.bytes[0] == '+' || name.bytes[0] == '-'))
        return find_offset(name);
    if (text_is(name, "Z") || text_is(name, "UTC") || text_is(name, "GMT"))
        return &utc;
    return find_named(name);
}

const struct zone *zone_utc(void)
{
    return &utc;
}

static const struct zone *find_by_path(const char *path)
{
    const char *folder = strstr(path, "zoneinfo/");

    return find_named(text_of(folder ? folder + strlen("zoneinfo/") : path));
}

const struct zone *zone_local(void)
{
    const char *setting = getenv("TZ");
    const struct zone *zone;

    if (setting && *setting == ':')
        setting++;
    if (setting && strcmp(setting, MACHINE_FILE) != 0) {
        zone = find_by_path(setting);
    } else {
        char link[PATH_MAX] = "";

        zone = readlink(MACHINE_FILE, link, sizeof link - 1) > 0 ? find_by_path(link) : NULL;
        zone = zone ? zone : find_named(TEXT(MACHINE_NAME));
    }
    if (zone)
        return zone;

    /* A rule such as "JST-9" has no name, so the present offset stands for it. */
    time_t now = time(NULL);
    struct tm local = { 0 };

    tzset();
    localtime_r(&now, &local);
    return local.tm_gmtoff ? at_offset((int)(local.tm_gmtoff / 60)) : &utc;
}

const char *zone_name(const struct zone *zone)
{
    return zone->name;
}

static int64_t whole_seconds(int64_t micros)
{
    return micros / MICROS_PER_SECOND - (micros % MICROS_PER_SECOND < 0);
}

static int64_t shift(const struct zone *zone, int64_t micros,
                     int64_t (*convert)(const struct zone_rules *, int64_t))
{
    int64_t seconds = whole_seconds(micros);

    return micros + (convert(zone->rules, seconds) - seconds) * MICROS_PER_SECOND;
}

int64_t zone_to_wall(const struct zone *zone, int64_t instant)
{
    return zone->rules ? shift(zone, instant, zone_rules_to_wall) : instant + zone->offset;
}

int64_t zone_to_instant(const struct zone *zone, int64_t wall)
{
    return zone->rules ? shift(zone, wall, zone_rules_to_instant) : wall - zone->offset;
}

int64_t zone_offset(const struct zone *zone, int64_t instant)
{
    return zone_to_wall(zone, instant) - instant;
}

int64_t zone_to_instant_from(const struct zone *zone, int64_t wall, int64_t origin)
{
    int64_t instant = wall - zone_offset(zone, origin);

    if (zone_to_wall(zone, instant) == wall)
        return instant;
    instant = zone_to_instant(zone, wall);
    if (zone_to_wall(zone, instant) == wall)
        return instant;
    return wall - zone_offset(zone, instant - MICROS_PER_SECOND);
}

bool zone_has_rules(const struct zone *zone)
{
    return zone->rules != NULL;
}

bool zone_repeats(const struct zone *zone, int64_t wall)
{
    return zone->rules && zone_rules_repeats(zone->rules, whole_seconds(wall));
}

const char *zone_print(const struct zone *zone, int64_t instant, struct arena *arena)
{
    struct civil at = civil_of_datetime(zone_to_wall(zone, instant));

    return instant ? arena_printf(arena, "%04d-%02d-%02d %02d:%02d:%02d", at.year, at.month, at.day,
                                  at.hour, at.minute, at.second)
                   : NULL;
}
