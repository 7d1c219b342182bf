/* A pass over a load's rejected rows, which the commands and the console share. */
#ifndef LADE_REJECT_SURVEY_H
#define LADE_REJECT_SURVEY_H
#include "load/rejects.h"
#include "session/statements.h"

struct reject_cause {
    const char *essence;
    const char *column, *reason, *place, *record; /* of the first */
    uint64_t rows;
};

/* Files whose rejects have been replayed apart from the others of their part. */
struct replayed_sources {
    struct replayed_source {
        const char *name, *kinship, *label;
        uint64_t rows;
    } * items;
    size_t count;
};

struct survey {
    /* The caller sets these. Those that are NULL or 0 do not narrow the choice of rows. */
    struct history_entry load;
    int64_t clause; /* from 1 */
    const char *source, *kinship;
    struct replayed_sources left_out;

    struct arena *arena;
    const char *path; /* of its reject log */
    uint64_t kept, chosen;
    const struct kept_input *first, *unlike; /* the second cannot share a file with the first */
    struct {
        struct reject_cause *items;
        size_t count;
    } causes; /* the most frequent first */
    struct output *output;
};

/* `visit` may be NULL. It is shown each row that is chosen. */
bool survey_take(const struct command *command, struct survey *survey,
                 void (*visit)(void *context, const struct kept_reject *kept), void *context,
                 struct lade_error *err);
/* Fails unless some rows were chosen, and they can share a file. */
bool survey_check_one_file(const struct survey *survey, struct lade_error *err);
/* Writes the chosen rows as a file of their format, and leaves it uncommitted. */
bool survey_write(struct survey *survey, struct output *output, struct lade_error *err);
/* Asks the target whether the load's good rows are in it. */
bool survey_check_finished(const struct command *command, const struct survey *survey,
                           struct lade_error *err);
/* Loads the corrected rows from the path, or from the planner's body if it has one. */
bool survey_replay(struct call *call, const struct survey *survey, const char *path,
                   struct replay_check *check, struct lade_error *err);
/* Asks the target, or the history if that is NULL. */
bool find_replayed_sources(const struct command *command, const struct history_entry *load,
                           struct target *target, struct replayed_sources *out,
                           struct lade_error *err);

/* The same each time for the same rejects, which is why they load only once. */
const char *replay_label(const struct history_entry *load, const char *kinship,
                         struct arena *arena);
/* Why there can be no replay. */
bool error_load_unfinished(const struct history_entry *load, struct lade_error *err);
bool error_rejects_have_no_file(const char *source, struct lade_error *err);
bool error_replayed_already(const char *label, uint64_t filtered, struct lade_error *err);
#endif
