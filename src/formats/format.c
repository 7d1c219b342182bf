#include "formats/format.h"

#include "base/names.h"
#include "formats/csv/csv_format.h"
#include "formats/json/json_format.h"

static const struct format *const formats[] = {
    &csv_format,         &csv_with_names_format, &csv_with_names_and_types_format,
    &csv_by_name_format, &json_format,
};

/* Each is also a suffix. */
static const char *const unreadable[] = { "parquet", "orc", "arrow" };

static void hint_readable_formats(struct lade_error *err)
{
    struct buffer names = { 0 };

    for (size_t i = 0; i < COUNT(formats); i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", formats[i]->name);
    error_hint(err, "The formats that lade reads are %s.", buffer_string(&names));
    buffer_free(&names);
}

static bool check_readable(struct text name, struct lade_error *err)
{
    for (size_t i = 0; i < COUNT(unreadable); i++) {
        if (text_is(name, unreadable[i])) {
            error_set(err, ERROR_UNSUPPORTED, "format \"%s\" is not supported", unreadable[i]);
            hint_readable_formats(err);
            return false;
        }
    }
    return true;
}

bool format_find(const char *name, const struct format **out, struct lade_error *err)
{
    struct suggestion suggestion = { .typed = name };

    for (size_t i = 0; i < COUNT(formats); i++) {
        *out = formats[i];
        if (text_is(text_of(name), formats[i]->name))
            return true;
        suggestion_offer(&suggestion, formats[i]->name);
    }
    *out = NULL;
    if (!check_readable(text_of(name), err))
        return false;
    error_set(err, ERROR_REFUSED, "unknown format \"%s\"", text_preview(text_of(name)).string);
    hint_readable_formats(err);
    return error_suggest(err, &suggestion);
}

bool format_for_path(struct text path, const struct format **out, struct lade_error *err)
{
    const char *dot = path.length ? memrchr(path.bytes, '.', path.length) : NULL;

    *out = &csv_format;
    if (!dot)
        return true;

    struct text suffix = text_slice(path, (size_t)(dot - path.bytes), path.length);

    for (size_t i = 0; i < COUNT(formats); i++)
        for (const char *const *known = formats[i]->suffixes; *known; known++)
            if (text_is(suffix, *known))
                *out = formats[i];
    return check_readable(text_slice(suffix, 1, suffix.length), err);
}

void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    buffer_free(&reader->warning);
    buffer_free(&reader->head);
    reader->methods->close(reader);
}
