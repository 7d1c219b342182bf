WARNINGS = -Wall -Wextra -Wconversion -Wsign-conversion -Wshadow -Wcast-qual -Wformat=2 -Wvla \
    -Wundef -Wwrite-strings $(WERROR)
AM_CPPFLAGS = -include config.h -I$(srcdir) -I$(srcdir)/src $(LIBRARIES_CFLAGS) $(CUNIT_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes
AM_CXXFLAGS = -std=gnu++17 -pthread $(WARNINGS)
AM_LDFLAGS = -pthread -Wl,--as-needed
LDADD = liblade.a $(LIBRARIES_LIBS) -lcctz -lstdc++ -lm -ldl

ARFLAGS = cr

noinst_LIBRARIES = liblade.a
liblade_a_SOURCES =
nodist_liblade_a_SOURCES =
bin_PROGRAMS =
check_PROGRAMS =
TESTS = $(check_PROGRAMS)
BUILT_SOURCES =
CLEANFILES =
MANUAL = README.md doc examples
EXTRA_DIST = $(MANUAL) bench debian scripts pyproject.toml

# In the order of doc/architecture.md.
include src/base/local.mk
include src/types/local.mk
include src/types/json/local.mk
include grammar/local.mk
include src/expr/local.mk
include brokers/local.mk
include src/codecs/local.mk
include src/formats/local.mk
include src/formats/arrow/local.mk
include src/formats/avro/local.mk
include src/formats/fixed/local.mk
include src/formats/json/local.mk
include src/formats/write/local.mk
include src/targets/local.mk
include src/targets/sql/local.mk
include src/targets/postgres/local.mk
include src/targets/mysql/local.mk
include src/targets/delta/local.mk
include src/home/local.mk
include src/catalog/local.mk
include src/catalog/table/local.mk
include src/feed/local.mk
include src/query/plan/local.mk
include src/query/local.mk
include src/plan/local.mk
include src/pipeline/local.mk
include src/infer/local.mk
include src/ddl/local.mk
include src/load/local.mk
include src/inputs/files/local.mk
include src/inputs/insert/local.mk
include src/inputs/push/local.mk
include src/inputs/kafka/local.mk
include src/inputs/sync/local.mk
include src/inputs/changes/local.mk
include jobs/local.mk
include jobs/spark/local.mk
include jobs/streaming/local.mk
include src/session/local.mk
include src/session/scheduled/local.mk
include src/session/apply/local.mk
include src/session/console/local.mk
include src/session/show/local.mk
include src/session/streaming/local.mk
include src/server/console/local.mk
include src/server/local.mk
include src/cli/local.mk
include tests/local.mk

# Laid out as in the source, so that the links between the pages hold.
install-data-local:
	(cd $(srcdir) && find $(MANUAL) -type f ! -name '*.so') | while read -r file; do \
	    $(MKDIR_P) "$(DESTDIR)$(docdir)/`dirname "$$file"`" && \
	    $(INSTALL_DATA) "$(srcdir)/$$file" "$(DESTDIR)$(docdir)/$$file" || exit; \
	done

uninstall-local:
	for name in $(MANUAL); do rm -rf "$(DESTDIR)$(docdir)/$$name"; done

installcheck-local:
	$(srcdir)/scripts/check-installed '$(DESTDIR)$(prefix)' $(LEFT_OUT)

# Whole folders are distributed, and running what is in them leaves things behind.
dist-hook:
	chmod -R u+w $(distdir)
	find $(distdir) \( -name __pycache__ -o -name '*.so' \) -prune -exec rm -r {} +
