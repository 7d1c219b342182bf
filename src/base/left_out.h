/* For stand-ins: the files that take a feature's place in a build without its library. */
#ifndef LADE_LEFT_OUT_H
#define LADE_LEFT_OUT_H
#include "base/error.h"

/* A stand-in has no use for what it is given. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* `library` is as in configure's --with-LIBRARY, and `package` is Debian's. Returns false. */
static inline bool error_left_out(struct lade_error *err, const char *feature, const char *library,
                                  const char *package)
{
    error_set(err, ERROR_UNSUPPORTED, "%s needs %s, and this lade was built without it", feature,
              library);
    return error_hint(err,
                      "Install %s (so named on Debian), then build lade again after "
                      "\"./configure --with-%s\".",
                      package, library);
}
#endif
