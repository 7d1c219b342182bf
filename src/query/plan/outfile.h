/* INTO OUTFILE to a plan: which files get a query's rows, and in what format. */
#ifndef LADE_OUTFILE_H
#define LADE_OUTFILE_H
#include "brokers/broker.h"
#include "catalog/planner.h"
#include "formats/write/writer.h"

struct outfile {
    const struct fields *columns;
    const struct writer *writer;
    const void *options;     /* of the writer */
    const struct zone *zone; /* in which instants print */
    struct broker_settings storage;
    /* Each file is named stem, number, suffix. Without a suffix there is one, named `stem`. */
    const char *stem, *suffix;
    uint64_t max_file_bytes;
    const char *success_path; /* optional: an empty file that is created last */
    bool overwrite;
};

/* Touches no file. `columns` outlives the plan. */
bool plan_outfile(const struct planner *planner, const struct ast_outfile *clause,
                  const struct fields *columns, const struct outfile **out, struct lade_error *err);
#endif
