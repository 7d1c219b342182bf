liblade_a_SOURCES += %D%/driver.h %D%/records.c %D%/records.h
