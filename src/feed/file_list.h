/* The files that a file set names: by name, and once each however many patterns match them. */
#ifndef LADE_FILE_LIST_H
#define LADE_FILE_LIST_H
#include "base/paged.h"
#include "feed/file_set.h"
#include "feed/members.h"

struct listed_file {
    struct file_entry entry;
    struct broker *broker;
    const char *pattern;                /* the broker's */
    struct member_patterns members;     /* none unless it is an archive */
    const struct ledger_entry *earlier; /* for the owner: what the table has had of it, or NULL */
};

struct file_list {
    struct listed_file *items; /* the owner may drop some before any is read */
    size_t count;
    struct paged *store; /* of the items and their strings, so a loop calls paged_pass() */
    struct arena arena;
    struct broker_settings settings;
    struct {
        struct broker **items;
        size_t count;
    } brokers;
};

/* A pattern that matches nothing fails, unless the set may be empty. */
bool file_list_open(const struct file_set *set, const struct cancel *cancel, struct file_list **out,
                    struct lade_error *err);
/* A list of one file of another, which must outlive it. */
bool file_list_of_one(const struct file_set *set, const struct listed_file *file,
                      const struct cancel *cancel, struct file_list **out, struct lade_error *err);
/* Whether one of its patterns would match a file with this URL. */
bool file_list_would_match(const struct file_list *list, const char *url);
/* Opens one file, and has the next few fetched meanwhile. */
bool file_list_read(const struct file_list *list, size_t index, struct stream **out,
                    struct lade_error *err);
/* Of all the files, or 0 if one's size is unknown. */
uint64_t file_list_bytes(const struct file_list *list);
/* Its streams must be closed first. */
void file_list_close(struct file_list *list);
#endif
