/*
 * Reads one topic of Kafka from offsets that the caller keeps. One thread may call kafka_next(),
 * and one other the rest.
 */
#ifndef LADE_KAFKA_H
#define LADE_KAFKA_H
#include "base/cancel.h"
#include "base/properties.h"

#define KAFKA_CLIENT_PREFIX "property."
#define KAFKA_DEFAULT_OFFSETS "property.kafka_default_offsets"
#define KAFKA_NO_MESSAGE (-1)
#define KAFKA_OUT_OF_RANGE (-2)
#define KAFKA_AT_END (-3)

/* A partition, and the next offset to read in it. */
struct kafka_place {
    int32_t partition;
    int64_t offset;
};

struct kafka_places {
    struct kafka_place *items;
    size_t count;
};

/* What tells a message from another at the same offset. */
struct kafka_stamp {
    struct kafka_place place;
    uint32_t checksum; /* of its time, key and value. It is stored, so it must never change */
};

struct kafka_event {
    enum {
        KAFKA_SILENCE,
        KAFKA_MESSAGE, /* at the place */
        KAFKA_END,     /* nothing is left before the place */
        KAFKA_LOST,    /* the partition does not have the offset that comes next */
    } kind;
    struct kafka_place place;
    struct text value; /* it lasts until the next event */
    uint32_t checksum;
};

struct kafka;

/* Of "kafka_broker_list" and "property.*". It touches no network. */
bool kafka_check_properties(const struct properties *properties, struct lade_error *err);
/*
 * Every wait heeds the token, which must outlive the client. Failures that only a person can end
 * are ERROR_DENIED for a login, a right or TLS, and ERROR_NOT_FOUND for a topic that does not
 * exist.
 */
bool kafka_open(const struct properties *properties, const char *topic, const struct cancel *cancel,
                struct kafka **out, struct lade_error *err);
/* It takes less than a second. What librdkafka has not finished by then goes on in a thread. */
void kafka_close(struct kafka *kafka);

/* In order, with the offset 0. This is also how an outage shows. */
bool kafka_list_partitions(struct kafka *kafka, struct arena *arena, struct kafka_places *out,
                           struct lade_error *err);
/* The first offset that the partition still has, and the one after its last. */
bool kafka_find_bounds(struct kafka *kafka, int32_t partition, int64_t *first, int64_t *end,
                       struct lade_error *err);
/* That of the first message at or after the instant, else the end. */
bool kafka_find_instant(struct kafka *kafka, int64_t instant, struct kafka_place *place,
                        struct lade_error *err);
/*
 * Replaces each stamp, all of different partitions, by that of the first message at or after its
 * place. Without one its offset becomes KAFKA_NO_MESSAGE or KAFKA_OUT_OF_RANGE. Reading goes on.
 * A place whose offset is KAFKA_AT_END fetches none of the messages that are there already.
 */
bool kafka_peek(struct kafka *kafka, struct kafka_stamp *stamps, size_t count,
                struct lade_error *err);

/* Starts to read there, beside the partitions that it reads already. */
bool kafka_assign(struct kafka *kafka, struct kafka_place place, struct lade_error *err);
/* It waits only briefly. */
bool kafka_next(struct kafka *kafka, struct kafka_event *out, struct lade_error *err);
/* The end as of the last fetch, or a negative number. */
int64_t kafka_recall_end(struct kafka *kafka, int32_t partition);

/* Notes the offsets that the consumer group is to be told, for monitoring alone. */
void kafka_publish(struct kafka *kafka, const struct kafka_places *places);
/* Sends those without waiting, as closing does too. It fails once the group is denied. */
bool kafka_tell_group(struct kafka *kafka, struct lade_error *err);
#endif
