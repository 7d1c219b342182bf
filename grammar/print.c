#include "grammar/print.h"

#include "base/memory.h"
#include "grammar/lexer.h"

/* Loosest first. An operand that binds looser than its place allows gets parentheses. */
enum binding {
    BINDS_OR,
    BINDS_XOR,
    BINDS_AND,
    BINDS_NOT,
    BINDS_TEST,
    BINDS_BIT_OR,
    BINDS_BIT_AND,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_BIT_XOR,
    BINDS_SIGN,
    BINDS_WHOLE,
};

static const struct notation {
    const char *name, *symbol;
    enum binding binding;
    enum { INFIX, PREFIX, SUFFIX, RANGE, LIST } form;
} notations[] = {
    { "or", "OR", BINDS_OR, INFIX },
    { "xor", "XOR", BINDS_XOR, INFIX },
    { "and", "AND", BINDS_AND, INFIX },
    { "not", "NOT ", BINDS_NOT, PREFIX },
    { "=", "=", BINDS_TEST, INFIX },
    { "<=>", "<=>", BINDS_TEST, INFIX },
    { "!=", "!=", BINDS_TEST, INFIX },
    { "<", "<", BINDS_TEST, INFIX },
    { "<=", "<=", BINDS_TEST, INFIX },
    { ">", ">", BINDS_TEST, INFIX },
    { ">=", ">=", BINDS_TEST, INFIX },
    { "like", "LIKE", BINDS_TEST, INFIX },
    { "regexp", "REGEXP", BINDS_TEST, INFIX },
    { "in", "IN", BINDS_TEST, LIST },
    { "between", "BETWEEN", BINDS_TEST, RANGE },
    { "isnull", "IS NULL", BINDS_TEST, SUFFIX },
    { "istrue", "IS TRUE", BINDS_TEST, SUFFIX },
    { "isfalse", "IS FALSE", BINDS_TEST, SUFFIX },
    { "|", "|", BINDS_BIT_OR, INFIX },
    { "&", "&", BINDS_BIT_AND, INFIX },
    { "+", "+", BINDS_SUM, INFIX },
    { "-", "-", BINDS_SUM, INFIX },
    { "*", "*", BINDS_PRODUCT, INFIX },
    { "/", "/", BINDS_PRODUCT, INFIX },
    { "%", "%", BINDS_PRODUCT, INFIX },
    { "div", "DIV", BINDS_PRODUCT, INFIX },
    { "^", "^", BINDS_BIT_XOR, INFIX },
    { "-", "-", BINDS_SIGN, PREFIX },
    { "~", "~", BINDS_SIGN, PREFIX },
};

void print_name(struct buffer *out, const char *name)
{
    buffer_add_quoted(out, text_of(name), '`');
}

void print_names(struct buffer *out, const struct names *names)
{
    buffer_add_char(out, '(');
    for (size_t i = 0; i < names->count; i++) {
        buffer_add_string(out, i ? ", " : "");
        print_name(out, names->items[i]);
    }
    buffer_add_char(out, ')');
}

void print_string(struct buffer *out, struct text string)
{
    static const char bytes[] = "\"\\\n\t\r\b\0\x1A", letters[] = "\"\\ntrb0Z";

    buffer_add_char(out, '"');
    for (size_t i = 0; i < string.length; i++) {
        const char *special = memchr(bytes, string.bytes[i], sizeof bytes - 1);

        if (special)
            buffer_add_char(out, '\\');
        buffer_add_char(out, special ? letters[special - bytes] : string.bytes[i]);
    }
    buffer_add_char(out, '"');
}

void print_properties(struct buffer *out, const struct properties *properties)
{
    buffer_add_char(out, '(');
    for (size_t i = 0; i < properties->count; i++) {
        buffer_add_string(out, i ? ", " : "");
        print_string(out, text_of(properties->items[i].key));
        buffer_add_string(out, " = ");
        print_string(out, text_of(property_shown(&properties->items[i])));
    }
    buffer_add_char(out, ')');
}

/* NULL for what is written as a plain call, or is no call. */
static const struct notation *find_notation(const struct ast_expr *expr)
{
    static const size_t arities[] = { [INFIX] = 2, [PREFIX] = 1, [SUFFIX] = 1, [RANGE] = 3 };
    const size_t count = expr->args.count;

    if (expr->kind != AST_CALL || expr->database || expr->distinct || !count ||
        expr->args.items[0]->kind == AST_STAR)
        return NULL;
    for (const struct notation *it = notations; it < notations + COUNT(notations); it++)
        if (strcmp(it->name, expr->name) == 0 &&
            (it->form == LIST ? count > 1 : count == arities[it->form]))
            return it;
    return NULL;
}

static enum binding binding_of(const struct ast_expr *expr)
{
    const struct notation *notation = find_notation(expr);

    if (expr->kind == AST_NUMBER && text_starts_with(expr->text, TEXT("-")))
        return BINDS_SIGN;
    if (expr->kind == AST_IN_SUBQUERY)
        return BINDS_TEST;
    return notation ? notation->binding : BINDS_WHOLE;
}

static void print_operand(struct buffer *out, const struct ast_expr *expr, enum binding least)
{
    bool encloses = binding_of(expr) < least;

    buffer_add_string(out, encloses ? "(" : "");
    print_expression(out, expr);
    buffer_add_string(out, encloses ? ")" : "");
}

static void print_arguments(struct buffer *out, const struct ast_expr *call, size_t first)
{
    buffer_add_string(out, call->distinct ? "(DISTINCT " : "(");
    for (size_t i = first; i < call->args.count; i++) {
        buffer_add_string(out, i > first ? ", " : "");
        print_expression(out, call->args.items[i]);
    }
    buffer_add_char(out, ')');
}

static void print_operation(struct buffer *out, const struct ast_expr *call,
                            const struct notation *notation)
{
    const struct ast_expr **args = call->args.items;
    const enum binding binding = notation->binding, tighter = binding + 1;

    if (notation->form == PREFIX) {
        buffer_add_string(out, notation->symbol);
        print_operand(out, args[0], binding == BINDS_SIGN ? tighter : binding); /* never "--" */
        return;
    }
    print_operand(out, args[0], binding);
    buffer_printf(out, notation->form == SUFFIX ? " %s" : " %s ", notation->symbol);
    if (notation->form == LIST)
        print_arguments(out, call, 1);
    if (notation->form == INFIX || notation->form == RANGE)
        print_operand(out, args[1], tighter);
    if (notation->form == RANGE) {
        buffer_add_string(out, " AND ");
        print_operand(out, args[2], tighter);
    }
}

void print_word(struct buffer *out, const char *name)
{
    struct lexer lexer = lexer_start(NULL, text_of(name));
    const struct token token = lexer_next(&lexer);
    const int kind = token.kind;
    bool is_whole_word =
        (kind == TK_ID || is_keyword(kind)) && name[0] != '`' && token.text.length == strlen(name);
    bool starts_a_form = kind == TK_CAST || kind == TK_CONVERT || kind == TK_EXTRACT ||
                         kind == TK_INTERVAL || kind == TK_ALL || kind == TK_DIV || kind == TK_MOD;

    if (!is_whole_word || is_reserved(kind) || starts_a_form)
        print_name(out, name);
    else
        buffer_add_string(out, name);
}

static void print_qualifier(struct buffer *out, const char *name)
{
    if (name) {
        print_name(out, name);
        buffer_add_char(out, '.');
    }
}

static void print_call(struct buffer *out, const struct ast_expr *call)
{
    const struct notation *notation = find_notation(call);

    if (notation) {
        print_operation(out, call, notation);
    } else {
        print_qualifier(out, call->database);
        print_word(out, call->name);
        print_arguments(out, call, 0);
    }
}

static void print_case(struct buffer *out, const struct ast_expr *expr)
{
    const size_t first = expr->has_subject, last = expr->args.count - 1;

    buffer_add_string(out, "CASE");
    for (size_t i = 0; i < last + (expr->args.items[last]->kind != AST_NULL); i++) {
        buffer_add_string(out, i < first         ? " "
                               : i == last       ? " ELSE "
                               : (i - first) % 2 ? " THEN "
                                                 : " WHEN ");
        print_expression(out, expr->args.items[i]);
    }
    buffer_add_string(out, " END");
}

void print_expression(struct buffer *out, const struct ast_expr *expr)
{
    switch (expr->kind) {
    case AST_NULL:
    case AST_DEFAULT:
        buffer_add_string(out, expr->kind == AST_NULL ? "NULL" : "DEFAULT");
        break;
    case AST_BOOLEAN:
        buffer_add_string(out, text_is(expr->text, "1") ? "TRUE" : "FALSE");
        break;
    case AST_NUMBER:
        buffer_add(out, expr->text);
        break;
    case AST_STRING:
        print_string(out, expr->text);
        break;
    case AST_COLUMN:
    case AST_STAR:
        print_qualifier(out, expr->database);
        print_qualifier(out, expr->table);
        if (expr->kind == AST_STAR)
            buffer_add_char(out, '*');
        else
            print_name(out, expr->name);
        break;
    case AST_VARIABLE:
    case AST_SUBQUERY:
        buffer_add_string(out, expr->name);
        break;
    case AST_EXISTS:
        buffer_printf(out, "EXISTS %s", expr->name);
        break;
    case AST_IN_SUBQUERY:
        print_operand(out, expr->args.items[0], BINDS_TEST);
        buffer_printf(out, " IN %s", expr->name);
        break;
    case AST_CALL:
        print_call(out, expr);
        break;
    case AST_CAST:
        buffer_add_string(out, "CAST(");
        print_expression(out, expr->args.items[0]);
        buffer_add_string(out, " AS ");
        type_print(out, expr->type);
        buffer_add_char(out, ')');
        break;
    case AST_CASE:
        print_case(out, expr);
        break;
    case AST_INTERVAL:
        buffer_add_string(out, "INTERVAL ");
        print_operand(out, expr->args.items[0], BINDS_SIGN);
        buffer_add_char(out, ' ');
        print_word(out, expr->name);
        break;
    }
}
