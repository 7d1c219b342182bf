/* Makes lines of a fixed-width file: it ends the records that have no ends, and drops Ctrl-Z. */
#ifndef LADE_FIXED_LINES_H
#define LADE_FIXED_LINES_H
#include "base/stream.h"

/* Without the Ctrl-Z and the byte order mark that start a line where two files were joined. */
struct text fixed_line_text(struct text raw);

/* Both borrow the stream. */

/* Without the Ctrl-Z bytes that end it. */
struct stream *fixed_trim_open(struct stream *text);
/* Of valid UTF-8, with an LF after every `length` characters. It fails if it has line ends. */
struct stream *fixed_records_open(struct stream *text, size_t length);
#endif
