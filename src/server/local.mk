liblade_a_SOURCES += \
    %D%/cookies.c \
    %D%/cookies.h \
    %D%/login.c \
    %D%/mysql/answers.c \
    %D%/mysql/binary.c \
    %D%/mysql/binary.h \
    %D%/mysql/commands.c \
    %D%/mysql/conversation.h \
    %D%/mysql/handshake.c \
    %D%/mysql/mysql.c \
    %D%/mysql/packets.c \
    %D%/mysql/packets.h \
    %D%/mysql/prepared.c \
    %D%/mysql/wire.c \
    %D%/mysql/wire.h \
    %D%/server.c \
    %D%/server.h \
    %D%/serving.h \
    %D%/sockets.c

if WITH_LIBMICROHTTPD
liblade_a_SOURCES += \
    %D%/http/actions.c \
    %D%/http/cluster.c \
    %D%/http/console_files.h \
    %D%/http/exchange.h \
    %D%/http/http.c \
    %D%/http/identity.c \
    %D%/http/metrics.c \
    %D%/http/pages.c \
    %D%/http/query.c \
    %D%/http/rejects.c \
    %D%/http/reply.c \
    %D%/http/routes.c \
    %D%/http/routes.h \
    %D%/http/stream_load.c \
    %D%/http/views.c
nodist_liblade_a_SOURCES += %D%/http/console_files.c
else
liblade_a_SOURCES += %D%/http/left_out.c
endif

EXTRA_DIST += $(CONSOLE_FILES)
CLEANFILES += %D%/http/console_files.c

%D%/http/console_files.c: $(CONSOLE_FILES) %D%/console/local.mk scripts/embed-files
	$(AM_V_GEN)$(MKDIR_P) %D%/http && \
	    $(srcdir)/scripts/embed-files $(srcdir) $(CONSOLE_FILES) >$@.tmp && mv $@.tmp $@

check_PROGRAMS += tests/unit/cookies_test
tests_unit_cookies_test_SOURCES = tests/unit/cookies.c
tests_unit_cookies_test_LDADD = $(TEST_LIBS)
