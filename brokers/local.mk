liblade_a_SOURCES += \
    %D%/azure/azure.c %D%/azure/azure.h %D%/azure/call.c %D%/azure/list.c \
    %D%/azure/options.c %D%/azure/sign.c %D%/azure/upload.c \
    %D%/body.c %D%/body.h \
    %D%/braces.c %D%/braces.h \
    %D%/broker.c %D%/broker.h %D%/methods.h \
    %D%/glob.c %D%/glob.h \
    %D%/http/http.c %D%/http/http.h %D%/http/call.c %D%/http/list.c \
    %D%/http/copies.c %D%/http/copies.h \
    %D%/kafka/kafka.h \
    %D%/local.c %D%/local_file.c %D%/local_file.h \
    %D%/local_move.c %D%/local_move.h \
    %D%/objects/objects.h %D%/objects/list.c %D%/objects/move.c \
    %D%/objects/upload.c %D%/objects/upload.h \
    %D%/options.c %D%/options.h \
    %D%/sftp/sftp.c %D%/sftp/sftp.h %D%/sftp/attempt.c %D%/sftp/list.c %D%/sftp/move.c \
    %D%/sftp/options.c %D%/sftp/read.c %D%/sftp/transport.h \
    %D%/sftp/connection.c %D%/sftp/connection.h %D%/sftp/packet.c %D%/sftp/packet.h \
    %D%/put_away.c \
    %D%/spill_buffer.c %D%/spill_buffer.h \
    %D%/url.c %D%/url.h \
    %D%/walk.c %D%/walk.h \
    %D%/hdfs/hdfs.c %D%/hdfs/hdfs.h %D%/hdfs/options.c %D%/hdfs/kerberos.h \
    %D%/s3/s3.c %D%/s3/s3.h %D%/s3/call.c %D%/s3/list.c %D%/s3/options.c %D%/s3/upload.c \
    %D%/s3/credentials.c %D%/s3/credentials.h %D%/s3/profile.c %D%/s3/roles.c \
    %D%/s3/config.c %D%/s3/config.h %D%/s3/sts.c %D%/s3/sign_copy.c \
    %D%/web/attempt.c %D%/web/attempt.h \
    %D%/web/client.c %D%/web/client.h \
    %D%/web/connection.c %D%/web/connection.h \
    %D%/web/document.c %D%/web/document.h %D%/web/document_json.cc \
    %D%/web/download.c %D%/web/download.h \
    %D%/web/post.c %D%/web/post.h \
    %D%/web/read_ahead.c %D%/web/read_ahead.h

if WITH_LIBRDKAFKA
liblade_a_SOURCES += \
    %D%/kafka/client.c %D%/kafka/client.h \
    %D%/kafka/configuration.c %D%/kafka/configuration.h \
    %D%/kafka/failure.c \
    %D%/kafka/lookup.c \
    %D%/kafka/peek.c \
    %D%/kafka/reader.c
else
liblade_a_SOURCES += %D%/kafka/left_out.c
endif

if WITH_KERBEROS
liblade_a_SOURCES += %D%/hdfs/kerberos.c
else
liblade_a_SOURCES += %D%/hdfs/kerberos_left_out.c
endif

if WITH_LIBSSH
liblade_a_SOURCES += %D%/sftp/transport.c %D%/sftp/identity.h %D%/sftp/host_key.c %D%/sftp/login.c
else
liblade_a_SOURCES += %D%/sftp/transport_left_out.c
endif

if WITH_LIBS3
liblade_a_SOURCES += %D%/s3/sign_v2.c
else
liblade_a_SOURCES += %D%/s3/sign_v2_left_out.c
endif

check_PROGRAMS += tests/unit/s3_options_test
tests_unit_s3_options_test_SOURCES = tests/unit/s3_options.c
tests_unit_s3_options_test_LDADD = $(TEST_LIBS)

check_PROGRAMS += tests/unit/azure_options_test
tests_unit_azure_options_test_SOURCES = tests/unit/azure_options.c
tests_unit_azure_options_test_LDADD = $(TEST_LIBS)
