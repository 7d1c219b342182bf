/* Holds a load's files against the ledger: which are new, and the entries that say they came. */
#ifndef LADE_INTAKE_H
#define LADE_INTAKE_H
#include "pipeline/account.h"

struct intake {
    const struct load_plan *plan;
    struct feed *const *feeds; /* one for each clause */
    struct target *target;
    const struct cancel *cancel;
    struct arena *arena;
    struct names *warnings;
    size_t unfinished; /* files that were left for the next run */
};

/* Drops the files that the load is not to take, as far as can be told without a transaction. */
bool intake_filter(struct intake *intake, struct lade_error *err);
/* For a job, whose label is new at each run: names some files that it is about to load again. */
bool intake_warn_of_repeats(struct intake *intake, struct lade_error *err);
bool intake_is_empty(const struct intake *intake);
/* For one that is empty: fails if the feed has been silent for longer than the load allows. */
bool intake_check_silence(struct intake *intake, struct lade_error *err);

/*
 * Looks again, now that no other load can take a file. It refuses files that have changed, or
 * deletes their rows.
 */
bool intake_claim(struct intake *intake, struct txn *txn, struct lade_error *err);
/* Once the rows are written. *count is the number of entries under the load's label. */
bool intake_record(struct intake *intake, struct txn *txn, const struct account *account,
                   uint64_t *count, struct lade_error *err);

/* For its own files. The version is as the ledger has it, which is never NULL. */
const char *intake_version_of(const struct listed_file *file);
/* A pipe gives other bytes each time, so the ledger has no use for it. */
bool intake_is_pipe(const struct clause_plan *clause, const struct listed_file *file);
#endif
