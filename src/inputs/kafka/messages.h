/* The messages of a batch. They wait on disk while it fills, and are then read like files. */
#ifndef LADE_MESSAGES_H
#define LADE_MESSAGES_H
#include "feed/feed.h"

struct messages;

bool messages_open(const char *folder, const char *topic, struct messages **out,
                   struct lade_error *err);
/* Those of one partition come in order. */
bool messages_add(struct messages *messages, int32_t partition, int64_t offset, struct text value,
                  struct lade_error *err);
bool messages_finish(struct messages *messages, struct lade_error *err);
/* Each partition is an input, and each row's line is its message's offset. It borrows them. */
struct feed *feed_of_messages(const struct messages *messages, const struct file_set *files,
                              const struct cancel *cancel);
void messages_close(struct messages *messages);
#endif
