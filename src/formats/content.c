#include "formats/content.h"

#include <ctype.h>

#include "base/memory.h"
#include "types/json/scan.h"

#define CONVERT "Convert it to CSV, JSON, xlsx, Parquet, ORC, Arrow or Avro."
#define CHECK_PATH "Check the path. lade reads CSV, JSON, xlsx, Parquet, ORC, Arrow and Avro."
#define FETCH_AGAIN                                                                                \
    "It may be an error or a login page that came in place of the data. Look at it, and fetch "    \
    "the file again."
#define UNPACK "Unpack it first."
#define FIELD_SEPARATORS ",;|\t"
#define BYTES(literal)                                                                             \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }
#define ZIP_MAGIC BYTES("PK\x03\x04")

/* The first that fits counts. The head must also hold bytes that are no text. */
static const struct signature {
    struct text magic;
    struct content content;
    size_t offset;
    const char *inside; /* optional: stands anywhere in the head */
} signatures[] = {
    { BYTES("PAR1"), .content = { "Parquet", .format = "parquet" } },
    { BYTES("ORC"), .content = { "ORC", .format = "orc", .is_guess = true } },
    { BYTES("ARROW1"), .content = { "Arrow", .format = "arrow" } },
    { BYTES("\xFF\xFF\xFF\xFF"), .content = { "Arrow", .format = "arrow" } },
    { BYTES("\x1F\x8B"), .content = { "compressed with gzip", .codec = "gz" } },
    { BYTES("BZh"), { "compressed with bzip2", .codec = "bz2" }, .inside = "1AY&SY" },
    { BYTES("\xFD\x37zXZ"), .content = { "compressed with xz", .codec = "xz" } },
    { BYTES("\x28\xB5\x2F\xFD"), .content = { "compressed with Zstandard", .codec = "zstd" } },
    { BYTES("\x04\x22\x4D\x18"), .content = { "compressed with LZ4", .codec = "lz4" } },
    { BYTES("\x89LZO"), .content = { "compressed with lzop", .codec = "lzo" } },
    { ZIP_MAGIC,
      { "an OpenDocument workbook (ods)", .advice = SAVE_AS_XLSX, .is_workbook = true },
      .inside = "opendocument.spreadsheet" },
    { ZIP_MAGIC, { "an OpenDocument file", .advice = CHECK_PATH }, .inside = "oasis.opendocument" },
    { ZIP_MAGIC, { "a Word document (docx)", .advice = CHECK_PATH }, .inside = "word/document" },
    { ZIP_MAGIC,
      { "an Excel workbook (xlsx)", .format = "xlsx", .is_workbook = true },
      .inside = "xl/work" },
    { ZIP_MAGIC,
      { "an Office file such as xlsx", .format = "xlsx", .is_workbook = true },
      .inside = "[Content_Types].xml" },
    { ZIP_MAGIC,
      { "an Office file such as xlsx", .format = "xlsx", .is_workbook = true },
      .inside = "docProps/" },
    { ZIP_MAGIC,
      { "an Office file such as xlsx", .format = "xlsx", .is_workbook = true },
      .inside = "_rels/" },
    { ZIP_MAGIC, .content = { "a zip archive", .advice = "Rename it to end in .zip, and name its "
                                                         "members, as in 'drop.zip!/*.csv'." } },
    { BYTES("ustar"),
      { "a tar archive",
        .advice = "Rename it to end in .tar, or in .tar.gz or the like if it is compressed, and "
                  "name its members, as in 'drop.tar!/*.csv'." },
      .offset = 257 },
    { BYTES("\xD0\xCF\x11\xE0\xA1\xB1"),
      .content = { "an old Excel file (xls) or an encrypted one",
                   .advice = "Open it in a spreadsheet, and save it as xlsx without a password.",
                   .is_workbook = true } },
    { BYTES("7z\xBC\xAF"), .content = { "a 7z archive", .advice = UNPACK } },
    { BYTES("Rar!\x1A"), .content = { "a RAR archive", .advice = UNPACK } },
    { BYTES("Obj\x01"), .content = { "Avro", .format = "avro" } },
    { BYTES("SQLite format 3\0"),
      .content = { "a SQLite database",
                   .advice = "Bind a database to it and copy its tables with SYNC TABLE, both "
                             "through \"lade run\"." } },
    { BYTES("DUCK"), { "a DuckDB database", .advice = CONVERT }, .offset = 8 },
    { BYTES("Standard Jet DB"), { "an Access database", .advice = CONVERT }, .offset = 4 },
    { BYTES("Standard ACE DB"), { "an Access database", .advice = CONVERT }, .offset = 4 },
    { BYTES("PGDMP"), .content = { "a PostgreSQL dump", .advice = "Restore it with pg_restore." } },
    { BYTES("\x89HDF"), .content = { "HDF5", .advice = CONVERT } },
    { BYTES("\x93NUMPY"), .content = { "a NumPy array", .advice = CONVERT } },
    { BYTES("FEA1"), .content = { "Feather of version 1", .advice = CONVERT } },
    { BYTES("$FL2"), .content = { "an SPSS file", .advice = CONVERT } },
    { BYTES("<stata_dta>"), .content = { "a Stata file", .advice = CONVERT } },
    { BYTES("\x89PNG"), .content = { "a PNG image", .advice = CHECK_PATH } },
    { BYTES("\xFF\xD8\xFF"), .content = { "a JPEG image", .advice = CHECK_PATH } },
    { BYTES("GIF8"), .content = { "a GIF image", .advice = CHECK_PATH } },
    { BYTES("II*\0"), .content = { "a TIFF image", .advice = CHECK_PATH } },
    { BYTES("MM\0*"), .content = { "a TIFF image", .advice = CHECK_PATH } },
    { BYTES("WEBP"), { "a WebP image", .advice = CHECK_PATH }, .offset = 8 },
    { BYTES("\177ELF"), .content = { "a program", .advice = CHECK_PATH } },
};

static const struct content pdf = { "a PDF document", .advice = CHECK_PATH };
static const struct content html = { "HTML", .advice = FETCH_AGAIN };
static const struct content html_fragment = { "HTML", .advice = FETCH_AGAIN, .is_guess = true };
static const struct content xml = { "XML", .advice = CONVERT, .is_guess = true };
static const struct content json = { "JSON", .format = "json", .is_guess = true };

static const char *find(struct text text, const char *part)
{
    return memmem(text.bytes, text.length, part, strlen(part));
}

static struct text from(struct text text, size_t start)
{
    return text_slice(text, MIN(start, text.length), text.length);
}

static struct text without_blanks(struct text text)
{
    return from(text, json_skip_blanks(text, 0));
}

static bool starts_with_any_case(struct text text, const char *word)
{
    return text_is(text_slice(text, 0, MIN(text.length, strlen(word))), word);
}

static bool is_separator(char c)
{
    return c && strchr(FIELD_SEPARATORS, c);
}

bool content_is_text(struct text head)
{
    for (size_t i = 0; i < head.length; i++)
        if ((unsigned char)head.bytes[i] < ' ' && !isspace((unsigned char)head.bytes[i]))
            return false;
    return true;
}

static const struct content *identify_binary(struct text head)
{
    for (const struct signature *s = signatures; s < signatures + COUNT(signatures); s++)
        if (text_starts_with(from(head, s->offset), s->magic) &&
            (!s->inside || find(head, s->inside)))
            return &s->content;
    return NULL;
}

/* Tags alone do not tell, as a header like <TICKER>,<DATE> or <b>name</b>,qty shows. */
static bool starts_with_tagged_cell(struct text text)
{
    for (size_t i = 1; i < text.length && text.bytes[i - 1] != '\n'; i++)
        if (text.bytes[i - 1] == '>' && is_separator(text.bytes[i]))
            return true;
    return false;
}

static bool starts_with_html_tag(struct text text)
{
    static const char *const tags[] = { "html", "head", "body", "title", "meta", "script", "h1",
                                        "h2",   "p",    "div",  "table", "br",   "pre" };
    size_t end = 1;

    while (end < text.length && isalnum((unsigned char)text.bytes[end]))
        end++;
    for (size_t i = 0; end < text.length && i < COUNT(tags); i++)
        if (text_is(text_slice(text, 1, end), tags[i]))
            return text.bytes[end] == '>' || text.bytes[end] == ' ';
    return false;
}

/* One that holds others. */
static bool starts_with_element(struct text text)
{
    const char *end = find(text, ">");

    if (!end || !(isalpha((unsigned char)text.bytes[1]) || text.bytes[1] == '!'))
        return false;

    const struct text rest = without_blanks(from(text, (size_t)(end - text.bytes) + 1));

    return text_starts_with(rest, TEXT("<")) && (find(rest, "</") || find(rest, "/>"));
}

static const struct content *identify_markup(struct text text)
{
    const bool is_page = find(text, "<html") || find(text, "<HTML");

    if (starts_with_any_case(text, "<!doctype html"))
        return &html;
    if (starts_with_tagged_cell(text))
        return NULL;
    if (starts_with_html_tag(text))
        return is_page ? &html : &html_fragment;
    if (starts_with_any_case(text, "<?xml") || starts_with_element(text))
        return is_page ? &html : &xml;
    return NULL;
}

/* A first cell like [id] or {"a":1} has a separator after it, or is no JSON. */
static bool starts_with_json(struct text text)
{
    const struct json_extent extent = json_measure(text);
    const struct text inside = without_blanks(from(text, 1));
    struct arena scratch = { 0 };
    struct text compact;

    if (extent.ending != JSON_CLOSED)
        return extent.ending == JSON_OPEN && inside.length &&
               (inside.bytes[0] == '"' || json_is_opener(inside.bytes[0]));

    const struct text rest = without_blanks(from(text, extent.length));
    const bool is_valid = json_compact(&scratch, text_slice(text, 0, extent.length), &compact);

    arena_free(&scratch);
    return is_valid && (!rest.length || json_is_opener(rest.bytes[0]));
}

/* Without a byte-order mark, and with the ASCII of UTF-16 as single bytes. */
static struct text narrow(struct text head, char room[static CONTENT_HEAD_BYTES])
{
    size_t length = 0;

    if (text_starts_with(head, TEXT("\xEF\xBB\xBF")))
        return from(head, 3);
    if (!text_starts_with(head, TEXT("\xFF\xFE")) && !text_starts_with(head, TEXT("\xFE\xFF")))
        return head;
    for (size_t i = 2; i < MIN(head.length, CONTENT_HEAD_BYTES); i++)
        if (head.bytes[i])
            room[length++] = head.bytes[i];
    return (struct text){ room, length };
}

const struct content *content_identify(struct text head)
{
    const struct content *binary = content_is_text(head) ? NULL : identify_binary(head);
    char room[CONTENT_HEAD_BYTES];

    if (binary)
        return binary;
    if (text_starts_with(head, TEXT("%PDF-")))
        return &pdf;

    const struct text text = without_blanks(narrow(head, room));

    if (text_starts_with(text, TEXT("<")))
        return identify_markup(text);
    return text.length && json_is_opener(text.bytes[0]) && starts_with_json(text) ? &json : NULL;
}

bool content_hint(const struct content *content, struct lade_error *err)
{
    if (content->codec)
        return error_hint(err, "Add the property \"compress_type\"=\"%s\".", content->codec);
    if (content->format)
        return error_hint(err, "Read it with the format \"%s\".", content->format);
    return error_hint(err, "%s", content->advice);
}

bool content_check_no_workbook(struct text head, struct lade_error *err)
{
    const struct content *content =
        identify_binary(text_slice(head, 0, MIN(head.length, CONTENT_HEAD_BYTES)));

    if (!content || !content->is_workbook)
        return true;
    error_set(err, ERROR_DATA, "the file is %s, and not text", content->name);
    return content_hint(content, err);
}
