/* Looks into the log's JSON, which is compact and valid. Text without bytes stands for none. */
#ifndef LADE_DELTA_MEMBERS_H
#define LADE_DELTA_MEMBERS_H
#include "base/buffer.h"
#include "base/names.h"
#include "types/json/scan.h"

/* None if the member is null or absent, or the JSON is no object. */
struct text member_of(struct text json, const char *key);
/* Decoded, with a NUL after it; NULL for none. */
const char *member_string(struct text json, const char *key, struct arena *arena);
int64_t member_integer(struct text json, const char *key, int64_t otherwise);
/* The strings of a member that is an array. */
struct names member_strings(struct text json, const char *key, struct arena *arena);
/* The JSON inside a member that is a string; none unless it is valid. */
struct text member_json(struct text json, const char *key, struct arena *arena);
/* Of an array or object; empty for anything else. */
struct json_members members_of(struct text json, struct arena *arena);

/* Appends `"key":`, after a comma unless an object or array has just been opened. */
void add_key(struct buffer *out, const char *key);
void add_string_member(struct buffer *out, const char *key, const char *value);
void add_strings_member(struct buffer *out, const char *key, const struct names *values);
void add_comma(struct buffer *out);
#endif
