#include "codecs/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "codecs/zip_end.h"

#define INPUT_BYTES (64 * KiB)
#define TAR_BLOCK 512

struct kind {
    bool is_zip;
    const struct codec *codec;
};

struct archive_walk {
    struct stream member; /* the latest */
    struct archive *archive;
    struct archive_entry *entry;
    uint64_t entry_count;
    locale_t utf8;
    const struct cancel *cancel;
    bool is_zip, can_seek, keeps_tail;

    struct stream *in;
    uint64_t offset, size;
    uint64_t end_of_content; /* after the last byte read that was not zero */
    struct buffer tail;      /* the last bytes of a zip */
    bool starts_as_zip;      /* and not as a program that unpacks one */
    bool input_has_failed;
    struct lade_error failure;
    char input[INPUT_BYTES];
};

static bool find_kind(struct text path, struct kind *kind)
{
    static const char *const contractions[][2] = {
        { ".tgz", ".gz" }, { ".tbz", ".bz2" },  { ".tbz2", ".bz2" },
        { ".txz", ".xz" }, { ".tzst", ".zst" },
    };
    struct text stem;

    for (size_t i = 0; i < COUNT(contractions); i++) {
        if (path_has_suffix(path, contractions[i][0])) {
            *kind = (struct kind){ .codec = codec_for_path(text_of(contractions[i][1]), &stem) };
            return true;
        }
    }
    *kind = (struct kind){ path_has_suffix(path, ".zip"), codec_for_path(path, &stem) };
    return kind->is_zip || path_has_suffix(stem, ".tar");
}

bool path_is_archive(struct text path)
{
    struct kind kind;

    return find_kind(path, &kind);
}

const struct codec *codec_of_archive(struct text path)
{
    struct kind kind;

    return find_kind(path, &kind) ? kind.codec : NULL;
}

static void remember_input(struct archive_walk *walk, size_t length)
{
    struct buffer *tail = &walk->tail;
    size_t content = length;

    if (walk->offset == 0 && length >= 4)
        walk->starts_as_zip =
            !memcmp(walk->input, "PK\3\4", 4) || !memcmp(walk->input, "PK\5\6", 4);
    while (content && !walk->input[content - 1])
        content--;
    if (content)
        walk->end_of_content = walk->offset + content;
    walk->offset += length;
    if (!walk->keeps_tail)
        return;
    if (tail->length > 4 * ZIP_TAIL_BYTES) {
        memcpy(tail->bytes, tail->bytes + tail->length - ZIP_TAIL_BYTES, ZIP_TAIL_BYTES);
        tail->length = ZIP_TAIL_BYTES;
    }
    buffer_add(tail, (struct text){ walk->input, length });
}

static la_ssize_t read_input(struct archive *archive, void *context, const void **bytes)
{
    struct archive_walk *walk = context;
    size_t got;

    (void)archive;
    if (walk->input_has_failed || !cancel_check(walk->cancel, &walk->failure) ||
        !stream_fill(walk->in, walk->input, INPUT_BYTES, &got, &walk->failure)) {
        walk->input_has_failed = true;
        return ARCHIVE_FATAL;
    }
    remember_input(walk, got);
    *bytes = walk->input;
    return (la_ssize_t)got;
}

static la_int64_t seek_input(struct archive *archive, void *context, la_int64_t offset, int whence)
{
    struct archive_walk *walk = context;
    uint64_t base = whence == SEEK_END ? walk->size : whence == SEEK_CUR ? walk->offset : 0;

    (void)archive;
    walk->offset = MIN(base + (uint64_t)offset, walk->size);
    if (walk->input_has_failed ||
        !walk->in->methods->seek(walk->in, walk->offset, &walk->failure)) {
        walk->input_has_failed = true;
        return ARCHIVE_FATAL;
    }
    return (la_int64_t)walk->offset;
}

/* Returning 0 makes libarchive read instead, which is cheaper for a short way. */
static la_int64_t skip_input(struct archive *archive, void *context, la_int64_t length)
{
    const struct archive_walk *walk = context;
    la_int64_t from = (la_int64_t)walk->offset;

    if ((uint64_t)length < MiB || seek_input(archive, context, length, SEEK_CUR) < 0)
        return 0;
    return (la_int64_t)walk->offset - from;
}

static bool fail(const struct archive_walk *walk, const char *detail, struct lade_error *err)
{
    if (walk->input_has_failed) {
        *err = walk->failure;
        return false;
    }
    error_set(err, ERROR_DATA, "the %s archive is damaged or cut short: %s",
              walk->is_zip ? "zip" : "tar",
              text_preview(text_trim(text_of(detail ? detail : "it does not decode"))).string);
    return error_hint(err, "Fetch or make the archive again.");
}

static bool read_member(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                        struct lade_error *err)
{
    struct archive_walk *walk = (struct archive_walk *)stream;

    /* A few bytes of input can stand for gigabytes, so reading that is too rare a check. */
    if (!cancel_check(walk->cancel, err))
        return false;
    if (archive_entry_is_encrypted(walk->entry))
        return error_set(err, ERROR_UNSUPPORTED, "encrypted archives are not supported");
    if (archive_entry_hardlink(walk->entry)) {
        error_set(err, ERROR_UNSUPPORTED, "the member is a hard link, with no bytes of its own");
        return error_hint(err, "Make the archive with tar --hard-dereference.");
    }

    la_ssize_t result = archive_read_data(walk->archive, bytes, capacity);

    *got = result < 0 ? 0 : (size_t)result;
    return result >= 0 || fail(walk, archive_error_string(walk->archive), err);
}

static void close_member(struct stream *stream)
{
    (void)stream;
}

struct stream *archive_walk_read(struct archive_walk *walk)
{
    static const struct stream_methods methods = { read_member, NULL, close_member };

    walk->member.methods = &methods;
    return &walk->member;
}

static bool start_reading(struct archive_walk *walk, struct lade_error *err)
{
    struct archive *archive = walk->archive = archive_read_new();

    if (!archive)
        return error_set(err, ERROR_IO, "there is no memory to read an archive");
    if (!walk->is_zip)
        archive_read_support_format_tar(archive);
    else if (walk->can_seek)
        archive_read_support_format_zip_seekable(archive);
    else
        archive_read_support_format_zip_streamable(archive);
    if (walk->can_seek) {
        archive_read_set_seek_callback(archive, seek_input);
        archive_read_set_skip_callback(archive, skip_input);
    }
    archive_read_set_read_callback(archive, read_input);
    archive_read_set_callback_data(archive, walk);
    return archive_read_open1(archive) == ARCHIVE_OK ||
           fail(walk, archive_error_string(archive), err);
}

bool archive_walk_open(struct text path, struct stream *in, uint64_t size,
                       const struct cancel *cancel, struct archive_walk **out,
                       struct lade_error *err)
{
    struct kind kind;

    if (!find_kind(path, &kind)) {
        stream_close(in);
        error_set(err, ERROR_REFUSED, "\"%s\" is not named like an archive",
                  text_preview(path).string);
        return error_hint(err,
                          "An archive ends in .zip, .tar, .tgz, or .tar and a suffix like .zst.");
    }
    if (kind.codec && !codec_open(kind.codec, in, cancel, &in, err))
        return false;

    struct archive_walk *walk = memory_new(sizeof *walk);

    walk->in = in;
    walk->size = size;
    walk->cancel = cancel;
    walk->is_zip = kind.is_zip;
    /* Only from the front does libarchive recognise a zip without members. */
    walk->can_seek = in->methods->seek && size != ARCHIVE_SIZE_UNKNOWN && size > ZIP_END_BYTES;
    walk->keeps_tail = walk->is_zip && !walk->can_seek;
    walk->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!start_reading(walk, err)) {
        archive_walk_close(walk);
        return false;
    }
    *out = walk;
    return true;
}

/* Reads on to the end of the input, or somewhat past `end`. */
static bool read_up_to(struct archive_walk *walk, uint64_t end, struct lade_error *err)
{
    const void *bytes;

    while (walk->offset < end && read_input(walk->archive, walk, &bytes) > 0)
        continue;
    return !walk->input_has_failed || fail(walk, NULL, err);
}

/* Leaves in the tail the bytes before `end`. The input must seek. */
static bool read_tail(struct archive_walk *walk, uint64_t end, struct lade_error *err)
{
    seek_input(walk->archive, walk, (la_int64_t)(end - MIN(end, ZIP_TAIL_BYTES)), SEEK_SET);
    walk->keeps_tail = true;
    walk->tail.length = 0;
    if (!read_up_to(walk, end, err))
        return false;
    if (walk->offset > end)
        walk->tail.length -= walk->offset - end;
    return true;
}

static bool fail_joined(struct lade_error *err)
{
    error_set(err, ERROR_DATA, "the zip archive is damaged, or is several archives joined");
    return error_hint(err, "Fetch the archive again, or load each as a file of its own.");
}

/* libarchive takes whatever precedes a zip for the program of a self-extracting one. */
static bool check_zip_stub(struct archive_walk *walk, uint64_t size, struct lade_error *err)
{
    struct zip_end other;

    if (!walk->can_seek || size > walk->size)
        return fail_joined(err);
    if (!read_tail(walk, MIN(size, 4), err) || !read_tail(walk, size, err))
        return false;
    if (walk->starts_as_zip)
        return fail_joined(err);
    if (zip_end_find(buffer_text(&walk->tail), size, &other) && !other.is_followed)
        return fail_joined(err);
    return true;
}

/* libarchive passes over a damaged header, and takes a damaged directory for a shorter one. */
static bool check_zip_end(struct archive_walk *walk, struct lade_error *err)
{
    struct zip_end end;

    if (walk->can_seek && !read_tail(walk, walk->size, err))
        return false;
    if (!read_up_to(walk, UINT64_MAX, err))
        return false;
    if (!zip_end_find(buffer_text(&walk->tail), walk->offset, &end))
        return fail(walk, "its end record is missing", err);
    if (end.is_followed)
        return fail(walk, "data follows its end record", err);
    if (end.bytes_before && !check_zip_stub(walk, end.bytes_before, err))
        return false;
    if (end.count != UINT16_MAX && end.count != (uint16_t)walk->entry_count)
        return fail(walk, "its directory does not match its members", err);
    return true;
}

/* libarchive takes any block of zeros for the end of a tar, and the lack of one too. */
static bool check_tar_end(struct archive_walk *walk, struct lade_error *err)
{
    uint64_t end = (uint64_t)archive_read_header_position(walk->archive);

    if (!read_up_to(walk, UINT64_MAX, err))
        return false;
    if (walk->offset < end + TAR_BLOCK)
        return fail(walk, "its end mark is missing", err);
    return walk->end_of_content <= end || fail(walk, "data follows its end mark", err);
}

/* libarchive gives names in the thread's locale, and drops those that it cannot express. */
static int read_entry(struct archive_walk *walk, const char **name)
{
    locale_t before = uselocale(walk->utf8);
    int status = archive_read_next_header(walk->archive, &walk->entry);

    *name =
        status == ARCHIVE_OK || status == ARCHIVE_WARN ? archive_entry_pathname(walk->entry) : NULL;
    uselocale(before);
    /* Only a warning about the encoding of a name is harmless. */
    if (status == ARCHIVE_WARN && archive_errno(walk->archive) != EILSEQ)
        *name = NULL;
    return status;
}

static bool is_file(struct archive_entry *entry)
{
    return archive_entry_filetype(entry) == AE_IFREG || archive_entry_hardlink(entry);
}

/* A zip has no checksum for a member's type, and libarchive reads only regular files. */
static bool hides_data(struct archive_entry *entry)
{
    return !is_file(entry) && archive_entry_filetype(entry) != AE_IFLNK &&
           archive_entry_size(entry) > 0;
}

bool archive_walk_next(struct archive_walk *walk, struct archive_member *member,
                       struct lade_error *err)
{
    const char *name;

    *member = (struct archive_member){ 0 };
    do {
        if (!cancel_check(walk->cancel, err))
            return false;
        if (read_entry(walk, &name) == ARCHIVE_EOF)
            return walk->is_zip ? check_zip_end(walk, err) : check_tar_end(walk, err);
        if (!name)
            return fail(walk, archive_error_string(walk->archive), err);
        if (walk->is_zip && hides_data(walk->entry))
            return fail(walk, "a member has data, but is not marked as a file", err);
        walk->entry_count++;
    } while (!is_file(walk->entry));
    while (name[0] == '/' || (name[0] == '.' && name[1] == '/'))
        name++;
    member->name = name;
    member->size = archive_entry_size_is_set(walk->entry)
                       ? (uint64_t)archive_entry_size(walk->entry)
                       : ARCHIVE_SIZE_UNKNOWN;
    return true;
}

void archive_walk_close(struct archive_walk *walk)
{
    if (!walk)
        return;
    archive_read_free(walk->archive);
    stream_close(walk->in);
    if (walk->utf8)
        freelocale(walk->utf8);
    buffer_free(&walk->tail);
    free(walk);
}
