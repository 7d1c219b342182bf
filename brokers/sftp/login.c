/* Logging in with what the job gives. Neither an agent nor the user's own keys are tried. */
#include "base/files.h"
#include "base/memory.h"
#include "brokers/sftp/identity.h"

#define MAX_KEY_BYTES (64 * KiB)
#define MAX_ROUNDS_OF_PROMPTS 8

/* Without it, OpenSSL would ask at the terminal. */
static int decline_to_ask(const char *prompt, char *answer, size_t size, int echoes, int verifies,
                          void *was_asked)
{
    (void)prompt, (void)answer, (void)size, (void)echoes, (void)verifies;
    *(bool *)was_asked = true;
    return -1;
}

static bool read_key_file(const char *path, struct buffer *out, struct lade_error *err)
{
    FILE *file = fopen(path, "re");
    bool ok = file && read_to_end(file, MAX_KEY_BYTES, out);

    if (!ok)
        error_errno(err, "cannot read the key file \"%s\"", path);
    if (file)
        fclose(file);
    return ok;
}

static bool refuse_key(const struct sftp_login *login, const char *key, bool needs_passphrase,
                       struct lade_error *err)
{
    if (*login->key_file)
        error_set(err, ERROR_REFUSED, "cannot use the key in \"%s\"", login->key_file);
    else
        error_set(err, ERROR_REFUSED, "cannot use the key in \"sftp.private_key\"");
    if (strstr(key, "PuTTY-User-Key-File"))
        return error_hint(err, "It is in PuTTY's format. Convert it with \"puttygen KEY.ppk -O "
                               "private-openssh -o KEY\".");
    if (!strstr(key, "PRIVATE KEY-----"))
        return error_hint(err, "It must be a private key in OpenSSH's format or PEM, not the "
                               "public one that ends in .pub.");
    if (needs_passphrase)
        return error_hint(err, "It is encrypted. Set \"sftp.key_passphrase\".");
    return error_hint(err, *login->passphrase
                               ? "\"sftp.key_passphrase\" is wrong, or the key is damaged."
                               : "It is damaged, or of a type that libssh does not know.");
}

bool login_read_key(const struct sftp_login *login, ssh_key *out, struct lade_error *err)
{
    struct buffer content = { 0 };
    bool was_asked = false;

    if (!*login->key_file && !*login->private_key)
        return true;
    buffer_add_string(&content, login->private_key);
    bool ok = !*login->key_file || read_key_file(login->key_file, &content, err);
    const char *all = buffer_string(&content), *start = strstr(all, "-----BEGIN");

    if (ok && ssh_pki_import_privkey_base64(start ? start : all,
                                            *login->passphrase ? login->passphrase : NULL,
                                            decline_to_ask, &was_asked, out) != SSH_OK)
        ok = refuse_key(login, all, was_asked, err);
    buffer_free(&content);
    return ok;
}

/* An old server may announce signatures by SHA-2, and yet take only those by SHA-1. */
static int offer_key(ssh_session session, const struct sftp_login *login, ssh_key key)
{
    const int result = ssh_userauth_publickey(session, NULL, key);

    if (result != SSH_AUTH_DENIED || !login->allows_legacy || ssh_key_type(key) != SSH_KEYTYPE_RSA)
        return result;
    ssh_options_set(session, SSH_OPTIONS_PUBLICKEY_ACCEPTED_TYPES, "ssh-rsa");
    return ssh_userauth_publickey(session, NULL, key);
}

/* The password answers one hidden prompt. Any other asks for what lade does not have. */
static int answer_prompts(ssh_session session, const char *password, struct preview *unanswered)
{
    int result = ssh_userauth_kbdint(session, NULL, NULL);
    bool has_answered = false;

    for (int round = 0; result == SSH_AUTH_INFO && round < MAX_ROUNDS_OF_PROMPTS; round++) {
        for (int i = 0; i < ssh_userauth_kbdint_getnprompts(session); i++) {
            char echoes = 0;
            const char *prompt = ssh_userauth_kbdint_getprompt(session, (unsigned)i, &echoes);

            if (has_answered || echoes) {
                *unanswered = text_preview(text_trim(text_of(prompt ? prompt : "")));
                return SSH_AUTH_INFO;
            }
            if (ssh_userauth_kbdint_setanswer(session, (unsigned)i, password) < 0)
                return SSH_AUTH_ERROR;
            has_answered = true;
        }
        result = ssh_userauth_kbdint(session, NULL, NULL);
    }
    return result;
}

static bool refuse_login(const struct sftp_login *login, unsigned offered, unsigned tried,
                         struct lade_error *err)
{
    const unsigned by_password = SSH_AUTH_METHOD_PASSWORD | SSH_AUTH_METHOD_INTERACTIVE;

    error_set(err, ERROR_REFUSED, "%s did not accept the login of \"%s\"", login->address,
              text_preview(text_of(login->user)).string);
    if (offered & tried & by_password)
        return error_hint(err, "Check the user's name and the password.");
    if (offered & tried & SSH_AUTH_METHOD_PUBLICKEY)
        return error_hint(err, "Check the user's name, and that the server has the public key.");
    if (offered & SSH_AUTH_METHOD_PUBLICKEY)
        return error_hint(err, "It asks for a key. Set \"sftp.key_file\".");
    if (offered & by_password)
        return error_hint(err, "It asks for a password. Set \"password\".");
    return error_hint(err, "It takes neither keys nor passwords.");
}

/* A server may want a key and a password, in either order. Each method is tried once. */
bool login_run(ssh_session session, const struct sftp_login *login, ssh_key key,
               struct lade_error *err)
{
    const unsigned usable =
        (key ? SSH_AUTH_METHOD_PUBLICKEY : 0) |
        (*login->password ? SSH_AUTH_METHOD_PASSWORD | SSH_AUTH_METHOD_INTERACTIVE : 0);
    int result = ssh_userauth_none(session, NULL);
    unsigned tried = 0;
    struct preview unanswered = { "" };

    while (result == SSH_AUTH_DENIED || result == SSH_AUTH_PARTIAL) {
        const unsigned offered = (unsigned)ssh_userauth_list(session, NULL);
        const unsigned left = offered & usable & ~tried;

        if (left & SSH_AUTH_METHOD_PUBLICKEY) {
            tried |= SSH_AUTH_METHOD_PUBLICKEY;
            result = offer_key(session, login, key);
        } else if (left & SSH_AUTH_METHOD_PASSWORD) {
            tried |= SSH_AUTH_METHOD_PASSWORD;
            result = ssh_userauth_password(session, NULL, login->password);
        } else if (left & SSH_AUTH_METHOD_INTERACTIVE) {
            tried |= SSH_AUTH_METHOD_INTERACTIVE;
            result = answer_prompts(session, login->password, &unanswered);
        } else {
            return refuse_login(login, offered, tried, err);
        }
    }
    if (result == SSH_AUTH_SUCCESS)
        return true;
    if (result != SSH_AUTH_INFO) {
        error_connection_lost(err, session, login);
        /* The server hung up on what it was sent. To send that again could lock the account. */
        if (tried && strstr(ssh_get_error(session), "SSH_MSG_DISCONNECT"))
            err->code = ERROR_REFUSED;
        return false;
    }
    error_set(err, ERROR_REFUSED, "%s asks for more than a password: \"%s\"", login->address,
              unanswered.string);
    return error_hint(err, "See whether the password has expired, or ask for a login by key.");
}
