"""What the tests of all stores do alike: load lines into a table, and see which came."""

import itertools
import json

from mocks import answer
from servers import pairs

LABELS = itertools.count()
# What a URL, a signature or a listing has to spell in some special way.
AWKWARD_NAMES = ["a b", "a+b", "a%20b", "100%", "a=b&c", "a#b", "a;b,c", "it's", "~(x)!$@"]
AWKWARD_NAMES += ["<&>", "Grüße 日本 🙂", "e\u0301", "report[1]", "{x}", "what?", "a*b", "^|`"]


def statement(urls, properties={}, storage="BROKER"):
    urls = ", ".join(f'"{url}"' for url in ([urls] if isinstance(urls, str) else urls))
    data = f"DATA INFILE({urls}) INTO TABLE t (line) SET (file = __FILE__, number = __LINE__)"
    login = f"({pairs(properties)})" if pairs(properties) else ""
    return f"""CREATE TABLE IF NOT EXISTS t (line STRING, file STRING, number INT);
        LOAD LABEL l{next(LABELS)} ({data}) {f"WITH {storage} {login}" if login else ""}"""


def loaded(lade, *source, column="line", **options):
    """One column of what a load brings, in order."""
    script = f"DROP TABLE IF EXISTS t; {statement(*source, **options)}; SELECT {column} FROM t"
    return [value for (value,) in lade.rows(script)]


def failure(lade, *source, **options):
    """The message of a load that must fail and leave no row."""
    lade.sql("DROP TABLE IF EXISTS t")
    message = lade.refused(statement(*source, **options))
    assert lade.rows("SELECT count(*) FROM t") == [("0",)]
    return message


def matched(lade, *source):
    """The files that `lade check` lists."""
    return [file["file"] for file in lade.sql(statement(*source), command="check")[-1]["files"]]


def numbered_lines(count, mark="x"):
    """About a kilobyte each."""
    return [f"{number}{mark * 1000}" for number in range(count)]


def text_of(lines):
    return "".join(f"{line}\n" for line in lines)


def assert_never_shown(lade, secret, *outputs):
    """Neither in the outputs, nor in any report, the history or the target."""
    assert secret not in json.dumps(outputs)
    files = [path for path in lade.home.rglob("*") if path.is_file()]
    assert [path for path in files if secret.encode() in path.read_bytes()] == []


def store_at(site):
    """The properties of an S3 store that a mock plays."""
    return {"s3.endpoint": site.url, "s3.access_key": "KEY", "s3.secret_key": "hush"}


def refusal(status, code):
    return answer(status, f"<Error><Code>{code}</Code><Message>No.</Message></Error>")


def listing(sizes, more=""):
    """A page of S3's, with objects of those names and sizes."""
    entry = '<Contents><Key>{}</Key><ETag>"e"</ETag><Size>{}</Size></Contents>'
    entries = "".join(entry.format(*item) for item in sizes.items())
    return answer(200, f"<ListBucketResult>{more}{entries}</ListBucketResult>")
