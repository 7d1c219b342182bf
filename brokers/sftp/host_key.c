/* The server's key is checked before anything is sent to it. Nothing turns the check off. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "brokers/sftp/identity.h"

struct host_key {
    ssh_key key;
    const char *type;
    char *fingerprint, *base64;
};

static bool describe(ssh_session session, struct host_key *out)
{
    unsigned char *hash = NULL;
    size_t size;

    if (ssh_get_server_publickey(session, &out->key) != SSH_OK)
        return false;
    if (ssh_get_publickey_hash(out->key, SSH_PUBLICKEY_HASH_SHA256, &hash, &size) != 0)
        return false;
    out->type = ssh_key_type_to_char(ssh_key_type(out->key));
    out->fingerprint = ssh_get_fingerprint_hash(SSH_PUBLICKEY_HASH_SHA256, hash, size);
    ssh_clean_pubkey_hash(&hash);
    return out->type && out->fingerprint &&
           ssh_pki_export_pubkey_base64(out->key, &out->base64) == SSH_OK;
}

static bool refuse(const struct sftp_login *login, const struct host_key *key, const char *verdict,
                   struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "the host key of %s %s: the server shows %s (%s)", login->address,
              verdict, key->fingerprint, key->type);
    if (!*login->host_keys)
        error_add_place(err, "file \"%s\"", login->known_hosts);
    return false;
}

static bool check_fingerprint(const struct sftp_login *login, const struct host_key *key,
                              struct lade_error *err)
{
    /* All fingerprints have one length and one prefix, so none is part of another. */
    if (strstr(login->host_keys, key->fingerprint))
        return true;
    refuse(login, key, "is not the one in \"sftp.host_key\"", err);
    return error_hint(err, "Another machine may be posing as the server. Put this fingerprint in "
                           "\"sftp.host_key\" only if the server's owner confirms it.");
}

/* libssh passes over the lines that revoke a key, and over a file that it cannot read. */
static bool check_not_revoked(const struct sftp_login *login, const struct host_key *key,
                              struct lade_error *err)
{
    FILE *file = fopen(login->known_hosts, "re");
    char *line = NULL;
    size_t capacity = 0;
    bool is_revoked = false;

    if (!file)
        return errno == ENOENT || error_errno(err, "cannot read \"%s\"", login->known_hosts);
    while (!is_revoked && getline(&line, &capacity, file) >= 0)
        is_revoked = text_starts_with(text_trim(text_of(line)), TEXT("@revoked")) &&
                     strstr(line, key->base64);
    free(line);
    fclose(file);
    if (!is_revoked)
        return true;
    refuse(login, key, "is revoked", err);
    return error_hint(err, "Tell the server's owner, who must give it a new key.");
}

static bool check_known_hosts(ssh_session session, const struct sftp_login *login,
                              const struct host_key *key, struct lade_error *err)
{
    if (!check_not_revoked(login, key, err))
        return false;
    switch (ssh_session_is_known_server(session)) {
    case SSH_KNOWN_HOSTS_OK:
        return true;
    case SSH_KNOWN_HOSTS_CHANGED:
    case SSH_KNOWN_HOSTS_OTHER:
        refuse(login, key, "has changed", err);
        return error_hint(err, "Another machine may be posing as the server. Only if its owner "
                               "confirms this fingerprint, replace the host's line in the file, or "
                               "set \"sftp.host_key\".");
    case SSH_KNOWN_HOSTS_ERROR:
        refuse(login, key, "cannot be looked up", err);
        return error_hint(err, "Repair the host's line in the file, or set \"sftp.host_key\".");
    default:
        refuse(login, key, "is not known", err);
        return error_hint(err,
                          "Have the server's owner confirm this fingerprint. Then set "
                          "\"sftp.host_key\" = \"%s\", or add the host to the file.",
                          key->fingerprint);
    }
}

bool host_key_check(ssh_session session, const struct sftp_login *login, const char **type,
                    struct lade_error *err)
{
    struct host_key key = { 0 };
    bool ok;

    if (!describe(session, &key))
        ok = error_set(err, ERROR_IO, "cannot read the host key of %s", login->address);
    else if (*login->host_keys)
        ok = check_fingerprint(login, &key, err);
    else
        ok = check_known_hosts(session, login, &key, err);
    *type = key.type;
    ssh_string_free_char(key.fingerprint);
    ssh_string_free_char(key.base64);
    ssh_key_free(key.key);
    return ok;
}
