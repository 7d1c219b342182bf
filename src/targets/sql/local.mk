liblade_a_SOURCES += %D%/driver.h
