/* Which files to read, and how. */
#ifndef LADE_FILE_SET_H
#define LADE_FILE_SET_H
#include "brokers/body.h"
#include "catalog/planner.h"
#include "codecs/codec.h"
#include "formats/format.h"

/* After a file's own fields and its path columns come these two. */
#define FILE_NAME_FIELD "__FILE__"
#define LINE_NUMBER_FIELD "__LINE__"
#define ORIGIN_FIELDS 2

/* A file that was loaded before, whose rejected rows another now holds corrected. */
struct original {
    const char *name;          /* as __FILE__ gave it */
    const char *url, *version; /* as the ledger has them: of the archive, for a member */
    const struct text *path_values;
};

/* Files that were listed before, perhaps by another process. */
struct file_choice {
    struct chosen_file {
        struct file_entry entry;
        const char *pattern; /* that found it, without any members */
    } * items;
    size_t count;
    struct file_share share; /* of its only file */
    uint64_t *rows;          /* optional: a query adds here the rows that it reads from each */
};

struct file_set {
    struct names patterns;
    const struct body *body; /* if set, it is the one file */
    const char *folder;
    const char *resource;      /* or NULL */
    struct properties storage; /* may hold secrets */
    /* What the statement does not name, each file's suffix picks. */
    bool codec_named, format_named;
    const struct codec *codec;
    const struct format *format; /* if not named, that of the first pattern */
    struct read_request request;
    const void *options;                  /* of `format` */
    const struct spelling *spelling;      /* or NULL */
    const struct field_rule *field_rules; /* for each field and path column; NULL if none has any */
    bool unquotes_excel_text;
    struct names path_columns;
    const char *const *path_keys; /* for each, what stands before the = of its folder */
    bool decodes_path_values;
    bool may_be_empty;
    const struct file_choice *choice; /* if set, nothing is listed */
    const struct original *original;  /* of a replay, else NULL */
};

/* Joins the WITH clause and the resource that it names, if the user may reach the patterns so. */
bool file_set_choose_storage(const struct planner *planner, const struct ast_storage *storage,
                             struct file_set *files, struct lade_error *err);
/*
 * Needs the patterns, the storage and the request, and settles the rest. `format` and `compression`
 * may be NULL. `other_properties` are the keys of the request that the caller has taken care of.
 */
bool file_set_complete(const struct planner *planner, struct file_set *files, const char *format,
                       const char *compression, const char *const *other_properties,
                       struct lade_error *err);
/* Appends a line for each aspect, for EXPLAIN. */
void file_set_describe(const struct file_set *files, struct buffer *out);

/*
 * Parts "drop.zip!/a/b.csv" into the files' pattern and that of the members, or NULL.
 * The query of an http URL stays with the files.
 */
const char *file_pattern_split(struct arena *arena, const char *pattern, const char **members);

/* Both return false. */
bool error_nested_archive(struct lade_error *err);
bool error_too_many_files(struct lade_error *err);
#endif
