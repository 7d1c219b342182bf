/* What each kind of broker implements. A new kind is a file, and a row in broker.c. */
#ifndef LADE_BROKER_METHODS_H
#define LADE_BROKER_METHODS_H
#include "brokers/broker.h"

/* First member of each kind of broker. */
struct broker {
    const struct broker_methods *methods;
    const struct broker_settings *settings;
    const char *pattern;
    struct arena arena; /* dies with the broker */
};

/* The files found so far, in any order. */
struct listing {
    struct arena *arena;
    struct file_entries *files;
};

struct broker_methods {
    size_t size; /* of its struct, which starts zeroed */
    bool (*open)(struct broker *broker, struct lade_error *err);
    /* Finding nothing is no failure here. It may find a file twice. */
    bool (*list)(struct broker *broker, struct listing *listing, struct lade_error *err);
    /* Optional: adds a hint to the error that nothing matched. */
    void (*hint)(struct broker *broker, struct lade_error *err);
    bool (*read)(struct broker *broker, const struct file_entry *file, struct stream **out,
                 struct lade_error *err);
    /* Optional. */
    bool (*create)(struct broker *broker, bool only_if_absent, struct output **out,
                   struct lade_error *err);
    /* Optional. It is also called when open has failed. */
    void (*close)(struct broker *broker);
};

extern const struct broker_methods local_broker;

/* The keys of WITH BROKER that Doris's jobs carry even where no store wants them. */
extern const char *const broker_login_keys[];

/* Copies the entry. Fails past the limit on files. */
bool listing_add(struct listing *listing, struct file_entry file, struct lade_error *err);
/* Both return false. */
bool error_file_changed(struct lade_error *err, const char *url);
bool error_file_exists(struct lade_error *err, const char *url);
#endif
