/* The rows of a batch of changes, on disk. Each *part* holds those that one clause writes. */
#ifndef LADE_CHANGE_SET_H
#define LADE_CHANGE_SET_H
#include "targets/change_log.h"

/* In the order in which a table takes them. */
enum part_kind {
    PART_DELETES,
    PART_INSERTS, /* of keys that are new, or into a table without keys */
    PART_UPSERTS,
    PART_PATCHES, /* updates that lack some values, and so need their stored row */
    PART_KINDS,
};

struct chunk {
    uint64_t offset;
    size_t size, rows;
};

struct part {
    size_t table;
    enum part_kind kind;
    const bool *has; /* for each column that is read of the table: whether the rows have it */
    struct part *next_of_table;
    struct {
        struct chunk *items;
        size_t count;
    } chunks;
    struct buffer filling; /* the next chunk */
    size_t filled_rows;
};

struct changed_table {
    bool is_truncated; /* before its parts */
    const char *gap;   /* why its changes are not all known, or NULL */
    struct part *parts;
};

struct change_set {
    struct arena arena;
    const struct log_request *request;
    struct changed_table *tables; /* one for each of the request's */
    struct scratch *file;
    size_t filling_bytes; /* of all parts */
    /* The rest is about the transactions that it comes from. */
    const char *position;          /* after them */
    int64_t first_time, last_time; /* of those that have changes; 0 if not known */
    uint64_t changes, bytes;
    bool has_gaps;
};

struct change_set *change_set_new(const struct log_request *request);
/* Of the row's cells, those that are absent choose its part. `is_delete` is for a stream's sign. */
bool change_set_add(struct change_set *set, size_t table, enum part_kind kind,
                    const struct text *row, bool is_delete, struct lade_error *err);
/* Nothing can be added after this. */
bool change_set_finish(struct change_set *set, struct lade_error *err);
/*
 * The rows of a part, which may be NULL for none. A column after those that the part has is the
 * sign of a delete. The set, the reader and the columns outlive the source.
 */
struct source *change_set_read(const struct change_set *set, const struct part *part,
                               const struct log_reader *reader, const struct fields *columns);
void change_set_free(struct change_set *set);
#endif
