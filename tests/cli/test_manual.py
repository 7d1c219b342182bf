"""The manual's examples work, its links lead somewhere, and its references are complete."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from conftest import ROOT
from manual import FENCE, Block, Reader, blocks_of, looks_like, stray_addresses

PAGES = [ROOT / "README.md", *sorted((ROOT / "doc").glob("*.md"))]


@pytest.fixture
def reader(request, tmp_path, lade, sealed):
    with Reader(tmp_path, lade.env, request.getfixturevalue) as reader:
        yield reader


def is_read(file, blocks):
    """Whether an example names it, or a pattern that it fits."""
    text = re.sub(r"\{[\w.,]+\}|\$\{date:%F\}", "*", " ".join(block.text for block in blocks))
    words = set(re.findall(r"[^\s\"'(),!]+", text))
    topic = file.removeprefix("kafka://")
    return any(fnmatchcase(topic, word) or word == Path(file).name for word in words - {"*"})


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in page.read_text()], ids=lambda page: page.stem
)
def test_the_examples_do_what_the_page_shows(page, reader):
    # The script builds lade, and then does this.
    quickstart = "$ lade run --home quickstart examples/orders/job.sql"
    blocks = list(blocks_of(page.read_text().replace("$ scripts/quickstart", quickstart)))
    for block in blocks:
        try:
            assert not block.file or is_read(block.file, blocks), "nothing reads it"
            reader.follow(block)
        except AssertionError as fault:
            raise AssertionError(f"{page.name}:{block.line}: {fault}") from None


@pytest.mark.parametrize(
    "language, text",
    [
        ("python", "print(1)\n"),
        ("", "SELECT 1\n"),
        ("sql", "SELECT nothing\n"),
        ("sh", "true\n"),
        ("sh", "lade run -e 'SELECT nothing'\n"),
        ("console", "$ lade run -e 'SELECT 1 AS a' --format csv\na\n2\n"),
        ("console", "$ lade run -e 'SELECT 1 AS a' --format csv\n"),
    ],
)
def test_a_block_that_is_wrong_or_cannot_be_run_fails(reader, language, text):
    with pytest.raises(AssertionError):
        reader.follow(Block(1, language, None, text))


@pytest.mark.parametrize(
    "text, is_own",
    [
        ('"s3://bucket/a.csv" http://127.0.0.1:4000/a mysql -h 127.0.0.1 -P 4000', True),
        ("'2026-01-31 07:05:01' -H label:a -u etl:secret", True),
        ("http://127.0.0.1:4001/a", False),
        ("http://127.0.0.1/a", False),
        ("https://host/a", False),
        ("postgresql://", False),
        ('"kafka_broker_list" = "kafka"', False),
        ("--property s3.endpoint=minio", False),
        ("curl files.example.org", False),
        ("mysql -h db", False),
        ("mysql -h 127.0.0.1 -P 3306", False),
        ("192.0.2.1", False),
    ],
)
def test_only_the_addresses_of_its_own_servers_pass(text, is_own):
    assert (stray_addresses(text, {"4000"}) == []) == is_own


@pytest.mark.parametrize(
    "shown, output, is_alike",
    [
        ("a…\n…\nd", "ab\nb\nc\nd\n", True),
        ("a…", "ab\nc\n", False),
        ("| 1 |", "|   1 |\n", True),
        ("2001-01-01 00:00:00", "2001-01-01 00:00:01\n", False),
    ],
)
def test_output_is_compared_but_for_its_accidents(shown, output, is_alike):
    assert looks_like(shown, output) == is_alike


def prose_of(page):
    return FENCE.sub("", page.read_text())


def links_of(page):
    """Each as a file and an anchor."""
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        path, _, anchor = link.partition("#")
        if "://" not in path:
            yield (page.parent / path).resolve() if path else page, anchor


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_link_leads_somewhere():
    broken = [
        f"{page.name}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links_of(page)
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) - {file for file, _ in links_of(PAGES[0])} == set()


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`((?:[\w.]+/)+[\w.-]+)[ `]", prose_of(ROOT / "doc/architecture.md"))
    missing = [
        name for name in named if not any(ROOT.glob(name)) and not any(ROOT.glob(f"src/{name}"))
    ]
    assert len(named) > 40 and missing == []


def without_comments(path):
    """Of a C or Lemon file."""
    lexemes = r'("(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\])\')|/\*.*?\*/'
    return re.sub(lexemes, r"\1", path.read_text(), flags=re.DOTALL)


def synopses():
    page = (ROOT / "doc/statements.md").read_text()
    lines = [line for block in blocks_of(page) for line in block.text.splitlines()]
    return lines + re.findall(r"`([^`\n]+)`", FENCE.sub("", page))


def test_every_kind_of_statement_has_a_synopsis():
    kinds = set(re.findall(r"\bSTATEMENT_(\w+)", without_comments(ROOT / "grammar/ast.h")))
    patterns = {kind: kind.replace("_", r"\b.*\b") + r"\b" for kind in kinds}
    missing = [k for k in kinds if not any(re.match(patterns[k], line) for line in synopses())]
    assert len(kinds) > 50 and missing == []


def test_every_keyword_of_a_statement_is_in_the_reference():
    files = {path.stem: without_comments(path) for path in (ROOT / "grammar/rules").glob("*.y")}
    punctuation = re.search(r"%token (ID [^.]*)", files["tokens"])[1].split()
    rules = " ".join(files[name] for name in files.keys() - {"expressions", "types", "words"})
    keywords = set(re.findall(r"(?<!\()\b[A-Z_]{2,}\b", " ".join(re.findall(r"::=([^.]*)", rules))))
    pages = " ".join((ROOT / f"doc/{name}.md").read_text() for name in ("statements", "from-doris"))
    missing = keywords - set(punctuation) - set(re.findall(r"\w+", pages.upper()))
    assert len(keywords) > 150 and missing == set()


def test_what_is_refused_by_name_is_listed():
    source = without_comments(ROOT / "grammar/unsupported.c")
    refused = re.findall(r'(?m)(?:^ +|\{ )"([^a-z"]+)",', source)
    listed = re.findall(r"`([^`]+)`", prose_of(ROOT / "doc/from-doris.md").split("## Refused")[1])
    listed = {words.replace(" ", "") for words in listed}
    assert len(refused) > 70 and [w for w in refused if w.replace(" ", "") not in listed] == []


def sources():
    folders = ("src", "brokers", "jobs")
    return [path for folder in folders for path in sorted((ROOT / folder).rglob("*.[ch]"))]


READ_BY_NAME = re.compile(
    r"(?:property_(?:bool|choice|duration|find|integer|ratio|string)\(|read_condition\(arena, )"
    r'[^,()]+,\s+("[^"]+")'
)
LIST_OF_KEYS = re.compile(
    r"\b(?:(?:own_|load_|login_|codec_)?keys|names|known|tuning|own|of_\w+|alias aliases"
    r"|(?:own|load|csv|json|tuning|shared|ledger|\w*property)_names)\[\] = \{([^;]*)"
)
MACRO_OF_KEYS = re.compile(
    r"#define \w*(?:_KEYS\(family\)|_PROPERTIES|CODEC_KEY|SEQUENCE_BY_\w+)((?:.*\\\n)*.*)"
)


def keys_in_the_sources():
    """Those that are read by name, and those in the lists that unknown keys are held against."""
    found = []
    for path in sources():
        code = re.sub(r'WEB_CLIENT_KEYS\("\w+"\)', "", without_comments(path))
        found += MACRO_OF_KEYS.findall(code) + re.findall(r'header\(exchange, ("[a-z_]+")', code)
        reads_aws_files = path.match("s3/profile.c") or path.match("s3/config.c")
        sets_up_librdkafka = path.match("kafka/configuration.c")
        if "propert" in code and not reads_aws_files and not sets_up_librdkafka:
            found += READ_BY_NAME.findall(code) + LIST_OF_KEYS.findall(code)
    return set(re.findall(r'"\.?([\w.*-]{2,})"', " ".join(found)))


def test_every_property_is_in_the_reference():
    names = ("properties", "statements", "databases", "mysql", "delta", "spark")
    pages = [ROOT / f"doc/{name}.md" for name in names]
    listed = set(re.findall(r'[`"]([\w.*-]+)(?=[`"])', " ".join(map(prose_of, pages))))
    keys = keys_in_the_sources() - {"RETAIN"}  # a keyword, which is read like a property
    assert len(keys) > 200 and keys - listed == set()


def rows_of_the_property_reference():
    """The keys in each row's first cell, and its second cell."""
    for first, second in re.findall(
        r"(?m)^\| (`.*?) \|(.*?)\|", prose_of(ROOT / "doc/properties.md")
    ):
        yield re.findall(r"`([\w.*-]+)`", first), second.strip(" `")


def test_the_reference_has_no_property_that_is_gone():
    code = " ".join(map(without_comments, sources()))
    keys = {key for keys, _ in rows_of_the_property_reference() for key in keys}
    gone = [key for key in keys if not re.search(rf'"\.?{re.escape(key.rstrip("*"))}\*?"', code)]
    assert len(keys) > 100 and gone == []


def test_the_reference_has_each_variable_and_setting_with_its_default(lade):
    rows = list(rows_of_the_property_reference())
    actual = lade.rows("SHOW VARIABLES") + lade.rows("SHOW GLOBAL VARIABLES")
    listed = {(key, default) for keys, default in rows for key in keys}
    in_words = {"time_zone", "max_record_bytes", "max_string_bytes", "max_reject_bytes"}
    assert {name for name, _ in set(actual) - listed} == in_words

    source = without_comments(ROOT / "src/session/client_variables.c")
    ignored = re.findall(r'"(\w+)", [^,]+, ANY_VALUE', source)
    page = prose_of(ROOT / "doc/properties.md")
    assert ignored and [name for name in ignored if f"`{name}`" not in page] == []


def test_every_command_and_option_is_described(lade):
    usage = lade.run("--help").stdout
    words = re.findall(r"--[a-z-]+", usage)
    words += [f"lade {command}" for command in re.findall(r"(?m)^  ([a-z]+) ", usage)]
    pages = ("command-line", "infer", "server", "rejects")
    text = " ".join(prose_of(ROOT / f"doc/{name}.md") for name in pages)
    assert len(words) > 30 and [word for word in words if word not in text] == []
