/*
 * Reads one message of each of many partitions, with the prober. Each has a queue of its own, so
 * librdkafka stops fetching those that have answered. A shared one that is full would stop the
 * others too, for a second each time.
 */
#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "brokers/kafka/client.h"

/* Messages can be large, so they get longer than an answer. */
#define MESSAGE_MICROS (30 * MICROS_PER_SECOND)

struct peek {
    struct kafka *kafka;
    rd_kafka_queue_t **queues; /* by stamp, and NULL unless its partition is being fetched */
    size_t open;
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    bool has_news;
};

/* librdkafka calls it on its own threads, when a queue is no longer empty. */
static void note_news(rd_kafka_t *client, void *context)
{
    struct peek *self = context;

    (void)client;
    pthread_mutex_lock(&self->lock);
    self->has_news = true;
    pthread_cond_signal(&self->has_changed);
    pthread_mutex_unlock(&self->lock);
}

static void await_news(struct peek *self)
{
    pthread_mutex_lock(&self->lock);
    if (!self->has_news)
        thread_wait_briefly(&self->has_changed, &self->lock);
    self->has_news = false;
    pthread_mutex_unlock(&self->lock);
}

static rd_kafka_resp_err_t start_partition(struct peek *self, size_t index)
{
    const struct kafka_place place = self->kafka->call.stamps[index].place;
    const int64_t offset = place.offset == KAFKA_AT_END ? RD_KAFKA_OFFSET_END : place.offset;
    rd_kafka_queue_t *queue = rd_kafka_queue_new(self->kafka->prober);

    if (rd_kafka_consume_start_queue(self->kafka->topic, place.partition, offset, queue)) {
        const rd_kafka_resp_err_t code = rd_kafka_last_error();

        rd_kafka_queue_destroy(queue);
        return code;
    }
    rd_kafka_queue_cb_event_enable(queue, note_news, self);
    self->queues[index] = queue;
    self->open++;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static void stop_partition(struct peek *self, size_t index)
{
    rd_kafka_consume_stop(self->kafka->topic, self->kafka->call.stamps[index].place.partition);
    rd_kafka_queue_cb_event_enable(self->queues[index], NULL, NULL);
    rd_kafka_queue_destroy(self->queues[index]);
    self->queues[index] = NULL;
    self->open--;
}

static rd_kafka_resp_err_t take_stamp(const rd_kafka_message_t *message, struct kafka_stamp *stamp)
{
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF)
        stamp->place.offset = KAFKA_NO_MESSAGE;
    else if (message->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET)
        stamp->place.offset = KAFKA_OUT_OF_RANGE;
    else if (message->err)
        return message->err;
    else
        *stamp = (struct kafka_stamp){ { message->partition, message->offset },
                                       kafka_checksum(message) };
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/* Stops the partition if it has answered. */
static rd_kafka_resp_err_t take_answer(struct peek *self, size_t index)
{
    struct kafka_call *call = &self->kafka->call;
    rd_kafka_message_t *message = rd_kafka_consume_queue(self->queues[index], 0);

    if (!message)
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    const rd_kafka_resp_err_t code = take_stamp(message, &call->stamps[index]);

    rd_kafka_message_destroy(message);
    stop_partition(self, index);
    call->deadline = clock_steady() + MESSAGE_MICROS;
    return code;
}

static rd_kafka_resp_err_t await_answers(struct peek *self)
{
    const struct kafka_call *call = &self->kafka->call;

    while (!call->is_abandoned) {
        for (size_t i = 0; i < call->stamp_count; i++) {
            if (!self->queues[i])
                continue;
            const rd_kafka_resp_err_t code = take_answer(self, i);

            if (code)
                return code;
        }
        if (!self->open)
            return RD_KAFKA_RESP_ERR_NO_ERROR;
        await_news(self);
    }
    return RD_KAFKA_RESP_ERR__TIMED_OUT;
}

static rd_kafka_resp_err_t fetch_stamps(struct kafka *kafka)
{
    const size_t count = kafka->call.stamp_count;
    struct peek self = { kafka, memory_new(count * sizeof *self.queues),
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .has_changed = PTHREAD_COND_INITIALIZER };
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;

    for (size_t i = 0; !code && i < count; i++)
        code = start_partition(&self, i);
    if (!code)
        code = await_answers(&self);
    for (size_t i = 0; i < count; i++)
        if (self.queues[i])
            stop_partition(&self, i);
    pthread_cond_destroy(&self.has_changed);
    pthread_mutex_destroy(&self.lock);
    free(self.queues);
    return code;
}

bool kafka_peek(struct kafka *self, struct kafka_stamp *stamps, size_t count,
                struct lade_error *err)
{
    struct kafka_call *call = &self->call;

    if (!count)
        return true;
    if (!kafka_call_prepare(self, err))
        return false;
    call->deadline = clock_steady() + MESSAGE_MICROS;
    call->stamps = memory_resize(call->stamps, count * sizeof *stamps);
    call->stamp_count = count;
    memcpy(call->stamps, stamps, count * sizeof *stamps);
    if (!kafka_call_run(self, fetch_stamps, err))
        return false;
    memcpy(stamps, call->stamps, count * sizeof *stamps);
    return true;
}
