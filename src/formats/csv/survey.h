/* Finds where the header and the whole records of a chunk end, without cutting out fields. */
#ifndef LADE_CSV_SURVEY_H
#define LADE_CSV_SURVEY_H
#include "formats/chunks.h"
#include "formats/csv/record.h"
#include "formats/csv/scanner.h"

struct csv_survey {
    struct csv_extent header, whole; /* the second includes the first */
    uint64_t skipped;                /* header lines, in this chunk and those before */
    /* Of the record after `whole`. */
    struct csv_record record;
    enum csv_ending ending;
    bool is_spoilt; /* that record fails the file */
};

struct chunker *csv_chunker_open(const struct csv_dialect *dialect, struct stream *stream);

/* Both take the chunk to start with a record, after `skipped` lines of the header. */
struct csv_survey csv_survey_header(const struct csv_dialect *dialect, const struct chunk *chunk,
                                    uint64_t skipped);
struct csv_survey csv_survey_chunk(const struct csv_dialect *dialect, const struct chunk *chunk,
                                   uint64_t skipped);
/* For the chunk that holds the first record: spoils the survey if that is UTF-16. */
void csv_survey_encoding(const struct csv_dialect *dialect, const struct chunk *chunk,
                         struct csv_survey *survey);
#endif
