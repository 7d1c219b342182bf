/* Files on an SFTP server. */
#include "brokers/sftp/sftp.h"

static bool open_sftp(struct broker *broker, struct lade_error *err)
{
    struct sftp *sftp = (struct sftp *)broker;

    pthread_mutex_init(&sftp->mutex, NULL);
    return transport_check_built(err) && sftp_read_options(sftp, err);
}

static void close_sftp(struct broker *broker)
{
    struct sftp *sftp = (struct sftp *)broker;

    sftp_connection_release(sftp->connection);
    pthread_mutex_destroy(&sftp->mutex);
}

/* The user helps to say which file is meant, and is no secret. */
static const char *shown_url(struct arena *arena, const struct url *url)
{
    const struct text user = url_user(url->login);

    return arena_printf(arena, "%.*s://%.*s%s%.*s%.*s", TEXT_ARG(url->scheme), TEXT_ARG(user),
                        user.length ? "@" : "", TEXT_ARG(url->host), TEXT_ARG(url->path));
}

const struct broker_methods sftp_broker = {
    .schemes = (const char *const[]){ "sftp", NULL },
    .resource = &sftp_resource,
    .size = sizeof(struct sftp),
    .shown_url = shown_url,
    .open = open_sftp,
    .list = sftp_list,
    .hint = sftp_hint,
    .read = sftp_read,
    .sees_writing = sftp_sees_writing,
    .remove_version = sftp_remove_version,
    .move_version = sftp_move_version,
    .close = close_sftp,
};
