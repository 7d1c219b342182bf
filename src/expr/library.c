/* The table of built-in functions. */
#include "expr/library.h"

#include "expr/function.h"

static const struct family *const families[] = {
    &arithmetic_family, &comparison_family, &conditional_family, &number_family, &string_family,
    &search_family,     &pattern_family,    &encoding_family,    &url_family,    &date_family,
    &date_shift_family, &date_text_family,  &json_family,        &nested_family,
};

/* Names that mean something, but not in an ordinary call. */
static const struct reserved {
    const char *names;
    enum lade_code code;
    const char *cause, *hint;
} reserved[] = {
    { "count sum min max avg group_concat", ERROR_REFUSED,
      "is an aggregate, which is not allowed here",
      "Aggregates belong in the select list, HAVING or ORDER BY of a query, and do not nest." },
    { "default_value substitute replace_value strftime time_format alignment_timestamp",
      ERROR_REFUSED, "is a load-only form",
      "It can only be the whole right side of a table column's mapping in a load." },
    { "to_bitmap to_bitmap_with_check bitmap_hash bitmap_hash64 bitmap_from_string "
      "bitmap_from_array bitmap_empty bitmap_dict bitmap_count bitmap_union hll_hash hll_empty "
      "hll_from_base64 hll_cardinality hll_union to_quantile_state",
      ERROR_UNSUPPORTED, "is not supported, as there are no BITMAP, HLL or QUANTILE_STATE columns",
      "Load the plain values, and count them with count(DISTINCT ...)." },
};

/* Takes the first of the names that blanks separate. */
static struct text next_name(const char **names)
{
    struct text name = { *names, strcspn(*names, " ") };

    *names += name.length + ((*names)[name.length] == ' ');
    return name;
}

static bool is_among(const char *names, const char *name)
{
    while (*names)
        if (text_is(next_name(&names), name))
            return true;
    return false;
}

const struct function *function_find(const char *name)
{
    for (size_t f = 0; f < COUNT(families); f++)
        for (size_t i = 0; i < families[f]->count; i++)
            if (is_among(families[f]->functions[i].names, name))
                return &families[f]->functions[i];
    return NULL;
}

struct text function_name(const struct function *function)
{
    const char *names = function->names;

    return next_name(&names);
}

static const struct reserved *find_reserved(const char *name)
{
    for (size_t i = 0; i < COUNT(reserved); i++)
        if (is_among(reserved[i].names, name))
            return &reserved[i];
    return NULL;
}

bool library_has(const char *name)
{
    return function_find(name) || find_reserved(name);
}

static void offer_names(struct suggestion *suggestion, struct arena *arena, const char *names)
{
    while (*names)
        suggestion_offer(suggestion, arena_text(arena, next_name(&names)).bytes);
}

bool function_refuse(const char *name, struct names also, struct location at,
                     struct lade_error *err)
{
    const struct reserved *known = find_reserved(name);
    struct suggestion suggestion = { .typed = name };
    struct arena arena = { 0 };

    if (known) {
        error_set(err, known->code, "\"%s\" %s", name, known->cause);
        error_hint(err, "%s", known->hint);
        return error_locate(err, at);
    }
    for (size_t i = 0; i < also.count; i++)
        suggestion_offer(&suggestion, also.items[i]);
    for (size_t f = 0; f < COUNT(families); f++)
        for (size_t i = 0; i < families[f]->count; i++)
            if (!families[f]->functions[i].is_operator)
                offer_names(&suggestion, &arena, families[f]->functions[i].names);
    for (size_t i = 0; i < COUNT(reserved); i++)
        if (reserved[i].code != ERROR_UNSUPPORTED)
            offer_names(&suggestion, &arena, reserved[i].names);
    error_at(err, at, "unknown function \"%s\"", name);
    error_hint(err, "SHOW FUNCTIONS lists them.");
    error_suggest(err, &suggestion);
    arena_free(&arena);
    return false;
}

static struct function_help describe(struct arena *arena, const struct family *family,
                                     const struct function *function)
{
    const char *aliases = function->names;
    const char *name = arena_text(arena, next_name(&aliases)).bytes;
    const char *gives = function->gives == VARIES ? "varies"
                        : function->gives == TYPE_DATETIME
                            ? "DATETIME"
                            : type_name(arena, type_of(function->gives));

    return (struct function_help){ family->name,
                                   name,
                                   aliases,
                                   function->takes,
                                   gives,
                                   function->help,
                                   function->example,
                                   function->result,
                                   function->is_operator };
}

struct function_helps library_list(struct arena *arena)
{
    struct function_helps list = { 0 };

    for (size_t f = 0; f < COUNT(families); f++)
        for (size_t i = 0; i < families[f]->count; i++)
            *LIST_PUSH(arena, &list) = describe(arena, families[f], &families[f]->functions[i]);
    return list;
}
