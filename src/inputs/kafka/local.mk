liblade_a_SOURCES += \
    %D%/continuity.c %D%/continuity.h \
    %D%/fingerprint.c %D%/fingerprint.h \
    %D%/input.c \
    %D%/message_run.c %D%/message_run.h \
    %D%/messages.c %D%/messages.h \
    %D%/offsets.c %D%/offsets.h \
    %D%/routine.c %D%/routine.h \
    %D%/status.c %D%/status.h
