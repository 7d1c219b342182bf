#include "base/left_out.h"
#include "codecs/decoding.h"

bool decode_lzop(struct decoding *decoding)
{
    return error_left_out(decoding->err, "an lzop file", "lzo", "liblzo2-dev");
}
