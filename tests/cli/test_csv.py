"""CSV as people save it: the same rows, or a message that names the cause."""

import pytest

CLEAN = "name,city\nAnn,Oslo\nBob,Rome\n"
ROWS = [("Ann", "Oslo"), ("Bob", "Rome")]
QUOTES = r'"enclose"="\""'


def load(lade, data, properties=QUOTES, columns="name STRING, city STRING", form="csv_with_names"):
    lade.file("a.csv", data)
    return f"""CREATE TABLE t ({columns});
               LOAD LABEL l (DATA INFILE("a.csv") INTO TABLE t COLUMNS TERMINATED BY ","
                             FORMAT AS {form} PROPERTIES({properties}))"""


@pytest.mark.parametrize(
    "data, properties",
    [
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), QUOTES),
        ("\n" + CLEAN.replace("\n", "\n\r\n"), QUOTES),
        ('"na\nme","city"\n"Ann","Oslo"\r\nBob,"Rome"', QUOTES),
        (CLEAN.replace("\n", "\r"), r'"line_delimiter"="\r"'),
        ('name, city\n Ann , "Oslo" \nBob, Rome\n', QUOTES + ', "trim_space"="true"'),
        ('name,city\n"Ann",Oslo\nBob,"Rome"\n', '"trim_double_quotes"="true"'),
    ],
)
def test_another_spelling_gives_the_same_rows(lade, data, properties):
    done = lade.attempt(load(lade, data, properties))
    assert done.returncode == 0 and "warning" not in done.stderr
    assert lade.rows("SELECT * FROM t") == ROWS


@pytest.mark.parametrize(
    "data, want",
    [
        (CLEAN.replace(",", ";"), 'COLUMNS TERMINATED BY ";"'),
        (CLEAN.replace(",", "\t"), r'COLUMNS TERMINATED BY "\t"'),
        (CLEAN.replace("\n", ",\n"), "ends with a separator"),
        (CLEAN + "  \n", "only blanks"),
        (CLEAN + "Eve\n", "lacks some columns"),
        (CLEAN + r'Eve,"a \"b\" c"', '"escape"'),
        (CLEAN + 'Eve,"Bern\nTom,Graz\n', "opens on line 4"),
        ((CLEAN + "Zoë,Bern\n").encode("latin-1"), "not valid UTF-8"),
    ],
)
def test_a_malformed_file_names_its_cause(lade, data, want):
    assert want in lade.refused(load(lade, data))


@pytest.mark.parametrize("form", ["csv", "csv_with_names"])
@pytest.mark.parametrize(
    "data, want",
    [
        ("Ann\nBob\n".encode("utf-16"), '"encoding"="UTF-16"'),
        ("Ann\nBob\n".encode("utf-32"), '"encoding"="UTF-32"'),
        ("Ann\r\nBob\r\n".encode("utf-16-le"), '"encoding"="UTF-16LE"'),
        ("Ann\nBob\n".encode("utf-16-be"), '"encoding"="UTF-16BE"'),
        ("Ann\rBob\r", r'LINES TERMINATED BY "\r"'),
    ],
)
def test_one_text_column_does_not_hide_a_misreading(lade, data, want, form):
    assert want in lade.refused(load(lade, data, columns="name STRING", form=form))
