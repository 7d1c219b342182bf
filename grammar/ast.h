/*
 * Statements as they were written; what they mean is the planner's job. Nodes die with the
 * script's arena. A part that was left out is NULL, zero or an empty list.
 */
#ifndef LADE_AST_H
#define LADE_AST_H
#include "types/table.h"

enum ast_kind {
    AST_NULL,
    AST_BOOLEAN, /* text: "1" or "0" */
    AST_NUMBER,  /* text: as written, with the sign of a negative literal */
    AST_STRING,  /* text: unescaped, variables expanded. DATE '...' is a CAST of one */
    AST_COLUMN,  /* [[database.]table.]name */
    AST_STAR,    /* [[database.]table.]* in a select list, or in count(*) */
    AST_DEFAULT, /* in VALUES */
    /*
     * [database.]name(args), with the name in lower case. Operators are calls too, named by their
     * symbol: + - * / % div ^ & | ~ = <=> != < <= > >= not and or xor like regexp in between. With
     * one argument "-" negates. NOT LIKE, NOT IN and so on are `not` around the call.
     * IS NULL is isnull(x), IS TRUE is istrue(x), IS FALSE is isfalse(x), x[i] is element_at(x, i),
     * [a, b] is array(a, b), {k: v} is map(k, v), extract(unit FROM t) is unit(t), and a bare
     * CURRENT_DATE or CURRENT_TIMESTAMP is a call without arguments. The unit that
     * timestampdiff() and timestampadd() take first is an AST_STRING.
     */
    AST_CALL,
    AST_CAST,     /* args[0] as `type` */
    AST_CASE,     /* [subject,] then WHEN and THEN in pairs, then the ELSE, AST_NULL if left out */
    AST_INTERVAL, /* args[0] of the unit `name`, in lower case */
    AST_VARIABLE, /* name: in lower case, "@@x" or a call about the session, such as "user()" */
    /*
     * These three have a `select`. Its text, in parentheses and on one line, is their `text`, and
     * without secrets their `name`. Unless it has a secret, those are the same bytes.
     */
    AST_SUBQUERY,
    AST_EXISTS,
    AST_IN_SUBQUERY, /* args[0] IN (SELECT ...) */
};

struct ast_exprs {
    const struct ast_expr **items;
    size_t count;
};

struct ast_expr {
    enum ast_kind kind;
    struct location at;
    unsigned depth; /* never more than MAX_NESTING */
    struct text text;
    const char *database, *table, *name;
    struct ast_exprs args;
    const struct type *type;
    bool distinct;    /* count(DISTINCT x) */
    bool has_subject; /* CASE x WHEN */
    const struct ast_select *select;
};

/* [database.]name. A database of a catalog is called "catalog.database". */
struct ast_name {
    const char *database, *name;
    struct location at;
};

/* name = value. In a load's column list, a source field has no value. */
struct ast_assignment {
    const char *name;
    const struct ast_expr *value;
    struct location at;
};

struct ast_assignments {
    struct ast_assignment *items;
    size_t count;
};

struct ast_partitions {
    struct names names;
    bool temporary;
    bool automatic; /* PARTITION (*) */
};

/* CHECK condition, or ASSERT condition [COMMENT 'text'] */
struct ast_assertion {
    const struct ast_expr *condition;
    const char *shown; /* the condition as it was written, on one line and without secrets */
    const char *comment;
    struct location at;
};

struct ast_assertions {
    struct ast_assertion *items;
    size_t count;
};

/* One DATA INFILE clause. */
struct ast_data {
    struct location at;
    enum load_mode { LOAD_APPEND, LOAD_MERGE, LOAD_DELETE } mode;
    struct names paths;
    bool negative;
    struct ast_name table;
    struct ast_partitions partitions;
    struct text column_separator, line_delimiter; /* `bytes` is NULL if left out */
    const char *format, *compression;
    struct ast_assignments columns;
    struct names path_columns;
    struct ast_assignments set;
    const struct ast_expr *preceding_filter, *where, *delete_on;
    struct ast_assertions checks, assertions;
    const char *order_by;
    struct properties properties; /* with those of FORMAT AS "csv" (...), as they were spelt */
};

struct ast_storage {
    struct location at;
    enum { STORAGE_NONE, STORAGE_S3, STORAGE_HDFS, STORAGE_BROKER, STORAGE_RESOURCE } kind;
    const char *name;
    struct properties properties;
};

/* LOAD LABEL, or LOAD DATA, which has no label. IGNORE n LINES is the data's "skip_lines". */
struct ast_load {
    struct ast_name label;
    struct {
        struct ast_data *items;
        size_t count;
    } data;
    struct ast_storage storage;
    struct properties properties;
    const char *comment;
    bool is_local; /* LOAD DATA LOCAL */
};

/* LATERAL VIEW call alias AS column */
struct ast_lateral_view {
    const struct ast_expr *call;
    const char *alias, *column;
};

/* A table, a table function or a subquery, and how it joins the ones before it. */
struct ast_from {
    struct ast_name table;
    const char *function; /* in lower case */
    struct properties arguments;
    const struct ast_select *subquery;
    struct ast_partitions partitions;
    const char *alias;
    enum join_kind { JOIN_CROSS, JOIN_INNER, JOIN_LEFT, JOIN_RIGHT, JOIN_FULL } join;
    const struct ast_expr *on;
    struct names using_columns;
    struct {
        struct ast_lateral_view *items;
        size_t count;
    } views;
    struct location at;
    const struct table_def *read_as; /* optional, and never parsed: stands for the table's own */
};

struct ast_result {
    const struct ast_expr *value;
    const char *alias;
    struct text written; /* names the column when there is no alias */
};

struct ast_order {
    const struct ast_expr *value;
    bool descending;
    bool nulls_first; /* as written, else true exactly when ascending */
};

/* name (columns) AS (query), in a WITH. */
struct ast_named_query {
    const char *name;
    struct names columns;
    const struct ast_select *query;
    struct location at;
};

struct ast_with {
    struct ast_named_query *items;
    size_t count;
};

/* A query, and how it combines with the result of all operands before it. */
struct ast_operand {
    const struct ast_select *query;
    enum set_operator { SET_UNION_ALL, SET_UNION, SET_EXCEPT, SET_INTERSECT } how;
    struct location at;
};

/* A compound query has `operands` in the place of FROM, and selects `*` from them. */
struct ast_select {
    struct location at;
    bool distinct;
    struct {
        struct ast_result *items;
        size_t count;
    } results;
    struct {
        struct ast_from *items;
        size_t count;
    } from;
    const struct ast_expr *where;
    struct ast_exprs group_by;
    const struct ast_expr *having;
    struct {
        struct ast_order *items;
        size_t count;
    } order_by;
    bool has_limit;
    uint64_t limit, offset;
    struct ast_with with;
    struct {
        struct ast_operand *items;
        size_t count;
    } operands;
};

/* INTO OUTFILE "path" FORMAT AS csv PROPERTIES (...) */
struct ast_outfile {
    const char *path, *format;
    struct properties properties;
};

/* What follows VALUES, which has been checked. grammar/rows.h gives the trees. */
struct ast_rows {
    struct text written;
    struct location at;
    size_t count;
    const struct script_variables *variables; /* or NULL */
};

struct ast_insert {
    bool overwrite;
    struct ast_partitions partitions;
    const char *label;
    struct names columns;
    const struct ast_select *query;
    struct ast_rows rows;
};

struct ast_alteration {
    enum {
        ALTER_ADD_COLUMN, /* one for each column of ADD COLUMN (a, b) */
        ALTER_DROP_COLUMN,
        ALTER_MODIFY_COLUMN,
        ALTER_RENAME_COLUMN,
        ALTER_ORDER_BY,
        ALTER_ADD_PARTITION,
        ALTER_DROP_PARTITION,
    } kind;
    struct location at;
    struct column_def column;
    bool first;
    const char *after;
    const char *name, *new_name;
    struct names order;
    struct partition_def partition;
    bool if_exists;
};

struct ast_alterations {
    struct ast_alteration *items;
    size_t count;
};

/* An alias function has a body; a native one has a result type and properties. */
struct ast_function {
    bool global;
    struct fields parameters; /* the names are NULL except in an alias function */
    const struct ast_expr *body;
    const struct type *result;
};

/* The statement's name is the destination. */
struct ast_sync {
    struct ast_name source;
    struct names columns;
    struct ast_assignments set;
    const struct ast_expr *where, *delete_on;
    struct ast_name by;
    bool is_database; /* SYNC DATABASE: both names are those of databases, in their `name` */
};

/* FROM type (source) TO DATABASE database (target) */
struct ast_mirror {
    const char *type;
    struct properties source, target;
    struct ast_name database;
};

/* Times are as written; CURRENT_TIMESTAMP is the empty string. */
struct ast_job {
    bool has_schedule;
    struct location schedule_at;
    struct names parents; /* of AFTER JOB */
    int64_t every;
    const char *unit, *cron, *zone;
    const char *starts, *ends; /* AT is a start alone. Also the range of RUN JOB */
    const char *comment;
    struct {
        struct statement *items;
        size_t count;
    } steps;
    const struct statement *body; /* the first step */
    struct text written;          /* the steps, with their variables as they are */
    struct text shown;            /* the same without secrets, and with any BEGIN and END */
    int64_t task;                 /* of CANCEL TASK, or the one that RUN JOB is to make up */
    bool is_new_run;   /* never parsed: RUN JOB must not repeat a run of the same second */
    bool is_streaming; /* then it has no schedule, and a body or else a mirror */
    struct ast_mirror mirror;
};

/* The statement's name is the user's. */
struct ast_account {
    const char *host, *password;
    struct names privileges;
    struct ast_name object; /* NULL stands for "*" */
    bool is_resource;
};

/* The comments name the members of struct statement that each kind uses. */
enum statement_kind {
    STATEMENT_LOAD,               /* load, explain */
    STATEMENT_LOAD_DATA,          /* load, explain */
    STATEMENT_INSERT,             /* name, insert, explain */
    STATEMENT_SYNC,               /* name, sync, properties, explain */
    STATEMENT_DELETE,             /* name, partitions, where */
    STATEMENT_SELECT,             /* select, outfile */
    STATEMENT_CREATE_DATABASE,    /* name, optional, properties */
    STATEMENT_ALTER_DATABASE,     /* name, properties */
    STATEMENT_DROP_DATABASE,      /* name, optional, force */
    STATEMENT_USE,                /* name */
    STATEMENT_CREATE_TABLE,       /* name, optional, and table, like, or select with table */
    STATEMENT_ALTER_TABLE,        /* name, alterations */
    STATEMENT_DROP_TABLE,         /* name, optional */
    STATEMENT_VACUUM,             /* name, properties: RETAIN */
    STATEMENT_TRUNCATE_TABLE,     /* name, partitions */
    STATEMENT_DESCRIBE,           /* name, pattern, all: FULL */
    STATEMENT_DESCRIBE_FUNCTION,  /* name, properties */
    STATEMENT_SHOW_DATABASES,     /* name: of a catalog; pattern */
    STATEMENT_SHOW_TABLES,        /* name.database, pattern, all: FULL */
    STATEMENT_SHOW_CREATE_TABLE,  /* name */
    STATEMENT_SHOW_PARTITIONS,    /* name */
    STATEMENT_CREATE_RESOURCE,    /* name, optional, properties */
    STATEMENT_ALTER_RESOURCE,     /* name, properties */
    STATEMENT_DROP_RESOURCE,      /* name, optional */
    STATEMENT_SHOW_RESOURCES,     /* pattern */
    STATEMENT_CREATE_FUNCTION,    /* name, optional, function, properties */
    STATEMENT_DROP_FUNCTION,      /* name, optional, function */
    STATEMENT_SHOW_FUNCTIONS,     /* name.database, function.global, builtin, pattern */
    STATEMENT_SET,                /* variables, global */
    STATEMENT_SHOW_VARIABLES,     /* pattern, global */
    STATEMENT_SHOW_LOAD,          /* name.database, and a select with no results or tables */
    STATEMENT_SHOW_LOAD_WARNINGS, /* the same */
    STATEMENT_SHOW_CREATE_LOAD,   /* name */
    STATEMENT_CANCEL_LOAD,        /* name.database, select as above, force */
    STATEMENT_CLEAN_LABEL,        /* name */
    STATEMENT_SHOW_LOADED_FILES,  /* name, pattern */
    STATEMENT_MARK_FILES,         /* name, files, load.storage */
    STATEMENT_FORGET_FILES,       /* the same */
    STATEMENT_CREATE_JOB,         /* name, optional, job, properties, explain */
    STATEMENT_ALTER_JOB,          /* name, job, properties */
    STATEMENT_SHOW_CREATE_JOB,    /* name */
    STATEMENT_PAUSE_JOB,          /* name */
    STATEMENT_RESUME_JOB,         /* name */
    STATEMENT_DROP_JOB,           /* name, optional, force */
    STATEMENT_RUN_JOB,            /* name, job */
    STATEMENT_CANCEL_TASK,        /* name, job */
    STATEMENT_SHOW_STREAM_LOAD,   /* as SHOW LOAD */
    STATEMENT_CREATE_USER,        /* name, optional, account */
    STATEMENT_ALTER_USER,         /* the same; without a name it is the session's */
    STATEMENT_DROP_USER,          /* name, optional, account */
    STATEMENT_GRANT,              /* name, account */
    STATEMENT_REVOKE,             /* the same */
    STATEMENT_SHOW_GRANTS,        /* name, account, all */
    STATEMENT_CREATE_ROUTINE,     /* name, load with the Kafka properties as its storage, explain */
    STATEMENT_ALTER_ROUTINE,      /* name, load */
    STATEMENT_PAUSE_ROUTINE,      /* name, or all */
    STATEMENT_RESUME_ROUTINE,     /* the same */
    STATEMENT_STOP_ROUTINE,       /* name */
    STATEMENT_SHOW_ROUTINE,       /* name, all, pattern */
    STATEMENT_SHOW_ROUTINE_TASK,  /* name */
    STATEMENT_SHOW_CREATE_ROUTINE, /* name, all */
    STATEMENT_SHOW_INDEX,          /* name */
    STATEMENT_SHOW_COLLATION,      /* pattern */
    STATEMENT_SHOW_PROCESSLIST,
    STATEMENT_BEGIN, /* insert.label */
    STATEMENT_COMMIT,
    STATEMENT_ROLLBACK,
    STATEMENT_SHOW_WARNINGS,
    STATEMENT_KILL,                 /* connection, all: not only its query */
    STATEMENT_SHOW_CREATE_DATABASE, /* name */
    STATEMENT_SHOW_CREATE_RESOURCE, /* name */
    STATEMENT_CREATE_CATALOG,       /* name, optional, properties */
    STATEMENT_ALTER_CATALOG,        /* name, properties */
    STATEMENT_DROP_CATALOG,         /* name, optional */
    STATEMENT_REFRESH_CATALOG,      /* name */
    STATEMENT_SHOW_CATALOGS,        /* pattern */
    STATEMENT_SHOW_CREATE_CATALOG,  /* name */
    STATEMENT_CALL,                 /* name, native_sql: of EXECUTE_STMT */
    STATEMENT_ASSERT,               /* assertion */
};

/* In CREATE TABLE (a, b) AS SELECT, the columns of `table` have only names. */
struct statement {
    enum statement_kind kind;
    struct location at;
    /* Its text, with the variables replaced by their values. `shown` has no secrets. */
    struct text expanded, shown;
    bool explain;
    bool optional; /* IF EXISTS or IF NOT EXISTS */
    bool replaces; /* OR REPLACE */
    bool builtin, global, force, all;
    struct ast_name name, like;
    const char *pattern;           /* of LIKE */
    const struct ast_expr *filter; /* a WHERE that SHOW has in its place */
    struct properties properties;
    struct properties templates; /* of those that have ${env:NAME}; see variables.h */
    struct ast_partitions partitions;
    struct ast_load load;
    struct ast_insert insert;
    const struct ast_expr *where;
    const struct ast_select *select;
    struct ast_outfile outfile;
    struct table_def *table;
    struct ast_alterations alterations; /* of a LOAD: what inference has found its table to need */
    struct ast_function function;
    struct ast_assignments variables;
    struct names files;
    struct ast_job job;
    struct ast_sync sync;
    struct ast_account account;
    int64_t connection;
    const char *native_sql;
    struct ast_assertion assertion;
};

struct script {
    struct statement *items;
    size_t count;
};
#endif
