/* The credentials that AWS hands to a machine or a container. */
#include "base/memory.h"
#include "brokers/s3/credentials.h"

#define INSTANCE_SERVICE "http://169.254.169.254"
#define CONTAINER_SERVICE "http://169.254.170.2"

struct role_call {
    struct web_call base;
    const char *method, *url, *header, *value;
};

static bool prepare(struct web_call *base, struct lade_error *err)
{
    const struct role_call *call = (struct role_call *)base;

    (void)err;
    base->request =
        (struct web_request){ .method = call->method, .url = call->url, .avoids_proxy = true };
    if (call->method)
        base->request.body = TEXT("");
    if (call->value)
        web_add_header(base, call->header, call->value);
    return true;
}

static void explain(struct web_call *base, struct lade_error *err)
{
    error_set(err, ERROR_IO, "the metadata service answered with HTTP status %ld",
              base->response.status);
    error_hint(err, "Check that this machine or container has a role.");
}

/* The answer ends in a NUL. */
static bool ask(const struct key_search *search, struct role_call call, struct text *answer)
{
    static const struct web_call_methods methods = { prepare, NULL, explain };

    call.base = (struct web_call){ .methods = &methods,
                                   .client = search->credentials->client,
                                   .cancel = search->cancel };
    bool ok = web_call_run(&call.base, search->err) ||
              error_add_place(search->err, "credentials of %s", search->keys->origin);

    if (ok)
        *answer = arena_text(search->arena, text_trim(call.base.response.body));
    arena_free(&call.base.arena);
    return ok;
}

static const char *url_at(struct arena *arena, const char *service, const char *path)
{
    struct text start = text_of(service);

    start.length -= text_ends_with(start, TEXT("/"));
    return arena_printf(arena, "%.*s/%s", TEXT_ARG(start), path + (*path == '/'));
}

static bool read_container_token(const struct key_search *search, const char **token)
{
    const char *path = environment("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");

    *token = environment("AWS_CONTAINER_AUTHORIZATION_TOKEN");
    return !path || s3_read_token(search, path, token);
}

bool s3_keys_from_container(const struct key_search *search)
{
    const char *path = environment("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *service = search->credentials->metadata_endpoint;
    struct role_call call = { .header = "Authorization" };
    struct text json;

    call.url = path ? url_at(search->arena, service ? service : CONTAINER_SERVICE, path)
                    : environment("AWS_CONTAINER_CREDENTIALS_FULL_URI");
    search->keys->origin = "the container's role";
    return !call.url || (read_container_token(search, &call.value) && ask(search, call, &json) &&
                         s3_keys_from_json(search, json));
}

/* IMDSv2: a token, then the name of the role, then its keys. */
bool s3_keys_from_instance(const struct key_search *search)
{
    const char *service = search->credentials->metadata_endpoint;
    const char *disabled = environment("AWS_EC2_METADATA_DISABLED");
    struct role_call call = { .method = "PUT",
                              .header = "X-aws-ec2-metadata-token-ttl-seconds",
                              .value = "300" };
    struct text token, role, json;

    if (!service && disabled && text_is(text_of(disabled), "true"))
        return true;
    service = service ? service : environment("AWS_EC2_METADATA_SERVICE_ENDPOINT");
    service = service ? service : INSTANCE_SERVICE;
    search->keys->origin = "the instance's role";
    call.url = url_at(search->arena, service, "latest/api/token");
    if (!ask(search, call, &token))
        return false;
    call = (struct role_call){
        .url = url_at(search->arena, service, "latest/meta-data/iam/security-credentials/"),
        .header = "X-aws-ec2-metadata-token",
        .value = token.bytes,
    };
    if (!ask(search, call, &role))
        return false;
    call.url = url_at(search->arena, call.url, web_encode(search->arena, role.bytes, "+=,@"));
    return ask(search, call, &json) && s3_keys_from_json(search, json);
}
