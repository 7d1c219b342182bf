/* What became of every row of a load, by input and in all. It belongs to the writer's thread. */
#ifndef LADE_ACCOUNT_H
#define LADE_ACCOUNT_H
#include "pipeline/loaded_rows.h"
#include "pipeline/transform.h"

struct input_account {
    const struct input *input;
    const char *table;
    struct row_counts counts;
    struct loaded_rows *loaded_rows; /* of its clause, if that has assertions */
};

struct column_account {
    const char *table;
    const struct input *input; /* of the first */
    struct alteration altered;
};

/* What it took to make a table equal to its input. All but the deleted rows were loaded. */
struct change_counts {
    uint64_t inserted, updated, deleted, unchanged;
};

struct table_account {
    const char *table;
    struct change_counts counts;
};

/* It starts zeroed, and must not outlive the feeds. */
struct account {
    struct arena arena;
    struct row_counts counts;
    struct conflict_counts conflicts;
    struct {
        struct input_account *items;
        size_t count;
    } inputs;
    struct {
        struct column_account *items;
        size_t count;
    } columns;
    struct {
        struct clause_preview *items;
        size_t count;
    } previews;
    struct {
        struct table_account *items;
        size_t count;
    } changes; /* of a load that reconciles */
    struct {
        struct loaded_rows **items;
        size_t count;
    } loaded_rows;                  /* of each clause with assertions */
    struct names warnings;          /* each once */
    struct sorter *ambiguous_keys;  /* or NULL */
    struct lade_error first_reject; /* once a row is filtered */
    /* Optional: sees each filtered row. */
    void (*on_reject)(void *context, const struct input_account *input,
                      const struct reject *reject);
    void *context;
};

/* The index of the input, which is new unless it is the latest. */
size_t account_enter(struct account *account, const struct input *input, const char *table);
/* Counts the batch's rows as loaded. */
void account_add_batch(struct account *account, const struct batch *batch,
                       const struct tally *tally);
/* For the assertions of the clause, before its first batch. */
void account_start_loaded_rows(struct account *account, const struct clause_plan *clause);
bool account_add_loaded_rows(struct account *account, const struct batch *batch,
                             const struct tally *tally, struct lade_error *err);
void account_add_preview(struct account *account, const struct clause_plan *clause,
                         const struct batch *batch, const struct tally *tally);
/* For what another process has counted: these keep the details, and leave the counts alone. */
void account_note_reject(struct account *account, size_t input, const struct reject *reject);
void account_note_alteration(struct account *account, size_t input,
                             const struct alteration *alteration);
void account_note_warnings(struct account *account, const struct names *warnings);
/* Has the write report here its conflicts, and the rows that it refuses after they were counted. */
void account_watch_write(struct account *account, struct write_request *request);
struct change_counts account_sum_changes(const struct account *account);
void account_free(struct account *account);
#endif
