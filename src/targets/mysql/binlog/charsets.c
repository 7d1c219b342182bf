#include "targets/mysql/binlog/charsets.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "targets/mysql/binlog/cursor.h"

/*
 * A table has the code point for each sequence of one or two bytes. Then it has that for each of
 * three, which only EUC-JP has, and which all start with the same byte.
 */
#define TWO_BYTE_CODES 0x10000
#define THREE_BYTE_LEAD 0x8F
#define NO_CHARACTER 0xFFFF

bool charset_is_supported(const char *name)
{
    return strcmp(name, "gb18030") != 0;
}

/* MariaDB lists a collation that serves several character sets apart, with an id for each. */
bool charsets_list(struct charsets *charsets, struct my_link *link, struct arena *arena,
                   struct lade_error *err)
{
    static const char sql[] =
        "SELECT id, character_set_name FROM information_schema.collations WHERE id IS NOT NULL"
        " /*M!101001 UNION SELECT id, character_set_name"
        " FROM information_schema.collation_character_set_applicability */";

    return my_query(link, sql, arena, &charsets->collations, err);
}

const char *charsets_name_of(const struct charsets *charsets, unsigned collation)
{
    for (size_t row = 0; row < charsets->collations.rows; row++)
        if (my_cell_number(&charsets->collations, row, 0) == collation)
            return my_cell(&charsets->collations, row, 1);
    return NULL;
}

/* Each sequence that may be a character, and what the server makes of it. */
static const char *table_query(const char *name, struct arena *arena)
{
    const MARIADB_CHARSET_INFO *known = mariadb_get_charset_by_name(name);
    const unsigned longest = known ? known->char_maxlen : 3;
    struct buffer sql = { 0 };

    buffer_add_string(&sql, "WITH digits (n) AS (SELECT 0");
    for (int digit = 1; digit < 16; digit++)
        buffer_printf(&sql, " UNION ALL SELECT %d", digit);
    buffer_add_string(&sql, "), bytes (n) AS (SELECT 16 * a.n + b.n FROM digits a, digits b),"
                            " codes (n) AS (SELECT n FROM bytes");
    if (longest > 1)
        buffer_add_string(&sql, " UNION ALL SELECT 256 * a.n + b.n FROM bytes a, bytes b"
                                " WHERE a.n > 127");
    if (longest > 2)
        buffer_printf(&sql,
                      " UNION ALL SELECT %d + 256 * a.n + b.n FROM bytes a, bytes b"
                      " WHERE a.n > 127 AND b.n > 127",
                      THREE_BYTE_LEAD * TWO_BYTE_CODES);
    buffer_printf(&sql, ") SELECT n, CONVERT(CONVERT(CHAR(n) USING %s) USING utf8mb4) FROM codes",
                  my_name(arena, name));
    return buffer_finish(&sql, arena).bytes;
}

static void fill_table(const struct my_result *rows, uint16_t *table)
{
    for (size_t row = 0; row < rows->rows; row++) {
        const uint32_t bytes = (uint32_t)my_cell_number(rows, row, 0);
        const struct text character = rows->cells[2 * row + 1];
        uint32_t code;

        if (!character.length || utf8_decode(character, &code) != character.length)
            continue;
        if (code < NO_CHARACTER && (code != '?' || bytes == '?'))
            table[bytes < TWO_BYTE_CODES ? bytes : TWO_BYTE_CODES + bytes % TWO_BYTE_CODES] =
                (uint16_t)code;
    }
}

static bool fetch_table(struct my_link *link, struct arena *arena, struct charset *charset,
                        struct lade_error *err)
{
    const size_t size = 2 * TWO_BYTE_CODES * sizeof(uint16_t);
    uint16_t *table = memset(arena_alloc(arena, size), 0xFF, size);
    struct arena scratch = { 0 };
    struct my_result rows;
    const bool ok = my_query(link, table_query(charset->name, &scratch), &scratch, &rows, err);

    if (ok)
        fill_table(&rows, table);
    arena_free(&scratch);
    charset->table = table;
    charset->keeps_ascii = true;
    for (uint16_t c = 0; c < 0x80; c++)
        charset->keeps_ascii &= table[c] == c;
    return ok;
}

bool charsets_load(struct charsets *charsets, struct my_link *link, const char *name,
                   struct arena *arena, const struct charset **out, struct lade_error *err)
{
    static const struct charset computed[] = {
        { "binary", .encoding = ENCODING_AS_IS },    { "utf8", .encoding = ENCODING_AS_IS },
        { "utf8mb3", .encoding = ENCODING_AS_IS },   { "utf8mb4", .encoding = ENCODING_AS_IS },
        { "ucs2", .encoding = ENCODING_UCS2 },       { "utf16", .encoding = ENCODING_UTF16 },
        { "utf16le", .encoding = ENCODING_UTF16LE }, { "utf32", .encoding = ENCODING_UTF32 },
    };

    for (*out = computed; *out < computed + COUNT(computed); ++*out)
        if (strcmp((*out)->name, name) == 0)
            return true;
    for (*out = charsets->loaded; *out; *out = (*out)->next)
        if (strcmp((*out)->name, name) == 0)
            return true;
    struct charset *charset = ARENA_NEW(arena, struct charset);

    *charset =
        (struct charset){ arena_string(arena, name), ENCODING_TABLE, .next = charsets->loaded };
    if (!fetch_table(link, arena, charset, err))
        return false;
    *out = charsets->loaded = charset;
    return true;
}

/* Each of these gives the length of the first character, or 0 if there is none. */
static size_t decode_by_table(const uint16_t *table, struct text text, uint32_t *code)
{
    const uint8_t lead = (uint8_t)text.bytes[0];

    if ((*code = table[lead]) != NO_CHARACTER)
        return 1;
    if (lead < 0x80 || text.length < 2)
        return 0;
    if ((*code = table[big_endian_of(text_slice(text, 0, 2))]) != NO_CHARACTER)
        return 2;
    if (lead != THREE_BYTE_LEAD || text.length < 3)
        return 0;
    *code = table[TWO_BYTE_CODES + big_endian_of(text_slice(text, 1, 3))];
    return *code != NO_CHARACTER ? 3 : 0;
}

static uint32_t unit_at(const struct charset *charset, struct text text, size_t at, size_t width)
{
    const struct text unit = text_slice(text, at, at + width);

    return (uint32_t)(charset->encoding == ENCODING_UTF16LE ? little_endian_of(unit)
                                                            : big_endian_of(unit));
}

static size_t decode_units(const struct charset *charset, struct text text, uint32_t *code)
{
    const size_t width = charset->encoding == ENCODING_UTF32 ? 4 : 2;

    if (text.length < width)
        return 0;
    *code = unit_at(charset, text, 0, width);
    if (width == 4 || charset->encoding == ENCODING_UCS2 || (*code & 0xFC00) != 0xD800)
        return *code <= 0x10FFFF ? width : 0;
    if (text.length < 4)
        return 0;
    *code = 0x10000 + ((*code & 0x3FF) << 10 | (unit_at(charset, text, 2, 2) & 0x3FF));
    return 4;
}

bool is_ascii(struct text text)
{
    char bits = 0;

    for (size_t i = 0; i < text.length; i++)
        bits |= text.bytes[i];
    return !(bits & 0x80);
}

bool charset_convert(const struct charset *charset, struct text text, struct arena *arena,
                     struct text *out)
{
    *out = text;
    if (charset->encoding == ENCODING_AS_IS || (charset->keeps_ascii && is_ascii(text)))
        return true;
    char *utf8 = arena_alloc(arena, 3 * text.length + 1);
    bool is_whole = true;

    *out = (struct text){ utf8, 0 };
    while (text.length) {
        uint32_t code = 0;
        const size_t length = charset->table ? decode_by_table(charset->table, text, &code)
                                             : decode_units(charset, text, &code);

        is_whole &= length > 0;
        out->length += utf8_encode(length ? code : '?', utf8 + out->length);
        text = text_slice(text, MAX(length, 1), text.length);
    }
    return is_whole;
}
