/* An object on each line, with every digit of its numbers. */
#include "formats/write/writer.h"

struct json_options {
    const struct fields *columns;
    struct text *keys; /* each with the punctuation before and after it */
};

static bool configure(const struct fields *columns, const struct properties *properties,
                      struct arena *arena, const void **options, struct lade_error *err)
{
    struct json_options *json = ARENA_NEW(arena, struct json_options);

    (void)properties;
    *json = (struct json_options){ columns, ARENA_ARRAY(arena, struct text, columns->count) };
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = columns->items[i].name;
        struct buffer key = { 0 };

        buffer_add_char(&key, i ? ',' : '{');
        buffer_add_json(&key, text_of(name));
        buffer_add_char(&key, ':');
        json->keys[i] = buffer_finish(&key, arena);
    }
    *options = json;
    return writer_check_names(columns, err);
}

static void add_row(const void *options, const struct zone *zone, const struct value *row,
                    struct buffer *out)
{
    const struct json_options *json = options;

    for (size_t i = 0; i < json->columns->count; i++) {
        buffer_add(out, json->keys[i]);
        value_print_json_in(out, zone, json->columns->items[i].type, &row[i]);
    }
    buffer_add(out, TEXT("}\n"));
}

const struct writer json_writer = {
    .name = "json",
    .suffixes = (const char *const[]){ ".json", ".jsonl", ".ndjson", NULL },
    .property_names = (const char *const[]){ NULL },
    .configure = configure,
    .add_row = add_row,
};
