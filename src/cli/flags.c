#include "cli/flags.h"

#include <ctype.h>

#include "base/memory.h"

#define KEY_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_.ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* What a flag makes needless, and the clauses that stand for a property. */
static const struct {
    const char *words, *instead, *key;
} phrases[] = {
    { "in a data property, as in ", "as in ", NULL },
    { "a data property such as ", "something like ", NULL },
    { "the data properties ", "", NULL },
    { "The data properties ", "", NULL },
    { "the data property ", "", NULL },
    { "The data property ", "", NULL },
    { "the property ", "", NULL },
    { "The property ", "", NULL },
    { "FORMAT AS ", "", "format" },
    { "COMPRESS_TYPE AS ", "", "compress_type" },
    { "COLUMNS TERMINATED BY ", "", "column_separator" },
    { "LINES TERMINATED BY ", "", "line_delimiter" },
};

/* Named with nothing before or after to mark them as properties. */
static const char *const bare_keys[] = {
    "max_filter_ratio", "column_separator", "thousands_separator", "decimal_separator",
    "date_format",      "jsonpaths",        "json_root",
};

static bool take(const char **text, const char *prefix)
{
    bool is_there = text_starts_with(text_of(*text), text_of(prefix));

    *text += is_there ? strlen(prefix) : 0;
    return is_there;
}

void buffer_add_shell_word(struct buffer *out, const char *word)
{
    if (*word && !word[strspn(word, KEY_LETTERS "-=/%")]) {
        buffer_add_string(out, word);
        return;
    }
    buffer_add_char(out, '\'');
    for (; *word; word++)
        buffer_add(out, *word == '\'' ? TEXT("'\\''") : (struct text){ word, 1 });
    buffer_add_char(out, '\'');
}

/* Takes an SQL string, and appends it as a shell wants it. */
static void move_value(struct buffer *out, const char **text)
{
    struct buffer value = { 0 };
    const char *at = *text + 1;

    for (; *at && *at != '"'; at++) {
        at += at[0] == '\\' && (at[1] == '"' || at[1] == '\\');
        buffer_add_char(&value, *at);
    }
    *text = at + (*at == '"');

    const char *string = buffer_string(&value);
    const char *quote =
        strchr(string, '\'')                                                          ? "\""
        : string[strspn(string, KEY_LETTERS "-")] || !isalnum((unsigned char)*string) ? "'"
                                                                                      : "";

    buffer_printf(out, "=%s%s%s", quote, string, quote);
    buffer_free(&value);
    /* A full stop would be copied with it. */
    *text += strcmp(*text, ".") == 0;
}

static bool is_bare_key(struct text key)
{
    for (size_t i = 0; i < COUNT(bare_keys); i++)
        if (text_is(key, bare_keys[i]))
            return true;
    return false;
}

static bool move_property(struct buffer *out, const char **text, bool is_announced)
{
    if (**text != '"')
        return false;

    struct text key = { *text + 1, strspn(*text + 1, KEY_LETTERS) };
    const char *rest = key.bytes + key.length;

    if (!key.length || !take(&rest, "\""))
        return false;

    bool has_value = (take(&rest, "=") || take(&rest, " = ")) && *rest == '"';

    if (!has_value && !is_announced && !is_bare_key(key))
        return false;
    buffer_printf(out, "--property %.*s", TEXT_ARG(key));
    if (has_value)
        move_value(out, &rest);
    *text = rest;
    return true;
}

static bool move_phrase(struct buffer *out, const char **text)
{
    for (size_t i = 0; i < COUNT(phrases); i++) {
        const char *rest = *text;

        if (!take(&rest, phrases[i].words) || *rest != '"')
            continue;
        if (phrases[i].key) {
            buffer_printf(out, "--property %s", phrases[i].key);
            move_value(out, &rest);
        } else {
            buffer_add_string(out, phrases[i].instead);
            move_property(out, &rest, true);
        }
        *text = rest;
        return true;
    }
    return false;
}

void buffer_add_with_flags(struct buffer *out, const char *text)
{
    while (*text) {
        if (take(&text, "WITH RESOURCE"))
            buffer_add_string(out, "--resource");
        else if (!move_phrase(out, &text) && !move_property(out, &text, false))
            buffer_add_char(out, *text++);
    }
}
