#include "targets/jdbc_source.h"

#include "targets/jdbc.h"

const char *const jdbc_source_keys[] = { "jdbc_url", "user",         "password", "database",
                                         "schema",   "ssl_rootcert", "ssl_mode", NULL };

static void set_parameter(struct jdbc_server *server, const char *key, const char *value,
                          struct arena *arena)
{
    properties_set(&server->url.parameters, (struct property){ key, .value = value }, arena);
}

/* Without them, the URL or else the client decides. */
static bool read_tls(const struct properties *properties, struct jdbc_server *server,
                     struct arena *arena, struct lade_error *err)
{
    enum { TLS_UNSAID = -1, TLS_DISABLE, TLS_REQUIRE, TLS_VERIFY_CA };
    static const char *const modes[] = { "disable", "require", "verify-ca", NULL };
    static const char *const mysql_modes[] = { "DISABLED", "REQUIRED", "VERIFY_CA" };
    const struct property *root = property_find(properties, "ssl_rootcert");
    const bool is_libpq = server->has_schemas;
    int mode = TLS_UNSAID;

    if (!property_choice(properties, "ssl_mode", modes, &mode, err))
        return false;
    if (root && root->value[0] != '/')
        return property_refuse(root, "the absolute path of a PEM file", err);
    if (root && mode != TLS_VERIFY_CA)
        return error_at(err, root->at, "\"ssl_rootcert\" needs the \"ssl_mode\" verify-ca");
    if (mode != TLS_UNSAID)
        set_parameter(server, is_libpq ? "sslmode" : "ssl-mode",
                      is_libpq ? modes[mode] : mysql_modes[mode], arena);
    if (root)
        set_parameter(server, is_libpq ? "sslrootcert" : "ssl-ca", root->value, arena);
    return true;
}

static bool read_database(const struct properties *properties, bool may_redirect,
                          struct jdbc_server *server, struct lade_error *err)
{
    const struct property *database = property_find(properties, "database");
    const struct property *schema = property_find(properties, "schema");
    const char *of_url = server->url.database;

    if (schema && !server->has_schemas)
        return error_at(err, schema->at, "only a PostgreSQL source has a \"schema\"");
    if (database && of_url && *of_url && server->has_schemas && !may_redirect &&
        strcmp(database->value, of_url) != 0)
        return property_refuse(database, "the database of the \"jdbc_url\"", err);
    if (database)
        server->url.database = database->value;
    if (!server->url.database || !*server->url.database)
        return error_set(err, ERROR_REFUSED, "the source needs the property \"database\"");
    if (!server->has_schemas)
        server->database = server->url.database;
    else if (schema)
        server->database = schema->value;
    return true;
}

bool jdbc_source_read(const struct properties *properties, bool may_redirect, struct arena *arena,
                      struct jdbc_source *out, struct lade_error *err)
{
    struct jdbc_server server;

    if (!jdbc_server_read(properties, arena, &server, err))
        return false;
    if (!read_tls(properties, &server, arena, err))
        return false;
    if (!read_database(properties, may_redirect, &server, err))
        return false;
    if (!jdbc_database_url(&server, NULL, arena, &out->url, err))
        return false;
    out->name = server_url_name(&server.url, target_schema(out->url, arena), arena);
    return true;
}

bool jdbc_source_check_type(const char *type, const struct target *target, struct lade_error *err)
{
    static const struct {
        const char *type, *kind;
    } types[] = { { "mysql", "MySQL" }, { "postgres", "PostgreSQL" } };
    const char *kind = NULL;

    for (size_t i = 0; i < COUNT(types); i++)
        if (text_is(text_of(type), types[i].type))
            kind = types[i].kind;
    if (!kind) {
        error_set(err, ERROR_UNSUPPORTED, "a source of the type \"%s\" is not supported",
                  text_preview(text_of(type)).string);
        return error_hint(err, "The types are MYSQL, which serves MariaDB too, and POSTGRES.");
    }
    if (!target || strcmp(target->kind, kind) == 0)
        return true;
    error_set(err, ERROR_REFUSED, "the source is a %s database, and not a %s one", target->kind,
              kind);
    return error_hint(err, "Correct the type, or name another source.");
}
