bin_PROGRAMS += lade
lade_SOURCES = \
    %D%/arguments.c %D%/arguments.h \
    %D%/commands.c %D%/commands.h \
    %D%/decisions.c %D%/decisions.h \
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

man1_MANS = %D%/lade.1
CLEANFILES += %D%/lade.1
EXTRA_DIST += %D%/lade.1.in %D%/man.awk

%D%/lade.1: %D%/man.awk %D%/lade.1.in lade$(EXEEXT)
	$(AM_V_GEN)help=`./lade --help` && printf '%s\n' "$$help" | \
	    $(AWK) -v version=$(VERSION) -v docdir='$(docdir)' \
	    -f $(srcdir)/%D%/man.awk - $(srcdir)/%D%/lade.1.in >$@

# Bash finds it by the name of the program.
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = %D%/completion/lade
