/* The start of a file of csv_by_name, in which its header is looked for. */
#ifndef LADE_CSV_HEAD_H
#define LADE_CSV_HEAD_H
#include "formats/csv/record.h"

#define CSV_HEAD_LINES 1000
#define CSV_HEAD_BYTES MiB

/* As a stream it gives its text from `offset` on, and then the rest of the file. */
struct csv_head {
    struct stream base;
    struct stream *rest;
    struct block *block;
    struct text text;
    size_t offset;
    bool is_whole;
};

/* A line of the head, read as a header. */
struct csv_header {
    struct csv_dialect dialect; /* with the separator at which it was split */
    size_t start;
    uint64_t line;
    struct csv_record record;
    struct names keys; /* of each cell, as heading_key() gives them; at most MAX_COLUMNS */
    size_t named;      /* how many cells there are up to the last that has a name of its own */
};

/* Borrows the stream. stream_close() ends the head. */
bool csv_head_open(struct stream *stream, struct csv_head **out, struct lade_error *err);

/* The separators that the header may have: one, if the statement names it. */
size_t csv_separator_count(const struct csv_dialect *dialect);
bool csv_is_usual_separator(struct text separator);
/* Before the first line that the dialect does not skip. */
struct csv_header csv_header_start(const struct csv_head *head, const struct csv_dialect *dialect,
                                   size_t separator);
/* Whether there is a line at `start`. */
bool csv_header_is_within(const struct csv_head *head, const struct csv_header *header);
/* Sets the record and the keys. False if no well-formed record starts here. */
bool csv_header_read(const struct csv_head *head, struct csv_header *header, struct arena *arena);
/* As csv_header_read(), for the first row of a file without a header. The keys are the fields'. */
bool csv_header_read_first_row(const struct csv_head *head, struct csv_header *header,
                               struct arena *arena);
/* By one line, whatever its quotes: in a title they may mean anything. */
void csv_header_advance(const struct csv_head *head, struct csv_header *header);
/* Fails if no header can be found because the head is not text. */
bool csv_head_check_text(const struct csv_head *head, const struct csv_dialect *dialect,
                         struct lade_error *err);
#endif
