/* Words for what is wrong with a piece of JSON. It is parsed again, so none of this is fast. */
#ifndef LADE_JSON_DIAGNOSIS_H
#define LADE_JSON_DIAGNOSIS_H
#include "types/json/parser.h"

struct json_diagnosis {
    enum json_flaw flaw;
    size_t offset;
    struct preview path;
    const char *cause;
    const char *hint; /* optional */
};

/* Of text that is not valid, and does not start with a blank. */
struct json_diagnosis json_diagnose(struct text text);

/*
 * Whether an element that is not valid casts doubt on its whole array. One whose only flaw is a
 * wrongly encoded string does not.
 */
bool json_is_damaged(struct text element);
#endif
