/*
 * Walks the files of a tar or zip archive in the order in which they are stored, and unpacks
 * nothing to disk. One thread at a time may use a walk and its member's stream.
 */
#ifndef LADE_ARCHIVE_H
#define LADE_ARCHIVE_H
#include "codecs/codec.h"

#define ARCHIVE_SIZE_UNKNOWN UINT64_MAX

struct archive_walk;

struct archive_member {
    const char *name; /* without a leading "./" or "/"; NULL at the end; lasts until the next */
    uint64_t size;    /* unpacked; may be unknown in a zip that cannot seek */
};

/* Whether it ends in .zip, .tar, .tgz or the like, or in .tar and a codec's suffix. */
bool path_is_archive(struct text path);
/* What an archive of that name is compressed with as a whole, or NULL. */
const struct codec *codec_of_archive(struct text path);

/*
 * The path's suffix tells the kind. The walk takes over `in`, even when it fails. If `in` can seek
 * and its size is known, members that are not read are not fetched either.
 */
bool archive_walk_open(struct text path, struct stream *in, uint64_t size,
                       const struct cancel *cancel, struct archive_walk **out,
                       struct lade_error *err);
/*
 * Passes over folders and symbolic links. Only a walk that reaches the end has shown that the
 * archive is whole, and that the members of a compressed tar were undamaged.
 */
bool archive_walk_next(struct archive_walk *walk, struct archive_member *member,
                       struct lade_error *err);
/* The bytes of the latest member. Close the stream before the walk moves on or ends. */
struct stream *archive_walk_read(struct archive_walk *walk);
void archive_walk_close(struct archive_walk *walk);
#endif
