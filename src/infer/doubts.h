/*
 * What the user is told of a column that may be more than text. A new column gets a note and an
 * offer of the other reading. One that exists cannot fall back to text, so its doubt is a question.
 */
#ifndef LADE_INFER_DOUBTS_H
#define LADE_INFER_DOUBTS_H
#include "infer/inference.h"

/* `style` is the likelier of number_styles. */
void doubt_numbers(struct inference *inference, struct inferred_column *column, unsigned style,
                   bool has_rival);
/* Either format may be NULL. */
void doubt_dates(struct inference *inference, struct inferred_column *column, const char *format,
                 const char *rival);
void doubt_zones(struct inference *inference, struct inferred_column *column);
void doubt_null_words(struct inference *inference, struct inferred_column *column);
void doubt_key(struct inference *inference, struct inferred_column *column, struct text value);
/* Notes the first value of that kind, with its line and the remark. */
void column_note(const struct inference *inference, struct inferred_column *column,
                 enum value_kind example, const char *remark, bool is_doubtful);

/* Only the offers of the doubts above. */
void offer_zone(struct inference *inference);
void offer_null_words(struct inference *inference, const struct inferred_column *column);
#endif
