/* An Avro schema, parsed from its JSON. */
#ifndef LADE_AVRO_SCHEMA_H
#define LADE_AVRO_SCHEMA_H
#include "base/arena.h"
#include "base/error.h"

enum avro_kind {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_STRING,
    AVRO_RECORD,
    AVRO_ENUM,
    AVRO_FIXED,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_UNION,
};

/* The logical types whose values need work of their own. For the others, their format says all. */
enum avro_conversion {
    AVRO_AS_STORED,
    AVRO_DECIMAL,
    AVRO_LONG_DECIMAL, /* of more digits than a DECIMAL has */
    AVRO_BIG_DECIMAL,
    AVRO_TIME,
    AVRO_DURATION,
};

struct avro_member {
    const char *name; /* of a record's field */
    const struct avro_type *type;
};

struct avro_type {
    enum avro_kind kind;
    enum avro_conversion conversion;
    /* Its own name without the namespace; else that of its logical type, or of its kind. */
    const char *name;
    const char *full_name; /* of a record, an enum or a fixed */
    const char *format;    /* Arrow's, unless it has members or is a duration */
    size_t size;           /* of a fixed */
    int scale;             /* of a decimal or a time: the digits after the point */
    /* A record's fields, a union's branches, or the one type of an array's or a map's values. */
    struct {
        struct avro_member *items;
        size_t count;
    } members;
    struct {
        struct text *items;
        size_t count;
    } symbols;
    /* Of a union: its null branch or NOT_FOUND, and how many others it has. */
    size_t null_branch, other_branches;

    /* These hold for the type with every name in it written out. */
    bool is_empty;                     /* its values take no bytes */
    const struct avro_type *recursion; /* a record within it that holds itself, or NULL */
    /* `path_bytes` is the length of the paths to all its parts. The sums stop at UINT32_MAX. */
    uint64_t depth, parts, path_bytes;
};

/* A logical type that is unknown or invalid is passed over, as the specification asks. */
bool avro_schema_parse(struct text json, struct arena *arena, const struct avro_type **out,
                       struct lade_error *err);
/* Those of its type, with its own name before each path. */
uint64_t avro_path_bytes(const struct avro_member *member);
#endif
