/* Reads the topic's messages, and tells the consumer group how far. */
#include <endian.h>
#include <isa-l/crc.h>

#include "base/memory.h"
#include "brokers/kafka/client.h"

#define POLL_MILLIS 10
#define LEADERS_MILLIS 1000
/* librdkafka can take a second to find the group. */
#define RECEIPT_MILLIS 1500

/* A reader that knows no leader when it is given a partition looks for one only a second later. */
static void find_leaders(struct kafka *self)
{
    const struct rd_kafka_metadata *metadata;

    self->reader_topic = rd_kafka_topic_new(self->reader, rd_kafka_topic_name(self->topic), NULL);
    /* It is only a head start, and the fetches report what is wrong. */
    if (!rd_kafka_metadata(self->reader, false, self->reader_topic, &metadata, LEADERS_MILLIS))
        rd_kafka_metadata_destroy(metadata);
}

static rd_kafka_resp_err_t assign(struct kafka *self)
{
    if (!self->reader_topic)
        find_leaders(self);
    rd_kafka_topic_partition_list_t *list = kafka_list_of(self, &self->call.place, 1);
    rd_kafka_error_t *failure = rd_kafka_incremental_assign(self->reader, list);
    const rd_kafka_resp_err_t code = rd_kafka_error_code(failure);

    rd_kafka_error_destroy(failure);
    rd_kafka_topic_partition_list_destroy(list);
    return code;
}

bool kafka_assign(struct kafka *self, struct kafka_place place, struct lade_error *err)
{
    if (!kafka_call_prepare(self, err))
        return false;
    self->call.place = place;
    return kafka_call_run(self, assign, err);
}

/* zlib's CRC-32 is the same, but so slow on short messages that the reader's queue fills up. */
uint32_t kafka_checksum(const rd_kafka_message_t *message)
{
    const uint64_t time = htole64((uint64_t)rd_kafka_message_timestamp(message, NULL));
    uint32_t sum = crc32_gzip_refl(0, (const unsigned char *)&time, sizeof time);

    if (message->key)
        sum = crc32_gzip_refl(sum, message->key, message->key_len);
    if (message->payload)
        sum = crc32_gzip_refl(sum, message->payload, message->len);
    return sum;
}

static void fetch_messages(struct kafka *self)
{
    for (size_t i = 0; i < self->count; i++)
        rd_kafka_message_destroy(self->messages[i]);
    const ssize_t count = rd_kafka_consume_batch_queue(self->queue, POLL_MILLIS, self->messages,
                                                       COUNT(self->messages));

    self->count = (size_t)MAX(count, 0);
    self->taken = 0;
}

bool kafka_next(struct kafka *self, struct kafka_event *out, struct lade_error *err)
{
    if (self->taken == self->count)
        fetch_messages(self);
    out->kind = KAFKA_SILENCE;
    /* The prober may not notice, since a connection that is open need not log in again. */
    if (!self->count && self->reader_trouble.refusal_code == RD_KAFKA_RESP_ERR__AUTHENTICATION)
        return kafka_fail_refused(self, &self->reader_trouble, err);
    if (!self->count)
        return true;
    const rd_kafka_message_t *message = self->messages[self->taken++];

    out->place = (struct kafka_place){ message->partition, message->offset };
    out->value = (struct text){ message->payload, message->len };
    switch (message->err) {
    case RD_KAFKA_RESP_ERR_NO_ERROR:
        out->kind = KAFKA_MESSAGE;
        out->checksum = kafka_checksum(message);
        return true;
    case RD_KAFKA_RESP_ERR__PARTITION_EOF:
        out->kind = KAFKA_END;
        return true;
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
        out->kind = KAFKA_LOST;
        return true;
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
        self->is_group_denied = true;
        return true;
    default:
        /* An error of a partition may mean that messages were passed over. Others mend themselves.
         */
        return !message->rkt || kafka_fail(self, message->err, err);
    }
}

int64_t kafka_recall_end(struct kafka *self, int32_t partition)
{
    int64_t first, end = -1;

    rd_kafka_get_watermark_offsets(self->reader, rd_kafka_topic_name(self->topic), partition,
                                   &first, &end);
    return end;
}

static void drop_unpublished(struct kafka *self)
{
    if (self->unpublished)
        rd_kafka_topic_partition_list_destroy(self->unpublished);
    self->unpublished = NULL;
}

void kafka_publish(struct kafka *self, const struct kafka_places *places)
{
    drop_unpublished(self);
    self->unpublished = kafka_list_of(self, places->items, places->count);
}

static void take_receipt(struct kafka *self, int wait_millis)
{
    if (!self->awaits_receipt)
        return;
    rd_kafka_event_t *receipt = rd_kafka_queue_poll(self->receipts, wait_millis);

    if (!receipt)
        return;
    if (rd_kafka_event_error(receipt) == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED)
        self->is_group_denied = true;
    self->awaits_receipt = false;
    rd_kafka_event_destroy(receipt);
}

/* One at a time, since those that wait for the group together may reach it in any order. */
static void send_offsets(struct kafka *self, int wait_millis)
{
    take_receipt(self, wait_millis);
    if (self->awaits_receipt || self->is_group_denied || !self->unpublished)
        return;
    self->awaits_receipt =
        !rd_kafka_commit_queue(self->reader, self->unpublished, self->receipts, NULL, NULL);
    drop_unpublished(self);
}

bool kafka_tell_group(struct kafka *self, struct lade_error *err)
{
    send_offsets(self, 0);
    if (!self->is_group_denied)
        return true;
    error_set(err, ERROR_DENIED, "Kafka denies access to the group in \"property.group.id\"");
    return error_hint(err, "Allow the job's Kafka user to read that group, or name another.");
}

void kafka_flush_group(struct kafka *self)
{
    send_offsets(self, RECEIPT_MILLIS);
    take_receipt(self, RECEIPT_MILLIS);
    drop_unpublished(self);
}
