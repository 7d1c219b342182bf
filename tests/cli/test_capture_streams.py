"""The INSERT over cdc_stream(): each change is a row, once."""

import random
import time

import pytest
from capturing import eventually
from servers import pairs
from test_capture_kills import repeating
from test_streaming_jobs import alter, await_job, await_rows, bind_source, create, kill_workers

SIGN = "__DORIS_DELETE_SIGN__"


def stream(kind="postgres", **changes):
    arguments = {"type": kind, "source": "app", "table": "orders", "offset": "initial", **changes}
    return f"cdc_stream({pairs(arguments)})"


@pytest.mark.parametrize("kind", ["postgres", "mysql"])
def test_kills_neither_lose_nor_double_a_row_of_a_table_without_keys(
    lade, new_source, server, kind
):
    source, chance = bind_source(lade, new_source(kind)), random.Random(kind)
    add = "INSERT INTO orders SELECT max(id) + 1, 'new' FROM orders;" * 20
    totals = "SELECT count(*), sum(id) FROM orders"
    lade.sql("CREATE TABLE orders (id INT)")
    with repeating(lambda: source.sql(add), 0.01):
        lade.sql(create(f"INSERT INTO orders SELECT id FROM {stream(kind)}"))
        for _ in range(8):
            time.sleep(chance.random() * 0.8)
            kill_workers(server)
    eventually(lambda: ["|".join(*lade.rows(totals))], source.sql(totals))


def test_every_change_is_a_row_in_the_order_of_the_log(lade, new_source, server):
    source = bind_source(lade, new_source("mariadb"))
    changes = stream("mysql", offset="latest", include_delete_sign="true")
    lade.sql(
        f"""CREATE TABLE names (item STRING, name STRING); INSERT INTO names VALUES ('ash', 'Ask');
        CREATE TABLE seen (n BIGINT NOT NULL AUTO_INCREMENT, id INT, name STRING, is_gone TINYINT);
        {create(f"INSERT INTO seen (id, name, is_gone) SELECT id, name, {SIGN} FROM "
                f"(SELECT id, item, {SIGN} FROM {changes} WHERE id < 9) c "
                "LEFT JOIN names USING (item)")}"""
    )
    source.sql(
        """UPDATE orders SET id = 3 WHERE id = 1; INSERT INTO orders VALUES (9, 'ash');
        ALTER TABLE orders ADD size INT; UPDATE orders SET size = 1 WHERE id = 2"""
    )
    wanted = [("1", "1", "Ask", "1"), ("2", "3", "Ask", "0"), ("3", "2", None, "0")]
    await_rows(lade, wanted, "seen")


def test_a_change_can_be_exploded_and_joined_to_a_named_query(lade, new_source, server):
    source = bind_source(lade, new_source("mariadb"))
    sizes = "WITH sizes (n, size) AS (SELECT 1, 'S' UNION ALL SELECT 3, 'L')"
    rows = f"{stream('mysql')} LATERAL VIEW explode([id, 3]) e AS n JOIN sizes USING (n)"
    lade.sql("CREATE TABLE seen (id INT, size STRING)")
    lade.sql(create(f"INSERT INTO seen {sizes} SELECT id, size FROM {rows} WHERE id != 2"))
    source.sql("INSERT INTO orders VALUES (4, 'elm')")
    seen = "SELECT * FROM seen ORDER BY id, size"
    eventually(lambda: lade.rows(seen), [("1", "L"), ("1", "S"), ("4", "L")])


@pytest.mark.parametrize(
    "change, reason",
    [
        ("TRUNCATE orders; INSERT INTO orders VALUES (1, 'ASH'), (2, 'OAK')", "truncated"),
        ("ALTER TABLE orders ALTER item TYPE varchar(20) USING upper(item)", "redefined"),
    ],
)
def test_what_the_log_does_not_tell_pauses_it(lade, new_source, server, change, reason):
    source = bind_source(lade, new_source("postgres"))
    lade.sql("CREATE TABLE seen (id INT, item STRING) UNIQUE KEY (id)")
    lade.sql(create(f"INSERT INTO seen SELECT * FROM {stream()}"))
    await_rows(lade, [("1", "ash"), ("2", "oak")], "seen")
    source.sql(change)
    message = await_job(lade, Status="PAUSED")["ErrorMsg"]
    assert reason in message and '"offset" = "initial"' in message
    lade.sql(f"{alter(offset='initial')}; RESUME JOB j")
    await_rows(lade, [("1", "ASH"), ("2", "OAK")], "seen")


def test_a_query_that_cannot_be_true_of_each_change_is_refused(lade, new_source):
    bind_source(lade, new_source("postgres"))
    lade.sql("CREATE TABLE seen (id INT, item STRING) UNIQUE KEY (id)")
    signed = f"(id, item, {SIGN}) SELECT id, item, {SIGN} FROM {stream(include_delete_sign='true')}"
    for rest, message in [
        (f"SELECT max(id), 'a' FROM {stream()}", "no aggregates"),
        (f"SELECT * FROM {stream()} LIMIT 5", "LIMIT"),
        (f"SELECT c.* FROM seen JOIN {stream()} c ON true", "first table"),
        (f"SELECT * FROM {stream(table='order')}", 'Did you mean "orders"'),
        (f"SELECT * FROM {stream(offset=None)}", 'needs an "offset"'),
        (f"{signed} WHERE item != 'oak'", "REPLICA IDENTITY FULL"),
    ]:
        assert message in lade.refused(create(f"INSERT INTO seen {rest}")), rest
    assert "only a streaming job" in lade.refused(f"SELECT * FROM {stream()}")
