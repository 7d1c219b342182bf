/* LIKE and regular expressions. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "expr/function.h"
#include "expr/functions/characters.h"

/* PCRE2's usual limit, stated so that it does not depend on how the library was built. */
#define MATCH_LIMIT 10000000
/* A search of a text this short, under a limit this low, is over too soon to need a cancel. */
#define SHORT_TEXT_BYTES 256
#define QUICK_MATCH_LIMIT 1000
/* The bytes that PCRE2 may at first scan between two callouts. */
#define MAX_UNWATCHED_BYTES (512 * MiB)
#define MAX_LIKE_STEPS 100000
#define MAX_REGEX_BYTES (256 * KiB)

/* A LIKE pattern is a list of these. */
struct like_step {
    bool after_gap; /* a % comes first */
    size_t skips;   /* then so many _ */
    struct text literal;
};

struct like {
    struct like_step *items;
    size_t count;
};

bool compile_like(struct arena *arena, struct text text, const void **out, struct lade_error *err)
{
    struct like *like = ARENA_NEW(arena, struct like);
    struct like_step *step = LIST_PUSH(arena, like);
    char *literals = arena_alloc(arena, text.length);

    for (size_t i = 0; i < text.length; i++) {
        char c = text.bytes[i];

        if (like->count > MAX_LIKE_STEPS)
            return error_set(err, ERROR_LIMIT, "a LIKE pattern has more than %d wildcards",
                             MAX_LIKE_STEPS);
        if (c == '%' || c == '_') {
            if (step->literal.length)
                step = LIST_PUSH(arena, like);
            step->after_gap |= c == '%';
            step->skips += c == '_';
            continue;
        }
        if (!step->literal.length)
            step->literal.bytes = literals;
        *literals++ = c == '\\' && i + 1 < text.length ? text.bytes[++i] : c;
        step->literal.length++;
    }
    *out = like;
    return true;
}

/* Moves *at past the step, at the first place that it fits, or the last if it ends the pattern. */
static bool take_step(const struct like_step *step, bool is_last, struct text text, size_t *at,
                      size_t *found)
{
    for (size_t skips = step->skips; skips; skips--) {
        if (*at == text.length)
            return false;
        *at = next_character(text, *at);
    }

    struct text rest = text_slice(text, *at, text.length), literal = step->literal;

    if (!step->after_gap) {
        *at += literal.length;
        return is_last ? text_equal(rest, literal) : text_starts_with(rest, literal);
    }
    if (is_last)
        return text_ends_with(rest, literal);
    *found = find_text(text, literal, *at);
    *at = *found + literal.length;
    return *found != NOT_FOUND;
}

/* After a miss only the latest gap needs to grow, so the work is never exponential. */
static enum fault matches_like(struct row *row, struct value *out)
{
    const struct like *like = row->compiled[1];
    struct text text = row->args[0].text.length ? row->args[0].text : TEXT("");
    size_t at = 0, found = 0, gap = NOT_FOUND, tries = MATCH_LIMIT + like->count;

    for (size_t s = 0; s < like->count; tries--) {
        struct like_step step = like->items[s];

        if (!tries)
            return FAULT_MATCH_LIMIT;
        if (gap != NOT_FOUND && !budget_step(1 + step.skips + step.literal.length))
            return FAULT_MATCH_LIMIT;
        if (s == gap)
            step.skips = 0;
        if (take_step(&step, s + 1 == like->count, text, &at, &found)) {
            gap = step.after_gap ? s : gap;
            s++;
        } else if (step.after_gap || gap == NOT_FOUND) {
            return FAULT_NONE;
        } else {
            s = gap;
            at = found + 1;
        }
    }
    out->integer = true;
    return FAULT_NONE;
}

/*
 * PCRE2 starts its limit afresh at each place of the text, so only a callout can end a long search.
 * Callouts are slow, and so a pattern is compiled with and without them.
 */
struct regex {
    pcre2_code *quick, *watched;
    bool is_watched_throughout; /* else only once for each place that a match may start at */
    uint32_t groups;
};

/* A compiled pattern lives in an arena, so that nothing has to free it. */
static void *allocate_in_arena(size_t size, void *arena)
{
    return arena_alloc(arena, size);
}

static void leave_in_arena(void *memory, void *arena)
{
    (void)memory, (void)arena;
}

static PCRE2_SPTR code_units(struct text text)
{
    return (PCRE2_SPTR)(text.length ? text.bytes : "");
}

static pcre2_code *compile_pattern(struct arena *arena, struct text text, uint32_t options,
                                   struct lade_error *err)
{
    /* "." and "$" mean what they do in Doris. */
    const uint32_t usual =
        PCRE2_UTF | PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C;
    pcre2_general_context *memory =
        pcre2_general_context_create(allocate_in_arena, leave_in_arena, arena);
    PCRE2_UCHAR message[128];
    size_t offset;
    int failure;
    pcre2_code *code = pcre2_compile(code_units(text), text.length, usual | options, &failure,
                                     &offset, pcre2_compile_context_create(memory));

    if (!code) {
        pcre2_get_error_message(failure, message, sizeof message);
        error_set(err, ERROR_REFUSED, "regular expression \"%s\" is wrong at byte %zu: %s",
                  text_preview(text).string, offset, (const char *)message);
    }
    return code;
}

/* After the settings, such as (*UCP), that must come first. */
static struct text add_callout(struct arena *arena, struct text pattern)
{
    struct buffer out = { 0 };
    size_t at = 0;

    while (at + 2 < pattern.length && !memcmp(pattern.bytes + at, "(*", 2) &&
           pattern.bytes[at + 2] <= 'Z')
        at = find_text(pattern, TEXT(")"), at) + 1;
    buffer_add(&out, text_slice(pattern, 0, at));
    buffer_add_string(&out, "(?C)");
    buffer_add(&out, text_slice(pattern, at, pattern.length));
    return buffer_finish(&out, arena);
}

bool compile_regex(struct arena *arena, struct text text, const void **out, struct lade_error *err)
{
    struct regex *regex = ARENA_NEW(arena, struct regex);

    if (text.length > MAX_REGEX_BYTES)
        return error_set(err, ERROR_LIMIT, "a regular expression is longer than %zu KiB",
                         MAX_REGEX_BYTES / KiB);
    regex->quick = compile_pattern(arena, text, 0, err);
    if (!regex->quick)
        return false;
    regex->watched = compile_pattern(arena, text, PCRE2_AUTO_CALLOUT, err);
    regex->is_watched_throughout = regex->watched != NULL;
    /* A pattern of thousands of items has no room for a callout before each. */
    if (!regex->watched)
        regex->watched = compile_pattern(arena, add_callout(arena, text), 0, err);
    pcre2_pattern_info(regex->quick, PCRE2_INFO_CAPTURECOUNT, &regex->groups);
    *out = regex;
    return regex->watched != NULL;
}

/* What one thread matches with, from row to row. */
struct matcher {
    pcre2_general_context *memory;
    pcre2_match_context *limits;
    pcre2_match_data *match;
};

static void free_matcher(void *state)
{
    struct matcher *matcher = state;

    pcre2_match_context_free(matcher->limits);
    pcre2_match_data_free(matcher->match);
    pcre2_general_context_free(matcher->memory);
    free(matcher);
}

/* Backtracking takes memory by the length of the text. */
static void *allocate_in_budget(size_t size, void *unused)
{
    (void)unused;
    return size <= MiB || budget_allows(size) ? memory_resize(NULL, size) : NULL;
}

static void release(void *memory, void *unused)
{
    (void)unused;
    free(memory);
}

/* An item costs the bytes that it has moved over. One that fails may have scanned many more. */
static int watch_item(pcre2_callout_block *block, void *context)
{
    size_t *position = context;
    const size_t now = block->current_position, moved = MAX(now, *position) - MIN(now, *position);

    *position = now;
    return budget_step(16 + moved + block->subject_length / 256) ? 0 : PCRE2_ERROR_CALLOUT;
}

static int watch_start(pcre2_callout_block *block, void *unused)
{
    (void)block, (void)unused;
    return budget_step(MiB) ? 0 : PCRE2_ERROR_CALLOUT;
}

static struct matcher *matcher_for(struct row *row, const struct regex *regex)
{
    struct matcher *matcher = row->state;

    if (matcher && pcre2_get_ovector_count(matcher->match) > regex->groups)
        return matcher;
    if (matcher)
        free_matcher(matcher);
    row->state = matcher = memory_new(sizeof *matcher);
    row->free_state = free_matcher;
    matcher->memory = pcre2_general_context_create(allocate_in_budget, release, NULL);
    matcher->match = pcre2_match_data_create(regex->groups + 1, matcher->memory);
    matcher->limits = pcre2_match_context_create(matcher->memory);
    pcre2_set_heap_limit(matcher->limits, MAX_COMPUTED_BYTES / KiB);
    return matcher;
}

/* Where the last match and each of its groups start and end. */
static const size_t *match_bounds(const struct row *row)
{
    const struct matcher *matcher = row->state;

    return pcre2_get_ovector_pointer(matcher->match);
}

static int run_match(const struct matcher *matcher, const pcre2_code *code, struct text text,
                     size_t from, size_t limit)
{
    pcre2_set_match_limit(matcher->limits, (uint32_t)limit);
    return pcre2_match(code, code_units(text), text.length, from, from ? PCRE2_NO_UTF_CHECK : 0,
                       matcher->match, matcher->limits);
}

static int match_quickly(const struct matcher *matcher, const struct regex *regex, struct text text,
                         size_t from)
{
    /* The work can grow with the square of the length. */
    if (!budget_step(4 * (text.length + 8) * (text.length + 8)))
        return PCRE2_ERROR_CALLOUT;
    return run_match(matcher, regex->quick, text, from, QUICK_MATCH_LIMIT);
}

static int match_watched(const struct matcher *matcher, const struct regex *regex, struct text text,
                         size_t from)
{
    size_t position = from;

    if (regex->is_watched_throughout) {
        pcre2_set_callout(matcher->limits, watch_item, &position);
        return run_match(matcher, regex->watched, text, from, MATCH_LIMIT);
    }
    pcre2_set_callout(matcher->limits, watch_start, NULL);
    /* Only the limit ends a try at one place, so it starts low and doubles. */
    for (size_t limit = 1 + MAX_UNWATCHED_BYTES / (text.length + 1);; limit *= 2) {
        int code = run_match(matcher, regex->watched, text, from, MIN(limit, MATCH_LIMIT));

        if (code != PCRE2_ERROR_MATCHLIMIT || limit >= MATCH_LIMIT)
            return code;
    }
}

/* Looks for argument 1 in argument 0. A search from past the start must follow one from it. */
static enum fault search(struct row *row, size_t from, bool *found)
{
    const struct regex *regex = row->compiled[1];
    const struct matcher *matcher = matcher_for(row, regex);
    struct text text = row->args[0].text;
    int code = PCRE2_ERROR_MATCHLIMIT;

    if (text.length <= SHORT_TEXT_BYTES)
        code = match_quickly(matcher, regex, text, from);
    if (code == PCRE2_ERROR_MATCHLIMIT)
        code = match_watched(matcher, regex, text, from);
    *found = code > 0;
    if (code > 0 || code == PCRE2_ERROR_NOMATCH)
        return FAULT_NONE;
    return code <= PCRE2_ERROR_UTF8_ERR1 && code >= PCRE2_ERROR_UTF8_ERR21 ? FAULT_SYNTAX
                                                                           : FAULT_MATCH_LIMIT;
}

/* Of the last match. It is empty if there is no such group, or it took no part. */
static struct text group_text(const struct row *row, int64_t group)
{
    const struct regex *regex = row->compiled[1];
    const size_t *bounds = match_bounds(row);

    if (group < 0 || group > regex->groups || bounds[2 * group] >= bounds[2 * group + 1])
        return TEXT("");
    return text_slice(row->args[0].text, bounds[2 * group], bounds[2 * group + 1]);
}

static enum fault matches_regex(struct row *row, struct value *out)
{
    bool found;
    enum fault fault = search(row, 0, &found);

    out->integer = found;
    return fault;
}

enum { MISS_IS_EMPTY, MISS_IS_NULL };

static enum fault regexp_extract(struct row *row, struct value *out)
{
    bool found;
    enum fault fault = search(row, 0, &found);

    out->text = found ? group_text(row, row->args[2].integer) : TEXT("");
    out->valid = found || row->variant == MISS_IS_EMPTY;
    return fault;
}

static bool add_replacement(struct row *row, struct text with)
{
    if (!budget_step(with.length))
        return false;
    for (size_t i = 0; i < with.length; i++) {
        struct text piece = text_slice(with, i, i + 1);

        if (with.bytes[i] == '\\' && i + 1 < with.length) {
            if (is_digit(with.bytes[i + 1]))
                piece = group_text(row, with.bytes[++i] - '0');
            else if (with.bytes[i + 1] == '\\')
                i++;
        }
        if (!row_add(row, piece))
            return false;
    }
    return true;
}

enum { REPLACE_ALL, REPLACE_FIRST };

/* As in RE2, an empty match that touches the match before it does not count. */
static enum fault regexp_replace(struct row *row, struct value *out)
{
    struct text text = row->args[0].text.length ? row->args[0].text : TEXT("");
    size_t copied = 0, last_end = NOT_FOUND;

    for (size_t from = 0; from <= text.length;) {
        bool found;
        enum fault fault = search(row, from, &found);

        if (fault)
            return fault;
        if (!found)
            break;

        const size_t *bounds = match_bounds(row);

        if (bounds[1] != last_end) {
            if (!row_add(row, text_slice(text, copied, MAX(bounds[0], copied))) ||
                !add_replacement(row, row->args[2].text))
                return FAULT_TOO_LARGE;
            copied = last_end = bounds[1];
        }
        if (row->variant == REPLACE_FIRST)
            break;
        from = bounds[1] > from ? bounds[1] : next_character(text, from);
    }
    return row_add(row, text_slice(text, copied, text.length)) ? give_buffer(row, out)
                                                               : FAULT_TOO_LARGE;
}

static const struct function functions[] = {
    { "like", "text s, like pattern", TYPE_BOOLEAN,
      "Whether all of s fits: % is any text, _ one character, and a backslash escapes.",
      "'ledger' LIKE 'l_d%'", "1", .row = matches_like, .is_operator = true },
    { "regexp rlike", "text s, regex re", TYPE_BOOLEAN, "Whether re matches anywhere in s.",
      "'id=42' REGEXP '[0-9]+$'", "1", .row = matches_regex, .is_operator = true },
    { "regexp_extract", "text s, regex re, integer group", TYPE_STRING,
      "A group of the first match, 0 being all of it; '' without a match.",
      "regexp_extract('id=42', '=(\\\\d+)', 1)", "42", .row = regexp_extract },
    { "regexp_extract_or_null", "text s, regex re, integer group", TYPE_STRING,
      "The same, but NULL without a match.", "regexp_extract_or_null('id', '[0-9]', 0)", "NULL",
      .row = regexp_extract, .variant = MISS_IS_NULL },
    { "regexp_replace", "text s, regex re, text with", TYPE_STRING,
      "Replaces every match. A backslash and a digit stand for a group.",
      "regexp_replace('a1b2', '(\\\\d)', '<\\\\1>')", "a<1>b<2>", .row = regexp_replace },
    { "regexp_replace_one", "text s, regex re, text with", TYPE_STRING, "Replaces the first match.",
      "regexp_replace_one('a1b2', '[0-9]', '')", "ab2", .row = regexp_replace,
      .variant = REPLACE_FIRST },
};

const struct family pattern_family = { "Patterns", functions, COUNT(functions) };
