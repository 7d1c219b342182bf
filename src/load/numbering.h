/* AUTO_INCREMENT. Numbers are given in source order, and the last one commits with the rows. */
#ifndef LADE_NUMBERING_H
#define LADE_NUMBERING_H
#include "targets/target.h"

/* Puts a sink in front of *sink, which it takes over, if the clause writes such a column. */
bool numbering_wrap(struct txn *txn, const struct write_request *write, struct sink **sink,
                    struct lade_error *err);
#endif
