/* Stream Load's headers, as the statement that they stand for. */
#ifndef LADE_PLAN_HEADERS_H
#define LADE_PLAN_HEADERS_H
#include "plan/load_plan.h"

/* Whether it cannot be planned before its body is whole, since that tells the fields. */
bool stream_load_needs_body(const struct properties *headers);
/* Both need the planner's body and label. No header is empty. */
bool plan_stream_load(const struct planner *planner, const struct ast_name *table,
                      const struct properties *headers, struct load_plan **out,
                      struct lade_error *err);
/* An INSERT that reads http_stream(). The body must be whole, since it tells the columns. */
bool plan_http_stream(const struct planner *planner, const struct statement *insert,
                      const struct properties *headers, struct load_plan **out,
                      struct lade_error *err);
#endif
