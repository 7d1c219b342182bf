/*
 * The first line picks the options. The next three are a workbook's settings, its number format and
 * its shared strings, and the rest is its rows. Every chunk size must read the same, or fail.
 */
#include <archive.h>
#include <archive_entry.h>

#include "formats/xlsx/xlsx_format.h"
#include "tests/fuzz/transcript.h"

#define LINK(type, target) "<Relationship Id='" type "' Type='/" type "' Target='" target "'/>"

/* A letter for each. */
static const struct property choices[] = {
    { "header", .value = "false" },         { "range", .value = "B2:C9" },
    { "skip_footer", .value = "2" },        { "trim", .value = "true" },
    { "null_format", .value = "-" },        { "decimal_separator", .value = "," },
    { "extra_columns", .value = "ignore" }, { "unnamed_fields", .value = "1" },
};

static void add_part(struct archive *zip, const char *name, const char *text)
{
    struct archive_entry *entry = archive_entry_new();

    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_write_header(zip, entry);
    archive_write_data(zip, text, strlen(text));
    archive_entry_free(entry);
}

static struct text make_workbook(struct text input, struct arena *arena)
{
    const size_t room = input.length + 4 * KiB;
    const char *settings = take_line(&input, arena).bytes, *code = take_line(&input, arena).bytes,
               *strings = take_line(&input, arena).bytes;
    struct archive *zip = archive_write_new();
    char *bytes = arena_alloc(arena, room);
    size_t length;

    archive_write_set_format_zip(zip);
    archive_write_zip_set_compression_store(zip);
    archive_write_set_bytes_per_block(zip, 0);
    archive_write_open_memory(zip, bytes, room, &length);
    add_part(zip, "_rels/.rels", "<r>" LINK("officeDocument", "w") "</r>");
    add_part(zip, "_rels/w.rels",
             "<r>" LINK("worksheet", "s") LINK("styles", "f") LINK("sharedStrings", "t") "</r>");
    add_part(zip, "w",
             arena_printf(arena, "<workbook>%s<s><sheet name='S' id='worksheet'/></s></workbook>",
                          settings));
    add_part(zip, "f",
             arena_printf(arena,
                          "<s><numFmts><numFmt numFmtId='9' formatCode='%s'/></numFmts>"
                          "<cellXfs><xf/><xf numFmtId='9'/></cellXfs></s>",
                          code));
    add_part(zip, "t", arena_printf(arena, "<sst>%s</sst>", strings));
    add_part(zip, "s", arena_printf(arena, "<w><sheetData>%.*s</sheetData></w>", TEXT_ARG(input)));
    REQUIRE(archive_write_free(zip) == ARCHIVE_OK);
    return (struct text){ bytes, length };
}

static struct transcript read_all(struct read_request request, size_t chunk_bytes,
                                  struct text workbook, struct arena *arena)
{
    struct lade_error err;
    const void *options;

    request.chunk_bytes = chunk_bytes;
    REQUIRE(xlsx_format.configure(&request, arena, &options, &err));
    return transcript_take(&xlsx_format, options, workbook, NULL);
}

static void print_head(struct read_request request, struct text workbook, struct arena *arena)
{
    const struct stored_file file = { stream_of_text(workbook), .size = workbook.length };
    struct lade_error err = { 0 };
    struct buffer head = { 0 };
    const void *options;

    request.fields.count = 0;
    REQUIRE(xlsx_format.configure(&request, arena, &options, &err));
    REQUIRE(xlsx_format.print_head(options, &file, &head, &options, &err) || err.cause[0]);
    buffer_free(&head);
    stream_close(file.stream);
}

void fuzz(struct text input, struct arena *arena)
{
    const char *letters = take_line(&input, arena).bytes;
    struct field fields[] = { { "a", type_of(TYPE_STRING) }, { "b", type_of(TYPE_STRING) } };
    struct read_request request = { .fields = { fields, COUNT(fields) } };
    const struct text workbook = make_workbook(input, arena);

    request.properties = choose_properties(letters, choices, COUNT(choices), arena);
    print_head(request, workbook, arena);

    struct transcript whole = read_all(request, 8 * KiB, workbook, arena);

    transcript_require(&whole, read_all(request, 5 + input.length % 97, workbook, arena));
    buffer_free(&whole.rows);
}
