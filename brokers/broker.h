/* A broker finds, reads and creates the files of one kind of store. */
#ifndef LADE_BROKER_H
#define LADE_BROKER_H
#include "base/cancel.h"
#include "base/names.h"
#include "base/properties.h"
#include "base/stream.h"
#include "base/warnings.h"

#define SIZE_UNKNOWN UINT64_MAX
#define BROKER_PREFETCH_FILES 8

struct file_entry {
    const char *url;     /* absolute, fit to be shown, and a plain path if local */
    uint64_t size;       /* or SIZE_UNKNOWN */
    const char *version; /* changes when the file does; NULL if the store cannot tell */
    int64_t written_at;  /* when it was last written to; 0 in a store where files appear whole */
    int64_t
        touched_at; /* a time of change that no writer can set back, as it can the version; or 0 */
};

struct file_entries {
    struct file_entry *items;
    size_t count;
};

/* It must outlive the broker. */
struct broker_settings {
    struct properties properties; /* of the WITH clause or the resource */
    const char *folder;           /* absolute: where relative local paths start */
    const struct cancel *cancel;
};

struct broker;

/*
 * Opens the broker that the scheme of `pattern` picks, for that pattern. It checks the properties
 * and touches no network.
 */
bool broker_open(const char *pattern, const struct broker_settings *settings, struct broker **out,
                 struct lade_error *err);
/*
 * Appends the files that the pattern matches, ordered by name. If there are none it fails with
 * ERROR_NOT_FOUND, and the hint shows what is near.
 */
bool broker_list(struct broker *broker, struct arena *arena, struct file_entries *files,
                 struct lade_error *err);
/* Adds what the listing had to say, such as that a file which was named is missing. */
void broker_add_warnings(const struct broker *broker, struct warnings *to);
/*
 * The stream fails if the file is no longer the version listed, or changes while it is read. Any
 * thread may call this, one at a time, and each stream may then go to a thread of its own.
 */
bool broker_read(struct broker *broker, const struct file_entry *file, struct stream **out,
                 struct lade_error *err);
/*
 * Says that the file will be read soon, so that a small remote one is fetched meanwhile. Name the
 * next BROKER_PREFETCH_FILES files after each broker_read(); a repeat costs nothing.
 */
void broker_prefetch(struct broker *broker, const struct file_entry *file);
/* Orders files by name. It gives 0 only for one file: two may share a URL but for its query. */
int broker_compare_files(const struct broker *a, const struct file_entry *a_file,
                         const struct broker *b, const struct file_entry *b_file);
/* The query of its URL, or an empty string. It may be secret. */
const char *broker_query(const struct broker *broker);
/* What follows the bucket or the starting folder in one of its URLs. It borrows from the URL. */
const char *broker_key(const struct broker *broker, const char *url);
/* Whether the pattern would match a file with this URL, were there one. */
bool broker_would_match(struct broker *broker, const char *url);
/* Whether the file is seen to be open for writing, or to have changed since it was listed. */
bool broker_sees_writing(struct broker *broker, const struct file_entry *file);
/* Fails for a store that lade only reads. */
bool broker_check_writable(struct broker *broker, struct lade_error *err);
/* Takes the pattern as a plain name. With `only_if_absent`, the commit may give ERROR_EXISTS. */
bool broker_create(struct broker *broker, bool only_if_absent, struct output **out,
                   struct lade_error *err);

/* What each URL that it lists starts with, up to the last slash before a wildcard. */
struct text broker_fixed_folder(const struct broker *broker, struct arena *arena);
/* Fails for a store whose files cannot be moved or removed. */
bool broker_check_can_put_away(struct broker *broker, struct lade_error *err);
/* A folder in its own store, spelt as its listed URLs are, with a slash at the end. */
bool broker_find_folder(struct broker *broker, const char *folder, struct arena *arena,
                        const char **out, struct lade_error *err);
/* Whether its store has that version at a plain URL that starts with its root. */
bool broker_finds_version(struct broker *broker, const char *url, const char *version);
/* As the methods of these names in brokers/methods.h. */
bool broker_remove_version(struct broker *broker, const struct file_entry *file,
                           struct lade_error *err);
bool broker_move_version(struct broker *broker, const struct file_entry *file, const char *to,
                         struct lade_error *err);

/*
 * The rest is for a store that lade keeps tables in, on this machine, in S3 or in Azure. This gives
 * the broker another pattern, a URL in the same bucket. What it has open goes on as before.
 */
void broker_aim(struct broker *broker, const char *pattern);
/* Takes the pattern as a folder, with its last slash. Appends the folders in it, in any order. */
bool broker_list_folders(struct broker *broker, struct arena *arena, struct names *out,
                         struct lade_error *err);
/* Takes the pattern as a plain name. It is no failure if there is no such file. */
bool broker_remove(struct broker *broker, struct lade_error *err);
/*
 * Fails if the store would let two writers both create a file only if absent. The pattern names a
 * file that exists, and that such a store gives the content again.
 */
bool broker_check_exclusive(struct broker *broker, struct text content, struct lade_error *err);

/* Its streams and outputs must be closed first. */
void broker_close(struct broker *broker);

/* Whether broker_open() would pick this machine's own files. */
bool broker_is_local(const char *pattern, const struct properties *properties);
/* Whether two files with this listed URL may differ by broker_query(). */
bool broker_has_queries(const char *url);

/* Appends each "type" of resource that a broker takes. */
void broker_list_resource_types(struct arena *arena, struct names *out);
/* Checks the properties of a resource, whose "type" is one of those. */
bool broker_check_resource(const struct properties *resource, struct lade_error *err);
/* Whether the pattern keeps to the resource's own endpoint. False for any other type of resource.
 */
bool broker_stays_at_endpoint(const struct properties *resource, const char *pattern);
/* Sets a hint that says which patterns do. Returns false. */
bool broker_hint_allowed_patterns(struct lade_error *err);

/* The pattern or URL without what may be secret: a password, a signed query. */
const char *broker_shown_url(struct arena *arena, const char *url);
#endif
