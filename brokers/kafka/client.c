/* Opens and closes librdkafka's clients, and keeps their blocking calls from holding lade up. */
#include "brokers/kafka/client.h"

#include "base/clock.h"
#include "base/memory.h"
#include "brokers/kafka/configuration.h"

#define CLOSE_MILLIS 800
/* So that librdkafka's own timeout comes first, where it has one. */
#define GRACE_MILLIS 1000

/* The client outlives its calls, and the last one frees it. */
static void keep_client(void *client)
{
    (void)client;
}

bool kafka_call_prepare(struct kafka *self, struct lade_error *err)
{
    if (!cancel_check(self->cancel, err))
        return false;
    if (self->call.is_abandoned)
        return kafka_fail_call(self, RD_KAFKA_RESP_ERR__TIMED_OUT, err);
    self->call.deadline = clock_steady() + (ANSWER_MILLIS + GRACE_MILLIS) * MICROS_PER_MILLI;
    return true;
}

static void run_body(void *argument)
{
    struct kafka *self = argument;

    self->call.code = self->call.body(self);
}

static bool is_in_time(void *context, struct lade_error *err)
{
    struct kafka *self = context;

    return clock_steady() <= self->call.deadline ||
           kafka_fail_call(self, RD_KAFKA_RESP_ERR__TIMED_OUT, err);
}

bool kafka_call_run(struct kafka *self, rd_kafka_resp_err_t (*body)(struct kafka *kafka),
                    struct lade_error *err)
{
    struct kafka_call *call = &self->call;
    const struct cancel limit = { .parent = self->cancel, .test = is_in_time, .context = self };

    call->body = body;
    if (!blocking_call_start(run_body, keep_client, self, &call->running, err))
        return false;
    if (!blocking_call_await(call->running, &limit, err)) {
        call->is_abandoned = true;
        return error_add_place(err, "waiting for Kafka");
    }
    blocking_call_end(call->running);
    if (call->code)
        return kafka_fail_call(self, call->code, err);
    /* One broker's refusal does not matter while others answer. */
    rd_kafka_poll(self->prober, 0);
    self->trouble.refusal_code = RD_KAFKA_RESP_ERR_NO_ERROR;
    return true;
}

static bool start_client(struct kafka *self, const struct properties *properties,
                         enum kafka_role role, rd_kafka_t **out, struct lade_error *err)
{
    rd_kafka_conf_t *configuration;
    char reason[512];

    if (!kafka_configure(properties, role, &configuration, err)) {
        rd_kafka_conf_destroy(configuration);
        return false;
    }
    rd_kafka_conf_set_log_cb(configuration, NULL);
    rd_kafka_conf_set_error_cb(configuration, kafka_note_trouble);
    rd_kafka_conf_set_opaque(configuration,
                             role == KAFKA_PROBER ? &self->trouble : &self->reader_trouble);
    self->uses_scram = kafka_uses_scram(configuration);
    *out = rd_kafka_new(RD_KAFKA_CONSUMER, configuration, reason, sizeof reason);
    if (*out)
        return true;
    rd_kafka_conf_destroy(configuration);
    return kafka_fail_start(reason, err);
}

static bool start_clients(struct kafka *self, const struct properties *properties,
                          const char *topic, struct lade_error *err)
{
    if (!start_client(self, properties, KAFKA_READER, &self->reader, err))
        return false;
    if (!start_client(self, properties, KAFKA_PROBER, &self->prober, err))
        return false;
    rd_kafka_poll_set_consumer(self->reader);
    self->queue = rd_kafka_queue_get_consumer(self->reader);
    self->receipts = rd_kafka_queue_new(self->reader);
    self->topic = rd_kafka_topic_new(self->prober, topic, NULL);
    if (!self->queue || !self->topic)
        return error_set(err, ERROR_REFUSED,
                         "the topic's name or the group's is empty or too long");
    return true;
}

bool kafka_open(const struct properties *properties, const char *topic, const struct cancel *cancel,
                struct kafka **out, struct lade_error *err)
{
    struct kafka *self = memory_new(sizeof *self);

    self->cancel = cancel;
    if (!start_clients(self, properties, topic, err)) {
        kafka_close(self);
        return false;
    }
    *out = self;
    return true;
}

/* librdkafka waits 45 s for a commit that no group takes, and for ever after a deleted topic. */
static void destroy(void *argument)
{
    struct kafka *self = argument;
    struct lade_error never;

    if (self->call.is_abandoned) {
        blocking_call_await(self->call.running, NULL, &never);
        blocking_call_end(self->call.running);
    }
    kafka_flush_group(self);
    free(self->call.stamps);
    for (size_t i = 0; i < self->count; i++)
        rd_kafka_message_destroy(self->messages[i]);
    if (self->receipts)
        rd_kafka_queue_destroy(self->receipts);
    if (self->queue)
        rd_kafka_queue_destroy(self->queue);
    if (self->topic)
        rd_kafka_topic_destroy(self->topic);
    if (self->reader_topic)
        rd_kafka_topic_destroy(self->reader_topic);
    if (self->prober)
        rd_kafka_destroy(self->prober);
    if (self->reader)
        rd_kafka_destroy_flags(self->reader, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    free(self);
}

void kafka_close(struct kafka *self)
{
    const struct cancel limit = { .deadline = clock_steady() + CLOSE_MILLIS * MICROS_PER_MILLI };
    struct blocking_call *closing;
    struct lade_error ignored;

    if (!self)
        return;
    /* Without a thread the clients are left open, which is better than a process that hangs. */
    if (!blocking_call_start(destroy, keep_client, self, &closing, &ignored))
        return;
    blocking_call_await(closing, &limit, &ignored);
    blocking_call_end(closing);
}

rd_kafka_topic_partition_list_t *kafka_list_of(const struct kafka *self,
                                               const struct kafka_place *places, size_t count)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)count);

    for (size_t i = 0; i < count; i++)
        rd_kafka_topic_partition_list_add(list, rd_kafka_topic_name(self->topic),
                                          places[i].partition)
            ->offset = places[i].offset;
    return list;
}
