/* The layout of events. Each parser gives false for damaged bytes, and its texts point into them.
 */
#ifndef LADE_BINLOG_EVENT_H
#define LADE_BINLOG_EVENT_H
#include "targets/mysql/binlog/gtids.h"

#define EVENT_HEADER_BYTES 19

enum event_type {
    EVENT_QUERY = 2,
    EVENT_STOP = 3,
    EVENT_ROTATE = 4,
    EVENT_INTVAR = 5,
    EVENT_APPEND_BLOCK = 9,
    EVENT_DELETE_FILE = 11,
    EVENT_RAND = 13,
    EVENT_USER_VAR = 14,
    EVENT_FORMAT_DESCRIPTION = 15,
    EVENT_XID = 16,
    EVENT_BEGIN_LOAD_QUERY = 17,
    EVENT_EXECUTE_LOAD_QUERY = 18,
    EVENT_TABLE_MAP = 19,
    EVENT_WRITE_ROWS_V1 = 23,
    EVENT_UPDATE_ROWS_V1 = 24,
    EVENT_DELETE_ROWS_V1 = 25,
    EVENT_INCIDENT = 26,
    EVENT_HEARTBEAT = 27,
    EVENT_IGNORABLE = 28,
    EVENT_ROWS_QUERY = 29,
    EVENT_WRITE_ROWS = 30,
    EVENT_UPDATE_ROWS = 31,
    EVENT_DELETE_ROWS = 32,
    EVENT_GTID = 33,
    EVENT_ANONYMOUS_GTID = 34,
    EVENT_PREVIOUS_GTIDS = 35,
    EVENT_TRANSACTION_CONTEXT = 36,
    EVENT_VIEW_CHANGE = 37,
    EVENT_XA_PREPARE = 38,
    EVENT_PARTIAL_UPDATE_ROWS = 39,
    EVENT_TRANSACTION_PAYLOAD = 40,
    EVENT_TAGGED_GTID = 42,
    /* MariaDB's own. */
    EVENT_ANNOTATE_ROWS = 160,
    EVENT_BINLOG_CHECKPOINT = 161,
    EVENT_DOMAIN_GTID = 162,
    EVENT_GTID_LIST = 163,
    EVENT_START_ENCRYPTION = 164,
    EVENT_QUERY_COMPRESSED = 165,
    EVENT_WRITE_ROWS_COMPRESSED_V1 = 166,
    EVENT_UPDATE_ROWS_COMPRESSED_V1 = 167,
    EVENT_DELETE_ROWS_COMPRESSED_V1 = 168,
    EVENT_WRITE_ROWS_COMPRESSED = 169,
    EVENT_UPDATE_ROWS_COMPRESSED = 170,
    EVENT_DELETE_ROWS_COMPRESSED = 171,
};

enum event_flag {
    EVENT_USES_TEMPORARY_TABLE = 0x04,
    EVENT_MAY_BE_IGNORED = 0x80,
};

struct event {
    uint8_t type;
    uint16_t flags;
    uint32_t seconds, server_id;
    uint32_t end; /* the low bits of the next event's offset; 0 if it is not from a file */
    struct text body;
};

/* What the header at the start of these bytes says; 0 if there is no whole header. */
size_t event_size(struct text bytes);
/* Of a whole event: whether it is a heartbeat or starts a transaction. */
bool event_shows_progress(struct text bytes);
/* Verifies the checksum. A format description sets *has_checksum, for itself and the next ones. */
bool event_parse(struct text bytes, bool *has_checksum, struct event *out);

struct rotate_event {
    struct text file;
    uint64_t offset;
};

bool event_parse_rotate(const struct event *event, struct rotate_event *out);

/* What starts a transaction. */
struct gtid_event {
    enum { GTID_ANONYMOUS, GTID_OF_MYSQL, GTID_OF_MARIADB } kind;
    struct gtid_range range;
    struct domain_gtid in_domain;
    bool is_begin; /* MariaDB's stands for BEGIN, unless a single statement follows */
    bool is_xa;    /* or for XA START */
};

bool event_is_gtid(uint8_t type);
bool event_parse_gtid(const struct event *event, struct gtid_event *out);

struct query_event {
    struct text database, sql;
    bool is_compressed; /* the SQL */
    uint64_t sql_mode;
    unsigned collation; /* of the SQL; 0 if it is not known */
    /* Of MySQL: those that the statement changed, each with a NUL. Empty if they are not known. */
    struct text changed_databases;
};

/* Also of a LOAD DATA. */
bool event_parse_query(const struct event *event, struct query_event *out);

/* The id that a table map gives, and that the events of rows refer to. */
uint64_t event_table_id(const struct event *event);

struct rows_event {
    enum { ROWS_WRITTEN, ROWS_UPDATED, ROWS_DELETED } kind;
    bool is_compressed, has_partial_json;
    size_t column_count;
    struct text old_columns, new_columns; /* bitmaps of those that the images have */
    struct text images;
};

bool event_has_rows(const struct event *event);
bool event_parse_rows(const struct event *event, struct rows_event *out);

/* The events of a transaction of MySQL. They have no checksums. */
struct payload_event {
    bool is_compressed;
    struct text events;
};

bool event_parse_payload(const struct event *event, struct payload_event *out);
#endif
