/* The codecs of an Avro file's blocks. */
#ifndef LADE_AVRO_COMPRESSION_H
#define LADE_AVRO_COMPRESSION_H
#include "base/buffer.h"
#include "base/cancel.h"

struct avro_codec;

/* By the value of "avro.codec". */
bool avro_codec_find(struct text name, const struct avro_codec **out, struct lade_error *err);
/* *bytes becomes the block's content, which is in `room` unless it was not compressed. */
bool avro_decompress(const struct avro_codec *codec, size_t most_bytes, const struct cancel *cancel,
                     struct buffer *room, struct text *bytes, struct lade_error *err);
/* For a block of more bytes than that, as stored or once decompressed. Returns false. */
bool error_large_block(size_t most_bytes, struct lade_error *err);
/* `flaw` follows "the Avro file is damaged: ". Returns false. */
bool error_damaged_avro(const char *flaw, struct lade_error *err);
#endif
