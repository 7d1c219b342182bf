/*
 * A load on Spark. lade lists the files and divides them among tasks. Spark places the tasks and
 * tries them again; each runs lade's own pipeline, and writes files that no log names. lade then
 * adds up what they report, and commits the files of one try of each.
 */
#ifndef LADE_SPARK_H
#define LADE_SPARK_H
#include "load/load.h"

/* Like load_run(), for a plan of files that names a Spark resource. */
bool spark_load(const struct load_plan *plan, const struct load_settings *settings,
                struct lade_error *err);
/*
 * One task, from standard input to standard output. It fails only where another try may succeed.
 */
bool spark_serve_task(unsigned threads, const struct cancel *cancel, struct lade_error *err);
#endif
