/* Each codec and kind of archive, with its input cut at every byte, damaged, and trickling in. */
#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "codecs/archive.h"
#include "codecs/codec.h"
#include "tests/lib/test.h"

/* The real programs make the files. zlib's own format has none. */
static const struct {
    const char *codec, *command;
} packers[] = {
    { "gz", "gzip" },      { "bz2", "bzip2 -1" }, { "xz", "xz -0" },
    { "zstd", "zstd -q" }, { "lz4", "lz4 -q" },   { "deflate", NULL },
#ifndef WITHOUT_LZO
    { "lzo", "lzop" },
#endif
};

static struct text make_rows(size_t count, struct arena *arena)
{
    struct buffer rows = { 0 };
    uint64_t seed = count;

    for (size_t i = 0; i < count; i++)
        buffer_printf(&rows, "%zu,a row of text,%u\n", i, (unsigned)random_below(&seed, 1000));
    return buffer_finish(&rows, arena);
}

static void filter_through(const char *command, struct text input, struct buffer *out)
{
    char path[] = "/tmp/lade-codecs-XXXXXX", line[128];
    int descriptor = mkstemp(path);

    CHECK(write(descriptor, input.bytes, input.length) == (ssize_t)input.length);
    close(descriptor);
    snprintf(line, sizeof line, "%s <%s", command, path);

    FILE *pipe = popen(line, "r");

    for (size_t got; pipe && (got = fread(buffer_reserve(out, MiB), 1, MiB, pipe));)
        out->length += got;
    CHECK_CASE(command, pipe && pclose(pipe) == 0);
    unlink(path);
}

static void pack(size_t packer, struct text plain, struct buffer *out)
{
    uLongf size = compressBound(plain.length);

    if (packers[packer].command)
        filter_through(packers[packer].command, plain, out);
    else if (CHECK(compress((Bytef *)buffer_reserve(out, size), &size, (const Bytef *)plain.bytes,
                            plain.length) == Z_OK))
        out->length += size;
}

/* It cannot seek, and it may fail where its text ends. */
struct trickle {
    struct stream base;
    struct text rest;
    size_t step;
    bool fails;
};

static bool read_trickle(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                         struct lade_error *err)
{
    struct trickle *self = (struct trickle *)stream;

    *got = MIN(MIN(capacity, self->step), self->rest.length);
    memcpy(bytes, self->rest.bytes, *got);
    self->rest = text_slice(self->rest, *got, self->rest.length);
    return *got || !self->fails || error_set(err, ERROR_IO, "the line went dead");
}

static void close_trickle(struct stream *stream)
{
    free(stream);
}

static struct stream *trickle(struct text text, size_t step, bool fails)
{
    static const struct stream_methods methods = { read_trickle, NULL, close_trickle };
    struct trickle *self = memory_new(sizeof *self);

    *self = (struct trickle){ { &methods }, text, step, fails };
    return &self->base;
}

static bool drain(struct stream *stream, struct buffer *out, struct lade_error *err)
{
    size_t got = 1;
    bool ok = true;

    while (got && (ok = stream_fill(stream, buffer_reserve(out, 5000), 5000, &got, err)))
        out->length += got;
    stream_close(stream);
    return ok;
}

enum outcome { SAME, DIFFERENT, DAMAGED, OTHER_ERROR };

static enum outcome judge(bool ok, const struct lade_error *err, struct buffer *got,
                          struct text want)
{
    bool is_same = text_equal(buffer_text(got), want);

    buffer_free(got);
    if (ok)
        return is_same ? SAME : DIFFERENT;
    return err->code == ERROR_DATA ? DAMAGED : OTHER_ERROR;
}

static enum outcome unpack(size_t packer, struct stream *in, struct text want)
{
    const struct codec *codec;
    struct buffer got = { 0 };
    struct lade_error err;
    bool ok = codec_find(packers[packer].codec, &codec, &err) &&
              codec_open(codec, in, NULL, &in, &err) && drain(in, &got, &err);

    return judge(ok, &err, &got, want);
}

TEST(frames_follow_one_another_however_the_input_arrives)
{
    struct arena arena = { 0 };
    struct text small = make_rows(50, &arena), large = make_rows(50000, &arena);

    for (size_t i = 0; i < COUNT(packers); i++) {
        struct buffer packed = { 0 }, plain = { 0 };
        const struct text parts[] = { small, TEXT(""), small, large };
        const size_t steps[] = { 1, 2, 7, MiB };

        for (size_t part = 0; part < COUNT(parts); part++) {
            pack(i, parts[part], &packed);
            buffer_add(&plain, parts[part]);
            CHECK_CASE(packers[i].codec,
                       unpack(i, trickle(buffer_text(&packed), steps[part], false),
                              buffer_text(&plain)) == SAME);
        }
        buffer_free(&packed);
        buffer_free(&plain);
    }
    arena_free(&arena);
}

TEST(no_codec_misses_a_cut_or_a_changed_bit)
{
    struct arena arena = { 0 };
    struct text plain = make_rows(20, &arena);

    for (size_t i = 0; i < COUNT(packers); i++) {
        const char *name = packers[i].codec;
        struct buffer packed = { 0 };

        pack(i, plain, &packed);
        for (size_t at = 0; at < packed.length; at++) {
            struct text cut = { packed.bytes, at };

            CHECK_CASE(name, at == 0 || unpack(i, stream_of_text(cut), plain) == DAMAGED);
            packed.bytes[at] ^= (char)(1 << at % 8);
            CHECK_CASE(name, unpack(i, stream_of_text(buffer_text(&packed)), plain) != DIFFERENT);
            packed.bytes[at] ^= (char)(1 << at % 8);
        }
        CHECK_CASE(name, unpack(i, trickle(buffer_text(&packed), 9, true), plain) == OTHER_ERROR);
        buffer_add_string(&packed, "1,a row that was appended\n");
        CHECK_CASE(name, unpack(i, stream_of_text(buffer_text(&packed)), plain) == DAMAGED);
        buffer_free(&packed);
    }
    arena_free(&arena);
}

TEST(a_decoder_can_be_closed_before_its_end)
{
    struct arena arena = { 0 };
    struct buffer packed = { 0 };
    struct stream *stream = NULL;
    const struct codec *codec;
    struct lade_error err;
    char head[4];
    size_t got = 0;

    pack(0, make_rows(100000, &arena), &packed);
    CHECK(codec_find("gzip", &codec, &err) &&
          codec_open(codec, stream_of_text(buffer_text(&packed)), NULL, &stream, &err) &&
          stream_fill(stream, head, sizeof head, &got, &err));
    CHECK_TEXT("head", ((struct text){ head, got }), "0,a ");
    stream_close(stream);
    buffer_free(&packed);
    arena_free(&arena);
}

static struct text make_archive(const char *path, struct arena *arena)
{
    static const char *const files[][2] = {
        { "./b.csv", "1,2\n" }, { "sub/", NULL }, { "sub/a.csv", "3,4\n5,6\n" }, { "empty", "" }
    };
    struct archive *archive = archive_write_new();
    char *bytes = arena_alloc(arena, 64 * KiB);
    size_t length = 0;

    archive_write_set_format_filter_by_ext(archive, path);
    archive_write_open_memory(archive, bytes, 64 * KiB, &length);
    for (size_t i = 0; i < COUNT(files); i++) {
        struct archive_entry *entry = archive_entry_new();
        struct text content = text_of(files[i][1] ? files[i][1] : "");

        archive_entry_set_pathname(entry, files[i][0]);
        archive_entry_set_filetype(entry, files[i][1] ? AE_IFREG : AE_IFDIR);
        archive_entry_set_size(entry, (la_int64_t)content.length);
        CHECK(archive_write_header(archive, entry) == ARCHIVE_OK);
        archive_write_data(archive, content.bytes, content.length);
        archive_entry_free(entry);
    }
    archive_write_free(archive);
    return (struct text){ bytes, length };
}

static enum outcome walk_all(const char *path, struct text bytes, bool can_seek, bool with_names)
{
    struct stream *in = can_seek ? stream_of_text(bytes) : trickle(bytes, 100, false);
    struct archive_walk *walk = NULL;
    struct archive_member member;
    struct buffer got = { 0 };
    struct lade_error err;
    bool ok = archive_walk_open(text_of(path), in, bytes.length, NULL, &walk, &err);

    while (ok && (ok = archive_walk_next(walk, &member, &err)) && member.name) {
        if (with_names)
            buffer_printf(&got, "%s=", member.name);
        ok = drain(archive_walk_read(walk), &got, &err);
    }
    archive_walk_close(walk);
    return judge(ok, &err, &got,
                 text_of(with_names ? "b.csv=1,2\nsub/a.csv=3,4\n5,6\nempty=" : "1,2\n3,4\n5,6\n"));
}

TEST(no_kind_of_archive_misses_a_cut)
{
    static const char *const paths[] = { "a.zip", "a.tar", "a.tgz", "a.tar.bz2", "a.tar.xz" };
    struct arena arena = { 0 };

    for (size_t i = 0; i < 2 * COUNT(paths); i++) {
        const char *path = paths[i / 2];
        struct text whole = make_archive(path, &arena);
        bool is_bare_tar = strcmp(path, "a.tar") == 0, can_seek = i % 2;
        /* Of the two blocks of zeros that end a tar, the second says nothing new. */
        size_t needed = whole.length - (is_bare_tar ? 512 : 0);

        CHECK_CASE(path, walk_all(path, whole, can_seek, true) == SAME);
        for (size_t at = 0; at < needed; at += is_bare_tar ? 16 : 1)
            CHECK_CASE(arena_printf(&arena, "%s cut at %zu of %zu", path, at, whole.length),
                       walk_all(path, text_slice(whole, 0, at), can_seek, true) == DAMAGED);
    }
    arena_free(&arena);
}

/* No checksum covers the names, or the flags on which a reader that cannot seek relies. */
TEST(no_changed_bit_of_a_zip_changes_its_data)
{
    struct arena arena = { 0 };
    struct text whole = make_archive("a.zip", &arena);

    for (size_t at = 0; at < whole.length; at++) {
        char *bytes = arena_copy(&arena, whole.bytes, whole.length);
        bool is_flags = at >= 6 && memcmp(bytes + at - 6, "PK\3\4", 4) == 0;

        bytes[at] ^= (char)(1 << at % 8);
        for (int can_seek = is_flags; can_seek < 2; can_seek++)
            CHECK_CASE(
                arena_printf(&arena, "byte %zu of %zu, seeking %d", at, whole.length, can_seek),
                walk_all("a.zip", (struct text){ bytes, whole.length }, can_seek, false) !=
                    DIFFERENT);
    }
    arena_free(&arena);
}
