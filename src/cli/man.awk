# Prints the template of the man page, with the text of `lade --help` in place of @HELP@.
# Usage: lade --help | awk -v version=V -v docdir=FOLDER -f man.awk - TEMPLATE

function roff(text) {
    gsub(/-/, "\\-", text)
    gsub(/\\-\\-[a-z\\-]+/, "\\fB&\\fR", text)
    return "\\&" text "\n"
}

# Words in capitals stand for a value.
function term(text) {
    gsub(/-/, "\\-", text)
    gsub(/[A-Z]+/, "\\fI&\\fR", text)
    sub(/^[a-z\\-]*[a-z]/, "\\fB&\\fR", text)
    return text "\n"
}

# The first paragraph is the template's SYNOPSIS.
NR == FNR && (!is_past_synopsis || !NF) {
    is_past_synopsis = is_past_synopsis || !NF
    next
}

# An entry: two blanks, a term, two or more blanks, its meaning.
NR == FNR && /^  [^ ]/ {
    line = substr($0, 3)
    match(line, /  +/)
    help = help ".TP\n" term(substr(line, 1, RSTART - 1)) roff(substr(line, RSTART + RLENGTH))
    next
}

NR == FNR && /^ / {
    sub(/^ +/, "")
    help = help roff($0)
    next
}

# A heading, with a remark in brackets or after its colon.
NR == FNR {
    match($0, / \(|:/)
    remark = substr($0, RSTART)
    help = help ".SH " toupper(substr($0, 1, RSTART - 1)) "\n"
    gsub(/^ \(|^: *|\):$/, "", remark)
    sub(/[^.]$/, "&.", remark)
    if (remark != "")
        help = help roff(toupper(substr(remark, 1, 1)) substr(remark, 2))
    next
}

$0 == "@HELP@" {
    printf "%s", help
    next
}

{
    sub(/@VERSION@/, version)
    sub(/@DOCDIR@/, docdir)
    print
}
