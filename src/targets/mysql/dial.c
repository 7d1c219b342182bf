#include "targets/mysql/dial.h"

#include <errmsg.h>
#include <fcntl.h>
#include <mysqld_error.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>

#include "base/blocking_call.h"
#include "base/clock.h"
#include "base/memory.h"
#include "targets/mysql/login.h"

#define OLDEST_MYSQL 80017
#define OLDEST_MARIADB 100500
#define KILL_MICROS (400 * MICROS_PER_MILLI)
/* Those that never send the password as it is. */
#define SAFE_PLUGINS "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519"

/* The session waits, for up to a year, whenever lade waits for its input or its output. */
static const char settings[] =
    "SET NAMES utf8mb4 COLLATE utf8mb4_bin, time_zone = '+00:00', lc_messages = 'en_US',"
    " sql_mode = 'STRICT_ALL_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_AUTO_VALUE_ON_ZERO,"
    "NO_ENGINE_SUBSTITUTION', autocommit = 1, completion_type = 0, sql_safe_updates = 0,"
    " sql_auto_is_null = 0, sql_select_limit = 18446744073709551615, sql_quote_show_create = 1,"
    " net_write_timeout = 31536000, net_read_timeout = 31536000, wait_timeout = 31536000,"
    " sql_big_selects = 1 /*M! , idle_transaction_timeout = 0, idle_write_transaction_timeout = 0,"
    " idle_readonly_transaction_timeout = 0 */";

struct dialling {
    struct arena arena;
    struct my_login login;
    MYSQL *session; /* NULL after a failure */
    struct my_server server;
    struct lade_error failure;
    unsigned long victim; /* for my_kill_query() */
};

static void set_tls(MYSQL *session, const struct my_login *login)
{
    const my_bool yes = true;

    mysql_options(session, MYSQL_OPT_SSL_ENFORCE, &yes);
    mysql_options(session, MYSQL_OPT_SSL_CERT, login->ssl_cert);
    mysql_options(session, MYSQL_OPT_SSL_KEY, login->ssl_key);
    mysql_options(session, MYSQL_OPT_SSL_CIPHER, login->ssl_cipher);
    mysql_options(session, MYSQL_OPT_TLS_VERSION, login->tls_version);
    if (login->ssl_mode < MY_SSL_VERIFY_CA)
        return;
    mysql_options(session, MYSQL_OPT_SSL_CA, login->ssl_ca);
    mysql_options(session, MYSQL_OPT_SSL_CAPATH, login->ssl_capath);
    mysql_options(session, MYSQL_OPT_SSL_CRL, login->ssl_crl);
    if (login->ssl_mode == MY_SSL_VERIFY_IDENTITY)
        mysql_options(session, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &yes);
}

static void set_options(MYSQL *session, const struct my_login *login)
{
    const unsigned protocol = login->socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    const unsigned takes_uploads = true;
    const my_bool no = false;

    mysql_options(session, MYSQL_OPT_PROTOCOL, &protocol);
    mysql_options(session, MYSQL_OPT_CONNECT_TIMEOUT, &login->connect_seconds);
    mysql_options(session, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(session, MYSQL_OPT_LOCAL_INFILE, &takes_uploads);
    mysql_options(session, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &no);
    mysql_optionsv(session, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", PACKAGE_NAME);
    if (login->ssl_mode != MY_SSL_VERIFY_IDENTITY && !login->socket)
        mysql_options(session, MARIADB_OPT_RESTRICTED_AUTH, SAFE_PLUGINS);
    if (login->ssl_mode != MY_SSL_DISABLED)
        set_tls(session, login);
}

static bool explain(MYSQL *session, struct lade_error *err)
{
    const unsigned code = mysql_errno(session);
    const bool is_transient = code == CR_CONNECTION_ERROR || code == CR_CONN_HOST_ERROR ||
                              code == CR_UNKNOWN_HOST || code == CR_SERVER_LOST ||
                              code == CR_SERVER_GONE_ERROR || code == ER_CON_COUNT_ERROR ||
                              code == ER_TOO_MANY_USER_CONNECTIONS || code == ER_SERVER_SHUTDOWN;

    error_set(err, is_transient ? ERROR_ABORTED : ERROR_REFUSED, "cannot connect to MySQL: %s",
              mysql_error(session));
    if (code == ER_BAD_DB_ERROR)
        return error_hint(err, "Check the name. To have lade create a target, add "
                               "\"create-database=true\" to the URL.");
    if (code == CR_SSL_CONNECTION_ERROR)
        return error_hint(err, "Check \"ssl-mode\", \"ssl-ca\" and the server's certificate.");
    return error_hint(err, is_transient ? "Check the address, and that the server is running."
                                        : "Check the URL and the option file.");
}

static bool ask_server(MYSQL *session, struct my_server *out, struct lade_error *err)
{
    static const char ask[] = "SELECT @@lower_case_table_names, @@max_allowed_packet,"
                              " CONCAT_WS(':', @@hostname, @@port, @@server_id)";
    MYSQL_RES *result = mysql_query(session, ask) ? NULL : mysql_store_result(session);
    MYSQL_ROW row = result ? mysql_fetch_row(result) : NULL;

    if (row) {
        out->is_mariadb = mariadb_connection(session);
        out->folds_table_names = row[0][0] != '0';
        out->longest_packet = strtoul(row[1], NULL, 10);
        snprintf(out->identity, sizeof out->identity, "%s", row[2]);
    }
    mysql_free_result(result);
    return row || explain(session, err);
}

static bool log_in(MYSQL *session, const struct my_login *login, struct lade_error *err)
{
    if (login->ssl_mode == MY_SSL_VERIFY_CA && !login->ssl_ca && !login->ssl_capath)
        return error_set(err, ERROR_REFUSED, "ssl-mode=VERIFY_CA needs \"ssl-ca\"");
    set_options(session, login);
    if (!mysql_real_connect(session, login->host && !login->socket ? login->host : "localhost",
                            login->user, login->password, login->database, login->port,
                            login->socket, 0)) {
        explain(session, err);
        if (mysql_errno(session) == ER_BAD_DB_ERROR && login->creates_database)
            err->code = ERROR_NOT_FOUND;
        return false;
    }
    /* The library goes on without TLS, unless it is to verify the server's name. */
    if (login->ssl_mode >= MY_SSL_REQUIRED && !mysql_get_ssl_cipher(session))
        return error_set(err, ERROR_REFUSED,
                         "cannot connect to MySQL: TLS is required, and the server has none");
    if (mysql_get_server_version(session) <
        (mariadb_connection(session) ? OLDEST_MARIADB : OLDEST_MYSQL))
        return error_set(err, ERROR_UNSUPPORTED,
                         "the server is version %s, and lade needs MySQL 8.0.17 or MariaDB 10.5, "
                         "or later",
                         mysql_get_server_info(session));
    return mysql_query(session, settings) == 0 || explain(session, err);
}

/* A server that has vanished is noticed within minutes, and no read or write blocks. */
static void tune_socket(int socket)
{
    const int idle_seconds = 60, probe_seconds = 10;

    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &idle_seconds, sizeof idle_seconds);
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &probe_seconds, sizeof probe_seconds);
    fcntl(socket, F_SETFL, fcntl(socket, F_GETFL) | O_NONBLOCK);
    fcntl(socket, F_SETFD, FD_CLOEXEC);
}

static int refuse_upload(void **state, const char *name, void *context)
{
    (void)state, (void)name, (void)context;
    return 1;
}

static int read_nothing(void *state, char *bytes, unsigned capacity)
{
    (void)state, (void)bytes, (void)capacity;
    return -1;
}

static void end_nothing(void *state)
{
    (void)state;
}

static int explain_refusal(void *state, char *message, unsigned capacity)
{
    (void)state;
    snprintf(message, capacity, "lade sends no local files");
    return CR_UNKNOWN_ERROR;
}

/* The library's own handler would send any file that the server asks for. */
void my_refuse_uploads(MYSQL *session)
{
    mysql_set_local_infile_handler(session, refuse_upload, read_nothing, end_nothing,
                                   explain_refusal, NULL);
}

static void make_connection(void *context)
{
    struct dialling *self = context;
    MYSQL *session = mysql_init(NULL);

    my_refuse_uploads(session);
    if (!log_in(session, &self->login, &self->failure) ||
        !ask_server(session, &self->server, &self->failure)) {
        mysql_close(session);
        return;
    }
    tune_socket(mysql_get_socket(session));
    self->session = session;
}

/* Behind a load balancer the same number may be another's session, on another server. */
static void send_kill(void *context)
{
    struct dialling *self = context;
    const struct my_server wanted = self->server;

    make_connection(self);
    if (self->session && strcmp(wanted.identity, self->server.identity) == 0)
        mysql_query(self->session, arena_printf(&self->arena, "KILL QUERY %lu", self->victim));
}

static void discard_dialling(void *context)
{
    struct dialling *self = context;

    mysql_close(self->session);
    arena_free(&self->arena);
    free(self);
}

/* The call owns `self`, which is the caller's to look at only after a success. */
static bool run(void (*work)(void *), struct dialling *self, const char *address,
                const struct cancel *cancel, struct blocking_call **call, struct lade_error *err)
{
    if (!my_login_read(address, &self->arena, &self->login, err)) {
        discard_dialling(self);
        return false;
    }
    if (!blocking_call_start(work, discard_dialling, self, call, err))
        return false;
    return blocking_call_await(*call, cancel, err) || error_add_place(err, "connecting to MySQL");
}

bool my_dial(const char *address, const struct cancel *cancel, MYSQL **out,
             struct my_server *server, struct lade_error *err)
{
    struct dialling *self = memory_new(sizeof *self);
    struct blocking_call *call = NULL;

    *out = NULL;
    if (run(make_connection, self, address, cancel, &call, err)) {
        if (!self->session)
            *err = self->failure;
        *out = self->session;
        *server = self->server;
        self->session = NULL;
    }
    blocking_call_end(call);
    return *out != NULL;
}

void my_kill_query(const char *address, const struct my_server *server, unsigned long session)
{
    const struct cancel limit = { .deadline = clock_steady() + KILL_MICROS };
    struct dialling *self = memory_new(sizeof *self);
    struct blocking_call *call = NULL;
    struct lade_error ignored;

    self->server = *server;
    self->victim = session;
    run(send_kill, self, address, &limit, &call, &ignored);
    blocking_call_end(call);
}
