/* Trades keys or a web identity for the keys of a role, at AWS's STS or a store's own. */
#include "base/memory.h"
#include "brokers/s3/credentials.h"
#include "brokers/web/document.h"

#define DEFAULT_SESSION_NAME "lade"

struct sts_call {
    struct web_call base;
    const struct s3_credentials *credentials;
    const struct s3_role *role;
    struct text form;
    struct s3_keys signer; /* without an access key for a web identity */
    const char *identity;
};

static bool prepare(struct web_call *base, struct lade_error *err)
{
    const struct sts_call *call = (struct sts_call *)base;

    (void)err;
    base->request = (struct web_request){ .url = call->credentials->sts_url, .body = call->form };
    web_add_header(base, "Content-Type", "application/x-www-form-urlencoded");
    if (call->signer.access)
        s3_keys_sign(&call->signer, call->credentials->sts_region, "sts", base);
    return true;
}

static void explain(struct web_call *base, struct lade_error *err)
{
    const struct sts_call *call = (struct sts_call *)base;
    const struct node *fault =
        node_child(document_from_xml(&base->arena, base->response.body), "Error");
    const char *message = node_text(fault, "Message");

    if (message && call->identity && strstr(message, call->identity))
        message = NULL;
    base->may_retry |=
        node_is(fault, "Code", "Throttling") || node_is(fault, "Code", "IDPCommunicationError");
    error_set(err, base->may_retry ? ERROR_IO : ERROR_REFUSED, "%s refused the role \"%s\" (%s)",
              call->credentials->sts_url, call->role->arn,
              s3_describe_refusal(base, node_text(fault, "Code"), message, &call->signer));
    if (call->identity)
        error_hint(err, "Check that the token is fresh, and that the role trusts its issuer.");
    else
        error_hint(err,
                   "Check that the role trusts the credentials from %s, and the external id if "
                   "it asks for one.",
                   call->signer.origin);
}

static void add_field(struct buffer *form, const char *name, const char *value)
{
    if (!value)
        return;
    buffer_printf(form, "&%s=", name);
    buffer_add_percent_encoded(form, text_of(value), "-._~");
}

static struct text form_of(const struct sts_call *call, const char *action, struct arena *arena)
{
    const struct s3_role *role = call->role;
    struct buffer form = { 0 };

    buffer_printf(&form, "Action=%s&Version=2011-06-15", action);
    add_field(&form, "RoleArn", role->arn);
    add_field(&form, "RoleSessionName",
              role->session_name ? role->session_name : DEFAULT_SESSION_NAME);
    add_field(&form, "DurationSeconds", role->seconds);
    add_field(&form, "ExternalId", call->identity ? NULL : role->external_id);
    add_field(&form, "WebIdentityToken", call->identity);
    return buffer_finish(&form, arena);
}

static bool read_keys(const struct key_search *search, struct sts_call *call, const char *action)
{
    struct arena *arena = search->arena;
    const struct node *answer = document_from_xml(arena, call->base.response.body);
    const struct node *found =
        node_child(node_child(answer, arena_printf(arena, "%sResult", action)), "Credentials");
    const char *expiration = node_text(found, "Expiration");
    struct s3_keys *keys = search->keys;

    *keys = (struct s3_keys){
        .access = node_text(found, "AccessKeyId"),
        .secret = node_text(found, "SecretAccessKey"),
        .token = node_text(found, "SessionToken"),
        .origin = arena_printf(arena, "the role \"%s\"", call->role->arn),
        .expires = s3_parse_expiration(expiration ? expiration : ""),
    };
    if (keys->access && keys->secret && keys->token)
        return true;
    error_set(search->err, ERROR_IO, "%s did not answer with the keys of %s",
              search->credentials->sts_url, keys->origin);
    return error_hint(search->err, "Check \"s3.sts_endpoint\".");
}

static bool ask(const struct key_search *search, struct sts_call call, const char *action)
{
    static const struct web_call_methods methods = { prepare, NULL, explain };

    if (search->credentials->sts_fault) {
        *search->err = *search->credentials->sts_fault;
        return false;
    }
    call.base = (struct web_call){ .methods = &methods,
                                   .client = search->credentials->client,
                                   .cancel = search->cancel };
    call.credentials = search->credentials;
    call.form = form_of(&call, action, search->arena);
    bool ok = web_call_run(&call.base, search->err) && read_keys(search, &call, action);

    arena_free(&call.base.arena);
    return ok;
}

bool s3_assume_role(const struct key_search *search, const struct s3_role *role)
{
    if (!search->keys->access) {
        error_set(search->err, ERROR_REFUSED,
                  "there are no credentials with which to assume the role \"%s\"", role->arn);
        return error_hint(search->err, "Check where they should come from.");
    }
    return s3_keys_check(search->keys, search->err) &&
           ask(search, (struct sts_call){ .role = role, .signer = *search->keys }, "AssumeRole");
}

bool s3_assume_web_identity(const struct key_search *search, const struct s3_role *role,
                            const char *token_path)
{
    struct sts_call call = { .role = role };

    /* Unlike a signature, the token would let the store act as this machine at Amazon. */
    if (search->credentials->sts_is_assumed) {
        error_set(search->err, ERROR_REFUSED,
                  "the store is not Amazon's, and no STS endpoint is given for the web identity");
        return error_hint(search->err, "Add the property \"s3.sts_endpoint\".");
    }
    /* The file is read each time, as its token is replaced before it expires. */
    return s3_read_token(search, token_path, &call.identity) &&
           ask(search, call, "AssumeRoleWithWebIdentity");
}
