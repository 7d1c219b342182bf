#include "targets/delta/records.h"

#include <inttypes.h>
#include <search.h>

#include "brokers/url.h"
#include "targets/delta/members.h"

#define SPARED "/:._-@="

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct record *)a)->key, ((const struct record *)b)->key);
}

static const char *payload_of(const char *id)
{
    const char *mark = text_starts_with(text_of(id), TEXT(OWN_KEYS)) ? strchr(id, '#') : NULL;

    return mark ? mark + 1 : NULL;
}

void records_put(struct records *records, struct record record, struct arena *arena)
{
    const char *payload = payload_of(record.id);

    record.key =
        payload
            ? arena_text(arena, (struct text){ record.id, (size_t)(payload - 1 - record.id) }).bytes
            : record.id;
    struct record **known = tfind(&record, &records->by_key, compare_keys);

    if (!known) {
        struct record *fresh = arena_copy(arena, &record, sizeof record);

        *LIST_PUSH(arena, records) = fresh;
        tsearch(fresh, &records->by_key, compare_keys);
    } else if (!payload || record.number >= (*known)->number) {
        **known = record;
    }
}

const struct record *records_find(const struct records *records, const char *key)
{
    struct record **found = tfind(&(struct record){ .key = key }, &records->by_key, compare_keys);

    return found ? *found : NULL;
}

static void leave_to_arena(void *item)
{
    (void)item;
}

void tree_forget(void **tree)
{
    tdestroy(*tree, leave_to_arena);
    *tree = NULL;
}

void records_free(struct records *records)
{
    tree_forget(&records->by_key);
    *records = (struct records){ 0 };
}

void record_print(struct buffer *out, const struct record *record)
{
    buffer_add_char(out, '{');
    add_string_member(out, "appId", record->id);
    buffer_printf(out, ",\"version\":%" PRId64, record->number);
    if (record->updated_at)
        buffer_printf(out, ",\"lastUpdated\":%" PRId64, record->updated_at);
    buffer_add_char(out, '}');
}

bool record_is_live(const struct record *record)
{
    const char *payload = record ? payload_of(record->id) : "";

    return payload ? *payload : record->number != FORGOTTEN_POSITION;
}

static const char *escaped(const char *string, struct arena *arena)
{
    struct buffer out = { 0 };

    buffer_add_percent_encoded(&out, text_of(string ? string : ""), SPARED);
    return buffer_finish(&out, arena).bytes;
}

const char *record_key(const char *kind, const char *name, struct arena *arena)
{
    return arena_printf(arena, "%s%s", kind, escaped(name, arena));
}

static const char *take_string(const char **at, struct arena *arena)
{
    struct text field = { *at, strcspn(*at, ",") };

    *at += field.length + (field.bytes[field.length] == ',');
    return url_decode(arena, field, '+');
}

static const char *take_optional(const char **at, struct arena *arena)
{
    const char *string = take_string(at, arena);

    return *string ? string : NULL;
}

static uint64_t take_number(const char **at, struct arena *arena)
{
    return strtoull(take_string(at, arena), NULL, 10);
}

const char *label_record_id(const struct label_record *label, struct arena *arena)
{
    const struct row_counts *counts = &label->counts;

    return arena_printf(
        arena, "%s#%s,%s,%" PRId64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64,
        record_key(LABEL_KEYS, label->label, arena), escaped(label->attempt, arena),
        escaped(label->digest, arena), label->finished_at, counts->loaded, counts->filtered,
        counts->unselected, counts->altered, label->files);
}

struct label_record label_of_record(const struct record *record, struct arena *arena)
{
    struct label_record label = { .label = url_decode(
                                      arena, text_of(record->key + strlen(LABEL_KEYS)), '+') };
    const char *at = payload_of(record->id);

    label.attempt = take_string(&at, arena);
    label.digest = take_string(&at, arena);
    label.finished_at = (int64_t)take_number(&at, arena);
    label.counts.loaded = take_number(&at, arena);
    label.counts.filtered = take_number(&at, arena);
    label.counts.unselected = take_number(&at, arena);
    label.counts.altered = take_number(&at, arena);
    label.files = take_number(&at, arena);
    return label;
}

const char *ledger_record_id(const struct ledger_entry *entry, struct arena *arena)
{
    return arena_printf(arena, "%s#%s,%" PRIu64 ",%" PRIu64 ",%s,%" PRId64 ",%s,%d",
                        record_key(FILE_KEYS, entry->url, arena), escaped(entry->version, arena),
                        entry->size, entry->rows, escaped(entry->label, arena), entry->loaded_at,
                        escaped(entry->source_column, arena), entry->is_undoable);
}

struct ledger_entry ledger_entry_of_record(const struct record *record, struct arena *arena)
{
    struct ledger_entry entry = { .url = url_decode(arena, text_of(record->key + strlen(FILE_KEYS)),
                                                    '+') };
    const char *at = payload_of(record->id);

    entry.version = take_string(&at, arena);
    entry.size = take_number(&at, arena);
    entry.rows = take_number(&at, arena);
    entry.label = take_optional(&at, arena);
    entry.loaded_at = (int64_t)take_number(&at, arena);
    entry.source_column = take_optional(&at, arena);
    entry.is_undoable = take_number(&at, arena);
    return entry;
}
