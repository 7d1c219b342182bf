/* What the values of one column show about its type and its spelling. */
#ifndef LADE_EVIDENCE_H
#define LADE_EVIDENCE_H
#include "feed/feed.h"
#include "formats/column_properties.h"
#include "types/json/json.h"

#define MOST_DATE_SPELLINGS 12

/* The ways to write dates that are tried. The first needs no format, and the others read it too. */
struct date_spellings {
    const struct spelling *items[MOST_DATE_SPELLINGS];
    size_t count;
};

struct example {
    struct text value; /* `bytes` is NULL while there is none */
    const struct input *input;
    uint64_t line;
};

/* How many values are of some kind, and the first of them. */
struct sighting {
    uint64_t count;
    struct example first;
};

enum value_kind {
    SEEN_ANY,
    SEEN_PADDED, /* with a space at one end */
    SEEN_NUL,    /* with that byte in it */
    SEEN_BOOLEAN,
    SEEN_NESTED,
    SEEN_QUOTED,     /* a JSON string */
    SEEN_EXCEL_TEXT, /* ="007", which counts on as its text */
    SEEN_NUMBER,
    SEEN_CODE,   /* digits that a number would not keep, as in 00420 or +4712345678 */
    SEEN_MARKED, /* a number with more than digits and a sign */
    SEEN_EXPONENT,
    SEEN_BARE_EXPONENT, /* a JSON number like 12E3, which as text would be a code */
    SEEN_LARGEST,       /* its example has the most digits before the decimal mark */
    SEEN_FINEST,        /* and this one after it */
    SEEN_BEYOND_BIGINT,
    SEEN_BEYOND_DOUBLE,
    SEEN_TWO_SPELLINGS,  /* a number that could be written otherwise, as 1.1 is 1.10 */
    SEEN_UNGROUPED,      /* 1204, without a thousands mark */
    SEEN_SHORT_LEAD,     /* 1,204 but not 101,204 */
    SEEN_MILLIONS,       /* 1,204,500 */
    SEEN_ADDRESS,        /* 192.168.100.200 */
    SEEN_DOUBTFUL_POINT, /* 1.204 */
    SEEN_ROUND_THOUSAND, /* 1.200 */
    SEEN_DAY_NUMBER,     /* as a spreadsheet counts the days of this century */
    SEEN_DATE,
    SEEN_LOCAL_DATE, /* one that needs a format */
    SEEN_SHORT_YEAR,
    SEEN_UNLIKELY_DATE,  /* not as ISO has it, and with a far year or in the shape of a version */
    SEEN_DATE_LIKE_CODE, /* such a one that is no placeholder, as 31.12.9999 is */
    SEEN_TIME,
    SEEN_ZONE,
    SEEN_NULL_WORD,
    SEEN_DECORATED, /* a number with a currency, a unit or an accountant's minus */
    SEEN_OTHER,     /* neither a number nor a date */
    SEEN_WORD,      /* nor a boolean, nor a word for NULL */
    VALUE_KINDS,
};

struct digits {
    int whole, scale;
    int unpadded_scale; /* without zeros at the end */
};

struct read_times {
    struct read_time {
        int64_t time;
        struct text text;
    } * items;
    size_t count;
};

/* It starts zeroed. */
struct evidence {
    struct sighting seen[VALUE_KINDS];
    size_t longest;
    unsigned failed_styles, failed_dates; /* bits for number_styles and for the date spellings */
    struct digits digits[2];              /* the most, with a decimal point and with a comma */
    /* Likewise, a bit for each count of decimals: of any value, and of those that end in 0. */
    uint64_t scales[2], padded_scales[2];
    unsigned date_forms; /* a bit for each spelling that the dates have */
    int time_scale;
    struct null_words null_words; /* each once */
};

/* Where a value is looked at. */
struct witness {
    const struct date_spellings *dates;
    struct arena *arena;
    const struct input *input;
    uint64_t line;
    struct read_times *times; /* optional: gets each date and time */
};

/* Only `stated`, if that has a format. */
struct date_spellings date_spellings_list(const struct spelling *stated, struct arena *arena);

/* The examples borrow the text. */
void evidence_add_text(struct evidence *evidence, const struct witness *witness, struct text text);
void evidence_add_json(struct evidence *evidence, const struct witness *witness, struct text json);
/* `more` is of later rows. Its examples are copied. */
void evidence_merge(struct evidence *evidence, const struct evidence *more, struct arena *arena);

static inline uint64_t evidence_count(const struct evidence *evidence, enum value_kind kind)
{
    return evidence->seen[kind].count;
}

/* Whether there are values, and all are of that kind. */
static inline bool evidence_is_all(const struct evidence *evidence, enum value_kind kind)
{
    return evidence->seen[kind].count &&
           evidence->seen[kind].count == evidence->seen[SEEN_ANY].count;
}
#endif
