/* A load's account as JSON: one line for programs, and a file with every rejected row. */
#ifndef LADE_REPORT_H
#define LADE_REPORT_H
#include <stdio.h>

#include "load/load.h"

/* Rejects wait on disk until the totals that come before them are known. */
struct report {
    const char *path;
    FILE *rejects;
    struct buffer line;
    int failure; /* the errno of the first write that failed */
};

/* For account.on_reject. */
void report_add_reject(void *report, const struct input_account *input,
                       const struct reject *reject);
/* Fails if a reject could not be kept. */
bool report_check(struct report *report, struct lade_error *err);
/* The file appears whole, or not at all. */
bool report_write(struct report *report, const struct load_summary *summary,
                  struct lade_error *err);
void report_close(struct report *report);

/* The object that --format json prints. */
void summary_print_json(struct buffer *out, const struct load_summary *summary);
#endif
