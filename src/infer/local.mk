liblade_a_SOURCES += \
    %D%/abilities.c %D%/abilities.h \
    %D%/doubts.c %D%/doubts.h \
    %D%/evidence.c %D%/evidence.h \
    %D%/fit.c %D%/fit.h \
    %D%/folders.c %D%/folders.h \
    %D%/heads.c %D%/heads.h \
    %D%/inference.c %D%/inference.h \
    %D%/job.c %D%/job.h \
    %D%/key_times.c %D%/key_times.h \
    %D%/remarks.c %D%/remarks.h \
    %D%/rules.c %D%/rules.h \
    %D%/schemas.c %D%/schemas.h \
    %D%/spellings.c %D%/spellings.h \
    %D%/study.c %D%/study.h \
    %D%/typing.c %D%/typing.h
