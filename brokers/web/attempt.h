/* One request and its response, through libcurl. */
#ifndef LADE_WEB_ATTEMPT_H
#define LADE_WEB_ATTEMPT_H
#include "brokers/web/client.h"

#define DEFAULT_CONNECT_MILLIS 10000
#define DEFAULT_SILENCE_MILLIS 20000

/* Replaces the call's request and response. After a failure, `may_retry` says what to do. */
bool web_attempt(struct web_call *call, struct lade_error *err);
#endif
