#include "feed/file_list.h"

#include <malloc.h>
#include <stdio.h>

#include "base/limits.h"
#include "brokers/local_file.h"

#define MANY_FILES 4096

/* A second reader would find it empty, and load nothing without a word. */
static bool claim_standard_input(const char *script, struct lade_error *err)
{
    static atomic_flag is_claimed = ATOMIC_FLAG_INIT;

    if (feof(stdin) || (script && strcmp(script, STANDARD_INPUT) == 0)) {
        error_set(err, ERROR_REFUSED, "standard input held the script, so it cannot hold data too");
        return error_hint(err, "Give the script as a file, or with -e.");
    }
    if (!atomic_flag_test_and_set(&is_claimed))
        return true;
    error_set(err, ERROR_REFUSED, "standard input is named twice, but can be read only once");
    return error_hint(err, "Save it to a file first.");
}

static bool check_file(const struct file_set *set, const char *url, bool has_members,
                       struct lade_error *err)
{
    if (strcmp(url, STANDARD_INPUT) == 0)
        return claim_standard_input(set->request.at.file, err);
    if (has_members || !path_is_archive(text_of(url)))
        return true;
    error_set(err, ERROR_REFUSED, "\"%s\" is an archive, and no member of it is named", url);
    return error_hint(err, "Add !/ and a pattern, as in \"%s!/*.csv\"; !/** takes every member.",
                      strrchr(url, '/') + 1);
}

/* For drop.zip/a.csv and drop.7z!/a.csv. Returns false. */
static bool hint_member_syntax(const char *pattern, struct lade_error *err)
{
    for (const char *at = pattern; err->code == ERROR_NOT_FOUND && (at = strpbrk(at, "/!")); at++) {
        struct text before = { pattern, (size_t)(at - pattern) };

        if (path_is_archive(before) || text_starts_with(text_of(at), TEXT("!/")))
            return error_hint(err, "Members are named as in \"drop.zip!/*.csv\", and only archives "
                                   "that end in .zip, .tar, .tgz, .tar.gz or the like are opened.");
    }
    return false;
}

/* An archive may be named by several patterns, each for other members. */
static void take_chosen(const struct file_choice *choice, struct broker *broker,
                        const char *pattern, bool has_members, struct arena *arena,
                        struct file_entries *out)
{
    for (const struct chosen_file *file = choice->items; file < choice->items + choice->count;
         file++)
        if (strcmp(file->pattern, pattern) == 0 ||
            (has_members && broker_would_match(broker, file->entry.url)))
            *LIST_PUSH(arena, out) = file->entry;
}

/* What one pattern has matched. */
struct match {
    struct listed_file common;
    struct file_entries entries;
};

static bool list_pattern(struct file_list *list, const struct file_set *set, const char *pattern,
                         struct arena *scratch, struct match *out, struct lade_error *err)
{
    struct arena *arena = &list->arena;
    struct broker **broker = LIST_PUSH(arena, &list->brokers);
    const char *inner, *outer = file_pattern_split(arena, pattern, &inner);

    if (set->body)
        *broker = broker_of_body(set->body, &list->settings);
    else if (!broker_open(outer, &list->settings, broker, err))
        return false;
    if (set->choice)
        take_chosen(set->choice, *broker, outer, inner, scratch, &out->entries);
    else if (!broker_list(*broker, scratch, &out->entries, err))
        return (set->may_be_empty && err->code == ERROR_NOT_FOUND) ||
               hint_member_syntax(broker_shown_url(arena, outer), err);
    if ((list->count += out->entries.count) > MAX_FILES)
        return error_too_many_files(err);
    out->common = (struct listed_file){ .broker = *broker, .pattern = outer };
    if (inner && !member_pattern_new(arena, broker_shown_url(arena, outer), inner,
                                     LIST_PUSH(arena, &out->common.members), err))
        return false;
    for (size_t i = 0; i < out->entries.count; i++)
        if (!check_file(set, out->entries.items[i].url, inner, err))
            return false;
    return true;
}

static size_t string_size(const char *string)
{
    return string ? strlen(string) + 1 : 0;
}

static void move_string(const char **string, char **room)
{
    size_t size = string_size(*string);

    if (size)
        *string = memcpy(*room, *string, size);
    *room += size;
}

static bool store_matches(struct file_list *list, const struct match *matches, size_t count,
                          struct lade_error *err)
{
    size_t size = list->count * sizeof *list->items;

    for (const struct match *match = matches; match < matches + count; match++)
        for (size_t i = 0; i < match->entries.count; i++)
            size += string_size(match->entries.items[i].url) +
                    string_size(match->entries.items[i].version);
    if (!paged_open(size, &list->store, err))
        return false;
    struct listed_file *file = list->items = list->store->bytes;
    char *strings = (char *)(file + list->count);

    for (const struct match *match = matches; match < matches + count; match++) {
        for (size_t i = 0; i < match->entries.count; i++, file++, paged_pass(1)) {
            *file = match->common;
            file->entry = match->entries.items[i];
            move_string(&file->entry.url, &strings);
            move_string(&file->entry.version, &strings);
        }
    }
    return true;
}

static int compare_files(const void *left, const void *right)
{
    const struct listed_file *a = left, *b = right;

    return broker_compare_files(a->broker, &a->entry, b->broker, &b->entry);
}

static void sort_and_merge(struct file_list *list)
{
    struct listed_file *files = list->items;
    size_t kept = 0;

    if (list->count > 1)
        qsort(files, list->count, sizeof *files, compare_files);
    for (size_t i = 0; i < list->count; i++) {
        if (kept == 0 || compare_files(&files[kept - 1], &files[i]) != 0)
            files[kept++] = files[i];
        else if (files[i].members.count)
            *LIST_PUSH(&list->arena, &files[kept - 1].members) = files[i].members.items[0];
    }
    list->count = kept;
}

bool file_list_open(const struct file_set *set, const struct cancel *cancel, struct file_list **out,
                    struct lade_error *err)
{
    struct file_list *list = memory_new(sizeof *list);
    struct arena scratch = { 0 };
    struct match *matches = ARENA_ARRAY(&scratch, struct match, set->patterns.count);
    bool ok = true;

    list->settings = (struct broker_settings){ set->storage, set->folder, cancel };
    for (size_t i = 0; ok && i < set->patterns.count; i++)
        ok = list_pattern(list, set, set->patterns.items[i], &scratch, matches + i, err);
    ok = ok && store_matches(list, matches, set->patterns.count, err);
    arena_free(&scratch);
    if (!ok) {
        file_list_close(list);
        return false;
    }
    /* Workers allocate from heaps of their own, and could not use what a long listing has freed. */
    if (list->count > MANY_FILES)
        malloc_trim(0);
    if (set->patterns.count > 1 || set->choice)
        sort_and_merge(list);
    *out = list;
    return true;
}

bool file_list_of_one(const struct file_set *set, const struct listed_file *file,
                      const struct cancel *cancel, struct file_list **out, struct lade_error *err)
{
    struct file_list *list = memory_new(sizeof *list);
    struct broker **broker = LIST_PUSH(&list->arena, &list->brokers);

    list->settings = (struct broker_settings){ set->storage, set->folder, cancel };
    if (!broker_open(file->pattern, &list->settings, broker, err)) {
        file_list_close(list);
        return false;
    }
    *LIST_PUSH(&list->arena, list) = *file;
    list->items->broker = *broker;
    *out = list;
    return true;
}

bool file_list_would_match(const struct file_list *list, const char *url)
{
    for (size_t i = 0; i < list->brokers.count; i++)
        if (broker_would_match(list->brokers.items[i], url))
            return true;
    return false;
}

bool file_list_read(const struct file_list *list, size_t index, struct stream **out,
                    struct lade_error *err)
{
    if (!broker_read(list->items[index].broker, &list->items[index].entry, out, err))
        return false;
    for (size_t i = index + 1; i < list->count && i <= index + BROKER_PREFETCH_FILES; i++)
        broker_prefetch(list->items[i].broker, &list->items[i].entry);
    return true;
}

uint64_t file_list_bytes(const struct file_list *list)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < list->count; i++, paged_pass(1)) {
        if (list->items[i].entry.size == SIZE_UNKNOWN)
            return 0;
        bytes += list->items[i].entry.size;
    }
    return bytes;
}

void file_list_close(struct file_list *list)
{
    if (!list)
        return;
    for (size_t i = 0; i < list->brokers.count; i++)
        broker_close(list->brokers.items[i]);
    paged_close(list->store);
    arena_free(&list->arena);
    free(list);
}
