liblade_a_SOURCES += \
    %D%/binding.c %D%/binding.h \
    %D%/catalog.c %D%/catalog.h \
    %D%/external.c %D%/external.h \
    %D%/functions.c %D%/functions.h \
    %D%/label.c %D%/label.h \
    %D%/planner.c %D%/planner.h \
    %D%/resource.c %D%/resource.h \
    %D%/templates.c %D%/templates.h
