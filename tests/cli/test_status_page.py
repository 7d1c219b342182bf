"""/metrics and the server's log."""

import re

from serving import basic, eventually


def test_metrics_and_the_log(lade, server):
    server.push("1\ta\nx\n", label="a", max_filter_ratio="1")
    server.push("2\tb\n", label="b", two_phase_commit="true")
    lade.sql("INSERT INTO t VALUES (3, 'c')")
    server.query("SELECT 'one\nline'")
    server.call("GET", "/", headers=basic("nobody"))
    lines = server.call("GET", "/metrics").content.decode().splitlines()
    assert {
        'lade_loads_total{database="db",state="FINISHED"} 2',
        'lade_rows_total{database="db",state="FINISHED",fate="loaded"} 2',
        'lade_rows_total{database="db",state="FINISHED",fate="filtered"} 1',
        'lade_open_loads{database="db",state="PREPARED"} 1',
        'lade_failed_logins_total{port="http"} 1',
    } <= set(lines)
    eventually(lambda: "/metrics" in server.log)
    log = server.log.splitlines()[3:]
    assert all(re.match(r"\S+Z (http|mysql) client=127.0.0.1 ", line) for line in log)
    assert sum("/_stream_load" in line for line in log) == 2
    assert any('outcome="200 a: 1 rows loaded"' in line for line in log)
