/*
 * Only what a SYNC made follows its source, and never what the user has chosen. So each SYNC leaves
 * notes of what it made, for the next to go by.
 */
#ifndef LADE_SYNC_NOTES_H
#define LADE_SYNC_NOTES_H
#include "inputs/sync/sync.h"

/* What a note starts with. Then comes the name of a column, or the names of several. */
#define NOTE_TYPE "="     /* the column has the type that a SYNC gave it, which follows */
#define NOTE_NOT_NULL "!" /* because the source's is */
#define NOTE_LOST "-"     /* the source no longer has the column */
#define NOTE_ID "@"       /* here the id of a column comes first, and then its name */
#define NOTE_KEY "+key"   /* the destination has the source's key */
#define NOTE_INDEX "+index"
#define NOTE_UNIQUE "+unique"

/* Several names as one. */
const char *notes_list(const struct sync *sync, const struct names *names);
/* Both lade's type and the database's, since neither tells all of the other. */
const char *notes_spell_type(const struct sync *sync, const struct column_def *column);
const char *notes_sign_of_index(const struct plain_index *index);
/* Its type and its NOT NULL. */
void notes_add_column(struct sync *sync, const struct column_def *column);
void notes_add_indexes(struct sync *sync, const struct plain_indexes *indexes);
/* Appends them all to `columns`. */
void notes_finish(struct sync *sync);
#endif
