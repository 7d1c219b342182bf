/* What the statements that make and run scheduled jobs share. */
#ifndef LADE_SCHEDULED_H
#define LADE_SCHEDULED_H
#include "session/statements.h"

/*
 * body.c: shows now what would fail at every run of the statement's body, and gives its script.
 * `old_folder` is that of the body that it replaces, or NULL.
 */
bool body_keep(const struct command *command, const char *old_folder, struct kept_script *out,
               struct lade_error *err);
/* The same script, for which nothing is planned. It only serves to be compared. */
struct kept_script body_describe(const struct command *command);

/* step_traits.c: the label that a step has of its own, or NULL. */
const char *step_own_label(const struct statement *step);
/* Whether it is a load that passes over the files that its table has had, or takes them away. */
bool step_takes_files_once(const struct statement *step);
/* Whether it truncates or overwrites the table, or deletes all its rows, also in the database's own
 * SQL. */
bool step_empties_table(const struct statement *step, const char *table);
bool step_writes_table(const struct statement *step, const char *table);
/* The first table that it writes to, or NULL. */
const char *step_table(const struct statement *step);
/* By its text, so also within the database's own SQL, and in case of doubt. */
bool step_may_read_table(const struct statement *step, const char *table);

/* One step of a run. */
struct step {
    const struct statement *statement;
    struct rowless_run run;
    struct target *target;      /* NULL if it commits no label */
    struct label_record record; /* zeroed unless it has committed */
};

struct steps {
    struct session *session;
    const struct task *task;
    struct job job;
    struct step *items;
    size_t count;
};

/* steps.c: what the step with the index is labelled in the run for a time. */
const char *steps_label(const struct steps *steps, size_t index, int64_t due_at);
/* The same for a step with the number and no label of its own; 0 is the only step of a body. */
const char *steps_numbered_label(const struct steps *steps, int64_t number, int64_t due_at);
/* resumption.c: how many steps the run is past. It fails if going on could lose or double rows. */
bool steps_count_done(struct steps *steps, size_t *done, struct lade_error *err);
/* Gives the error the statements that have the steps from this one on done again. Returns false. */
bool steps_offer_to_redo(const struct steps *steps, size_t first, struct lade_error *err);
/* stages.c: fails if the steps that are left would read the rows of another run. */
bool steps_check_stages(const struct steps *steps, size_t done, const struct tasks *runs,
                        struct lade_error *err);
/* Warns if a parent has since left other rows than a follower's run is meant for. */
bool steps_warn_of_parents(const struct steps *steps, size_t done, struct lade_error *err);
/* steps.c: runs those steps of the session's task that have not committed yet. */
bool steps_run(struct session *session, struct task *task, const struct script *steps,
               const char *folder, struct lade_error *err);
#endif
