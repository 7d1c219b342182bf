/* Fetching part of a remote file, from the byte reached, and never from another version of it. */
#ifndef LADE_WEB_DOWNLOAD_H
#define LADE_WEB_DOWNLOAD_H
#include "brokers/web/client.h"

struct download {
    const struct file_entry *file;
    const struct cancel *cancel;
    uint64_t offset; /* of the next byte wanted */
    uint64_t end;    /* SIZE_UNKNOWN for all the rest */
    /* Gets the bytes that belong at `offset`. */
    bool (*deliver)(struct download *download, struct text bytes, struct lade_error *err);

    bool refuses_excess; /* bytes past the end would show that the others are misplaced */
    bool is_unlisted;    /* nobody has seen the file yet, so it may well be missing */

    /* A server that knows no ranges starts over, and must repeat a file that is fetched whole. */
    bool is_whole;
    uint64_t to_skip;
    unsigned long delivered_sum, skipped_sum;
    uint64_t promised_size; /* by the latest answer that gave one; else 0 */
};

/* Of all of the file, in one request. */
struct download download_of_whole(const struct file_entry *file, const struct cancel *cancel,
                                  bool (*deliver)(struct download *, struct text,
                                                  struct lade_error *));
/* Both return false. */
bool error_download_misplaced(struct lade_error *err, const char *url);
bool error_download_cut(struct lade_error *err, const char *url);

/* For the client. It leaves in *bytes what lies past the end. */
bool download_take(struct download *download, struct text *bytes, struct lade_error *err);
bool download_check_complete(const struct download *download, struct lade_error *err);

/* The rest is for servers that take the Range header. Here are parts of prepare() and accept(). */
void download_add_range(struct web_call *call);
bool download_asks_for_range(const struct web_call *call);
bool download_accept(struct web_call *call, struct lade_error *err);
/* Whether a failed call says that the file is not what was listed. */
bool download_missed_its_file(const struct web_call *call);

/* The size and version of the whole file, as the response has them. The version is the call's. */
struct file_entry download_describe(struct web_call *call);
/* Runs the call for the first byte, as a signed URL allows no HEAD. The version is the call's. */
bool download_probe(struct web_call *call, struct file_entry *file, struct lade_error *err);
/* Whether it promises the same bytes, which a weak ETag does not. It may be NULL. */
bool download_version_is_strong(const char *version);
/* The version that an ETag stands for. */
const char *download_version_of_tag(struct arena *arena, const char *tag);
#endif
