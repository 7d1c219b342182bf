#include "catalog/templates.h"

#include <assert.h>
#include <stdlib.h>

#include "grammar/print.h"
#include "targets/database_url.h"

#define REFERENCE "${env:"
#define MASK "******"

/* A run of text, or the name in a reference. */
struct part {
    struct text text;
    bool is_reference;
};

static struct part take_part(const char **template)
{
    const char *at = *template;
    const char *close = strchr(at, '}');

    assert(*at);
    if (close && text_starts_with(text_of(at), TEXT(REFERENCE))) {
        *template = close + 1;
        at += strlen(REFERENCE);
        return (struct part){ { at, (size_t)(close - at) }, true };
    }
    const size_t length = *at == '$' ? 1 : strcspn(at, "$");

    *template += at[0] == '$' && at[1] == '$' ? 2 : length;
    return (struct part){ { at, length }, false };
}

static const char *template_of(const char *value, struct arena *arena)
{
    struct buffer out = { 0 };

    for (; *value; value++) {
        if (*value == '$')
            buffer_add_char(&out, '$');
        buffer_add_char(&out, *value);
    }
    return buffer_finish(&out, arena).bytes;
}

/* The part of the value that the home itself holds. */
static const char *without_references(const char *template, struct arena *arena)
{
    struct buffer out = { 0 };

    while (*template) {
        const struct part part = take_part(&template);

        if (!part.is_reference)
            buffer_add(&out, part.text);
    }
    return buffer_finish(&out, arena).bytes;
}

static bool has_reference(const char *template)
{
    while (*template)
        if (take_part(&template).is_reference)
            return true;
    return false;
}

bool templates_have_references(const struct properties *templates)
{
    for (size_t i = 0; i < templates->count; i++)
        if (has_reference(templates->items[i].value))
            return true;
    return false;
}

static bool expand(struct property *property, struct arena *arena, struct lade_error *err)
{
    struct buffer out = { 0 };

    for (const char *template = property->value; *template;) {
        const struct part part = take_part(&template);
        const char *value = part.is_reference ? getenv(arena_text(arena, part.text).bytes) : NULL;

        if (part.is_reference && !value) {
            buffer_free(&out);
            error_set(
                err, ERROR_REFUSED,
                "the environment variable \"%s\" is not set, and property \"%s\" refers to it",
                text_preview(part.text).string, property->key);
            return error_hint(err, "The home keeps only its name. Set it for each lade that uses "
                                   "it, also for \"lade serve\" and \"lade tick\".");
        }
        buffer_add(&out, value ? text_of(value) : part.text);
    }
    property->value = buffer_finish(&out, arena).bytes;
    return true;
}

bool templates_expand(const struct properties *templates, struct arena *arena,
                      struct properties *out, struct lade_error *err)
{
    *out = (struct properties){ 0 };
    for (size_t i = 0; i < templates->count; i++) {
        struct property property = templates->items[i];

        if (!expand(&property, arena, err))
            return false;
        *LIST_PUSH(arena, out) = property;
    }
    return true;
}

struct properties templates_of_stored(const struct properties *stored, struct arena *arena)
{
    const struct property *mark = property_find(stored, KEEP_ENV);
    struct properties templates = { 0 };

    for (size_t i = 0; i < stored->count; i++) {
        struct property property = stored->items[i];

        if (!mark)
            property.value = template_of(property.value, arena);
        if (&stored->items[i] != mark)
            properties_set(&templates, property, arena);
    }
    return templates;
}

struct properties templates_to_store(const struct properties *templates, struct arena *arena)
{
    const bool has_references = templates_have_references(templates);
    struct properties stored = { 0 };

    properties_append(&stored, templates, arena);
    for (size_t i = 0; !has_references && i < stored.count; i++)
        stored.items[i].value = without_references(stored.items[i].value, arena);
    if (has_references)
        *LIST_PUSH(arena, &stored) = (struct property){ KEEP_ENV, .value = "true" };
    return stored;
}

bool templates_of_statement(const struct statement *statement, const struct properties *base,
                            bool keeps, struct arena *arena, struct properties *out,
                            struct lade_error *err)
{
    const struct properties *given = &statement->properties;
    struct properties all = { 0 }, values;

    if (!property_bool(given, KEEP_ENV, &keeps, err))
        return false;
    properties_append(&all, base, arena);
    for (size_t i = 0; i < given->count; i++) {
        struct property property = given->items[i];
        const char *template = property_string(&statement->templates, property.key);

        property.value = template ? template : template_of(property.value, arena);
        if (!text_is(text_of(property.key), KEEP_ENV))
            properties_set(&all, property, arena);
    }
    *out = all;
    if (keeps)
        return true;
    if (!templates_expand(&all, arena, &values, err))
        return false;
    *out = templates_of_stored(&values, arena);
    return true;
}

static const char *as_written(const char *template, struct arena *arena)
{
    struct buffer out = { 0 };

    while (*template) {
        const struct part part = take_part(&template);

        if (part.is_reference)
            buffer_printf(&out, REFERENCE "%.*s}", TEXT_ARG(part.text));
        else if (part.text.bytes[0] == '$' && *template == '{')
            buffer_add_string(&out, "$$");
        else
            buffer_add(&out, part.text);
    }
    return buffer_finish(&out, arena).bytes;
}

static bool has_secret(const struct server_url *url)
{
    for (size_t i = 0; i < url->parameters.count; i++)
        if (property_shown(&url->parameters.items[i]) != url->parameters.items[i].value)
            return true;
    return url->password && *url->password;
}

/* Its user is shown, unlike that of other URLs, where it may be a token. */
static const char *database_url_shown(const char *template, struct arena *arena)
{
    const char *own = without_references(template, arena);
    struct lade_error unclear;
    struct server_url url;

    if (!server_url_parse(own, arena, &url, &unclear))
        return MASK;
    if (!has_secret(&url))
        return as_written(template, arena);
    if (has_reference(template))
        return MASK;
    server_url_drop_secrets(&url);
    return server_url_print(&url, arena);
}

const char *template_shown(const struct property *template, struct arena *arena)
{
    const struct text key = text_of(template->key);
    const char *own = without_references(template->value, arena);

    if (property_shown(&(struct property){ template->key, .value = own }) != own)
        return MASK;
    if ((text_is(key, "target") || text_is(key, "source")) && is_server_url(own))
        return database_url_shown(template->value, arena);
    /* A reference may stand for the start of a URL, whose password follows. */
    if (has_reference(template->value) && strchr(own, '@') && !strstr(own, "://"))
        return MASK;
    return mask_url(arena, as_written(template->value, arena));
}

void templates_print(struct buffer *sql, const struct properties *templates, struct arena *arena)
{
    buffer_add_char(sql, '(');
    for (size_t i = 0; i < templates->count; i++) {
        buffer_add_string(sql, i ? ", " : "");
        print_string(sql, text_of(templates->items[i].key));
        buffer_add_string(sql, " = ");
        print_string(sql, text_of(template_shown(&templates->items[i], arena)));
    }
    if (templates_have_references(templates))
        buffer_add_string(sql, ", \"" KEEP_ENV "\" = \"true\"");
    buffer_add_char(sql, ')');
}

static const char *describe_change(const struct property *stored, const struct property *wanted,
                                   struct arena *arena)
{
    const char *before = template_shown(stored, arena), *after = template_shown(wanted, arena);

    if (strcmp(before, after) == 0)
        return arena_printf(arena, "\"%s\" has another secret", wanted->key);
    return arena_printf(arena, "\"%s\": \"%s\" -> \"%s\"", wanted->key, before, after);
}

void templates_compare(const struct properties *stored, const struct properties *wanted,
                       struct arena *arena, struct names *differences)
{
    for (size_t i = 0; i < wanted->count; i++) {
        const struct property *property = &wanted->items[i];
        const struct property *before = property_find(stored, property->key);

        if (!before)
            *LIST_PUSH(arena, differences) = arena_printf(arena, "\"%s\" is new", property->key);
        else if (strcmp(before->value, property->value) != 0)
            *LIST_PUSH(arena, differences) = describe_change(before, property, arena);
    }
    for (size_t i = 0; i < stored->count; i++)
        if (!property_find(wanted, stored->items[i].key))
            *LIST_PUSH(arena, differences) =
                arena_printf(arena, "\"%s\" is left out", stored->items[i].key);
}
