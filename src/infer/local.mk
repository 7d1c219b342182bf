liblade_a_SOURCES += \
    %D%/doubts.c %D%/doubts.h \
    %D%/evidence.c %D%/evidence.h \
    %D%/fit.c %D%/fit.h \
    %D%/folders.c %D%/folders.h \
    %D%/inference.c %D%/inference.h \
    %D%/job.c %D%/job.h \
    %D%/key_times.c %D%/key_times.h \
    %D%/rules.c %D%/rules.h \
    %D%/schemas.c %D%/schemas.h \
    %D%/spellings.c %D%/spellings.h \
    %D%/study.c %D%/study.h \
    %D%/typing.c %D%/typing.h
