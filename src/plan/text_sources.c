#include "plan/text_sources.h"

#include "feed/field_rules.h"

/* A flag for each slot. The caller frees it. */
static bool *mark_sources(const struct clause_plan *clause, const struct expr *text)
{
    const size_t fields = clause->input.fields.count;
    bool *is_source = memory_new(fields + clause->steps.count);

    expr_mark_text_inputs(text, is_source);
    for (size_t i = clause->steps.count; i-- > 0;)
        if (is_source[fields + i])
            expr_mark_text_inputs(clause->steps.items[i], is_source);
    return is_source;
}

const char *text_source_name(const struct clause_plan *clause, const struct expr *text)
{
    const struct fields *fields = &clause->input.fields;
    bool *is_source = mark_sources(clause, text);
    const char *name = NULL;
    size_t count = 0;

    for (size_t i = 0; i + ORIGIN_FIELDS < fields->count; i++) {
        if (is_source[i]) {
            name = fields->items[i].name;
            count++;
        }
    }
    free(is_source);
    return count == 1 ? name : NULL;
}

static const char *date_format_of(const struct spelling *spelling)
{
    return spelling ? spelling->date_format : NULL;
}

static struct number_style style_of(const struct spelling *spelling)
{
    struct number_style style = spelling ? spelling->numbers : (struct number_style){ 0 };

    style.decimal = style.decimal ? style.decimal : '.';
    return style;
}

/* A field without a date format, such as the time beside a day, goes with any. */
static bool agree(const struct spelling *a, const struct spelling *b, const struct type *to)
{
    if (type_is_temporal(to))
        return !date_format_of(a) || !date_format_of(b) ||
               strcmp(a->date_format, b->date_format) == 0;
    if (!type_is_numeric(to) || to->kind == TYPE_BOOLEAN)
        return true;
    return style_of(a).decimal == style_of(b).decimal &&
           style_of(a).thousands == style_of(b).thousands;
}

static bool refuse_mixture(const char *a, const char *b, const struct type *to,
                           struct lade_error *err)
{
    error_set(err, ERROR_REFUSED,
              "one value is read from the fields \"%s\" and \"%s\", which spell %s differently", a,
              b, type_is_temporal(to) ? "dates" : "numbers");
    return error_hint(err, "CAST each field by itself, or give both the same spelling.");
}

bool text_source_spelling(const struct clause_plan *clause, const struct expr *text,
                          const struct type *to, const struct spelling **out,
                          struct lade_error *err)
{
    const struct fields *fields = &clause->input.fields;
    bool *is_source = mark_sources(clause, text);
    const char *chosen = NULL;
    bool ok = true;

    *out = clause->input.files->spelling;
    for (size_t i = 0; ok && i + ORIGIN_FIELDS < fields->count; i++) {
        const struct spelling *own = field_spelling(clause->input.files, i);

        if (!is_source[i])
            continue;
        if (chosen && !agree(*out, own, to)) {
            ok = refuse_mixture(chosen, fields->items[i].name, to, err);
        } else if (!chosen || (type_is_temporal(to) && !date_format_of(*out))) {
            chosen = fields->items[i].name;
            *out = own;
        }
    }
    free(is_source);
    return ok;
}
