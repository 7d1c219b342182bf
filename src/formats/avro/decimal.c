#include "formats/avro/decimal.h"

#include <assert.h>
#include <inttypes.h>
#include <openssl/bn.h>
#include <openssl/crypto.h>

#include "base/memory.h"
#include "types/number.h"

#define MOST_ADDED_ZEROS 76

static bool is_negative(struct text bytes)
{
    return bytes.length && (bytes.bytes[0] & 0x80);
}

int128 avro_decimal_units(struct text bytes)
{
    int128 units = is_negative(bytes) ? -1 : 0;

    for (size_t i = 0; i < bytes.length; i++) {
        const int128 top = units >> 119;

        if (top != 0 && top != -1)
            return powers_of_ten[MAX_DECIMAL_DIGITS];
        units = (int128)((uint128)units << 8 | (uint8_t)bytes.bytes[i]);
    }
    return units;
}

/* Without the sign. The caller ends them with OPENSSL_free(). */
static char *digits_of(struct text bytes)
{
    const bool inverts = is_negative(bytes);
    uint8_t magnitude[LONGEST_DECIMAL_BYTES] = { 0 };

    assert(bytes.length <= sizeof magnitude);
    for (size_t i = 0; i < bytes.length; i++)
        magnitude[i] = (uint8_t)(inverts ? ~bytes.bytes[i] : bytes.bytes[i]);
    BIGNUM *number = BN_bin2bn(magnitude, (int)bytes.length, NULL);
    char *digits = number && BN_add_word(number, inverts) ? BN_bn2dec(number) : NULL;

    /* Only memory can have been lacking, which ends the process wherever it happens. */
    if (!digits)
        abort();
    BN_free(number);
    return digits;
}

void avro_decimal_print(struct buffer *out, struct text bytes, int64_t scale)
{
    char *digits = digits_of(bytes);
    const int64_t whole = (int64_t)strlen(digits) - scale;

    buffer_add_string(out, is_negative(bytes) ? "-" : "");
    if (scale < -MOST_ADDED_ZEROS || whole < -MOST_ADDED_ZEROS) {
        buffer_printf(out, "%se%+" PRId64, digits, -scale);
    } else if (scale <= 0) {
        buffer_add_string(out, digits);
        buffer_add_zeros(out, digits[0] == '0' ? 0 : -scale);
    } else if (whole > 0) {
        buffer_printf(out, "%.*s.%s", (int)whole, digits, digits + whole);
    } else {
        buffer_add_string(out, "0.");
        buffer_add_zeros(out, -whole);
        buffer_add_string(out, digits);
    }
    OPENSSL_free(digits);
}
