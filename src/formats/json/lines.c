#include "formats/json/lines.h"

#include <stdint.h>

struct line {
    size_t indent;
    struct text content; /* without outer blanks; empty only at the end of the view */
    size_t end;          /* of the content, within the view */
    bool is_whole;
};

/* The first line that is not blank, from `at` on. */
static struct line line_from(struct view view, size_t at)
{
    struct text text = view.text;
    size_t start = json_skip_blanks(text, at), margin = start;
    const char *line_feed = memchr(text.bytes + start, '\n', text.length - start);
    size_t end = line_feed ? (size_t)(line_feed - text.bytes) : text.length;

    while (margin > at && text.bytes[margin - 1] != '\n')
        margin--;
    while (end > start && json_is_blank(text.bytes[end - 1]))
        end--;
    return (struct line){ start - margin, text_slice(text, start, end), end,
                          line_feed || view.reaches_end };
}

static bool promises_more(struct line line)
{
    char last = line.content.bytes[line.content.length - 1];

    return json_is_opener(last) || last == ',';
}

/*
 * A broken document is one line, unless indentation shows that it goes on. Taken line by line, a
 * pretty-printed one would have its inner objects loaded as rows.
 */
size_t json_broken_length(struct view view, size_t indent)
{
    struct line first = line_from(view, 0), last = first;

    if (!first.is_whole)
        return UNDECIDED;
    if (!json_is_opener(first.content.bytes[0]) || !promises_more(first))
        return first.end;

    for (;;) {
        struct line line = line_from(view, last.end);

        if (!line.content.length)
            return line.is_whole ? last.end : UNDECIDED;

        char start = line.content.bytes[0];
        bool is_inside = line.indent > indent || (start == '"' && first.content.length == 1);

        if (!is_inside && !json_is_closer(start))
            return last.end;
        if (!line.is_whole)
            return UNDECIDED;
        if (!is_inside)
            return line.end;
        last = line;
    }
}

bool json_is_line_among_others(struct view view, bool follows_line)
{
    struct line first = line_from(view, 0), second = line_from(view, first.end);

    if (!first.is_whole)
        return false;
    if (!second.content.length)
        return follows_line;
    if (second.content.bytes[0] != first.content.bytes[0])
        return follows_line && !promises_more(first);
    /* In an outer array of arrays, too, the second line starts like the first. */
    return follows_line || !promises_more(first) || !promises_more(second);
}

bool json_is_pretty(struct text document)
{
    const char *last = document.bytes + document.length - 1;

    return (document.bytes[1] == '\n' || document.bytes[1] == '\r') && last[-1] == '\n';
}

size_t count_line_breaks(struct text text)
{
    size_t count = 0;

    for (size_t i = 0; i < text.length; i++)
        count += text.bytes[i] == '\n';
    return count;
}
