/* Text as the fields of CSV, enclosed only where a reader would otherwise get other text back. */
#ifndef LADE_DELIMITED_H
#define LADE_DELIMITED_H
#include <limits.h>

#include "base/buffer.h"

#define NULL_FIELD TEXT("\\N")
#define BYTE_ORDER_MARK TEXT("\xEF\xBB\xBF")

struct delimited {
    struct text separator, delimiter; /* of fields and of lines */
    char enclose;
    bool encloses_empty;
    bool is_special[UCHAR_MAX + 1];
};

/* `enclose` must be in neither separator, and `separator` must not start with `delimiter`. */
struct delimited delimited_style(struct text separator, struct text delimiter, char enclose,
                                 size_t column_count);
bool delimited_must_enclose(const struct delimited *style, struct text text);
/* Without a separator. */
void delimited_add_field(struct buffer *out, const struct delimited *style, struct text text);
#endif
