#include "formats/xlsx/workbook.h"

#include "formats/content.h"
#include "formats/xlsx/scan.h"

#define MOST_SHEETS_NAMED 8

struct sheets {
    struct sheet {
        const char *name;
        const char *part; /* NULL for a chart, or another sheet without cells */
        bool is_hidden;
    } * items;
    size_t count;
};

struct workbook_reader {
    struct xml xml;
    struct workbook *workbook;
    struct relationships relationships;
    struct sheets sheets;
    bool is_workbook, is_from_calc, counts_from_1904;
};

static void add_sheet(struct workbook_reader *self, const char **attributes)
{
    const char *name = xml_attribute(attributes, "name"), *id = xml_attribute(attributes, "id"),
               *state = xml_attribute(attributes, "state");
    const struct relationship *link = self->relationships.items;
    struct arena *arena = &self->workbook->arena;
    size_t index = 0;

    while (id && index < self->relationships.count && strcmp(link[index].id, id) != 0)
        index++;
    /* A module of macros is listed as a sheet that leads nowhere. */
    if (id && !*id)
        return;
    if (!name || !id || index == self->relationships.count) {
        xml_stop_damaged(&self->xml, "a sheet lacks its name or its part");
        return;
    }
    if (self->sheets.count == self->relationships.count || arena->size > 2 * MOST_LISTED_BYTES) {
        xml_stop_damaged(&self->xml, "it lists too many sheets");
        return;
    }
    const struct sheet sheet = { arena_string(arena, name),
                                 strcmp(link[index].type, "worksheet") ? NULL : link[index].part,
                                 state && strcmp(state, "visible") != 0 };

    *LIST_PUSH(arena, &self->sheets) = sheet;
}

static void start_element(struct xml *xml, const char *name, const char **attributes)
{
    struct workbook_reader *self = (struct workbook_reader *)xml;
    const char *application = xml_attribute(attributes, "appName");

    if (xml->depth == 1)
        self->is_workbook = strcmp(name, "workbook") == 0;
    else if (xml->depth == 3 && strcmp(name, "sheet") == 0)
        add_sheet(self, attributes);
    else if (xml->depth == 2 && strcmp(name, "workbookPr") == 0)
        self->counts_from_1904 = xml_is_true(xml_attribute(attributes, "date1904"));
    else if (xml->depth == 2 && strcmp(name, "fileVersion") == 0)
        self->is_from_calc = application && strcmp(application, "Calc") == 0;
    else if (xml->depth == 2 && strcmp(name, "calcPr") == 0)
        self->workbook->asks_for_computing =
            xml_is_true(xml_attribute(attributes, "fullCalcOnLoad"));
}

static bool refuse_other_document(struct lade_error *err)
{
    error_set(err, ERROR_DATA, "the file is an Office document, but not a workbook");
    return error_hint(err, "Check the path.");
}

static bool read_main_part(struct package *package, struct workbook_reader *reader,
                           struct lade_error *err)
{
    struct arena *arena = &reader->workbook->arena;
    struct relationships of_package;

    if (!package_list_relationships(package, "", arena, &of_package, err))
        return false;
    const char *part = reader->xml.part = relationships_find_part(&of_package, "officeDocument");

    if (!part)
        return refuse_other_document(err);
    if (path_has_suffix(text_of(part), ".bin")) {
        error_set(err, ERROR_UNSUPPORTED,
                  "the file is a binary workbook (xlsb), which lade does not read");
        return error_hint(err, SAVE_AS_XLSX);
    }
    if (!package_list_relationships(package, part, arena, &reader->relationships, err) ||
        !package_parse(package, &reader->xml))
        return false;
    return reader->is_workbook || refuse_other_document(err);
}

static const char *list_sheets(const struct sheets *sheets, struct arena *arena)
{
    struct buffer list = { 0 };

    for (size_t i = 0; i < MIN(sheets->count, MOST_SHEETS_NAMED); i++)
        buffer_printf(&list, "%s\"%s\"%s", i ? ", " : "",
                      text_preview(text_of(sheets->items[i].name)).string,
                      sheets->items[i].is_hidden ? " (hidden)" : "");
    if (sheets->count > MOST_SHEETS_NAMED)
        buffer_printf(&list, " and %zu more", sheets->count - MOST_SHEETS_NAMED);
    return buffer_finish(&list, arena).bytes;
}

/* As it is written, or else whatever its case and the blanks around it. */
static const struct sheet *find_by_name(const struct sheets *sheets, const char *name,
                                        struct arena *arena)
{
    const char *trimmed = arena_text(arena, text_trim(text_of(name))).bytes;

    for (size_t i = 0; i < sheets->count; i++)
        if (strcmp(sheets->items[i].name, name) == 0)
            return &sheets->items[i];
    for (size_t i = 0; i < sheets->count; i++)
        if (text_is(text_trim(text_of(sheets->items[i].name)), trimmed))
            return &sheets->items[i];
    return NULL;
}

/* Where sheets are called by their day, a missing "2" must not mean the second. */
static bool are_named_by_numbers(const struct sheets *sheets)
{
    uint32_t number;

    for (size_t i = 0; i < sheets->count; i++)
        if (xml_read_count(text_trim(text_of(sheets->items[i].name)), &number))
            return true;
    return false;
}

static bool find_named_sheet(const struct sheets *sheets, const char *name, struct arena *arena,
                             struct sheet *out, struct lade_error *err)
{
    const struct sheet *found = find_by_name(sheets, name, arena);
    uint32_t number;

    if (!found && !are_named_by_numbers(sheets) && xml_read_count(text_of(name), &number) &&
        number && number <= sheets->count)
        found = &sheets->items[number - 1];
    if (found && found->part) {
        *out = *found;
        return true;
    }
    error_set(err, ERROR_DATA,
              found ? "sheet \"%s\" is a chart, and has no cells"
                    : "the workbook has no sheet \"%s\"",
              text_preview(text_of(name)).string);
    return error_hint(err, "Its sheets are %s.", list_sheets(sheets, arena));
}

static bool look_for_value(void *context, struct stretch *stretch)
{
    bool *found = context;

    for (size_t i = 0; i < stretch->rows.count; i++)
        for (size_t cell = 0; cell < stretch->rows.items[i].count; cell++)
            *found |= text_trim(stretch->rows.items[i].cells[cell].text).length > 0;
    return !*found;
}

static bool find_only_sheet(struct package *package, const struct sheets *sheets,
                            size_t longest_row, struct arena *arena, struct sheet *out,
                            struct lade_error *err)
{
    struct sheets with_data = { 0 };

    *out = (struct sheet){ 0 };
    for (size_t i = 0; i < sheets->count; i++) {
        const struct sheet *sheet = &sheets->items[i];
        bool has_data = false;

        if (!sheet->part)
            continue;
        if (sheets->count > 1 &&
            !sheet_scan_visit(package, sheet->part, longest_row, look_for_value, &has_data, err))
            return false;
        if (has_data)
            *LIST_PUSH(arena, &with_data) = *sheet;
        if (has_data || !out->part)
            *out = *sheet;
    }
    if (!out->part)
        return error_set(err, ERROR_DATA, "the workbook has no sheet of cells");
    if (with_data.count <= 1)
        return true;
    error_set(err, ERROR_DATA, "%zu sheets of the workbook hold data: %s", with_data.count,
              list_sheets(&with_data, arena));
    while (with_data.count > 1 && with_data.items->is_hidden) {
        with_data.items++;
        with_data.count--;
    }
    return error_hint(err, "Choose one, as with the property \"sheet\"=\"%s\".",
                      text_preview(text_of(with_data.items->name)).string);
}

bool workbook_read(struct package *package, const char *sheet_name, size_t longest_row,
                   struct workbook *out, struct lade_error *err)
{
    static const struct xml_handlers handlers = { .start = start_element };
    struct workbook_reader reader = { .xml = { &handlers, .err = err }, .workbook = out };
    struct sheet sheet = { 0 };

    *out = (struct workbook){ 0 };
    if (!read_main_part(package, &reader, err))
        return false;
    if (sheet_name
            ? !find_named_sheet(&reader.sheets, sheet_name, &out->arena, &sheet, err)
            : !find_only_sheet(package, &reader.sheets, longest_row, &out->arena, &sheet, err))
        return false;
    out->sheet_name = sheet.name;
    out->sheet_part = sheet.part;
    out->epoch = reader.counts_from_1904 ? EPOCH_1904
                 : reader.is_from_calc   ? EPOCH_1900_CALC
                                         : EPOCH_1900;

    const char *styles = relationships_find_part(&reader.relationships, "styles"),
               *strings = relationships_find_part(&reader.relationships, "sharedStrings");

    if (styles && !styles_read(package, styles, &out->arena, &out->styles, err))
        return false;
    /* Some writers list the part, and leave it out if no cell needs it. */
    if (!strings || !package_has(package, strings))
        return true;
    return shared_strings_read(package, strings, longest_row, &out->strings, err);
}

void workbook_free(struct workbook *workbook)
{
    shared_strings_free(workbook->strings);
    arena_free(&workbook->arena);
}
