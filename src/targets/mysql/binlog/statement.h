/* What a statement that was logged as text means for a reader of rows. */
#ifndef LADE_BINLOG_STATEMENT_H
#define LADE_BINLOG_STATEMENT_H
#include "targets/mysql/binlog/lexer.h"

enum query_kind {
    QUERY_HARMLESS, /* it changes no table's rows or columns */
    QUERY_BEGIN,
    QUERY_COMMIT,
    QUERY_ROLLBACK,
    QUERY_ROLLBACK_TO,
    QUERY_XA_START,
    QUERY_XA_END,
    QUERY_XA_COMMIT,
    QUERY_XA_ROLLBACK,
    QUERY_TRUNCATE,
    QUERY_DDL,
    QUERY_DML, /* or anything else that is not understood: it may change any table */
};

struct logged_statement {
    enum query_kind kind;
    /* Of TRUNCATE and DDL. One whose `table` is NULL stands for its whole database. */
    struct {
        struct qualified_name *items;
        size_t count;
    } tables;
    struct text xid; /* of XA, as the server prints it */
};

/* The lexer is before its first token. `database` is the default one. */
struct logged_statement statement_classify(struct sql_lexer lexer, const char *database,
                                           struct arena *arena);
#endif
