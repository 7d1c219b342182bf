#include "targets/mysql/binlog/start.h"

#include <inttypes.h>
#include <strings.h>

#include "targets/mysql/binlog/progress.h"
#include "targets/mysql/binlog/server.h"

static bool await_format(struct dump *dump, struct event *out, struct lade_error *err)
{
    do {
        if (!dump_await(dump, out, err))
            return false;
    } while (out->type != EVENT_FORMAT_DESCRIPTION);
    return true;
}

bool binlog_date_file(const char *address, const struct cancel *cancel,
                      struct binlog_coordinates *at, struct lade_error *err)
{
    struct dump *dump = dump_new(address, cancel);
    struct binlog_position head = { .at = *at };
    struct event format;

    head.at.offset = FIRST_EVENT_OFFSET;
    const bool ok = dump_start(dump, &(struct dump_request){ .start = &head }, err) &&
                    await_format(dump, &format, err);

    if (ok)
        at->file_created = format.seconds;
    dump_close(dump);
    return ok;
}

bool binlog_advance(const char *address, const struct cancel *cancel,
                    struct binlog_position *position, const struct binlog_coordinates *to,
                    struct lade_error *err)
{
    struct dump *dump = dump_new(address, cancel);
    struct progress progress = { .read = position->at };
    bool ok = !binlog_is_before(&progress.read, to) ||
              dump_start(dump, &(struct dump_request){ .start = position }, err);

    progress.read.file_created = 0;
    while (ok && binlog_is_before(&progress.read, to)) {
        struct event event;
        struct gtid_event gtid;

        ok = dump_await(dump, &event, err) && progress_pass(&progress, &event, err);
        if (ok && event.type == EVENT_DOMAIN_GTID && event_parse_gtid(&event, &gtid))
            gtids_set_domain(&position->gtids, &gtid.in_domain);
    }
    position->at = *to;
    progress_free(&progress);
    dump_close(dump);
    return ok;
}

/* Of MariaDB: sets the GTIDs by the coordinates. */
static bool find_gtids(struct my_link *link, struct binlog_position *position,
                       struct lade_error *err)
{
    const struct binlog_coordinates wanted = position->at;
    struct arena arena = { 0 };
    const char *call = arena_printf(&arena, "BINLOG_GTID_POS(%s, %d)",
                                    my_string(&arena, wanted.file), FIRST_EVENT_OFFSET);

    position->at.offset = FIRST_EVENT_OFFSET;
    position->has_gtids = binlog_add_gtids(link, call, &position->gtids, err) &&
                          binlog_advance(link->address, link->standing, position, &wanted, err);
    arena_free(&arena);
    return position->has_gtids;
}

static bool refuse_reset(const struct binlog_position *start, struct lade_error *err)
{
    return error_set(err, ERROR_NOT_FOUND,
                     "the position is at %" PRIu64 " in a file \"%s\" that this server did not "
                     "write: its binary log was reset or cut short, or it is another server",
                     start->at.offset, start->at.file);
}

/* After a reset the server uses the same names and GTIDs again, for other transactions. */
static bool check_file(struct my_link *link, const struct binlog_position *start,
                       struct arena *arena, bool *is_kept, struct lade_error *err)
{
    struct binlog_coordinates found = start->at;
    struct binlog_files files;

    if (!binlog_list_files(link, arena, &files, err))
        return false;
    const size_t file = binlog_find_file(&files, start->at.file);

    *is_kept = file != NOT_FOUND;
    if (!*is_kept)
        return binlog_compare_files(start->at.file, files.items[files.count - 1].name) <= 0 ||
               refuse_reset(start, err);
    if (start->at.file_created && !binlog_date_file(link->address, link->standing, &found, err))
        return false;
    if (found.file_created != start->at.file_created || files.items[file].size < start->at.offset)
        return refuse_reset(start, err);
    return true;
}

/* The server itself looks only for GTIDs that are its own, and for those that it has purged. */
static bool check_gtids(const struct binlog_position *start, const struct binlog_position *end,
                        struct lade_error *err)
{
    const bool is_same = is_same_server(&start->server, &end->server);

    if (!start->has_gtids && is_same)
        return error_set(err, ERROR_NOT_FOUND, "the server has purged the binary log \"%s\"",
                         start->at.file);
    if (!start->has_gtids || (!is_same && gtids_are_empty(&start->gtids)))
        return error_set(err, ERROR_NOT_FOUND,
                         "the position is in the binary log of another server, and has no GTIDs");
    if (!end->has_gtids)
        return error_set(err, ERROR_NOT_FOUND,
                         "the position can be found only by its GTIDs, and the server's gtid_mode "
                         "is not ON");
    if (!gtids_cover(&end->gtids, &start->gtids))
        return error_set(err, ERROR_NOT_FOUND,
                         "the server lacks transactions that come before the position: it has "
                         "another history, or is behind the server that was read");
    return true;
}

static bool adapt(struct my_link *link, const struct binlog_position *end,
                  struct binlog_position *start, struct arena *arena, struct lade_error *err)
{
    bool is_kept = false;

    if (start->at.file[0] && is_same_server(&start->server, &end->server) &&
        !check_file(link, start, arena, &is_kept, err))
        return false;
    if (!is_kept && !check_gtids(start, end, err))
        return false;
    if (!is_kept)
        start->at = (struct binlog_coordinates){ 0 };
    start->server = end->server;
    /* Should the GTIDs become known later, they must include those that no file names. */
    return start->has_gtids || link->server.is_mariadb ||
           binlog_add_gtids(link, "@@global.gtid_purged", &start->gtids, err);
}

bool binlog_start_dump(struct dump *dump, struct binlog_position *start, uint32_t replica_id,
                       struct lade_error *err)
{
    struct my_link *link = dump_link(dump);
    struct binlog_position end = { 0 };
    struct arena arena = { 0 };
    const bool ok = binlog_read_end(link, &end, err) && adapt(link, &end, start, &arena, err);
    const struct dump_request request = { start, start->has_gtids && end.has_gtids, replica_id };

    gtids_free(&end.gtids);
    arena_free(&arena);
    return ok && dump_start(dump, &request, err);
}

static bool is_between_transactions(const struct event *next)
{
    return event_is_gtid(next->type) || next->type == EVENT_ROTATE || next->type == EVENT_STOP ||
           next->type == EVENT_PREVIOUS_GTIDS || next->type == EVENT_GTID_LIST ||
           next->type == EVENT_BINLOG_CHECKPOINT;
}

/* Dates its file too. Where the log ends, the server has nothing to send to a short look. */
static bool try_start(struct my_link *link, struct binlog_position *start, bool checks_boundary,
                      struct lade_error *err)
{
    struct dump *dump = dump_new(link->address, link->standing);
    struct event event;
    bool ok = binlog_start_dump(dump, start, 0, err) && await_format(dump, &event, err);

    while (ok && checks_boundary &&
           (event.type == EVENT_FORMAT_DESCRIPTION || event.type == EVENT_START_ENCRYPTION))
        ok = dump_await(dump, &event, err);
    if (ok && checks_boundary && !is_between_transactions(&event)) {
        error_set(err, ERROR_REFUSED, "position %" PRIu64 " of \"%s\" is inside a transaction",
                  start->at.offset, start->at.file);
        ok = error_hint(err, "Give the position of a GTID event, as SHOW BINLOG EVENTS lists it.");
    }
    dump_close(dump);
    return ok &&
           (!start->at.file[0] || binlog_date_file(link->address, link->standing, &start->at, err));
}

static bool find_latest(struct my_link *link, struct binlog_position *out, struct lade_error *err)
{
    struct binlog_position later = { 0 };
    bool is_exact;

    if (!link->server.is_mariadb)
        return binlog_read_committed(link, out, &is_exact, err);
    const bool ok = binlog_read_end(link, out, err) && binlog_read_end(link, &later, err) &&
                    binlog_advance(link->address, link->standing, out, &later.at, err);

    gtids_free(&later.gtids);
    return ok;
}

static bool find_earliest(struct my_link *link, struct arena *arena, struct binlog_position *out,
                          struct lade_error *err)
{
    struct binlog_files files;

    if (!binlog_identify(link, out, err) || !binlog_list_files(link, arena, &files, err))
        return false;
    binlog_set_file(&out->at, text_of(files.items[0].name));
    out->at.offset = FIRST_EVENT_OFFSET;
    if (link->server.is_mariadb)
        return find_gtids(link, out, err);
    return binlog_add_gtids(link, "@@global.gtid_purged", &out->gtids, err);
}

/* A position that names no server, or only the id of this one, is meant for this one. */
static bool find_given(struct my_link *link, const char *json, struct binlog_position *out,
                       struct lade_error *err)
{
    struct binlog_position end = { 0 };
    const bool ok = binlog_position_parse(json, out, err) && binlog_read_end(link, &end, err);

    gtids_free(&end.gtids);
    if (!ok)
        return false;
    if (!out->server.uuid[0] && (!out->server.id || out->server.id == end.server.id))
        out->server = end.server;
    if (!try_start(link, out, !out->has_gtids && binlog_is_before(&out->at, &end.at), err))
        return false;
    return out->has_gtids || !link->server.is_mariadb || find_gtids(link, out, err);
}

bool binlog_find_start(struct my_link *link, const char *offset, struct binlog_position *out,
                       struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok;

    if (strcasecmp(offset, "latest") == 0)
        ok = find_latest(link, out, err) && try_start(link, out, false, err);
    else if (strcasecmp(offset, "earliest") == 0)
        ok = find_earliest(link, &arena, out, err) && try_start(link, out, false, err);
    else
        ok = find_given(link, offset, out, err);
    arena_free(&arena);
    return ok;
}
