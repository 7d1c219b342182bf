#include "formats/json/diagnosis.h"

#include "base/buffer.h"
#include "base/limits.h"
#include "base/utf8.h"
#include "formats/encoding.h"
#include "types/json/scan.h"

#define SPELL(number) #number
#define SPELL_VALUE(macro) SPELL(macro)

static const char *const causes[] = {
    [JSON_BAD_PUNCTUATION] = "a comma, colon, key or bracket is missing or out of place",
    [JSON_BAD_VALUE] = "a value is missing or misspelt",
    [JSON_BAD_STRING] = "a string is not closed",
    [JSON_BAD_ESCAPE] = "a string has an unknown escape, or half of a surrogate pair",
    [JSON_BAD_UTF8] = "the text is not UTF-8",
    [JSON_UNCLOSED] = "a bracket is not closed",
    [JSON_TRAILING] = "there is more after the end of the value",
    [JSON_TOO_DEEP] = "it nests deeper than the limit of " SPELL_VALUE(MAX_NESTING) " levels",
};

static size_t find_bad_utf8(struct text text)
{
    size_t at = 0, length;
    uint32_t code;

    while (at < text.length && (length = utf8_decode(text_slice(text, at, text.length), &code)))
        at += length;
    return at;
}

static void locate_bad_string(struct text text, struct json_diagnosis *diagnosis)
{
    bool in_string = false, is_escaped = false;

    for (size_t at = 0; at < text.length; at++) {
        unsigned char c = (unsigned char)text.bytes[at];

        if (in_string && (c == '\n' || c == '\r'))
            return;
        if (in_string && c < ' ') {
            diagnosis->offset = at;
            diagnosis->cause = "a string holds a control character that is not escaped";
            return;
        }
        if (c == '"' && !is_escaped) {
            in_string = !in_string;
            diagnosis->offset = at;
        }
        is_escaped = c == '\\' && !is_escaped;
    }
}

struct level {
    bool is_object;
    struct text key; /* with its quotes; empty until one is read */
    size_t index;
};

static void add_step(struct buffer *path, const struct level *level)
{
    struct text key = level->key;

    if (!level->is_object) {
        buffer_printf(path, "[%zu]", level->index);
    } else if (key.length) {
        bool needs_quotes = key.length == 2 || memchr(key.bytes, '.', key.length) ||
                            memchr(key.bytes, '[', key.length);

        buffer_add_char(path, '.');
        buffer_add(path, needs_quotes ? key : text_slice(key, 1, key.length - 1));
    }
}

/* The path to the value that is being read when the text ends. */
static struct preview path_at_end(struct text text)
{
    struct level levels[MAX_NESTING + 1] = { 0 }, *level = levels;
    struct buffer path = { 0 };

    for (size_t at = 0; at < text.length && level < levels + MAX_NESTING; at++) {
        char c = text.bytes[at];

        if (c == '"') {
            struct json_extent string = json_measure(text_slice(text, at, text.length));

            if (string.ending == JSON_CLOSED && !level->key.length)
                level->key = text_slice(text, at, at + string.length);
            at += string.length - 1;
        } else if (json_is_opener(c)) {
            *++level = (struct level){ .is_object = c == '{' };
        } else if (json_is_closer(c) && level > levels) {
            level--;
        } else if (c == ',') {
            level->key.length = 0;
            level->index++;
        }
    }
    buffer_add_char(&path, '$');
    for (const struct level *step = levels + 1; step <= level; step++)
        add_step(&path, step);

    struct preview preview = text_preview(buffer_text(&path));
    buffer_free(&path);
    return preview;
}

/* What other languages allow, and so their programs write, in place of JSON. */
static const char *hint_at(struct text rest)
{
    static const char not_numbers[] = "JSON has no NaN or Infinity. Write null, or a string.";
    static const char *const hints[][2] = {
        { "NaN", not_numbers },
        { "Infinity", not_numbers },
        { "-Infinity", not_numbers },
        { "'", "JSON's keys and strings take double quotes." },
        { "None", "Write null in its place." },
        { "True", "Write true in lower case." },
        { "False", "Write false in lower case." },
        { "//", "JSON has no comments." },
        { "/*", "JSON has no comments." },
        { "\xEF\xBB\xBF", "That is a byte order mark, which may only start a file." },
    };

    for (size_t i = 0; i < COUNT(hints); i++)
        if (text_starts_with(rest, text_of(hints[i][0])))
            return hints[i][1];
    return NULL;
}

struct json_diagnosis json_diagnose(struct text text)
{
    struct json_outline outline = { 0 };
    size_t length = json_measure(text).length, after = json_skip_blanks(text, length);

    /* The parser looks at the last token first, and would blame a sound value for what follows. */
    if (after < text.length && json_check(text_slice(text, 0, length), &outline))
        outline = (struct json_outline){ .flaw = JSON_TRAILING, .offset = after };
    else
        json_check(text, &outline);

    struct json_diagnosis diagnosis = {
        .flaw = outline.flaw,
        .offset = outline.offset,
        .cause = causes[outline.flaw],
        .hint = hint_at(text_slice(text, outline.offset, text.length)),
    };
    if (memchr(text.bytes, '\0', MIN(text.length, 2)))
        diagnosis.hint = "If the file is UTF-16, add the data property \"encoding\"=\"UTF-16LE\".";
    if (outline.flaw == JSON_BAD_STRING)
        locate_bad_string(text, &diagnosis);
    if (outline.flaw == JSON_BAD_UTF8) {
        diagnosis.offset = find_bad_utf8(text);
        diagnosis.hint = LEGACY_ENCODING_HINT;
    }
    if (outline.flaw == JSON_TRAILING && text.bytes[outline.offset] == ',')
        diagnosis.hint = "Commas may part rows only inside an outer array.";
    diagnosis.path = path_at_end(text_slice(text, 0, diagnosis.offset));
    return diagnosis;
}

bool json_is_damaged(struct text element)
{
    struct json_outline outline = { 0 };
    char *ascii = memory_new(element.length);

    for (size_t i = 0; i < element.length; i++)
        ascii[i] = element.bytes[i] & 0x80 ? '?' : element.bytes[i];

    bool valid = json_check((struct text){ ascii, element.length }, &outline);
    free(ascii);
    return !valid && outline.flaw != JSON_BAD_ESCAPE;
}
