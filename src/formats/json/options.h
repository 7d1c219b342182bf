/* What a statement asks of its JSON files, checked once. */
#ifndef LADE_JSON_OPTIONS_H
#define LADE_JSON_OPTIONS_H
#include "base/names.h"
#include "formats/extra_columns.h"
#include "types/json/path.h"

#define STRIP_HINT "Add \"strip_outer_array\"=\"true\" to load each element as a row."
#define WHOLE_ROW_PATHS "\"jsonpaths\"=\"[\\\"$\\\"]\""
#define NOT_AN_OBJECT ", not an object"
#define ROW_IS_ARRAY "the row is a JSON array" NOT_AN_OBJECT

/* With "explode", the field that counts the items of a record from 1. */
#define INDEX_FIELD "__INDEX__"
/* Beside the array, it says where that count starts. The rejects of items have it. */
#define FIRST_INDEX_KEY "__FIRST_INDEX__"

/* Where a row holds the value of a field. */
struct json_field {
    size_t key;            /* among the options' keys; NOT_FOUND if the path starts at the row */
    struct json_path path; /* onward from that key */
    bool is_absent;        /* jsonpaths ends before this field */
};

struct json_options {
    const struct read_request *request;
    const char *paths_text, *root_text, *explode_text; /* NULL if left out */
    const char *encoding;                              /* NULL for UTF-8 */
    struct json_path root;
    struct json_path explode; /* from the row; it ends in a key, or has no steps if left out */
    size_t index_field;       /* or NOT_FOUND */
    struct {
        struct json_path *items;
        size_t count;
    } paths;                  /* as jsonpaths lists them; those past the last field fill nothing */
    enum extra_columns extra; /* EXTRA_IGNORE if a field takes the whole row */
    bool strips_array, defaults_absent_keys, keeps_boolean_words, flattens;
    bool rows_are_objects;      /* no path can match anything else */
    bool documents_are_objects; /* nor can the root lead from anything else to a row */
    bool objects_hold_rows; /* the root leads through keys alone to the array that is stripped */
    bool root_has_index;    /* so a document must be all in sight before its array is stripped */
    struct json_field *fields;
    /* The keys of a row that any field needs, each once, in the order of json_key_find(). */
    struct {
        struct text *items;
        size_t count;
    } keys;
};

extern const char *const json_property_names[];

bool json_explodes(const struct properties *properties);
/* Before configure(): if the request explodes, it gets the field INDEX_FIELD as a BIGINT. */
void json_request_index(struct read_request *request, struct arena *arena);
/* Whether the reader fills that field of the request with the index. */
bool json_is_index_field(const struct read_request *request, size_t field);

/* As struct format has them. */
bool json_configure(const struct read_request *request, struct arena *arena, const void **out,
                    struct lade_error *err);
void json_describe(const void *options, struct buffer *out);

/* Ordered, so that the better of two matches is the greater. */
enum key_match { MATCH_NONE, MATCH_IGNORING_CASE, MATCH_EXACT };

/* Case is ignored only where keys are matched to names, not to paths. */
enum key_match json_key_find(const struct json_options *options, struct text key, size_t *index);
#endif
