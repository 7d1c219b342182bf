/* Where the server is and how to log in, from a URL and an option file. */
#ifndef LADE_MYSQL_LOGIN_H
#define LADE_MYSQL_LOGIN_H
#include "base/arena.h"
#include "base/error.h"

enum my_ssl_mode {
    MY_SSL_DISABLED,
    MY_SSL_PREFERRED,
    MY_SSL_REQUIRED,
    MY_SSL_VERIFY_CA,
    MY_SSL_VERIFY_IDENTITY,
};

/* Any string may be NULL. */
struct my_login {
    const char *host, *socket, *user, *password, *database;
    const char *ssl_ca, *ssl_capath, *ssl_cert, *ssl_key, *ssl_crl, *ssl_cipher, *tls_version;
    unsigned port, connect_seconds;
    enum my_ssl_mode ssl_mode;
    bool creates_database; /* if it is absent */
};

/* Reads the option file too, so each connection sees a password that was changed there. */
bool my_login_read(const char *address, struct arena *arena, struct my_login *out,
                   struct lade_error *err);
/* The same address without its database. */
const char *my_server_address(const char *address, struct arena *arena);
#endif
