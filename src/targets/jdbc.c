/* A parameter is translated, known to concern only a Java driver, or refused. */
#include "targets/jdbc.h"

#include <strings.h>

#include "targets/target.h"

#define NO_VALIDATION "org.postgresql.ssl.NonValidatingFactory"

struct translation {
    const char *jdbc, *own;
    bool is_path;
};

struct driver {
    const char *prefix, *scheme;
    const struct translation *translations;
    /* Translates those that are more than a change of name. */
    bool (*translate_rest)(const struct properties *given, struct jdbc_server *server,
                           struct arena *arena, struct lade_error *err);
    const char *const *rest;
    const char *list_query;
};

/* They tune a driver's buffers and statements, or choose Java's types. */
static const char *const without_effect[] = {
    "allowMultiQueries",
    "allowPublicKeyRetrieval",
    "autoReconnect",
    "cachePrepStmts",
    "characterEncoding",
    "connectionTimeZone",
    "defaultFetchSize",
    "defaultRowFetchSize",
    "prepareThreshold",
    "rewriteBatchedStatements",
    "reWriteBatchedInserts",
    "serverTimezone",
    "socketTimeout",
    "stringtype",
    "tcpKeepAlive",
    "tinyInt1isBit",
    "transformedBitIsBoolean",
    "useCursorFetch",
    "useServerPrepStmts",
    "useUnicode",
    "yearIsDateType",
    "zeroDateTimeBehavior",
    NULL,
};

static void set_parameter(struct jdbc_server *server, const char *key, const char *value,
                          struct arena *arena)
{
    properties_set(&server->url.parameters, (struct property){ key, .value = value }, arena);
}

static const struct translation postgres_translations[] = {
    { "ApplicationName", .own = "application_name" },
    { "channelBinding", .own = "channel_binding" },
    { "connectTimeout", .own = "connect_timeout" },
    { "gssEncMode", .own = "gssencmode" },
    { "options", .own = "options" },
    { "sslcert", "sslcert", .is_path = true },
    { "sslkey", "sslkey", .is_path = true },
    { "sslmode", .own = "sslmode" },
    { "sslpassword", .own = "sslpassword" },
    { "sslrootcert", "sslrootcert", .is_path = true },
    { 0 },
};
static const char *const rest_of_postgres[] = { "currentSchema", "ssl", "sslfactory", NULL };

/* To that driver "ssl" asks for every check, and needs no value. */
static bool translate_postgres(const struct properties *given, struct jdbc_server *server,
                               struct arena *arena, struct lade_error *err)
{
    const struct property *ssl = property_find(given, "ssl");
    const struct property *factory = property_find(given, "sslfactory");
    const struct property *schema = property_find(given, "currentSchema");
    bool wants_tls = ssl != NULL;

    if (ssl && *ssl->value && !property_bool(given, "ssl", &wants_tls, err))
        return false;
    if (factory && strcmp(factory->value, NO_VALIDATION) != 0)
        return property_refuse(factory, NO_VALIDATION " or left out", err);
    if (schema && strchr(schema->value, ','))
        return property_refuse(schema, "one schema", err);
    if (wants_tls && !property_find(given, "sslmode"))
        set_parameter(server, "sslmode", factory ? "require" : "verify-full", arena);
    server->has_schemas = true;
    server->database = schema ? schema->value : NULL;
    return true;
}

/* lade reads no Java key store, so the names of MySQL's own client serve for certificates. */
static const struct translation mysql_translations[] = {
    { "enabledSslProtocols", .own = "tls-version" },
    { "enabledTLSProtocols", .own = "tls-version" },
    { "localSocket", "socket", .is_path = true },
    { "serverSslCert", "ssl-ca", .is_path = true },
    { "ssl-ca", "ssl-ca", .is_path = true },
    { "ssl-cert", "ssl-cert", .is_path = true },
    { "ssl-key", "ssl-key", .is_path = true },
    { "tlsVersions", .own = "tls-version" },
    { 0 },
};
static const char *const rest_of_mysql[] = {
    "connectTimeout",          "requireSSL", "sslMode", "trustServerCertificate", "useSSL",
    "verifyServerCertificate", NULL,
};

/* The parameters from before "sslMode". *out stays as it is if they say nothing. */
static bool read_tls_switches(const struct properties *given, bool is_mariadb, const char **out,
                              struct lade_error *err)
{
    bool uses = false, requires = false, verifies = false, trusts = false;

    if (!property_bool(given, "useSSL", &uses, err) ||
        !property_bool(given, "requireSSL", &requires, err) ||
        !property_bool(given, "verifyServerCertificate", &verifies, err) ||
        !property_bool(given, "trustServerCertificate", &trusts, err))
        return false;
    if (!property_find(given, "trustServerCertificate"))
        trusts = !is_mariadb;
    if ((uses || requires) && !trusts)
        *out = "VERIFY_IDENTITY";
    else if (verifies)
        *out = "VERIFY_CA";
    else if (uses || requires)
        *out = "REQUIRED";
    else if (property_find(given, "useSSL"))
        *out = "DISABLED";
    return true;
}

static bool translate_mysql(const struct properties *given, struct jdbc_server *server,
                            struct arena *arena, struct lade_error *err)
{
    /* MySQL's names, and then MariaDB's for the same. */
    static const char *const modes[] = {
        "PREFERRED", "DISABLED", "REQUIRED",  "VERIFY_CA",   "VERIFY_IDENTITY",
        "disable",   "trust",    "verify-ca", "verify-full", NULL,
    };
    const int mariadb_offset = 4;
    const char *mode = NULL;
    int64_t millis = 0;
    int chosen = -1;

    if (!read_tls_switches(given, strcmp(server->url.scheme, "mariadb") == 0, &mode, err) ||
        !property_choice(given, "sslMode", modes, &chosen, err) ||
        !property_integer(given, "connectTimeout", 0, UINT16_MAX * 1000, &millis, err))
        return false;
    if (chosen >= 0)
        mode = modes[chosen > mariadb_offset ? chosen - mariadb_offset : chosen];
    else if (mode && strcmp(mode, "REQUIRED") == 0 &&
             property_find(&server->url.parameters, "ssl-ca"))
        mode = "VERIFY_CA";
    set_parameter(server, "ssl-mode", mode, arena);
    if (millis)
        set_parameter(server, "connect-timeout", arena_digits(arena, (millis + 999) / 1000), arena);
    server->database = server->url.database;
    return true;
}

static const char postgres_list[] = "SELECT nspname::text FROM pg_namespace WHERE nspname !~ '^pg_'"
                                    " AND nspname != 'information_schema'"
                                    " AND has_schema_privilege(oid, 'USAGE')";
static const char mysql_list[] =
    "SELECT CONVERT(schema_name USING utf8mb4) FROM information_schema.schemata WHERE schema_name"
    " NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')";

static const struct driver drivers[] = {
    { "jdbc:postgresql://", "postgresql", postgres_translations, translate_postgres,
      rest_of_postgres, postgres_list },
    { "jdbc:mysql://", "mysql", mysql_translations, translate_mysql, rest_of_mysql, mysql_list },
    { "jdbc:mariadb://", "mysql", mysql_translations, translate_mysql, rest_of_mysql, mysql_list },
};

static bool is_among(const char *const *names, const char *key)
{
    while (*names && strcasecmp(*names, key) != 0)
        names++;
    return *names != NULL;
}

static bool translate(const struct driver *driver, const struct property *given,
                      struct jdbc_server *server, struct arena *arena, struct lade_error *err)
{
    const struct translation *found = driver->translations;

    if (is_among(without_effect, given->key) || is_among(driver->rest, given->key))
        return true;
    while (found->jdbc && strcasecmp(found->jdbc, given->key) != 0)
        found++;
    if (!found->jdbc) {
        error_set(err, ERROR_UNSUPPORTED, "lade does not support the JDBC parameter \"%s\"",
                  text_preview(text_of(given->key)).string);
        return error_hint(err, "Take it out. Name certificates as PEM files: with sslrootcert, "
                               "sslcert and sslkey for PostgreSQL, and ssl-ca, ssl-cert and "
                               "ssl-key for MySQL.");
    }
    if (found->is_path && given->value[0] != '/')
        return property_refuse(given, "the absolute path of a file", err);
    set_parameter(server, found->own, given->value, arena);
    return true;
}

/* The URL's own comes first, as it does for the drivers. */
static void take_login(struct properties *given, const struct properties *properties,
                       const char *key, const char **login, struct arena *arena)
{
    const char *value = property_string(given, key);

    if (value || !*login)
        *login = value ? value : property_string(properties, key);
    if (*login && !**login)
        *login = NULL;
    while (property_find(given, key))
        properties_set(given, (struct property){ .key = key }, arena);
}

static const struct driver *find_driver(const char *url, struct lade_error *err)
{
    for (size_t i = 0; url && i < COUNT(drivers); i++)
        if (text_starts_with(text_of(url), text_of(drivers[i].prefix)))
            return &drivers[i];
    error_set(err, url ? ERROR_UNSUPPORTED : ERROR_REFUSED,
              "lade needs a \"jdbc_url\" of MySQL, MariaDB or PostgreSQL");
    error_hint(err, "Write jdbc:mysql://HOST:PORT, jdbc:mariadb://HOST:PORT or "
                    "jdbc:postgresql://HOST:PORT/DATABASE.");
    return NULL;
}

bool jdbc_server_read(const struct properties *properties, struct arena *arena,
                      struct jdbc_server *out, struct lade_error *err)
{
    const char *url = property_string(properties, "jdbc_url");
    const struct driver *driver = find_driver(url, err);

    *out = (struct jdbc_server){ 0 };
    if (!driver || !server_url_parse(url + strlen("jdbc:"), arena, &out->url, err))
        return false;
    struct properties given = out->url.parameters;

    /* To JDBC that is localhost, and to the clients a socket. */
    if (!*out->url.hosts || *out->url.hosts == ':')
        return error_set(err, ERROR_REFUSED, "the \"jdbc_url\" names no host");
    out->url.parameters = (struct properties){ 0 };
    take_login(&given, properties, "user", &out->url.user, arena);
    take_login(&given, properties, "password", &out->url.password, arena);
    for (size_t i = 0; i < given.count; i++)
        if (!translate(driver, &given.items[i], out, arena, err))
            return false;
    if (!driver->translate_rest(&given, out, arena, err))
        return false;
    out->url.scheme = driver->scheme;
    out->list_query = driver->list_query;
    return true;
}

bool jdbc_database_url(const struct jdbc_server *server, const char *database, struct arena *arena,
                       const char **out, struct lade_error *err)
{
    struct target_binding binding = { .folder = "/" };
    struct server_url url = server->url;

    database = database ? database : server->database;
    if (server->has_schemas)
        binding.schema = database;
    else
        url.database = database;
    binding.url = server_url_print(&url, arena);
    return target_resolve_url(&binding, arena, out, err);
}
