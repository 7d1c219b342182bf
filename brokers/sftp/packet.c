#include "brokers/sftp/packet.h"

#include <assert.h>

#define OPEN_FOR_READING 1
#define HAS_SIZE 0x1
#define HAS_OWNER 0x2
#define HAS_MODE 0x4
#define HAS_TIMES 0x8
#define HAS_EXTENSIONS 0x80000000

static void store_number(char *to, uint64_t number, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = (char)(number >> 8 * (size - 1 - i));
}

static void add_number(struct buffer *out, uint64_t number, size_t size)
{
    store_number(buffer_reserve(out, size), number, size);
    out->length += size;
}

static void add_string(struct buffer *out, struct text string)
{
    add_number(out, string.length, 4);
    buffer_add(out, string);
}

void sftp_add_request(struct buffer *out, uint32_t id, const struct sftp_request *request)
{
    const size_t start = out->length;

    add_number(out, 0, 4);
    add_number(out, request->type, 1);
    add_number(out, id, 4);
    if (request->type != FXP_INIT)
        add_string(out, request->subject);
    if (request->type == FXP_RENAME)
        add_string(out, request->new_path);
    if (request->type == FXP_READ) {
        add_number(out, request->offset, 8);
        add_number(out, request->length, 4);
    }
    if (request->type == FXP_OPEN)
        add_number(out, OPEN_FOR_READING, 4);
    if (request->type == FXP_OPEN || request->type == FXP_MKDIR)
        add_number(out, 0, 4); /* no attributes */
    store_number(out->bytes + start, out->length - start - 4, 4);
}

/* Past the end it yields nothing, so that one check after many reads is enough. */
struct cursor {
    struct text rest;
    bool is_short;
};

static struct text take_bytes(struct cursor *in, size_t size)
{
    in->is_short |= size > in->rest.length;
    const struct text taken = text_slice(in->rest, 0, in->is_short ? 0 : size);

    in->rest = text_slice(in->rest, taken.length, in->rest.length);
    return taken;
}

static uint64_t take_number(struct cursor *in, size_t size)
{
    const struct text taken = take_bytes(in, size);
    uint64_t number = 0;

    for (size_t i = 0; i < taken.length; i++)
        number = number << 8 | (unsigned char)taken.bytes[i];
    return number;
}

static uint32_t take_uint32(struct cursor *in)
{
    return (uint32_t)take_number(in, 4);
}

static struct text take_string(struct cursor *in)
{
    return take_bytes(in, take_uint32(in));
}

static struct sftp_attributes take_attributes(struct cursor *in)
{
    const uint32_t flags = take_uint32(in);
    struct sftp_attributes out = {
        .has_size = flags & HAS_SIZE,
        .has_mode = flags & HAS_MODE,
        .has_time = flags & HAS_TIMES,
    };

    if (out.has_size)
        out.size = take_number(in, 8);
    if (flags & HAS_OWNER)
        take_bytes(in, 8);
    if (out.has_mode)
        out.mode = take_uint32(in);
    if (out.has_time) {
        take_uint32(in); /* when it was last read */
        out.modified = take_uint32(in);
    }
    for (uint32_t left = flags & HAS_EXTENSIONS ? take_uint32(in) : 0; left && !in->is_short;
         left--) {
        take_string(in);
        take_string(in);
    }
    return out;
}

uint64_t sftp_packet_size(struct text bytes)
{
    struct cursor in = { .rest = bytes };

    return bytes.length < 4 ? 0 : 4 + take_number(&in, 4);
}

bool sftp_parse_reply(struct text packet, struct sftp_reply *out)
{
    struct cursor in = { .rest = packet };

    take_uint32(&in);
    *out = (struct sftp_reply){ .data = TEXT("") };
    out->type = (enum sftp_type)take_number(&in, 1);
    out->id = take_uint32(&in);
    switch (out->type) {
    case FXP_VERSION:
        break;
    case FXP_STATUS:
        out->status = take_uint32(&in);
        /* Some servers leave the message out. */
        if (in.rest.length)
            out->data = take_string(&in);
        break;
    case FXP_HANDLE:
    case FXP_DATA:
        out->data = take_string(&in);
        break;
    case FXP_NAME:
        out->name_count = take_uint32(&in);
        out->data = in.rest;
        break;
    case FXP_ATTRS:
        out->attributes = take_attributes(&in);
        break;
    default:
        return false;
    }
    return !in.is_short;
}

bool sftp_take_name(struct sftp_reply *reply, struct text *name, struct sftp_attributes *out)
{
    struct cursor in = { .rest = reply->data };

    assert(reply->name_count);
    *name = take_string(&in);
    take_string(&in); /* its line of `ls -l` */
    *out = take_attributes(&in);
    reply->data = in.rest;
    reply->name_count--;
    /* A name with a slash would lead out of its folder. */
    return !in.is_short && name->length && !memchr(name->bytes, '/', name->length) &&
           !memchr(name->bytes, 0, name->length);
}
