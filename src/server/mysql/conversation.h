/* One connection to the MySQL port. */
#ifndef LADE_MYSQL_CONVERSATION_H
#define LADE_MYSQL_CONVERSATION_H
#include "server/mysql/wire.h"
#include "server/serving.h"

/* What the statement at hand has done. */
struct answer {
    bool is_binary; /* as the rows of a prepared statement are */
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
    struct {
        struct prepared *first;
        uint32_t last_id;
    } prepared;

    /* These belong to the port, under its lock. */
    struct conversation *next;
    pthread_t thread;
    const char *owner;                /* once it has logged in */
    char database[256], running[256]; /* empty for none */
    int64_t since;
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
void send_columns(struct conversation *self, const struct fields *columns);
void send_error(struct conversation *self, const struct lade_error *err);
void send_error_number(struct conversation *self, unsigned number, const char *state,
                       const char *message);

/* prepared.c: each takes a command's packet without its first byte. Only the first answers. */
bool prepared_add(struct conversation *self, struct text sql, struct arena *arena,
                  struct lade_error *err);
/* A piece of a long parameter. Trouble with it shows at the next run. */
void prepared_take_part(struct conversation *self, struct text packet);
/* Gives the statement with its parameters written in. */
bool prepared_fill(struct conversation *self, struct text packet, struct arena *arena,
                   struct text *out, struct lade_error *err);
bool prepared_reset(struct conversation *self, struct text packet, struct lade_error *err);
void prepared_close(struct conversation *self, struct text packet);
void prepared_close_all(struct conversation *self);

/* mysql.c: tells SHOW PROCESSLIST what it runs from now on, or with "" that it is idle. */
void conversation_announce(struct conversation *self, const char *statement);
/* For the methods of a client. */
void list_conversations(struct client *client, const char *owner, struct arena *arena,
                        struct connections *out);
bool kill_conversation(struct client *client, int64_t connection, const char *owner, bool ends_it,
                       struct lade_error *err);
#endif
