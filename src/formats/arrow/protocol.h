/*
 * What lade and its Arrow helper say to each other, over a socket that is the helper's standard
 * input. The helper touches no file: lade fetches and stores the bytes, through its brokers.
 *
 * A message is a header and then items. An item is a 64-bit word, or a run of bytes: its length as
 * a word, and then the bytes, padded to a multiple of 8.
 *
 *   field   name, format, whether it may be NULL, the number of children, the children
 *   array   length, first bit, validity bits, offsets, data, microseconds, indexes, the children
 *
 * Formats and buffers are those of Arrow's C data interface, but only the kinds with 32-bit
 * offsets and no dictionary. Offsets need not start at 0, though the data and children do.
 * A buffer that does not apply is empty. Strings with indexes, of 32 bits, are those that the
 * indexes pick from the offsets and data. A time of day has its own format, but comes as strings.
 */
#ifndef LADE_ARROW_PROTOCOL_H
#define LADE_ARROW_PROTOCOL_H
#include <stdint.h>

#define ARROW_PROTOCOL_VERSION 3

#define ARROW_FORMAT_UUID "uuid"
/* Followed by the name of a type that is not carried. */
#define ARROW_FORMAT_UNKNOWN '?'

enum arrow_message_kind {
    /* Reading. The helper answers OPEN with SCHEMA, and SCAN with ROWS until END. */
    ARROW_OPEN,   /* version, "parquet" or "orc" or "arrow", the file's size */
    ARROW_SCHEMA, /* a field: the struct of all columns */
    /*
     * Most rows in a message, most bytes and most items of lists in a row, which share of how many,
     * the count of columns, each.
     */
    ARROW_SCAN,
    ARROW_ROWS,  /* how many rows of the file lie before them, an array: the struct of columns */
    ARROW_FETCH, /* offset, length; lade answers with BYTES */
    /* Writing. lade sends CREATE, ROWS and END, while the helper sends BYTES and END. */
    ARROW_CREATE, /* version, codec, a field */
    ARROW_BYTES,  /* no items, but the bytes themselves */
    ARROW_END,
    /* After any of these the helper exits. */
    ARROW_FAILURE,    /* its text */
    ARROW_NO_MEMORY,  /* nothing */
    ARROW_LONG_ROW,   /* the number of a row that has more bytes than SCAN allows */
    ARROW_MANY_ITEMS, /* the same for its items */
};

struct arrow_header {
    uint64_t kind, size;
};
#endif
