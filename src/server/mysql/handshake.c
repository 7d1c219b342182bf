/*
 * Like Doris it offers mysql_native_password. A client that would rather use caching_sha2_password
 * may, and always gets the quick form, which needs neither TLS nor a public key.
 */
#include <openssl/rand.h>

#include "server/mysql/conversation.h"

#define NATIVE "mysql_native_password"
#define SHA2 "caching_sha2_password"
#define NONCE_BYTES 20
#define LONGEST_LOGIN (64 * KiB)

struct challenge {
    char nonce[NONCE_BYTES + 1];
    bool is_sha2;
    struct text proof;
};

static void digest(const EVP_MD *kind, struct text first, struct text second, unsigned char *out)
{
    char both[2 * EVP_MAX_MD_SIZE];

    memcpy(mempcpy(both, first.bytes, first.length), second.bytes, second.length);
    EVP_Digest(both, first.length + second.length, out, NULL, kind, NULL);
}

/* The proof is the password's hash, masked with a hash of the nonce and of what is stored. */
static bool test_proof(const struct user *user, const void *context)
{
    const struct challenge *challenge = context;
    const EVP_MD *kind = challenge->is_sha2 ? EVP_sha256() : EVP_sha1();
    const char *digits = challenge->is_sha2 ? user->sha256 : user->sha1;
    unsigned char stored[EVP_MAX_MD_SIZE] = { 0 }, once[EVP_MAX_MD_SIZE], twice[EVP_MAX_MD_SIZE];
    size_t size = (size_t)EVP_MD_size(kind);
    struct text nonce = { challenge->nonce, NONCE_BYTES }, secret = { (char *)stored, size };

    OPENSSL_hexstr2buf_ex(stored, sizeof stored, NULL, digits, '\0');
    if (challenge->proof.length == size) {
        digest(kind, challenge->is_sha2 ? secret : nonce, challenge->is_sha2 ? nonce : secret,
               once);
        for (size_t i = 0; i < size; i++)
            once[i] ^= (unsigned char)challenge->proof.bytes[i];
    } else {
        /* That of an empty password is empty, or a NUL. */
        digest(kind, TEXT(""), TEXT(""), once);
    }
    digest(kind, (struct text){ (char *)once, size }, TEXT(""), twice);
    return CRYPTO_memcmp(twice, stored, size) == 0;
}

static void send_greeting(struct conversation *self, const char *nonce, bool has_tls)
{
    const unsigned offered = CAN_LONG_PASSWORD | CAN_LONG_FLAG | CAN_CONNECT_WITH_DB |
                             CAN_LOCAL_FILES | CAN_PROTOCOL_41 | CAN_TRANSACTIONS |
                             CAN_SECURE_CONNECTION | CAN_MULTI_STATEMENTS | CAN_MULTI_RESULTS |
                             CAN_PLUGIN_AUTH | CAN_LONG_AUTH_DATA | (has_tls ? CAN_SSL : 0);
    struct buffer *out = &self->wire.packet;

    put_integer(out, 10, 1); /* the version of the protocol */
    put_string(out, MYSQL_VERSION);
    put_integer(out, (uint64_t)self->settings.connection, 4);
    buffer_add(out, (struct text){ nonce, 8 });
    put_integer(out, 0, 1);
    put_integer(out, offered, 2);
    put_integer(out, UTF8MB4, 1);
    put_integer(out, 2, 2); /* autocommit is on */
    put_integer(out, offered >> 16, 2);
    put_integer(out, NONCE_BYTES + 1, 11);
    put_string(out, nonce + 8);
    put_string(out, NATIVE);
    wire_send(&self->wire);
}

static bool read_login(struct conversation *self, struct login_packet *out, struct lade_error *err)
{
    return wire_read(&self->wire, LONGEST_LOGIN, err) &&
           login_packet_parse(buffer_text(&self->wire.in), &self->arena, out, err);
}

static bool secure(struct conversation *self, SSL_CTX *tls, struct login_packet *login,
                   struct lade_error *err)
{
    if (login->capabilities & CAN_SSL)
        return wire_start_tls(&self->wire, tls, err) && read_login(self, login, err);
    error_set(err, ERROR_DENIED, "this server takes only connections with TLS");
    return error_hint(err, "Turn it on in the client, as with --ssl or sslMode.");
}

static bool ask_again(struct conversation *self, struct challenge *challenge,
                      struct lade_error *err)
{
    put_integer(&self->wire.packet, 0xFE, 1);
    put_string(&self->wire.packet, challenge->is_sha2 ? SHA2 : NATIVE);
    put_string(&self->wire.packet, challenge->nonce);
    wire_send(&self->wire);
    if (!wire_read(&self->wire, LONGEST_LOGIN, err))
        return false;
    challenge->proof = buffer_text(&self->wire.in);
    return true;
}

bool conversation_greet(struct conversation *self, SSL_CTX *tls, const char **database,
                        struct lade_error *err)
{
    struct challenge challenge = { 0 };
    struct login_packet login;

    if (RAND_bytes((unsigned char *)challenge.nonce, NONCE_BYTES) != 1)
        return error_set(err, ERROR_IO, "the system gives no random numbers");
    /* Clients take it for a string of ASCII. */
    for (size_t i = 0; i < NONCE_BYTES; i++)
        challenge.nonce[i] = (char)('0' + (challenge.nonce[i] & 63));
    send_greeting(self, challenge.nonce, tls);
    if (!read_login(self, &login, err) || (tls && !secure(self, tls, &login, err)))
        return false;
    self->capabilities = login.capabilities;
    *database = login.database;
    challenge.proof = login.proof;
    challenge.is_sha2 = login.plugin && strcmp(login.plugin, SHA2) == 0;
    if ((login.plugin && strcmp(login.plugin, NATIVE) != 0 && !ask_again(self, &challenge, err)) ||
        !session_open(&self->settings, &self->session, err) ||
        !server_log_in(self->session, &self->settings, login.user ? login.user : "", test_proof,
                       &challenge, &self->arena, err))
        return false;
    if (challenge.is_sha2 && challenge.proof.length > 1) {
        buffer_add(&self->wire.packet, TEXT("\1\3")); /* the quick form has sufficed */
        wire_send(&self->wire);
    }
    return true;
}
