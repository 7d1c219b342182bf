liblade_a_SOURCES += %D%/driver.h %D%/records.c %D%/records.h
liblade_a_SOURCES += %D%/dialect.c %D%/dialect.h
