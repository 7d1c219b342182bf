/* One run of spark-submit, and the private folder through which lade and the driver talk. */
#ifndef LADE_SPARK_SUBMIT_H
#define LADE_SPARK_SUBMIT_H
#include <sys/types.h>

#include "plan/spark.h"

struct submission {
    struct arena arena;
    const char *folder, *log;
    int lock;      /* the driver ends the job when nobody holds it */
    pid_t process; /* 0 unless it runs */
};

/* Makes the folder. It must be closed even after a failure. */
bool submission_open(struct submission *submission, const char *folder, const char *log,
                     struct lade_error *err);
bool submission_put(struct submission *submission, const char *name, struct text content,
                    struct lade_error *err);
/* Replaces what the buffer holds. It is left empty if there is no such file. */
bool submission_get(struct submission *submission, const char *name, struct buffer *out,
                    struct lade_error *err);
bool submission_start(struct submission *submission, const struct spark_plan *plan,
                      const char *label, size_t tasks, struct lade_error *err);
/* Sets `process` to 0 once it has ended, and then fails unless it did so well. */
bool submission_poll(struct submission *submission, struct lade_error *err);
/* Ends the job if it still runs, and removes the folder. */
void submission_close(struct submission *submission);
#endif
