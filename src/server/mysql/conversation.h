/* One connection to the MySQL port. */
#ifndef LADE_MYSQL_CONVERSATION_H
#define LADE_MYSQL_CONVERSATION_H
#include "server/mysql/wire.h"
#include "server/serving.h"

/* What the statement at hand has done. */
struct answer {
    bool has_rows;
    uint64_t affected;
    const char *info;
};

struct conversation {
    struct client client;
    struct arena arena;
    struct server *server;
    struct wire wire;
    struct address address;
    unsigned capabilities;
    struct cancel cancel; /* of the statement at hand */
    struct session_settings settings;
    struct session *session;
    bool must_end;
    struct answer answer;
    /* Those of the last statement but SHOW WARNINGS. */
    struct arena warnings_arena;
    struct names warnings;

    /* These belong to the port, under its lock. */
    struct conversation *next;
    pthread_t thread;
    const char *owner; /* once it has logged in */
    bool is_over;
};

/* handshake.c: logs in, and gives the database that the client asked for. `tls` may be NULL. */
bool conversation_greet(struct conversation *self, SSL_CTX *tls, const char **database,
                        struct lade_error *err);
/* commands.c: answers the login, and then each command until the client leaves. */
void conversation_serve(struct conversation *self, const char *database);

/* answers.c */
extern const struct client_methods conversation_methods;
/* Ends the rows if there were any, or else says OK. */
void send_answer(struct conversation *self, bool more_follow);
void send_end_of_list(struct conversation *self, bool more_follow);
void send_error(struct conversation *self, const struct lade_error *err);
void send_error_number(struct conversation *self, unsigned number, const char *state,
                       const char *message);

/* mysql.c: for the method of that name. */
bool kill_conversation(struct client *client, int64_t connection, const char *owner, bool ends_it,
                       struct lade_error *err);
#endif
