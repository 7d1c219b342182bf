/* The settings in AWS's config and credentials files. */
#ifndef LADE_S3_CONFIG_H
#define LADE_S3_CONFIG_H
#include "base/properties.h"

struct aws_section {
    bool is_found;
    struct properties settings; /* one that is nested has a key such as "s3.endpoint_url" */
};

/* The profile that `asked` names, else AWS_PROFILE, else NULL for the default one. */
const char *aws_profile_name(const char *asked);
/* A NULL name is the default profile. */
bool aws_read_profile(const char *name, struct arena *arena, struct aws_section *out,
                      struct lade_error *err);
/* From the environment, or else the profile's settings, or else us-east-1. */
const char *aws_find_region(const struct properties *profile);
/*
 * The endpoint of "s3" or "sts" from the environment, or else from the profile's settings, in the
 * order that AWS's tools keep. *url is NULL if there is none.
 */
bool aws_find_endpoint(const char *service, const struct properties *profile, struct arena *arena,
                       const char **url, struct lade_error *err);
#endif
