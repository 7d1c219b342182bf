bin_PROGRAMS += lade
lade_SOURCES = \
    %D%/arguments.c %D%/arguments.h \
    %D%/main.c \
    %D%/results.c %D%/results.h \
    %D%/scripts.c %D%/scripts.h \
    %D%/summary.c %D%/summary.h \
    %D%/terminal.c %D%/terminal.h
