#include "base/left_out.h"
#include "brokers/kafka/kafka.h"

static bool refuse(struct lade_error *err)
{
    return error_left_out(err, "Kafka", "librdkafka", "librdkafka-dev");
}

bool kafka_check_properties(const struct properties *properties, struct lade_error *err)
{
    return refuse(err);
}

bool kafka_open(const struct properties *properties, const char *topic, const struct cancel *cancel,
                struct kafka **out, struct lade_error *err)
{
    return refuse(err);
}

bool kafka_list_partitions(struct kafka *kafka, struct arena *arena, struct kafka_places *out,
                           struct lade_error *err)
{
    return refuse(err);
}

bool kafka_find_bounds(struct kafka *kafka, int32_t partition, int64_t *first, int64_t *end,
                       struct lade_error *err)
{
    return refuse(err);
}

bool kafka_find_instant(struct kafka *kafka, int64_t instant, struct kafka_place *place,
                        struct lade_error *err)
{
    return refuse(err);
}

int64_t kafka_recall_end(struct kafka *kafka, int32_t partition)
{
    return -1;
}

bool kafka_assign(struct kafka *kafka, struct kafka_place place, struct lade_error *err)
{
    return refuse(err);
}

bool kafka_next(struct kafka *kafka, struct kafka_event *out, struct lade_error *err)
{
    return refuse(err);
}

bool kafka_peek(struct kafka *kafka, struct kafka_stamp *stamps, size_t count,
                struct lade_error *err)
{
    return refuse(err);
}

void kafka_publish(struct kafka *kafka, const struct kafka_places *places)
{
}

bool kafka_tell_group(struct kafka *kafka, struct lade_error *err)
{
    return refuse(err);
}

void kafka_close(struct kafka *kafka)
{
}
