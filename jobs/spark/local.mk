liblade_a_SOURCES += \
    %D%/gather.c %D%/gather.h \
    %D%/messages.c %D%/messages.h \
    %D%/spark.c %D%/spark.h \
    %D%/submit.c %D%/submit.h \
    %D%/task.c \
    %D%/tasks.c %D%/tasks.h
BUILT_SOURCES += %D%/driver.inc
CLEANFILES += %D%/driver.inc
EXTRA_DIST += %D%/driver.py

%D%/submit.$(OBJEXT): %D%/driver.inc
# As a C string.
%D%/driver.inc: %D%/driver.py
	$(AM_V_GEN)$(MKDIR_P) %D% && sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' $(srcdir)/%D%/driver.py >$@
