#ifndef LADE_KAFKA_CONFIGURATION_H
#define LADE_KAFKA_CONFIGURATION_H
#include <librdkafka/rdkafka.h>

#include "brokers/kafka/kafka.h"

enum kafka_role { KAFKA_READER, KAFKA_PROBER };

/* The caller owns it, even if this fails. */
bool kafka_configure(const struct properties *properties, enum kafka_role role,
                     rd_kafka_conf_t **out, struct lade_error *err);
bool kafka_uses_scram(const rd_kafka_conf_t *configuration);
#endif
