#include "brokers/hdfs/kerberos.h"

#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>
#include <krb5.h>
#include <openssl/evp.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"

struct kerberos {
    struct arena arena;
    const char *principal, *keytab;
    const char *cache; /* in memory, so the user's own tickets are left alone */
    int keytab_descriptor;
    pthread_mutex_t mutex;
};

/* The library reads keytabs only by name, and this one must not touch a disk. */
static bool hold_keytab(struct kerberos *self, struct text base64, struct lade_error *err)
{
    unsigned char *bytes = arena_alloc(&self->arena, base64.length + 1);
    EVP_ENCODE_CTX *decoder = EVP_ENCODE_CTX_new();
    int length = 0, rest = 0;

    EVP_DecodeInit(decoder);
    bool is_valid = EVP_DecodeUpdate(decoder, bytes, &length, (const unsigned char *)base64.bytes,
                                     (int)base64.length) >= 0 &&
                    EVP_DecodeFinal(decoder, bytes + length, &rest) >= 0;

    EVP_ENCODE_CTX_free(decoder);
    if (!is_valid)
        return error_set(err, ERROR_REFUSED, "\"kerberos_keytab_content\" is not base64");
    length += rest;
    self->keytab_descriptor = memfd_create("keytab", MFD_CLOEXEC);
    self->keytab = arena_printf(&self->arena, "/proc/self/fd/%d", self->keytab_descriptor);
    return write(self->keytab_descriptor, bytes, (size_t)length) == length ||
           error_errno(err, "cannot hold the keytab");
}

bool kerberos_open(const struct kerberos_login *login, struct kerberos **out,
                   struct lade_error *err)
{
    static atomic_uint caches;
    struct kerberos *self = memory_new(sizeof *self);

    *self = (struct kerberos){ .principal = login->principal,
                               .keytab = login->keytab,
                               .keytab_descriptor = -1,
                               .mutex = PTHREAD_MUTEX_INITIALIZER };
    if (login->keytab && !login->keytab_base64 && access(login->keytab, R_OK) != 0) {
        error_errno(err, "cannot read the keytab \"%s\"", login->keytab);
        kerberos_close(self);
        return false;
    }
    if (login->keytab_base64 && !hold_keytab(self, text_of(login->keytab_base64), err)) {
        kerberos_close(self);
        return false;
    }
    if (self->keytab)
        self->cache = arena_printf(&self->arena, "MEMORY:lade-%u", atomic_fetch_add(&caches, 1));
    *out = self;
    return true;
}

static bool error_login(const struct kerberos *self, OM_uint32 minor, struct lade_error *err)
{
    gss_buffer_desc reason = GSS_C_EMPTY_BUFFER;
    OM_uint32 ignored, more = 0;

    gss_display_status(&ignored, minor, GSS_C_MECH_CODE, GSS_C_NO_OID, &more, &reason);

    struct text why = { reason.value ? reason.value : "", reason.length };

    /* The library looks for tickets when the keytab is of no use, and reports only that. */
    if (self->keytab && minor == (OM_uint32)KRB5_FCC_NOFILE)
        why = TEXT("the keytab has no key for it");
    error_set(err, minor == (OM_uint32)KRB5_KDC_UNREACH ? ERROR_UNAVAILABLE : ERROR_REFUSED,
              "the Kerberos login of \"%s\" failed: %.*s",
              self->principal ? self->principal : "the keytab's principal", TEXT_ARG(why));
    gss_release_buffer(&ignored, &reason);
    return error_hint(err, "Check \"hadoop.kerberos.principal\" and \"hadoop.kerberos.keytab\".");
}

/* This asks the KDC only when the cache has no ticket, or an old one. */
static bool acquire(struct kerberos *self, struct lade_error *err)
{
    gss_key_value_element_desc places[] = { { "client_keytab", self->keytab },
                                            { "ccache", self->cache } };
    gss_key_value_set_desc store = { self->keytab ? COUNT(places) : 0, places };
    gss_name_t name = GSS_C_NO_NAME;
    gss_cred_id_t credential = GSS_C_NO_CREDENTIAL;
    OM_uint32 major = GSS_S_COMPLETE, minor = 0, ignored, lifetime;

    if (self->principal) {
        gss_buffer_desc text = { strlen(self->principal), memory_copy_string(self->principal) };

        major = gss_import_name(&minor, &text, GSS_KRB5_NT_PRINCIPAL_NAME, &name);
        free(text.value);
    }
    if (!GSS_ERROR(major))
        major = gss_acquire_cred_from(&minor, name, GSS_C_INDEFINITE, gss_mech_set_krb5,
                                      GSS_C_INITIATE, store.count ? &store : GSS_C_NO_CRED_STORE,
                                      &credential, NULL, &lifetime);
    bool ok = !GSS_ERROR(major) || error_login(self, minor, err);

    gss_release_cred(&ignored, &credential);
    gss_release_name(&ignored, &name);
    return ok;
}

bool kerberos_assume(struct kerberos *kerberos, struct lade_error *err)
{
    OM_uint32 ignored;

    gss_krb5_ccache_name(&ignored, kerberos ? kerberos->cache : NULL, NULL);
    if (!kerberos)
        return true;
    pthread_mutex_lock(&kerberos->mutex);
    bool ok = acquire(kerberos, err);

    pthread_mutex_unlock(&kerberos->mutex);
    return ok;
}

void kerberos_close(struct kerberos *kerberos)
{
    if (!kerberos)
        return;
    if (kerberos->keytab_descriptor >= 0)
        close(kerberos->keytab_descriptor);
    arena_free(&kerberos->arena);
    free(kerberos);
}
