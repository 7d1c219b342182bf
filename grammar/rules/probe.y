/* What needs the tables that Lemon keeps to this file. */
%code {
int token_kind_count(void)
{
    return YYNTOKEN;
}

const char *token_kind_name(int kind)
{
    return yyTokenName[kind];
}

int token_kind_of_word(struct text word)
{
    const int initial = word.bytes[0] & ~0x20;

    for (int kind = FIRST_RESERVED; kind < YYNTOKEN; kind++)
        if (yyTokenName[kind][0] == initial && text_is(word, yyTokenName[kind]))
            return kind;
    return TK_ID;
}

struct probe probe_start(const struct parser *parser)
{
    const yyParser *tables = parser->engine;

    return (struct probe){ .engine = tables, .kept = (size_t)(tables->yytos - tables->yystack) + 1 };
}

static YYACTIONTYPE probe_state(const struct probe *probe)
{
    const yyParser *tables = probe->engine;

    return probe->count ? probe->pushed[probe->count - 1] : tables->yystack[probe->kept - 1].stateno;
}

bool probe_advance(struct probe *probe, int kind)
{
    while (probe->count < COUNT(probe->pushed)) {
        YYACTIONTYPE action = yy_find_shift_action((YYCODETYPE)kind, probe_state(probe));

        if (action <= YY_MAX_SHIFTREDUCE) {
            probe->pushed[probe->count++] =
                action > YY_MAX_SHIFT ? action + YY_MIN_REDUCE - YY_MIN_SHIFTREDUCE : action;
            return true;
        }
        if (action < YY_MIN_REDUCE)
            return action == YY_ACCEPT_ACTION;

        size_t rule = action - YY_MIN_REDUCE, popped = (size_t)-yyRuleInfoNRhs[rule];
        size_t own = MIN(popped, probe->count);

        probe->count -= own;
        probe->kept -= popped - own;
        action = yy_find_reduce_action(probe_state(probe), yyRuleInfoLhs[rule]);
        probe->pushed[probe->count++] = action;
    }
    return false;
}
}
