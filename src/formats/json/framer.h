/*
 * Cuts JSON into records, each to become a row or a reject. It goes by brackets and line breaks,
 * and leaves the parsing for later, when no other thread is waiting.
 *
 * It moves in steps. A step looks a bounded way ahead, and is put off if the text ends before it is
 * sure, so that the records do not depend on where chunks end.
 */
#ifndef LADE_JSON_FRAMER_H
#define LADE_JSON_FRAMER_H
#include "formats/json/options.h"
#include "types/json/scan.h"

enum record_kind {
    RECORD_DOCUMENT,   /* if it is broken, that costs only itself */
    RECORD_ELEMENT,    /* of an outer array, whose fate it shares */
    RECORD_UNDER_ROOT, /* the same, in the array that json_root has led to */
    RECORD_EMPTY_ARRAY,
    RECORD_WITHOUT_ROOT,
};

struct json_record {
    struct text raw;
    uint32_t line_breaks; /* before it in the text */
    enum record_kind kind;
};

/*
 * A holder is a document that is opened to get at its rows: an outer array, or an object with the
 * outer array at json_root.
 */
enum place {
    BETWEEN_DOCUMENTS,
    BEFORE_ELEMENT,
    AFTER_ELEMENT,
    BEFORE_MEMBER,
    AFTER_MEMBER,
    AFTER_HOLDER,
};

/* All that one chunk tells the next. Zeroed, it is the start of the input. */
union framer_mode {
    uint64_t bits;
    struct {
        uint8_t place;     /* enum place */
        bool follows_line; /* the document before took one line */
        bool has_records;  /* the holder has yielded one */
        bool is_past_root; /* of two equal keys, the first has been seen */
        uint32_t depth;    /* how many objects are open on the way to the root */
    };
};

struct framer {
    const struct json_options *options;
    const struct cancel *cancel;
    struct text text;
    bool is_last; /* no text follows */
    union framer_mode mode;
    size_t at;
    uint32_t line_breaks; /* before `at` */
    struct {
        struct json_record *items;
        size_t count, capacity;
    } records;
    /* While it hands out the array at a json_root that has an index; else `json` is zeroed. */
    struct json_cursor elements;
    size_t document_end;
    bool is_paused;  /* it has as many records as it may hold, and there may be more */
    bool has_failed; /* then the error, which has no place yet, is about the byte at `at` */
    struct lade_error error;
};

/* Takes steps until it must pause or stop, and forgets any earlier text. Free `records.items`. */
void framer_run(struct framer *framer, struct text text, bool is_last, union framer_mode mode);
/* Goes on after a pause, and forgets the records before it. */
void framer_resume(struct framer *framer);
/* Fails if an element in the text is not valid, in a way that spoils its whole array. */
bool framer_vet_element(struct framer *framer, struct text element);
/* Vets the records from `first` on. */
bool framer_vet_records(struct framer *framer, size_t first);
#endif
