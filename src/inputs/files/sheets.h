/*
 * The ledger knows a workbook, and not which of its sheets or ranges were read. A position of the
 * table lists those, so that no load passes over another sheet without a word.
 */
#ifndef LADE_SHEETS_H
#define LADE_SHEETS_H
#include "plan/load_plan.h"

/* Of a workbook that the table has had, what a load that would read it again asks for. */
enum sheet_history {
    SHEET_HAD,     /* the same sheet and range */
    SHEET_UNCLEAR, /* one of the two loads names neither */
    SHEET_OTHER,
};

/* Text that differs for another sheet or range, and is empty if the properties name neither. */
const char *sheets_describe(const struct properties *properties, struct arena *arena);
/* Before the file's own entry is written. */
bool sheets_record(struct txn *txn, const struct load_plan *plan, const struct clause_plan *clause,
                   const struct file_entry *file, struct lade_error *err);
/* For a file that the ledger has in this version. Any but a workbook gives SHEET_HAD. */
bool sheets_recall(struct target *target, const char *table, const struct file_set *files,
                   const char *url, enum sheet_history *out, struct lade_error *err);
#endif
