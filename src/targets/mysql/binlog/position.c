#include "targets/mysql/binlog/position.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/properties.h"
#include "types/json/json.h"

/* From "row" on they are Doris's, and say nothing of a place between two transactions. */
static const char *const keys[] = { "file",      "pos",         "gtids",       "ts_sec",
                                    "server_id", "server_uuid", "file_ts_sec", "row",
                                    "event",     "kind",        "splitId",     NULL };

static bool read_members(const char *json, struct arena *arena, struct properties *out,
                         struct lade_error *err)
{
    struct text compact;

    if (!json_compact(arena, text_of(json), &compact) || json_kind_of(compact) != JSON_OBJECT)
        return error_set(err, ERROR_REFUSED, "it is no JSON object");
    const struct json_members members = json_split(arena, compact);

    for (size_t i = 0; i < members.count; i++) {
        const struct property member = {
            .key = arena_text(arena, members.items[i].key).bytes,
            .value = arena_text(arena, json_unquote(arena, members.items[i].json)).bytes,
        };

        *LIST_PUSH(arena, out) = member;
    }
    return properties_check_known(out, (const char *const *const[]){ keys, NULL }, err);
}

static bool read_uint32(const struct properties *members, const char *key, uint32_t *out,
                        struct lade_error *err)
{
    int64_t value = 0;
    const bool ok = property_integer(members, key, 0, UINT32_MAX, &value, err);

    *out = (uint32_t)value;
    return ok;
}

static bool read_position(const struct properties *members, struct binlog_position *out,
                          struct lade_error *err)
{
    const char *file = property_string(members, "file");
    const char *gtids = property_string(members, "gtids");
    const char *uuid = property_string(members, "server_uuid");
    int64_t offset = 0;

    if (!property_integer(members, "pos", FIRST_EVENT_OFFSET, INT64_MAX, &offset, err) ||
        !read_uint32(members, "ts_sec", &out->seconds, err) ||
        !read_uint32(members, "server_id", &out->server.id, err))
        return false;
    if (!file != !offset || (!file && !gtids))
        return error_set(err, ERROR_REFUSED, "it needs \"file\" and \"pos\", or \"gtids\"");
    if (file && (!*file || !binlog_set_file(&out->at, text_of(file))))
        return error_set(err, ERROR_REFUSED, "its \"file\" is no name of a file");
    if (gtids && !gtids_parse(&out->gtids, text_of(gtids)))
        return error_set(err, ERROR_REFUSED, "its \"gtids\" are no list of GTIDs");
    out->at.offset = (uint64_t)offset;
    out->has_gtids = gtids != NULL;
    snprintf(out->server.uuid, sizeof out->server.uuid, "%s", uuid ? uuid : "");
    return read_uint32(members, "file_ts_sec", &out->at.file_created, err);
}

bool binlog_position_parse(const char *json, struct binlog_position *out, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct properties members = { 0 };
    struct lade_error why;

    *out = (struct binlog_position){ 0 };
    const bool ok =
        read_members(json, &arena, &members, &why) && read_position(&members, out, &why);

    arena_free(&arena);
    if (ok)
        return true;
    gtids_free(&out->gtids);
    error_set(err, ERROR_REFUSED, "%s is no position in a binary log: %s",
              text_preview(text_of(json)).string, why.cause);
    return error_hint(err, "Write {\"file\":\"binlog.000007\",\"pos\":\"4\"} or "
                           "{\"gtids\":\"...\"}, as the server shows them.");
}

const char *binlog_position_print(const struct binlog_position *position, struct arena *arena)
{
    struct buffer json = { 0 };

    buffer_add_char(&json, '{');
    if (position->at.file[0]) {
        buffer_add_string(&json, "\"file\":");
        buffer_add_json(&json, text_of(position->at.file));
        buffer_printf(&json, ",\"pos\":\"%" PRIu64 "\",", position->at.offset);
    }
    if (position->has_gtids) {
        buffer_add_string(&json, "\"gtids\":\"");
        gtids_print(&position->gtids, &json);
        buffer_add_string(&json, "\",");
    }
    buffer_printf(&json, "\"ts_sec\":\"%" PRIu32 "\",\"server_id\":\"%" PRIu32 "\"",
                  position->seconds, position->server.id);
    if (position->server.uuid[0]) {
        buffer_add_string(&json, ",\"server_uuid\":");
        buffer_add_json(&json, text_of(position->server.uuid));
    }
    if (position->at.file_created)
        buffer_printf(&json, ",\"file_ts_sec\":\"%" PRIu32 "\"", position->at.file_created);
    buffer_add_char(&json, '}');
    return buffer_finish(&json, arena).bytes;
}

bool binlog_set_file(struct binlog_coordinates *at, struct text file)
{
    if (file.length >= sizeof at->file)
        return false;
    memcpy(at->file, file.bytes, file.length);
    at->file[file.length] = '\0';
    at->file_created = 0;
    return true;
}

/* After 999999 the number grows longer. */
int binlog_compare_files(const char *a, const char *b)
{
    const char *dot = strrchr(a, '.');

    if (!dot || strncmp(a, b, (size_t)(dot - a) + 1) != 0)
        return 0;
    if (strlen(a) != strlen(b))
        return strlen(a) < strlen(b) ? -1 : 1;
    return strcmp(a, b);
}

bool binlog_is_before(const struct binlog_coordinates *a, const struct binlog_coordinates *b)
{
    if (strcmp(a->file, b->file) == 0)
        return a->offset < b->offset;
    return binlog_compare_files(a->file, b->file) <= 0;
}

bool is_same_server(const struct server_identity *a, const struct server_identity *b)
{
    return a->uuid[0] || b->uuid[0] ? strcmp(a->uuid, b->uuid) == 0 : a->id == b->id;
}
