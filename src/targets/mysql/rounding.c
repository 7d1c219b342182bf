/* What the server does to a value in another's column, even in strict mode. */
#include <math.h>

#include "targets/mysql/types.h"

bool my_may_round(const struct my_column *column)
{
    return column->type.family == MY_CHAR;
}

bool my_rounds(const struct column_def *column, const struct value *value, struct text source)
{
    (void)column, (void)source;
    return value->valid && text_ends_with(value->text, TEXT(" "));
}
