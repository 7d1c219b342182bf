liblade_a_SOURCES += %D%/log/pgoutput.c %D%/log/pgoutput.h

if WITH_LIBPQ
liblade_a_SOURCES += \
    %D%/array_text.c %D%/array_text.h \
    %D%/catalog.c %D%/driver.c %D%/scan.c %D%/sink.c %D%/tables.c %D%/schema.h \
    %D%/alter.c %D%/truncate.c \
    %D%/custom_types.c %D%/custom_types.h %D%/indexes.c %D%/uncarried.c \
    %D%/conversion.c %D%/conversion.h \
    %D%/copier.c %D%/copier.h \
    %D%/copy_out.c %D%/copy_out.h \
    %D%/decode.c %D%/decode.h \
    %D%/deferred.c \
    %D%/delete.c \
    %D%/effects.c %D%/effects.h \
    %D%/dependents.c %D%/dependents.h \
    %D%/encode.c %D%/encode.h \
    %D%/dial.c %D%/dial.h \
    %D%/informant.c %D%/informant.h \
    %D%/link.c %D%/link.h \
    %D%/log/log.c %D%/log/log.h \
    %D%/log/check.c %D%/log/export.c %D%/log/reader.c %D%/log/versions.c \
    %D%/log/position.c %D%/log/position.h \
    %D%/log/publication.c %D%/log/publication.h \
    %D%/log/relations.c %D%/log/relations.h \
    %D%/log/slot.c %D%/log/slot.h \
    %D%/log/survey.c %D%/log/survey.h \
    %D%/log/walsender.c %D%/log/walsender.h \
    %D%/merge.c %D%/merge_statement.c %D%/self_reference.c %D%/suspects.c %D%/merge.h \
    %D%/native.c \
    %D%/postgres.c %D%/postgres.h \
    %D%/refusal.c %D%/refusal.h \
    %D%/snapshot.c \
    %D%/traits.c %D%/traits.h \
    %D%/rounding.c %D%/rounding.h \
    %D%/text_forms.c %D%/text_forms.h \
    %D%/types.c %D%/types.h
else
liblade_a_SOURCES += %D%/left_out.c
tests_unit_targets_test_CPPFLAGS += -DWITHOUT_LIBPQ
endif
