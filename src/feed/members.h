/* Picks the members of archives by what follows "!/" in a pattern. */
#ifndef LADE_MEMBERS_H
#define LADE_MEMBERS_H
#include "base/arena.h"
#include "codecs/archive.h"

/* It remembers what it was offered, over all the archives that it applies to. */
struct member_pattern;

struct member_patterns {
    struct member_pattern **items;
    size_t count;
};

/* `archives` is the part before "!/", fit to be shown. */
bool member_pattern_new(struct arena *arena, const char *archives, const char *members,
                        struct member_pattern **out, struct lade_error *err);
/* Walks on to a member that any pattern matches. Its name is NULL at the end. */
bool members_next(struct archive_walk *walk, const struct member_patterns *patterns,
                  const struct cancel *cancel, struct archive_member *member,
                  struct lade_error *err);
/* Once all their archives are walked: fails, showing what is near, for one that matched nothing. */
bool members_check_matched(const struct member_patterns *patterns, struct lade_error *err);
#endif
