#include "infer/key_times.h"

#define SORTED_BYTES (8 * MiB)

/* A record is the time's bytes, and then its text. */
bool key_times_add(struct key_times *times, const struct read_times *more, struct lade_error *err)
{
    struct buffer record = { 0 };
    bool ok = true;

    if (more->count && !times->sorter)
        times->sorter = sorter_new(SORTED_BYTES);
    for (size_t i = 0; ok && i < more->count; i++) {
        const struct text key = { (const char *)&more->items[i].time, sizeof(int64_t) };

        record.length = 0;
        buffer_add(&record, key);
        buffer_add(&record, more->items[i].text);
        ok = sorter_add(times->sorter, key, buffer_text(&record), err);
    }
    buffer_free(&record);
    return ok;
}

bool key_times_find_twin(struct key_times *times, const struct cancel *cancel, struct arena *arena,
                         struct text *twin, struct lade_error *err)
{
    struct buffer before = { 0 };
    struct text record;
    bool ok = true;

    *twin = (struct text){ 0 };
    while (times->sorter && !twin->bytes) {
        ok = cancel_check(cancel, err) && sorter_next(times->sorter, &record, err);
        if (!ok || !record.bytes)
            break;
        const bool has_same_time =
            before.length && !memcmp(before.bytes, record.bytes, sizeof(int64_t));

        if (has_same_time && !text_equal(record, buffer_text(&before)))
            *twin = arena_text(arena, text_slice(record, sizeof(int64_t), record.length));
        before.length = 0;
        buffer_add(&before, record);
    }
    buffer_free(&before);
    return ok;
}

void key_times_free(struct key_times *times)
{
    sorter_free(times->sorter);
    times->sorter = NULL;
}
