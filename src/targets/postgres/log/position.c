#include "targets/postgres/log/position.h"

#include <stdio.h>

#include "targets/postgres/log/walsender.h"
#include "types/json/json.h"

static uint64_t lsn_of(const char *printed)
{
    char *slash;
    const uint64_t high = strtoull(printed, &slash, 16);

    return *slash == '/' ? high << 32 | strtoull(slash + 1, NULL, 16) : 0;
}

uint64_t cell_lsn(const PGresult *result, int row, int column)
{
    const char *printed = cell_string(result, row, column);

    return printed ? lsn_of(printed) : 0;
}

static bool parse_decimal(struct text digits, uint64_t *out)
{
    *out = 0;
    for (size_t i = 0; i < digits.length; i++)
        if (!is_digit(digits.bytes[i]) || __builtin_mul_overflow(*out, 10, out) ||
            __builtin_add_overflow(*out, digits.bytes[i] - '0', out))
            return false;
    return digits.length > 0;
}

static bool parse_members(struct text json, struct arena *arena, struct wal_position *out)
{
    if (!json_compact(arena, json, &json) || json_kind_of(json) != JSON_OBJECT)
        return false;
    const struct json_members members = json_split(arena, json);

    out->lsn = 0;
    for (size_t i = 0; i < members.count; i++) {
        const struct text key = members.items[i].key;
        uint64_t *number = text_is(key, "lsn")        ? &out->lsn
                           : text_is(key, "system")   ? &out->system
                           : text_is(key, "timeline") ? &out->timeline
                                                      : NULL;

        if (!number || !parse_decimal(json_unquote(arena, members.items[i].json), number))
            return false;
    }
    return out->lsn != 0;
}

bool wal_position_parse(const char *json, struct wal_position *out, struct lade_error *err)
{
    struct arena arena = { 0 };
    const bool is_valid = parse_members(text_of(json), &arena, out);

    arena_free(&arena);
    if (is_valid)
        return true;
    error_set(err, ERROR_REFUSED, "%s is no position in PostgreSQL's log",
              text_preview(text_of(json)).string);
    return error_hint(err, "Write it as {\"lsn\":\"24117248\"}, in decimal.");
}

const char *wal_position_print(const struct wal_position *position, struct arena *arena)
{
    return arena_printf(
        arena, "{\"lsn\":\"%" PRIu64 "\",\"system\":\"%" PRIu64 "\",\"timeline\":\"%" PRIu64 "\"}",
        position->lsn, position->system, position->timeline);
}

/* The name of a log file starts with its timeline. The control file learns of a new one late. */
bool wal_find_end(struct link *link, struct wal_position *out, struct lade_error *err)
{
    static const char sql[] = "SELECT lsn, system_identifier, left(pg_walfile_name(lsn), 8)"
                              " FROM pg_current_wal_flush_lsn() lsn, pg_control_system()";
    PGresult *row;

    if (!link_query(link, sql, NONE, &row, err))
        return false;
    *out = (struct wal_position){ .lsn = cell_lsn(row, 0, 0),
                                  .system = (uint64_t)cell_number(row, 0, 1),
                                  .timeline = strtoull(PQgetvalue(row, 0, 2), NULL, 16) };
    PQclear(row);
    return true;
}

/* Each line of a history has an earlier timeline, a tab, and where that ended. 0 if it has none. */
static uint64_t end_in_history(const char *history, uint64_t timeline)
{
    for (const char *line = history; line; line = strchr(line + 1, '\n')) {
        char *rest;

        if (strtoull(line, &rest, 10) == timeline && *rest == '\t')
            return lsn_of(rest);
        if (!*line)
            break;
    }
    return 0;
}

static bool find_end_of_timeline(const struct link *link, uint64_t timeline, uint64_t current,
                                 uint64_t *out, struct lade_error *err)
{
    struct link replication;
    PGresult *row = NULL;
    char command[48];

    snprintf(command, sizeof command, "TIMELINE_HISTORY %" PRIu64, current);
    const bool ok = walsender_connect(&replication, link->url, link->standing, err) &&
                    link_query(&replication, command, NONE, &row, err);

    if (ok)
        *out = end_in_history(cell_string(row, 0, 1), timeline);
    PQclear(row);
    link_close(&replication);
    return ok;
}

bool wal_check_history(const struct link *link, const struct wal_position *position,
                       const struct wal_position *end, struct lade_error *err)
{
    uint64_t last = position->timeline == end->timeline ? end->lsn : 0;

    if (position->system != end->system)
        return error_set(
            err, ERROR_NOT_FOUND,
            "the position is in the log of another server: its system identifier is %" PRIu64
            ", and this one's is %" PRIu64,
            position->system, end->system);
    if (position->timeline < end->timeline &&
        !find_end_of_timeline(link, position->timeline, end->timeline, &last, err))
        return false;
    if (position->lsn <= last)
        return true;
    return error_set(err, ERROR_NOT_FOUND,
                     "the server's log, now on timeline %" PRIu64
                     ", has not passed through position " LSN_FORMAT " of timeline %" PRIu64
                     ", as after a failover or a restore",
                     end->timeline, LSN_ARG(position->lsn), position->timeline);
}
