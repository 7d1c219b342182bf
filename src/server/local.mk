liblade_a_SOURCES += \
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
    %D%/http/chart.c \
    %D%/http/cluster.c \
    %D%/http/exchange.h \
    %D%/http/http.c \
    %D%/http/metrics.c \
    %D%/http/page.c \
    %D%/http/query.c \
    %D%/http/reply.c \
    %D%/http/routes.c \
    %D%/http/routes.h \
    %D%/http/stream_load.c
else
liblade_a_SOURCES += %D%/http/left_out.c
endif
