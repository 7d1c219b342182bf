/*
 * What S3 and Azure have in common: whole objects under flat keys, which are listed in pages by
 * prefix and delimiter, and are moved by a copy. A key is what follows the broker's root.
 */
#ifndef LADE_OBJECTS_H
#define LADE_OBJECTS_H
#include "brokers/methods.h"

/* Four times what the stores allow. Matching a key costs the square of its length. */
#define MAX_KEY_BYTES 4096
/* The headers that describe an object's content. */
#define CONTENT_HEADERS                                                                            \
    "Content-Type", "Content-Encoding", "Content-Language", "Content-Disposition", "Cache-Control"

enum object_state {
    OBJECT_ABSENT,
    OBJECT_WHOLE,
    OBJECT_FOLDER,   /* in a page, a common prefix with its last slash */
    OBJECT_ARRIVING, /* the store is still copying it there */
    OBJECT_BROKEN,   /* the store has given up copying it there */
};

struct object {
    enum object_state state;
    const char *key;
    uint64_t size;
    const char *version; /* NULL if a page leaves it out */
    int64_t written_at;  /* as in a file_entry */
    /* Only find() gives these. */
    const char *mark;          /* that of the upload which made it, or NULL */
    struct properties headers; /* with which an upload gets the same type and metadata */
};

struct page_cursor {
    const char *text; /* NULL for none */
    bool is_key;      /* and no token of the store's */
};

struct page_query {
    const char *prefix;
    bool is_shallow; /* it stops at the next slash */
    struct page_cursor cursor;
};

struct object_page {
    struct object *items;
    size_t count;
    bool has_more;
    struct page_cursor next;
};

/* The first two need an empty arena, which then holds their result, or what is left of a failure.
 */
struct object_methods {
    bool (*list_page)(struct broker *broker, const struct page_query *query, struct arena *arena,
                      struct object_page *out, struct lade_error *err);
    /* It needs no right to list. It is no failure if the object is absent. */
    bool (*find)(struct broker *broker, const char *key, struct arena *arena, struct object *out,
                 struct lade_error *err);
    /*
     * Copies that version of the source to a new object with that mark, or fails with ERROR_EXISTS.
     * The copy may still be arriving.
     */
    bool (*copy)(struct broker *broker, const struct object *source, const char *key,
                 const char *mark, struct lade_error *err);
};

const char *object_url(const struct broker *broker, const char *key, struct arena *arena);
/* The ETag that a version stands for. It may be NULL, and then gives one that matches nothing. */
const char *object_tag(struct arena *arena, const char *version);

/* list.c. The first three are methods of the broker. */
bool objects_list(struct broker *broker, struct broker_listing *listing, struct lade_error *err);
void objects_hint(struct broker *broker, struct lade_error *err);
bool objects_list_folders(struct broker *broker, struct arena *arena, struct names *out,
                          struct lade_error *err);

/* move.c. The first is a method of the broker. */
bool objects_move_version(struct broker *broker, const struct file_entry *file, const char *to,
                          struct lade_error *err);
/* Fails as remove_version() does, unless the file is still that version. */
bool objects_check_version(struct broker *broker, const struct file_entry *file,
                           struct lade_error *err);
/* Reads the source and commits it to the output, where the store cannot copy by itself. */
bool objects_copy_through(struct broker *broker, const struct object *source, struct output *output,
                          struct lade_error *err);
#endif
