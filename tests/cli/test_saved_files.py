"""One table, saved in many ways. Each gives the same rows, or a message that names the cause."""

import csv
import io
import json
import re
from datetime import date
from decimal import Decimal

import pytest

TABLE = (
    "CREATE TABLE t (order_id INT, customer STRING, zip STRING, amount DECIMAL(10,2), placed DATE)"
)
NAMES = ["order_id", "customer", "zip", "amount", "placed"]
ROWS = [
    ("1", "Zoë Marsh", "00420", "1204.50", "2026-01-31"),
    ("2", 'Oak, Ash; "Co"', "10115", "-7.25", "2026-02-03"),
    ("3", "Iver", "75001", None, None),
]


def cells(dates="%Y-%m-%d", decimal=".", thousands="", rows=ROWS):
    marks = str.maketrans({".": decimal, ",": thousands})
    return [
        [
            *row[:3],
            row[3] and f"{Decimal(row[3]):,}".translate(marks),
            row[4] and date.fromisoformat(row[4]).strftime(dates),
        ]
        for row in rows
    ]


def as_csv(names=NAMES, step=1, delimiter=",", end="\n", quoting=csv.QUOTE_MINIMAL, **spelling):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, lineterminator=end, quoting=quoting)
    writer.writerows(row[::step] for row in [names, *cells(**spelling)])
    return out.getvalue()


def objects(names=NAMES, **spelling):
    return [dict(zip(names, [int(row[0]), *row[1:]])) for row in cells(**spelling)]


def as_lines(**how):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in objects(**how))


CSV, LINES = as_csv(), as_lines()
HEADER, *BODY = CSV.splitlines(keepends=True)
WORDS = ["Order ID", " CUSTOMER ", "Zip", "Amount", "Placed"]

SAME = {
    "clean.csv": CSV,
    "semicolons.csv": as_csv(delimiter=";"),
    "tabs.tsv": as_csv(delimiter="\t"),
    "bars.txt": as_csv(delimiter="|"),
    "all quoted.csv": as_csv(quoting=csv.QUOTE_ALL),
    "spaces after commas.csv": CSV.replace(",", ", ").replace(",  ", ", "),
    "comma ends each line.csv": as_csv(end=",\n"),
    "crlf and a mark.csv": "\ufeff" + as_csv(end="\r\n"),
    "cr.csv": as_csv(end="\r"),
    "mixed line ends.csv": CSV.replace("\n", "\r", 1).replace("\n", "\r\n", 1).rstrip(),
    "header in words.csv": as_csv(WORDS),
    "other order.csv": as_csv(step=-1),
    "title.csv": 'Orders, "first quarter\n\n' + CSV,
    "padded title.csv": "Orders,,,,\n,,,,\nWho,,,What,\n" + CSV,
    "comments.csv": "sep=;\n# Exported: 2026-03-01\n" + as_csv(delimiter=";"),
    "empty rows.csv": HEADER + '\n,,,,\n  \n"","",""\n'.join(BODY) + ",,\n\n",
    "day first.csv": as_csv(dates="%d/%m/%Y"),
    "month first.csv": as_csv(dates="%-m/%-d/%Y"),
    "year first.csv": as_csv(dates="%Y/%m/%d"),
    "month names.csv": as_csv(dates="%B %-d, %Y"),
    "short month names.csv": as_csv(dates="%d-%b-%Y"),
    "thousands.csv": as_csv(thousands=","),
    "german.csv": as_csv(delimiter=";", dates="%d.%m.%Y", decimal=",", thousands="."),
    "french.csv": as_csv(delimiter=";", decimal=",", thousands="\u202f"),
    "swiss.csv": as_csv(delimiter=";", thousands="'"),
    "exponent.csv": CSV.replace("1204.50", "1.2045E+3"),
    "clean.jsonl": LINES,
    "numbers.jsonl": LINES.replace('"1204.50"', "1204.5").replace('"-7.25"', "-725e-2"),
    "crlf and a mark.jsonl": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "absent keys.jsonl": LINES.replace(', "amount": null', ""),
    "keys in words.jsonl": as_lines(names=WORDS),
    "day first.jsonl": as_lines(dates="%d.%m.%Y"),
    "month names.jsonl": as_lines(dates="%d %b %Y"),
    "array.json": json.dumps(objects(), indent=2, sort_keys=True),
    "array with a last comma.json": json.dumps(objects())[:-1] + ",]",
}

# A table's types tell how these read. For a new one, they stay as they are written.
SAME_FOR_A_TABLE = {
    "spaces around a value.csv": (CSV.replace("Iver", " Iver "), "customer", " Iver "),
    "decimal comma.csv": (as_csv(decimal=","), "amount", "1204,50"),
}

# The message names the property, and with it the rows are the same.
SETTLED = {
    "cp1252.csv": (CSV.encode("cp1252"), "encoding=windows-1252"),
    "utf-16.csv": (CSV.encode("utf-16"), "encoding=UTF-16"),
    "utf-16 without a mark.csv": (CSV.encode("utf-16-be"), "encoding=UTF-16BE"),
    "short years.csv": (as_csv(dates="%d/%m/%y"), "date_format=%d/%m/%y"),
    "short years and month names.csv": (as_csv(dates="%d-%b-%y"), "date_format=%d-%b-%y"),
    "null words.csv": (CSV.replace(",,\n", ",NULL,NULL\n"), "null_format=NULL"),
    "totals.csv": (CSV + "Total,,,1197.25,\n", "skip_footer=1"),
    "cp1252.jsonl": (LINES.encode("cp1252"), "encoding=windows-1252"),
    "utf-16.jsonl": (LINES.encode("utf-16"), "encoding=UTF-16"),
    "short years.jsonl": (as_lines(dates="%m/%d/%y"), "date_format=%m/%d/%y"),
    "envelope.json": (json.dumps({"count": 3, "orders": objects()}), "json_root=$.orders"),
}

TWO_WAYS = {
    "days or months.csv": (as_csv(dates="%d/%m/%Y", rows=ROWS[1:]), "date_format"),
    "days or months.jsonl": (as_lines(dates="%d/%m/%Y", rows=ROWS[1:]), "date_format"),
    "comma.csv": (CSV.replace("1204.50", '"1,204"').replace("-7.25", "7"), "_separator"),
    "point.csv": (CSV.replace("1204.50", "1.200").replace("-7.25", "7"), "_separator"),
    "point and semicolons.csv": (
        as_csv(delimiter=";").replace("1204.50", "1.204").replace("-7.25", "7"),
        "_separator",
    ),
    "point.jsonl": (LINES.replace("1204.50", "1.200").replace("-7.25", "7"), '"1.200"'),
}

# A table refuses these, and a new one keeps them as text, with a warning.
NO_NUMBERS = {
    "currency.csv": (CSV.replace("1204.50", "$1204.50"), "$1204.50"),
    "brackets.csv": (CSV.replace("-7.25", "(7.25)"), "(7.25)"),
    "typeset minus.csv": (CSV.replace("-7.25", "\u22127.25"), "\u22127.25"),
    "decimal comma.jsonl": (as_lines(decimal=","), "1204,50"),
}


@pytest.fixture(params=["new table", "old table"])
def load(request, lade):
    flags = ["--create"] if request.param == "new table" else lade.sql(TABLE)

    def run(name, data, *more):
        return lade.run("load", lade.file(name, data), "--into", "db.t", *flags, *more)

    run.creates = bool(flags)
    return run


def stored(lade):
    return lade.rows(f"SELECT {', '.join(NAMES)} FROM t")


@pytest.mark.parametrize("name", SAME)
def test_it_gives_the_same_rows(lade, load, name):
    done = load(name, SAME[name])
    assert done.returncode == 0, done.stderr
    assert stored(lade) == ROWS


@pytest.mark.parametrize("name", SAME_FOR_A_TABLE)
def test_it_gives_the_same_rows_or_its_text(lade, load, name):
    data, column, text = SAME_FOR_A_TABLE[name]
    assert load(name, data).returncode == 0
    assert (text,) in lade.rows(f"SELECT {column} FROM t") if load.creates else stored(lade) == ROWS


@pytest.mark.parametrize("name", SETTLED)
def test_a_property_settles_it(lade, load, name):
    data, setting = SETTLED[name]
    done = load(name, data)
    assert re.search(f"--property '?{setting.split('=')[0]}[.=]", done.stderr), done.stderr
    if done.returncode == 0:
        assert load.creates and "DROP TABLE db.t" in done.stderr
        lade.sql("DROP TABLE t")
    done = load(name, data, "--property", setting)
    assert done.returncode == 0, done.stderr
    assert stored(lade) == ROWS


def test_short_rows_are_padded_for_a_new_table_or_on_request(lade, load):
    data = CSV.replace(",,\n", "\n")
    done = load("a.csv", data)
    if load.creates:
        assert '"amount", "placed"' in done.stderr
    else:
        assert done.returncode == 1 and "--property pad_short_rows=true" in done.stderr
        load("a.csv", data, "--property", "pad_short_rows=true")
    assert stored(lade) == ROWS


@pytest.mark.parametrize("name", TWO_WAYS)
def test_what_reads_two_ways_is_not_guessed(lade, load, name):
    data, cause = TWO_WAYS[name]
    done = load(name, data)
    assert (done.returncode == 0) == load.creates and cause in done.stderr, done.stderr
    if load.creates:
        column = "placed" if "days" in name else "amount"
        assert f'1 column stays text: "{column}"' in done.stderr
        assert all(text in data for (text,) in lade.rows(f"SELECT {column} FROM t") if text)
    else:
        assert lade.rows("SELECT * FROM t") == []


@pytest.mark.parametrize("name", NO_NUMBERS)
def test_what_is_no_number_is_named(lade, load, name):
    data, value = NO_NUMBERS[name]
    done = load(name, data)
    assert (done.returncode == 0) == load.creates and f'"{value}"' in done.stderr
    assert ((value,) in lade.rows("SELECT amount FROM t")) == load.creates
