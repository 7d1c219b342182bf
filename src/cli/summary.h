/* A load's progress and its end, worded for people. */
#ifndef LADE_SUMMARY_H
#define LADE_SUMMARY_H
#include "load/load.h"

/* One line of ASCII, without its line break. */
void progress_print(struct buffer *out, const struct load_progress *progress);
void summary_print(struct buffer *out, const struct load_summary *summary);
#endif
