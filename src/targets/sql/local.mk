liblade_a_SOURCES += %D%/driver.h %D%/records.c %D%/records.h
liblade_a_SOURCES += %D%/dialect.c %D%/dialect.h
liblade_a_SOURCES += \
    %D%/bisect.c %D%/bisect.h \
    %D%/digits.c %D%/digits.h \
    %D%/held_rows.c %D%/held_rows.h \
    %D%/merge.c %D%/merge.h \
    %D%/merge_rules.c %D%/merge_rules.h \
    %D%/merge_text.c %D%/merge_text.h
