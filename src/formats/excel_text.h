/* Exporters write ="007" so that a spreadsheet will not take the cell for a number. */
#ifndef LADE_EXCEL_TEXT_H
#define LADE_EXCEL_TEXT_H
#include "base/arena.h"

/* If the cell is a formula of one string and nothing else, it becomes that string. */
bool excel_text_unquote(struct text *cell, struct arena *arena);
#endif
