/* The limits that doc/limits.md states. */
#ifndef LADE_LIMITS_H
#define LADE_LIMITS_H
#include "base/memory.h"

#define MAX_STATEMENT_BYTES (16 * MiB)
#define MAX_SCRIPT_BYTES (128 * MiB)
#define MAX_NESTING 500
#define MAX_COLUMNS 2000
#define DEFAULT_MAX_RECORD_BYTES (64 * MiB)
#define DEFAULT_MAX_STRING_BYTES MiB
#define MAX_COMPUTED_BYTES (64 * MiB)
#define DEFAULT_MAX_REJECT_BYTES (256 * MiB)
#define MAX_BACKFILL_RUNS 10000
#define MAX_FILES 1000000
#define MAX_WRITTEN_PARTITIONS 100000
#define MAX_SPARK_TASKS 100000
#define MAX_BRACE_NAMES 100000
#endif
