/* The packets of SFTP version 3, the one that all servers speak. */
#ifndef LADE_SFTP_PACKET_H
#define LADE_SFTP_PACKET_H
#include "base/buffer.h"

#define SFTP_VERSION 3

enum sftp_type {
    FXP_INIT = 1,
    FXP_VERSION = 2,
    FXP_OPEN = 3,
    FXP_CLOSE = 4,
    FXP_READ = 5,
    FXP_LSTAT = 7,
    FXP_OPENDIR = 11,
    FXP_READDIR = 12,
    FXP_REMOVE = 13,
    FXP_MKDIR = 14,
    FXP_STAT = 17,
    FXP_RENAME = 18,
    FXP_STATUS = 101,
    FXP_HANDLE = 102,
    FXP_DATA = 103,
    FXP_NAME = 104,
    FXP_ATTRS = 105,
};

enum sftp_status {
    FX_OK = 0,
    FX_EOF = 1,
    FX_NO_SUCH_FILE = 2,
    FX_PERMISSION_DENIED = 3,
    FX_FAILURE = 4,
    FX_BAD_MESSAGE = 5,
    FX_NO_SUCH_PATH = 10, /* of later versions, but some servers send it anyway */
};

struct sftp_request {
    enum sftp_type type;
    struct text subject;  /* a path or a handle */
    struct text new_path; /* of FXP_RENAME */
    uint64_t offset;      /* of FXP_READ, as is the length */
    uint32_t length;
};

struct sftp_attributes {
    bool has_size, has_mode, has_time;
    uint64_t size;
    uint32_t mode;     /* as in stat() */
    uint32_t modified; /* in seconds since 1970 */
};

/* Its texts borrow from the packet. */
struct sftp_reply {
    enum sftp_type type;
    uint32_t id;
    uint32_t status;     /* FX_OK unless it is an FXP_STATUS */
    uint32_t name_count; /* how many names `data` still holds */
    struct text data;    /* a status's message, a handle, bytes of a file, or names */
    struct sftp_attributes attributes;
};

/* FXP_OPEN opens for reading. FXP_INIT, like FXP_VERSION, has the version for its id. */
void sftp_add_request(struct buffer *out, uint32_t id, const struct sftp_request *request);
/* The size of the packet that starts there, or 0 while that is not known. */
uint64_t sftp_packet_size(struct text bytes);
/* Both give false for what is malformed. */
bool sftp_parse_reply(struct text packet, struct sftp_reply *out);
bool sftp_take_name(struct sftp_reply *reply, struct text *name, struct sftp_attributes *out);
#endif
