/* remove_version() and move_version() of brokers/methods.h, for the files of this machine. */
#ifndef LADE_LOCAL_MOVE_H
#define LADE_LOCAL_MOVE_H
#include "brokers/broker.h"

bool local_remove_version(struct broker *broker, const struct file_entry *file,
                          struct lade_error *err);
bool local_move_version(struct broker *broker, const struct file_entry *file, const char *to,
                        struct lade_error *err);
#endif
