/* What the files of this folder share. */
#ifndef LADE_KAFKA_CLIENT_H
#define LADE_KAFKA_CLIENT_H
#include <librdkafka/rdkafka.h>

#include "base/blocking_call.h"
#include "brokers/kafka/kafka.h"

#define ANSWER_MILLIS 4000

/* The arguments and results of a blocking call, which may outlast its caller. */
struct kafka_call {
    rd_kafka_resp_err_t (*body)(struct kafka *kafka);
    struct blocking_call *running;
    _Atomic int64_t deadline; /* on clock_steady() */
    atomic_bool is_abandoned; /* its thread still runs, so no other call can be made */
    rd_kafka_resp_err_t code;
    struct kafka_place place;
    int64_t first, end;
    int partitions;
    struct kafka_stamp *stamps;
    size_t stamp_count;
};

/* What librdkafka last said of its connections, which tells more than its codes do. */
struct kafka_trouble {
    char last[400];
    char refusal[400];
    rd_kafka_resp_err_t refusal_code;
};

struct kafka {
    const struct cancel *cancel;
    bool uses_scram;
    /* The prober asks and peeks. One client cannot fetch from two offsets of a partition. */
    rd_kafka_t *reader, *prober;
    rd_kafka_topic_t *topic;        /* the prober's */
    rd_kafka_topic_t *reader_topic; /* NULL until the first partition is assigned */
    struct kafka_call call;
    struct kafka_trouble trouble, reader_trouble;
    rd_kafka_queue_t *queue;
    rd_kafka_message_t *messages[1024];
    size_t count, taken;
    rd_kafka_queue_t *receipts;
    rd_kafka_topic_partition_list_t *unpublished;
    bool awaits_receipt;
    atomic_bool is_group_denied;
};

/* Makes `call` ready for its arguments. */
bool kafka_call_prepare(struct kafka *kafka, struct lade_error *err);
/* Runs the body on a thread, since librdkafka's blocking calls cannot be interrupted. */
bool kafka_call_run(struct kafka *kafka, rd_kafka_resp_err_t (*body)(struct kafka *kafka),
                    struct lade_error *err);
/* The caller destroys the list. */
rd_kafka_topic_partition_list_t *kafka_list_of(const struct kafka *kafka,
                                               const struct kafka_place *places, size_t count);
uint32_t kafka_checksum(const rd_kafka_message_t *message);
/* For closing: waits a little until the group has the last offsets. */
void kafka_flush_group(struct kafka *kafka);

/* librdkafka's error callback, whose context is a struct kafka_trouble. */
void kafka_note_trouble(rd_kafka_t *client, int code, const char *reason, void *context);
/* These word a failure, and return false. The first is for the thread that makes calls. */
bool kafka_fail_call(struct kafka *kafka, rd_kafka_resp_err_t code, struct lade_error *err);
bool kafka_fail(const struct kafka *kafka, rd_kafka_resp_err_t code, struct lade_error *err);
bool kafka_fail_refused(const struct kafka *kafka, const struct kafka_trouble *trouble,
                        struct lade_error *err);
bool kafka_fail_start(const char *reason, struct lade_error *err);
#endif
