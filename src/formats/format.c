#include "formats/format.h"

#include "base/names.h"
#include "base/scratch.h"
#include "formats/arrow/reader.h"
#include "formats/avro/avro_format.h"
#include "formats/csv/csv_format.h"
#include "formats/fixed/fixed_format.h"
#include "formats/json/json_format.h"
#include "formats/xlsx/xlsx_format.h"
#include "types/cast.h"

static const struct format *const formats[] = {
    &csv_format,         &csv_with_names_format, &csv_with_names_and_types_format,
    &csv_by_name_format, &json_format,           &parquet_format,
    &orc_format,         &arrow_format,          &avro_format,
    &fixed_format,       &xlsx_format,
};

const char *const time_unit_names[] = { "s", "ms", "us", "ns", NULL };

static const struct format *const default_format = &csv_format;

static void hint_readable_formats(struct lade_error *err)
{
    struct buffer names = { 0 };

    for (size_t i = 0; i < COUNT(formats); i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", formats[i]->name);
    error_hint(err, "The formats that lade reads are %s.", buffer_string(&names));
    buffer_free(&names);
}

bool format_find(const char *name, const struct format **out, struct lade_error *err)
{
    struct suggestion suggestion = { .typed = name };

    if (!name) {
        *out = default_format;
        return true;
    }
    for (size_t i = 0; i < COUNT(formats); i++) {
        *out = formats[i];
        if (text_is(text_of(name), formats[i]->name))
            return true;
        suggestion_offer(&suggestion, formats[i]->name);
    }
    *out = NULL;
    error_set(err, ERROR_REFUSED, "unknown format \"%s\"", text_preview(text_of(name)).string);
    hint_readable_formats(err);
    return error_suggest(err, &suggestion);
}

const struct format *format_for_path(struct text path)
{
    for (size_t i = 0; i < COUNT(formats); i++)
        for (const char *const *known = formats[i]->suffixes; *known; known++)
            if (path_has_suffix(path, *known))
                return formats[i];
    return default_format;
}

const struct format *format_to_infer(struct text path)
{
    const struct format *format = format_for_path(path);

    return format->with_header ? format->with_header : format;
}

const char *const *format_inferred_property_names(struct arena *arena)
{
    struct names names = { 0 };

    for (size_t i = 0; i < COUNT(formats); i++)
        if (*formats[i]->suffixes || formats[i] == default_format->with_header)
            for (const char *const *name = formats[i]->property_names; *name; name++)
                *LIST_PUSH(arena, &names) = *name;
    *LIST_PUSH(arena, &names) = NULL;
    return names.items;
}

bool stored_file_make_seekable(struct stored_file *file, struct stream **copy,
                               struct lade_error *err)
{
    struct scratch *scratch = NULL;

    if (file->stream->methods->seek && file->size != UINT64_MAX)
        return true;
    char *bytes = memory_resize(NULL, MiB);
    bool ok = scratch_open(&scratch, err);

    file->size = 0;
    for (size_t got = MiB; ok && got == MiB; file->size += got)
        ok = stream_fill(file->stream, bytes, MiB, &got, err) &&
             scratch_append(scratch, (struct text){ bytes, got }, err);
    free(bytes);
    file->stream = *copy = scratch ? scratch_as_stream(scratch) : NULL;
    return ok;
}

struct text typed_row_print(const struct fields *fields, const struct column *columns, size_t row,
                            struct arena *arena)
{
    struct buffer json = { 0 };

    buffer_add_char(&json, '{');
    for (size_t i = 0; i < fields->count; i++) {
        if (!columns[i].type)
            continue;
        const struct type *type = type_with_bytes_as_text(arena, columns[i].type);
        struct value value = column_get(&columns[i], row);

        /* So that a replay gives a string column what the file would have given it. */
        value_cast(&(struct cast_context){ .arena = arena }, columns[i].type, &value, type, &value);
        buffer_add_string(&json, json.length > 1 ? "," : "");
        buffer_add_json(&json, text_of(fields->items[i].name));
        buffer_add_char(&json, ':');
        value_print_json(&json, type, &value);
    }
    buffer_add_char(&json, '}');
    return buffer_finish(&json, arena);
}

void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    buffer_free(&reader->warning);
    buffer_free(&reader->head);
    reader->methods->close(reader);
}
