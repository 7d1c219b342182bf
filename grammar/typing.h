/* For whoever reads SQL as it is being typed. */
#ifndef LADE_GRAMMAR_TYPING_H
#define LADE_GRAMMAR_TYPING_H
#include "base/arena.h"
#include "base/names.h"

enum sql_ending { SQL_BLANK, SQL_UNFINISHED, SQL_ENDED, SQL_ENDED_VERTICALLY };

/* The last is \G in place of the semicolon; `sql` is then cut before that. */
enum sql_ending sql_find_ending(struct text *sql);
void sql_list_keywords(struct arena *arena, struct names *out);
#endif
