/* What a codec sees of its thread: compressed bytes to take, and room to fill. */
#ifndef LADE_DECODING_H
#define LADE_DECODING_H
#include "base/buffer.h"
#include "base/memory.h"
#include "codecs/codec.h"

/* The most history that a file may ask its decoder to keep. */
#define MAX_WINDOW_BYTES (128 * MiB)

struct decoding {
    unsigned char *in, *out;
    size_t in_left, out_left;
    bool is_final; /* no input follows `in` */
    struct lade_error *err;
};

struct codec {
    const char *name;
    const char *const *other_names, *const *suffixes; /* both end with NULL */
    /* Decodes one frame, such as a gzip member, and takes no byte after it. */
    bool (*decode_frame)(struct decoding *decoding);
};

/* Refuses a codec without `decode_frame`. */
bool codec_check_supported(const struct codec *codec, struct lade_error *err);

/*
 * For a format that compresses its own blocks. On the caller's thread, it takes one frame off `in`
 * and appends its content to `out`. Fails with ERROR_LIMIT once `out` is longer than `most_bytes`.
 */
bool decode_in_memory(const struct codec *codec, struct text *in, size_t most_bytes,
                      const struct cancel *cancel, struct buffer *out, struct lade_error *err);

/* Makes room for output, and brings input unless it has ended. */
bool decoding_prepare(struct decoding *decoding);
/* Records a step. One that achieves nothing shows that the input is cut short. */
bool decoding_advance(struct decoding *decoding, size_t taken, size_t made);

/* For a codec that works on whole blocks. */
bool decoding_read(struct decoding *decoding, void *bytes, size_t size);
bool decoding_write(struct decoding *decoding, const void *bytes, size_t size);

/* Both return false. */
bool decoding_damaged(struct decoding *decoding, const char *detail);
bool decoding_window_too_large(struct decoding *decoding);

bool decode_gzip(struct decoding *decoding);
bool decode_raw_deflate(struct decoding *decoding);
bool decode_zlib(struct decoding *decoding);
bool decode_bzip2(struct decoding *decoding);
bool decode_xz(struct decoding *decoding);
bool decode_zstd(struct decoding *decoding);
bool decode_lz4(struct decoding *decoding);
bool decode_lzop(struct decoding *decoding);
#endif
