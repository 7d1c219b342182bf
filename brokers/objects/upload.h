/* Gathers what is written into parts of one size, which the store joins at the commit. */
#ifndef LADE_OBJECTS_UPLOAD_H
#define LADE_OBJECTS_UPLOAD_H
#include "brokers/objects/objects.h"
#include "brokers/spill_buffer.h"

#define MARK_BYTES 16

struct upload_request {
    const char *key;
    bool only_if_absent;
    const char *mark;          /* NULL for a random one */
    struct properties headers; /* of the object */
    int64_t part_size;
};

/* First member of each store's upload. */
struct upload {
    struct output output;
    const struct upload_methods *methods;
    struct broker *broker;
    struct arena arena;
    const char *url, *key;
    bool only_if_absent;
    const char *mark;          /* in hexadecimal; it tells this upload's object from any other's */
    struct properties headers; /* of the object, with the mark */
    int64_t part_size;         /* of all but the last, as R2 demands */
    struct spill_buffer part;  /* what is not sent yet */
    unsigned part_count;
    struct buffer manifest;
};

struct upload_methods {
    struct output_methods output; /* its write is upload_write() */
    /* Sends `part`, counts it, and adds it to the manifest. */
    bool (*send_part)(struct upload *upload, struct lade_error *err);
    size_t size; /* of the store's struct, which starts zeroed */
    unsigned max_parts;
    const char *mark_header, *part_size_key;
};

enum owner { UNKNOWN_OWNER, NOBODY, THIS_UPLOAD, ANOTHER_WRITER };

/* Touches no network. */
bool upload_open(struct broker *broker, const struct upload_methods *methods,
                 const struct upload_request *request, struct upload **out, struct lade_error *err);
/* A full part is sent only once more follows, so the last part is never empty. */
bool upload_write(struct output *output, struct text bytes, struct lade_error *err);
/* Who made the object that is there now. */
enum owner upload_find_owner(struct upload *upload);
void upload_free(struct upload *upload);
#endif
