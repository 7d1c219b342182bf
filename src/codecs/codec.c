#include "codecs/codec.h"

#include "base/buffer.h"
#include "base/names.h"
#include "codecs/decoding.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const struct codec codecs[] = {
    { "gz", NAMES("gzip"), NAMES(".gz", ".gzip"), decode_gzip },
    { "deflate", NAMES("zlib"), NAMES(".deflate"), decode_zlib },
    { "bz2", NAMES("bzip2"), NAMES(".bz2"), decode_bzip2 },
    { "xz", NAMES(NULL), NAMES(".xz"), decode_xz },
    { "zstd", NAMES("zst"), NAMES(".zst", ".zstd"), decode_zstd },
    { "lz4", NAMES("lz4frame", "lz4_frame"), NAMES(".lz4"), decode_lz4 },
    { "lzo", NAMES("lzop"), NAMES(".lzo"), decode_lzop },
    /* Known by name, so that neither is read as plain text. */
    { "lz4_block", NAMES(NULL), NAMES(NULL), NULL },
    { "snappy_block", NAMES("snappy"), NAMES(".snappy"), NULL },
};

static bool hint_codecs(struct lade_error *err)
{
    struct buffer names = { 0 };

    for (size_t i = 0; i < COUNT(codecs); i++)
        if (codecs[i].decode_frame)
            buffer_printf(&names, ", %s", codecs[i].name);
    error_hint(err, "The compression types that lade reads are plain%s.", buffer_string(&names));
    buffer_free(&names);
    return false;
}

bool codec_check_supported(const struct codec *codec, struct lade_error *err)
{
    if (codec->decode_frame)
        return true;
    error_set(err, ERROR_UNSUPPORTED, "compression type \"%s\" is not supported", codec->name);
    return hint_codecs(err);
}

static bool is_called(const struct codec *codec, struct text name)
{
    for (const char *const *other = codec->other_names; *other; other++)
        if (text_is(name, *other))
            return true;
    return text_is(name, codec->name);
}

bool codec_find(const char *name, const struct codec **out, struct lade_error *err)
{
    struct suggestion suggestion = { .typed = name };

    *out = NULL;
    if (text_is(text_of(name), "plain"))
        return true;
    for (size_t i = 0; i < COUNT(codecs); i++) {
        if (is_called(&codecs[i], text_of(name))) {
            *out = &codecs[i];
            return codec_check_supported(*out, err);
        }
        if (codecs[i].decode_frame)
            suggestion_offer(&suggestion, codecs[i].name);
    }
    error_set(err, ERROR_REFUSED, "unknown compression type \"%s\"",
              text_preview(text_of(name)).string);
    hint_codecs(err);
    return error_suggest(err, &suggestion);
}

const struct codec *codec_for_path(struct text path, struct text *stem)
{
    *stem = path;
    for (size_t i = 0; i < COUNT(codecs); i++) {
        for (const char *const *suffix = codecs[i].suffixes; *suffix; suffix++) {
            if (path_has_suffix(path, *suffix)) {
                stem->length -= strlen(*suffix);
                return &codecs[i];
            }
        }
    }
    return NULL;
}

const char *codec_name(const struct codec *codec)
{
    return codec->name;
}
