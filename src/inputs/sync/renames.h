/*
 * Tells a renamed column from one that was dropped and one that was added. That takes a source
 * whose columns have ids, which each sync notes beside their names.
 */
#ifndef LADE_SYNC_RENAMES_H
#define LADE_SYNC_RENAMES_H
#include "inputs/sync/sync.h"

/* Before any other note is read: has those of a renamed column found under its new name. */
void renames_recall(struct sync *sync);
/* Notes the ids of the carried columns. */
void renames_note_ids(struct sync *sync);
/* Those that the destination has yet to make. */
struct ast_alterations renames_list(const struct sync *sync);
#endif
