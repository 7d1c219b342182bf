#include "formats/xlsx/styles.h"

#include <strings.h>

#define MOST_PADDED_DIGITS 30
/* Excel allows a few hundred. */
#define MOST_CUSTOM_FORMATS 10000

/* Those from 27 on, but for 45 to 47, belong to East Asian and Thai editions. */
static const struct {
    uint32_t first, last;
    enum number_kind kind;
} built_in[] = {
    { 14, 17, SHOWS_DATE },     { 18, 21, SHOWS_TIME },     { 22, 22, SHOWS_DATETIME },
    { 27, 31, SHOWS_DATE },     { 32, 33, SHOWS_TIME },     { 34, 36, SHOWS_DATE },
    { 45, 45, SHOWS_TIME },     { 46, 46, SHOWS_DURATION }, { 47, 47, SHOWS_TIME },
    { 50, 58, SHOWS_DATE },     { 71, 74, SHOWS_DATE },     { 75, 76, SHOWS_TIME },
    { 77, 77, SHOWS_DATETIME }, { 78, 78, SHOWS_TIME },     { 79, 79, SHOWS_DURATION },
    { 80, 80, SHOWS_TIME },     { 81, 81, SHOWS_DATE },
};

struct code_parts {
    bool has_day_or_year, has_month_or_minute, has_clock, has_elapsed, has_digits;
};

/* Like [h] and [mm], and unlike [Red], [$-409] and [>1]. */
static bool counts_elapsed_time(const char *inside)
{
    const size_t length = strspn(inside, "hHmMsS");

    return length && inside[length] == ']';
}

/* Returns where the next token starts. */
static const char *take_token(const char *at, struct code_parts *parts)
{
    if (*at == '"' || *at == '[') {
        const char *end = strchrnul(at + 1, *at == '"' ? '"' : ']');

        parts->has_elapsed |= *at == '[' && counts_elapsed_time(at + 1);
        return end + (*end != '\0');
    }
    if (is_one_of(*at, "\\_*"))
        return at + 1 + (at[1] != '\0');
    if (strncasecmp(at, "General", strlen("General")) == 0) {
        parts->has_digits = true;
        return at + strlen("General");
    }
    /* The zeros of ss.00 are fractions of a second. */
    if (is_one_of(*at, ".,") && (parts->has_clock || parts->has_elapsed))
        return at + 1 + strspn(at + 1, "0");
    parts->has_day_or_year |= is_one_of(*at, "dDyY");
    parts->has_month_or_minute |= is_one_of(*at, "mM");
    parts->has_clock |= is_one_of(*at, "hHsS");
    parts->has_digits |= is_one_of(*at, "0#?");
    return at + 1;
}

static enum number_kind kind_of_code(const char *code)
{
    struct code_parts parts = { 0 };

    /* The sections after the first are for negative numbers, zero and text. */
    for (const char *at = code; *at && *at != ';';)
        at = take_token(at, &parts);
    if (parts.has_digits)
        return SHOWS_NUMBER;
    if (parts.has_elapsed)
        return SHOWS_DURATION;
    if (parts.has_clock)
        return parts.has_day_or_year ? SHOWS_DATETIME : SHOWS_TIME;
    return parts.has_day_or_year || parts.has_month_or_minute ? SHOWS_DATE : SHOWS_NUMBER;
}

struct number_format number_format_of_code(const char *code)
{
    const size_t zeros = strspn(code, "0");

    if (zeros == strlen(code) && zeros <= MOST_PADDED_DIGITS)
        return (struct number_format){ SHOWS_NUMBER, (uint8_t)zeros };
    return (struct number_format){ .kind = (uint8_t)kind_of_code(code) };
}

struct styles_reader {
    struct xml xml;
    struct arena scratch;
    struct {
        struct custom_format {
            uint32_t id;
            struct number_format format;
        } * items;
        size_t count;
    } customs;
    struct {
        uint32_t *items;
        size_t count;
    } format_ids; /* of each style */
    /* Elements of the same names stand in other lists too. */
    bool is_in_formats, is_in_styles;
};

static void add_custom_format(struct styles_reader *self, const char **attributes)
{
    const char *id = xml_attribute(attributes, "numFmtId"),
               *code = xml_attribute(attributes, "formatCode");
    struct custom_format custom = { .format = number_format_of_code(code ? code : "") };

    if (!id || !xml_read_count(text_of(id), &custom.id))
        xml_stop_damaged(&self->xml, "a number format lacks its id");
    else if (self->customs.count == MOST_CUSTOM_FORMATS)
        xml_stop_damaged(&self->xml, "it has too many number formats");
    else
        *LIST_PUSH(&self->scratch, &self->customs) = custom;
}

static void add_style(struct styles_reader *self, const char **attributes)
{
    const char *id = xml_attribute(attributes, "numFmtId");
    uint32_t *format_id = LIST_PUSH(&self->scratch, &self->format_ids);

    if (id && !xml_read_count(text_of(id), format_id))
        xml_stop_damaged(&self->xml, "a style's number format is no number");
    else if (self->scratch.size > MOST_LISTED_BYTES)
        xml_stop_damaged(&self->xml, "it has too many styles");
}

static void start_element(struct xml *xml, const char *name, const char **attributes)
{
    struct styles_reader *self = (struct styles_reader *)xml;

    if (xml->depth == 2) {
        self->is_in_formats = strcmp(name, "numFmts") == 0;
        self->is_in_styles = strcmp(name, "cellXfs") == 0;
    } else if (self->is_in_formats && xml->depth == 3 && strcmp(name, "numFmt") == 0) {
        add_custom_format(self, attributes);
    } else if (self->is_in_styles && xml->depth == 3 && strcmp(name, "xf") == 0) {
        add_style(self, attributes);
    }
}

static int compare_ids(const void *left, const void *right)
{
    const struct custom_format *a = left, *b = right;

    return (a->id > b->id) - (a->id < b->id);
}

/* A workbook may give a built-in id a code of its own. */
static struct number_format find_format(const struct styles_reader *self, uint32_t id)
{
    const struct custom_format wanted = { .id = id }, *custom = NULL;

    if (self->customs.count)
        custom =
            bsearch(&wanted, self->customs.items, self->customs.count, sizeof wanted, compare_ids);
    if (custom)
        return custom->format;
    for (size_t i = 0; i < COUNT(built_in); i++)
        if (id >= built_in[i].first && id <= built_in[i].last)
            return (struct number_format){ .kind = (uint8_t)built_in[i].kind };
    return (struct number_format){ .kind = SHOWS_NUMBER };
}

bool styles_read(struct package *package, const char *part, struct arena *arena, struct styles *out,
                 struct lade_error *err)
{
    static const struct xml_handlers handlers = { .start = start_element };
    struct styles_reader reader = { .xml = { &handlers, part, err } };
    const bool ok = package_parse(package, &reader.xml);

    if (reader.customs.count)
        qsort(reader.customs.items, reader.customs.count, sizeof *reader.customs.items,
              compare_ids);
    out->count = reader.format_ids.count;
    out->items = ARENA_ARRAY(arena, struct number_format, out->count);
    for (size_t i = 0; i < out->count; i++)
        out->items[i] = find_format(&reader, reader.format_ids.items[i]);
    arena_free(&reader.scratch);
    return ok;
}
