"""Each workload times a peer and lade at the same work, and checks that their results agree."""

import os
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass

from harness import CACHE, Database, Round
from inputs import COLUMNS, shell

DDL = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
KEY = "orderkey, linenumber"
COMMAS = 'COLUMNS TERMINATED BY ","'
TOTALS = "SELECT count(*), sum(quantity), sum(length(remark)), max(shipdate) FROM {}"
DUCKDB = ["duckdb", "-list", "-noheader", "-c", "SET autoinstall_known_extensions = false", "-c"]

Body = Callable[[Round], None]


@dataclass
class Workload:
    body: Body
    peer: str
    floor: float  # the least ratio that is good enough
    goal: float
    memory_mib: int
    rows: int


WORKLOADS: dict[str, Workload] = {}


def workload(
    peer: str, floor: float, goal: float, memory_mib: int = 128, rows: int = 3_000_000
) -> Callable[[Body], Body]:
    def register(body: Body) -> Body:
        name = body.__name__.replace("_", "-")
        WORKLOADS[name] = Workload(body, peer, floor, goal, memory_mib, rows)
        return body

    return register


def require_same(ours: object, peers: object) -> None:
    if ours != peers:
        raise RuntimeError(f"lade has {ours!r}, the peer {peers!r}")


def create_database(target: str, name: str = "d") -> str:
    schema = ', "schema"="public"' if target.startswith("postgresql") else ""
    return f'CREATE DATABASE {name} PROPERTIES("target"="{target}"{schema})'


def load(file: str, clauses: str = COMMAS) -> str:
    data = f'DATA INFILE("{file}") INTO TABLE t {clauses}'
    return f'LOAD LABEL d.l ({data}) PROPERTIES("strict_mode"="true")'


def read_csv(file: str, options: str = "") -> str:
    return f"read_csv('{file}', columns={COLUMNS}, auto_detect=false{options})"


# Into SQLite


def compare_sqlite_files(this: Round) -> None:
    require_same(*(this.output("sqlite3", db, TOTALS.format("t")) for db in ("lade.db", "peer.db")))


def load_sqlite(this: Round, table: str, clauses: str = COMMAS) -> None:
    this.sql(f"{create_database('sqlite:lade.db')}; CREATE TABLE d.t {table}")
    this.time_lade("run", "-e", load(this.input("plain.csv"), clauses))
    compare_sqlite_files(this)


def import_staged(this: Round, table: str, insert: str) -> None:
    stage = [
        f"CREATE TEMP TABLE s ({DDL})",
        f".import --csv --schema temp {this.input('plain.csv')} s",
    ]
    this.time_peer("sqlite3", "peer.db", f"CREATE TABLE t {table}", *stage, insert)


@workload("sqlite3", floor=4.2, goal=8)
def sqlite(this: Round) -> None:
    file = this.input("plain.csv")
    this.time_peer("sqlite3", "peer.db", f"CREATE TABLE t ({DDL})", f".import --csv {file} t")
    load_sqlite(this, f"({DDL})")


@workload("sqlite3", floor=10, goal=20)
def transform(this: Round) -> None:
    table = """(orderkey BIGINT, quantity INT, net DECIMAL(15,2), shipdate DATE, fast INT,
        remark VARCHAR(100))"""
    net = "price * (1 - discount)"
    fast = "CASE mode WHEN 'AIR' THEN 1 WHEN 'REG AIR' THEN 1 ELSE 0 END"
    insert = f"""INSERT INTO t SELECT orderkey, quantity, round({net}, 2), shipdate, {fast}, remark
        FROM s WHERE returnflag != 'R' AND quantity > 5"""
    clauses = f"""{COMMAS} ({", ".join(COLUMNS)}) PRECEDING FILTER returnflag != 'R'
        SET (net = {net}, fast = {fast}) WHERE quantity > 5"""
    import_staged(this, table, insert)
    load_sqlite(this, table, clauses)


@workload("sqlite3", floor=8, goal=16)
def upsert(this: Round) -> None:
    insert = "INSERT OR REPLACE INTO t SELECT * FROM s"
    import_staged(this, f"({DDL}, PRIMARY KEY (orderkey))", insert)
    load_sqlite(this, f"({DDL}) UNIQUE KEY(orderkey)")


@workload("a scripted load", floor=0.75, goal=0.9, rows=1_000_000)
def first_load(this: Round) -> None:
    """`lade load --create`, which infers the table, against lade with a table that is given."""
    file = this.input("named.csv")
    this.sql(f"{create_database('sqlite:peer.db')}; CREATE TABLE d.t ({DDL})")
    this.sql(create_database("sqlite:lade.db", "inferred"))
    this.time_peer(*this.lade("run", "-e", load(file, f'{COMMAS} FORMAT AS "csv_with_names"')))
    this.time_lade("load", file, "--into", "inferred.t", "--create")
    compare_sqlite_files(this)


# Reading and converting only


def compare_reading(
    this: Round, file: str, clauses: str, source: str, values: str = "COLUMNS(*)"
) -> None:
    printed = this.time_peer(*DUCKDB, f"SELECT count(*), max({values}) FROM {source}")
    this.sql(f"CREATE DATABASE d; CREATE TABLE d.t ({DDL})")
    require_same(this.time_check(load(file, clauses)), int(printed.split("|")[0]))


@workload("duckdb", floor=5, goal=12)
def parse(this: Round) -> None:
    file = this.input("plain.csv")
    compare_reading(this, file, COMMAS, read_csv(file))


@workload("duckdb", floor=4, goal=8)
def parse_quoted(this: Round) -> None:
    file = this.input("quoted.csv")
    clauses = COMMAS + r' PROPERTIES("enclose"="\"")'
    compare_reading(this, file, clauses, read_csv(file, ", quote='\"', escape='\"'"))


@workload("duckdb", floor=3.3, goal=6)
def gzip(this: Round) -> None:
    file = this.input("plain.csv.gz")
    compare_reading(this, file, COMMAS, read_csv(file))


@workload("duckdb", floor=5, goal=10)
def many_files(this: Round) -> None:
    files = this.input("parts/*.csv")
    compare_reading(this, files, COMMAS, read_csv(files))


@workload("duckdb", floor=2, goal=4)
def json(this: Round) -> None:
    file = this.input("lines.json")
    source = f"read_json('{file}', columns={COLUMNS}, format='newline_delimited')"
    compare_reading(this, file, 'FORMAT AS "json"', source)


@workload("duckdb", floor=4.5, goal=9)
def json_array(this: Round) -> None:
    file = this.input("array.json")
    source = f"read_json('{file}', columns={COLUMNS}, format='array')"
    compare_reading(this, file, 'FORMAT AS "json" PROPERTIES("strip_outer_array"="true")', source)


@workload("duckdb", floor=1, goal=1.5, memory_mib=512)
def parquet(this: Round) -> None:
    """The hash keeps DuckDB from answering out of the file's statistics."""
    file = this.input("plain.parquet")
    compare_reading(this, file, 'FORMAT AS "parquet"', f"'{file}'", "hash(COLUMNS(*))")


FASTEXCEL = """import fastexcel, sys
sheet = fastexcel.read_excel(sys.argv[1]).load_sheet(0)
sheet.__arrow_c_array__()
print(sheet.height)"""


@workload("fastexcel", floor=1.1, goal=1.9, rows=1_000_000)
def xlsx(this: Round) -> None:
    file = this.input("lines.xlsx")
    height = this.time_peer(f"{CACHE}/peers/bin/python", "-c", FASTEXCEL, file)
    this.sql(f"CREATE DATABASE d; CREATE TABLE d.t ({DDL})")
    require_same(this.time_check(load(file, "")), int(height))


@workload("duckdb", floor=1.5, goal=2.5, rows=1_000_000)
def functions(this: Round) -> None:
    file = this.input("events.tsv")
    fields = dict(id="BIGINT", url="TEXT", seen="TEXT", body="TEXT", remark="TEXT")
    totals = """SELECT count(*), sum(part), max(stamp), sum(length(mode)), max(digest),
        sum(length(tag)) FROM t"""
    query = f"""WITH t AS (
        SELECT regexp_extract(url, 'part=([0-9]+)&', 1)::INT AS part,
            json_extract_string(body, '$.ship.mode') AS mode,
            strftime(strptime(seen, '%d/%m/%Y %H:%M:%S'), '%Y-%m-%d %H:%M') AS stamp,
            md5(url) AS digest, concat(id, ':', remark) AS tag
        FROM read_csv('{file}', delim='\t', quote='', escape='', auto_detect=false,
            columns={fields})) {totals}"""
    table = "(id BIGINT, part INT, mode STRING, stamp STRING, digest STRING, tag STRING)"
    clauses = """(id, url, seen, body, remark) SET (
        part = regexp_extract(url, 'part=([0-9]+)&', 1),
        mode = get_json_string(body, '$.ship.mode'),
        stamp = date_format(str_to_date(seen, '%d/%m/%Y %H:%i:%s'), '%Y-%m-%d %H:%i'),
        digest = md5(url), tag = concat(id, ':', remark))"""
    peers = this.time_peer(*DUCKDB, query)
    this.sql(f"{create_database('sqlite:lade.db')}; CREATE TABLE d.t {table}")
    require_same(this.time_check(load(file, clauses)), this.rows)
    this.sql(load(file, clauses))
    require_same(this.output("sqlite3", "lade.db", totals), peers)


# Into Delta Lake, PostgreSQL and MariaDB


@workload("duckdb", floor=1.2, goal=2, memory_mib=512)
def delta(this: Round) -> None:
    file = this.input("plain.csv")
    this.time_peer(*DUCKDB, f"COPY (FROM {read_csv(file)}) TO 'peer.parquet'")
    this.sql(f"{create_database('delta:lake')}; CREATE TABLE d.t ({DDL})")
    this.time_lade("run", "-e", load(file))
    tables = ("'lake/t/*.parquet'", "'peer.parquet'")
    require_same(*(this.output(*DUCKDB, TOTALS.format(table)) for table in tables))


def compare_databases(ours: Database, peer: Database) -> None:
    require_same(ours.sql(TOTALS.format("t")), peer.sql(TOTALS.format("t")))


def copy(table: str, file: str) -> str:
    return rf"\copy {table} FROM '{file}' csv"


def load_data(table: str, file: str) -> str:
    layout = "CHARACTER SET utf8mb4 FIELDS TERMINATED BY ','"
    return f"LOAD DATA LOCAL INFILE '{file}' INTO TABLE {table} {layout};"


def time_halves_at_once(this: Round, command: Callable[[str], list[str]]) -> None:
    first, second = (shlex.join(command(this.input(f"halves/{half}"))) for half in "01")
    this.time_peer(*shell(f"{first} & {second}; wait $!"))


@workload("psql", floor=1.4, goal=3)
def postgres(this: Round) -> None:
    peer, ours = (this.postgres(name, fsync=False) for name in ("peer", "lade"))
    file = this.input("plain.csv")
    this.time_peer(*peer.client, "-c", f"CREATE TABLE t ({DDL})", "-c", copy("t", file))
    this.sql(f"{create_database(ours.url)}; CREATE TABLE d.t ({DDL})")
    this.time_lade("run", "-e", load(file))
    compare_databases(ours, peer)


@workload("two psql", floor=1.2, goal=1.6, rows=1_000_000)
def postgres_new(this: Round) -> None:
    """Into a new table, against two clients that each copy half of the rows at the same time."""
    peer, ours, file = this.postgres("peer"), this.postgres("lade"), this.input("plain.csv")
    peer.sql(f"CREATE TABLE t ({DDL}); CHECKPOINT")
    time_halves_at_once(this, lambda half: [*peer.client, "-c", copy("t", half)])
    this.sql(create_database(ours.url))
    ours.sql("CHECKPOINT")
    this.time_lade("run", "-e", f"CREATE TABLE d.t ({DDL}); {load(file)}")
    compare_databases(ours, peer)


@workload("psql", floor=0.9, goal=1.2, rows=1_000_000)
def postgres_upsert(this: Round) -> None:
    """Half of the keys are in the table already."""
    peer, ours, file = this.postgres("peer"), this.postgres("lade"), this.input("plain.csv")
    fill = f"{copy('t', this.input('stale.csv'))}\nVACUUM ANALYZE t; CHECKPOINT"
    changes = ", ".join(f"{name} = excluded.{name}" for name in list(COLUMNS)[2:])
    merge = f"INSERT INTO t SELECT * FROM s ON CONFLICT ({KEY}) DO UPDATE SET {changes}"
    stage = ["-c", "CREATE TEMP TABLE s (LIKE t)", "-c", copy("s", file)]
    keyed = DDL.replace("INT,", "INT NOT NULL,", 2)
    peer.sql(f"CREATE TABLE t ({DDL}, PRIMARY KEY ({KEY}));\n{fill}")
    this.time_peer(*peer.client, "--single-transaction", *stage, "-c", merge)
    this.sql(f"{create_database(ours.url)}; CREATE TABLE d.t ({keyed}) UNIQUE KEY({KEY})")
    ours.sql(fill)
    this.time_lade("run", "-e", load(file))
    compare_databases(ours, peer)


@workload("two LOAD DATA", floor=0.7, goal=1.1, rows=1_000_000)
def mysql(this: Round) -> None:
    peer, ours = this.mariadb("peer"), this.mariadb("lade")
    peer.sql(f"CREATE TABLE t ({DDL})")
    time_halves_at_once(this, lambda half: [*peer.client, "-e", load_data("t", half)])
    # Otherwise the server would write the peer's pages in lade's time.
    peers = peer.sql(f"{TOTALS.format('t')}; DROP TABLE t")
    this.sql(f"{create_database(ours.url)}; CREATE TABLE d.t ({DDL})")
    this.time_lade("run", "-e", load(this.input("plain.csv")))
    require_same(ours.sql(TOTALS.format("t")), peers)


# Whole databases

# Three smaller tables that are made from the order lines, in SQL that both servers take.
SHOP = """
    CREATE TABLE orders (orderkey BIGINT PRIMARY KEY, customer INT, total DECIMAL(15,2),
        placed DATE, remark VARCHAR(100));
    CREATE TABLE shipments (orderkey BIGINT PRIMARY KEY, mode VARCHAR(10), received DATE,
        instruction VARCHAR(25));
    CREATE TABLE suppliers (suppkey INT PRIMARY KEY, name VARCHAR(100));
    INSERT INTO orders
        SELECT orderkey, partkey, price, shipdate, remark FROM lineitem WHERE linenumber = 1;
    INSERT INTO shipments
        SELECT orderkey, mode, receiptdate, instruction FROM lineitem WHERE linenumber = 2;
    INSERT INTO suppliers SELECT suppkey, min(remark) FROM lineitem GROUP BY suppkey;
"""
SHOP_TOTALS = """
    SELECT count(*), sum(quantity), sum(char_length(remark)), max(shipdate) FROM lineitem;
    SELECT count(*), sum(total), max(placed) FROM orders;
    SELECT count(*), sum(orderkey), max(received) FROM shipments;
    SELECT count(*), sum(char_length(name)) FROM suppliers;
"""
SHOP_KEYS = """SELECT count(*) FROM pg_index JOIN pg_class ON oid = indrelid
    WHERE indisprimary AND relname IN ('lineitem', 'orders', 'shipments', 'suppliers')"""


def fill_shop(this: Round, shop: Database, read_file: Callable[[str, str], str]) -> None:
    fill = read_file("lineitem", this.input("plain.csv"))
    shop.sql(f"CREATE TABLE lineitem ({DDL}, PRIMARY KEY ({KEY}));\n{fill}\n{SHOP}")


def postgres_shop(this: Round) -> Database:
    shop = this.postgres("shop", server="source")
    fill_shop(this, shop, copy)
    shop.sql("VACUUM ANALYZE; CHECKPOINT")
    return shop


def check_copy(shop: Database, copied: Database) -> None:
    if copied.sql(SHOP_TOTALS) != shop.sql(SHOP_TOTALS) or int(copied.sql(SHOP_KEYS)) != 4:
        raise RuntimeError(f"{copied.url} differs from its source")


def time_sync(this: Round, shop: Database, ours: Database) -> None:
    ours.sql("CHECKPOINT")
    this.time_lade("sync", shop.url, ours.url)
    check_copy(shop, ours)


@workload("pg_dump", floor=0.9, goal=1.2, rows=1_000_000)
def copy_postgres(this: Round) -> None:
    shop, peer, ours = postgres_shop(this), this.postgres("peer"), this.postgres("lade")
    peer.sql("CHECKPOINT")
    this.time_peer(*shell(f"pg_dump {shop.url} | {shlex.join(peer.client)}"))
    check_copy(shop, peer)
    time_sync(this, shop, ours)


@workload("pgloader", floor=2, goal=3.5, rows=1_000_000)
def copy_mysql(this: Round) -> None:
    shop, peer, ours = this.mariadb("shop"), this.postgres("peer"), this.postgres("lade")
    command = (
        f"LOAD DATABASE FROM {shop.url} INTO {peer.url} ALTER SCHEMA 'shop' RENAME TO 'public';"
    )
    fill_shop(this, shop, load_data)
    (this.folder / "shop.load").write_text(command, "utf-8")
    peer.sql("CHECKPOINT")
    this.time_peer("pgloader", "--quiet", "--root-dir", f"{this.folder}/pgloader/", "shop.load")
    check_copy(shop, peer)
    time_sync(this, shop, ours)


@workload("the first sync", floor=1, goal=1.5, rows=1_000_000)
def resync(this: Round) -> None:
    """One order in a hundred changes: its rows are updated, and its shipment gets another key."""
    shop, ours = postgres_shop(this), this.postgres("lade")
    changes = """UPDATE lineitem SET quantity = quantity + 1 WHERE orderkey % 100 = 0;
        UPDATE orders SET total = total + 1 WHERE orderkey % 100 = 0;
        UPDATE shipments SET orderkey = -orderkey WHERE orderkey % 100 = 0; VACUUM ANALYZE"""

    def sync_and_measure_wal() -> int:
        position = "SELECT pg_current_wal_insert_lsn() - '0/0'"
        before = int(ours.sql(position))
        time_sync(this, shop, ours)
        return int(ours.sql(position)) - before

    first_wal = sync_and_measure_wal()
    this.peer_seconds = this.lade_seconds
    shop.sql(changes)
    ours.sql("VACUUM ANALYZE")
    this.note = f"; {sync_and_measure_wal():,} bytes of WAL against {first_wal:,}"


# Many small loads

CLIENTS, PUSH_SECONDS, ROWS_PER_PUSH = 64, 5, 10
# For wrk. The login is the user "u" with no password.
PUSH_SCRIPT = """
local headers, sent = { Authorization = "Basic dTo=", column_separator = "," }, 0
function request()
    sent = sent + 1
    headers.label = "l" .. sent
    return wrk.format("PUT", nil, headers, [[%s]])
end
function done(summary) print(summary.requests, summary.duration) end
"""


def insert_rate(this: Round, lines: list[str]) -> float:
    peer = this.postgres("peer")
    values = ", ".join(str(tuple(line.split(","))) for line in lines)
    (this.folder / "push.sql").write_text(f"INSERT INTO t VALUES {values}", "utf-8")
    peer.sql(f"CREATE TABLE t ({DDL}); CHECKPOINT")
    options = ["-n", "-Mprepared", f"-c{CLIENTS}", f"-T{PUSH_SECONDS}", "-fpush.sql"]
    return float(re.findall(r"tps = ([\d.]+)", this.time_peer("pgbench", *options, peer.url))[0])


def push_rate(this: Round, lines: list[str]) -> float:
    (this.folder / "push.lua").write_text(PUSH_SCRIPT % "\n".join(lines), "utf-8")
    this.sql(f"{create_database('sqlite:lade.db')}; CREATE TABLE d.t ({DDL})")
    this.sql("CREATE USER u; GRANT ALL ON d.* TO u")
    options = ["-t1", f"-c{CLIENTS}", f"-d{PUSH_SECONDS}", "--timeout=30", "-spush.lua"]
    with this.serving() as url:
        os.sync()
        printed = this.output("wrk", *options, f"{url}/api/d/t/_stream_load")
    answered, microseconds = map(int, printed.splitlines()[-1].split())
    stored = int(this.output("sqlite3", "lade.db", "SELECT count(*) FROM t"))
    loads, rest = divmod(stored, len(lines))
    if rest or not 0 < answered <= loads <= answered + CLIENTS:
        raise RuntimeError(f"lade answered {answered} loads, and stored {loads} and {rest} rows")
    return answered / microseconds * 1e6


@workload("pgbench", floor=0.2, goal=1.1, memory_mib=224, rows=ROWS_PER_PUSH)
def pushes(this: Round) -> None:
    """Stream Loads into SQLite against INSERTs into PostgreSQL. The times are for 10,000."""
    with open(this.folder / this.input("plain.csv"), encoding="utf-8") as file:
        lines = [line.rstrip("\n") for _, line in zip(range(ROWS_PER_PUSH), file)]
    peers, ours = insert_rate(this, lines), push_rate(this, lines)
    this.peer_seconds, this.lade_seconds = 10_000 / peers, 10_000 / ours
    this.note = f"; {ours:.0f} loads a second against {peers:.0f}"
