"""Seeded text through real loads, against Python's own numbers, calendar, zones and addresses."""

import decimal
import ipaddress
import math
import random
import re
import struct
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import pytest

ROWS = 2000
WIDE = decimal.Context(prec=2000, rounding=decimal.ROUND_HALF_UP)
NUMBER = r" *[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)? *"
ZONES = ["Europe/Oslo", "America/St_Johns", "Australia/Lord_Howe", "Asia/Kathmandu"]


@pytest.fixture(autouse=True)
def wide_decimals():
    with decimal.localcontext(WIDE):
        yield


def check_load(lade, texts, references, zone="UTC"):
    """Loads the texts into a column of each type. A reference gives the printed value, or None,
    and whether digits were lost."""
    names = [f"c{i}" for i in range(len(references))]
    columns = ", ".join(f"{name} {kind}" for name, kind in zip(names, references))
    lade.file("in.csv", "".join(str(n) + f"\t{t}" * len(names) + "\n" for n, t in enumerate(texts)))
    summary = lade.load(
        f"""CREATE TABLE t (n INT, {columns});
        LOAD LABEL l (DATA INFILE("in.csv") INTO TABLE t) PROPERTIES ("timezone" = "{zone}")"""
    )
    altered = 0
    for text, row in zip(texts, lade.rows("SELECT * FROM t ORDER BY n"), strict=True):
        for (kind, reference), got in zip(references.items(), row[1:]):
            wanted, is_rounded = reference(text)
            assert got == wanted, f"{text!r} as {kind}"
            altered += wanted is None or is_rounded
    assert summary["altered_values"] == altered


def digits(rng, most):
    count = rng.randint(0, rng.choice([min(most, 3), min(most, 10), most]))
    return "".join(rng.choices(rng.choice(["0123456789"] * 3 + ["09", "9", "05", "49"]), k=count))


def damage(rng, text, junk):
    """Now and then replaces or adds a character."""
    at = rng.randint(0, len(text))
    damaged = text[:at] + rng.choice(junk) + text[at + rng.randint(0, 1) :]
    return damaged if rng.random() < 0.1 else text


def number_text(rng):
    edge = str(2 ** rng.choice([7, 15, 24, 31, 53, 63, 127]) + rng.randint(-2, 1))
    text = rng.choice(["", "", "-", "+"]) + rng.choice([edge, digits(rng, 42), digits(rng, 20)])
    text += rng.choice(["", "." + digits(rng, 42)])
    text = damage(rng, text, " -+.,x/:٣")
    text += rng.choice([""] * 8 + [f"e{rng.randint(-45, 45)}", f"E{rng.randint(-340, 320):+}"])
    return rng.choice([text] * 9 + [f" {text}  "])


def integer(bits):
    def reference(text):
        if not re.fullmatch(r" *[+-]?[0-9]+(\.[0-9]*)? *", text):
            return None, False
        whole = int(Decimal(text))
        return str(whole) if -(2 ** (bits - 1)) <= whole < 2 ** (
            bits - 1
        ) else None, whole != Decimal(text)

    return reference


def padded(value, precision, scale):
    rounded = value.quantize(Decimal(10) ** -scale)
    return f"{rounded + 0:f}" if abs(rounded) < 10 ** (precision - scale) else None


def fixed(precision, scale):
    def reference(text):
        printed = padded(Decimal(text), precision, scale) if re.fullmatch(NUMBER, text) else None
        return printed, printed and Decimal(printed) != Decimal(text)

    return reference


def double(text):
    real = float(text) if re.fullmatch(NUMBER, text) else math.inf
    return repr(real).removesuffix(".0") if math.isfinite(real) else None, False


def test_numbers(lade):
    rng = random.Random(1)
    kinds = {"TINYINT": 8, "SMALLINT": 16, "INT": 32, "BIGINT": 64, "LARGEINT": 128}
    shapes = [(1, 0), (5, 2), (15, 2), (15, 15), (16, 4), (18, 9), (38, 0), (38, 9), (38, 38)]
    references = {kind: integer(bits) for kind, bits in kinds.items()}
    references |= {f"DECIMAL({p},{s})": fixed(p, s) for p, s in shapes} | {"DOUBLE": double}
    texts = [number_text(rng) for _ in range(ROWS)]
    # SQLite keeps no sign for a zero.
    check_load(lade, [text for text in texts if double(text)[0] != "-0"], references)


def test_every_kind_of_double_prints_as_python_does(lade):
    rng = random.Random(2)
    reals = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(ROWS)]
    reals += [5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, 1e16, 1e15, 1e-4, 1e-5, 1e23]
    check_load(lade, [f"{real:.20e}" for real in reals], {"DOUBLE": double})


def nearest_float(text):
    """Rounded once, which by way of a double it would not be."""
    exact = Fraction(text)
    step = Fraction(2) ** max(math.frexp(exact)[1] - 24, -149)
    return round(exact / step) * step


def test_a_float_is_the_nearest(lade):
    rng = random.Random(3)
    texts = [
        f"{rng.uniform(0, 10 ** rng.randint(0, 9)):.{rng.randint(0, 9)}f}" for _ in range(ROWS)
    ]
    texts += ["1.00000005960464477539062500001", "16777217", "3.4028235e38", "1e-45"]
    lade.file("in.csv", "".join(f"{n}\t{text}\n" for n, text in enumerate(texts)))
    lade.sql('CREATE TABLE t (n INT, f FLOAT); LOAD LABEL l (DATA INFILE("in.csv") INTO TABLE t)')
    rows = lade.rows("SELECT f, CAST(f AS DOUBLE) FROM t ORDER BY n")
    for text, (printed, widened) in zip(texts, rows, strict=True):
        assert nearest_float(text) == nearest_float(printed) == float(widened), text


def time_text(rng):
    """A spelling of a time, and the time, with its digits after the point apart."""
    year = rng.choice([rng.randint(2, 9998), rng.randint(1970, 2069), rng.randint(1970, 2069)])
    time = datetime(year, 1, 1) + timedelta(rng.choice([58, 59, 364, rng.randrange(365)]))
    time += timedelta(seconds=rng.choice([86399, rng.randrange(86400)]))
    short, mark = rng.choice(["", "-"]), rng.choice("--/.")
    century = f"{year % 100:02}" if 1970 <= year <= 2069 and rng.random() < 0.2 else f"{year:04}"
    date = century + time.strftime(rng.choice([f"{mark}%{short}m{mark}%{short}d"] * 3 + ["%m%d"]))
    if rng.random() < 0.2:
        return date, time.replace(hour=0, minute=0, second=0), ""
    fraction = digits(rng, 9)
    text = date + rng.choice(" T") + time.strftime(f"%{short}H:%{short}M:%{short}S")
    suffix = rng.choice([""] * 6 + ["Z", "UTC", "+05:45", "-03:30", *ZONES])
    if suffix:
        offset = datetime.strptime(suffix, "%z").tzinfo if suffix[0] in "Z+-" else None
        time = time.replace(tzinfo=offset or ZoneInfo(suffix))
    return text + "." * bool(fraction) + fraction + suffix, time, fraction


def is_skipped(time):
    return time.tzinfo and time.astimezone(timezone.utc).astimezone(time.tzinfo) != time


@pytest.mark.parametrize("zone", ["UTC", *ZONES[:3]])
def test_times(lade, zone):
    rng = random.Random(zone)
    spellings = (time_text(rng) for _ in range(ROWS))
    times = {text: (time, fraction) for text, time, fraction in spellings if not is_skipped(time)}
    wrong = ["2023-02-29", "1900-02-29", "2024-04-31", "2024-13-01", "0000-00-00", "2024-03", ""]
    wrong += ["09/03/2024", "2024-03-09 24:00:00", "2024-03-09 07:05:60", "2024-03-09 17:05 PM"]

    def temporal(scale):
        def reference(text):
            if text in wrong:
                return None, False
            time, fraction = times[text]
            if time.tzinfo:
                time = time.astimezone(timezone.utc).astimezone(ZoneInfo(zone)).replace(tzinfo=None)
            seconds = Decimal(f"0.{fraction}")
            if scale is None:
                return time.date().isoformat(), bool(seconds or time.time() != datetime.min.time())
            rounded = seconds.quantize(Decimal(10) ** -scale)
            time += timedelta(microseconds=int(rounded * 10**6))
            return (
                time.isoformat(" ", "microseconds")[: 19 + scale + (scale > 0)],
                rounded != seconds,
            )

        return reference

    references = {f"DATETIME({scale})": temporal(scale) for scale in (0, 3, 6)}
    check_load(lade, [*times, *wrong], {"DATE": temporal(None), **references}, zone)


def test_zones_around_their_changes(lade):
    rng = random.Random(5)
    days = [datetime(year, month, 1) for year in (1986, 2024, 2100) for month in (3, 4, 10, 11)]
    hours = [day + timedelta(hours=hour) for day in days for hour in range(0, 31 * 24, 24)]
    walls = [hour + timedelta(minutes=rng.randint(90, 190)) for hour in hours]
    times = [wall.replace(tzinfo=ZoneInfo(zone)) for wall in walls for zone in ZONES]
    times = [time for time in times if not is_skipped(time)]
    values = ", ".join(f"({n}, '{t:%F %T}', '{t.tzinfo}')" for n, t in enumerate(times))
    assert (
        lade.rows(
            f"""CREATE TABLE t (n INT, wall DATETIME, zone STRING); INSERT INTO t VALUES {values};
        SELECT convert_tz(wall, zone, 'UTC'), convert_tz(convert_tz(wall, zone, 'UTC'), 'UTC', zone)
        FROM t ORDER BY n"""
        )
        == [(f"{time.astimezone(timezone.utc):%F %T}", f"{time:%F %T}") for time in times]
    )


def test_addresses(lade):
    def address(kind):
        def reference(text):
            try:
                parsed = kind(text)
            except ValueError:
                return None, False
            return str(parsed), False

        return reference

    rng = random.Random(6)
    texts = [str(ipaddress.IPv4Address(rng.getrandbits(rng.choice([9, 32])))) for _ in range(500)]
    for _ in range(500):
        groups = [rng.choice([0, rng.getrandbits(16)]) for _ in range(8)]
        # Where the first 80 bits are zero, the end may print as an IPv4 address.
        groups[rng.randrange(5)] |= 0x1100
        full = ipaddress.IPv6Address(struct.pack(">8H", *groups))
        texts.append(rng.choice([str(full), full.exploded, str(full).upper()]))
    references = {"IPV4": address(ipaddress.IPv4Address), "IPV6": address(ipaddress.IPv6Address)}
    check_load(lade, [damage(rng, text, ".:09g") for text in texts], references)


def calculate(context, a, symbol, b):
    if symbol in "/%" and not b:
        return None
    exact = {"+": context.add, "-": context.subtract, "*": context.multiply, "/": context.divide}
    return exact[symbol](a, b) if symbol in exact else a % b


def compute(lade, kinds, pairs):
    """For each pair, what the five operators give in a load, and then the comparison."""
    lade.file("in.csv", "".join(f"{n}\t{a}\t{b}\n" for n, (a, b) in enumerate(pairs)))
    a, b = (f"CAST({name} AS {kind})" for name, kind in zip("ab", kinds))
    steps = [f"c{i} = {a} {symbol} {b}" for i, symbol in enumerate("+-*/%")]
    return lade.rows(
        f"""CREATE TABLE t (n INT, {", ".join(f"c{i} STRING" for i in range(5))}, less INT);
        LOAD LABEL l (DATA INFILE("in.csv") INTO TABLE t (n, a, b)
            SET ({", ".join(steps)}, less = {a} * 1 < {b}));
        SELECT c0, c1, c2, c3, c4, less FROM t ORDER BY n"""
    )


def test_text_is_computed_on_38_digits(lade):
    rng = random.Random(7)
    context = decimal.Context(prec=38, rounding=decimal.ROUND_HALF_UP)

    def operand():
        exponent = rng.choice([0, -2, rng.randint(-20, 20), rng.randint(-90, 90)])
        return Decimal(f"{rng.choice('+-')}0{digits(rng, 38)}e{exponent}")

    pairs = [(operand(), operand()) for _ in range(ROWS)]
    for (a, b), row in zip(pairs, compute(lade, ["STRING", "STRING"], pairs), strict=True):
        wanted = [calculate(context, a, symbol, b) for symbol in "+-*/%"]
        assert [cell and Decimal(cell) for cell in row] == [*wanted, a < b], (a, b)


@pytest.mark.parametrize(
    "left, right, scales",
    [
        ((15, 2), (15, 2), [2, 2, 4, 6, 2]),
        ((18, 9), (20, 0), [9, 9, 9, 13, 9]),
        ((38, 9), (38, 9), [9, 9, 9, 9, 9]),
        ((38, 0), (38, 38), [38, 38, 38, 4, 38]),
        ((38, 2), (10, 8), [8, 8, 8, 6, 8]),
    ],
)
def test_decimal_arithmetic(lade, left, right, scales):
    rng = random.Random(8)

    def operand(precision, scale):
        return Decimal(f"{rng.choice('+-')}0{digits(rng, precision)}e-{scale}")

    pairs = [(operand(*left), operand(*right)) for _ in range(ROWS // 2)]
    rows = compute(lade, [f"DECIMAL{left}", f"DECIMAL{right}"], pairs)
    for (a, b), row in zip(pairs, rows, strict=True):
        exact = [calculate(WIDE, a, symbol, b) for symbol in "+-*/%"]
        wanted = [None if v is None else padded(v, 38, scale) for v, scale in zip(exact, scales)]
        if scales[2] < left[1] + right[1]:  # such a product keeps 38 digits past its scale too
            product = decimal.Context(prec=38, rounding=decimal.ROUND_HALF_UP).multiply(a, b)
            assert Decimal(row[2]) == product and len(row[2].partition(".")[2]) >= scales[2]
            wanted[2] = row[2]
        assert list(row[:5]) == wanted, (a, b)
