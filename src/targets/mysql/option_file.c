#include "targets/mysql/option_file.h"

#include <ctype.h>
#include <glob.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/memory.h"

#define DEEPEST_INCLUDE 10

struct reading {
    struct arena *arena;
    struct properties *options;
    unsigned depth;
};

const char *my_option_name(struct text written, struct arena *arena)
{
    const struct text word = text_trim(written);
    char *name = arena_zeroed(arena, word.length + 1);

    for (size_t i = 0; i < word.length; i++)
        name[i] = word.bytes[i] == '_' ? '-' : (char)tolower((unsigned char)word.bytes[i]);
    return name;
}

void my_option_set(struct properties *options, const char *name, const char *value,
                   struct arena *arena)
{
    *LIST_PUSH(arena, options) = (struct property){ .key = name, .value = value };
}

/* A comment starts at a # outside quotes. */
static struct text without_comment(const char *line)
{
    const char *at = line;

    for (char quote = 0; *at && (quote || *at != '#'); at++) {
        if (quote && *at == '\\' && at[1])
            at++;
        else if (*at == quote)
            quote = 0;
        else if (!quote && is_one_of(*at, "'\""))
            quote = *at;
    }
    return text_trim((struct text){ line, (size_t)(at - line) });
}

/* A backslash that starts no escape stands for itself. */
static const char *unquote(struct text value, struct arena *arena)
{
    static const char escapes[] = "btnrs\\'\"", meanings[] = "\b\t\n\r \\'\"";
    struct buffer plain = { 0 };

    if (value.length > 1 && is_one_of(value.bytes[0], "'\"") &&
        value.bytes[value.length - 1] == value.bytes[0])
        value = text_slice(value, 1, value.length - 1);
    for (size_t i = 0; i < value.length; i++) {
        char c = value.bytes[i];

        if (c == '\\' && i + 1 < value.length && is_one_of(value.bytes[i + 1], escapes))
            c = meanings[strchr(escapes, value.bytes[++i]) - escapes];
        buffer_add_char(&plain, c);
    }
    return buffer_finish(&plain, arena).bytes;
}

/* MariaDB's client has switches where MySQL's has "ssl-mode". */
static void read_option(struct reading *self, struct text line)
{
    const char *equals = memchr(line.bytes, '=', line.length);
    const size_t end = equals ? (size_t)(equals - line.bytes) : line.length;
    const char *name = my_option_name(text_slice(line, 0, end), self->arena);
    const char *value =
        equals ? unquote(text_trim(text_slice(line, end + 1, line.length)), self->arena) : NULL;
    const bool is_off = value && (text_is(text_of(value), "0") || text_is(text_of(value), "off") ||
                                  text_is(text_of(value), "false"));
    const char *mode = NULL;

    if (text_starts_with(text_of(name), TEXT("loose-")))
        name += strlen("loose-");
    if (strcmp(name, "ssl-verify-server-cert") == 0)
        mode = is_off ? property_string(self->options, "ssl-mode") : "VERIFY_IDENTITY";
    else if (strcmp(name, "skip-ssl") == 0 || (strcmp(name, "ssl") == 0 && is_off))
        mode = "DISABLED";
    else if (value && *value)
        my_option_set(self->options, name, value, self->arena);
    if (mode)
        my_option_set(self->options, "ssl-mode", mode, self->arena);
}

static bool read_file(struct reading *self, const char *path, struct lade_error *err);

static bool read_folder(struct reading *self, struct text folder, struct lade_error *err)
{
    glob_t found = { 0 };
    bool ok = true;

    glob(arena_printf(self->arena, "%.*s/*.cnf", TEXT_ARG(folder)), 0, NULL, &found);
    for (size_t i = 0; ok && i < found.gl_pathc; i++)
        ok = read_file(self, found.gl_pathv[i], err);
    globfree(&found);
    return ok;
}

static bool read_line(struct reading *self, struct text line, bool *is_ours, struct lade_error *err)
{
    const struct text operand =
        text_trim(text_slice(line, MIN(strcspn(line.bytes, " \t"), line.length), line.length));

    if (text_starts_with(line, TEXT("!includedir")))
        return read_folder(self, operand, err);
    if (text_starts_with(line, TEXT("!include")))
        return read_file(self, arena_text(self->arena, operand).bytes, err);
    if (text_starts_with(line, TEXT("[")))
        *is_ours = text_is(line, "[client]") || text_is(line, "[client-server]") ||
                   text_is(line, "[client-mariadb]") || text_is(line, "[lade]");
    else if (*is_ours && line.length && line.bytes[0] != ';')
        read_option(self, line);
    return true;
}

static bool read_file(struct reading *self, const char *path, struct lade_error *err)
{
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true, is_ours = false;

    if (self->depth == DEEPEST_INCLUDE)
        return error_set(err, ERROR_REFUSED, "option file \"%s\" includes itself", path);
    FILE *file = fopen(path, "re");

    if (!file)
        return error_errno(err, "cannot open option file \"%s\"", path);
    self->depth++;
    while (ok && getline(&line, &capacity, file) >= 0)
        ok = read_line(self, without_comment(line), &is_ours, err);
    self->depth--;
    if (ok && ferror(file))
        ok = error_errno(err, "cannot read option file \"%s\"", path);
    free(line);
    fclose(file);
    return ok;
}

bool my_option_file_read(const char *path, struct arena *arena, struct properties *out,
                         struct lade_error *err)
{
    return read_file(&(struct reading){ .arena = arena, .options = out }, path, err);
}
