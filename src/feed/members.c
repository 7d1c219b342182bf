#include "feed/members.h"

#include "base/buffer.h"
#include "base/names.h"
#include "brokers/glob.h"

#define NAMES_IN_HINT 5

struct member_pattern {
    struct arena *arena;
    const char *archives, *text;
    struct glob glob;
    bool has_matched;
    /* Of the members that it missed. */
    struct suggestion suggestion;
    struct names first_missed;
    bool missed_more;
};

bool member_pattern_new(struct arena *arena, const char *archives, const char *members,
                        struct member_pattern **out, struct lade_error *err)
{
    *out = ARENA_NEW(arena, struct member_pattern);
    **out = (struct member_pattern){ arena, archives, members, .suggestion.typed = members };
    return glob_compile(arena, members, &(*out)->glob, err);
}

static void note_miss(struct member_pattern *pattern, const char *name)
{
    suggestion_offer(&pattern->suggestion, name);
    if (pattern->suggestion.nearest == name)
        pattern->suggestion.nearest = arena_string(pattern->arena, name);
    if (pattern->first_missed.count < NAMES_IN_HINT)
        *LIST_PUSH(pattern->arena, &pattern->first_missed) = arena_string(pattern->arena, name);
    else
        pattern->missed_more = true;
}

static bool offer(struct member_pattern *pattern, const char *name, const struct cancel *cancel)
{
    /* As a glob, report[1].csv would miss the member of just that name. */
    bool matches =
        glob_match_until(&pattern->glob, text_of(name), cancel) || strcmp(pattern->text, name) == 0;

    pattern->has_matched |= matches;
    if (!pattern->has_matched)
        note_miss(pattern, name);
    return matches;
}

bool members_next(struct archive_walk *walk, const struct member_patterns *patterns,
                  const struct cancel *cancel, struct archive_member *member,
                  struct lade_error *err)
{
    for (bool is_wanted = false; !is_wanted;) {
        if (!archive_walk_next(walk, member, err))
            return false;
        if (!member->name)
            break;
        for (size_t i = 0; i < patterns->count; i++)
            is_wanted |= offer(patterns->items[i], member->name, cancel);
        if (!cancel_check(cancel, err))
            return false;
    }
    return true;
}

static bool error_no_member(const struct member_pattern *pattern, struct lade_error *err)
{
    const struct names *missed = &pattern->first_missed;
    struct buffer names = { 0 };

    for (size_t i = 0; i < missed->count; i++)
        buffer_printf(&names, "%s%s", i ? ", " : "",
                      text_preview(text_of(missed->items[i])).string);
    error_set(err, ERROR_NOT_FOUND, "no member of \"%s\" matches \"%s\"", pattern->archives,
              pattern->text);
    error_hint(err, "The archive holds %s%s.", missed->count ? buffer_string(&names) : "no file",
               pattern->missed_more ? " and more" : "");
    buffer_free(&names);
    /* A member is no substitute for a wildcard, however alike they look. */
    return pattern->glob.items[0].is_plain && error_suggest(err, &pattern->suggestion);
}

bool members_check_matched(const struct member_patterns *patterns, struct lade_error *err)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (!patterns->items[i]->has_matched)
            return error_no_member(patterns->items[i], err);
    return true;
}
