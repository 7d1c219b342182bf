/*
 * The SSH channel that SFTP runs in. Only libssh's transport is used: its own SFTP calls wait for
 * each answer in turn, and cannot be cancelled. One thread uses a transport.
 */
#ifndef LADE_SFTP_TRANSPORT_H
#define LADE_SFTP_TRANSPORT_H
#include "base/buffer.h"
#include "base/error.h"

#define SSH_PORT 22
/* "SHA256:" and 43 characters of base64 */
#define FINGERPRINT_LENGTH 50

/* Whom to reach, and how. A string that is not given is empty. */
struct sftp_login {
    const char *address; /* for messages: the host, and its port if that is not the usual one */
    const char *host, *user, *password;
    const char *key_file, *private_key, *passphrase;
    const char *host_keys; /* fingerprints, with commas between */
    const char *known_hosts;
    unsigned port;
    bool allows_legacy;
    int64_t connect_millis, silence_millis;
};

struct transport;

/* Fails in a build without libssh. */
bool transport_check_built(struct lade_error *err);
/* The login must outlive it. */
struct transport *transport_new(const struct sftp_login *login);
/*
 * Connects, checks the host's key, logs in and starts SFTP. It waits until that is done or it is
 * interrupted. Here and below, a failure that may pass is an ERROR_UNAVAILABLE.
 */
bool transport_connect(struct transport *transport, struct lade_error *err);
/*
 * Takes from `out` what it can send, and adds to `in` what has come. If neither is possible, it
 * waits for the server, or until the descriptor `wake` can be read.
 */
bool transport_exchange(struct transport *transport, struct buffer *out, struct buffer *in,
                        int wake, struct lade_error *err);
/* Any thread may call this. Every wait ends, but one for a name server. */
void transport_interrupt(struct transport *transport);
void transport_free(struct transport *transport);
#endif
