/* A file's bytes on their way to the scanner: decoded, and without what stands around the rows. */
#ifndef LADE_CSV_INPUT_H
#define LADE_CSV_INPUT_H
#include "formats/csv/head.h"

/* Each reads from the one before, and is NULL if the dialect has no need of it. */
struct csv_input {
    struct stream *decoded;
    struct csv_head *head;
    struct stream *trimmed;
    struct stream *text; /* the last of them, or the file itself */
};

/* Borrows the file. The input must be closed even if this fails. */
bool csv_input_open(const struct csv_dialect *dialect, struct stream *file, struct csv_input *out,
                    struct lade_error *err);
/* An export that found nothing may lack even its header. */
bool csv_input_is_blank(const struct csv_input *input);
void csv_input_cut_footer(struct csv_input *input, const struct csv_dialect *dialect,
                          const struct cancel *cancel);
void csv_input_close(struct csv_input *input);
#endif
