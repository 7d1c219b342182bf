#include <pthread.h>

#include "base/clock.h"
#include "base/memory.h"
#include "brokers/kafka/configuration.h"

#define ANSWER_MILLIS 4000
#define POLL_MILLIS 10
/* librdkafka can take a second to find the group. */
#define RECEIPT_MILLIS 1500

struct kafka {
    rd_kafka_t *client;
    rd_kafka_topic_t *topic;
    rd_kafka_queue_t *queue, *receipts;
    bool awaits_receipt;
    rd_kafka_message_t *messages[1024];
    size_t count, taken;
    pthread_mutex_t lock;
    char trouble[400]; /* the last that librdkafka logged, which says more than its codes do */
};

static void note_trouble(const rd_kafka_t *client, int level, const char *facility,
                         const char *message)
{
    struct kafka *self = rd_kafka_opaque(client);
    const char *after_thread = strstr(message, "]: ");

    (void)level;
    if (strcmp(facility, "FAIL") != 0)
        return;
    pthread_mutex_lock(&self->lock);
    snprintf(self->trouble, sizeof self->trouble, "%s",
             after_thread ? after_thread + strlen("]: ") : message);
    pthread_mutex_unlock(&self->lock);
}

static bool fail(struct kafka *self, rd_kafka_resp_err_t code, struct lade_error *err)
{
    bool is_unreached = code == RD_KAFKA_RESP_ERR__TRANSPORT ||
                        code == RD_KAFKA_RESP_ERR__TIMED_OUT ||
                        code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;

    pthread_mutex_lock(&self->lock);
    error_set(err, ERROR_UNAVAILABLE, "Kafka %s: %s", is_unreached ? "does not answer" : "reports",
              is_unreached && self->trouble[0] ? self->trouble : rd_kafka_err2str(code));
    pthread_mutex_unlock(&self->lock);
    return error_add_place(err, "topic \"%s\"", rd_kafka_topic_name(self->topic));
}

bool kafka_open(const struct properties *properties, const char *topic, struct kafka **out,
                struct lade_error *err)
{
    struct kafka *self = memory_new(sizeof *self);
    rd_kafka_conf_t *configuration;
    char reason[512];

    pthread_mutex_init(&self->lock, NULL);
    if (kafka_configure(properties, &configuration, err)) {
        rd_kafka_conf_set_opaque(configuration, self);
        rd_kafka_conf_set_log_cb(configuration, note_trouble);
        self->client = rd_kafka_new(RD_KAFKA_CONSUMER, configuration, reason, sizeof reason);
        if (!self->client)
            error_set(err, ERROR_REFUSED, "librdkafka cannot start: %s", reason);
    }
    if (!self->client) {
        rd_kafka_conf_destroy(configuration);
        free(self);
        return false;
    }
    rd_kafka_poll_set_consumer(self->client);
    self->queue = rd_kafka_queue_get_consumer(self->client);
    self->receipts = rd_kafka_queue_new(self->client);
    self->topic = rd_kafka_topic_new(self->client, topic, NULL);
    if (self->queue && self->topic)
        return (*out = self);
    kafka_close(self);
    return error_set(err, ERROR_REFUSED, "the topic's name or the group's is empty or too long");
}

static int compare_places(const void *a, const void *b)
{
    return ((const struct kafka_place *)a)->partition - ((const struct kafka_place *)b)->partition;
}

bool kafka_list_partitions(struct kafka *self, struct arena *arena, struct kafka_places *out,
                           struct lade_error *err)
{
    const struct rd_kafka_metadata *metadata;
    rd_kafka_resp_err_t code =
        rd_kafka_metadata(self->client, false, self->topic, &metadata, ANSWER_MILLIS);

    *out = (struct kafka_places){ 0 };
    if (code)
        return fail(self, code, err);
    for (int i = 0; metadata->topic_cnt && i < metadata->topics->partition_cnt; i++)
        LIST_PUSH(arena, out)->partition = metadata->topics->partitions[i].id;
    code = metadata->topic_cnt && metadata->topics->err ? metadata->topics->err
                                                        : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    rd_kafka_metadata_destroy(metadata);
    if (!out->count)
        return fail(self, code, err);
    qsort(out->items, out->count, sizeof *out->items, compare_places);
    return true;
}

bool kafka_find_bounds(struct kafka *self, int32_t partition, int64_t *first, int64_t *end,
                       struct lade_error *err)
{
    rd_kafka_resp_err_t code = rd_kafka_query_watermark_offsets(
        self->client, rd_kafka_topic_name(self->topic), partition, first, end, ANSWER_MILLIS);

    return !code || fail(self, code, err);
}

static rd_kafka_topic_partition_list_t *list_of(struct kafka *self,
                                                const struct kafka_place *places, size_t count)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)count);

    for (size_t i = 0; i < count; i++)
        rd_kafka_topic_partition_list_add(list, rd_kafka_topic_name(self->topic),
                                          places[i].partition)
            ->offset = places[i].offset;
    return list;
}

/* The end is asked for first, so that no message can come between the two and be passed over. */
bool kafka_find_instant(struct kafka *self, int64_t instant, struct kafka_place *place,
                        struct lade_error *err)
{
    int64_t first;

    if (!kafka_find_bounds(self, place->partition, &first, &place->offset, err))
        return false;
    rd_kafka_topic_partition_list_t *list = list_of(
        self, &(struct kafka_place){ place->partition, MAX(instant, 0) / MICROS_PER_MILLI }, 1);
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(self->client, list, ANSWER_MILLIS);

    code = code ? code : list->elems->err;
    if (!code && list->elems->offset >= 0)
        place->offset = list->elems->offset;
    rd_kafka_topic_partition_list_destroy(list);
    return !code || fail(self, code, err);
}

int64_t kafka_recall_end(struct kafka *self, int32_t partition)
{
    int64_t first, end = -1;

    rd_kafka_get_watermark_offsets(self->client, rd_kafka_topic_name(self->topic), partition,
                                   &first, &end);
    return end;
}

bool kafka_assign(struct kafka *self, struct kafka_place place, struct lade_error *err)
{
    rd_kafka_topic_partition_list_t *list = list_of(self, &place, 1);
    rd_kafka_error_t *failure = rd_kafka_incremental_assign(self->client, list);
    bool ok = !failure || fail(self, rd_kafka_error_code(failure), err);

    rd_kafka_error_destroy(failure);
    rd_kafka_topic_partition_list_destroy(list);
    return ok;
}

static void drop_messages(struct kafka *self)
{
    for (size_t i = 0; i < self->count; i++)
        rd_kafka_message_destroy(self->messages[i]);
    self->count = self->taken = 0;
}

bool kafka_next(struct kafka *self, struct kafka_event *out, struct lade_error *err)
{
    if (self->taken == self->count) {
        drop_messages(self);
        ssize_t count = rd_kafka_consume_batch_queue(self->queue, POLL_MILLIS, self->messages,
                                                     COUNT(self->messages));

        self->count = (size_t)MAX(count, 0);
    }
    out->kind = KAFKA_SILENCE;
    if (!self->count)
        return true;
    const rd_kafka_message_t *message = self->messages[self->taken++];

    out->place = (struct kafka_place){ message->partition, message->offset };
    out->value = (struct text){ message->payload, message->len };
    if (!message->err)
        out->kind = KAFKA_MESSAGE;
    else if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF)
        out->kind = KAFKA_END;
    else if (message->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET)
        out->kind = KAFKA_LOST;
    /* An error of a partition may mean that messages were passed over. Others mend themselves. */
    return out->kind != KAFKA_SILENCE || !message->rkt || fail(self, message->err, err);
}

static bool take_receipt(struct kafka *self, int wait_millis)
{
    rd_kafka_event_t *receipt =
        self->awaits_receipt ? rd_kafka_queue_poll(self->receipts, wait_millis) : NULL;

    self->awaits_receipt &= !receipt;
    rd_kafka_event_destroy(receipt);
    return !self->awaits_receipt;
}

/* One at a time, since those that wait for the group together may reach it in any order. */
bool kafka_publish(struct kafka *self, const struct kafka_places *places, bool waits)
{
    if (!take_receipt(self, waits ? RECEIPT_MILLIS : 0))
        return false;
    rd_kafka_topic_partition_list_t *list = list_of(self, places->items, places->count);

    self->awaits_receipt = !rd_kafka_commit_queue(self->client, list, self->receipts, NULL, NULL);
    rd_kafka_topic_partition_list_destroy(list);
    return true;
}

void kafka_close(struct kafka *self)
{
    if (!self)
        return;
    take_receipt(self, RECEIPT_MILLIS);
    rd_kafka_queue_destroy(self->receipts);
    drop_messages(self);
    if (self->topic)
        rd_kafka_topic_destroy(self->topic);
    if (self->queue)
        rd_kafka_queue_destroy(self->queue);
    rd_kafka_destroy_flags(self->client, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    free(self);
}
