/* Asks S3 for a page of its listing, or about one object. */
#include "brokers/s3/s3.h"
#include "brokers/url.h"

static bool error_not_a_listing(const struct s3 *s3, struct lade_error *err)
{
    error_set(err, ERROR_IO, "the store's answer is not a listing of bucket \"%s\"", s3->bucket);
    return error_hint(err, "Check \"s3.endpoint\" and \"use_path_style\".");
}

static bool fetch_page(struct s3_call *call, const struct page_query *page, struct lade_error *err)
{
    struct buffer query = { 0 };

    if (page->cursor.text && !page->cursor.is_key)
        url_add_parameter(&query, "continuation-token", text_of(page->cursor.text));
    if (page->is_shallow)
        url_add_parameter(&query, "delimiter", TEXT("/"));
    /* XML cannot carry every character that a key may hold. */
    url_add_parameter(&query, "encoding-type", TEXT("url"));
    if (page->cursor.is_key)
        url_add_parameter(&query, "marker", text_of(page->cursor.text));
    else
        url_add_parameter(&query, "list-type", TEXT("2"));
    url_add_parameter(&query, "prefix", text_of(page->prefix));
    call->query = buffer_string(&query);
    bool ok = web_call_run(&call->base, err);

    call->query = NULL;
    buffer_free(&query);
    if (!ok)
        return false;
    return (call->answer && !strcmp(call->answer->name, "ListBucketResult")) ||
           error_not_a_listing(call->s3, err);
}

/* The text of a child that holds a key; NULL if there is none. */
static const char *key_in(struct s3_call *call, const struct node *parent, const char *name)
{
    const char *key = node_text(parent, name);

    if (!key || !node_is(call->answer, "EncodingType", "url"))
        return key;
    return url_decode(&call->base.arena, text_of(key), ' ');
}

static const char *unless_empty(const char *string)
{
    return string && *string ? string : NULL;
}

/* Only a plain "false" overrules a token. */
static bool has_more_pages(const struct s3_call *call)
{
    const char *flag = node_text(call->answer, "IsTruncated");

    if (unless_empty(flag))
        return !text_is(text_trim(text_of(flag)), "false");
    return unless_empty(node_text(call->answer, "NextContinuationToken")) ||
           unless_empty(node_text(call->answer, "NextMarker"));
}

/* Stores that predate continuation tokens go on from a marker. */
static struct page_cursor next_cursor(struct s3_call *call, const char *last_key)
{
    const char *token = unless_empty(node_text(call->answer, "NextContinuationToken"));
    const char *marker = unless_empty(key_in(call, call->answer, "NextMarker"));

    if (token)
        return (struct page_cursor){ token, .is_key = false };
    return (struct page_cursor){ marker ? marker : unless_empty(last_key), .is_key = true };
}

static bool read_object(struct s3_call *call, const struct node *node, struct object *out)
{
    const char *tag = unless_empty(node_text(node, "ETag"));

    *out = (struct object){ OBJECT_WHOLE, .key = key_in(call, node, "Key") };
    out->version = tag ? download_version_of_tag(&call->base.arena, tag) : NULL;
    return out->key && strlen(out->key) <= MAX_KEY_BYTES && node_number(node, "Size", &out->size);
}

static bool read_page(struct s3_call *call, struct object_page *out, struct lade_error *err)
{
    const char *last_key = NULL;

    for (const struct node *node = call->answer->first; node; node = node->next) {
        struct object object = { .state = OBJECT_FOLDER };

        if (!strcmp(node->name, "Contents")) {
            if (!read_object(call, node, &object))
                return error_not_a_listing(call->s3, err);
            last_key = object.key;
        } else if (!strcmp(node->name, "CommonPrefixes")) {
            object.key = key_in(call, node, "Prefix");
        }
        if (object.key)
            *LIST_PUSH(&call->base.arena, out) = object;
    }
    out->has_more = has_more_pages(call);
    out->next = next_cursor(call, last_key);
    return true;
}

bool s3_list_page(struct broker *broker, const struct page_query *query, struct arena *arena,
                  struct object_page *out, struct lade_error *err)
{
    struct s3_call call = s3_call_for((struct s3 *)broker, "");
    bool ok = fetch_page(&call, query, err) && read_page(&call, out, err);

    *arena = call.base.arena;
    return ok;
}

bool s3_find(struct broker *broker, const char *key, struct arena *arena, struct object *out,
             struct lade_error *err)
{
    static const char *const kept_headers[] = { CONTENT_HEADERS,
                                                "x-amz-meta-*",
                                                "x-amz-storage-class",
                                                "x-amz-server-side-encryption",
                                                "x-amz-server-side-encryption-aws-kms-key-id",
                                                NULL };
    struct s3_call call = s3_call_for((struct s3 *)broker, key);
    struct file_entry file;
    bool ok = download_probe(&call.base, &file, err);

    *out = (struct object){ OBJECT_ABSENT, .key = key };
    if (ok) {
        *out = (struct object){ OBJECT_WHOLE, key, file.size, .version = file.version };
        out->mark = web_header(&call.base, S3_MARK_HEADER);
        for (size_t i = 0; i < call.base.response.headers.count; i++) {
            struct property header = call.base.response.headers.items[i];

            if (*header.value && keys_hold(kept_headers, header.key))
                *LIST_PUSH(&call.base.arena, &out->headers) = header;
        }
    } else {
        ok = call.base.response.status == 404 && !node_is(call.answer, "Code", "NoSuchBucket");
    }
    *arena = call.base.arena;
    return ok;
}
