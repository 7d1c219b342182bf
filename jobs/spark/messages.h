/*
 * What lade tells its tasks, and they it. One function writes and reads each message, so the two
 * cannot disagree. Both ends must be the same version of lade.
 */
#ifndef LADE_SPARK_MESSAGES_H
#define LADE_SPARK_MESSAGES_H
#include "home/registry.h"
#include "pipeline/account.h"

/* Writes to `out` if that is set, else reads from `at` into the arena. */
struct channel {
    struct buffer *out;
    const char *at;
    struct arena *arena;
};

/* What all tasks share. It holds secrets. */
struct spark_job {
    struct spark_plan plan; /* only the last block of its members */
    const char *user, *label, *database, *target_url, *file_share;
    int64_t now;
    const char *zone;
    struct properties session;
    struct stored_functions functions;
    struct {
        struct named_resource {
            const char *name;
            struct properties properties;
        } * items;
        size_t count;
    } resources;
    uint64_t most_reject_bytes; /* for each task */
};

struct spark_order {
    size_t clause;
    struct fields fields; /* with the types that the plan gave them */
    struct file_choice files;
};

/* A file, or a member of one. */
struct input_report {
    size_t file; /* among the order's */
    const char *name, *format;
    uint64_t size;
    struct text head;
    struct {
        struct text *items;
        size_t count;
    } path_values;
    struct row_counts counts;
};

struct spark_result {
    struct text written; /* as the transaction handed it over */
    uint64_t share_lines;
    const char *warning;   /* of the feed */
    struct names warnings; /* of the account */
    struct {
        struct input_report *items;
        size_t count;
    } inputs;
    struct {
        struct reported_reject {
            size_t input;
            struct reject reject;
        } * items;
        size_t count;
    } rejects;
    struct {
        struct reported_alteration {
            size_t input;
            struct alteration alteration;
        } * items;
        size_t count;
    } alterations;
};

/* A result starts with one line of JSON, which also reaches lade while the job still runs. */
struct spark_note {
    uint64_t rows, bytes;
    struct lade_error failure; /* its code is 0 for none; else nothing follows the line */
};

/* Fails if the job is from another version of lade. */
bool pass_job(struct channel *channel, struct spark_job *job, struct lade_error *err);
void pass_order(struct channel *channel, struct spark_order *order);
void pass_result(struct channel *channel, struct spark_result *result);
void note_print(struct buffer *out, const struct spark_note *note);
/* Takes it from the front of the text. False if there is none. */
bool note_take(struct text *text, struct spark_note *out);
#endif
