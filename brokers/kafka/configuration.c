/* From a job's properties to librdkafka's. */
#include "brokers/kafka/configuration.h"

#include <inttypes.h>
#include <strings.h>

#include "base/memory.h"

#define FETCH_BYTES (INT64_C(4) << 20)
#define RECEIVE_BYTES (INT64_C(100) << 20)
/* librdkafka wants this much room in a response beside the messages. */
#define FRAMING_BYTES 512

struct setting {
    const char *key, *value;
};

/* Exactly once depends on these. */
static const struct setting fixed[] = {
    { "auto.offset.reset", "error" },   { "enable.auto.commit", "false" },
    { "auto.commit.enable", "false" },  { "enable.auto.offset.store", "false" },
    { "enable.partition.eof", "true" }, { "isolation.level", "read_committed" },
};

static const struct setting defaults[] = {
    { "client.id", "lade" },
    /* These bound memory. A full queue stops fetching for as long as a second, so it is ample. */
    { "queued.min.messages", "150000" },
    { "queued.max.messages.kbytes", "49152" },
    { "fetch.wait.max.ms", "100" },
    { "fetch.error.backoff.ms", "100" },
};

/* It wants one message at once, and joins no group. */
static const struct setting of_prober[] = {
    { "group.id", NULL },
    { "socket.nagle.disable", "true" },
    { "fetch.min.bytes", "1" },
    { "fetch.wait.max.ms", "10" },
    { "fetch.message.max.bytes", "65536" },
    /* A partition's queue is full once it has its answer, and never of transactions' markers. */
    { "queued.max.messages.kbytes", "1" },
    { "queued.min.messages", "150000" },
};

struct setting_value {
    char string[64];
};

/* In librdkafka's own spelling, under whichever of its names it was set. */
static struct setting_value value_of(const rd_kafka_conf_t *configuration, const char *key)
{
    struct setting_value value = { "" };
    size_t size = sizeof value.string - 1;

    rd_kafka_conf_get(configuration, key, value.string, &size);
    return value;
}

static int64_t size_of(const rd_kafka_conf_t *configuration, const char *key)
{
    return strtoll(value_of(configuration, key).string, NULL, 10);
}

static void set_size(rd_kafka_conf_t *configuration, const char *key, int64_t size)
{
    char digits[24];

    snprintf(digits, sizeof digits, "%" PRId64, size);
    rd_kafka_conf_set(configuration, key, digits, NULL, 0);
}

static void set_all(rd_kafka_conf_t *configuration, const struct setting *settings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        rd_kafka_conf_set(configuration, settings[i].key, settings[i].value, NULL, 0);
}

/* librdkafka needs message <= fetch < response, so those that the user left out fit the others. */
static void fit_sizes(const struct properties *properties, rd_kafka_conf_t *configuration)
{
    const bool has_message = property_find(properties, KAFKA_CLIENT_PREFIX "message.max.bytes");
    const bool has_fetch = property_find(properties, KAFKA_CLIENT_PREFIX "fetch.max.bytes");
    const bool has_response =
        property_find(properties, KAFKA_CLIENT_PREFIX "receive.message.max.bytes");
    const int64_t message = size_of(configuration, "message.max.bytes");
    const int64_t partition = size_of(configuration, "fetch.message.max.bytes");
    const int64_t response = size_of(configuration, "receive.message.max.bytes");
    int64_t fetch = size_of(configuration, "fetch.max.bytes");

    if (!has_fetch) {
        fetch = MAX(message, partition);
        fetch = MAX(fetch, FETCH_BYTES);
        if (has_response)
            fetch = MIN(fetch, response - FRAMING_BYTES);
        set_size(configuration, "fetch.max.bytes", fetch);
    }
    if (!has_message)
        set_size(configuration, "message.max.bytes", MIN(message, fetch));
    if (!has_response)
        set_size(configuration, "receive.message.max.bytes",
                 MAX(RECEIVE_BYTES, fetch + FRAMING_BYTES));
}

static bool check_free(const struct property *property, const char *key, struct lade_error *err)
{
    if (!strcasecmp(key, "bootstrap.servers") || !strcasecmp(key, "metadata.broker.list"))
        return error_at(err, property->at, "the brokers are named by \"kafka_broker_list\" alone");
    if (text_starts_with(text_of(property->value), TEXT("FILE:"))) {
        error_at(err, property->at, "\"%s\" names a FILE, and lade stores none", property->key);
        return error_hint(err, "Give the absolute path of the file on the server.");
    }
    return true;
}

static bool check_fixed(const rd_kafka_conf_t *configuration, const struct property *property,
                        struct lade_error *err)
{
    for (size_t i = 0; i < COUNT(fixed); i++) {
        if (strcmp(value_of(configuration, fixed[i].key).string, fixed[i].value) == 0)
            continue;
        error_at(err, property->at, "\"%s\" cannot be changed, since lade keeps the offsets itself",
                 property->key);
        return error_hint(err, "Remove it. \"" KAFKA_DEFAULT_OFFSETS "\" says where a job starts.");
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
    if (rd_kafka_conf_set(configuration, key, property->value, reason, sizeof reason) ==
        RD_KAFKA_CONF_OK)
        return check_fixed(configuration, property, err);
    if (property_shown(property) != property->value)
        return error_at(err, property->at, "librdkafka refuses \"%s\"", property->key);
    return error_at(err, property->at, "librdkafka refuses \"%s\": %s", property->key, reason);
}

bool kafka_configure(const struct properties *properties, enum kafka_role role,
                     rd_kafka_conf_t **out, struct lade_error *err)
{
    const char *brokers = property_string(properties, "kafka_broker_list");

    *out = rd_kafka_conf_new();
    if (!brokers || !*brokers)
        return error_set(err, ERROR_REFUSED, "the property \"kafka_broker_list\" is missing");
    rd_kafka_conf_set(*out, "bootstrap.servers", brokers, NULL, 0);
    set_all(*out, fixed, COUNT(fixed));
    set_all(*out, defaults, COUNT(defaults));
    for (size_t i = 0; i < properties->count; i++) {
        const struct property *property = &properties->items[i];

        if (!strncasecmp(property->key, KAFKA_CLIENT_PREFIX, strlen(KAFKA_CLIENT_PREFIX)) &&
            strcasecmp(property->key, KAFKA_DEFAULT_OFFSETS) && !pass_on(*out, property, err))
            return false;
    }
    fit_sizes(properties, *out);
    if (role != KAFKA_PROBER)
        return true;
    set_all(*out, of_prober, COUNT(of_prober));
    /* The least that librdkafka takes, since it unpacks all that a fetch brings. */
    set_size(*out, "fetch.max.bytes",
             MIN(size_of(*out, "fetch.max.bytes"), size_of(*out, "message.max.bytes")));
    return true;
}

bool kafka_uses_scram(const rd_kafka_conf_t *configuration)
{
    return strstr(value_of(configuration, "sasl.mechanisms").string, "SCRAM");
}

bool kafka_check_properties(const struct properties *properties, struct lade_error *err)
{
    rd_kafka_conf_t *configuration;
    bool ok = kafka_configure(properties, KAFKA_READER, &configuration, err);

    rd_kafka_conf_destroy(configuration);
    return ok;
}
