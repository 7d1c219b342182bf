#ifndef LADE_KAFKA_CONFIGURATION_H
#define LADE_KAFKA_CONFIGURATION_H
#include <librdkafka/rdkafka.h>

#include "brokers/kafka/kafka.h"

/* The caller owns it, even if this fails. */
bool kafka_configure(const struct properties *properties, rd_kafka_conf_t **out,
                     struct lade_error *err);
#endif
