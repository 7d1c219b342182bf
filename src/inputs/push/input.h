/* The body of a Stream Load as the input of a load. It leaves no record but its label. */
#ifndef LADE_PUSH_INPUT_H
#define LADE_PUSH_INPUT_H
#include "plan/load_plan.h"

/* Makes a plan that reads the body that of a Stream Load from the client at that address. */
void push_input_attach(struct load_plan *plan, const char *client);
#endif
