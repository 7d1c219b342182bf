liblade_a_SOURCES += \
    %D%/faults.c %D%/faults.h \
    %D%/fixed_format.c %D%/fixed_format.h \
    %D%/lines.c %D%/lines.h \
    %D%/options.c %D%/options.h \
    %D%/rows.c %D%/rows.h
