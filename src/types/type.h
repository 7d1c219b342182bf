/* The types of values. A type is immutable, and lives in an arena or for ever. */
#ifndef LADE_TYPE_H
#define LADE_TYPE_H
#include <stdint.h>

#include "base/buffer.h"

/* The comments name the layout of the kinds below them. */
enum type_kind {
    /* LAYOUT_INTEGER */
    TYPE_NULL, /* of the literal NULL */
    TYPE_BOOLEAN,
    TYPE_TINYINT,
    TYPE_SMALLINT,
    TYPE_INT,
    TYPE_BIGINT,
    /* LAYOUT_WIDE */
    TYPE_LARGEINT,
    TYPE_DECIMAL, /* in units of its scale */
    /* LAYOUT_NUMBER */
    TYPE_NUMBER, /* 38 digits wherever the point is; no column that lade creates has it */
    /* LAYOUT_REAL */
    TYPE_FLOAT, /* a double that a float can hold */
    TYPE_DOUBLE,
    /* LAYOUT_INTEGER */
    TYPE_DATE,        /* days since 1970-01-01 */
    TYPE_DATETIME,    /* microseconds since 1970-01-01 00:00 on the wall clock */
    TYPE_TIMESTAMPTZ, /* an instant: the same in UTC */
    /* LAYOUT_TEXT */
    TYPE_CHAR,
    TYPE_VARCHAR,
    TYPE_STRING,
    TYPE_JSON, /* valid and compact, as is VARIANT */
    TYPE_VARIANT,
    TYPE_VARBINARY, /* any bytes */
    /* LAYOUT_INTEGER, and LAYOUT_WIDE holding the bits of an unsigned number */
    TYPE_IPV4,
    TYPE_IPV6,
    /* LAYOUT_LIST */
    TYPE_ARRAY,
    TYPE_MAP,    /* keys and values alternate */
    TYPE_STRUCT, /* one item for each member */
};

/* Which member of struct value holds a type's values, and so what a column is an array of. */
enum layout { LAYOUT_INTEGER, LAYOUT_WIDE, LAYOUT_NUMBER, LAYOUT_REAL, LAYOUT_TEXT, LAYOUT_LIST };

#define MAX_DECIMAL_DIGITS 38
#define MAX_DATETIME_SCALE 6

/*
 * How an instant or bytes turn into a string. Those of typed files and of foreign tables each have
 * a form of their own, which job files and the strings in existing tables depend on.
 */
enum text_form {
    /* An instant is as it prints. Bytes are themselves if they are UTF-8, and else as they print.
     */
    TEXT_FORM_USUAL,
    /*
     * An instant is in UTC with a Z, and to a function of text it is a wall clock's reading. Bytes
     * may be a string that was not marked as one, so UTF-8 is cut between its characters.
     */
    TEXT_FORM_FOREIGN,
    TEXT_FORM_WALL, /* what a function makes of a foreign instant is always a wall clock's reading
                     */
    TEXT_FORM_HEX,  /* bytes are always as they print, like PostgreSQL's bytea */
};

struct field {
    const char *name;
    const struct type *type;
};

struct fields {
    struct field *items;
    size_t count;
};

struct type {
    enum type_kind kind;
    /* DECIMAL. A NUMBER that has it stands for that DECIMAL, but keeps more digits. */
    int precision;
    int scale;                /* DECIMAL, DATETIME, TIMESTAMPTZ: digits after the point */
    size_t length;            /* CHAR, VARCHAR, VARBINARY: in bytes; 0 for a bare VARBINARY */
    enum text_form text_form; /* TIMESTAMPTZ, VARBINARY. type_equal() ignores it */
    struct fields members;    /* ARRAY: the element; MAP: key, value; STRUCT: its named fields */
};

/* The kind as SQL means it when written bare: DECIMAL(38,9), DATETIME(0), VARCHAR(65533). */
const struct type *type_of(enum type_kind kind);
const struct type *type_decimal(struct arena *arena, int precision, int scale);
/* The NUMBER that stands for this DECIMAL, and keeps the digits past its scale. */
const struct type *type_unrounded(struct arena *arena, const struct type *decimal);
const struct type *type_datetime(int scale);
const struct type *type_timestamptz(int scale, enum text_form form);
const struct type *type_varbinary(enum text_form form);
/* For a time that is computed from `like`: a TIMESTAMPTZ if that is one, and else a DATETIME. */
const struct type *type_time_like(const struct type *like, int scale);
const struct type *type_array(struct arena *arena, const struct type *element);
const struct type *type_copy(const struct type *type, struct arena *arena);

/* The digits before the point that an integer or a decimal can need. */
int whole_digits(const struct type *type);
bool type_equal(const struct type *a, const struct type *b);
/* As CREATE TABLE spells it. */
void type_print(struct buffer *out, const struct type *type);
const char *type_name(struct arena *arena, const struct type *type);

static inline enum layout type_layout(const struct type *type)
{
    /* The rest are LAYOUT_INTEGER. */
    static const uint8_t layouts[] = {
        [TYPE_LARGEINT] = LAYOUT_WIDE, [TYPE_DECIMAL] = LAYOUT_WIDE, [TYPE_NUMBER] = LAYOUT_NUMBER,
        [TYPE_FLOAT] = LAYOUT_REAL,    [TYPE_DOUBLE] = LAYOUT_REAL,  [TYPE_CHAR] = LAYOUT_TEXT,
        [TYPE_VARCHAR] = LAYOUT_TEXT,  [TYPE_STRING] = LAYOUT_TEXT,  [TYPE_JSON] = LAYOUT_TEXT,
        [TYPE_VARIANT] = LAYOUT_TEXT,  [TYPE_IPV6] = LAYOUT_WIDE,    [TYPE_ARRAY] = LAYOUT_LIST,
        [TYPE_MAP] = LAYOUT_LIST,      [TYPE_STRUCT] = LAYOUT_LIST,  [TYPE_VARBINARY] = LAYOUT_TEXT,
    };

    return (enum layout)layouts[type->kind];
}

/* The type of the item at this index of an ARRAY, MAP or STRUCT value. */
static inline const struct type *type_of_item(const struct type *type, size_t index)
{
    return type->members.items[type->kind == TYPE_STRUCT ? index : index & (type->kind == TYPE_MAP)]
        .type;
}

static inline bool type_is_integer(const struct type *type)
{
    return type->kind >= TYPE_TINYINT && type->kind <= TYPE_LARGEINT;
}

/* A DECIMAL, or a NUMBER that stands for one. */
static inline bool type_is_decimal(const struct type *type)
{
    return type->kind == TYPE_DECIMAL || (type->kind == TYPE_NUMBER && type->precision);
}

static inline bool type_is_real(const struct type *type)
{
    return type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE;
}

/* BOOLEAN counts, as 0 and 1. */
static inline bool type_is_numeric(const struct type *type)
{
    return type->kind >= TYPE_BOOLEAN && type->kind <= TYPE_DOUBLE;
}

static inline bool type_is_temporal(const struct type *type)
{
    return type->kind >= TYPE_DATE && type->kind <= TYPE_TIMESTAMPTZ;
}

static inline bool type_has_time(const struct type *type)
{
    return type->kind == TYPE_DATETIME || type->kind == TYPE_TIMESTAMPTZ;
}

static inline bool type_is_instant(const struct type *type)
{
    return type->kind == TYPE_TIMESTAMPTZ;
}

static inline bool type_is_binary(const struct type *type)
{
    return type->kind == TYPE_VARBINARY;
}

static inline bool type_is_string(const struct type *type)
{
    return type->kind >= TYPE_CHAR && type->kind <= TYPE_STRING;
}

static inline bool type_is_json(const struct type *type)
{
    return type->kind == TYPE_JSON || type->kind == TYPE_VARIANT;
}

static inline bool type_is_nested(const struct type *type)
{
    return type->kind >= TYPE_ARRAY;
}
#endif
