#include "brokers/glob.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "brokers/braces.h"

/* Takes one character off the front. A stray byte counts as one, unlike any valid one. */
static uint32_t take_character(struct text *text)
{
    uint32_t code;
    size_t length = utf8_decode(*text, &code);

    if (!length) {
        code = 0x110000u + (unsigned char)text->bytes[0];
        length = 1;
    }
    *text = text_slice(*text, length, text->length);
    return code;
}

static uint32_t take_escaped(struct text *pattern)
{
    if (pattern->bytes[0] == '\\' && pattern->length > 1)
        take_character(pattern);
    return take_character(pattern);
}

/* `set` is what stands between the brackets. */
static bool set_holds(struct text set, uint32_t code)
{
    bool is_negated = set.bytes[0] == '!' || set.bytes[0] == '^';

    for (set = text_slice(set, is_negated, set.length); set.length;) {
        uint32_t low = take_escaped(&set), high = low;

        if (set.length > 1 && set.bytes[0] == '-') {
            take_character(&set);
            high = take_escaped(&set);
        }
        if (code >= low && code <= high)
            return !is_negated;
    }
    return is_negated;
}

/* Takes one item other than a star off the pattern, and one character off the name. */
static bool take_match(struct text *pattern, struct text *name)
{
    struct text item = text_slice(*pattern, 0, glob_item_length(*pattern));
    uint32_t code = take_character(name);

    if (item.bytes[0] != '?' && (item.bytes[0] != '[' || item.length == 1))
        return take_escaped(pattern) == code;
    *pattern = text_slice(*pattern, item.length, pattern->length);
    return item.bytes[0] == '?' || set_holds(text_slice(item, 1, item.length - 1), code);
}

/* Only the latest star ever needs to take more, which keeps the work quadratic at worst. */
static bool wildcards_match(struct text pattern, struct text name)
{
    struct text after_star = { 0 }, name_at_star = { 0 };

    while (name.length) {
        if (pattern.length && pattern.bytes[0] == '*') {
            after_star = pattern = text_slice(pattern, 1, pattern.length);
            name_at_star = name;
        } else if (!pattern.length || !take_match(&pattern, &name)) {
            if (!after_star.bytes)
                return false;
            take_character(&name_at_star);
            pattern = after_star;
            name = name_at_star;
        }
    }
    return strspn(pattern.bytes, "*") == pattern.length;
}

static bool starts_wild(struct text pattern)
{
    char first = pattern.bytes[0];

    return first == '*' || first == '?' || (first == '[' && glob_item_length(pattern) > 1);
}

/* Dot files, and what Hadoop and Spark leave beside data. _1.csv and _day=1 may well be data. */
static bool is_hidden(struct text name)
{
    if (text_starts_with(name, TEXT("_")) && !memchr(name.bytes, '.', name.length) &&
        !memchr(name.bytes, '=', name.length))
        return true;
    return !name.length || name.bytes[0] == '.' || text_ends_with(name, TEXT("._COPYING_")) ||
           text_ends_with(name, TEXT("_$folder$"));
}

bool glob_step_match(const struct glob_step *step, struct text name)
{
    if (step->kind == GLOB_PLAIN)
        return text_equal(step->text, name);
    /* A pattern asks for hidden names by starting as they do. */
    if (is_hidden(name) && step->text.bytes[0] != '.' && step->text.bytes[0] != '_')
        return false;
    return wildcards_match(step->text, name);
}

/* The method of wildcards_match(), with names for characters. `at` is past the end when done. */
static bool steps_match(const struct glob_step *step, struct text path)
{
    const struct glob_step *any_folders = NULL;
    size_t at = 0, resume = 0;

    for (;;) {
        if (step && step->kind == GLOB_ANY_FOLDERS) {
            any_folders = step;
            resume = at;
            step = step->next;
            continue;
        }
        if (at > path.length)
            return !step;
        struct text name = text_slice(path, at, path.length);
        const char *slash = memchr(name.bytes, '/', name.length);

        name.length = slash ? (size_t)(slash - name.bytes) : name.length;
        if (step && glob_step_match(step, name)) {
            at += name.length + 1;
            step = step->next;
        } else if (any_folders) {
            slash = memchr(path.bytes + resume, '/', path.length - resume);
            if (!slash || is_hidden(text_slice(path, resume, (size_t)(slash - path.bytes))))
                return false;
            at = resume = (size_t)(slash - path.bytes) + 1;
            step = any_folders->next;
        } else {
            return false;
        }
    }
}

/* The first branch whose prefix is not less than this one. */
static size_t find_prefix(const struct glob *glob, struct text prefix)
{
    size_t low = 0, high = glob->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (text_compare(glob->items[middle].prefix, prefix) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool glob_match_until(const struct glob *glob, struct text path, const struct cancel *cancel)
{
    struct lade_error met_by_the_caller;

    for (size_t length = 0; length <= path.length; length++) {
        struct text prefix = text_slice(path, 0, length);
        size_t i = find_prefix(glob, prefix);

        if (i == glob->count)
            break;
        for (; i < glob->count && text_equal(glob->items[i].prefix, prefix); i++) {
            if (steps_match(glob->items[i].first, path))
                return true;
            if (!cancel_check(cancel, &met_by_the_caller))
                return false;
        }
    }
    return false;
}

bool glob_match(const struct glob *glob, struct text path)
{
    return glob_match_until(glob, path, NULL);
}

/* Adds the characters before the first wildcard. Returns whether that was all of them. */
static bool add_plain_start(struct buffer *plain, struct text pattern)
{
    while (pattern.length && !starts_wild(pattern)) {
        size_t length = glob_item_length(pattern);

        buffer_add_char(plain, pattern.bytes[length - 1]);
        pattern = text_slice(pattern, length, pattern.length);
    }
    return !pattern.length;
}

static struct glob_step *compile_step(struct arena *arena, struct text pattern)
{
    struct glob_step *step = ARENA_NEW(arena, struct glob_step);
    struct buffer plain = { 0 };

    if (!add_plain_start(&plain, pattern))
        step->kind = text_equal(pattern, TEXT("**")) ? GLOB_ANY_FOLDERS : GLOB_WILD;
    step->text = arena_text(arena, step->kind == GLOB_PLAIN ? buffer_text(&plain) : pattern);
    buffer_free(&plain);
    return step;
}

static struct glob_branch compile_branch(struct arena *arena, const char *pattern)
{
    struct buffer prefix = { 0 };
    struct glob_branch branch = { .is_plain = add_plain_start(&prefix, text_of(pattern)) };
    const struct glob_step **link = &branch.first;

    branch.prefix = buffer_finish(&prefix, arena);
    for (;; pattern++) {
        size_t length = strcspn(pattern, "/");
        struct glob_step *step = compile_step(arena, (struct text){ pattern, length });

        *link = step;
        link = &step->next;
        pattern += length;
        if (!*pattern)
            return branch;
    }
}

static int compare_branches(const void *a, const void *b)
{
    return text_compare(((const struct glob_branch *)a)->prefix,
                        ((const struct glob_branch *)b)->prefix);
}

bool glob_compile(struct arena *arena, const char *pattern, struct glob *out,
                  struct lade_error *err)
{
    struct arena scratch = { 0 };
    struct names patterns = { 0 };
    bool ok = braces_expand(&scratch, pattern, &patterns, err);

    if (ok) {
        *out =
            (struct glob){ ARENA_ARRAY(arena, struct glob_branch, patterns.count), patterns.count };
        for (size_t i = 0; i < patterns.count; i++)
            out->items[i] = compile_branch(arena, patterns.items[i]);
        qsort(out->items, out->count, sizeof *out->items, compare_branches);
    }
    arena_free(&scratch);
    return ok;
}

bool glob_misses_itself(const struct glob *glob, const char *pattern, const struct cancel *cancel)
{
    return strpbrk(pattern, "[{\\") && !glob_match_until(glob, text_of(pattern), cancel);
}

const char *glob_escape(struct arena *arena, const char *path)
{
    struct buffer pattern = { 0 };

    buffer_add_escaped(&pattern, path, "*?[]{}\\");
    return buffer_finish(&pattern, arena).bytes;
}
