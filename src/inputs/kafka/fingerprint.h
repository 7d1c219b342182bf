/*
 * The last messages before a partition's offset. Kafka may remove them, but never puts others in
 * their place, so a log that has others there is not the one that was read.
 */
#ifndef LADE_FINGERPRINT_H
#define LADE_FINGERPRINT_H
#include "brokers/kafka/kafka.h"

/* Two, since another log may have a transaction's marker, which cannot be read, at the last. */
#define FINGERPRINT_STAMPS 2

/* From the first of its stamps up to `next`, the log had no messages but these. */
struct fingerprint {
    struct kafka_place next;
    struct kafka_stamp stamps[FINGERPRINT_STAMPS]; /* the last message first */
    size_t count;
};

struct fingerprints {
    struct fingerprint *items;
    size_t count;
};

/* Moves it past that message. */
void fingerprint_add(struct fingerprint *fingerprint, struct kafka_stamp stamp);
/* Whether the log that it was taken from can have given that to kafka_peek(), asked within it. */
bool fingerprint_allows(const struct fingerprint *fingerprint, struct kafka_stamp found);
/* Gives each, which must have no stamps, the messages that the log has just before it. */
bool fingerprints_take(struct kafka *kafka, struct fingerprints *fingerprints,
                       struct lade_error *err);

/*
 * The stored form is numbers, which a target of any format can hold: the next offset, and for each
 * stamp its distance from that times 2^32, plus its checksum. A stamp that it lacks is 0.
 */
struct stored_fingerprint {
    int64_t numbers[1 + FINGERPRINT_STAMPS];
};

struct stored_fingerprint fingerprint_encode(const struct fingerprint *fingerprint);
/* It has no stamps if none were stored, or if an earlier lade has since moved the offset. */
struct fingerprint fingerprint_decode(struct stored_fingerprint stored, struct kafka_place next);
#endif
