/* An inference as a script. */
#ifndef LADE_INFER_JOB_H
#define LADE_INFER_JOB_H
#include "infer/inference.h"

struct job_form {
    struct ast_name table; /* its database may be NULL */
    const char *label;
    /*
     * One that is to be kept takes its secrets from the environment, and is parsed with variables.
     * Any other holds them, and must be parsed without.
     */
    bool is_kept;
};

/* The same for the same table and the same versions of the same files. */
const char *job_label(const struct inference *inference, const char *table);
/* A table's name, from that of the first file. */
const char *job_table_name(const struct inference *inference);
/* The statements that create the database and the table, unless that exists, and the LOAD. */
void job_write(struct buffer *out, const struct inference *inference, const struct job_form *form);
#endif
