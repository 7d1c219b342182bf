/* Writes a query's rows to the files of INTO OUTFILE. Each appears whole, or not at all. */
#ifndef LADE_EXPORT_H
#define LADE_EXPORT_H
#include "query/plan/outfile.h"

struct export_summary {
    size_t files;
    uint64_t rows, bytes;
    const char *url;       /* a pattern that matches just these files */
    const char *load_with; /* the end of a data clause that reads them back, or NULL */
    struct names warnings;
};

/* A dry run does all but create the files. The summary lives in the arena. */
bool export_run(const struct outfile *outfile, struct source *rows, bool rehearse,
                struct arena *arena, struct export_summary *out, struct lade_error *err);
#endif
