# Read after the Makefile of a build that scripts/fuzz has configured.
# A row for each target: NAME.c, and the sources that it needs beyond base, types and codecs.
# Its seeds are the lines of NAME.seeds, with the escapes of printf.
binlog = $(1:%=src/targets/mysql/binlog/%.o)
needs.avro = src/formats/%
needs.binlog_event = $(call binlog,compression event gtids)
needs.binlog_json = $(call binlog,binary_json packed)
needs.binlog_rows = $(call binlog,binary_json compression event gtids packed row_image table_map)
needs.binlog_statement = $(call binlog,lexer statement)
needs.conversion = grammar/%
needs.cron = jobs/cron.o
needs.csv = src/formats/%
needs.fixed = src/formats/%
needs.glob = brokers/glob.o brokers/braces.o
needs.image = src/targets/sqlite/image.o src/targets/sqlite/cell.o src/targets/sql/merge_rules.o
needs.json_nested = src/formats/%
needs.json_path =
needs.mysql = src/server/mysql/packets.o
needs.pgoutput = src/targets/postgres/log/pgoutput.o
needs.sftp = brokers/sftp/packet.o
needs.sql = grammar/%
needs.xlsx = src/formats/%

# An archive of just those, since the whole program would take minutes to build.
.SECONDEXPANSION:
.SECONDARY:
objects_for = $(filter src/base/% src/types/% src/codecs/% $(needs.$1),$(liblade_a_OBJECTS))

fuzz-%.a: $$(call objects_for,$$*)
	$(RM) $@ && $(AR) rcs $@ $^

fuzz-%: $(srcdir)/tests/fuzz/%.c $(srcdir)/tests/fuzz/fuzz.c fuzz-%.a
	$(COMPILE) -fsanitize=fuzzer -o $@ $^ $(AM_LDFLAGS) $(filter-out liblade.a,$(LDADD))

generated: $(BUILT_SOURCES)
