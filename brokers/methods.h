/* What each kind of broker implements. A new kind is a file, and a row in broker.c. */
#ifndef LADE_BROKER_METHODS_H
#define LADE_BROKER_METHODS_H
#include "brokers/broker.h"
#include "brokers/glob.h"
#include "brokers/options.h"
#include "brokers/url.h"

struct prefetched_file {
    char *url; /* NULL in a free slot */
    struct stream *stream;
};

/* First member of each kind of broker. */
struct broker {
    const struct broker_methods *methods;
    const struct broker_settings *settings;
    const char *pattern;
    struct arena arena; /* dies with the broker */
    const char *query;  /* with its question mark, or empty; no URL that is shown has it */
    /* Set by open(): every URL that it lists is the root and then a match of the path. */
    const char *root, *path;
    struct glob glob;         /* of the path, once it is needed */
    char *aim;                /* the pattern, if broker_aim() gave it */
    struct warnings warnings; /* of the listing */
    size_t foresight;         /* how many files are worth opening before they are asked for */
    struct prefetched_file prefetched[BROKER_PREFETCH_FILES];
};

/* The files found so far, in any order. */
struct broker_listing {
    struct arena *arena;
    struct file_entries *files;
    size_t text_bytes; /* of their URLs and versions */
};

/* How CREATE RESOURCE describes a store, and how far a user who was granted it may go. */
struct broker_resource {
    const char *type;
    /* Any pattern that open() takes with these properties. Nothing is read from it. */
    const char *(*sample_pattern)(const struct properties *resource);
    /* The access rule: whether the pattern is sure to name no host but the resource's own. */
    bool (*stays_at_endpoint)(const struct properties *resource, struct text pattern);
    const char *allowed_patterns; /* the rule in words, to follow "Write" in a hint */
};

struct broker_methods {
    const char *const *schemes; /* ends with NULL */
    /* Optional: whether the properties make it the broker of a URL with another scheme, or none. */
    bool (*claims)(const struct url *url, const struct properties *properties);
    /* NULL if only administrators may use it. */
    const struct broker_resource *resource;
    const struct object_methods *objects; /* of a store that builds on brokers/objects */
    bool is_local;                        /* its files are this machine's own */
    bool has_queries;                     /* the query of a URL helps to say which file is meant */
    size_t size;                          /* of its struct, which starts zeroed */
    /* Optional: broker_shown_url() for its own schemes, if that is not just host and path. */
    const char *(*shown_url)(struct arena *arena, const struct url *url);
    bool (*open)(struct broker *broker, struct lade_error *err);
    /* Finding nothing is no failure here. It may find a file twice. */
    bool (*list)(struct broker *broker, struct broker_listing *listing, struct lade_error *err);
    /* Optional: adds a hint to the error that nothing matched. */
    void (*hint)(struct broker *broker, struct lade_error *err);
    bool (*read)(struct broker *broker, const struct file_entry *file, struct stream **out,
                 struct lade_error *err);
    /* Optional. */
    bool (*sees_writing)(struct broker *broker, const struct file_entry *file);
    /* Optional. */
    bool (*create)(struct broker *broker, bool only_if_absent, struct output **out,
                   struct lade_error *err);
    /*
     * Optional, both or neither. They touch a listed file only if it is still that version, and
     * else fail by error_file_changed(), or with ERROR_NOT_FOUND if it is gone. `to` is a plain URL
     * that starts with the root, whose folders are made. If a file is there, the move fails with
     * ERROR_EXISTS. A move that is cut short may leave both files, but never neither. S3 and Azure
     * know their own copy again, so there the same move can be run once more to finish.
     */
    bool (*remove_version)(struct broker *broker, const struct file_entry *file,
                           struct lade_error *err);
    bool (*move_version)(struct broker *broker, const struct file_entry *file, const char *to,
                         struct lade_error *err);
    /* Only a store that can hold tables has the first two. The third is optional. */
    bool (*list_folders)(struct broker *broker, struct arena *arena, struct names *out,
                         struct lade_error *err);
    bool (*remove)(struct broker *broker, struct lade_error *err);
    bool (*check_exclusive)(struct broker *broker, struct text content, struct lade_error *err);
    /* Optional. It is also called when open has failed. */
    void (*close)(struct broker *broker);
};

extern const struct broker_methods local_broker, s3_broker, hdfs_broker, http_broker;
extern const struct broker_methods azure_broker, sftp_broker;

bool broker_scheme_is_for(struct text scheme, const struct broker_methods *methods);
/* Whether a broker of the same kind would open the URL, with the same properties. */
bool broker_would_open(const struct broker *broker, const struct url *url);
/* The absolute form of a local path that a property names. NULL stays NULL. */
const char *broker_local_path(struct broker *broker, const char *path);

/* Copies the entry. Fails past the limit on files. */
bool broker_listing_add(struct broker_listing *listing, struct file_entry file,
                        struct lade_error *err);
/* Fails once a store has filled that much memory with names, as one that pages for ever does. */
bool broker_check_listing_size(size_t bytes, struct lade_error *err);
/* These return false. */
bool error_file_changed(struct lade_error *err, const char *url);
bool error_file_gone(struct lade_error *err, const char *url);
bool error_file_exists(struct lade_error *err, const char *url);
#endif
