/*
 * One loop for each library. They are called directly, because libarchive's filters check no gzip
 * CRC, and run an external program for lzop.
 */
#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "codecs/decoding.h"

static const char wrong_header[] = "a header is not recognised";
static const char wrong_checksum[] = "a checksum does not match";
static const char wrong_block[] = "a block does not decode";
static const char no_memory[] = "there is no memory to decode it";

/* For the libraries that count what remains. The step that ends a frame need achieve nothing. */
static bool advance_to(struct decoding *decoding, size_t in_left, size_t out_left, bool is_done)
{
    size_t taken = decoding->in_left - in_left, made = decoding->out_left - out_left;

    return (is_done && !taken && !made) || decoding_advance(decoding, taken, made);
}

static bool prepare_gzip(struct decoding *decoding, struct inflate_state *state)
{
    if (!decoding_prepare(decoding))
        return false;
    state->next_in = decoding->in;
    state->avail_in = (uint32_t)decoding->in_left;
    state->next_out = decoding->out;
    state->avail_out = (uint32_t)decoding->out_left;
    return true;
}

/* isal_inflate() can read a header itself, but forgets its flags if it comes in two parts. */
static bool read_gzip_header(struct decoding *decoding, struct inflate_state *state)
{
    struct isal_gzip_header header = { 0 };
    int status = ISAL_END_INPUT;

    while (status == ISAL_END_INPUT) {
        if (!prepare_gzip(decoding, state))
            return false;
        status = isal_read_gzip_header(state, &header);
        if (status != ISAL_DECOMP_OK && status != ISAL_END_INPUT)
            return decoding_damaged(decoding, wrong_header);
        if (!advance_to(decoding, state->avail_in, state->avail_out, status == ISAL_DECOMP_OK))
            return false;
    }
    return true;
}

static bool inflate_frame(struct decoding *decoding, bool is_gzip)
{
    struct inflate_state *state = memory_resize(NULL, sizeof *state);

    isal_inflate_init(state);
    state->crc_flag = is_gzip ? ISAL_GZIP_NO_HDR_VER : ISAL_DEFLATE;

    bool ok = !is_gzip || read_gzip_header(decoding, state), is_done = false;

    while (ok && !is_done && (ok = prepare_gzip(decoding, state))) {
        int status = isal_inflate(state);

        is_done = state->block_state == ISAL_BLOCK_FINISH;
        /* After an error, its count of the input may have wrapped around. */
        ok = advance_to(decoding, status ? decoding->in_left : state->avail_in, state->avail_out,
                        is_done || status);
        if (status != ISAL_DECOMP_OK)
            ok = decoding_damaged(decoding,
                                  status == ISAL_INCORRECT_CHECKSUM ? wrong_checksum : wrong_block);
    }
    free(state);
    return ok;
}

bool decode_gzip(struct decoding *decoding)
{
    return inflate_frame(decoding, true);
}

bool decode_raw_deflate(struct decoding *decoding)
{
    return inflate_frame(decoding, false);
}

bool decode_zlib(struct decoding *decoding)
{
    z_stream state = { 0 };
    bool ok = inflateInit(&state) == Z_OK || decoding_damaged(decoding, no_memory);
    int status = Z_OK;

    while (ok && status != Z_STREAM_END && (ok = decoding_prepare(decoding))) {
        state.next_in = decoding->in;
        state.avail_in = (uInt)decoding->in_left;
        state.next_out = decoding->out;
        state.avail_out = (uInt)decoding->out_left;
        status = inflate(&state, Z_NO_FLUSH);
        if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR)
            ok = advance_to(decoding, state.avail_in, state.avail_out, status == Z_STREAM_END);
        else
            ok = decoding_damaged(decoding, state.msg ? state.msg : wrong_header);
    }
    inflateEnd(&state);
    return ok;
}

bool decode_bzip2(struct decoding *decoding)
{
    bz_stream state = { 0 };
    bool ok = BZ2_bzDecompressInit(&state, 0, 0) == BZ_OK || decoding_damaged(decoding, no_memory);
    int status = BZ_OK;

    while (ok && status != BZ_STREAM_END && (ok = decoding_prepare(decoding))) {
        state.next_in = (char *)decoding->in;
        state.avail_in = (unsigned)decoding->in_left;
        state.next_out = (char *)decoding->out;
        state.avail_out = (unsigned)decoding->out_left;
        status = BZ2_bzDecompress(&state);
        if (status == BZ_OK || status == BZ_STREAM_END)
            ok = advance_to(decoding, state.avail_in, state.avail_out, status == BZ_STREAM_END);
        else
            ok = decoding_damaged(decoding,
                                  status == BZ_DATA_ERROR_MAGIC ? wrong_header : wrong_block);
    }
    BZ2_bzDecompressEnd(&state);
    return ok;
}

/* Takes all streams as one frame, since the format has its own padding between them. */
bool decode_xz(struct decoding *decoding)
{
    lzma_stream state = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&state, MAX_WINDOW_BYTES + MiB, LZMA_CONCATENATED);
    bool ok = status == LZMA_OK || decoding_damaged(decoding, no_memory);

    while (ok && status != LZMA_STREAM_END && (ok = decoding_prepare(decoding))) {
        state.next_in = decoding->in;
        state.avail_in = decoding->in_left;
        state.next_out = decoding->out;
        state.avail_out = decoding->out_left;
        status = lzma_code(&state, decoding->is_final ? LZMA_FINISH : LZMA_RUN);
        if (status == LZMA_OK || status == LZMA_STREAM_END)
            ok = advance_to(decoding, state.avail_in, state.avail_out, status == LZMA_STREAM_END);
        else if (status == LZMA_MEMLIMIT_ERROR)
            ok = decoding_window_too_large(decoding);
        else
            ok = decoding_damaged(decoding,
                                  status == LZMA_FORMAT_ERROR ? wrong_header : wrong_block);
    }
    lzma_end(&state);
    return ok;
}

bool decode_zstd(struct decoding *decoding)
{
    ZSTD_DCtx *state = ZSTD_createDCtx();
    bool ok = state || decoding_damaged(decoding, no_memory);
    size_t status = 1;

    if (ok)
        ZSTD_DCtx_setParameter(state, ZSTD_d_windowLogMax, __builtin_ctzll(MAX_WINDOW_BYTES));
    while (ok && status != 0 && (ok = decoding_prepare(decoding))) {
        ZSTD_inBuffer in = { decoding->in, decoding->in_left, 0 };
        ZSTD_outBuffer out = { decoding->out, decoding->out_left, 0 };

        status = ZSTD_decompressStream(state, &out, &in);
        if (!ZSTD_isError(status))
            ok = advance_to(decoding, in.size - in.pos, out.size - out.pos, status == 0);
        else if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge)
            ok = decoding_window_too_large(decoding);
        else
            ok = decoding_damaged(decoding, ZSTD_getErrorName(status));
    }
    ZSTD_freeDCtx(state);
    return ok;
}

bool decode_lz4(struct decoding *decoding)
{
    LZ4F_dctx *state = NULL;
    bool ok = !LZ4F_isError(LZ4F_createDecompressionContext(&state, LZ4F_VERSION)) ||
              decoding_damaged(decoding, no_memory);
    size_t status = 1;

    while (ok && status != 0 && (ok = decoding_prepare(decoding))) {
        size_t taken = decoding->in_left, made = decoding->out_left;

        status = LZ4F_decompress(state, decoding->out, &made, decoding->in, &taken, NULL);
        if (LZ4F_isError(status))
            ok = decoding_damaged(decoding, LZ4F_getErrorName(status));
        else
            ok = advance_to(decoding, decoding->in_left - taken, decoding->out_left - made,
                            status == 0);
    }
    LZ4F_freeDecompressionContext(state);
    return ok;
}
