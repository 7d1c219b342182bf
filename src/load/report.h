/* A load's account as JSON: one line for programs, and a file with its rejected rows. */
#ifndef LADE_REPORT_H
#define LADE_REPORT_H
#include "load/load.h"

/* The file appears whole, or not at all. `rejects` is the path of the reject log. */
bool report_write(const char *path, const struct load_summary *summary, const char *rejects,
                  const struct cancel *cancel, struct lade_error *err);
/* Changes the state in the report of a prepared load, if it can. */
void report_restate(const char *path, const char *state);
/* The object that --format json prints. */
void summary_print_json(struct buffer *out, const struct load_summary *summary);
#endif
