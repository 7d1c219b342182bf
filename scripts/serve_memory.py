"""The resident memory of `lade serve` after 2,000 small loads, and after many more."""

import argparse
import http.client
import json
import re
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import pymysql
from benchmarking import LADE, sql

HOST, EARLY_LOADS, CLIENTS = "127.0.0.1", 2_000, 16


class Client:
    """Its MySQL connection lasts for the whole run. Each HTTP request has one of its own."""

    def __init__(self, http_port: int, mysql_port: int) -> None:
        self.port = http_port
        self.mysql = pymysql.connect(host=HOST, port=mysql_port, user="u", database="d")

    def call(self, method: str, path: str, body: str = "", **headers: str) -> bytes:
        with closing(http.client.HTTPConnection(HOST, self.port)) as connection:
            connection.request(method, path, body, {"Authorization": "Basic dTo=", **headers})
            response = connection.getresponse()
            assert response.status == 200, response.read()
            return response.read()

    def push(self, number: int, body: str, **headers: str) -> Any:
        path = "/api/d/t/_stream_load"
        return json.loads(self.call("PUT", path, body, label=f"l{number}", **headers))

    def stream_load(self, number: int) -> None:
        assert self.push(number, f"{number}\ta\n")["Status"] == "Success"

    def two_phases(self, number: int) -> None:
        assert self.push(number, f"{number}\ta\n", two_phase_commit="true")["Status"] == "Success"
        path = "/api/d/_stream_load_2pc"
        reply = json.loads(self.call("PUT", path, label=f"l{number}", txn_operation="commit"))
        assert reply["status"] == "Success", reply

    def insert(self, number: int) -> None:
        assert self.mysql.query(f"INSERT INTO t VALUES ({number}, 'a')") == 1

    def failure(self, number: int) -> None:
        assert self.push(number, "no number\ta\n")["Status"] == "Fail"

    def status(self, number: int) -> None:
        self.call("GET", f"/api/d/get_load_state?label=l{number}")
        self.call("GET", "/metrics")


Work = Callable[[Client, int], None]
KINDS: dict[str, Work] = {
    kind.__name__: kind
    for kind in (
        Client.stream_load,
        Client.two_phases,
        Client.insert,
        Client.failure,
        Client.status,
    )
}


def resident_mebibytes(process: int) -> float:
    return int(Path(f"/proc/{process}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def await_ports(log: Path) -> list[int]:
    deadline = time.monotonic() + 60
    while len(ports := re.findall(r"listening on .*:(\d+)\n", log.read_text())) < 2:
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.01)
    return [int(port) for port in ports]


def work_through(clients: list[Client], kinds: list[str], numbers: range) -> None:
    def take_share(index: int) -> None:
        for number in numbers[index :: len(clients)]:
            KINDS[kinds[number // len(clients) % len(kinds)]](clients[index], number)

    with ThreadPoolExecutor(len(clients)) as pool:
        list(pool.map(take_share, range(len(clients))))


def measure(folder: Path, options: argparse.Namespace) -> None:
    home, log = folder / "memory-home", folder / "log"
    target = f'PROPERTIES ("target" = "{options.target}")' if options.target else ""
    sql(
        home,
        f"""CREATE DATABASE d {target}; CREATE TABLE d.t (k INT NOT NULL, v STRING);
        CREATE USER u; GRANT ALL ON d.* TO u""",
    )
    ports = ["--http", f"{HOST}:0", "--mysql", f"{HOST}:0"]
    command = [LADE, "serve", "--home", home, "--threads", "2", *ports]
    with open(log, "w") as output, subprocess.Popen(command, stderr=output) as server:
        try:
            clients = [Client(*await_ports(log)) for _ in range(CLIENTS)]
            for numbers in range(EARLY_LOADS), range(EARLY_LOADS, options.loads):
                work_through(clients, options.kinds, numbers)
                print(f"after {numbers.stop}: {resident_mebibytes(server.pid):.1f} MiB", flush=True)
        finally:
            server.terminate()


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--loads", type=int, default=100_000)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=["stream_load"])
    parser.add_argument("--target", help="the URL of an empty database; else SQLite in the home")
