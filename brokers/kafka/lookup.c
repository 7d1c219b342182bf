/* Questions about the topic, which the prober asks. */
#include "base/clock.h"
#include "base/memory.h"
#include "brokers/kafka/client.h"

/* A broker that has just started, or a topic just made, may take a moment to be known. */
#define UNKNOWN_TOPIC_TRIES 5
#define UNKNOWN_TOPIC_PAUSE_MICROS (500 * MICROS_PER_MILLI)
/* Messages can be large, so they get longer than an answer. */
#define MESSAGE_MICROS (30 * MICROS_PER_SECOND)

/* A topic that does not exist has 0. */
static rd_kafka_resp_err_t count_partitions(struct kafka *self)
{
    const struct rd_kafka_metadata *metadata;
    rd_kafka_resp_err_t code =
        rd_kafka_metadata(self->prober, false, self->topic, &metadata, ANSWER_MILLIS);

    if (code)
        return code;
    self->call.partitions = metadata->topic_cnt ? metadata->topics->partition_cnt : 0;
    if (self->call.partitions)
        code = RD_KAFKA_RESP_ERR_NO_ERROR;
    else if (!metadata->broker_cnt || !metadata->topic_cnt)
        code = RD_KAFKA_RESP_ERR_BROKER_NOT_AVAILABLE;
    else if (metadata->topics->err != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        code = metadata->topics->err;
    rd_kafka_metadata_destroy(metadata);
    return code;
}

bool kafka_list_partitions(struct kafka *self, struct arena *arena, struct kafka_places *out,
                           struct lade_error *err)
{
    *out = (struct kafka_places){ 0 };
    for (int tries = 0; tries < UNKNOWN_TOPIC_TRIES; tries++) {
        if (tries && !cancel_sleep(self->cancel, UNKNOWN_TOPIC_PAUSE_MICROS, err))
            return false;
        if (!kafka_call_prepare(self, err))
            return false;
        if (!kafka_call_run(self, count_partitions, err))
            return false;
        for (int32_t partition = 0; partition < self->call.partitions; partition++)
            *LIST_PUSH(arena, out) = (struct kafka_place){ partition, 0 };
        if (out->count)
            return true;
    }
    return error_set(err, ERROR_NOT_FOUND, "Kafka has no topic \"%s\"",
                     rd_kafka_topic_name(self->topic));
}

static rd_kafka_resp_err_t query_bounds(struct kafka *self)
{
    struct kafka_call *call = &self->call;

    return rd_kafka_query_watermark_offsets(self->prober, rd_kafka_topic_name(self->topic),
                                            call->place.partition, &call->first, &call->end,
                                            ANSWER_MILLIS);
}

bool kafka_find_bounds(struct kafka *self, int32_t partition, int64_t *first, int64_t *end,
                       struct lade_error *err)
{
    if (!kafka_call_prepare(self, err))
        return false;
    self->call.place.partition = partition;
    if (!kafka_call_run(self, query_bounds, err))
        return false;
    *first = self->call.first;
    *end = self->call.end;
    return true;
}

/* The place has a time for its offset, and gets a negative one if no message is so late. */
static rd_kafka_resp_err_t query_time(struct kafka *self)
{
    rd_kafka_topic_partition_list_t *list = kafka_list_of(self, &self->call.place, 1);
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(self->prober, list, ANSWER_MILLIS);

    if (!code)
        code = list->elems->err;
    self->call.place.offset = list->elems->offset;
    rd_kafka_topic_partition_list_destroy(list);
    return code;
}

/* The end is asked for first, so that no message can come between the two and be passed over. */
bool kafka_find_instant(struct kafka *self, int64_t instant, struct kafka_place *place,
                        struct lade_error *err)
{
    int64_t first;

    if (!kafka_find_bounds(self, place->partition, &first, &place->offset, err))
        return false;
    if (!kafka_call_prepare(self, err))
        return false;
    self->call.place = (struct kafka_place){ place->partition, MAX(instant, 0) / MICROS_PER_MILLI };
    if (!kafka_call_run(self, query_time, err))
        return false;
    if (self->call.place.offset >= 0)
        place->offset = self->call.place.offset;
    return true;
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

/* Stops each partition as soon as it has answered, and clears its place in `is_open`. */
static rd_kafka_resp_err_t await_stamps(struct kafka *self, rd_kafka_queue_t *queue, bool *is_open)
{
    struct kafka_call *call = &self->call;
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;

    for (size_t left = call->stamp_count; left && !code && !call->is_abandoned;) {
        rd_kafka_message_t *message = rd_kafka_consume_queue(queue, CANCEL_POLL_MILLIS);

        if (!message)
            continue;
        for (size_t i = 0; i < call->stamp_count; i++) {
            if (!is_open[i] || call->stamps[i].place.partition != message->partition)
                continue;
            code = take_stamp(message, &call->stamps[i]);
            rd_kafka_consume_stop(self->topic, message->partition);
            is_open[i] = false;
            left--;
            call->deadline = clock_steady() + MESSAGE_MICROS;
        }
        rd_kafka_message_destroy(message);
    }
    return code;
}

static rd_kafka_resp_err_t fetch_stamps(struct kafka *self)
{
    const struct kafka_call *call = &self->call;
    rd_kafka_queue_t *queue = rd_kafka_queue_new(self->prober);
    bool *is_open = memory_new(call->stamp_count * sizeof *is_open);
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;

    for (size_t i = 0; !code && i < call->stamp_count; i++) {
        const struct kafka_place place = call->stamps[i].place;

        is_open[i] =
            !rd_kafka_consume_start_queue(self->topic, place.partition, place.offset, queue);
        if (!is_open[i])
            code = rd_kafka_last_error();
    }
    if (!code)
        code = await_stamps(self, queue, is_open);
    for (size_t i = 0; i < call->stamp_count; i++)
        if (is_open[i])
            rd_kafka_consume_stop(self->topic, call->stamps[i].place.partition);
    rd_kafka_queue_destroy(queue);
    free(is_open);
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
