/* Finding text in text, and cutting it there. */
#include "expr/function.h"
#include "expr/functions/characters.h"

static int64_t position_of(struct text text, struct text part, int64_t from)
{
    if (from < 1 || (from > 1 && from - 1 > (int64_t)utf8_count(text)))
        return 0;

    size_t hit = find_text(text, part, skip_characters(text, 0, from - 1));

    return hit == NOT_FOUND ? 0 : (int64_t)utf8_count(text_slice(text, 0, hit)) + 1;
}

static enum fault instr(struct row *row, struct value *out)
{
    out->integer = position_of(row->args[0].text, row->args[1].text, 1);
    return FAULT_NONE;
}

static enum fault locate(struct row *row, struct value *out)
{
    int64_t from = row->count == 3 ? row->args[2].integer : 1;

    out->integer = position_of(row->args[1].text, row->args[0].text, from);
    return FAULT_NONE;
}

static enum fault starts_with(struct row *row, struct value *out)
{
    out->integer = text_starts_with(row->args[0].text, row->args[1].text);
    return FAULT_NONE;
}

static enum fault ends_with(struct row *row, struct value *out)
{
    out->integer = text_ends_with(row->args[0].text, row->args[1].text);
    return FAULT_NONE;
}

static enum fault find_in_set(struct row *row, struct value *out)
{
    struct splitter splitter = { row->args[1].text, TEXT(","), 0 };
    struct text item;

    for (int64_t n = 1; splitter.text.length && next_part(&splitter, &item); n++) {
        if (text_equal(item, row->args[0].text)) {
            out->integer = n;
            break;
        }
    }
    return FAULT_NONE;
}

static struct text mirror(struct arena *arena, struct text text)
{
    char *bytes = arena_alloc(arena, text.length);

    for (size_t i = 0; i < text.length; i++)
        bytes[i] = text.bytes[text.length - 1 - i];
    return (struct text){ bytes, text.length };
}

/* Bounds part n, which is not 0. From the right, the search runs on a mirror image. */
static bool find_part(struct row *row, int64_t n, size_t *from, size_t *to)
{
    struct text text = row->args[0].text, separator = row->args[1].text, part = text;
    struct splitter splitter = { n < 0 ? mirror(row->scratch, text) : text,
                                 n < 0 ? mirror(row->scratch, separator) : separator, 0 };
    size_t start = 0;

    for (int64_t left = n; left; left -= n < 0 ? -1 : 1) {
        start = splitter.at;
        if (!next_part(&splitter, &part))
            return false;
    }
    *from = n < 0 ? text.length - start - part.length : start;
    *to = *from + part.length;
    return true;
}

static enum fault split_part(struct row *row, struct value *out)
{
    int64_t n = row->args[2].integer;
    size_t from = 0, to = 0;

    if (n < 0 && !budget_allows(row->args[0].text.length))
        return FAULT_TOO_LARGE;
    if (n == 0 || (row->args[1].text.length && !find_part(row, n, &from, &to)))
        return give_null(out);
    out->text = text_slice(row->args[0].text, from, to);
    return FAULT_NONE;
}

static enum fault substring_index(struct row *row, struct value *out)
{
    struct text text = row->args[0].text;
    int64_t n = row->args[2].integer;
    size_t from, to;

    if (n < 0 && !budget_allows(text.length))
        return FAULT_TOO_LARGE;
    if (n == 0 || !row->args[1].text.length)
        out->text = TEXT("");
    else if (!find_part(row, n, &from, &to))
        out->text = text;
    else
        out->text = n < 0 ? text_slice(text, from, text.length) : text_slice(text, 0, to);
    return FAULT_NONE;
}

/* Without a separator, each character is a part. */
static bool next_piece(struct splitter *splitter, struct text *piece)
{
    size_t from = splitter->at;

    if (splitter->separator.length)
        return next_part(splitter, piece);
    if (from == splitter->text.length)
        return false;
    splitter->at = next_character(splitter->text, from);
    *piece = text_slice(splitter->text, from, splitter->at);
    return true;
}

static enum fault split_by_string(struct row *row, struct value *out)
{
    struct splitter splitter = { row->args[0].text, row->args[1].text, 0 }, counter = splitter;
    struct text piece;
    size_t count = 0;

    while (counter.text.length && next_piece(&counter, &piece))
        if (++count > MAX_COMPUTED_BYTES / sizeof(struct value))
            return FAULT_TOO_LARGE;

    if (!row_may_take(row, count * sizeof *out))
        return FAULT_TOO_LARGE;

    struct value *items = ARENA_ARRAY(row->arena, struct value, count);

    for (size_t i = 0; i < count; i++)
        items[i].valid = next_piece(&splitter, &items[i].text);
    out->list = (struct list){ items, count };
    return FAULT_NONE;
}

static bool bind_split(struct call *call)
{
    call->node->type = type_array(call->binder->arena, type_of(TYPE_STRING));
    return true;
}

static const struct function functions[] = {
    { "instr", "text s, text part", TYPE_INT, "The position of part in s, or 0.",
      "instr('abc', 'c')", "3", .row = instr },
    { "locate", "text part, text s, [integer from]", TYPE_INT,
      "The position of part in s, not before from; or 0.", "locate('a', 'banana', 3)", "4",
      .row = locate },
    { "starts_with", "text s, text part", TYPE_BOOLEAN, "Whether s starts with part.",
      "starts_with('abc', 'a')", "1", .row = starts_with },
    { "ends_with", "text s, text part", TYPE_BOOLEAN, "Whether s ends with part.",
      "ends_with('abc', 'a')", "0", .row = ends_with },
    { "find_in_set", "text s, text list", TYPE_INT,
      "The place of s among the items that commas separate, or 0.", "find_in_set('b', 'a,b')", "2",
      .row = find_in_set },
    { "split_part", "text s, text separator, integer n", TYPE_STRING,
      "Part n, searching from the right if n is negative. NULL if there is none.",
      "split_part('a:b:c', ':', 2)", "b", .row = split_part },
    { "substring_index", "text s, text separator, integer n", TYPE_STRING,
      "The first n parts, or the last -n.", "substring_index('a.b.c', '.', -2)", "b.c",
      .row = substring_index },
    { "split_by_string split", "text s, text separator", VARIES,
      "An array of the parts; of the characters, if the separator is empty.",
      "split_by_string('a,b', ',')", "[\"a\", \"b\"]", bind_split, .row = split_by_string },
};

const struct family search_family = { "Searching and splitting", functions, COUNT(functions) };
