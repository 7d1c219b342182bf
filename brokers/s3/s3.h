/* What the files of the S3 broker share. */
#ifndef LADE_S3_H
#define LADE_S3_H
#include "base/memory.h"
#include "brokers/objects/objects.h"
#include "brokers/s3/credentials.h"
#include "brokers/web/document.h"
#include "brokers/web/read_ahead.h"

/* S3's own limits. */
#define MIN_PART_BYTES (5 * MiB)
#define MAX_PART_BYTES (INT64_C(5) << 30)
#define MAX_PARTS 10000
#define DEFAULT_PART_BYTES (8 * MiB)

#define S3_MARK_HEADER "x-amz-meta-lade-upload"

struct s3 {
    struct broker base;
    struct properties properties; /* under their own names, whatever alias they came by */
    struct web_client client;
    struct s3_credentials credentials;
    const char *bucket, *region;
    const char *bucket_url; /* where requests go; it ends in a slash */
    bool signs_v2, requester_pays;
    int64_t part_size;
};

/* options.c */
bool s3_read_options(struct s3 *s3, struct lade_error *err);
/* Whether any of them is a key of S3. */
bool s3_is_addressed_by(const struct properties *properties);

/* One request. Fill in the first block of members, as far as they apply. */
struct s3_call {
    struct web_call base;
    struct s3 *s3;

    const char *method;
    const char *key;   /* empty for the bucket itself */
    const char *query; /* encoded, and sorted by name */
    struct text body;
    const struct spill_buffer *long_body; /* in place of `body` */
    struct properties headers;
    bool is_copy;                     /* it has the headers of a copy, or of the copy's source */
    const struct file_entry *guarded; /* before each attempt, it must still be that version */

    bool asks_for_gzip;        /* the store has unpacked the object on its way */
    struct s3_keys keys;       /* that signed it */
    const struct node *answer; /* NULL unless XML came */
};

/* call.c. The caller ends the call with s3_call_end(). */
struct s3_call s3_call_for(struct s3 *s3, const char *key);
void s3_call_end(struct s3_call *call);
const char *s3_sha256_in_hex(struct arena *arena, struct text bytes);
/* Whether the store has refused the call because it lacks a feature. */
bool s3_is_not_implemented(const struct s3_call *call);

/* sign_v2.c */
bool s3_sign_v2(struct s3_call *call, struct lade_error *err);

/* sign_copy.c */
void s3_sign_copy(struct s3_call *call, const char *digest);

/* list.c */
bool s3_list_page(struct broker *broker, const struct page_query *query, struct arena *arena,
                  struct object_page *out, struct lade_error *err);
bool s3_find(struct broker *broker, const char *key, struct arena *arena, struct object *out,
             struct lade_error *err);

/* upload.c */
bool s3_check_writable(const struct s3 *s3, struct lade_error *err);
bool s3_check_exclusive(struct broker *broker, struct text content, struct lade_error *err);
bool s3_create(struct broker *broker, bool only_if_absent, struct output **out,
               struct lade_error *err);
bool s3_copy(struct broker *broker, const struct object *source, const char *key, const char *mark,
             struct lade_error *err);
#endif
