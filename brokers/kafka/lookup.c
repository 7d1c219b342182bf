/* Questions about the topic, which the prober asks. */
#include "base/clock.h"
#include "base/memory.h"
#include "brokers/kafka/client.h"

/* A broker that has just started, or a topic just made, may take a moment to be known. */
#define UNKNOWN_TOPIC_TRIES 5
#define UNKNOWN_TOPIC_PAUSE_MICROS (500 * MICROS_PER_MILLI)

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
