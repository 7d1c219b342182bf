#include "formats/extra_columns.h"

static const char *const rule_names[] = { "warn", "ignore", "fail", "add", NULL };

bool extra_columns_of_request(const struct read_request *request, enum extra_columns usual,
                              enum extra_columns *out, struct lade_error *err)
{
    int rule = request->is_strict ? EXTRA_WARN : (int)usual;

    if (!property_choice(&request->properties, "extra_columns", rule_names, &rule, err))
        return false;
    if (rule == EXTRA_ADD && request->ragged)
        return error_at(err, request->at, "only a LOAD has a table to add columns to");
    *out = (enum extra_columns)rule;
    return true;
}

const char *extra_columns_name(enum extra_columns rule)
{
    return rule_names[rule];
}

void extra_columns_warn(struct buffer *warning, const char *noun, const char *names, size_t count)
{
    buffer_printf(warning,
                  "the extra %s%s %s %s not loaded; the property \"extra_columns\" may be ignore, "
                  "fail or add",
                  noun, plural(count), names, count == 1 ? "is" : "are");
}

bool extra_columns_refuse(const char *holder, const char *noun, const char *names, size_t count,
                          struct lade_error *err)
{
    error_set(err, ERROR_DATA, "%s has the extra %s%s %s", holder, noun, plural(count), names);
    return error_hint(err, "The property \"extra_columns\" may also be warn, ignore or add.");
}

enum extra_columns extra_members_rule(const struct read_request *request)
{
    enum extra_columns rule = EXTRA_WARN;
    struct lade_error reported_by_the_format;

    extra_columns_of_request(request, EXTRA_WARN, &rule, &reported_by_the_format);
    return rule;
}

void extra_members_warn(struct buffer *warning, const char *names, size_t count)
{
    buffer_printf(warning,
                  "the extra member%s %s %s not loaded; the property \"extra_columns\" may be "
                  "ignore or fail",
                  plural(count), names, count == 1 ? "is" : "are");
}
