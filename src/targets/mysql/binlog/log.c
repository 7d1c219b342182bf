#include "targets/mysql/binlog/log.h"

#include "targets/mysql/binlog/server.h"
#include "targets/mysql/binlog/start.h"
#include "targets/mysql/database.h"

/* Far above the ids that people give their servers. */
#define FIRST_GENERATED_ID (UINT64_C(1) << 30)
#define LAST_GENERATED_ID ((uint64_t)INT32_MAX)

static bool parse_ids(const char *text, uint64_t *first, uint64_t *last)
{
    char *end;

    if (!is_digit(*text))
        return false;
    *first = *last = strtoull(text, &end, 10);
    if (end[0] == '-' && is_digit(end[1]))
        *last = strtoull(end + 1, &end, 10);
    return !*end && *first > 0 && *first <= *last && *last <= UINT32_MAX;
}

bool binlog_replica_id(const struct subscription *subscription, uint32_t *out,
                       struct lade_error *err)
{
    const struct property *chosen = property_find(&subscription->properties, "server_id");
    uint64_t first = FIRST_GENERATED_ID, last = LAST_GENERATED_ID;

    if (chosen && !parse_ids(chosen->value, &first, &last))
        return property_refuse(chosen, "a number from 1 to 4294967295, or a range such as 100-199",
                               err);
    *out = (uint32_t)(first + strtoull(subscription->id, NULL, 16) % (last - first + 1));
    return true;
}

static const char *name_of(struct target *target, struct arena *arena)
{
    const char *name = ((struct my_database *)target)->name;

    return arena_string(arena, name ? name : "");
}

static bool find_position(struct target *target, const struct subscription *subscription,
                          const char *offset, struct arena *arena, const char **out,
                          struct lade_error *err)
{
    struct binlog_position position = { 0 };
    const bool ok =
        binlog_find_start(&((struct my_database *)target)->link, offset, &position, err);

    (void)subscription;
    if (ok)
        *out = binlog_position_print(&position, arena);
    gtids_free(&position.gtids);
    return ok;
}

static int64_t lag_of(const struct binlog_position *position, const struct binlog_position *end,
                      const struct binlog_files *files)
{
    size_t file = binlog_find_file(files, position->at.file);
    int64_t lag = -(int64_t)position->at.offset;

    /* Its coordinates may be somewhat behind its GTIDs. */
    if (position->has_gtids && end->has_gtids && end->gtids.ranges.count &&
        gtids_cover(&position->gtids, &end->gtids))
        return 0;
    if (file == NOT_FOUND || !is_same_server(&position->server, &end->server))
        return -1;
    for (; file < files->count; file++)
        lag += (int64_t)files->items[file].size;
    return MAX(lag, -1);
}

static bool measure(struct target *target, const struct subscription *subscription,
                    const char *json, struct arena *arena, struct log_extent *out,
                    struct lade_error *err)
{
    struct my_link *link = &((struct my_database *)target)->link;
    struct binlog_position position = { 0 }, end = { 0 };
    struct binlog_files files;
    const bool ok = (!json || binlog_position_parse(json, &position, err)) &&
                    binlog_read_end(link, &end, err) && binlog_list_files(link, arena, &files, err);

    (void)subscription;
    if (ok) {
        *out = (struct log_extent){ binlog_position_print(&end, arena),
                                    .lag_bytes = lag_of(&position, &end, &files) };
        for (size_t i = 0; i < files.count; i++)
            out->kept_bytes += (int64_t)files.items[i].size;
    }
    gtids_free(&position.gtids);
    gtids_free(&end.gtids);
    return ok;
}

/* The server keeps nothing for a reader, so there is nothing to subscribe to. */
const struct log_methods binlog_methods = {
    .property_names = (const char *const[]){ "server_id", NULL },
    .name = name_of,
    .check = binlog_check,
    .list_versions = binlog_list_versions,
    .find_position = find_position,
    .begin_snapshot = binlog_begin_snapshot,
    .measure = measure,
    .open = binlog_open_reader,
};
