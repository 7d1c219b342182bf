"""A running `lade serve`, and its clients."""

import base64
import json
import re
import socket
import subprocess
import time

import pymysql
import pytest
from kafka_mock import Kafka
from servers import HOST, request

PASSWORD = "s3cret pass"


def basic(user, password=PASSWORD):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


def eventually(find):
    deadline = time.monotonic() + 60
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


class Served:
    """Its user `etl` has ALL on everything, and `admin` is an administrator."""

    def __init__(self, lade, *options):
        self.lade, self.options = lade, options
        self.log_path = lade.work / "serve.log"
        self.http_port = self.mysql_port = 0
        self.process = None

    def start(self):
        ports = ["--http", self.http_port, "--mysql", self.mysql_port]
        with open(self.log_path, "w") as log:
            self.process = self.lade.start("serve", *ports, *self.options, stdout=log, stderr=log)
        eventually(lambda: "serving" in self.log or self.process.poll() is not None)
        ports = re.findall(rf"listening on \w+://{HOST}:(\d+)", self.log)
        assert len(ports) == 2, self.log
        self.http_port, self.mysql_port = map(int, ports)
        self.url = f"http://{HOST}:{self.http_port}"
        return self

    def crash(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        if self.process.poll() != -9:
            self.process.terminate()
            assert self.process.wait(60) == 0, self.log

    @property
    def log(self):
        return self.log_path.read_text()

    def call(self, method, path, body=None, headers={}, user="etl"):
        login = basic(user) if user else {}
        return request(self.http_port, method, path, body, {**login, **headers})

    def json(self, *args, **options):
        return json.loads(self.call(*args, **options).content)

    def push(self, body, headers={}, table="t", user="etl", **named):
        response = self.call(
            "PUT", f"/api/db/{table}/_stream_load", body, {**headers, **named}, user
        )
        assert response.status == 200, response.content
        return json.loads(response.content)

    def decide(self, operation, **headers):
        return self.json(
            "PUT", "/api/db/_stream_load_2pc", None, {"txn_operation": operation, **headers}
        )

    def label_state(self, label):
        return self.json("GET", f"/api/db/get_load_state?label={label}")["data"]

    def open_push(self, first_chunk=b"1\ta\n", **headers):
        """A socket on which a chunked body has begun."""
        headers = {"Host": HOST, "Transfer-Encoding": "chunked", **basic("etl"), **headers}
        head = "".join(f"{key}: {value}\r\n" for key, value in headers.items())
        client = socket.create_connection((HOST, self.http_port), timeout=60)
        client.sendall(f"PUT /api/db/t/_stream_load HTTP/1.1\r\n{head}\r\n".encode())
        client.sendall(b"%x\r\n%s\r\n" % (len(first_chunk), first_chunk))
        eventually(lambda: self.label_state(headers["label"]) == "PREPARE")
        return client

    def connect(self, user="etl", **options):
        login = {"user": user, "password": PASSWORD, "database": "db", **options}
        return pymysql.connect(host=HOST, port=self.mysql_port, **login)

    def query(self, sql, user="etl", **options):
        with self.connect(user, **options) as connection, connection.cursor() as cursor:
            cursor.execute(sql)
            return list(cursor.fetchall())

    def run_client(self, program, *args, stdin=None):
        login = [f"-h{HOST}", f"-P{self.mysql_port}", "-uetl", f"-p{PASSWORD}"]
        command = [program, "--no-defaults", *login, *args]
        return subprocess.run(
            command, input=stdin, cwd=self.lade.work, capture_output=True, text=True, timeout=60
        )


@pytest.fixture
def serve(lade):
    """Starts a server with the options, which must stop cleanly at the end."""
    started = []

    def start(*options):
        lade.sql(
            f"""CREATE USER IF NOT EXISTS etl IDENTIFIED BY '{PASSWORD}';
            GRANT READ_WRITE ON *.* TO etl;
            CREATE USER IF NOT EXISTS admin IDENTIFIED BY '{PASSWORD}';
            GRANT ADMIN_PRIV ON *.*.* TO admin;
            CREATE TABLE IF NOT EXISTS t (k INT NOT NULL, v STRING)"""
        )
        started.append(Served(lade, *options))
        return started[-1].start()

    yield start
    for server in started:
        server.stop()


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def kafka(need):
    """Its topic `news` has two partitions."""
    need("kcat")
    cluster = Kafka()
    cluster.call("topic_create", "news", 2, 1)
    yield cluster
    cluster.stop()
