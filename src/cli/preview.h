/* The tables that `lade check` prints after a load's summary. */
#ifndef LADE_CLI_PREVIEW_H
#define LADE_CLI_PREVIEW_H
#include "load/load.h"

bool preview_print(const struct account *account, struct lade_error *err);
#endif
