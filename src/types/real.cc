#include <charconv>
#include <fast_float/fast_float.h>

extern "C" {
#include "types/real.h"
}

template <typename Real> static bool parse(const char *start, const char *end, double *out)
{
    Real real = 0;
    auto result = fast_float::from_chars(start, end, real);

    *out = real;
    return result.ptr == end && result.ec != std::errc::invalid_argument;
}

bool real_from_chars(const char *start, const char *end, bool single, double *out)
{
    return single ? parse<float>(start, end, out) : parse<double>(start, end, out);
}

size_t real_to_chars(char out[REAL_ROOM], double real, bool single)
{
    auto format = std::chars_format::scientific;
    auto result = single ? std::to_chars(out, out + REAL_ROOM, static_cast<float>(real), format)
                         : std::to_chars(out, out + REAL_ROOM, real, format);

    return static_cast<size_t>(result.ptr - out);
}
