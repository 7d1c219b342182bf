"""What a workload works with: a folder, a clock, and database servers on loopback."""

import atexit
import functools
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from inputs import make_input

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lade"
HOST = "127.0.0.1"
LOGGING = "logging"  # the name of a server whose log can be followed


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex((HOST, port)) == 0


@functools.cache
def postgres_port(server: str, fsync: bool) -> int:
    """Starts a server for each name, which lasts until the program ends."""
    versions = Path("/usr/lib/postgresql").glob("*/bin")
    programs = max(versions, key=lambda path: float(path.parent.name), default=None)
    if not programs:
        raise RuntimeError("PostgreSQL is not installed")
    folder, port = tempfile.mkdtemp(), free_port()
    atexit.register(shutil.rmtree, folder)
    # The server refuses to run as root.
    owner = "postgres" if os.geteuid() == 0 else None
    if owner:
        shutil.chown(folder, owner)

    def run(program: str, *words: str) -> None:
        command = [f"{programs}/{program}", "-D", folder, *words]
        subprocess.run(command, cwd=folder, user=owner, check=True, stdout=subprocess.DEVNULL)

    run("initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8")
    # Autovacuum would tidy one side's tables in the other's time.
    settings = f"-h {HOST} -p {port} -k '' -c autovacuum=off -c fsync={fsync}"
    settings += " -c wal_level=logical" if server == LOGGING else ""
    run("pg_ctl", "--log=log", "--wait", "-o", settings, "start")
    atexit.register(run, "pg_ctl", "--mode=immediate", "stop")
    return port


def await_listening(server: subprocess.Popen, port: int, name: str) -> None:
    deadline = time.monotonic() + 60
    while not is_listening(port):
        if server.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"{name} did not start")
        time.sleep(0.02)


@functools.cache
def mariadb_port(name: str) -> int:
    """The same for MariaDB. Like most in use, it has a binary log."""
    folder, port = tempfile.mkdtemp(), free_port()
    atexit.register(shutil.rmtree, folder)
    options = ["--no-defaults", f"--datadir={folder}/data"]
    options += ["--user=root"] if os.geteuid() == 0 else []
    setup = ["mariadb-install-db", *options, "--auth-root-authentication-method=normal"]
    subprocess.run(setup, check=True, capture_output=True)
    options += [f"--bind-address={HOST}", f"--port={port}", f"--socket={folder}/socket"]
    options += ["--character-set-server=utf8mb4", "--log-bin=binlog", "--binlog-format=ROW"]
    options += [f"--server-id={port}", f"--tmpdir={folder}"]
    options += ["--binlog-row-metadata=FULL"] if name == LOGGING else []
    server = subprocess.Popen(["/usr/sbin/mariadbd", *options], stderr=subprocess.DEVNULL)
    atexit.register(server.wait)
    atexit.register(server.kill)
    await_listening(server, port, "MariaDB")
    return port


@dataclass
class Database:
    url: str
    client: list[str]  # prints bare rows with tabs, and stops at an error
    folder: Path

    def sql(self, script: str) -> str:
        return subprocess.check_output(self.client, input=script, cwd=self.folder, text=True)


@dataclass
class Round:
    """One turn of the peer and then one of lade, in a folder of their own."""

    program: str
    rows: int
    inputs: Path
    folder: Path
    cleanup: ExitStack
    peer_seconds: float = 0
    lade_seconds: float = 0
    memory_mib: float = 0
    note: str = ""

    def input(self, pattern: str) -> str:
        """A path from the round's folder, so that it needs no escapes in SQL."""
        name = pattern.split("/")[0]
        make_input(self.inputs, name, self.rows)
        if not (self.folder / name).exists():
            (self.folder / name).symlink_to(self.inputs / name)
        return pattern

    def output(self, *command: str) -> str:
        return subprocess.check_output(command, cwd=self.folder, text=True)

    def lade(self, command: str, *words: str) -> list[str]:
        return [self.program, command, "--home", "home", "--format", "json", "--quiet", *words]

    def sql(self, script: str) -> None:
        self.output(*self.lade("run", "-e", script))

    def timed(self, *command: str) -> tuple[float, float, str]:
        """Returns seconds, peak MiB and standard output."""
        os.sync()
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True) as child:
            assert child.stdout
            printed = child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise RuntimeError(f"{Path(command[0]).name} failed")
        return time.perf_counter() - start, usage.ru_maxrss / 1024, printed

    def time_peer(self, *command: str) -> str:
        self.peer_seconds, _, printed = self.timed(*command)
        return printed

    def time_lade(self, command: str, *words: str) -> str:
        self.lade_seconds, self.memory_mib, printed = self.timed(*self.lade(command, *words))
        return printed

    def time_check(self, statement: str) -> int:
        """Returns the number of rows that the statement would load."""
        return json.loads(self.time_lade("check", "-e", statement).splitlines()[-1])["loaded_rows"]

    @contextmanager
    def running(self, command: str, *words: str) -> Iterator[subprocess.Popen]:
        """Runs lade in the background, and notes its peak memory."""
        arguments = self.lade(command, *words)
        with subprocess.Popen(arguments, cwd=self.folder, stdout=subprocess.DEVNULL) as process:
            try:
                yield process
                if process.poll() is not None:
                    raise RuntimeError(f"lade {command} ended")
                status = Path(f"/proc/{process.pid}/status").read_text()
                self.memory_mib = int(status.split("VmHWM:")[1].split()[0]) / 1024
                process.terminate()
                process.wait(10)
            finally:
                process.kill()

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Runs `lade serve`, and gives its URL."""
        port = free_port()
        with self.running("serve", "--http", f"{HOST}:{port}", "--mysql", f"{HOST}:0") as server:
            await_listening(server, port, "lade serve")
            yield f"http://{HOST}:{port}"

    def postgres(self, name: str, server: str = "target", fsync: bool = True) -> Database:
        """An empty database, which lasts as long as the round."""
        address = f"postgresql://postgres@{HOST}:{postgres_port(server, fsync)}"
        admin, database = (
            Database(url, ["psql", url, "-XqAt", "-F\t", "-vON_ERROR_STOP=1"], self.folder)
            for url in (f"{address}/postgres", f"{address}/{name}")
        )
        admin.sql(f"CREATE DATABASE {name}")
        self.cleanup.callback(admin.sql, f"DROP DATABASE {name} WITH (FORCE)")
        return database

    def mariadb(self, name: str, server: str = "target") -> Database:
        """The same on MariaDB."""
        port = mariadb_port(server)
        client = ["mariadb", "--no-defaults", f"-h{HOST}", f"-P{port}", "-uroot", "-NB"]
        client += ["--default-character-set=utf8mb4", "--local-infile", "--unbuffered"]
        self.output(*client, "-e", f"CREATE DATABASE {name}")
        self.cleanup.callback(self.output, *client, "-e", f"DROP DATABASE {name}")
        return Database(f"mysql://root@{HOST}:{port}/{name}", [*client, name], self.folder)
