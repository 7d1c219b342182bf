liblade_a_SOURCES += \
    %D%/ast.h \
    %D%/build.h %D%/build_expr.c %D%/build_jobs.c %D%/build_statement.c %D%/build_table.c \
    %D%/build_query.c %D%/build_subquery.c %D%/build_type.c \
    %D%/excerpt.c %D%/excerpt.h \
    %D%/lexer.h \
    %D%/literals.c \
    %D%/parser.c %D%/parser.h %D%/parsing.h \
    %D%/print.c %D%/print.h %D%/print_load.c %D%/print_table.c \
    %D%/rewrite.c \
    %D%/rows.c %D%/rows.h \
    %D%/script.c %D%/script.h \
    %D%/syntax_error.c \
    %D%/typing.c %D%/typing.h \
    %D%/unsupported.c \
    %D%/variables.c %D%/variables.h \
    $(GENERATED_GRAMMAR)

# Distributed, so that a release builds without Lemon and re2c.
GENERATED_GRAMMAR = %D%/parse.c %D%/parse.h %D%/lex.c
BUILT_SOURCES += $(GENERATED_GRAMMAR)
MAINTAINERCLEANFILES = $(GENERATED_GRAMMAR)
EXTRA_DIST += $(GRAMMAR_RULES) %D%/lex.re
CLEANFILES += %D%/parse.y

# Lemon cannot include, so these are joined. The tokens come first, as their order matters.
GRAMMAR_RULES = \
    $(srcdir)/%D%/rules/tokens.y \
    $(srcdir)/%D%/rules/words.y \
    $(srcdir)/%D%/rules/types.y \
    $(srcdir)/%D%/rules/expressions.y \
    $(srcdir)/%D%/rules/load.y \
    $(srcdir)/%D%/rules/select.y \
    $(srcdir)/%D%/rules/insert.y \
    $(srcdir)/%D%/rules/create_table.y \
    $(srcdir)/%D%/rules/alter_table.y \
    $(srcdir)/%D%/rules/registry.y \
    $(srcdir)/%D%/rules/catalogs.y \
    $(srcdir)/%D%/rules/show.y \
    $(srcdir)/%D%/rules/history.y \
    $(srcdir)/%D%/rules/jobs.y \
    $(srcdir)/%D%/rules/routine.y \
    $(srcdir)/%D%/rules/users.y \
    $(srcdir)/%D%/rules/probe.y

# On a conflict Lemon fails, but leaves its output behind. It also writes parse.h.
%D%/parse.c: $(GRAMMAR_RULES)
	@$(MKDIR_P) %D% && cat $(GRAMMAR_RULES) >%D%/parse.y
	$(AM_V_GEN)$(LEMON) -q %D%/parse.y || { rm -f $@; exit 1; }
	@touch %D%/parse.h
%D%/parse.h: %D%/parse.c
	@:
%D%/lex.c: %D%/lex.re
	$(AM_V_GEN)$(MKDIR_P) %D% && $(RE2C) -W -Werror --utf8 --no-generation-date -o $@ $(srcdir)/%D%/lex.re
