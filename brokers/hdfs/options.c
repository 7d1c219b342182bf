/* From a URL and Hadoop's properties to the web addresses of the name nodes. */
#include <pwd.h>
#include <unistd.h>

#include "brokers/hdfs/hdfs.h"
#include "brokers/url.h"

#define HTTP_PORT "9870"
#define HTTPS_PORT "9871"

static const char *const own_keys[] = {
    "fs.defaultFS",
    "hadoop.username",
    "password",
    "hadoop.security.authentication",
    "hadoop.kerberos.principal",
    "hadoop.kerberos.keytab",
    "kerberos_keytab_content",
    "dfs.nameservices",
    "dfs.ha.namenodes.*",
    "dfs.http.policy",
    "dfs.namenode.rpc-address",
    "dfs.namenode.rpc-address.*",
    "dfs.namenode.http-address",
    "dfs.namenode.http-address.*",
    "dfs.namenode.https-address",
    "dfs.namenode.https-address.*",
    WEB_CLIENT_KEYS("hdfs"),
    /* These tune Hadoop's own client, and mean nothing over HTTP. */
    "dfs.client.*",
    "ipc.client.*",
    "dfs.namenode.kerberos.principal*",
    "dfs.domain.socket.path",
    "dfs.datanode.kerberos.principal",
    "dfs.data.transfer.protection",
    "dfs.replication",
    "dfs.ha.automatic-failover.enabled*",
    "hadoop.rpc.protection",
    "hadoop.security.auth_to_local",
    NULL,
};

static const struct alias aliases[] = {
    { "hadoop.username", { "username" } },
    { "hadoop.kerberos.principal", { "kerberos_principal" } },
    { "hadoop.kerberos.keytab", { "kerberos_keytab" } },
    { NULL },
};

struct cluster {
    const char *name; /* a host with its port, or a name service */
    bool is_secure;
    bool names_web_port; /* as webhdfs:// does, where hdfs:// names the RPC port */
};

static bool read_properties(struct hdfs *hdfs, struct lade_error *err)
{
    const struct properties *given = &hdfs->base.settings->properties;

    for (size_t i = 0; i < given->count; i++) {
        struct property property = given->items[i];

        property.key = alias_resolve(aliases, property.key);
        if (!keys_hold(own_keys, property.key))
            return error_unknown_key(err, &property, own_keys, aliases);
        if (*property.value)
            *LIST_PUSH(&hdfs->base.arena, &hdfs->properties) = property;
    }
    return true;
}

/* The value of KEY followed by `suffix`, which is empty or starts with a dot. */
static const char *setting(struct hdfs *hdfs, const char *key, const char *suffix)
{
    return property_string(&hdfs->properties, arena_printf(&hdfs->base.arena, "%s%s", key, suffix));
}

/* `known` is the node's address in some protocol, or NULL. */
static bool add_name_node(struct hdfs *hdfs, const struct cluster *cluster, const char *suffix,
                          const char *known, struct lade_error *err)
{
    const char *key =
        cluster->is_secure ? "dfs.namenode.https-address" : "dfs.namenode.http-address";
    const char *web = setting(hdfs, key, suffix);
    struct arena *arena = &hdfs->base.arena;

    if (!web && !known)
        return error_set(err, ERROR_REFUSED, "the property \"%s%s\" is missing", key, suffix);
    if (web && url_split(web).scheme.length)
        web = arena_text(arena, url_split(web).host).bytes;
    /* Configurations that are copied from the server say that it listens everywhere. */
    if (known && (!web || text_starts_with(text_of(web), TEXT("0.0.0.0:"))))
        web = arena_printf(arena, "%.*s:%s", TEXT_ARG(url_host_name(text_of(known))),
                           web                  ? strchr(web, ':') + 1
                           : cluster->is_secure ? HTTPS_PORT
                                                : HTTP_PORT);
    *LIST_PUSH(arena, &hdfs->name_nodes) =
        arena_printf(arena, "%s://%s", cluster->is_secure ? "https" : "http", web);
    return url_check_host(text_of(web), err);
}

static bool add_name_nodes(struct hdfs *hdfs, const struct cluster *cluster, struct lade_error *err)
{
    struct arena *arena = &hdfs->base.arena;
    const char *service = arena_printf(arena, ".%s", cluster->name);
    const char *nodes = setting(hdfs, "dfs.ha.namenodes", service);
    const char *rpc = setting(hdfs, "dfs.namenode.rpc-address", service);
    struct text name = text_of(cluster->name);

    if (!nodes && cluster->names_web_port && url_host_name(name).length < name.length) {
        *LIST_PUSH(arena, &hdfs->name_nodes) =
            arena_printf(arena, "%s://%s", cluster->is_secure ? "https" : "http", cluster->name);
        return url_check_host(name, err);
    }
    if (!nodes)
        return add_name_node(hdfs, cluster, rpc ? service : "", rpc ? rpc : cluster->name, err);
    for (size_t length; nodes += strspn(nodes, ", "), (length = strcspn(nodes, ", "));
         nodes += length) {
        const char *suffix = arena_printf(arena, "%s.%.*s", service, (int)length, nodes);

        if (!add_name_node(hdfs, cluster, suffix, setting(hdfs, "dfs.namenode.rpc-address", suffix),
                           err))
            return false;
    }
    return hdfs->name_nodes.count ||
           error_set(err, ERROR_REFUSED, "\"dfs.ha.namenodes%s\" names no node", service);
}

static bool read_address(struct hdfs *hdfs, struct lade_error *err)
{
    static const char *const policies[] = { "HTTP_ONLY", "HTTP_AND_HTTPS", "HTTPS_ONLY", NULL };
    const char *default_system = property_string(&hdfs->properties, "fs.defaultFS");
    struct url url = url_split(hdfs->base.pattern);
    struct arena *arena = &hdfs->base.arena;
    int policy = 0;

    if (url.path.length && url.path.bytes[0] != '/')
        return error_set(err, ERROR_REFUSED, "an HDFS path must start with a slash");
    hdfs->base.path = url.path.bytes + strspn(url.path.bytes, "/");
    if (!url.host.length && default_system)
        url = url_split(default_system);
    if (!url.host.length || !broker_scheme_is_for(url.scheme, &hdfs_broker)) {
        error_set(err, ERROR_REFUSED, "the name node is not given");
        return error_hint(err, "Write hdfs://host:port/path, or set \"fs.defaultFS\" to "
                               "hdfs://host:port.");
    }
    if (!property_choice(&hdfs->properties, "dfs.http.policy", policies, &policy, err))
        return false;
    struct cluster cluster = { arena_text(arena, url.host).bytes,
                               .names_web_port = !text_is(url.scheme, "hdfs") };

    cluster.is_secure = cluster.names_web_port ? text_is(url.scheme, "swebhdfs") : policy == 2;
    hdfs->base.root = arena_printf(arena, "%.*s://%s/", TEXT_ARG(url.scheme), cluster.name);
    return add_name_nodes(hdfs, &cluster, err);
}

static const char *default_user(struct arena *arena)
{
    const char *user = environment("HADOOP_USER_NAME");
    struct passwd entry, *found = NULL;
    char strings[4096];

    if (!user && getpwuid_r(geteuid(), &entry, strings, sizeof strings, &found) == 0 && found)
        user = arena_string(arena, found->pw_name);
    return user ? user : "nobody";
}

static bool read_identity(struct hdfs *hdfs, struct lade_error *err)
{
    static const char *const methods[] = { "simple", "kerberos", NULL };
    const struct properties *properties = &hdfs->properties;
    struct kerberos_login login = {
        .principal = property_string(properties, "hadoop.kerberos.principal"),
        .keytab =
            broker_local_path(&hdfs->base, property_string(properties, "hadoop.kerberos.keytab")),
        .keytab_base64 = property_string(properties, "kerberos_keytab_content"),
    };
    bool has_login = login.principal || login.keytab || login.keytab_base64;
    int uses_kerberos = has_login;

    if (!property_choice(properties, "hadoop.security.authentication", methods, &uses_kerberos,
                         err))
        return false;
    if (uses_kerberos)
        return !has_login || kerberos_open(&login, &hdfs->kerberos, err);
    hdfs->user = property_string(properties, "hadoop.username");
    hdfs->user = hdfs->user ? hdfs->user : default_user(&hdfs->base.arena);
    return true;
}

bool hdfs_read_options(struct hdfs *hdfs, struct lade_error *err)
{
    return read_properties(hdfs, err) && read_address(hdfs, err) && read_identity(hdfs, err) &&
           web_client_open(&hdfs->client, "hdfs", &hdfs->base, &hdfs->properties, err);
}
