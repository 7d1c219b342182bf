/* What the files of the Azure broker share. */
#ifndef LADE_AZURE_H
#define LADE_AZURE_H
#include "base/memory.h"
#include "brokers/objects/objects.h"
#include "brokers/web/document.h"
#include "brokers/web/read_ahead.h"

/* Azure's own limits. */
#define MAX_BLOCK_BYTES (INT64_C(4000) << 20)
#define MAX_BLOCKS 50000

#define AZURE_MARK_HEADER "x-ms-meta-lade_upload"

struct azure {
    struct broker base;
    struct properties properties; /* under their own names, whatever alias they came by */
    struct web_client client;
    const char *account; /* NULL if only the endpoint is known */
    const char *container;
    const char *service_url; /* where requests go; it ends in a slash */
    struct text key;         /* decoded; empty if there is none */
    const char *sas;         /* encoded, without its question mark; NULL if there is none */
    int64_t block_size;
};

/* options.c */
bool azure_read_options(struct azure *azure, struct lade_error *err);
/* Whether they say that the store is Azure. */
bool azure_is_addressed_by(const struct properties *properties);
const char *azure_shown_url(struct arena *arena, const struct url *url);

/* One request. Fill in the first block of members, as far as they apply. */
struct azure_call {
    struct web_call base;
    struct azure *azure;

    const char *method;
    const char *key;   /* empty for the container itself */
    const char *query; /* encoded, and sorted by name */
    struct text body;
    const struct spill_buffer *long_body; /* in place of `body` */
    struct properties headers;

    const char *code; /* of a refusal, such as "BlobNotFound"; else empty */
};

/* call.c. The caller ends the call with azure_call_end(). */
struct azure_call azure_call_for(struct azure *azure, const char *method, const char *key);
void azure_call_end(struct azure_call *call);
/* Without the SAS. */
const char *azure_blob_url(const struct azure *azure, const char *key, struct arena *arena);
/* Whether the call failed because there is no such blob, in a container that exists. */
bool azure_missed_blob(const struct azure_call *call);

/* sign.c */
const char *azure_string_to_sign(const char *account, const struct web_request *request,
                                 struct arena *arena);
/* Signs a request that has all its other headers with the account's key. */
void azure_sign(const struct azure *azure, struct web_call *call);
const char *azure_base64(struct arena *arena, struct text bytes);

/* list.c */
bool azure_list_page(struct broker *broker, const struct page_query *query, struct arena *arena,
                     struct object_page *out, struct lade_error *err);
bool azure_find(struct broker *broker, const char *key, struct arena *arena, struct object *out,
                struct lade_error *err);

/* upload.c */
bool azure_create(struct broker *broker, bool only_if_absent, struct output **out,
                  struct lade_error *err);
bool azure_copy(struct broker *broker, const struct object *source, const char *key,
                const char *mark, struct lade_error *err);
#endif
