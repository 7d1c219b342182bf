/* A Kerberos identity for libcurl's Negotiate, which itself knows only the thread's default one. */
#ifndef LADE_HDFS_KERBEROS_H
#define LADE_HDFS_KERBEROS_H
#include "base/error.h"

/* Any may be NULL. Without a keytab, the principal must be the one that kinit logged in. */
struct kerberos_login {
    const char *principal, *keytab, *keytab_base64;
};

struct kerberos;

/* Touches no network. The strings must outlive it. */
bool kerberos_open(const struct kerberos_login *login, struct kerberos **out,
                   struct lade_error *err);
/* Makes it the calling thread's identity, with a ticket that is fresh. NULL restores the usual. */
bool kerberos_assume(struct kerberos *kerberos, struct lade_error *err);
void kerberos_close(struct kerberos *kerberos);
#endif
