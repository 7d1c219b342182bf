/* What the files of the SFTP broker share. */
#ifndef LADE_SFTP_H
#define LADE_SFTP_H
#include <pthread.h>

#include "brokers/sftp/connection.h"
#include "brokers/web/download.h"

struct sftp {
    struct broker base;
    struct sftp_login login;
    struct web_client limits;       /* on retries, and on requests at once */
    _Atomic uint64_t fetched_bytes; /* shows progress, whichever thread made it */
    bool is_out_of_reach;           /* so sftp_sees_writing() does not retry for every file */
    pthread_mutex_t mutex;          /* guards the connection */
    struct sftp_connection *connection;
};

/* One try at some work, on one connection. Its URLs start with the broker's root. */
struct sftp_attempt {
    struct sftp *sftp;
    struct sftp_connection *connection;
    const struct cancel *cancel;
};

/* options.c */
bool sftp_read_options(struct sftp *sftp, struct lade_error *err);
extern const struct broker_resource sftp_resource;

/* attempt.c */
/* Starts the work again, on a new connection, after each failure that may pass. */
bool sftp_retry(struct broker *broker, const struct cancel *cancel,
                bool (*work)(const struct sftp_attempt *attempt, void *context,
                             struct lade_error *err),
                void *context, struct lade_error *err);
struct sftp_request sftp_request_for(const struct sftp_attempt *attempt, enum sftp_type type,
                                     const char *url);
/* Starts the call and awaits it. The caller ends it, even after a failure. */
bool sftp_ask(const struct sftp_attempt *attempt, struct sftp_request request,
              struct sftp_call *call, struct lade_error *err);
/*
 * Fails unless the reply is of that type, which for FXP_STATUS means FX_OK. `verb` says what could
 * not be done to the URL. What does not exist gives ERROR_NOT_FOUND.
 */
bool sftp_expect(const struct sftp_reply *reply, enum sftp_type type, const char *verb,
                 const char *url, struct lade_error *err);
/* `type` is FXP_STAT or FXP_LSTAT. */
bool sftp_stat(const struct sftp_attempt *attempt, enum sftp_type type, const char *url,
               struct sftp_attributes *out, struct lade_error *err);

struct sftp_version {
    char string[40];
};

struct sftp_version sftp_version_of(const struct sftp_attributes *attributes);
/* Fails by error_file_changed(), or with ERROR_NOT_FOUND. */
bool sftp_check_version(const struct sftp_attempt *attempt, const struct file_entry *file,
                        struct lade_error *err);

/* The rest are the broker's methods, in list.c, read.c and move.c. */
bool sftp_list(struct broker *broker, struct broker_listing *listing, struct lade_error *err);
void sftp_hint(struct broker *broker, struct lade_error *err);
bool sftp_sees_writing(struct broker *broker, const struct file_entry *file);
bool sftp_read(struct broker *broker, const struct file_entry *file, struct stream **out,
               struct lade_error *err);
bool sftp_remove_version(struct broker *broker, const struct file_entry *file,
                         struct lade_error *err);
bool sftp_move_version(struct broker *broker, const struct file_entry *file, const char *to,
                       struct lade_error *err);
#endif
