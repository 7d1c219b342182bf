"""The two rules of inference: a type loses nothing, and a guess needs evidence."""

import csv
import io
import json
import random
import re
import shlex
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pytest

STYLES = [(".", ""), (".", ","), (",", ""), (",", "."), (".", "'"), (",", "\u202f")]
DATES = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%-m/%-d/%Y", "%d %b %Y"]
DATES += ["%d/%m/%y", "%B %-d, %Y"]
TABLES = 40


def spell(number, style):
    decimal, thousands = style
    return f"{number:,f}".translate(str.maketrans({".": decimal, ",": thousands}))


class Columns:
    """Each method gives a column as pairs of a text and what it means; None where only itself."""

    def __init__(self, rng, rows):
        self.rng, self.rows = rng, range(rows)
        self.style, self.dates = rng.choice(STYLES), rng.choice(DATES)

    def numbers(self, scale):
        most = 10 ** (self.rng.randint(1, 8) + scale)
        values = [Decimal(self.rng.randint(-most // 9, most)).scaleb(-scale) for _ in self.rows]
        return [(spell(value, self.style), value) for value in values]

    def whole(self):
        return self.numbers(0)

    def money(self):
        return self.numbers(2)

    def long_ids(self):
        values = [self.rng.randrange(10**17, 10 ** self.rng.randint(18, 41)) for _ in self.rows]
        return [(str(value), Decimal(value)) for value in values]

    def days(self):
        values = [date(1990, 1, 1) + timedelta(self.rng.randrange(15_000)) for _ in self.rows]
        return [(value.strftime(self.dates), value) for value in values]

    def instants(self):
        zones = [timezone(timedelta(hours=self.rng.randint(-8, 8))) for _ in self.rows]
        values = [
            datetime.fromtimestamp(self.rng.randrange(10**9, 2 * 10**9), z) for z in zones
        ]
        return [(value.isoformat(), value) for value in values]

    def booleans(self):
        values = [self.rng.random() < 0.5 for _ in self.rows]
        return [(self.rng.choice([str.lower, str.upper])(str(value)), value) for value in values]

    def texts(self, make):
        return [(make(self.rng.randint), None) for _ in self.rows]

    def codes(self):
        return [("00420", None)] + self.texts(lambda n: f"{n(0, 99999):05}")[1:]

    def telephones(self):
        return self.texts(lambda n: f"+{n(10**9, 10**10)}")

    def versions(self):
        return self.texts(lambda n: f"{n(1, 12)}.{n(0, 12)}.{n(0, 30)}")

    def addresses(self):
        return self.texts(lambda n: f"{n(10, 223)}.{n(100, 255)}.{n(100, 255)}.{n(100, 255)}")

    def bins(self):
        return self.texts(lambda n: f"{n(1000, 1700)}-{n(1, 9)}-{n(1, 28)}")

    def lists(self):
        """Most are whole numbers, or one has three items: 2,4 in most rows is a number."""
        if len(self.rows) > 2 and self.rng.random() < 0.5:
            return [("2,4", None)] + self.texts(lambda n: str(n(1, 9)))[1:]
        listed = self.texts(lambda n: ",".join(str(n(1, 40)) for _ in range(n(1, 3))))
        return [("2,4,5", None)] + listed[1:]

    def lists_of_codes(self):
        listed = self.texts(lambda n: ",".join(str(n(100, 999)) for _ in range(n(1, 3))))
        return [("101,102,103", None)] + listed[1:]

    def words(self):
        return self.texts(lambda n: ["NA", "no", " padded ", "12E3", "-", "é"][n(0, 5)])

    def gaps(self):
        return [("NA", None)] + self.money()[1:]


KINDS = [name for name in vars(Columns) if name[0] != "_" and name not in ("numbers", "texts")]


def is_value(cell, value):
    if isinstance(value, bool):
        return cell == str(int(value))
    if isinstance(value, Decimal):
        return bool(re.fullmatch(r"-?\d+(\.\d+)?", cell)) and Decimal(cell) == value
    if isinstance(value, datetime):
        return datetime.fromisoformat(cell) == value
    return value is not None and cell == value.isoformat()


def as_csv(rows, separator=","):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator="\n").writerows(rows)
    return out.getvalue()


def load(lade, name, *flags, table="t"):
    done = lade.run("load", name, "--into", f"db.{table}", "--create", "--quiet", *flags)
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.mark.parametrize("part", range(3))
def test_every_cell_comes_back_as_its_value_or_its_text(lade, part):
    typed = meant = 0
    for seed in range(part * TABLES, (part + 1) * TABLES):
        rng = random.Random(seed)
        maker = Columns(rng, rng.choice([2, 3, 8, 40]))
        kinds = rng.sample(KINDS, rng.randint(2, 6))
        columns = [getattr(maker, kind)() for kind in kinds]
        texts = [[text for text, _ in row] for row in zip(*columns)]
        if rng.random() < 0.8:
            name, data = "t.csv", as_csv([kinds, *texts], rng.choice(",;\t|"))
        else:
            name, data = "t.jsonl", "\n".join(json.dumps(dict(zip(kinds, row))) for row in texts)
        said = load(lade, lade.file(name, data), table=f"t{seed}")
        assert said.count("warning:") <= 1, said
        stored = zip(*lade.rows(f"SELECT * FROM t{seed}"))
        for column, cells in zip(columns, stored, strict=True):
            pairs = list(zip(column, cells, strict=True))
            is_text = all(cell == text for (text, _), cell in pairs)
            assert is_text or all(is_value(cell, value) for (_, value), cell in pairs), (seed, data)
            meant += column[0][1] is not None
            typed += column[0][1] is not None and all(is_value(c, v) for (_, v), c in pairs)
    # To keep everything as text would pass too.
    assert typed > meant * 0.6


@pytest.mark.parametrize(
    "data, want",
    [
        ('id,floors\n1,2\n2,"2,4"\n3,3\n', ["2", "2,4", "3"]),
        ('answers,kg\n"1,3",2.125\n"2,4",1.250\n', ["2.125", "1.250"]),
        ("answers;kg\n1,3;2.125\n2,4;1.250\n", ["2.125", "1.250"]),
        ("price;count\n1.204,50;2.125\n7,00;17\n", ["2125", "17"]),
        ('price,lat\n"1.204,50",52.520\n"3,50",48.137\n', ["52.520", "48.137"]),
        ("price;host\n1.204,50;192.168.100.200\n", ["192.168.100.200"]),
        ("price;floors\n1,5;2\n7,25;2,5\n1;3\n", ["2", "2,5", "3"]),
        ('price,kg\n"1.204,50","2,5"\n7,"0,75"\n', ["2.50", "0.75"]),
        ("id;floors\n1;2\n2;2,5\n3;3\n", ["2", "2,5", "3"]),
        ('share,people\n0.5,"1,204"\n0.25,7\n', ["1204", "7"]),
        ('share,rooms\n0.5,"101,204"\n0.25,107\n', ["101,204", "107"]),
        ('id,n\n1,"1,204.50"\n2,1204.50\n', ["1,204.50", "1204.50"]),
        ("point;comma\n2.5;1,5\n", ["1.50"]),
        ("sent,due\n31/01/2026,03/04/2026\n", ["2026-04-03"]),
        ("us,uk\n01/31/2026,31/01/2026\n", ["2026-01-31"]),
        ("us,uk,due\n01/31/2026,31/01/2026,03/04/2026\n", ["03/04/2026"]),
        ("id,bin\n1,1001-2-3\n2,1420-11-4\n", ["1001-2-3", "1420-11-4"]),
    ],
)
def test_a_guess_needs_evidence(lade, data, want):
    load(lade, lade.file("a.csv", data))
    assert [row[-1] for row in lade.rows("SELECT * FROM t")] == want


@pytest.mark.parametrize(
    "keys, kind",
    [
        (["1.1", "1.9", "1.10"], "VARCHAR"),
        (["0", "-0"], "VARCHAR"),
        (["true", "TRUE"], "VARCHAR"),
        (["2026-01-02", "2026-1-2"], "VARCHAR"),
        (["2026-01-02", "2026-01-02 00:00"], "VARCHAR"),
        (["2026-01-02T10:00:00+01:00", "2026-01-02T09:00:00+00:00"], "VARCHAR"),
        (["2025-10-26T02:30:00+02:00", "2025-10-26T02:30:00+01:00"], "TIMESTAMPTZ"),
        (["2026-01-02", "2026-1-3"], "DATE"),
        (["7", "-7"], "BIGINT"),
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_no_two_keys_become_one(lade, name, keys, kind):
    if name == "a.csv":
        data = as_csv([["k", "n"], *([key, 1] for key in keys)])
    else:
        is_bare = re.compile(r"-?[\d.]+").fullmatch
        data = "".join(f'{{"k": {k if is_bare(k) else json.dumps(k)}, "n": 1}}\n' for k in keys)
    said = load(lade, lade.file(name, data), "--key", "k")
    assert lade.rows("DESC t")[0][1].startswith(kind) and ('"k"' in said) == (kind == "VARCHAR")
    assert lade.rows("SELECT count(*) FROM t") == [(str(len(keys)),)]


def test_one_warning_gives_the_whole_way_to_the_other_reading(lade):
    header = ["country", "qty", "Due Day", "it's=x", "seen", "early", "name"]
    rows = [
        ["NA", "NA", "03/04/2026", "2,5", "2026-01-02 10:00", "03.04.26", " Ann "],
        ["NO", "1,204", "05/06/2026", "7", "2026-01-02T10:00:00Z", "25.06.26", "Bo"],
    ]
    said = load(lade, lade.file("a.csv", as_csv([header, *rows])))
    warning, hint = said.splitlines()
    assert "5 columns stay text" in warning and "country" not in said
    assert lade.rows("SELECT * FROM t") == [tuple(row) for row in rows]
    drop, flags = re.search("run: lade (.*) and then the same command with (.*)", hint).groups()
    assert lade.run(*shlex.split(drop)).returncode == 0
    assert load(lade, "a.csv", *shlex.split(flags)) == ""
    assert lade.rows("SELECT * FROM t") == [
        ("NA", None, "2026-04-03", "2.50", "2026-01-02 10:00:00", "2026-04-03", "Ann"),
        ("NO", "1204", "2026-06-05", "7.00", "2026-01-02 10:00:00", "2026-06-25", "Bo"),
    ]


@pytest.mark.parametrize(
    "data, remark",
    [
        ("price;v\n1.204,50;2.125\n7,00;17\n", "parts thousands"),
        ('price,v\n"1,204.50","101,102"\n7,"1,102"\n', "parts thousands"),
        ("pkg,v\n1,1.1\n2,1.10\n", "the same number"),
        ("id;v\n1;1,2\n2;1,10\n", "the same number"),
        ("id,v\n1,inf\n2,1.5\n3,-inf\n", "stays text"),
        ("id,v\n1,NULL\n2,3\n3,#N/A\n4,#DIV/0!\n", "stays text"),
        ("id,v\n1,1.10\n2,2.25\n3,7\n", None),
        ("id,v\n1,1.0\n2,2.25\n", None),
    ],
)
def test_a_reading_that_may_be_wrong_names_its_column(lade, data, remark):
    said = load(lade, lade.file("a.csv", data))
    assert remark in said and '"v"' in said if remark else said == ""


def test_the_warning_stays_short_for_many_columns(lade):
    names = [f"day{n}" for n in range(300)]
    said = load(lade, lade.file("a.csv", as_csv([names, ["03/04/2026"] * 300])))
    warning, hint = said.splitlines()
    assert len(warning) < 500 and "280 more" in warning and hint.count("--property") == 300
