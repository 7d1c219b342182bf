/* Finds the objects that a glob matches, in as few requests as its fixed parts allow. */
#include "base/utf8.h"
#include "brokers/s3/s3.h"
#include "brokers/url.h"
#include "brokers/walk.h"

/* With more branches than this, one listing is likely to beat a request for each. */
#define MAX_SEPARATE_BRANCHES 32
/* Four times what S3 allows. Matching a key costs the square of its length. */
#define MAX_KEY_BYTES 4096

struct search {
    struct s3 *s3;
    struct glob glob;
    struct broker_listing *listing;
    struct arena arena;
    struct lade_error *err;
};

struct page_query {
    const char *prefix;
    bool is_shallow;      /* it stops at the next slash */
    struct buffer cursor; /* empty for the first page */
    bool is_marker;       /* the cursor is a key, and no continuation token */
    /* To notice pages that lead in a circle. */
    uint64_t turns;
    struct buffer earlier_cursor, first_key;
};

static void page_query_free(struct page_query *page)
{
    buffer_free(&page->cursor);
    buffer_free(&page->earlier_cursor);
    buffer_free(&page->first_key);
}

static bool error_not_a_listing(const struct s3 *s3, struct lade_error *err)
{
    error_set(err, ERROR_IO, "the store's answer is not a listing of bucket \"%s\"", s3->bucket);
    return error_hint(err, "Check \"s3.endpoint\" and \"use_path_style\".");
}

static void add_parameter(struct buffer *query, const char *name, struct text value)
{
    buffer_printf(query, "%s%s=", query->length ? "&" : "", name);
    buffer_add_percent_encoded(query, value, "-._~");
}

static bool fetch_page(struct s3_call *call, const struct page_query *page, struct lade_error *err)
{
    struct buffer query = { 0 };

    if (page->cursor.length && !page->is_marker)
        add_parameter(&query, "continuation-token", buffer_text(&page->cursor));
    if (page->is_shallow)
        add_parameter(&query, "delimiter", TEXT("/"));
    /* XML cannot carry every character that a key may hold. */
    add_parameter(&query, "encoding-type", TEXT("url"));
    if (page->is_marker)
        add_parameter(&query, "marker", buffer_text(&page->cursor));
    else
        add_parameter(&query, "list-type", TEXT("2"));
    add_parameter(&query, "prefix", text_of(page->prefix));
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

static void replace_text(struct buffer *buffer, const char *string)
{
    buffer->length = 0;
    buffer_add_string(buffer, string);
}

static bool holds(const struct buffer *buffer, const char *string)
{
    return text_equal(buffer_text(buffer), text_of(string));
}

/* Stores that predate continuation tokens go on from a marker. */
static bool turn_page(struct s3_call *call, struct page_query *page, struct lade_error *err)
{
    const char *token = unless_empty(node_text(call->answer, "NextContinuationToken"));
    const char *marker = unless_empty(key_in(call, call->answer, "NextMarker"));
    const char *first = key_in(call, node_child(call->answer, "Contents"), "Key");
    const struct node *last = NULL;

    for (const struct node *node = call->answer->first; node; node = node->next)
        if (!strcmp(node->name, "Contents"))
            last = node;
    const char *next = token ? token : marker ? marker : unless_empty(key_in(call, last, "Key"));

    if (!next || holds(&page->cursor, next) || holds(&page->earlier_cursor, next) ||
        (first && holds(&page->first_key, first))) {
        error_set(err, ERROR_IO, "the listing of bucket \"%s\" breaks off", call->s3->bucket);
        return error_hint(err, "The store says that there are more objects, but does not lead to "
                               "them. Narrow the pattern, so that one page holds its matches.");
    }
    /* Brent's method: a cursor that is kept at each power of two meets any circle. */
    page->turns++;
    if (!(page->turns & (page->turns - 1)))
        replace_text(&page->earlier_cursor, next);
    if (first)
        replace_text(&page->first_key, first);
    replace_text(&page->cursor, next);
    page->is_marker = !token;
    return true;
}

/* It needs no right to list the bucket. */
static bool add_if_present(struct search *search, const char *key)
{
    struct s3_call call = s3_call_for(search->s3, key);
    struct file_entry file = { 0 };
    bool ok;

    if (!*key || text_ends_with(text_of(key), TEXT("/")))
        return true;
    if (download_probe(&call.base, &file, search->err)) {
        file.url = arena_printf(&call.base.arena, "%s%s", search->s3->base.root, key);
        ok = broker_listing_add(search->listing, file, search->err);
    } else {
        ok = call.base.response.status == 404 && !node_is(call.answer, "Code", "NoSuchBucket");
    }
    s3_call_end(&call);
    return ok;
}

static bool add_if_matching(struct search *search, struct s3_call *call, const struct node *object)
{
    const char *key = key_in(call, object, "Key"), *tag = node_text(object, "ETag");
    struct file_entry file = { 0 };

    if (!key || strlen(key) > MAX_KEY_BYTES || !node_number(object, "Size", &file.size))
        return error_not_a_listing(search->s3, search->err);
    bool matches = glob_match_until(&search->glob, text_of(key), call->base.cancel);

    if (!cancel_check(call->base.cancel, search->err))
        return false;
    if (!matches || text_ends_with(text_of(key), TEXT("/")))
        return true;
    if (!tag || !*tag)
        return add_if_present(search, key);
    file.url = arena_printf(&call->base.arena, "%s%s", search->s3->base.root, key);
    file.version = download_version_of_tag(&call->base.arena, tag);
    return broker_listing_add(search->listing, file, search->err);
}

static bool list_pages(struct search *search, struct page_query page)
{
    struct s3_call call = s3_call_for(search->s3, "");
    bool ok = true;

    for (bool has_more = true; ok && has_more;) {
        ok = fetch_page(&call, &page, search->err);
        for (const struct node *node = ok ? call.answer->first : NULL; ok && node;
             node = node->next)
            ok = strcmp(node->name, "Contents") != 0 || add_if_matching(search, &call, node);
        has_more = ok && has_more_pages(&call);
        if (has_more)
            ok = turn_page(&call, &page, search->err);
    }
    page_query_free(&page);
    s3_call_end(&call);
    return ok;
}

/* Whether the branch's matches have no slash after the prefix. */
static bool stays_shallow(const struct glob_branch *branch, struct text prefix)
{
    const struct glob_step *step = branch->first;

    for (size_t i = 0; i < prefix.length; i++)
        if (prefix.bytes[i] == '/')
            step = step->next;
    return !step->next;
}

/* One listing serves the branches from *next on that start with the prefix. */
static bool list_branches(struct search *search, struct text prefix, size_t *next)
{
    const struct glob *glob = &search->glob;
    struct page_query page = { arena_text(&search->arena, prefix).bytes, .is_shallow = true };

    for (; *next < glob->count && text_starts_with(glob->items[*next].prefix, prefix); ++*next)
        page.is_shallow &= stays_shallow(&glob->items[*next], prefix);
    return list_pages(search, page);
}

static struct text common_prefix(const struct glob *glob)
{
    struct text first = glob->items[0].prefix, last = glob->items[glob->count - 1].prefix;
    size_t length = 0;

    while (length < first.length && first.bytes[length] == last.bytes[length])
        length++;
    while (length && utf8_is_continuation(first.bytes[length]))
        length--;
    return text_slice(first, 0, length);
}

static bool list_glob(struct search *search)
{
    const struct glob *glob = &search->glob;
    size_t next = 0;
    bool ok = true;

    if (glob->count > MAX_SEPARATE_BRANCHES)
        return list_branches(search, common_prefix(glob), &next);
    while (ok && next < glob->count)
        ok = glob->items[next].is_plain ? add_if_present(search, glob->items[next++].prefix.bytes)
                                        : list_branches(search, glob->items[next].prefix, &next);
    return ok;
}

bool s3_list(struct broker *broker, struct broker_listing *listing, struct lade_error *err)
{
    struct search search = { .s3 = (struct s3 *)broker, .listing = listing, .err = err };
    const char *pattern = search.s3->base.path;
    size_t before = listing->files->count;
    bool ok = glob_compile(&search.arena, pattern, &search.glob, err);

    /* A store may refuse to say whether so odd a key exists. */
    if (ok && glob_misses_itself(&search.glob, pattern, broker->settings->cancel))
        ok = add_if_present(&search, pattern) || err->code == ERROR_REFUSED;
    if (ok && listing->files->count == before)
        ok = list_glob(&search);
    arena_free(&search.arena);
    return ok;
}

static void add_entries(struct s3_call *call, size_t skipped, struct arena *arena,
                        struct folder_entries *entries)
{
    for (const struct node *node = call->answer->first; node; node = node->next) {
        bool is_folder = !strcmp(node->name, "CommonPrefixes");
        const char *key = key_in(call, node, is_folder ? "Prefix" : "Key");

        if (key && strlen(key) > skipped)
            *LIST_PUSH(arena, entries) = (struct folder_entry){
                .name =
                    arena_text(arena, text_slice(text_of(key), skipped, strlen(key) - is_folder))
                        .bytes,
                .kind = is_folder ? ENTRY_FOLDER : ENTRY_FILE,
            };
    }
}

static bool list_entries(struct broker *broker, const char *folder, bool wants_all,
                         struct arena *arena, struct folder_entries *entries,
                         struct lade_error *err)
{
    struct s3 *s3 = (struct s3 *)broker;
    struct s3_call call = s3_call_for(s3, "");
    struct page_query page = { folder + strlen(s3->base.root), .is_shallow = true };
    bool ok;

    while ((ok = fetch_page(&call, &page, err))) {
        add_entries(&call, strlen(page.prefix), arena, entries);
        if (!wants_all || !has_more_pages(&call))
            break;
        ok = broker_check_listing_size(arena->size, err) && turn_page(&call, &page, err);
        if (!ok)
            break;
    }
    page_query_free(&page);
    s3_call_end(&call);
    return ok;
}

/* For hints, the first page will do. */
static bool list_folder(struct broker *broker, const char *folder, struct arena *arena,
                        struct folder_entries *entries, struct lade_error *err)
{
    return list_entries(broker, folder, false, arena, entries, err);
}

void s3_hint(struct broker *broker, struct lade_error *err)
{
    const struct s3 *s3 = (struct s3 *)broker;

    tree_hint(&(struct tree){ broker, s3->base.root, list_folder, NULL }, s3->base.path, err);
}

bool s3_list_folders(struct broker *broker, struct arena *arena, struct names *out,
                     struct lade_error *err)
{
    struct folder_entries entries = { 0 };

    if (!list_entries(broker, broker->pattern, true, arena, &entries, err))
        return false;
    for (size_t i = 0; i < entries.count; i++)
        if (entries.items[i].kind == ENTRY_FOLDER)
            *LIST_PUSH(arena, out) = entries.items[i].name;
    return true;
}
