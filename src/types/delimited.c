#include "types/delimited.h"

/* Any one byte counts, since "a|" next to the separator "||" is as bad as "a||". */
static void mark_special(struct delimited *style, struct text bytes)
{
    for (size_t i = 0; i < bytes.length; i++) {
        style->is_special[(unsigned char)bytes.bytes[i]] = true;
        /* After an empty first field, such bytes could pass for a byte order mark. */
        style->encloses_empty |= (bytes.bytes[i] & 0x80) != 0;
    }
}

struct delimited delimited_style(struct text separator, struct text delimiter, char enclose,
                                 size_t column_count)
{
    struct delimited style = {
        .separator = separator,
        .delimiter = delimiter,
        .enclose = enclose,
        /* An empty line is skipped, and two separators side by side could be the delimiter. */
        .encloses_empty = column_count == 1 || text_starts_with(delimiter, separator),
    };

    mark_special(&style, separator);
    mark_special(&style, delimiter);
    mark_special(&style, (struct text){ &enclose, 1 });
    mark_special(&style, TEXT("\r\n"));
    return style;
}

bool delimited_must_enclose(const struct delimited *style, struct text text)
{
    bool has_special = false;

    if (!text.length)
        return style->encloses_empty;
    for (size_t i = 0; i < text.length; i++)
        has_special |= style->is_special[(unsigned char)text.bytes[i]];
    return has_special || text_equal(text, NULL_FIELD) || text_starts_with(text, BYTE_ORDER_MARK);
}

void delimited_add_field(struct buffer *out, const struct delimited *style, struct text text)
{
    if (delimited_must_enclose(style, text))
        buffer_add_quoted(out, text, style->enclose);
    else
        buffer_add(out, text);
}
