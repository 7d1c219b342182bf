/* One share of a text file in which each LF ends a record, as if it were a file by itself. */
#ifndef LADE_SHARE_H
#define LADE_SHARE_H
#include "formats/format.h"

/*
 * The stream has the file's header, and then the lines that start within the share's bytes. It
 * borrows the file's stream, which must seek. It adds the number of those lines to *lines, so a
 * line's number in the file is that in its share, plus the lines of the shares before.
 */
bool share_open(const struct stored_file *file, uint64_t header_lines, uint64_t *lines,
                struct stream **out, struct lade_error *err);
#endif
