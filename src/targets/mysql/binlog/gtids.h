/*
 * Global transaction ids. MySQL keeps the set of all that it has executed. MariaDB keeps the latest
 * of each replication domain.
 */
#ifndef LADE_BINLOG_GTIDS_H
#define LADE_BINLOG_GTIDS_H
#include "base/buffer.h"

#define UUID_BYTES 16
#define LONGEST_GTID_TAG 32

struct gtid_source {
    uint8_t uuid[UUID_BYTES];
    char tag[LONGEST_GTID_TAG + 1]; /* padded with NULs */
};

/* Of MySQL. It includes both ends. */
struct gtid_range {
    struct gtid_source source;
    uint64_t first, last;
};

/* Of MariaDB. */
struct domain_gtid {
    uint32_t domain, server_id;
    uint64_t sequence;
};

/* A zeroed one is empty. One of its two lists always is. */
struct gtids {
    struct {
        struct gtid_range *items; /* in order, and no two touch */
        size_t count;
    } ranges;
    struct {
        struct domain_gtid *items;
        size_t count;
    } domains;
};

/* False if the text is no tag. An empty one is none. */
bool gtid_source_set_tag(struct gtid_source *source, struct text tag);
void uuid_print(const uint8_t uuid[UUID_BYTES], struct buffer *out);

/* Adds those that either server has printed. False if the text is no such list. */
bool gtids_parse(struct gtids *gtids, struct text text);
void gtids_print(const struct gtids *gtids, struct buffer *out);
/* The same two for MySQL's binary form. */
bool gtids_decode(struct gtids *gtids, struct text bytes);
void gtids_encode(const struct gtids *gtids, struct buffer *out);

void gtids_add_range(struct gtids *gtids, const struct gtid_range *range);
bool gtids_have_range(const struct gtids *gtids, const struct gtid_range *range);
/* Replaces the one of its domain. */
void gtids_set_domain(struct gtids *gtids, const struct domain_gtid *gtid);
/* NULL if there is none. */
struct domain_gtid *gtids_find_domain(const struct gtids *gtids, uint32_t domain);
/* False if `part` is sure to have a transaction that `whole` lacks. */
bool gtids_cover(const struct gtids *whole, const struct gtids *part);
void gtids_free(struct gtids *gtids);

static inline bool gtids_are_empty(const struct gtids *gtids)
{
    return !gtids->ranges.count && !gtids->domains.count;
}
#endif
