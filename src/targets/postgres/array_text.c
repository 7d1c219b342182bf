#include "targets/postgres/array_text.h"

#define MOST_DIMENSIONS 6

struct array_reader {
    struct text rest;
    char delimiter;
    struct arena *arena;
    struct array_text *out;
};

static void skip(struct array_reader *self, size_t count)
{
    self->rest = text_slice(self->rest, count, self->rest.length);
}

/* Takes the character if it comes next, blanks aside. */
static bool take(struct array_reader *self, char wanted)
{
    self->rest = text_trim(self->rest);
    if (!self->rest.length || self->rest.bytes[0] != wanted)
        return false;
    skip(self, 1);
    return true;
}

/* Takes the text up to the end of an element. Its backslashes are still in it. */
static struct text take_element(struct array_reader *self, bool is_quoted)
{
    struct text text = self->rest;
    size_t end = 0;

    for (; end < text.length; end += text.bytes[end] == '\\' ? 2 : 1) {
        char c = text.bytes[end];

        if (c == '"' || (!is_quoted && (c == self->delimiter || c == '{' || c == '}')))
            break;
    }
    end = end < text.length ? end : text.length;
    skip(self, end);
    return text_slice(text, 0, end);
}

static struct text unescape(struct text text, struct arena *arena)
{
    if (!memchr(text.bytes, '\\', text.length))
        return text;

    char *plain = arena_alloc(arena, text.length);
    size_t length = 0;

    for (size_t i = 0; i < text.length; i++) {
        i += text.bytes[i] == '\\' && i + 1 < text.length;
        plain[length++] = text.bytes[i];
    }
    return (struct text){ plain, length };
}

static bool read_element(struct array_reader *self)
{
    bool is_quoted = take(self, '"');
    struct text text = take_element(self, is_quoted);

    if (!is_quoted)
        text = text_trim(text);
    if (is_quoted ? !take(self, '"') : !text.length)
        return false;

    struct value element = { .text = unescape(text, self->arena),
                             .valid = is_quoted || !text_is(text, "null") };

    *LIST_PUSH(self->arena, &self->out->elements) = element;
    return true;
}

/* Starts after the opening brace. */
static bool read_dimension(struct array_reader *self, int dimension)
{
    if (dimension > MOST_DIMENSIONS)
        return false;
    self->out->is_plain &= dimension == 1;
    if (take(self, '}'))
        return true;
    do {
        if (take(self, '{') ? !read_dimension(self, dimension + 1) : !read_element(self))
            return false;
    } while (take(self, self->delimiter));
    return take(self, '}');
}

static bool is_part_of_bounds(char c)
{
    return is_digit(c) || c == '[' || c == ']' || c == ':' || c == '-';
}

bool array_text_read(struct text text, char delimiter, struct arena *arena, struct array_text *out)
{
    struct array_reader self = { text, delimiter, arena, out };
    bool has_bounds = take(&self, '[');

    *out = (struct array_text){ .is_plain = !has_bounds };
    while (has_bounds && !take(&self, '=')) {
        if (!self.rest.length || !is_part_of_bounds(self.rest.bytes[0]))
            return false;
        skip(&self, 1);
    }
    if (!take(&self, '{') || !read_dimension(&self, 1))
        return false;
    return !text_trim(self.rest).length;
}
