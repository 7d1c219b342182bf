/*
 * The parser needs four bytes for each token, which may be four times the text. So a long array or
 * object is given to it in pieces, and only the punctuation between those is checked here.
 */
#include "base/limits.h"
#include "types/json/parser.h"
#include "types/json/scan.h"

#define LONGEST_PIECE (16 * KiB)

struct walk {
    struct text text;
    size_t at;
    struct json_outline *outline;
};

static bool take_value(struct walk *walk, unsigned depth);

static bool refuse(struct walk *walk, enum json_flaw flaw)
{
    walk->outline->flaw = walk->at < walk->text.length ? flaw : JSON_UNCLOSED;
    walk->outline->offset = walk->at;
    return false;
}

static bool comes_next(struct walk *walk, char c)
{
    walk->at = json_skip_blanks(walk->text, walk->at);
    return walk->at < walk->text.length && walk->text.bytes[walk->at] == c;
}

static bool accept(struct walk *walk, char c)
{
    bool is_there = comes_next(walk, c);

    walk->at += is_there;
    return is_there;
}

static bool take_key(struct walk *walk, unsigned depth)
{
    if (!comes_next(walk, '"'))
        return refuse(walk, JSON_BAD_PUNCTUATION);
    return take_value(walk, depth) && (accept(walk, ':') || refuse(walk, JSON_BAD_PUNCTUATION));
}

static bool take_members(struct walk *walk, unsigned depth)
{
    if (depth == MAX_NESTING)
        return refuse(walk, JSON_TOO_DEEP);

    char closer = walk->text.bytes[walk->at++] == '{' ? '}' : ']';

    if (accept(walk, closer))
        return true;
    do {
        if ((closer == '}' && !take_key(walk, depth + 1)) || !take_value(walk, depth + 1))
            return false;
    } while (accept(walk, ','));
    return accept(walk, closer) || refuse(walk, JSON_BAD_PUNCTUATION);
}

static bool take_value(struct walk *walk, unsigned depth)
{
    walk->at = json_skip_blanks(walk->text, walk->at);

    struct text piece = text_slice(walk->text, walk->at, walk->text.length);

    if (!piece.length)
        return refuse(walk, JSON_UNCLOSED);

    bool has_members = json_is_opener(piece.bytes[0]);
    struct json_extent extent = json_measure(
        text_slice(piece, 0, has_members ? MIN(piece.length, LONGEST_PIECE) : piece.length));

    piece.length = extent.length;
    if (has_members && extent.ending != JSON_CLOSED)
        return take_members(walk, depth);
    if (!has_members && piece.bytes[0] != '"') {
        if (!json_is_bare_value(piece))
            return refuse(walk, JSON_BAD_VALUE);
    } else if (!json_parse_at_once(piece, depth, walk->outline)) {
        walk->outline->offset += walk->at;
        return false;
    }
    walk->at += piece.length;
    return true;
}

bool json_parse_in_pieces(struct text text, struct json_outline *outline)
{
    struct walk walk = { text, 0, outline };
    bool valid = take_value(&walk, 0);

    outline->count = 0;
    outline->has_escapes = true;
    walk.at = json_skip_blanks(text, walk.at);
    return valid && (walk.at == text.length || refuse(&walk, JSON_TRAILING));
}
