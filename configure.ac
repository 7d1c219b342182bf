AC_INIT([lade], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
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
dnl So that a tarball whose grammar was changed says which program it lacks.
: "${LEMON:=lemon}" "${RE2C:=re2c}"

PKG_CHECK_MODULES([LIBRARIES],
                  [sqlite3 >= 3.37 libpcre2-8 libcrypto libcurl >= 7.87 expat zlib libisal libarchive
                   simdjson liblzma libzstd liblz4 libssl libxxhash >= 0.8 snappy], [],
                  [AC_MSG_ERROR([$LIBRARIES_PKG_ERRORS
scripts/install-packages installs what is missing])])
AC_CHECK_LIB([sqlite3], [sqlite3_preupdate_hook], [:],
             [AC_MSG_ERROR([SQLite must be built with SQLITE_ENABLE_PREUPDATE_HOOK])], [$LIBRARIES_LIBS])
AC_CHECK_LIB([bz2], [BZ2_bzDecompress], [LIBRARIES_LIBS="$LIBRARIES_LIBS -lbz2"],
             [AC_MSG_ERROR([libbz2 is missing; scripts/install-packages installs it])])
AC_LANG_PUSH([C++])
AC_CHECK_HEADERS([cctz/time_zone.h fast_float/fast_float.h], [],
                 [AC_MSG_ERROR([$ac_header is missing; scripts/install-packages installs it])])
AC_LANG_POP([C++])
PKG_CHECK_MODULES([CUNIT], [cunit], [], [AC_MSG_NOTICE([`make check` needs CUnit])])

dnl LADE_OPTIONAL(OPTION, FEATURE, DEBIAN-PACKAGE, PKG-CONFIG-MODULE, HEADER, LIBRARY)
dnl Sets the conditional WITH_OPTION, by which a local.mk picks the feature or its stand-in.
AC_DEFUN([LADE_OPTIONAL], [
    AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1], [$2 @<:@default: if found@:>@])])
    AS_CASE([$with_$1], [''|yes|no], [],
            [AC_MSG_ERROR([--with-$1 takes no value; give the folder in PKG_CONFIG_PATH])])
    verdict="no, as asked"
    AS_IF([test "$with_$1" != no], [
        cflags=`$PKG_CONFIG --silence-errors --cflags $4`
        libs=`$PKG_CONFIG --silence-errors --libs $4 || echo -l$6`
        saved_CPPFLAGS=$CPPFLAGS
        CPPFLAGS="$CPPFLAGS $cflags"
        AC_CHECK_HEADER([$5], [verdict=yes], [verdict="no: it needs $3"])
        CPPFLAGS=$saved_CPPFLAGS])
    AS_IF([test "$verdict" = yes],
          [LIBRARIES_CFLAGS="$LIBRARIES_CFLAGS $cflags" LIBRARIES_LIBS="$LIBRARIES_LIBS $libs"],
          [test "$with_$1" = yes], [AC_MSG_ERROR([--with-$1 needs $3, which has $5])],
          [AC_SUBST([LEFT_OUT], ["$LEFT_OUT $1"])])
    AM_CONDITIONAL(m4_toupper([WITH_$1]), [test "$verdict" = yes])
    LADE_SUMMARIZE([$2])])
AC_DEFUN([LADE_SUMMARIZE], [summary=`printf '%s\n  %-28s%s' "$summary" "$1" "$verdict"`])

LADE_OPTIONAL([lzo], [lzop files], [liblzo2-dev], [lzo2], [lzo/lzo1x.h], [lzo2])
LADE_OPTIONAL([libedit], [lade shell], [libedit-dev], [libedit], [histedit.h], [edit])
LADE_OPTIONAL([libpq], [PostgreSQL targets], [libpq-dev], [libpq], [libpq-fe.h], [pq])
LADE_OPTIONAL([libmariadb], [MySQL and MariaDB], [libmariadb-dev], [libmariadb],
              [mariadb_version.h], [mariadb])
LADE_OPTIONAL([libmicrohttpd], [The HTTP port], [libmicrohttpd-dev], [libmicrohttpd],
              [microhttpd.h], [microhttpd])
LADE_OPTIONAL([librdkafka], [Routine Load from Kafka], [librdkafka-dev], [rdkafka],
              [librdkafka/rdkafka.h], [rdkafka])
LADE_OPTIONAL([libssh], [SFTP], [libssh-dev], [libssh], [libssh/libssh.h], [ssh])
LADE_OPTIONAL([libs3], [S3 signature version 2], [libs3-dev], [libs3], [libs3.h], [s3])
LADE_OPTIONAL([kerberos], [Kerberos keytabs for HDFS], [libkrb5-dev], [mit-krb5-gssapi],
              [gssapi/gssapi_ext.h], [gssapi_krb5])

AC_ARG_WITH([arrow],
            [AS_HELP_STRING([--with-arrow=FOLDER],
                            [where Apache Arrow is installed, for Parquet, ORC and Delta
                             @<:@default: where scripts/install-arrow puts it@:>@])])
AS_CASE([$with_arrow], [''|yes], [ARROW_PREFIX=${XDG_CACHE_HOME:-$HOME/.cache}/lade/arrow],
        [ARROW_PREFIX=$with_arrow])
AC_SUBST([ARROW_PREFIX])
AM_CONDITIONAL([HAVE_ARROW], [test -f "$ARROW_PREFIX/include/parquet/arrow/reader.h"])
AM_COND_IF([HAVE_ARROW], [verdict="yes, with $ARROW_PREFIX"],
           [AS_CASE([$with_arrow], [no], [verdict="no, as asked"],
                    [''], [verdict="no: it needs scripts/install-arrow"],
                    [AC_MSG_ERROR([Apache Arrow is not in $ARROW_PREFIX])])
            LEFT_OUT="$LEFT_OUT arrow"])
LADE_SUMMARIZE([Parquet, ORC and Delta])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AC_MSG_NOTICE([optional features:$summary])
