/* The files of one INTO OUTFILE, filled one after another with whole rows. */
#ifndef LADE_SERIES_H
#define LADE_SERIES_H
#include "query/plan/outfile.h"

/* It starts with its first three members set, and the rest zeroed. */
struct series {
    const struct outfile *outfile;
    struct arena *arena;
    bool rehearse; /* count, but create nothing */
    /* Of the complete files. */
    size_t files;
    uint64_t bytes;
    /* Of the file being written. */
    struct text header;
    struct broker *broker;
    struct output *output;
    struct buffer pending;
    uint64_t file_bytes;
};

/* Fails if a name is taken, to spare the query. Creating the file checks again, without a race. */
bool series_check_names(const struct series *series, struct lade_error *err);
/* `header` starts each file, and outlives the series. */
bool series_start(struct series *series, struct text header, struct lade_error *err);
bool series_add(struct series *series, struct text row, struct lade_error *err);
/* For a format whose rows are not bytes of their own: any bytes, and the turn to the next file. */
bool series_write(struct series *series, struct text bytes, struct lade_error *err);
bool series_turn(struct series *series, struct lade_error *err);
bool series_finish(struct series *series, struct lade_error *err);
/* What matches its files and no others, fit to be shown. */
const char *series_pattern(const struct series *series);
/* Abandons the file being written. */
void series_close(struct series *series);
#endif
