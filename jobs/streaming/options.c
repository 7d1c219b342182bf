#include "jobs/streaming/options.h"

#include "brokers/options.h"
#include "home/settings.h"
#include "types/json/json.h"

#define LONGEST_INTERVAL 86400
#define LARGEST_BATCH_BYTES (INT64_C(10) << 30)
#define LARGEST_BATCH_FILES 100000

static const char *const of_all[] = { "max_interval", "compute_group", "notify_command",
                                      "notify_url",   "keep_env",      NULL };
static const char *const of_inserts[] = { "session.*", NULL };
static const char *const of_files[] = { "s3.max_batch_files", "s3.max_batch_bytes",
                                        "s3.ingestion_mode", NULL };

static bool check_fit(const struct streaming_job *job, struct lade_error *err)
{
    const struct properties *properties = &job->job.properties;

    for (size_t i = 0; i < properties->count; i++) {
        const struct property *property = &properties->items[i];

        if (job->kind == STREAMING_MIRROR && keys_hold(of_inserts, property->key))
            return error_at(err, property->at, "\"%s\" is only for a job that runs an INSERT",
                            property->key);
        if (job->kind != STREAMING_FILES && keys_hold(of_files, property->key))
            return error_at(err, property->at, "\"%s\" is only for a job that reads files",
                            property->key);
    }
    return properties_check_known(
        properties, (const char *const *[]){ of_all, of_inserts, of_files, NULL }, err);
}

static bool read_mode(const struct properties *properties, bool *is_one_time,
                      struct lade_error *err)
{
    enum { ORDERED_LIST, ONE_TIME, NOTIFICATION };
    static const char *const modes[] = { "ORDERED_LIST", "ONE_TIME", "NOTIFICATION", NULL };
    int mode = ORDERED_LIST;

    if (!property_choice(properties, "s3.ingestion_mode", modes, &mode, err))
        return false;
    *is_one_time = mode == ONE_TIME;
    if (mode != NOTIFICATION)
        return true;
    error_set(err, ERROR_UNSUPPORTED, "the ingestion mode NOTIFICATION is not supported");
    error_locate(err, property_find(properties, "s3.ingestion_mode")->at);
    return error_hint(err, "Leave it out. lade's listing also finds the files that come late.");
}

bool streaming_read_options(const struct streaming_job *job, struct streaming_options *out,
                            struct lade_error *err)
{
    const struct properties *properties = &job->job.properties;

    *out = (struct streaming_options){ .max_interval = 10,
                                       .batch_files = 256,
                                       .batch_bytes = LARGEST_BATCH_BYTES };
    return read_mode(properties, &out->is_one_time, err) && check_fit(job, err) &&
           settings_apply(&(struct home_settings){ 0 }, properties, err) &&
           property_integer(properties, "max_interval", 1, LONGEST_INTERVAL, &out->max_interval,
                            err) &&
           property_integer(properties, "s3.max_batch_files", 1, LARGEST_BATCH_FILES,
                            &out->batch_files, err) &&
           property_integer(properties, "s3.max_batch_bytes", 1, LARGEST_BATCH_BYTES,
                            &out->batch_bytes, err);
}

bool file_offset_parse(const struct property *offset, struct arena *arena, const char **key,
                       struct lade_error *err)
{
    struct json_members members = { 0 };
    struct text json;

    if (json_compact(arena, text_of(offset->value), &json) && json_kind_of(json) == JSON_OBJECT)
        members = json_split(arena, json);
    if (members.count != 1 || !text_is(members.items->key, "fileName") ||
        json_kind_of(members.items->json) != JSON_STRING)
        return property_refuse(offset, "like {\"fileName\":\"dir/1.csv\"}", err);
    *key = arena_text(arena, json_unquote(arena, members.items->json)).bytes;
    return true;
}

const char *file_offset_print(const char *key, struct arena *arena)
{
    struct buffer json = { 0 };

    if (!key)
        return NULL;
    buffer_add_string(&json, "{\"fileName\":");
    buffer_add_json(&json, text_of(key));
    buffer_add_char(&json, '}');
    return buffer_finish(&json, arena).bytes;
}
