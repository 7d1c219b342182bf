/* The shim over simdjson's validator, which picks its instruction set at run time. */
#include <simdjson.h>

extern "C" {
#include "base/utf8.h"
}

bool utf8_is_valid(struct text text)
{
    return text.length == 0 || simdjson::validate_utf8(text.bytes, text.length);
}
