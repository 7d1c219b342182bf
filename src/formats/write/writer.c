#include "formats/write/writer.h"

#include <strings.h>

#include "base/memory.h"
#include "base/names.h"

static const struct writer *const writers[] = {
    &csv_writer,  &csv_with_names_writer, &csv_with_names_and_types_writer,
    &json_writer, &parquet_writer,
};

bool writer_find(const char *name, const struct writer **out, struct lade_error *err)
{
    struct buffer names = { 0 };

    for (size_t i = 0; i < COUNT(writers); i++) {
        *out = writers[i];
        if (text_is(text_of(name), writers[i]->name))
            return true;
    }
    for (size_t i = 0; i < COUNT(writers); i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", writers[i]->name);
    error_set(err, ERROR_UNSUPPORTED, "writing the format \"%s\" is not supported",
              text_preview(text_of(name)).string);
    error_hint(err, "The formats that lade writes are %s.", buffer_string(&names));
    buffer_free(&names);
    return false;
}

const struct writer *writer_for_path(struct text path)
{
    for (size_t i = 0; i < COUNT(writers); i++)
        for (const char *const *suffix = writers[i]->suffixes; *suffix; suffix++)
            if (path_has_suffix(path, *suffix))
                return writers[i];
    return NULL;
}

bool writer_check_names(const struct fields *columns, struct lade_error *err)
{
    for (size_t i = 0; i < columns->count; i++) {
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcasecmp(columns->items[earlier].name, columns->items[i].name) == 0) {
                error_set(err, ERROR_REFUSED,
                          "two columns are named \"%s\", and a reader would keep one",
                          text_preview(text_of(columns->items[i].name)).string);
                return error_hint(err, "Give each an alias of its own.");
            }
        }
    }
    return true;
}
