#include "base/left_out.h"
#include "brokers/hdfs/kerberos.h"

bool kerberos_open(const struct kerberos_login *login, struct kerberos **out,
                   struct lade_error *err)
{
    return error_left_out(err, "a login by principal or keytab", "kerberos", "libkrb5-dev");
}

/* Only the usual identity is left, which libcurl finds by itself. */
bool kerberos_assume(struct kerberos *kerberos, struct lade_error *err)
{
    return true;
}

void kerberos_close(struct kerberos *kerberos)
{
}
