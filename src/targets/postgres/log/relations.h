/* Turns the rows of pgoutput's relations into those of the tables that a reader was asked for. */
#ifndef LADE_POSTGRES_RELATIONS_H
#define LADE_POSTGRES_RELATIONS_H
#include "targets/postgres/decode.h"
#include "targets/postgres/log/survey.h"

struct relation_column {
    Oid type;
    int32_t modifier;
    bool is_key; /* among those of the table's traits */
    /* By the latest Relation message. */
    size_t place;
    bool is_in_old_rows;
};

/* A table of the request. It is known by its OID, which another table under its name lacks. */
struct relation {
    Oid id;
    size_t index; /* in the request */
    const struct log_table *table;
    const struct surveyed_table *surveyed;
    struct relation_column *columns; /* one for each that is read */
    size_t width;                    /* of the rows that are sent */
    char gap[256];                   /* why those cannot be used; empty if they can */
    struct text *old_row, *new_row;
};

struct relations {
    struct relation *items; /* by OID */
    size_t count;
    struct decoder *decoders; /* in the order of the request */
    /* The Relation message that came last, if no change has come since. */
    struct {
        Oid id;
        bool is_full;
        struct names keys;
        struct arena arena;
    } latest;
};

bool relations_find(struct schema *schema, const struct log_request *request,
                    const char *publication, struct arena *arena, struct relations *out,
                    struct lade_error *err);
/* NULL for one that was not asked for. */
struct relation *relations_get(const struct relations *self, Oid id);
/* Takes a Relation message. */
void relations_describe(struct relations *self, const struct pgoutput_message *message);
/* Takes an Insert, an Update or a Delete of that relation. The event may be a gap. */
void relations_translate(const struct relations *self, struct relation *relation,
                         const struct pgoutput_message *message, struct log_event *out);
/* After each change, whether it was translated or not. */
static inline void relations_forget_latest(struct relations *self)
{
    self->latest.id = 0;
}

void relations_close(struct relations *self);
#endif
