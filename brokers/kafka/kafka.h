/* Reads one topic of Kafka from offsets that the caller keeps. Only kafka_next() is for one thread.
 */
#ifndef LADE_KAFKA_H
#define LADE_KAFKA_H
#include "base/properties.h"

#define KAFKA_CLIENT_PREFIX "property."
#define KAFKA_DEFAULT_OFFSETS "property.kafka_default_offsets"

/* A partition, and the next offset to read in it. */
struct kafka_place {
    int32_t partition;
    int64_t offset;
};

struct kafka_places {
    struct kafka_place *items;
    size_t count;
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
};

struct kafka;

/* Of "kafka_broker_list" and "property.*". It touches no network. */
bool kafka_check_properties(const struct properties *properties, struct lade_error *err);
bool kafka_open(const struct properties *properties, const char *topic, struct kafka **out,
                struct lade_error *err);
/* In order, with the offset 0. This is also how an outage shows. */
bool kafka_list_partitions(struct kafka *kafka, struct arena *arena, struct kafka_places *out,
                           struct lade_error *err);
/* The first offset that the partition still has, and the one after its last. */
bool kafka_find_bounds(struct kafka *kafka, int32_t partition, int64_t *first, int64_t *end,
                       struct lade_error *err);
/* That of the first message at or after the instant, else the end. */
bool kafka_find_instant(struct kafka *kafka, int64_t instant, struct kafka_place *place,
                        struct lade_error *err);
/* The end as of the last fetch, or a negative number. */
int64_t kafka_recall_end(struct kafka *kafka, int32_t partition);
/* Starts to read there, beside the partitions that it reads already. */
bool kafka_assign(struct kafka *kafka, struct kafka_place place, struct lade_error *err);
/* It waits only briefly. */
bool kafka_next(struct kafka *kafka, struct kafka_event *out, struct lade_error *err);
/*
 * Tells the consumer group, for monitoring alone. False, with nothing done, while the group has not
 * answered the last time; if it `waits`, that is given a second or two, as it is on closing.
 */
bool kafka_publish(struct kafka *kafka, const struct kafka_places *places, bool waits);
void kafka_close(struct kafka *kafka);
#endif
