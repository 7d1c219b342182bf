/* lade's types and the server's. */
#ifndef LADE_POSTGRES_TYPES_H
#define LADE_POSTGRES_TYPES_H
#include "targets/postgres/postgres.h"
#include "targets/postgres/schema.h"
#include "targets/sql/dialect.h"

/* A modifier counts the header of a value of variable length. */
#define MODIFIER_BIAS 4
/* The server counts from 2000-01-01. */
#define EPOCH_DAYS 10957

#define FIRST_CUSTOM_OID "16384"

/* Those that lade treats in a way of their own, by the numbers that the server fixes for them. */
enum pg_type {
    PG_OTHER = 0,
    PG_BOOL = 16,
    PG_BYTEA = 17,
    PG_CHAR = 18,
    PG_NAME = 19,
    PG_INT8 = 20,
    PG_INT2 = 21,
    PG_INT4 = 23,
    PG_TEXT = 25,
    PG_JSON = 114,
    PG_BOX = 603,
    PG_FLOAT4 = 700,
    PG_FLOAT8 = 701,
    PG_MONEY = 790,
    PG_INET = 869,
    PG_BPCHAR = 1042,
    PG_VARCHAR = 1043,
    PG_DATE = 1082,
    PG_TIME = 1083,
    PG_TIMESTAMP = 1114,
    PG_TIMESTAMPTZ = 1184,
    PG_INTERVAL = 1186,
    PG_TIMETZ = 1266,
    PG_NUMERIC = 1700,
    PG_JSONB = 3802,
};

/* A column as the server has it. */
struct pg_column {
    const char *name, *declared;
    Oid base;    /* beneath any domains and the array; PG_TEXT for an enum */
    Oid element; /* of an array, else 0 */
    int modifier;
    bool not_null, has_default, is_generated;
    bool is_custom;                   /* its type does not come with the server */
    const struct custom_type *custom; /* that type, in a table that has been described */
};

struct pg_columns {
    struct pg_column *items;
    size_t count;
};

/* What stands between the elements in the text of an array. */
static inline char array_delimiter(const struct pg_column *column)
{
    return column && column->base == PG_BOX ? ';' : ',';
}

/* The blanks of json, and any number of zeros after the point. */
static inline bool keeps_spelling(const struct pg_column *column)
{
    return !column->element &&
           (column->base == PG_JSON || (column->base == PG_NUMERIC && column->modifier < 0));
}

/* Refuses a name that the server would cut. */
bool check_name(const char *name, struct lade_error *err);
/* For a table that lade creates, spelt as the server prints it. */
const char *declaration_of(const struct type *type, struct arena *arena);
/* The same for a column, which may ask for a type of the server's own. */
const char *declaration_of_column(const struct column_def *column, struct arena *arena);
/* SQL for the text by which a tombstone names the value, whatever the server's zone is. */
const char *key_text_sql(const struct type *type, const char *value, struct arena *arena);
/* For one that it did not. A type that lade lacks is text, which the server converts. */
const struct type *type_of_column(const struct pg_column *column, struct arena *arena);

/* Whether the step is a RETYPE that takes the server's ALTER ... TYPE. */
bool retype_redeclares(const struct column_change *step, struct arena *arena);

/* tables.c */
extern const struct sql_dialect postgres_dialect;
/* What follows the name of a column that lade makes. */
const char *column_definition(const struct column_def *column, struct arena *arena);

/* catalog.c. By their order in the table. */
bool list_columns(struct schema *schema, const char *table, struct arena *arena,
                  struct pg_columns *out, struct lade_error *err);
/* Fails if another program has taken it away. */
bool find_column(const struct pg_columns *columns, const struct table_def *table, size_t index,
                 const struct pg_column **out, struct lade_error *err);
#endif
