/* From a job's properties to librdkafka's. */
#include "brokers/kafka/configuration.h"

#include <strings.h>

#include "base/memory.h"

static const struct preset {
    const char *key, *value;
    bool is_fixed; /* exactly once depends on it */
} presets[] = {
    { "auto.offset.reset", "error", true },
    { "enable.auto.commit", "false", true },
    { "enable.auto.offset.store", "false", true },
    { "enable.partition.eof", "true", true },
    { "isolation.level", "read_committed", true },
    { "client.id", "lade", false },
    { "group.id", "lade", false },
    { "log_level", "6", false },
    /* These bound memory. A full queue stops fetching for as long as a second, so it is ample. */
    { "queued.min.messages", "150000", false },
    { "queued.max.messages.kbytes", "49152", false },
    { "fetch.max.bytes", "4194304", false },
    { "receive.message.max.bytes", "104857600", false },
    { "fetch.wait.max.ms", "100", false },
    { "fetch.error.backoff.ms", "100", false },
};

static bool check_free(const struct property *property, const char *key, struct lade_error *err)
{
    if (!strcasecmp(key, "bootstrap.servers") || !strcasecmp(key, "metadata.broker.list"))
        return error_at(err, property->at, "the brokers are named by \"kafka_broker_list\" alone");
    if (text_starts_with(text_of(property->value), TEXT("FILE:"))) {
        error_at(err, property->at, "\"%s\" names a FILE, and lade stores none", property->key);
        return error_hint(err, "Give the absolute path of the file on the server.");
    }
    for (size_t i = 0; i < COUNT(presets); i++) {
        if (presets[i].is_fixed && !strcasecmp(key, presets[i].key) &&
            strcasecmp(property->value, presets[i].value)) {
            error_at(err, property->at,
                     "\"%s\" cannot be changed, since lade keeps the offsets itself",
                     property->key);
            return error_hint(err,
                              "Remove it. \"" KAFKA_DEFAULT_OFFSETS "\" says where a job starts.");
        }
    }
    return true;
}

static bool pass_on(rd_kafka_conf_t *configuration, const struct property *property,
                    struct lade_error *err)
{
    const char *key = property->key + strlen(KAFKA_CLIENT_PREFIX);
    char reason[512];

    if (!check_free(property, key, err))
        return false;
    return rd_kafka_conf_set(configuration, key, property->value, reason, sizeof reason) ==
               RD_KAFKA_CONF_OK ||
           error_at(err, property->at, "librdkafka refuses \"%s\"%s%s", property->key,
                    property_shown(property) == property->value ? ": " : "",
                    property_shown(property) == property->value ? reason : "");
}

bool kafka_configure(const struct properties *properties, rd_kafka_conf_t **out,
                     struct lade_error *err)
{
    const char *brokers = property_string(properties, "kafka_broker_list");

    *out = rd_kafka_conf_new();
    if (!brokers || !*brokers)
        return error_set(err, ERROR_REFUSED, "the property \"kafka_broker_list\" is missing");
    rd_kafka_conf_set(*out, "bootstrap.servers", brokers, NULL, 0);
    for (size_t i = 0; i < COUNT(presets); i++)
        rd_kafka_conf_set(*out, presets[i].key, presets[i].value, NULL, 0);
    for (size_t i = 0; i < properties->count; i++) {
        const struct property *property = &properties->items[i];

        if (!strncasecmp(property->key, KAFKA_CLIENT_PREFIX, strlen(KAFKA_CLIENT_PREFIX)) &&
            strcasecmp(property->key, KAFKA_DEFAULT_OFFSETS) && !pass_on(*out, property, err))
            return false;
    }
    return true;
}

bool kafka_check_properties(const struct properties *properties, struct lade_error *err)
{
    rd_kafka_conf_t *configuration;
    bool ok = kafka_configure(properties, &configuration, err);

    rd_kafka_conf_destroy(configuration);
    return ok;
}
