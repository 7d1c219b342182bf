#include "formats/xlsx/cells.h"

#include "base/memory.h"
#include "formats/xlsx/strings.h"

/* As in <worksheet><sheetData><row><c><v>. */
enum { DEPTH_OF_ROOT = 1, DEPTH_OF_LIST, DEPTH_OF_ROW, DEPTH_OF_CELL, DEPTH_OF_VALUE };

/* Stands for a root that has ended, after which nothing but blanks may come. */
#define ENDED_ROOT "<ended/>"

struct sheet_reader {
    struct xml xml;
    struct stretch *out;
    size_t lead; /* the length of the open tags that were parsed before the stretch */
    struct buffer open_tags;
    bool is_in_rows, is_in_row, is_in_cell, is_in_reading;

    uint32_t row_number, next_column;
    struct buffer cells; /* of the row */
    struct stored_cell cell;
    struct buffer value, formula;
    bool has_value;
    size_t run_start;
};

/* All up to the end of the tag that is being handled is taken care of. */
static void mark_used(struct sheet_reader *self)
{
    const size_t end = (size_t)XML_GetCurrentByteIndex(self->xml.parser) +
                       (size_t)XML_GetCurrentByteCount(self->xml.parser);

    self->out->used = end - MIN(end, self->lead);
}

static void on_declaration(void *context, const char *version, const char *encoding, int standalone)
{
    struct sheet_reader *self = context;

    (void)version, (void)standalone;
    if (encoding)
        buffer_printf(&self->open_tags, "<?xml version=\"1.0\" encoding=\"%s\"?>", encoding);
    mark_used(self);
}

static bool read_type(const char *name, uint8_t *out)
{
    static const char *const names[] = {
        [STORED_NUMBER] = "n",  [STORED_SHARED] = "s", [STORED_TEXT] = "str",
        [STORED_BOOLEAN] = "b", [STORED_DATE] = "d",   [STORED_ERROR] = "e",
    };

    for (*out = 0; *out < COUNT(names); ++*out)
        if (*name == *names[*out] && strcmp(name, names[*out]) == 0)
            return true;
    *out = STORED_TEXT;
    return strcmp(name, "inlineStr") == 0;
}

static void start_cell(struct sheet_reader *self, const char **attributes)
{
    uint32_t column = self->next_column;
    bool ok = true;

    self->cell = (struct stored_cell){ .type = STORED_NUMBER };
    for (; ok && *attributes; attributes += 2) {
        const char letter = attributes[0][1] ? '\0' : attributes[0][0];
        struct text value = text_of(attributes[1]);

        if (letter == 'r')
            ok = take_column_letters(&value, &column);
        else if (letter == 's' && value.length)
            ok = xml_read_count(value, &self->cell.style);
        else if (letter == 't' && value.length)
            ok = read_type(value.bytes, &self->cell.type);
    }
    if (!ok || column >= SHEET_COLUMNS)
        xml_stop_damaged(&self->xml, "a cell has an unknown place, style or type");
    else if (column < self->next_column)
        xml_stop_damaged(&self->xml, "the cells of a row are out of order");
    self->cell.column = (uint16_t)column;
    self->next_column = column + 1;
    self->value.length = self->formula.length = 0;
    self->has_value = self->is_in_reading = false;
    self->is_in_cell = true;
}

/* Like SUM(B2:B40) in column B, or SUBTOTAL(109,Orders[Amount]), as a table's last row has it. */
static bool adds_up_column(struct text formula, uint32_t column)
{
    const bool is_subtotal = text_starts_with(formula, TEXT("SUBTOTAL("));
    struct range range;

    if (!(is_subtotal || text_starts_with(formula, TEXT("SUM("))) ||
        !text_ends_with(formula, TEXT(")")))
        return false;
    const char *mark = memchr(formula.bytes, is_subtotal ? ',' : '(', formula.length);

    if (!mark)
        return false;
    const struct text cells =
        text_slice(formula, (size_t)(mark - formula.bytes) + 1, formula.length - 1);

    if (is_subtotal && text_ends_with(cells, TEXT("]")))
        return !memchr(cells.bytes, '@', cells.length) && !memchr(cells.bytes, '#', cells.length);
    return range_parse(cells, &range) && range.first_column == column &&
           range.last_column == column;
}

static void end_cell(struct sheet_reader *self)
{
    struct stored_cell *cell = &self->cell;
    struct text text = buffer_text(&self->value);

    self->is_in_cell = false;
    if (cell->type != STORED_TEXT)
        text = text_trim(text);
    if (!self->has_value || (!text.length && cell->type != STORED_TEXT)) {
        if (!cell->is_computed)
            return;
        cell->type = STORED_FORMULA;
        text = buffer_text(&self->formula);
    }
    cell->is_total = cell->is_computed && adds_up_column(buffer_text(&self->formula), cell->column);
    cell->text = arena_text(&self->out->arena, text);
    buffer_add(&self->cells, (struct text){ (const char *)cell, sizeof *cell });
}

static bool is_letter(const char *name, char letter)
{
    return name[0] == letter && !name[1];
}

/* An inline string has its text in <is><t>, or in several <is><r><t>. */
static void start_within_cell(struct sheet_reader *self, const char *name)
{
    const bool is_child = self->xml.depth == DEPTH_OF_VALUE;

    if (is_child ? is_letter(name, 'v') : is_letter(name, 't') && !self->is_in_reading) {
        self->xml.text = &self->value;
        self->run_start = self->value.length;
        self->has_value = true;
    } else if (is_child && is_letter(name, 'f')) {
        self->xml.text = &self->formula;
        self->cell.is_computed = true;
    } else if (is_child && strcmp(name, "is") == 0) {
        self->cell.type = STORED_TEXT;
        self->value.length = 0;
    } else if (strcmp(name, "rPh") == 0) {
        self->is_in_reading = true;
    }
}

static void end_within_cell(struct sheet_reader *self, const char *name)
{
    if (self->xml.text == &self->value && self->cell.type == STORED_TEXT)
        string_unescape(&self->value, self->run_start);
    else if (self->is_in_reading && strcmp(name, "rPh") == 0)
        self->is_in_reading = false;
    self->xml.text = NULL;
}

static void start_row(struct sheet_reader *self, const char **attributes)
{
    const char *number = xml_attribute(attributes, "r");

    self->row_number = self->next_column = 0;
    self->cells.length = 0;
    self->is_in_row = true;
    if (number && !(xml_read_count(text_of(number), &self->row_number) && self->row_number))
        xml_stop_damaged(&self->xml, "a row has no proper number");
}

static void end_row(struct sheet_reader *self)
{
    const struct text cells = buffer_text(&self->cells);
    struct stretch *out = self->out;
    const struct stored_row row = {
        .number = self->row_number,
        .count = (uint32_t)(cells.length / sizeof self->cell),
        .cells = cells.length ? arena_copy(&out->arena, cells.bytes, cells.length) : NULL,
    };

    *LIST_PUSH(&out->arena, &out->rows) = row;
    self->is_in_row = false;
    mark_used(self);
}

static void add_merge(struct sheet_reader *self, const char **attributes)
{
    const char *cells = xml_attribute(attributes, "ref");
    struct range range;

    if (cells && strchr(cells, ':') && range_parse(text_of(cells), &range))
        *LIST_PUSH(&self->out->arena, &self->out->merges) = range;
}

static void start_outside_rows(struct sheet_reader *self, const char *name, const char **attributes)
{
    if (self->xml.depth == DEPTH_OF_LIST)
        self->is_in_rows = strcmp(name, "sheetData") == 0;
    else if (self->xml.depth == DEPTH_OF_ROW && strcmp(name, "mergeCell") == 0)
        add_merge(self, attributes);
    buffer_printf(&self->open_tags, "<%s>", self->xml.tag_name);
    mark_used(self);
}

static void end_outside_rows(struct sheet_reader *self)
{
    self->open_tags.length -= strlen("<>") + strlen(self->xml.tag_name);
    if (self->xml.depth == DEPTH_OF_ROOT)
        buffer_add_string(&self->open_tags, ENDED_ROOT);
    mark_used(self);
}

static void start_element(struct xml *xml, const char *name, const char **attributes)
{
    struct sheet_reader *self = (struct sheet_reader *)xml;

    if (self->is_in_cell)
        start_within_cell(self, name);
    else if (self->is_in_row && xml->depth == DEPTH_OF_CELL && is_letter(name, 'c'))
        start_cell(self, attributes);
    else if (self->is_in_rows && xml->depth == DEPTH_OF_ROW && strcmp(name, "row") == 0)
        start_row(self, attributes);
    else if (is_letter(name, 'c') || (self->is_in_rows && strcmp(name, "row") == 0))
        xml_stop_damaged(xml, "a row or a cell is out of place");
    else if (!self->is_in_row)
        start_outside_rows(self, name, attributes);
}

static void end_element(struct xml *xml, const char *name)
{
    struct sheet_reader *self = (struct sheet_reader *)xml;

    if (self->is_in_cell && xml->depth > DEPTH_OF_CELL)
        end_within_cell(self, name);
    else if (self->is_in_cell)
        end_cell(self);
    else if (self->is_in_row && xml->depth == DEPTH_OF_ROW)
        end_row(self);
    else if (!self->is_in_row)
        end_outside_rows(self);
}

bool stretch_parse(const char *part, struct text open_tags, struct text bytes, bool is_last,
                   struct stretch *out, struct lade_error *err)
{
    static const struct xml_handlers handlers = { start_element, end_element };
    struct sheet_reader reader = { .xml = { &handlers, part, err, .most_text = SIZE_MAX },
                                   .out = out,
                                   .lead = open_tags.length };

    xml_begin(&reader.xml);
    XML_SetXmlDeclHandler(reader.xml.parser, on_declaration);
    const bool ok = (!open_tags.length || xml_parse(&reader.xml, open_tags, false)) &&
                    xml_parse(&reader.xml, bytes, is_last);

    xml_end(&reader.xml);
    out->open_tags = buffer_finish(&reader.open_tags, &out->arena);
    buffer_free(&reader.cells);
    buffer_free(&reader.value);
    buffer_free(&reader.formula);
    return ok;
}

struct stored_row stored_row_copy(const struct stored_row *row, struct arena *arena)
{
    struct stored_row copy = *row;

    copy.cells = ARENA_ARRAY(arena, struct stored_cell, row->count);
    for (size_t i = 0; i < row->count; i++) {
        copy.cells[i] = row->cells[i];
        copy.cells[i].text = arena_text(arena, row->cells[i].text);
    }
    return copy;
}
