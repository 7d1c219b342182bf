/* Who sends a request: by Basic authorization, or by the cookie that the console's login gives. */
#include <openssl/crypto.h>

#include "server/cookies.h"
#include "server/http/routes.h"
#include "session/actions.h"
#include "types/calendar.h"
#include "types/json/json.h"

static bool test_password(const struct user *user, const void *password)
{
    struct arena arena = { 0 };
    struct user given;

    user_set_password(&given, *(const struct text *)password, &arena);
    bool is_right = CRYPTO_memcmp(given.sha256, user->sha256, strlen(given.sha256)) == 0;

    arena_free(&arena);
    return is_right;
}

static bool check_password(struct exchange *exchange, const char *name, struct text password,
                           struct lade_error *err)
{
    bool ok = server_log_in(exchange->session, &exchange->settings, name, test_password, &password,
                            &exchange->arena, err);

    exchange->server->http_counts.failed_logins += !ok;
    return ok;
}

static bool identify_by_basic(struct exchange *exchange, struct lade_error *err)
{
    char *password = NULL;
    char *name = MHD_basic_auth_get_username_password(exchange->connection, &password);
    bool ok = name ? check_password(exchange, name, text_of(password), err)
                   : error_set(err, ERROR_DENIED,
                               exchange->is_console ? "nobody is logged in"
                                                    : "no valid Basic authorization");

    MHD_free(name);
    MHD_free(password);
    return ok;
}

/* A browser has one set of cookies for all ports of a host, where several servers may run. */
static const char *cookie_name(struct exchange *exchange)
{
    struct sockaddr_storage address = { 0 };
    socklen_t size = sizeof address;
    char port[NI_MAXSERV] = "";

    if (getsockname(exchange->socket, (struct sockaddr *)&address, &size) == 0)
        getnameinfo((struct sockaddr *)&address, size, NULL, 0, port, sizeof port, NI_NUMERICSERV);
    return arena_printf(&exchange->arena, "lade_%s", port);
}

static const char *given_token(struct exchange *exchange)
{
    const char *token =
        MHD_lookup_connection_value(exchange->connection, MHD_COOKIE_KIND, cookie_name(exchange));

    return token ? token : "";
}

/* An empty token removes the cookie. */
static void set_cookie(struct exchange *exchange, const char *token)
{
    exchange->cookie = arena_printf(
        &exchange->arena, "%s=%s; Path=/; HttpOnly; SameSite=Strict%s%s", cookie_name(exchange),
        token, exchange->server->settings->certificate ? "; Secure" : "",
        *token ? "" : "; Max-Age=0");
}

/* A cookie that is no longer good is no failure: *is_known stays false. */
static bool identify_by_cookie(struct exchange *exchange, bool *is_known, struct lade_error *err)
{
    struct cookies *cookies = exchange->server->cookies;
    const char *token = given_token(exchange);
    struct user then, now;

    if (!cookies_find(cookies, token, clock_steady(), &exchange->arena, &then))
        return true;
    const bool exists =
        session_find_user(exchange->session, then.name, &exchange->arena, &now, err);

    if (!exists && err->code != ERROR_NOT_FOUND)
        return false;
    *is_known = exists && strcmp(now.host, then.host) == 0 && strcmp(now.sha256, then.sha256) == 0;
    if (*is_known)
        exchange->settings.user = user_identity(&now, &exchange->arena);
    else
        cookies_revoke(cookies, token);
    return true;
}

bool exchange_identify(struct exchange *exchange, struct lade_error *err)
{
    bool is_known = false;

    if (exchange->is_console && !identify_by_cookie(exchange, &is_known, err))
        return false;
    if (!is_known && !identify_by_basic(exchange, err))
        return false;
    MHD_set_connection_option(exchange->connection, MHD_CONNECTION_OPTION_TIMEOUT,
                              (unsigned)exchange->settings.idle_seconds);
    return true;
}

void show_session(struct exchange *exchange)
{
    struct buffer *out = &exchange->reply;
    struct lade_error err;
    bool is_admin;

    if (!session_is_admin(exchange->session, &is_admin, &err)) {
        reply_error(exchange, &err);
        return;
    }
    exchange->status = MHD_HTTP_OK;
    reply_add_member(exchange, "{", "user",
                     identity_name(exchange->settings.user, &exchange->arena));
    buffer_printf(out, ", \"is_admin\": %s", is_admin ? "true" : "false");
    reply_add_member(exchange, ", ", "zone", zone_name(zone_local()));
    reply_add_member(exchange, ", ", "version", PACKAGE_VERSION);
    buffer_add_string(out, ", \"now\": \"");
    instant_print(out, clock_now());
    buffer_add_string(out, "\"}\n");
}

static bool find_string(const struct json_members *members, const char *key, struct arena *arena,
                        struct text *out)
{
    for (size_t i = 0; i < members->count; i++) {
        const struct json_member *member = &members->items[i];

        if (text_is(member->key, key) && json_kind_of(member->json) == JSON_STRING) {
            *out = arena_text(arena, json_unquote(arena, member->json));
            return strlen(out->bytes) == out->length;
        }
    }
    return false;
}

static bool read_credentials(struct exchange *exchange, struct text *name, struct text *password,
                             struct lade_error *err)
{
    struct arena *arena = &exchange->arena;
    struct json_members members = { 0 };
    struct text json;

    if (exchange->body.length && json_compact(arena, buffer_text(&exchange->body), &json) &&
        json_kind_of(json) == JSON_OBJECT)
        members = json_split(arena, json);
    if (find_string(&members, "user", arena, name) &&
        find_string(&members, "password", arena, password))
        return true;
    error_set(err, ERROR_REFUSED, "the body does not have a user and a password");
    return error_hint(err, "Send JSON such as {\"user\": \"etl\", \"password\": \"secret\"}.");
}

static bool start_login(struct exchange *exchange, struct lade_error *err)
{
    struct cookies *cookies = exchange->server->cookies;
    struct arena *arena = &exchange->arena;
    struct text name = { 0 }, password = { 0 };
    struct user user;
    const char *token;

    if (!read_credentials(exchange, &name, &password, err))
        return false;
    if (!check_password(exchange, name.bytes, password, err))
        return false;
    if (!session_find_user(exchange->session, name.bytes, arena, &user, err))
        return false;
    /* The cookie stands for the password that was proved, though it may have changed since. */
    user_set_password(&user, password, arena);
    cookies_revoke(cookies, given_token(exchange));
    if (!cookies_issue(cookies, &user, clock_steady(), arena, &token, err))
        return false;
    set_cookie(exchange, token);
    return true;
}

void log_in(struct exchange *exchange)
{
    struct lade_error err;

    if (start_login(exchange, &err))
        show_session(exchange);
    else
        refuse_login(exchange, &err);
}

/* It succeeds without a login too, since that may have expired. */
void log_out(struct exchange *exchange)
{
    struct lade_error only_the_log_lacks_a_name;
    bool is_known = false;

    identify_by_cookie(exchange, &is_known, &only_the_log_lacks_a_name);
    cookies_revoke(exchange->server->cookies, given_token(exchange));
    set_cookie(exchange, "");
    exchange->status = MHD_HTTP_OK;
    buffer_add_string(&exchange->reply, "{}\n");
}
