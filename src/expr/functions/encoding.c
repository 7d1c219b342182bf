/* Bytes and numbers in other spellings, and digests. */
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <zlib.h>

#include "expr/function.h"

static const char upper_digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

static const unsigned char *octets(struct text text)
{
    return (const unsigned char *)(text.length ? text.bytes : "");
}

static enum fault give_in_base(struct row *row, uint64_t magnitude, bool negative, unsigned base,
                               struct value *out)
{
    char digits[65], *end = digits + sizeof digits, *at = end;

    do
        *--at = upper_digits[magnitude % base];
    while (magnitude /= base);
    if (negative)
        *--at = '-';
    return give_copy(row, (struct text){ at, (size_t)(end - at) }, out);
}

/* The variant is the base. */
static enum fault integer_bits(struct row *row, struct value *out)
{
    return give_in_base(row, (uint64_t)row->args[0].integer, false, (unsigned)row->variant, out);
}

static bool is_base(int64_t base)
{
    return (base >= 2 && base <= 36) || (base <= -2 && base >= -36);
}

static enum fault conv(struct row *row, struct value *out)
{
    struct text text = text_trim(row->args[0].text);
    int64_t from = row->args[1].integer, to = row->args[2].integer;
    bool negative = text_starts_with(text, TEXT("-"));
    size_t at = negative || text_starts_with(text, TEXT("+"));
    uint64_t bits = 0;

    if (!is_base(from) || !is_base(to))
        return FAULT_RANGE;
    if (at == text.length)
        return FAULT_SYNTAX;
    for (; at < text.length; at++) {
        char c = text.bytes[at];
        const char *digit = memchr(upper_digits, c >= 'a' ? c - 0x20 : c, (size_t)llabs(from));

        if (!digit)
            return FAULT_SYNTAX;
        if (__builtin_mul_overflow(bits, llabs(from), &bits) ||
            __builtin_add_overflow(bits, digit - upper_digits, &bits))
            return FAULT_RANGE;
    }
    if ((negative || from < 0) && bits > (uint64_t)INT64_MAX + negative)
        return FAULT_RANGE;
    bits = negative ? -bits : bits;
    negative = to < 0 && bits > INT64_MAX;
    return give_in_base(row, negative ? -bits : bits, negative, (unsigned)llabs(to), out);
}

static enum fault hex(struct row *row, struct value *out)
{
    struct text text = row->args[0].text;
    char *at = give_room(row, (uint128)text.length * 2, out);

    if (!at)
        return FAULT_TOO_LARGE;
    for (size_t i = 0; i < text.length; i++) {
        *at++ = upper_digits[octets(text)[i] >> 4];
        *at++ = upper_digits[text.bytes[i] & 15];
    }
    return FAULT_NONE;
}

static bool bind_hex(struct call *call)
{
    if (type_is_numeric(call->given[0]->type)) {
        call->args[0] = node_convert(call->binder, call->given[0], type_of(TYPE_BIGINT));
        call_use_row(call, integer_bits);
    }
    return true;
}

static enum fault unhex(struct row *row, struct value *out)
{
    struct text text = row->args[0].text;
    char *bytes = give_room(row, text.length % 2 ? 0 : text.length / 2, out);

    if (!bytes)
        return FAULT_TOO_LARGE;
    for (size_t i = 0; i < out->text.length; i++) {
        int high = hex_digit(text.bytes[2 * i]), low = hex_digit(text.bytes[2 * i + 1]);

        if (high < 0 || low < 0)
            out->text.length = 0;
        else
            bytes[i] = (char)(high << 4 | low);
    }
    return FAULT_NONE;
}

static enum fault to_base64(struct row *row, struct value *out)
{
    struct text text = row->args[0].text;
    size_t size = (text.length + 2) / 3 * 4;

    if (!row_may_take(row, size))
        return FAULT_TOO_LARGE;

    char *encoded = arena_alloc(row->arena, size + 1);

    EVP_EncodeBlock((unsigned char *)encoded, octets(text), (int)text.length);
    out->text = (struct text){ encoded, size };
    return FAULT_NONE;
}

static enum fault from_base64(struct row *row, struct value *out)
{
    struct text text = text_trim(row->args[0].text);
    size_t padding = (size_t)text_ends_with(text, TEXT("=")) + text_ends_with(text, TEXT("=="));
    char *bytes = give_room(row, text.length / 4 * 3, out);

    if (!bytes)
        return FAULT_TOO_LARGE;
    if (!text.length)
        return FAULT_NONE;
    /* OpenSSL reads "=" anywhere as zero bits, and counts those of the padding as bytes. */
    if (text.length % 4 || memchr(text.bytes, '=', text.length - padding) ||
        EVP_DecodeBlock((unsigned char *)bytes, octets(text), (int)text.length) !=
            (int)out->text.length)
        return FAULT_SYNTAX;
    out->text.length -= padding;
    return FAULT_NONE;
}

static enum fault char_bytes(struct row *row, struct value *out)
{
    for (size_t i = 0; i < row->count; i++) {
        int64_t code = row->args[i].integer;

        if (code < 0 || code > UINT32_MAX)
            return FAULT_RANGE;
        for (int shift = 24; row->args[i].valid && shift >= 0; shift -= 8)
            if (code >> shift || !shift)
                buffer_add_char(row->buffer, (char)(code >> shift));
    }
    return give_buffer(row, out);
}

/* Looking an algorithm up costs more than a short digest, so a batch keeps it. */
struct digester {
    const char *name;
    EVP_MD *algorithm;
    EVP_MD_CTX *context;
};

static void free_digester(void *state)
{
    struct digester *digester = state;

    EVP_MD_free(digester->algorithm);
    EVP_MD_CTX_free(digester->context);
    free(digester);
}

static enum fault give_digest(struct row *row, const char *name, size_t count, struct value *out)
{
    struct digester *digester = row->state;
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size;

    if (!digester) {
        row->state = digester = memory_new(sizeof *digester);
        row->free_state = free_digester;
        digester->context = EVP_MD_CTX_new();
    }
    if (digester->name != name) {
        EVP_MD_free(digester->algorithm);
        digester->algorithm = EVP_MD_fetch(NULL, digester->name = name, NULL);
    }

    bool ok =
        digester->algorithm && EVP_DigestInit_ex(digester->context, digester->algorithm, NULL);

    for (size_t i = 0; ok && i < count; i++)
        ok = budget_step(row->args[i].text.length) &&
             EVP_DigestUpdate(digester->context, row->args[i].text.bytes, row->args[i].text.length);
    if (!ok || !EVP_DigestFinal_ex(digester->context, digest, &size))
        return FAULT_INVALID_ARGUMENT;
    buffer_add_hex(row->buffer, digest, size);
    return give_buffer(row, out);
}

static enum fault md5(struct row *row, struct value *out)
{
    return give_digest(row, "MD5", row->count, out);
}

static enum fault sha1(struct row *row, struct value *out)
{
    return give_digest(row, "SHA1", 1, out);
}

static const char *sha2_name(int64_t bits)
{
    return bits == 224   ? "SHA224"
           : bits == 256 ? "SHA256"
           : bits == 384 ? "SHA384"
           : bits == 512 ? "SHA512"
                         : NULL;
}

static enum fault sha2(struct row *row, struct value *out)
{
    const char *name = sha2_name(row->args[1].integer);

    return name ? give_digest(row, name, 1, out) : FAULT_INVALID_ARGUMENT;
}

static bool bind_sha2(struct call *call)
{
    const struct value *bits = call_constant(call, 1);

    return !bits || sha2_name(bits->integer) ||
           error_at(call->err, call->at, "\"sha2\" makes digests of 224, 256, 384 or 512 bits");
}

static enum fault checksum(struct row *row, struct value *out)
{
    out->integer = (int64_t)crc32_z(0, octets(row->args[0].text), row->args[0].text.length);
    return FAULT_NONE;
}

static void uuids(const struct expr *node, const struct column *args, struct column *out,
                  struct arena *arena)
{
    static const size_t groups[] = { 4, 2, 2, 2, 6 };
    unsigned char *bytes = arena_zeroed(arena, 16 * out->rows);
    bool is_random = RAND_bytes(bytes, (int)(16 * out->rows)) == 1;
    struct buffer text = { 0 };

    (void)node, (void)args;
    for (size_t i = 0; i < out->rows; i++) {
        /* Version 4, variant 1. */
        bytes[6] = (bytes[6] & 0x0F) | 0x40;
        bytes[8] = (bytes[8] & 0x3F) | 0x80;
        text.length = 0;
        for (size_t g = 0; g < COUNT(groups); bytes += groups[g++]) {
            buffer_add_string(&text, g ? "-" : "");
            buffer_add_hex(&text, bytes, groups[g]);
        }
        out->texts[i] = is_random ? arena_text(arena, buffer_text(&text)) : TEXT("");
        if (!is_random)
            fail_row(arena, out, i, FAULT_INVALID_ARGUMENT);
    }
    buffer_free(&text);
}

static const struct function functions[] = {
    { "hex", "bytes s", TYPE_STRING, "The bytes of text, or the 64 bits of a number, in base 16.",
      "hex('Hi')", "4869", bind_hex, hex, .variant = 16 },
    { "unhex", "text s", TYPE_STRING, "The bytes that pairs of hexadecimal digits spell, else ''.",
      "unhex('4869')", "Hi", .row = unhex, .gives_bytes = true },
    { "bin", "integer n", TYPE_STRING, "The 64 bits in base 2.", "bin(5)", "101",
      .row = integer_bits, .variant = 2 },
    { "conv", "text s, integer from, integer to", TYPE_STRING,
      "A 64-bit number from one base to another, 2 to 36. A negative base means signed.",
      "conv('ff', 16, 10)", "255", .row = conv },
    { "to_base64", "bytes s", TYPE_STRING, "In Base64, on one line.", "to_base64('Hi')",
      "SGk=", .row = to_base64 },
    { "from_base64", "text s", TYPE_STRING, "The bytes that padded Base64 spells.",
      "from_base64('SGk=')", "Hi", .row = from_base64, .gives_bytes = true },
    { "char", "integer n...", TYPE_STRING, "The bytes of each number, high first. Skips NULL.",
      "char(72, 105)", "Hi", .row = char_bytes, .sees_null = true, .gives_bytes = true },
    { "md5 md5sum", "bytes s...", TYPE_STRING, "The MD5 digest of the arguments in a row.",
      "left(md5('a'), 8)", "0cc175b9", .row = md5 },
    { "sha1 sha", "bytes s", TYPE_STRING, "The SHA-1 digest.", "left(sha1('a'), 8)", "86f7e437",
      .row = sha1 },
    { "sha2", "bytes s, integer bits", TYPE_STRING,
      "The SHA-2 digest of 224, 256, 384 or 512 bits.", "left(sha2('a', 256), 8)", "ca978112",
      bind_sha2, .row = sha2 },
    { "crc32", "bytes s", TYPE_BIGINT, "The CRC-32 checksum.", "crc32('a')", "3904355907",
      .row = checksum },
    { "uuid", "", TYPE_STRING, "A random UUID for each row.", "length(uuid())", "36",
      .batch = uuids, .is_random = true },
};

const struct family encoding_family = { "Encodings and digests", functions, COUNT(functions) };
