/* Words librdkafka's failures, and tells those that may pass from those that need a person. */
#include "base/memory.h"
#include "brokers/kafka/client.h"

/* Earlier ones send SCRAM's nonce twice, which Kafka 4 refuses as a wrong password. */
#define FIRST_VERSION_WITH_RIGHT_NONCE 0x02060100

/* librdkafka quotes this property, which may hold a secret, where it cannot parse it. */
static void copy_reason(char *to, size_t size, const char *reason)
{
    static const char secret[] = "sasl.oauthbearer.config";
    const char *named = strstr(reason, secret);
    const size_t length = named ? (size_t)(named - reason) + strlen(secret) : strlen(reason);

    snprintf(to, size, "%.*s", (int)length, reason);
}

/* A connection that breaks during a handshake has the same codes as a refusal. */
static bool is_refusal(int code, const char *reason)
{
    static const char *const accidents[] = { "Disconnected",   "Local: ",     "Connection reset",
                                             "unexpected eof", "Broken pipe", "Failed to acquire" };

    if (code != RD_KAFKA_RESP_ERR__AUTHENTICATION && code != RD_KAFKA_RESP_ERR__SSL)
        return false;
    for (size_t i = 0; i < COUNT(accidents); i++)
        if (strstr(reason, accidents[i]))
            return false;
    return true;
}

void kafka_note_trouble(rd_kafka_t *client, int code, const char *reason, void *context)
{
    struct kafka_trouble *trouble = context;

    (void)client;
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
        return;
    copy_reason(trouble->last, sizeof trouble->last, reason);
    if (is_refusal(code, reason)) {
        copy_reason(trouble->refusal, sizeof trouble->refusal, reason);
        trouble->refusal_code = code;
    }
}

bool kafka_fail_refused(const struct kafka *self, const struct kafka_trouble *trouble,
                        struct lade_error *err)
{
    if (trouble->refusal_code == RD_KAFKA_RESP_ERR__SSL) {
        error_set(err, ERROR_DENIED, "TLS with Kafka fails: %s", trouble->refusal);
        return error_hint(err, "Check \"property.security.protocol\" and \"property.ssl.*\".");
    }
    error_set(err, ERROR_DENIED, "Kafka refuses the login: %s", trouble->refusal);
    if (self->uses_scram && rd_kafka_version() < FIRST_VERSION_WITH_RIGHT_NONCE)
        return error_hint(
            err,
            "Check \"property.sasl.*\". Kafka 4 refuses even the right SCRAM password unless "
            "librdkafka is 2.6.1 or later, and this is %s.",
            rd_kafka_version_str());
    return error_hint(err, "Check \"property.sasl.*\".");
}

bool kafka_fail(const struct kafka *self, rd_kafka_resp_err_t code, struct lade_error *err)
{
    const char *topic = rd_kafka_topic_name(self->topic);

    if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
        error_set(err, ERROR_DENIED, "Kafka denies access to topic \"%s\"", topic);
        return error_hint(err, "Allow the job's Kafka user to describe and read the topic.");
    }
    if (code == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION)
        return error_set(err, ERROR_REFUSED, "Kafka allows no topic to be named \"%s\"", topic);
    error_set(err, ERROR_UNAVAILABLE, "Kafka reports: %s", rd_kafka_err2str(code));
    return error_add_place(err, "topic \"%s\"", topic);
}

bool kafka_fail_call(struct kafka *self, rd_kafka_resp_err_t code, struct lade_error *err)
{
    const struct kafka_trouble *trouble = &self->trouble;

    if (code != RD_KAFKA_RESP_ERR__TRANSPORT && code != RD_KAFKA_RESP_ERR__TIMED_OUT &&
        code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
        return kafka_fail(self, code, err);
    rd_kafka_poll(self->prober, 0);
    if (trouble->refusal_code)
        kafka_fail_refused(self, trouble, err);
    else
        error_set(err, ERROR_UNAVAILABLE, "Kafka does not answer: %s",
                  trouble->last[0] ? trouble->last : rd_kafka_err2str(code));
    return error_add_place(err, "topic \"%s\"", rd_kafka_topic_name(self->topic));
}

bool kafka_fail_start(const char *reason, struct lade_error *err)
{
    char shown[512];

    copy_reason(shown, sizeof shown, reason);
    /* A machine that is short of threads may have more later. */
    if (strstr(shown, "Failed to create") && strstr(shown, "thread"))
        return error_set(err, ERROR_UNAVAILABLE, "librdkafka cannot start: %s", shown);
    error_set(err, ERROR_REFUSED, "librdkafka cannot start: %s", shown);
    return error_hint(err, "Check the job's \"property.*\", and the files that they name.");
}
