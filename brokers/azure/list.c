/* Asks Azure for a page of its listing, or about one blob. */
#include <curl/curl.h>

#include "base/clock.h"
#include "brokers/azure/azure.h"

/* With up to 8 KiB of metadata each, so many keep a page within the limit on one answer. */
#define BLOBS_IN_A_PAGE "1000"

/* What a listing and the headers of a blob both tell. Each may be NULL. */
struct facts {
    const char *tag, *modified, *blob_type, *copy_status;
    const char *resource_type; /* only with a hierarchical namespace */
    const char *is_folder;     /* the metadata by which Hadoop and Data Lake mark a folder */
};

static bool says(const char *value, const char *word)
{
    return value && text_is(text_of(value), word);
}

static enum object_state state_of(const struct facts *facts)
{
    if (says(facts->resource_type, "directory") || says(facts->is_folder, "true"))
        return OBJECT_FOLDER;
    if (says(facts->copy_status, "pending"))
        return OBJECT_ARRIVING;
    if (says(facts->copy_status, "failed") || says(facts->copy_status, "aborted"))
        return OBJECT_BROKEN;
    return OBJECT_WHOLE;
}

/* Append blobs, page blobs and the files of Data Lake are seen while they are written. */
static void describe(const struct facts *facts, struct arena *arena, struct object *out)
{
    bool appears_whole = says(facts->blob_type, "BlockBlob") && !facts->resource_type;

    out->state = state_of(facts);
    if (facts->tag && *facts->tag)
        out->version = download_version_of_tag(arena, facts->tag);
    if (!appears_whole && facts->modified)
        out->written_at = MAX(curl_getdate(facts->modified, NULL), 0) * MICROS_PER_SECOND;
}

static bool error_not_azure(const struct azure *azure, struct lade_error *err)
{
    error_set(err, ERROR_IO, "the answer for \"%s\" is not that of Azure Blob Storage",
              azure->base.root);
    return error_hint(err, "Check \"azure.endpoint\".");
}

/* NULL if there is none, or it is too long. */
static const char *name_in(const struct node *entry, struct arena *arena)
{
    const struct node *name = node_child(entry, "Name");

    if (!name || strlen(name->text) > 3 * MAX_KEY_BYTES)
        return NULL;
    bool is_encoded = says(node_text(name->attributes, "Encoded"), "true");
    const char *key = is_encoded ? url_decode(arena, text_of(name->text), '+') : name->text;

    return strlen(key) <= MAX_KEY_BYTES ? key : NULL;
}

/* The names of metadata ignore case. */
static const char *metadata_in(const struct node *blob, const char *name)
{
    const struct node *metadata = node_child(blob, "Metadata");

    for (const struct node *item = metadata ? metadata->first : NULL; item; item = item->next)
        if (says(item->name, name))
            return item->text;
    return NULL;
}

static bool read_blob(const struct node *blob, struct arena *arena, struct object *out)
{
    const struct node *properties = node_child(blob, "Properties");
    struct facts facts = {
        .tag = node_text(properties, "Etag"),
        .modified = node_text(properties, "Last-Modified"),
        .blob_type = node_text(properties, "BlobType"),
        .copy_status = node_text(properties, "CopyStatus"),
        .resource_type = node_text(properties, "ResourceType"),
        .is_folder = metadata_in(blob, "hdi_isfolder"),
    };

    describe(&facts, arena, out);
    return out->state == OBJECT_FOLDER || node_number(properties, "Content-Length", &out->size);
}

static bool read_page(struct azure_call *call, struct object_page *out)
{
    struct arena *arena = &call->base.arena;
    const struct node *answer = document_from_xml(arena, call->base.response.body);
    const struct node *blobs = node_child(answer, "Blobs");
    const char *marker = node_text(answer, "NextMarker");

    if (!blobs || strcmp(answer->name, "EnumerationResults") != 0)
        return false;
    for (const struct node *entry = blobs->first; entry; entry = entry->next) {
        struct object object = { OBJECT_FOLDER, .key = name_in(entry, arena) };
        bool is_prefix = !strcmp(entry->name, "BlobPrefix");

        if (!object.key || (!is_prefix && !read_blob(entry, arena, &object)))
            return false;
        /* The blob that marks a folder is no file, and the folder has a prefix of its own. */
        if (is_prefix || object.state != OBJECT_FOLDER)
            *LIST_PUSH(arena, out) = object;
    }
    /* Even an empty page may be followed by more. */
    out->has_more = marker && *marker;
    out->next.text = marker;
    return true;
}

bool azure_list_page(struct broker *broker, const struct page_query *page, struct arena *arena,
                     struct object_page *out, struct lade_error *err)
{
    struct azure_call call = azure_call_for((struct azure *)broker, "GET", "");
    struct buffer query = { 0 };

    url_add_parameter(&query, "comp", TEXT("list"));
    if (page->is_shallow)
        url_add_parameter(&query, "delimiter", TEXT("/"));
    url_add_parameter(&query, "include", TEXT("copy,metadata"));
    if (page->cursor.text)
        url_add_parameter(&query, "marker", text_of(page->cursor.text));
    url_add_parameter(&query, "maxresults", TEXT(BLOBS_IN_A_PAGE));
    if (*page->prefix)
        url_add_parameter(&query, "prefix", text_of(page->prefix));
    url_add_parameter(&query, "restype", TEXT("container"));
    call.query = buffer_string(&query);
    bool ok = web_call_run(&call.base, err) &&
              (read_page(&call, out) || error_not_azure(call.azure, err));

    buffer_free(&query);
    *arena = call.base.arena;
    return ok;
}

/* An upload names the headers of the content otherwise than an answer does. */
static void keep_headers(struct web_call *call, struct properties *out)
{
    static const char *const content_headers[] = { CONTENT_HEADERS, NULL };
    static const char *const metadata_headers[] = { "x-ms-meta-*", NULL };

    for (size_t i = 0; i < call->response.headers.count; i++) {
        struct property header = call->response.headers.items[i];

        if (keys_hold(content_headers, header.key))
            header.key = arena_printf(&call->arena, "x-ms-blob-%s", header.key);
        else if (!keys_hold(metadata_headers, header.key))
            continue;
        if (*header.value)
            *LIST_PUSH(&call->arena, out) = header;
    }
}

static bool read_headers(struct web_call *call, struct object *out)
{
    struct facts facts = {
        .tag = web_header(call, "ETag"),
        .modified = web_header(call, "Last-Modified"),
        .blob_type = web_header(call, "x-ms-blob-type"),
        .copy_status = web_header(call, "x-ms-copy-status"),
        .resource_type = web_header(call, "x-ms-resource-type"),
        .is_folder = web_header(call, "x-ms-meta-hdi_isfolder"),
    };

    describe(&facts, &call->arena, out);
    out->size = download_describe(call).size;
    out->mark = web_header(call, AZURE_MARK_HEADER);
    keep_headers(call, &out->headers);
    return out->version && out->size != SIZE_UNKNOWN;
}

bool azure_find(struct broker *broker, const char *key, struct arena *arena, struct object *out,
                struct lade_error *err)
{
    struct azure_call call = azure_call_for((struct azure *)broker, "HEAD", key);
    bool ok;

    *out = (struct object){ OBJECT_ABSENT, .key = key };
    if (web_call_run(&call.base, err))
        ok = read_headers(&call.base, out) || error_not_azure(call.azure, err);
    else
        ok = azure_missed_blob(&call);
    *arena = call.base.arena;
    return ok;
}
