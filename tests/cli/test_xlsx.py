"""Workbooks: the values of their cells, the shapes of their sheets, and their faults."""

import gzip
import io
import random
import subprocess
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import pytest
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from servers import pairs
from workbooks import book_of, column_of, parts_of, saved, text_cell, workbook, zipped

ORDERS = "CREATE TABLE IF NOT EXISTS t (id INT, name STRING, price DECIMAL(9,2), day DATE);"
HEADER = ["ID", "Name", "Price", "Day"]
ROWS = [[1, "a, b", 1.5, date(2026, 1, 31)], [2, None, None, None], [3, 'say "x"\n', 7, None]]
LOADED = [("1", "a, b", "1.50", "2026-01-31"), ("2", None, None, None)]
LOADED += [("3", 'say "x"\n', "7.00", None)]


def load(path="a.xlsx", options={}, table=ORDERS, **properties):
    data = f"PROPERTIES ({pairs(properties)})" if properties else ""
    whole = f"PROPERTIES ({pairs(options)})" if options else ""
    label = f"l{random.getrandbits(60)}"
    return f"""DROP TABLE IF EXISTS t; {table}
        LOAD LABEL {label} (DATA INFILE ("{path}") INTO TABLE t {data}) {whole}"""


def read(lade, content, **arguments):
    lade.file("a.xlsx", content)
    return lade.rows(f"{load(**arguments)}; SELECT * FROM t")


def values(lade, content, kind="STRING", **arguments):
    table = f"CREATE TABLE t (n INT, v {kind});"
    return [value for _, value in read(lade, content, table=table, **arguments)]


def refused(lade, content, **arguments):
    lade.file("a.xlsx", content)
    message = lade.refused(load(**arguments))
    assert lade.rows("SELECT count(*) FROM t") == [("0",)]
    return message


def test_numbers_are_plain_and_fractions_have_fifteen_digits(lade):
    cases = {
        "0": "0",
        "-0": "0",
        "-12.5": "-12.5",
        "1.10": "1.1",
        "5.0": "5",
        "0.30000000000000004": "0.3",
        "19.989999999999998": "19.99",
        "9.9999999999999995E-8": "0.0000001",
        "0.33333333333333331": "0.333333333333333",
        "1E-3": "0.001",
        "1.5e+3": "1500",
        "9007199254740993": "9007199254740993",
        "12345678901234567890123": "12345678901234567890123",
        "1.2345678901234499E+17": "123456789012345000",
        "1.234567890123457e+17": "123456789012345700",
        "1.7976931348623157E+308": "1.7976931348623157e+308",
        "-2.5E-100": "-2.5e-100",
    }
    cells = [f"<c><v>{stored}</v></c>" for stored in cases]
    assert values(lade, column_of(cells)) == list(cases.values())


def test_the_number_format_tells_a_date(lade):
    cases = [
        (14, "46053", "2026-01-31"),
        (14, "46053.5", "2026-01-31 12:00:00"),
        (22, "46053", "2026-01-31 00:00:00"),
        (22, "46053.999999999993", "2026-02-01 00:00:00"),
        (22, "46053.520834282409", "2026-01-31 12:30:00.082"),
        (20, "0.52083333333333337", "12:30:00"),
        (20, "1", "24:00:00"),
        (20, "46053.25", "2026-01-31 06:00:00"),
        (46, "5.5", "132:00:00"),
        (31, "46053", "2026-01-31"),
        (14, "1", "1900-01-01"),
        (14, "59", "1900-02-28"),
        (14, "60", "1900-02-29"),
        (14, "61", "1900-03-01"),
        (14, "0", "1900-01-00"),
        (14, "-1", "1899-12-29"),
        (14, "2958465", "9999-12-31"),
        (14, "20260131", "20260131"),
        ("[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "46053", "2026-01-31"),
        ("mmm", "46053", "2026-01-31"),
        ("DD.MM.YYYY\\ HH:MM;@", "46053", "2026-01-31 00:00:00"),
        ("h:mm AM/PM", "0.75", "18:00:00"),
        ("mm:ss.000", "0.00001", "00:00:00.864"),
        ("[mm]:ss", "-0.5", "-12:00:00"),
        ('0 "days"', "46053", "46053"),
        ('General" mm"', "46053", "46053"),
        ("#,##0.00\\ [$Ksh-441];[Red]-#,##0.00", "46053", "46053"),
        ("0.00E+00", "46053", "46053"),
        ("_-* #,##0\\ \\D\\M_-", "46053", "46053"),
        (9, "0.12", "0.12"),
        ("00000", "501", "00501"),
        ("00000", "-1.5", "-1.5"),
    ]
    cells = [f'<c s="{i}"><v>{stored}</v></c>' for i, (_, stored, _) in enumerate(cases, 1)]
    content = column_of(cells, formats=[code for code, _, _ in cases])
    assert values(lade, content) == [shown for _, _, shown in cases]

    false_day = column_of(['<c s="1"><v>60</v></c>'], formats=[14])
    assert "1900-02-29" in refused(lade, false_day, table="CREATE TABLE t (n INT, v DATE);")


def test_text_of_every_kind(lade):
    runs = '<r><rPr><b/></rPr><t>bo</t></r><r><t xml:space="preserve">ld </t></r>'
    reading = '<t>漢字</t><rPh sb="0" eb="2"><t>カンジ</t></rPh><phoneticPr fontId="1"/>'
    escapes = "<t>a_x000D_&#10;_x005F_x0041_ _xD83D__xDE42_ _xD83D_ _x00 &lt;&amp;</t>"
    strings = [runs, reading, escapes, "<t/>", "<t>\\N</t>", "<t><![CDATA[</row>]]></t>"]
    texts = ["bold ", "漢字", "a\r\n_x0041_ 🙂 _xD83D_ _x00 <&", "", "\\N", "</row>"]
    cells = [f'<c t="s"><v>{i}</v></c>' for i in range(len(strings))]
    cells += [f'<c t="inlineStr"><is>{string}</is></c>' for string in strings]
    others = {
        '<c t="str"><f>A1&amp;"x"</f><v>nx</v></c>': "nx",
        '<c t="str"><f>""</f><v></v></c>': "",
        '<c><f t="shared" si="0"/><v>4</v></c>': "4",
        '<c t="b"><v>1</v></c>': "true",
        '<c t="d" s="1"><v>2026-01-31T00:00:00.000Z</v></c>': "2026-01-31",
        '<c t="d"><v>2026-01-31T10:29:59.99999999999745</v></c>': "2026-01-31 10:30:00",
        '<c t="d"><v>2026-01-31T10:30:00.123456</v></c>': "2026-01-31 10:30:00.123456",
        '<c t="d"><v>10:30:00</v></c>': "10:30:00",
        '<c s="1"/>': None,
        "": None,
    }
    content = column_of(cells + list(others), strings=strings, formats=[14])
    assert values(lade, content) == texts * 2 + list(others.values())
    truths = column_of(['<c t="b"><v>1</v></c>', '<c t="b"><v>0</v></c>'])
    assert values(lade, truths, "INT") == ["1", "0"]


def random_rows(seed, count):
    chance = random.Random(seed)
    for number in range(count):
        moment = datetime(1904, 1, 2) + timedelta(milliseconds=chance.randrange(6 * 10**12))
        text = "".join(chance.choices('ab ,"\n<&é日🙂_\\', k=chance.randrange(12))) + "."
        amount = Decimal(chance.randrange(-(10**13), 10**13)).scaleb(-2)
        row = [text, amount, moment.date(), moment, chance.random() < 0.5, moment.time()]
        yield [number] + [value if chance.random() < 0.8 else None for value in row]


def as_lade_prints(value):
    if isinstance(value, datetime):
        return value.isoformat(" ", "milliseconds")
    if isinstance(value, time):
        return value.isoformat("milliseconds" if value.microsecond else "seconds")
    return None if value is None else str(int(value) if isinstance(value, bool) else value)


ALL_TYPES = """CREATE TABLE t (n INT, s STRING, amount DECIMAL(18,2), d DATE, at DATETIME(3),
                               flag TINYINT, clock STRING);"""


def typed_book(rows, **settings):
    book = book_of([["n", "s", "amount", "d", "at", "flag", "clock"], *rows])
    for name, value in settings.items():
        setattr(book, name, value)
    return book


def test_openpyxl_and_libreoffice_write_what_loads_exactly(lade, need, tmp_path):
    rows = list(random_rows(1, 300))
    old = [[300, None, None, date(1900, 1, 1), None, None, None]]
    old += [[301, None, None, date(1850, 6, 1), None, None, None]]
    books = {
        "plain": (typed_book(rows), rows),
        "mac": (typed_book(rows, epoch=CALENDAR_MAC_1904), rows),
        "iso": (typed_book(old, iso_dates=True), old),
    }
    sums = book_of([["n", "v"], [1, "=A2*1.1"], [2, '=A3&"x"'], [3, "=1/0"], [4, '=""']])
    sources = [lade.file(f"{name}.xlsx", saved(book)) for name, (book, _) in books.items()]
    sources.append(lade.file("sums.xlsx", saved(sums)))
    office = [need("soffice"), f"-env:UserInstallation=file://{tmp_path}/office", "--headless"]
    subprocess.run([*office, "--convert-to", "xlsx", "--outdir", "calc", *sources], cwd=lade.work)

    for name, (_, written) in books.items():
        wanted = [tuple(map(as_lade_prints, row)) for row in written]
        for path in (f"{name}.xlsx", f"calc/{name}.xlsx"):
            assert lade.rows(f"{load(path, table=ALL_TYPES)}; SELECT * FROM t") == wanted, path
    computed = (lade.work / "calc/sums.xlsx").read_bytes()
    assert values(lade, computed, **{"null_format.v": "#DIV/0!"}) == ["1.1", "2x", None, ""]


def test_a_formula_that_nobody_computed(lade):
    table = "CREATE TABLE t (n INT, v STRING);"
    message = refused(lade, workbook([["n", "v"], [1, "=A2*2"]]), table=table)
    assert '"=A2*2"' in message and "no stored value" in message and "cell B2" in message

    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["n", "v"])
        sheet.write_row(1, 0, [1, "=A2*2"])
    lade.file("a.xlsx", file.getvalue())
    assert "may not have computed it" in lade.attempt(load(table=table)).stderr


def test_the_shapes_of_a_sheet_give_the_same_rows(lade):
    title = [["Orders, May"], ["Made on", date(2026, 6, 1)], []]
    wrapped = [" id ", "NAME", "Price\n", "Day"]
    spaced = [[row[0], None, *row[1:]] for row in [HEADER, *ROWS]]
    styled = book_of([HEADER, *ROWS])
    styled.active["Z900"].number_format = "0.00"
    styled.active.row_dimensions[3].hidden = True
    styled.create_sheet("Empty", 0)
    styled.create_chartsheet()
    margin = book_of([HEADER, *ROWS], top=4, left=3)
    margin.active["A1"] = "Orders"
    margin.active.merge_cells("A1:F2")
    shapes = {
        "title": book_of([*title, HEADER, *ROWS]),
        "wrapped": book_of([wrapped, *ROWS]),
        "gaps": book_of([HEADER, [], ROWS[0], [" ", ""], [], *ROWS[1:], [" "]]),
        "reversed": book_of([row[::-1] for row in [HEADER, *ROWS]]),
        "spaced": book_of(spaced),
        "styled": styled,
        "margin": margin,
    }
    for name, book in shapes.items():
        lade.file(f"{name}.xlsx", saved(book))
        done = lade.attempt(load(f"{name}.xlsx"))
        assert (done.returncode, done.stderr) == (0, ""), name
        assert lade.rows("SELECT * FROM t") == LOADED, name
        lade.json("load", f"{name}.xlsx", "--create", "--into", f"db.{name}")
        assert lade.rows(f"SELECT id, name, price, day FROM `{name}`")[0][:2] == LOADED[0][:2]
        assert lade.rows(f"SELECT count(*) FROM `{name}`") == [("3",)], name
        assert len(lade.rows(f"DESCRIBE `{name}`")) == 4, name


def test_the_ways_to_write_the_xml_give_the_same_rows(lade):
    plain = zipfile.ZipFile(io.BytesIO(workbook([HEADER, *ROWS])))
    parts = {name: plain.read(name).decode() for name in plain.namelist()}
    name = "xl/worksheets/sheet1.xml"
    sheet = parts[name]
    prefixed = sheet.replace("<", "<x:").replace("<x:/", "</x:").replace("xmlns=", "xmlns:x=")
    latin = '<?xml version="1.0" encoding="ISO-8859-1"?><!-- é -->' + sheet
    indented = sheet.replace("><", ">\n  <").replace("<v>\n  </v>", "<v/>")
    for variant in (prefixed, latin.encode("latin-1"), indented, "\ufeff" + sheet):
        assert read(lade, zipped({**parts, name: variant})) == LOADED
    assert read(lade, zipped(dict(reversed(parts.items())), zipfile.ZIP_STORED)) == LOADED
    assert read(lade, zipped({name.upper(): part for name, part in parts.items()})) == LOADED


def test_sheet_and_range_choose_the_table(lade):
    book = book_of([["A note", "on this file"]], title="Read me")
    for number, row in enumerate([HEADER, *ROWS, [], HEADER, [9, "other table"]], 3):
        sheet = book["Orders "] if number > 3 else book.create_sheet("Orders ")
        for column, value in enumerate([*row, *[None] * (5 - len(row)), "aside"], 2):
            sheet.cell(number, column, value)
    content = saved(book)

    message = refused(lade, content)
    assert '2 sheets of the workbook hold data: "Read me", "Orders "' in message
    assert '"sheet"=' in message
    assert 'Its sheets are "Read me", "Orders "' in refused(lade, content, sheet="May")
    assert "repeats the header" in refused(lade, content, sheet="orders", range="B:E")
    for sheet, cells in [("orders", "B3:E6"), ("2", "$A$1:$F$7")]:
        assert read(lade, content, sheet=sheet, range=cells) == LOADED
    assert read(lade, content, sheet="2", range="B4:E6", header="false") == LOADED
    lade.file("a.xlsx", content)
    assert "has no value in" in lade.attempt(load(sheet="2", range="K1")).stderr
    for cells in ("", "E6:B3", "A0", "XFE1", "Orders!B3:E6", "A1:B2:C3"):
        assert '"range"' in lade.refused(load(sheet="2", range=cells)), cells
    terminated = 'LOAD LABEL l (DATA INFILE ("a.xlsx") INTO TABLE t COLUMNS TERMINATED BY ",")'
    assert "no effect on a workbook" in lade.refused(terminated)


def two_months(january, february):
    book = book_of([["k", "v"], *january], title="Jan")
    sheet = book.create_sheet("Feb")
    for row in [["k", "v"], *february]:
        sheet.append(row)
    return book


def test_a_number_is_no_place_where_sheets_have_numbers(lade):
    book = two_months([], [])
    book["Jan"].title, book["Feb"].title = "1", "3"
    book["1"].sheet_state, book.active = "hidden", 1
    assert 'no sheet "2"' in refused(lade, saved(book), sheet="2")
    assert '"sheet"="3"' in refused(lade, saved(book))


def test_another_sheet_is_never_skipped_unsaid(lade, any_target):
    lade.deliver("a.xlsx", saved(two_months([[1, "a"]], [[2, "b"]])))
    for sheet, count in [("Jan", 1), ("Feb", 2), ("jan", 2), ("Feb", 2)]:
        lade.json("load", "a.xlsx", "--into", "db.t", "--create", "--property", f"sheet={sheet}")
        assert lade.rows("SELECT count(*) FROM t") == [(str(count),)]
    job = """LOAD LABEL l (DATA INFILE ("a.xlsx") INTO TABLE t PROPERTIES ("sheet" = "{}"))
        PROPERTIES ("skip_loaded_files" = "true")"""
    assert lade.attempt(job.format("Jan")).stderr == ""
    lade.sql(f'FORGET FILES ("a.xlsx") FROM TABLE t; {job.format("Feb")}')
    assert "another sheet or range" in lade.attempt(job.format("Jan")).stderr


def test_the_rejects_of_two_sheets_replay_by_clause(lade):
    lade.file("a.xlsx", saved(two_months([["x", "a"]], [["x", "b"]])))
    clause = 'DATA INFILE ("a.xlsx") INTO TABLE t PROPERTIES ("sheet" = "{}")'
    lade.sql(
        f"""CREATE TABLE t (k INT, v STRING); LOAD LABEL l ({clause.format(1)}, {clause.format(2)})
        PROPERTIES ("max_filter_ratio" = "1")"""
    )
    assert "--clause 1" in lade.run("rejects", "db.l", "--output", "all.csv").stderr
    assert "--clause" in lade.run("rejects", "db.l", "--clause", "0").stderr
    for number in "12":
        lade.json("rejects", "db.l", "--clause", number, "--output", number)
        lade.file(number, (lade.work / number).read_text().replace("x", number))
        lade.json("replay", "db.l", number, "--clause", number)
    assert lade.rows("SELECT * FROM t") == [("1", "a"), ("2", "b")]


def test_a_formula_shows_a_row_of_totals(lade):
    def cell(formula):
        return f"<c><f>{formula}</f><v>6</v></c>"

    table = "CREATE TABLE t (n INT, v INT);"
    for formula in ("SUM($B$2:B2)", "SUBTOTAL(109,Orders[v])"):
        assert "totals" in refused(lade, column_of([cell(1), cell(formula)]), table=table)
        lade.file("a.xlsx", column_of([cell(1), cell(formula), cell(1)]))
        assert "adds up other rows" in lade.attempt(load(table=table)).stderr
    lade.file("a.xlsx", column_of([cell("SUM(A2:A2)"), cell("SUM(B2:B2)+A3"), cell("SUM(A4:C4)")]))
    done = lade.attempt(load(table=table))
    assert (done.returncode, done.stderr) == (0, "")


def test_a_lone_column_beside_a_margin_loses_no_value(lade):
    lade.deliver("a.xlsx", workbook([["a"], ["a"], ["a"], ["b"]], top=2, left=2))
    lade.json("load", "a.xlsx", "--into", "db.t", "--create")
    assert [row[-1] for row in lade.rows("SELECT * FROM t")] == list("aaab")


def test_no_value_is_left_out_unsaid(lade):
    beside = workbook([HEADER, ROWS[0], [*ROWS[1], None, "check this"], ROWS[2]])
    assert "cell F3 has a value" in refused(lade, beside)
    assert read(lade, beside, extra_columns="ignore") == LOADED

    late = book_of([HEADER, *[[n, "x"] for n in range(2000)]], left=2)
    late.active["A1900"] = "in the margin"
    assert "cell A1900 has a value" in refused(lade, saved(late))

    totals = workbook([HEADER, *ROWS, [], ["Total", None, 8.5]])
    assert "totals" in refused(lade, totals)
    assert read(lade, totals, skip_footer=1) == LOADED

    merged = book_of([HEADER, *ROWS])
    merged.active.merge_cells("B2:B3")
    lade.file("a.xlsx", saved(merged))
    assert "merged cells span several rows" in lade.attempt(load()).stderr


def test_spellings_are_for_text_and_leave_typed_cells_alone(lade):
    rows = [HEADER, [1, "x", 1.5, date(2026, 1, 2)], [2, "y", "1.204,50", "03.02.2026"]]
    spelling = {"thousands_separator": ".", "date_format": "%d.%m.%Y"}
    wanted = [("1", "x", "1.50", "2026-01-02"), ("2", "y", "1204.50", "2026-02-03")]
    assert read(lade, workbook(rows), **spelling) == wanted
    assert values(lade, column_of(["<c><v>1.204</v></c>"]), "DOUBLE", **spelling) == ["1.204"]
    lenient = {"options": {"strict_mode": "false"}}
    cells = ["<c><v>1.204</v></c>", text_cell("1.204")]
    assert values(lade, column_of(cells), "DECIMAL(9,2)", **lenient) == ["1.20", None]


@pytest.mark.parametrize("properties", [{}, {"range": "B3:E"}, {"range": "B4", "header": "false"}])
def test_rejects_name_their_cell_and_replay(lade, properties):
    bad = [[4, "#N/A", 1, None], [5, None, "dear", None], [6, "\\N", 1, "#REF!"], [7, "", "dear"]]
    lade.file("a.xlsx", workbook([HEADER, *ROWS, *bad], title="May", top=3, left=2))
    message = lade.refused(load(**properties))
    assert 'column "name" holds the error "#N/A"' in message
    assert 'a.xlsx", sheet "May", cell C7' in message

    summary = lade.load(load(options={"max_filter_ratio": 1}, **properties))
    assert (summary["loaded_rows"], summary["filtered_rows"]) == (3, 4)
    label = f"db.{summary['label']}"
    reasons = [row[2] for row in lade.json("rejects", label)[0]["rows"]]
    assert [reason.rpartition("(")[2] for reason in sorted(reasons, key=lambda r: r[-3:])] == [
        f'sheet "May", cell {cell})' for cell in ("C7", "D8", "E9")
    ]
    lade.json("rejects", label, "--output", "fix.csv")
    text = (lade.work / "fix.csv").read_text()
    lade.file("fix.csv", text.replace("#N/A", "d").replace("dear", "2").replace("#REF!", ""))
    lade.json("replay", label, "fix.csv")
    assert lade.rows("SELECT id, name, price FROM t WHERE id BETWEEN 4 AND 6") == [
        ("4", "d", "1.00"),
        ("5", None, "2.00"),
        ("6", "\\N", "1.00"),
    ]


def test_a_long_sheet_is_the_same_on_any_threads(lade):
    """Its shared strings outgrow memory, and rows without numbers and blank ones span chunks."""
    chance = random.Random(2)
    strings = [f"{n}{'x' * 1000}" for n in range(18_000)]
    picks = [chance.randrange(len(strings)) for _ in range(30_000)]
    rows = [
        f'<row><c><v>{n}</v></c><c t="s"><v>{pick}</v></c></row>' for n, pick in enumerate(picks)
    ]
    rows[20_000] += f"<!-- {'</row>' * 400_000} -->"
    ending = f"<row>{text_cell('End')}</row>" + '<row><c s="0"/></row>' * 120_000
    header = f"<row>{text_cell('n')}{text_cell('v')}</row>"
    sheet = header + "".join(rows) + ending
    lade.file("a.xlsx", zipped(parts_of(sheet, [f"<t>{string}</t>" for string in strings])))
    script = """DROP TABLE IF EXISTS t; CREATE TABLE t (n INT, v STRING, line INT);
        LOAD LABEL l{} (DATA INFILE ("a.xlsx") INTO TABLE t
            SET (v = concat(length(v), replace(v, 'x', '')), line = __LINE__)
            PROPERTIES ("skip_footer" = "2")); SELECT * FROM t"""
    wanted = [[str(n), f"{len(strings[pick])}{pick}", str(n + 2)] for n, pick in enumerate(picks)]
    for threads in (1, 4):
        assert lade.sql(script.format(threads), "--threads", threads)[-1]["rows"] == wanted[:-1]


def compound_file(stream_name):
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(30, b"\0") + b"\x09"
    return header.ljust(512, b"\0") + stream_name.encode("utf-16-le").rjust(200, b"\0")


def test_other_files_are_refused_by_name(lade):
    def package(main, content):
        link = parts_of("")["_rels/.rels"].replace("xl/workbook.xml", main)
        return zipped({"_rels/.rels": link, main: content, "word/_rels/document.xml.rels": "<a/>"})

    cases = {
        "old format (xls)": compound_file("Workbook"),
        "encrypted": compound_file("EncryptedPackage"),
        "(xlsb)": package("xl/workbook.bin", b"\x83\x01"),
        "not a workbook": package("word/document.xml", "<document/>"),
        "(ods)": zipped({"mimetype": "", "content.xml": ""}),
        "a zip archive": zipped({"a.xlsx": workbook([HEADER])}),
        "HTML": b"<html><table><tr><td>1</td></tr></table></html>",
        "csv_by_name": b"id,name\n1,a\n",
        "gzip": gzip.compress(workbook([HEADER])),
        "~$": b"\x04anna".ljust(54) + b"\x04\0a\0n\0n\0a\0".ljust(111, b"\0"),
        "empty": b"",
    }
    for cause, content in cases.items():
        assert cause in refused(lade, content), cause
        assert cause in lade.run("infer", "a.xlsx").stderr, cause
    lade.file("a.xls", cases["old format (xls)"])
    assert "(xls)" in lade.run("load", "a.xls", "--create", "--into", "db.old").stderr
    assert "(xls)" in lade.refused(load("a.xls"))
    lade.file("a.csv", workbook([HEADER]))
    by_name = 'LOAD LABEL l (DATA INFILE ("a.csv") INTO TABLE t FORMAT AS "csv_by_name")'
    assert '"xlsx"' in lade.refused(by_name)


def test_a_damaged_workbook_loads_nothing(lade):
    header = f"<row>{''.join(map(text_cell, HEADER))}</row>"
    row = '<row r="3"><c r="A3"><v>1</v></c></row>'
    whole = parts_of(header + row)
    sheet = whole["xl/sheet.xml"]
    entities = f'<!DOCTYPE w [<!ENTITY a "b">]>{sheet}'
    sheets = [sheet[:-5], sheet[: sheet.index("</sheetData>")], entities, sheet + sheet, ""]
    rows = [row + row, '<row><c r="B2"/><c r="A2"/></row>', '<row><c t="s"><v>7</v></c></row>']
    rows += ['<row><c s="9"><v>7</v></c></row>', '<row><c t="?"/></row>', f"<group>{row}</group>"]
    damaged = [zipped({**whole, "xl/sheet.xml": text}) for text in sheets]
    damaged += [zipped(parts_of(header + text)) for text in rows]
    damaged += [zipped({k: v for k, v in whole.items() if k != "xl/styles.xml"})]
    stored = zipped(parts_of(header + row, after="<x/>" * 600_000), zipfile.ZIP_STORED)
    damaged += [stored.replace(b"<v>1<", b"<v>2<"), stored[:-30], stored[:1000]]
    assert read(lade, stored) == [("1", None, None, None)]
    for number, content in enumerate(damaged):
        assert "damaged" in refused(lade, content), number
    long = column_of(['<c t="s"><v>0</v></c>' * 9], strings=[f"<t>{'x' * 900}</t>"])
    lade.file("a.xlsx", long)
    limit = {"max_record_bytes": 4000}
    assert "limit" in lade.refused(load(options=limit, table="CREATE TABLE t (n INT, v STRING);"))


def test_workbooks_come_by_every_way(lade, server):
    content = workbook([HEADER, *ROWS])
    lade.deliver("drop/a.xlsx", content)
    lade.deliver("drop/b.xlsx.gz", gzip.compress(workbook([row[::-1] for row in [HEADER, *ROWS]])))
    lade.deliver("drop/c.xlsm", saved(openpyxl.Workbook()))
    lade.file("drop.zip", zipped({"x/a.xlsx": content}))
    assert lade.rows(f"{load('drop/*')}; SELECT * FROM t") == LOADED * 2
    assert lade.rows(f"{load('drop.zip!/**/*.xlsx')}; SELECT * FROM t") == LOADED
    assert lade.sql(load("drop/a.xlsx"), command="check")[-1]["loaded_rows"] == 3
    arguments = pairs({"file_path": "drop/a.xlsx", "format": "xlsx", "range": "A1:D2"})
    query = f"SELECT name, day FROM LOCAL({arguments})"
    assert lade.rows(query) == [("a, b", "2026-01-31")]

    lade.sql(f"DROP TABLE t; {ORDERS}")
    assert server.push(content, {"format": "xlsx", "sheet": "1"})["NumberLoadedRows"] == 3
    assert lade.rows("SELECT * FROM t") == LOADED


def test_inference_gives_typed_cells_their_types(lade):
    rows = [
        [n, f"00{n}", n + 0.25, date(2026, 1, n), datetime(2026, 1, n), n > 1] for n in (1, 2, 3)
    ]
    types = ["bigint", "string", "decimal", "date", "datetime", "boolean"]
    lade.deliver("named.xlsx", workbook([["Report"], [], list("abcdef"), *rows]))
    lade.deliver("bare.xlsx", workbook(rows, left=2))
    for name, names in [("named", "abcdef"), ("bare", [f"c{n}" for n in range(2, 8)])]:
        lade.json("load", f"{name}.xlsx", "--create", "--into", f"db.{name}")
        described = {row[0]: row[1].split("(")[0].lower() for row in lade.rows(f"DESCRIBE {name}")}
        assert [described[column] for column in names] == types
        assert lade.rows(f"SELECT {names[1]} FROM {name}") == [("001",), ("002",), ("003",)]
