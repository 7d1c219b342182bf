#include "cli/flags.h"

#include "base/memory.h"

#define KEY_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_.ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define WAY_TO_SQL " For SQL, edit the script that \"lade infer\" prints, and use \"lade run\"."
#define WAY_TO_RUN " \"lade run -e\" runs such a statement."

/* What it takes for a quoted word to count as a property. */
enum naming { NEEDS_VALUE, NEEDS_KNOWN_KEY, ANNOUNCED };

/* What a flag makes needless, and the clauses that stand for a property. */
static const struct {
    const char *words, *instead, *key;
} phrases[] = {
    { "in a data property, as in ", "as in ", NULL },
    { "a data property such as ", "something like ", NULL },
    { "a property like ", "something like ", NULL },
    { "the data properties ", "", NULL },
    { "The data properties ", "", NULL },
    { "the data property ", "", NULL },
    { "The data property ", "", NULL },
    { "the property ", "", NULL },
    { "The property ", "", NULL },
    { "FORMAT AS ", "", "format" },
    { "name the format ", "add ", "format" },
    { "COMPRESS_TYPE AS ", "", "compress_type" },
    { "COLUMNS TERMINATED BY ", "", "column_separator" },
    { "LINES TERMINATED BY ", "", "line_delimiter" },
};

/* Words that are about a statement, and what stands for them on the command line. */
static const struct {
    const char *words, *instead;
} translations[] = {
    { "WITH RESOURCE", "--resource" },
    { " Properties of the whole load, such as \"max_filter_ratio\", go after the last data "
      "clause's parenthesis.",
      "" },
    { "that FORMAT AS names its format", "that it is in that format" },
    { "FORMAT AS", "--property format=NAME" },
    { "COMPRESS_TYPE AS", "--property compress_type=NAME " },
    { "A DEFAULT never replaces a NULL; ifnull() in SET does.", "Give the row a value there." },
    { "raise \"max_filter_ratio\".", "add --property max_filter_ratio=1" },
    { "the property \"extra_columns\" may be ignore, fail or add",
      "a file is loaded only once, so --property extra_columns=add adds such columns only from the "
      "next files, and the value may also be ignore or fail" },
    { "The property \"extra_columns\" may also be warn, ignore or add",
      "--property extra_columns=add adds them, and the value may also be warn or ignore" },
    /* These speak of a setting, and do not ask for one. */
    { "\"max_filter_ratio\" does not", "max_filter_ratio does not" },
    { "\"decimal_separator\" is a", "decimal_separator is a" },
    { "the property \"date_format\" says", "date_format says" },
    { "the property \"encoding\" is not", "the encoding is not" },
    { "COLUMNS TERMINATED BY and LINES TERMINATED BY", "the separators" },
};

/* Named with nothing before or after to mark them as properties. */
static const char *const bare_keys[] = {
    "max_filter_ratio", "column_separator", "thousands_separator", "decimal_separator",
    "date_format",      "jsonpaths",        "json_root",           "use_path_style",
};
static const char *const store_prefixes[] = { "s3.",   "hadoop.", "dfs.",     "fs.",
                                              "http.", "azure.",  "username", "password" };
/* A column or a file may have such a prefix too, but follows none of these. */
static const char *const store_verbs[] = { "Check ",    "Correct ", "Give ",          "give ",
                                           "Set ",      "set ",     "raise ",         "=VALUE and ",
                                           "and that ", "them as ", "certificate in " };

/* What serves where a hint names no value. */
static const struct {
    const char *key, *value;
} usual_values[] = {
    { "max_record_bytes", "1000000000" },
    { "max_string_bytes", "1000000000" },
    { "skip_lines", "1" },
};

/* What only a LOAD can say, and the statements that a hint may name. */
static const char *const clause_words[] = {
    " SET",         "column list",       "a LOAD",           "list those",        "with round(",
    "with nullif(", "with str_to_date(", "PARTITION clause", "COLUMNS FROM PATH",
};
static const char *const statement_words[] = { "ALTER TABLE", "FORGET FILES", "MARK FILES" };

static bool take(const char **text, const char *prefix)
{
    bool is_there = text_starts_with(text_of(*text), text_of(prefix));

    *text += is_there ? strlen(prefix) : 0;
    return is_there;
}

void buffer_add_shell_word(struct buffer *out, const char *word)
{
    if (*word && !word[strspn(word, KEY_LETTERS "-=/%")] &&
        !text_ends_with(text_of(word), TEXT("."))) {
        buffer_add_string(out, word);
        return;
    }
    buffer_add_char(out, '\'');
    for (; *word; word++)
        buffer_add(out, *word == '\'' ? TEXT("'\\''") : (struct text){ word, 1 });
    buffer_add_char(out, '\'');
}

/* Takes an SQL string, and appends what it stands for. False if none starts here. */
static bool move_string(struct buffer *out, const char **text)
{
    const char *at = *text;

    if (*at != '"')
        return false;
    for (at++; *at && *at != '"'; at++) {
        at += at[0] == '\\' && (at[1] == '"' || at[1] == '\\');
        buffer_add_char(out, *at);
    }
    *text = at + (*at == '"');
    return *at == '"';
}

/* A mark that touched the flag would be copied with it. */
static void add_flag(struct buffer *out, struct buffer *setting, const char **rest)
{
    buffer_add_string(out, "--property ");
    buffer_add_shell_word(out, buffer_string(setting));
    if (take(rest, ". ") || take(rest, "; "))
        buffer_add_string(out, " ; ");
    else if (!take(rest, ".") && !take(rest, ",") && **rest && **rest != ' ')
        buffer_add_char(out, ' ');
}

static bool is_bare_key(const char *key)
{
    for (size_t i = 0; i < COUNT(bare_keys); i++)
        if (strcmp(key, bare_keys[i]) == 0)
            return true;
    return false;
}

static bool is_store_key(struct text before, const char *key)
{
    bool has_verb = false, has_prefix = false;

    for (size_t i = 0; i < COUNT(store_verbs); i++)
        has_verb |= text_ends_with(before, text_of(store_verbs[i]));
    for (size_t i = 0; i < COUNT(store_prefixes); i++)
        has_prefix |= text_starts_with(text_of(key), text_of(store_prefixes[i]));
    return has_verb && has_prefix;
}

/* Where only the user can know it, a word in capitals stands for it. */
static const char *usual_value(const char *key)
{
    for (size_t i = 0; i < COUNT(usual_values); i++)
        if (strcmp(key, usual_values[i].key) == 0)
            return usual_values[i].value;
    return "VALUE";
}

static bool move_property(struct buffer *out, const char **text, enum naming naming)
{
    struct buffer setting = { 0 };
    const char *rest = *text;
    bool is_property = move_string(&setting, &rest) && strspn(*text + 1, KEY_LETTERS) > 0;
    const char *key = buffer_string(&setting), *value = usual_value(key);
    const bool is_known =
        naming == ANNOUNCED ||
        (naming == NEEDS_KNOWN_KEY && (is_bare_key(key) || is_store_key(buffer_text(out), key)));

    buffer_add_char(&setting, '=');
    if (take(&rest, "=") || take(&rest, " = ")) {
        is_property = is_property && move_string(&setting, &rest);
    } else {
        is_property = is_property && is_known;
        buffer_add_string(&setting, value);
    }
    if (is_property) {
        add_flag(out, &setting, &rest);
        *text = rest;
    }
    buffer_free(&setting);
    return is_property;
}

static void move_clause(struct buffer *out, const char *key, const char **text)
{
    struct buffer setting = { 0 };

    buffer_printf(&setting, "%s=", key);
    move_string(&setting, text);
    add_flag(out, &setting, text);
    buffer_free(&setting);
}

static bool move_phrase(struct buffer *out, const char **text)
{
    for (size_t i = 0; i < COUNT(translations); i++) {
        const char *rest = *text;

        /* With a string after it, a clause is one of the phrases. */
        if (take(&rest, translations[i].words) && !text_starts_with(text_of(rest), TEXT(" \""))) {
            *text = rest;
            buffer_add_string(out, translations[i].instead);
            return true;
        }
    }
    for (size_t i = 0; i < COUNT(phrases); i++) {
        const char *rest = *text;

        if (!take(&rest, phrases[i].words) || *rest != '"')
            continue;
        buffer_add_string(out, phrases[i].instead);
        if (phrases[i].key)
            move_clause(out, phrases[i].key, &rest);
        else
            move_property(out, &rest, ANNOUNCED);
        *text = rest;
        return true;
    }
    return false;
}

/* PROPERTIES("key"="value") */
static bool move_list(struct buffer *out, const char **text)
{
    const char *rest = *text;

    if (!take(&rest, "PROPERTIES(") || !move_property(out, &rest, ANNOUNCED))
        return false;
    take(&rest, ")");
    take(&rest, ".");
    *text = rest;
    return true;
}

/* A warning may name a column that is called like a property, so there a key alone stays. */
static void reword(struct buffer *out, const char *text, enum naming naming)
{
    while (*text)
        if (!move_phrase(out, &text) && !move_list(out, &text) &&
            !move_property(out, &text, naming))
            buffer_add_char(out, *text++);
}

void buffer_add_with_flags(struct buffer *out, const char *text)
{
    reword(out, text, NEEDS_VALUE);
}

static bool has_any(const char *text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strstr(text, words[i]))
            return true;
    return false;
}

void buffer_add_hint_with_flags(struct buffer *out, const char *hint, bool of_files)
{
    const size_t start = out->length;
    const char *way = "";

    reword(out, hint, NEEDS_KNOWN_KEY);
    if (strstr(hint, "lade run") || strstr(hint, "lade infer"))
        return;
    if (of_files && has_any(buffer_string(out) + start, clause_words, COUNT(clause_words)))
        way = WAY_TO_SQL;
    else if (has_any(hint, statement_words, COUNT(statement_words)))
        way = WAY_TO_RUN;
    if (*way && !text_ends_with(buffer_text(out), TEXT(".")))
        buffer_add_string(out, " ;");
    buffer_add_string(out, way);
}
