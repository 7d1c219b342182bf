/* Finds the objects that a glob matches, in as few requests as its fixed parts allow. */
#include "base/buffer.h"
#include "base/utf8.h"
#include "brokers/objects/objects.h"
#include "brokers/walk.h"

/* With more branches than this, one listing is likely to beat a request for each. */
#define MAX_SEPARATE_BRANCHES 32

struct search {
    struct broker *broker;
    struct glob glob;
    struct broker_listing *listing;
    struct arena arena;
    struct lade_error *err;
};

struct pager {
    struct broker *broker;
    struct page_query query;
    struct object_page page; /* the latest */
    struct arena arena;      /* of that page */
    struct buffer cursor;
    /* To notice pages that lead in a circle. */
    uint64_t turns;
    struct buffer earlier_cursor, first_key;
};

const char *object_url(const struct broker *broker, const char *key, struct arena *arena)
{
    return arena_printf(arena, "%s%s", broker->root, key);
}

const char *object_tag(struct arena *arena, const char *version)
{
    return arena_printf(arena, "\"%s\"", version ? version : "");
}

static void pager_free(struct pager *pager)
{
    arena_free(&pager->arena);
    buffer_free(&pager->cursor);
    buffer_free(&pager->earlier_cursor);
    buffer_free(&pager->first_key);
}

static bool fetch_page(struct pager *pager, struct lade_error *err)
{
    struct broker *broker = pager->broker;

    arena_free(&pager->arena);
    pager->page = (struct object_page){ 0 };
    return broker->methods->objects->list_page(broker, &pager->query, &pager->arena, &pager->page,
                                               err);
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

static const char *first_key(const struct object_page *page)
{
    for (size_t i = 0; i < page->count; i++)
        if (page->items[i].state != OBJECT_FOLDER)
            return page->items[i].key;
    return NULL;
}

static bool turn_page(struct pager *pager, struct lade_error *err)
{
    const char *next = pager->page.next.text, *first = first_key(&pager->page);

    if (!next || holds(&pager->cursor, next) || holds(&pager->earlier_cursor, next) ||
        (first && holds(&pager->first_key, first))) {
        error_set(err, ERROR_IO, "the listing of \"%s\" breaks off", pager->broker->root);
        return error_hint(err, "The store says that there are more objects, but does not lead to "
                               "them. Narrow the pattern, so that one page holds its matches.");
    }
    /* Brent's method: a cursor that is kept at each power of two meets any circle. */
    pager->turns++;
    if (!(pager->turns & (pager->turns - 1)))
        replace_text(&pager->earlier_cursor, next);
    if (first)
        replace_text(&pager->first_key, first);
    replace_text(&pager->cursor, next);
    pager->query.cursor =
        (struct page_cursor){ buffer_string(&pager->cursor), pager->page.next.is_key };
    return true;
}

static bool add_object(struct search *search, const struct object *object, struct arena *arena)
{
    struct file_entry file = { object_url(search->broker, object->key, arena), object->size,
                               object->version, .written_at = object->written_at };

    if (object->state == OBJECT_ARRIVING)
        warnings_add(
            &search->broker->warnings, NULL,
            arena_printf(arena, "\"%s\" is left out, as it is still being copied", file.url));
    if (object->state == OBJECT_BROKEN)
        warnings_add(
            &search->broker->warnings, NULL,
            arena_printf(arena, "\"%s\" is left out, as the copy that made it failed", file.url));
    return object->state != OBJECT_WHOLE || broker_listing_add(search->listing, file, search->err);
}

static bool add_if_present(struct search *search, const char *key)
{
    struct broker *broker = search->broker;
    struct arena arena = { 0 };
    struct object object;

    if (!*key || text_ends_with(text_of(key), TEXT("/")))
        return true;
    bool ok = broker->methods->objects->find(broker, key, &arena, &object, search->err) &&
              add_object(search, &object, &arena);

    arena_free(&arena);
    return ok;
}

static bool add_if_matching(struct search *search, const struct object *object, struct arena *arena)
{
    const struct cancel *cancel = search->broker->settings->cancel;
    struct text key = text_of(object->key);

    if (object->state == OBJECT_FOLDER || text_ends_with(key, TEXT("/")))
        return true;
    bool matches = glob_match_until(&search->glob, key, cancel);

    if (!cancel_check(cancel, search->err))
        return false;
    if (!matches)
        return true;
    return object->version ? add_object(search, object, arena)
                           : add_if_present(search, object->key);
}

static bool list_pages(struct search *search, struct page_query query)
{
    struct pager pager = { search->broker, .query = query };
    bool ok;

    do {
        ok = fetch_page(&pager, search->err);
        for (size_t i = 0; ok && i < pager.page.count; i++)
            ok = add_if_matching(search, &pager.page.items[i], &pager.arena);
        if (ok && pager.page.has_more)
            ok = turn_page(&pager, search->err);
    } while (ok && pager.page.has_more);
    pager_free(&pager);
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
    struct page_query query = { arena_text(&search->arena, prefix).bytes, .is_shallow = true };

    for (; *next < glob->count && text_starts_with(glob->items[*next].prefix, prefix); ++*next)
        query.is_shallow &= stays_shallow(&glob->items[*next], prefix);
    return list_pages(search, query);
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

bool objects_list(struct broker *broker, struct broker_listing *listing, struct lade_error *err)
{
    struct search search = { .broker = broker, .listing = listing, .err = err };
    const char *pattern = broker->path;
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

static void add_entries(const struct pager *pager, struct arena *arena,
                        struct folder_entries *entries)
{
    size_t skipped = strlen(pager->query.prefix);

    for (size_t i = 0; i < pager->page.count; i++) {
        struct text key = text_of(pager->page.items[i].key);
        bool is_folder = pager->page.items[i].state == OBJECT_FOLDER;

        if (key.length > skipped)
            *LIST_PUSH(arena, entries) = (struct folder_entry){
                .name = arena_text(arena, text_slice(key, skipped, key.length - is_folder)).bytes,
                .kind = is_folder ? ENTRY_FOLDER : ENTRY_FILE,
            };
    }
}

static bool list_entries(struct broker *broker, const char *folder, bool wants_all,
                         struct arena *arena, struct folder_entries *entries,
                         struct lade_error *err)
{
    struct pager pager = { broker, .query = { folder + strlen(broker->root), .is_shallow = true } };
    bool ok;

    while ((ok = fetch_page(&pager, err))) {
        add_entries(&pager, arena, entries);
        if (!wants_all || !pager.page.has_more)
            break;
        ok = broker_check_listing_size(arena->size, err) && turn_page(&pager, err);
        if (!ok)
            break;
    }
    pager_free(&pager);
    return ok;
}

/* For hints, the first page will do. */
static bool list_folder(struct broker *broker, const char *folder, struct arena *arena,
                        struct folder_entries *entries, struct lade_error *err)
{
    return list_entries(broker, folder, false, arena, entries, err);
}

void objects_hint(struct broker *broker, struct lade_error *err)
{
    tree_hint(&(struct tree){ broker, broker->root, list_folder, NULL }, broker->path, err);
}

bool objects_list_folders(struct broker *broker, struct arena *arena, struct names *out,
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
