/* Compressed streams. Damage, or an early end, is an error and never a short read. */
#ifndef LADE_CODEC_H
#define LADE_CODEC_H
#include "base/cancel.h"
#include "base/stream.h"

struct codec;

/* By a name that COMPRESS_TYPE takes. "plain" succeeds with NULL. */
bool codec_find(const char *name, const struct codec **out, struct lade_error *err);
/* By suffix; NULL for a plain file. *stem becomes the path without that suffix. */
const struct codec *codec_for_path(struct text path, struct text *stem);
const char *codec_name(const struct codec *codec);

/*
 * Decodes on a thread of its own. It takes over `in`, even when it fails. Closing the result waits
 * for a read of `in` that is under way.
 */
bool codec_open(const struct codec *codec, struct stream *in, const struct cancel *cancel,
                struct stream **out, struct lade_error *err);
#endif
