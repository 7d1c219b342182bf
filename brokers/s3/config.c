#include "brokers/s3/config.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "brokers/options.h"

struct config_reader {
    const char *kind, *name; /* of the section that is wanted */
    struct aws_section *section;
    struct arena *arena;
    bool is_inside;
    const char *parent; /* the latest key, if it had no value */
    size_t parent_indent;
};

/* The config file calls a profile [profile NAME], the credentials file just [NAME]. */
static bool is_wanted_heading(const struct config_reader *reader, struct text line)
{
    struct text inside = text_trim((struct text){ line.bytes + 1, strcspn(line.bytes + 1, "]") });
    struct text kind = text_of(reader->kind);

    if (text_starts_with(inside, kind) && is_blank(inside.bytes[kind.length]))
        inside = text_trim(text_slice(inside, kind.length, inside.length));
    else if (!text_equal(kind, TEXT("profile")))
        return false;
    return text_equal(inside, text_of(reader->name));
}

static void add_setting(struct config_reader *reader, struct text line, size_t indent)
{
    struct arena *arena = reader->arena;
    size_t at = strcspn(line.bytes, "=");

    if (at >= line.length || line.bytes[0] == '#' || line.bytes[0] == ';')
        return;
    const char *key = arena_text(arena, text_trim(text_slice(line, 0, at))).bytes;
    struct text value = text_trim(text_slice(line, at + 1, line.length));

    if (reader->parent && indent > reader->parent_indent) {
        key = arena_printf(arena, "%s.%s", reader->parent, key);
    } else {
        reader->parent = value.length ? NULL : key;
        reader->parent_indent = indent;
    }
    if (value.length)
        *LIST_PUSH(arena, &reader->section->settings) =
            (struct property){ .key = key, .value = arena_text(arena, value).bytes };
}

static bool read_file(struct config_reader reader, const char *variable, const char *name,
                      struct lade_error *err)
{
    const char *path = environment(variable), *home = environment("HOME");
    char *line = NULL;
    size_t capacity = 0;

    if (!path && !home)
        return true;
    path = path ? path : arena_printf(reader.arena, "%s/.aws/%s", home, name);
    FILE *file = fopen(path, "re");

    if (!file)
        return errno == ENOENT || errno == ENOTDIR || error_errno(err, "cannot read \"%s\"", path);
    while (getline(&line, &capacity, file) > 0) {
        struct text text = text_trim(text_of(line));

        if (text_starts_with(text, TEXT("["))) {
            reader.is_inside = is_wanted_heading(&reader, text);
            reader.section->is_found |= reader.is_inside;
            reader.parent = NULL;
        } else if (reader.is_inside) {
            add_setting(&reader, text, strspn(line, " \t"));
        }
    }
    free(line);
    fclose(file);
    return true;
}

const char *aws_profile_name(const char *asked)
{
    return asked ? asked : environment("AWS_PROFILE");
}

bool aws_read_profile(const char *name, struct arena *arena, struct aws_section *out,
                      struct lade_error *err)
{
    struct config_reader reader = { "profile", name ? name : "default", out, .arena = arena };

    *out = (struct aws_section){ 0 };
    return read_file(reader, "AWS_CONFIG_FILE", "config", err) &&
           read_file(reader, "AWS_SHARED_CREDENTIALS_FILE", "credentials", err);
}

const char *aws_find_region(const struct properties *profile)
{
    const char *region = environment_either("AWS_REGION", "AWS_DEFAULT_REGION");

    if (!region)
        region = property_string(profile, "region");
    return region ? region : "us-east-1";
}

static bool read_services(const char *name, struct arena *arena, struct aws_section *out,
                          struct lade_error *err)
{
    struct config_reader reader = { "services", name, out, .arena = arena };

    if (!read_file(reader, "AWS_CONFIG_FILE", "config", err))
        return false;
    if (out->is_found)
        return true;
    error_set(err, ERROR_REFUSED, "the AWS profile names the services \"%s\", which do not exist",
              name);
    return error_hint(err, "Add the section [services %s] to the config file.", name);
}

bool aws_find_endpoint(const char *service, const struct properties *profile, struct arena *arena,
                       const char **url, struct lade_error *err)
{
    const char *variable = strcmp(service, "s3") ? "AWS_ENDPOINT_URL_STS" : "AWS_ENDPOINT_URL_S3";
    const char *ignores = environment("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS");
    const char *services_name = property_string(profile, "services");
    const char *nested_key = arena_printf(arena, "%s.endpoint_url", service);
    struct aws_section services = { 0 };

    *url = NULL;
    if (!ignores)
        ignores = property_string(profile, "ignore_configured_endpoint_urls");
    if (ignores && text_is(text_of(ignores), "true"))
        return true;
    *url = environment_either(variable, "AWS_ENDPOINT_URL");
    if (*url)
        return true;
    if (services_name && !read_services(services_name, arena, &services, err))
        return false;
    *url = property_string(&services.settings, nested_key);
    if (!*url)
        *url = property_string(profile, "endpoint_url");
    /* Where a plug-in of AWS's command line had it, before there were services. */
    if (!*url)
        *url = property_string(profile, nested_key);
    return true;
}
