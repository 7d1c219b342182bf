#include "targets/delta/store.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "brokers/glob.h"
#include "brokers/methods.h"
#include "brokers/url.h"

bool store_is_remote(const char *place)
{
    struct text scheme = url_split(place).scheme;

    return text_equal(scheme, TEXT("s3")) || broker_scheme_is_for(scheme, &azure_broker);
}

const char *store_address(const char *place, const struct properties *properties,
                          struct arena *arena)
{
    struct buffer address = { 0 };

    buffer_add_string(&address, place);
    for (size_t i = 0; i < properties->count; i++) {
        buffer_add_char(&address, i ? '&' : '?');
        buffer_add_percent_encoded(&address, text_of(properties->items[i].key), "._");
        buffer_add_char(&address, '=');
        buffer_add_percent_encoded(&address, text_of(properties->items[i].value), "._-");
    }
    return buffer_finish(&address, arena).bytes;
}

static void read_properties(struct store *store, const char *query)
{
    struct arena *arena = &store->arena;

    while (*query++) {
        struct text key = { query, strcspn(query, "=&") };
        const char *value = query + key.length + (query[key.length] == '=');
        struct property property = {
            url_decode(arena, key, '+'),
            .value = url_decode(arena, (struct text){ value, strcspn(value, "&") }, '+'),
        };

        *LIST_PUSH(arena, &store->settings.properties) = property;
        query = strchrnul(value, '&');
    }
}

bool store_open(struct store *store, const char *address, const struct cancel *cancel,
                struct lade_error *err)
{
    *store = (struct store){ .is_local = *address == '/', .settings = { .folder = "/", cancel } };
    const char *query = store->is_local ? address + strlen(address) : strchrnul(address, '?');
    struct text place = { address, (size_t)(query - address) };

    while (text_ends_with(place, TEXT("/")))
        place.length--;
    store->address = arena_string(&store->arena, address);
    store->root = arena_printf(&store->arena, "%.*s/", TEXT_ARG(place));
    read_properties(store, query);
    return broker_open(store->is_local ? "/." : store->root, &store->settings, &store->broker, err);
}

void store_close(struct store *store)
{
    broker_close(store->broker);
    arena_free(&store->arena);
}

static struct broker *aimed_at(struct store *store, const char *path)
{
    struct arena scratch = { 0 };

    broker_aim(store->broker, arena_printf(&scratch, "%s%s", store->root, path));
    arena_free(&scratch);
    return store->broker;
}

bool store_list(struct store *store, const char *folder, const char *pattern, struct arena *arena,
                struct file_entries *out, struct lade_error *err)
{
    const char *fixed = glob_escape(arena, arena_printf(arena, "%s%s", store->root, folder));
    struct lade_error failure;

    broker_aim(store->broker, arena_printf(arena, "%s%s", fixed, pattern));
    if (broker_list(store->broker, arena, out, &failure) || failure.code == ERROR_NOT_FOUND)
        return true;
    *err = failure;
    return false;
}

bool store_list_folders(struct store *store, struct arena *arena, struct names *out,
                        struct lade_error *err)
{
    return broker_list_folders(aimed_at(store, ""), arena, out, err);
}

bool store_find(struct store *store, const char *path, struct arena *arena, struct file_entry *out,
                struct lade_error *err)
{
    struct file_entries found = { 0 };
    bool ok = store_list(store, path, "", arena, &found, err);

    *out = found.count ? found.items[0] : (struct file_entry){ 0 };
    return ok;
}

const char *store_path_of(const struct store *store, const struct file_entry *file)
{
    return file->url + strlen(store->root);
}

bool store_read(struct store *store, const struct file_entry *file, struct arena *arena,
                struct text *out, struct lade_error *err)
{
    char *bytes = arena_zeroed(arena, file->size + 1);
    struct stream *stream = NULL;

    out->bytes = bytes;
    bool ok = broker_read(store->broker, file, &stream, err) &&
              stream_fill(stream, bytes, file->size + 1, &out->length, err);

    stream_close(stream);
    return ok;
}

bool store_get(struct store *store, const char *path, struct arena *arena, struct text *out,
               struct lade_error *err)
{
    struct file_entry file;

    *out = (struct text){ 0 };
    return store_find(store, path, arena, &file, err) &&
           (!file.url || store_read(store, &file, arena, out, err));
}

bool store_create(struct store *store, const char *path, bool only_if_absent, struct output **out,
                  struct lade_error *err)
{
    return broker_create(aimed_at(store, path), only_if_absent, out, err);
}

bool store_put(struct store *store, const char *path, struct text content, bool only_if_absent,
               struct lade_error *err)
{
    struct output *output = NULL;
    bool ok = store_create(store, path, only_if_absent, &output, err) &&
              output->methods->write(output, content, err) && output->methods->commit(output, err);

    output_close(output);
    return ok;
}

bool store_remove(struct store *store, const char *path, struct lade_error *err)
{
    return broker_remove(aimed_at(store, path), err);
}

bool store_check_exclusive(struct store *store, const char *path, struct text content,
                           struct lade_error *err)
{
    return broker_check_exclusive(aimed_at(store, path), content, err);
}
