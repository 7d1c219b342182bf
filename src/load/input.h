/*
 * What a kind of input does for a load. Each kind fills in this table in its folder of src/inputs,
 * and its planning puts the table into the plan.
 *
 * A try calls open(), then claim() and record() in its transaction, and close() whatever happened.
 * All but open() may be NULL.
 */
#ifndef LADE_LOAD_INPUT_H
#define LADE_LOAD_INPUT_H
#include "home/history.h"
#include "plan/load_plan.h"

struct load;

struct input_methods {
    const char *history_kind;    /* the Type that SHOW LOAD gives */
    bool counts_files;           /* summaries say how many files and bytes it read */
    const char *timeout_setting; /* for a hint: "Allow more with ..." */
    const char *filter_setting;  /* for a hint: "To skip such rows, ..." */
    const char *strict_failure;  /* optional: the cause, where not one row may be filtered */

    /* Adds to the entry of an attempt, before the history has it. */
    void (*describe)(struct load *load, struct history_entry *entry);

    /*
     * Sets a feed for each clause, and may set load->input_state. The target is not locked yet, so
     * that a wrong path fails without a wait.
     */
    bool (*open)(struct load *load, struct lade_error *err);
    /* Sets a feed that open() has left out, once its turn has come. Only for `reconciles` and
     * changes. */
    bool (*open_late)(struct load *load, size_t clause, struct lade_error *err);
    /* Whether nothing is new, so that no label is to be spent. Asked after open() and claim(). */
    bool (*is_empty)(const struct load *load);
    /* Whether it is small, and had better commit together with other loads. */
    bool (*may_group)(const struct load *load);
    /* Runs each part as a load of its own, in place of the commit, if open() set `is_split`. */
    bool (*load_parts)(struct load *load, struct lade_error *err);

    /* Before the rows: makes sure that no other load takes the same. */
    bool (*claim)(struct load *load, struct txn *txn, struct lade_error *err);
    /* In place of the pipeline: has other processes write the rows, and fills the account. */
    bool (*write_elsewhere)(struct load *load, struct txn *txn, struct lade_error *err);
    /* After the rows: stores how far it has come, to commit with them. */
    bool (*record)(struct load *load, struct txn *txn, struct label_record *label,
                   struct lade_error *err);
    /*
     * Tells the source what the target has committed, now or under an earlier run. It is also
     * called if nothing was new, if the label was used, and if only some parts failed; never in a
     * dry run.
     */
    void (*committed)(struct load *load);

    /* Whether open() would give the same rows to another try. NULL stands for yes. */
    bool (*can_read_again)(const struct load *load);
    /* What the user should know once the load has ended, or NULL. */
    const char *(*warning)(struct load *load);
    /* Frees load->input_state, after the feeds. Called only if there is one. */
    void (*close)(struct load *load);
};

/* The words of a load that takes its options from properties. */
#define HINTS_OF_PROPERTIES                                                                        \
    .timeout_setting = "the property \"timeout\"", .filter_setting = "raise \"max_filter_ratio\""
#endif
