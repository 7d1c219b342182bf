/* How the server proves who it is, and then lade. */
#ifndef LADE_SFTP_IDENTITY_H
#define LADE_SFTP_IDENTITY_H
/* Or it declares old names of its own, such as buffer_free(). */
#define LIBSSH_LEGACY_0_4
#include <libssh/libssh.h>

#include "brokers/sftp/transport.h"

/* Whatever the verdict, *type becomes the name of the type of the server's key. */
bool host_key_check(ssh_session session, const struct sftp_login *login, const char **type,
                    struct lade_error *err);

/* Leaves *out NULL if the login has no key. The caller ends it with ssh_key_free(). */
bool login_read_key(const struct sftp_login *login, ssh_key *out, struct lade_error *err);
bool login_run(ssh_session session, const struct sftp_login *login, ssh_key key,
               struct lade_error *err);

/* With the library's reason. Returns false. */
bool error_connection_lost(struct lade_error *err, ssh_session session,
                           const struct sftp_login *login);
#endif
