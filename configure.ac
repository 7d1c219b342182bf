AC_INIT([lade], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_MKDIR_P
PKG_PROG_PKG_CONFIG

AC_CHECK_PROG([LEMON], [lemon], [lemon])
AC_CHECK_PROG([RE2C], [re2c], [re2c])
AS_IF([test ! -f "$srcdir/grammar/parse.c" && { test -z "$LEMON" || test -z "$RE2C"; }],
      [AC_MSG_ERROR([a build from git needs lemon and re2c; scripts/install-packages installs them])])

PKG_CHECK_MODULES([LIBRARIES],
                  [sqlite3 >= 3.37 libpcre2-8 libcrypto libcurl expat zlib libisal libarchive simdjson
                   liblzma libzstd liblz4 lzo2 libedit libpq libmicrohttpd libssl rdkafka])
AC_CHECK_LIB([s3], [S3_initialize], [LIBRARIES_LIBS="$LIBRARIES_LIBS -ls3"],
             [AC_MSG_ERROR([libs3 is missing; scripts/install-packages installs it])])
AC_CHECK_LIB([bz2], [BZ2_bzDecompress], [LIBRARIES_LIBS="$LIBRARIES_LIBS -lbz2"],
             [AC_MSG_ERROR([libbz2 is missing; scripts/install-packages installs it])])
AC_LANG_PUSH([C++])
AC_CHECK_HEADERS([cctz/time_zone.h fast_float/fast_float.h], [],
                 [AC_MSG_ERROR([$ac_header is missing; scripts/install-packages installs it])])
AC_LANG_POP([C++])
PKG_CHECK_MODULES([CUNIT], [cunit], [], [AC_MSG_NOTICE([`make check` needs CUnit])])

AC_ARG_WITH([arrow],
            [AS_HELP_STRING([--with-arrow=FOLDER],
                            [where Apache Arrow is installed, for Parquet, ORC and Delta
                             @<:@default: where scripts/install-arrow puts it@:>@])])
AS_CASE([$with_arrow], [''|yes], [ARROW_PREFIX=${XDG_CACHE_HOME:-$HOME/.cache}/lade/arrow],
        [ARROW_PREFIX=$with_arrow])
AC_SUBST([ARROW_PREFIX])
AM_CONDITIONAL([HAVE_ARROW], [test -f "$ARROW_PREFIX/include/parquet/arrow/reader.h"])
AM_COND_IF([HAVE_ARROW], [],
           [AS_CASE([$with_arrow], [no], [],
                    [''], [AC_MSG_NOTICE([Parquet, ORC and Delta need scripts/install-arrow])],
                    [AC_MSG_ERROR([Apache Arrow is not in $ARROW_PREFIX])])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
