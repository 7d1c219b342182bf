bin_PROGRAMS += lade
lade_SOURCES = \
    %D%/arguments.c %D%/arguments.h \
    %D%/commands.c %D%/commands.h \
    %D%/flags.c %D%/flags.h \
    %D%/main.c \
    %D%/preview.c %D%/preview.h \
    %D%/results.c %D%/results.h \
    %D%/scripts.c %D%/scripts.h \
    %D%/signals.c %D%/signals.h \
    %D%/summary.c %D%/summary.h \
    %D%/terminal.c %D%/terminal.h

if WITH_LIBEDIT
lade_SOURCES += %D%/shell.c
else
lade_SOURCES += %D%/shell_left_out.c
endif
