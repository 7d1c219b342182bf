/* An inference as a script: text for the user to keep, or statements to run now. */
#ifndef LADE_INFER_JOB_H
#define LADE_INFER_JOB_H
#include "infer/inference.h"

struct job_form {
    struct ast_name table; /* its database may be NULL */
    const char *label;
};

/* The same for the same table and the same versions of the same files. */
const char *job_label(const struct inference *inference, const char *table);
/* A table's name, from that of the first file. */
const char *job_table_name(const struct inference *inference);
/*
 * The statements that create the database and the table, unless that exists, and the LOAD. The text
 * takes its secrets from the environment.
 */
void job_write(struct buffer *out, const struct inference *inference, const struct job_form *form);
/* The same statements as trees, in the planner's arena. They hold the secrets themselves. */
bool job_build(const struct inference *inference, const struct job_form *form, struct script *out,
               struct lade_error *err);
#endif
